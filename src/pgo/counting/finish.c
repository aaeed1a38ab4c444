/* Ends a run that has no recorder: copies the area, and has kymo make a recording of the copy. */
#include "pgo/counting/counting.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static bool put(long fd, const void *bytes, size_t size, uint64_t offset)
{
    while (size) {
        long written = system_call(SYS_pwrite64, fd, bytes, size, offset);
        if (written <= 0)
            return false;
        bytes = (const char *)bytes + written;
        size -= (size_t)written;
        offset += (uint64_t)written;
    }
    return true;
}

static bool put_part(long fd, CountArea *area, uint64_t offset, size_t size)
{
    void *bytes = kymo_counting_map(area, offset, size + 1);
    bool is_put = bytes && put(fd, bytes, size, offset);
    if (bytes)
        system_call(SYS_munmap, bytes, size + 1);
    return is_put;
}

static bool put_member(long fd, const CountArea *area, const void *member, size_t size)
{
    return put(fd, member, size, (uint64_t)((const char *)member - (const char *)area));
}

/* Owning a block keeps other processes from using it while it is copied. */
static bool claim(AreaBlock *block, uint64_t pid, uint64_t pid_namespace)
{
    uint64_t owner = __atomic_load_n(&block->owner, __ATOMIC_ACQUIRE);
    if (block->is_taken)
        return false;
    if (owner >> 32 == pid && block->pid_namespace == pid_namespace &&
        !kymo_counting_is_orphan(block, owner, pid_namespace))
        return true;
    uint64_t self = pid << 32 | (uint64_t)system_call(SYS_gettid);
    return kymo_counting_is_orphan(block, owner, pid_namespace) &&
           __atomic_compare_exchange_n(&block->owner, &owner, self, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED) &&
           !block->is_taken;
}

/* Returns how many blocks it copied, or -1. */
static long copy_area(long fd, CountArea *area)
{
    uint64_t pid = (uint64_t)system_call(SYS_getpid);
    uint64_t pid_namespace = kymo_counting_pid_namespace();
    uint32_t block_count = published_count(&area->head.block_count, MAX_AREA_BLOCKS);
    long copied = 0;
    for (AreaBlock *block = area->blocks; block < area->blocks + block_count; block++) {
        if (!claim(block, pid, pid_namespace))
            continue;
        const AreaImage *image = &area->images[block->image];
        uint64_t known = 0;
        system_call(SYS_pread64, fd, &known, sizeof known, (const char *)image - (char *)area);
        if (!known && !(put_member(fd, area, image, sizeof *image) &&
                        put_part(fd, area, image->offset, image->bytes)))
            return -1;
        if (!put_member(fd, area, block, sizeof *block) ||
            !put_part(fd, area, block->offset, image->cell_count * sizeof(uint64_t)))
            return -1;
        __atomic_store_n(&block->is_taken, true, __ATOMIC_RELEASE);
        copied++;
    }
    size_t object_count = published_count(&area->head.object_count, MAX_AREA_OBJECTS);
    return put_member(fd, area, area->objects, object_count * sizeof(AreaObject)) &&
                   put_member(fd, area, &area->head, sizeof area->head)
               ? copied
               : -1;
}

/* A child that ends without a signal stands between, so the program gets no SIGCHLD.
 * Returns false if the command could not be started. */
static bool run_unseen(const char *const *words)
{
    enum { NOT_STARTED = 127 };
    int status = 0;
    long child = system_call(SYS_clone, 0);
    if (child == 0) {
        long grandchild = system_call(SYS_clone, SIGCHLD);
        if (grandchild == 0)
            system_call(SYS_execve, words[0], words, (char *[]){NULL});
        if (grandchild <= 0)
            system_call(SYS_exit_group, NOT_STARTED);
        system_call(SYS_wait4, grandchild, &status);
        system_call(SYS_exit_group, WEXITSTATUS(status));
    }
    return child > 0 && system_call(SYS_wait4, child, &status, __WCLONE) == child &&
           WEXITSTATUS(status) != NOT_STARTED;
}

void kymo_counting_write(CountingProcess *process)
{
    long fd = system_call(SYS_memfd_create, "copy-of-" COUNT_AREA_NAME, 0);
    long copied = fd < 0 ? -1 : copy_area(fd, process->area);
    char fd_text[24];
    char pid_text[24];
    snprintf(fd_text, sizeof fd_text, "%ld", fd);
    snprintf(pid_text, sizeof pid_text, "%ld", system_call(SYS_getpid));
    const char *words[] = {counted_units->writer_path,    fd_text, pid_text, process->folder,
                           program_invocation_short_name, NULL};
    if (copied < 0)
        dprintf(STDERR_FILENO,
                "kymo: no memory or descriptor to write the counts of %s; run it "
                "under 'kymo record'\n",
                program_invocation_short_name);
    else if (copied && !run_unseen(words))
        dprintf(STDERR_FILENO,
                "kymo: cannot run %s to write the counts of %s; put kymo back "
                "there, or run it under 'kymo record'\n",
                words[0], program_invocation_short_name);
    system_call(SYS_close, fd);
}
