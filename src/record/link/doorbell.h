/* Makes a descriptor readable when the program rings the channel's doorbell. The program has no
 * descriptor of its own to write to, so a thread waits on the futex. */
#pragma once

#include "channel/channel.h"

typedef struct Doorbell {
    Channel *channel;
    int fd; /* for edge-triggered polling */
    bool has_thread;
    bool is_stopping;
    pthread_t thread;
} Doorbell;

Doorbell doorbell_for(Channel *channel);

/* Starts the thread, unless it runs. Call it only once the recorder has forked. */
void doorbell_listen(Doorbell *doorbell);

void doorbell_close(Doorbell *doorbell);
