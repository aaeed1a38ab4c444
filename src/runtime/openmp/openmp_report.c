/* Writes the records about OpenMP. */
#include "runtime/openmp/openmp_report.h"

/* About a microsecond, in cycles or in nanoseconds: a free lock takes far less. */
enum { LEAST_WAIT_CYCLES = 2500, LEAST_WAIT_NS = 1000, KEYS_PER_BLOCK = 1 << 12 };

static uint64_t taken_keys;
static __thread uint64_t last_key;

/* Threads take keys in blocks, so that they share no cache line. */
uint64_t omp_new_key(void)
{
    if (UNLIKELY(last_key % KEYS_PER_BLOCK == 0))
        last_key = __atomic_fetch_add(&taken_keys, KEYS_PER_BLOCK, __ATOMIC_RELAXED);
    return ++last_key;
}

void omp_report(RecordKind kind, uint64_t subject, uint64_t detail)
{
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return;
    runtime_send(thread, kind, 0, &(OmpRecord){subject, detail}, sizeof(OmpRecord));
    runtime_leave();
}

void omp_report_with_stack(RecordKind kind, uint64_t subject, uint64_t detail)
{
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return;
    runtime_send(thread, kind, runtime_stack(thread), &(OmpRecord){subject, detail},
                 sizeof(OmpRecord));
    runtime_leave();
}

void omp_report_lock(OmpWaitKind kind, uint64_t asked_ticks)
{
    if (runtime_now() - asked_ticks >=
        (runtime.ticks.counts_cycles ? LEAST_WAIT_CYCLES : LEAST_WAIT_NS))
        omp_report_with_stack(RECORD_OMP_LOCK_WAIT, kind, asked_ticks);
}
