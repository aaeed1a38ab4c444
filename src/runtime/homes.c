/* Maps the batches of homes, and hands out the lowest home that is free. */
#include "runtime/homes.h"

#include "base/bits.h"
#include "base/system_call.h"
#include "runtime/process.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    SIGNAL_STACK_BYTES = 256 << 10, /* Go, for one, finds it and runs its handlers there */
    WORK_STACK_BYTES = 64 << 10,    /* frame editors run on it too */
    LARGEST_PAGE_BYTES = 64 << 10,
    BATCH_COUNT = 13,
    MOST_EXIT_CHECKS = 8,
    ADVICE_GUARD = 102, /* MADV_GUARD_INSTALL, from Linux 6.13: a guard that is no mapping */
};
_Static_assert(1 << (BATCH_COUNT - 1) == MAX_HOMES, "the batches must hold every home");

typedef struct HomeStacks {
    uint8_t guard[LARGEST_PAGE_BYTES];
    uint8_t signals[SIGNAL_STACK_BYTES];
    uint8_t work[WORK_STACK_BYTES];
} HomeStacks;

/* Each batch has the stacks of all its homes, and then the homes. */
static HomeStacks *batches[BATCH_COUNT];

/* The batches hold 1, 1, 2, 4, 8... homes. */
static int batch_of(int index)
{
    return index ? 32 - __builtin_clz((unsigned)index) : 0;
}

static int first_in(int batch)
{
    return batch ? 1 << (batch - 1) : 0;
}

static size_t count_in(int batch)
{
    return (size_t)(batch ? first_in(batch) : 1);
}

static HomeStacks *stacks_at(int index)
{
    int batch = batch_of(index);
    return __atomic_load_n(&batches[batch], __ATOMIC_ACQUIRE) + (index - first_in(batch));
}

static ThreadHome *place_of(int index)
{
    int batch = batch_of(index);
    HomeStacks *stacks = __atomic_load_n(&batches[batch], __ATOMIC_ACQUIRE);
    return stacks ? (ThreadHome *)(void *)(stacks + count_in(batch)) + (index - first_in(batch))
                  : NULL;
}

static bool map_batch(int batch)
{
    size_t count = count_in(batch);
    size_t each_bytes = sizeof(HomeStacks) + sizeof(ThreadHome);
    if (batch && !memory_fits_in(memory_limit_bytes(), 2 * count * each_bytes))
        return false;
    HomeStacks *stacks = runtime_map(count * each_bytes);
    if (!stacks)
        return false;
    bool is_wiped =
        system_call(SYS_madvise, stacks + count, count * sizeof(ThreadHome), MADV_WIPEONFORK) == 0;
    if (!is_wiped || !__atomic_compare_exchange_n(&batches[batch], &(HomeStacks *){NULL}, stacks,
                                                  false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        runtime_unmap(stacks, count * each_bytes);
    return is_wiped;
}

static uint64_t bit_of(int index)
{
    return 1ULL << index % 64;
}

/* The C library still calls free after a thread's last destructor, so only the kernel can tell
 * that a home is no longer in use. */
static ThreadHome *take_from_leavers(int most_checks)
{
    uint64_t *leaving = runtime_process->homes.leaving;
    for (int word = 0; word < MAX_HOMES / 64; word++) {
        uint64_t bits = __atomic_load_n(&leaving[word], __ATOMIC_RELAXED);
        for (; bits && most_checks-- > 0; bits &= bits - 1) {
            int index = 64 * word + __builtin_ctzll(bits);
            if (!(__atomic_fetch_and(&leaving[word], ~bit_of(index), __ATOMIC_ACQUIRE) &
                  bit_of(index)))
                continue;
            ThreadHome *home = place_of(index);
            if (system_call(SYS_tgkill, runtime_process->pid, home->tid, 0) == -ESRCH)
                return home;
            home_leave(home);
        }
    }
    return NULL;
}

static ThreadHome *take_unused(void)
{
    uint64_t *taken = runtime_process->homes.taken;
    int index = bits_take_lowest(taken, 0, MAX_HOMES);
    if (index < 0)
        return NULL;
    if (!place_of(index) && !map_batch(batch_of(index))) {
        bits_clear(taken, index);
        return NULL;
    }
    system_call(SYS_madvise, stacks_at(index)->guard, LARGEST_PAGE_BYTES, ADVICE_GUARD);
    ThreadHome *home = place_of(index);
    home->index = index;
    return home;
}

ThreadHome *home_take(void)
{
    ThreadHome *home = take_from_leavers(MOST_EXIT_CHECKS);
    home = home ? home : take_unused();
    return home ? home : take_from_leavers(MAX_HOMES);
}

ThreadHome *home_take_again(int index)
{
    __atomic_fetch_or(&runtime_process->homes.taken[index / 64], bit_of(index), __ATOMIC_RELAXED);
    ThreadHome *home = place_of(index);
    home->index = index;
    return home;
}

void home_release(ThreadHome *home)
{
    bits_clear(runtime_process->homes.taken, home->index);
}

void home_leave(ThreadHome *home)
{
    __atomic_fetch_or(&runtime_process->homes.leaving[home->index / 64], bit_of(home->index),
                      __ATOMIC_RELEASE);
}

ThreadHome *home_at(int index)
{
    bool is_taken = index >= 0 && index < MAX_HOMES &&
                    __atomic_load_n(&runtime_process->homes.taken[index / 64], __ATOMIC_ACQUIRE) &
                        bit_of(index);
    return is_taken ? place_of(index) : NULL;
}

stack_t home_signal_stack(const ThreadHome *home)
{
    return (stack_t){.ss_sp = stacks_at(home->index)->signals, .ss_size = SIGNAL_STACK_BYTES};
}

void *home_work_stack(const ThreadHome *home)
{
    return stacks_at(home->index)->work + WORK_STACK_BYTES;
}
