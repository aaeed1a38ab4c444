/* Creates beacons, and searches the system's segments for one. */
#include "channel/beacon.h"

#include "base/digits.h"
#include "base/system_call.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

enum { MAX_GENERATIONS = 1024 };

Beacon *beacon_attach(int id)
{
    Beacon *beacon = shmat(id, NULL, 0);
    return (intptr_t)beacon == -1 ? NULL : beacon;
}

Beacon *beacon_create(int *id)
{
    *id = shmget(IPC_PRIVATE, BEACON_BYTES, IPC_CREAT | 0600);
    if (*id < 0)
        return NULL;
    Beacon *beacon = beacon_attach(*id);
    shmctl(*id, IPC_RMID, NULL);
    return beacon;
}

unsigned long beacon_users(int id)
{
    struct shmid_ds status = {0};
    return system_call(SYS_shmctl, id, IPC_STAT, &status) == 0 ? status.shm_nattch : 0;
}

/* Returns 0 if there is none. Through libc, --io would take these calls for the program's. */
static pid_t parent_of(pid_t pid)
{
    if (pid == getpid())
        return getppid();
    char text[256] = "";
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    long fd = system_call(SYS_openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    long size = system_call(SYS_read, fd, text, sizeof text - 1);
    system_call(SYS_close, fd);
    text[size > 0 ? size : 0] = '\0';
    const char *name_end = strrchr(text, ')');
    return name_end && strlen(name_end) > strlen(") S ")
               ? (pid_t)decimal_at(name_end + strlen(") S "))
               : 0;
}

/* Returns INT_MAX unless the segment is a beacon whose root is this process or an ancestor. */
static int generations_to(int id)
{
    const Beacon *beacon = beacon_attach(id);
    if (!beacon)
        return INT_MAX;
    bool is_beacon = __atomic_load_n(&beacon->magic, __ATOMIC_ACQUIRE) == BEACON_MAGIC;
    pid_t root = beacon->root_pid;
    shmdt(beacon);
    int count = 0;
    for (pid_t pid = getpid(); is_beacon && pid && count < MAX_GENERATIONS;
         pid = parent_of(pid), count++)
        if (pid == root)
            return count;
    return INT_MAX;
}

int beacon_find(void)
{
    struct shmid_ds status;
    int nearest = -1;
    int least = INT_MAX;
    for (int index = shmctl(0, SHM_INFO, &status); index >= 0; index--) {
        int id = shmctl(index, SHM_STAT, &status);
        /* It names a library to load, so only the user's own will do. */
        if (id < 0 || status.shm_segsz != BEACON_BYTES || status.shm_perm.cuid != geteuid())
            continue;
        int generations = generations_to(id);
        if (generations < least) {
            least = generations;
            nearest = id;
        }
    }
    return nearest;
}
