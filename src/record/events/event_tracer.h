/* Records what programs send through kymo.h. */
#pragma once

#include "channel/beacon.h"
#include "record/link/runtime_handler.h"

/* For a recorder that the program has started, rather than the other way round. */
typedef struct EventHost {
    pid_t root_pid;
    void (*flushed)(void *context); /* after the flush that kymo_flush asks for */
    void *context;
    /* Set when the source opens. The beacon stays attached when it closes. */
    Beacon *beacon;
    int beacon_id;
} EventHost;
