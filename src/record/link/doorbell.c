/* The thread that turns a futex into an eventfd. */
#include "record/link/doorbell.h"

#include <sys/eventfd.h>
#include <unistd.h>

enum { THREAD_STACK_BYTES = 256 << 10 };

Doorbell doorbell_for(Channel *channel)
{
    return (Doorbell){channel, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
}

static void *relay(void *pointer)
{
    Doorbell *doorbell = pointer;
    while (!__atomic_load_n(&doorbell->is_stopping, __ATOMIC_ACQUIRE)) {
        channel_await_doorbell(doorbell->channel);
        eventfd_write(doorbell->fd, 1);
    }
    return NULL;
}

void doorbell_listen(Doorbell *doorbell)
{
    if (doorbell->has_thread)
        return;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    doorbell->has_thread = pthread_create(&doorbell->thread, &attributes, relay, doorbell) == 0;
    pthread_attr_destroy(&attributes);
}

void doorbell_close(Doorbell *doorbell)
{
    __atomic_store_n(&doorbell->is_stopping, true, __ATOMIC_RELEASE);
    /* A process that was killed as it rang may have set the word and woken no one. */
    __atomic_store_n(&doorbell->channel->doorbell, 0, __ATOMIC_RELEASE);
    channel_ring_doorbell(doorbell->channel);
    if (doorbell->has_thread)
        pthread_join(doorbell->thread, NULL);
    close(doorbell->fd);
}
