/* Chooses the allocations to sample. The gaps between samples are exponential, so a block's chance
 * depends on its size alone, and no pattern of sizes can bias the estimate. */
#include "base/hash.h"
#include "runtime/heap/heap.h"

__thread HeapLocal heap_local;

enum { FRACTION_BITS = 24, RANDOM_BITS = 48, MANTISSA_BITS = 31 };

/* In fixed point, since the program may be watching the floating-point flags. Each squaring of the
 * mantissa gives one more bit. */
static uint64_t binary_log(uint64_t value)
{
    int shift = __builtin_clzll(value);
    uint64_t result = (uint64_t)(63 - shift);
    uint64_t mantissa = value << shift >> (63 - MANTISSA_BITS);
    for (int bit = 0; bit < FRACTION_BITS; bit++) {
        mantissa = mantissa * mantissa >> MANTISSA_BITS;
        uint64_t carry = mantissa >> (MANTISSA_BITS + 1);
        mantissa >>= carry;
        result = result << 1 | carry;
    }
    return result;
}

static void draw_gap(uint64_t mean_bytes)
{
    static const uint64_t log_of_2 = (uint64_t)(0.6931471805599453 * (1 << FRACTION_BITS));
    uint64_t uniform = (hash_pair(++heap_local.random, 1) >> (64 - RANDOM_BITS)) + 1;
    uint64_t halvings = ((uint64_t)RANDOM_BITS << FRACTION_BITS) - binary_log(uniform);
    heap_local.bytes_to_sample =
        (halvings * log_of_2 >> FRACTION_BITS) * mean_bytes >> FRACTION_BITS;
}

bool heap_draw_sample(size_t size)
{
    uint64_t interval = runtime_settings()->heap_interval_bytes;
    if (interval <= HEAP_EXACT) {
        if (!interval && runtime.has_started)
            heap_local.bytes_to_sample = UINT64_MAX;
        return interval;
    }
    if (!heap_local.random) {
        heap_local.random = hash_pair(runtime_now(), (uintptr_t)&heap_local) | 1;
        draw_gap(interval);
        if (heap_passes_over(size))
            return false;
    }
    draw_gap(interval);
    return true;
}

static void begin_process(RuntimeThread *thread, bool is_fork)
{
    (void)thread;
    /* The children of a fork must not all sample the same allocations. */
    if (is_fork) {
        heap_local = (HeapLocal){0};
    } else if (runtime.settings.heap_interval_bytes > HEAP_EXACT && !sampled_set_prepare()) {
        runtime.settings.heap_interval_bytes = 0;
        __atomic_fetch_add(&runtime.channel->unseen_threads, 1, __ATOMIC_RELAXED);
    }
}

RUNTIME_SOURCE(begin_process);
