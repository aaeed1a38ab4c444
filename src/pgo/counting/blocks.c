/* Hands blocks to threads. A thread never gives one back: it is found to have ended. */
#include "pgo/counting/counting.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* Each look at a block's owner is a system call, so a new thread has only so many. */
enum { MAX_LOOKS = 16 };

uint64_t kymo_counting_pid_namespace(void)
{
    struct stat status = {0};
    system_call(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &status);
    return status.st_ino;
}

bool kymo_counting_is_orphan(const AreaBlock *block, uint64_t owner, uint64_t pid_namespace)
{
    if (!owner || block->pid_namespace != pid_namespace)
        return false;
    siginfo_t zombie = {0};
    return system_call(SYS_tgkill, owner >> 32, (uint32_t)owner, 0) == -ESRCH ||
           (system_call(SYS_waitid, P_PID, owner >> 32, &zombie, WEXITED | WNOHANG | WNOWAIT) ==
                0 &&
            zombie.si_pid);
}

static bool is_of_this_image(const AreaBlock *block)
{
    return __atomic_load_n(&block->owner, __ATOMIC_ACQUIRE) &&
           block->image == kymo_counting_image.index;
}

/* A thread has a block already if the image was loaded before. */
static AreaBlock *reuse_block(CountArea *area, uint64_t self, uint64_t pid_namespace)
{
    static uint32_t turn;
    uint32_t count = published_count(&area->head.block_count, MAX_AREA_BLOCKS);
    for (AreaBlock *block = area->blocks; block < area->blocks + count; block++)
        if (is_of_this_image(block) && block->owner == self &&
            block->pid_namespace == pid_namespace)
            return block;
    uint32_t first = __atomic_load_n(&turn, __ATOMIC_RELAXED) + (uint32_t)(self >> 32);
    for (uint32_t i = 0, looks = 0; i < count && looks < MAX_LOOKS; i++) {
        AreaBlock *block = &area->blocks[(first + i) % count];
        __atomic_fetch_add(&turn, 1, __ATOMIC_RELAXED);
        if (!is_of_this_image(block))
            continue;
        looks++;
        uint64_t owner = block->owner;
        if (kymo_counting_is_orphan(block, owner, pid_namespace) &&
            __atomic_compare_exchange_n(&block->owner, &owner, self, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED))
            return block;
    }
    return NULL;
}

static AreaBlock *add_block(CountArea *area, uint64_t self, uint64_t pid_namespace)
{
    uint64_t offset = kymo_counting_reserve(area, kymo_counting_image.block_bytes);
    uint32_t index = __atomic_fetch_add(&area->head.block_count, 1, __ATOMIC_RELAXED);
    if (!offset || index >= MAX_AREA_BLOCKS)
        return NULL;
    AreaBlock *block = &area->blocks[index];
    *block = (AreaBlock){0, offset, pid_namespace, kymo_counting_image.index};
    __atomic_store_n(&block->owner, self, __ATOMIC_RELEASE);
    return block;
}

static uint64_t *map_block(CountingProcess *process, const AreaBlock *block, void *address)
{
    size_t bytes = kymo_counting_image.block_bytes;
    uint64_t **mapped = &process->mapped[block - process->area->blocks];
    if (!*mapped)
        *mapped = kymo_counting_map(process->area, block->offset, bytes);
    if (!*mapped || !address || address == *mapped)
        return *mapped;
    if (system_call(SYS_mremap, *mapped, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, address) < 0)
        return NULL;
    return *mapped = address;
}

uint64_t *kymo_counting_take_block(void *address)
{
    CountingProcess *process = kymo_counting_image.process;
    CountArea *area = process->area;
    for (uint32_t i = published_count(&area->head.block_count, MAX_AREA_BLOCKS); address && i--;)
        if (process->mapped[i] == address)
            process->mapped[i] = NULL;
    if (process->is_left_out)
        return NULL;
    uint64_t self = (uint64_t)system_call(SYS_getpid) << 32 | (uint64_t)system_call(SYS_gettid);
    uint64_t pid_namespace = kymo_counting_pid_namespace();
    AreaBlock *block = reuse_block(area, self, pid_namespace);
    if (!block)
        block = add_block(area, self, pid_namespace);
    uint64_t *cells = block ? map_block(process, block, address) : NULL;
    if (!cells) {
        __atomic_fetch_add(&area->head.uncounted_threads, 1, __ATOMIC_RELAXED);
    } else if (block->is_taken) {
        system_call(SYS_madvise, cells, kymo_counting_image.block_bytes, MADV_REMOVE);
        __atomic_store_n(&block->is_taken, false, __ATOMIC_RELEASE);
    }
    return cells;
}
