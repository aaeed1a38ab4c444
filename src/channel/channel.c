/* Creates and finds the shared segment, and tells each end whether the other is there. */
#include "channel/channel.h"

#include "base/system_call.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

Channel *channel_create(int *id)
{
    *id = shmget(IPC_PRIVATE, sizeof(Channel), IPC_CREAT | SHM_NORESERVE | 0600);
    if (*id < 0)
        return NULL;
    Channel *channel = shmat(*id, NULL, 0);
    int attach_error = errno;
    /* Linux lets others attach to a removed segment for as long as anyone is attached. */
    shmctl(*id, IPC_RMID, NULL);
    if ((intptr_t)channel == -1) {
        errno = attach_error;
        return NULL;
    }
    channel->magic = CHANNEL_MAGIC;
    channel->version = CHANNEL_VERSION;
    channel->kind_count = RECORD_KIND_COUNT;
    channel->size = sizeof *channel;
    channel->id = *id;
    channel->pid_namespace = own_pid_namespace();
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&channel->presence, &attributes);
    pthread_mutexattr_destroy(&attributes);
    pthread_mutex_lock(&channel->presence);
    return channel;
}

void channel_close(Channel *channel)
{
    pthread_mutex_unlock(&channel->presence);
    shmdt(channel);
}

void channel_await_doorbell(Channel *channel)
{
    while (!__atomic_exchange_n(&channel->doorbell, 0, __ATOMIC_ACQ_REL))
        system_call(SYS_futex, &channel->doorbell, FUTEX_WAIT, 0);
}

void channel_ring_doorbell(Channel *channel)
{
    if (!__atomic_exchange_n(&channel->doorbell, 1, __ATOMIC_ACQ_REL))
        system_call(SYS_futex, &channel->doorbell, FUTEX_WAKE, 1);
}

void channel_ask_for_drain(Channel *channel)
{
    if (!__atomic_load_n(&channel->is_hurrying, __ATOMIC_RELAXED))
        channel_ring_doorbell(channel);
}

Channel *channel_attach(int id)
{
    long address = system_call(SYS_shmat, id);
    if (address < 0)
        return NULL;
    Channel *channel = (Channel *)address;
    if (channel->magic != CHANNEL_MAGIC || channel->version != CHANNEL_VERSION ||
        channel->kind_count != RECORD_KIND_COUNT || channel->size != sizeof *channel ||
        !channel_is_open(channel)) {
        system_call(SYS_shmdt, address);
        return NULL;
    }
    system_call(SYS_madvise, address, sizeof *channel, MADV_DONTDUMP);
    return channel;
}

bool channel_is_open(const Channel *channel)
{
    /* The word holds the owner's id, which the kernel clears when the owner dies. */
    return __atomic_load_n(&channel->presence.__data.__lock, __ATOMIC_RELAXED) & FUTEX_TID_MASK;
}

uint64_t own_pid_namespace(void)
{
    struct stat status = {0};
    system_call(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &status);
    return status.st_ino;
}
