/* Compares a recording's CPU time with its length. */
#include "analysis/run_load.h"

#include "base/clock.h"
#include "query/query.h"
#include "query/scan/run_facts.h"
#include "tables/cpu.h"
#include "tables/waits.h"

/* A shorter run is mostly the start of a process. */
#define MIN_WAITING_NS (20 * NS_PER_MS)

static void add_weights(void *sum_ns, const Events *events)
{
    for (size_t i = 0; i < events->count; i++)
        *(uint64_t *)sum_ns += events->weight[i];
}

/* Samples cover only the time in which recording was on, so they come before the kernel's total. */
static uint64_t cpu_time(Recording *recording)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new();
    g_ptr_array_add(recordings, recording);
    uint64_t sampled_ns = 0;
    query_visit(&(Query){recordings, &cpu_metric}, recording, 0, add_weights, &sampled_ns);
    Outcome outcome = recording_outcome(recording);
    return sampled_ns ? sampled_ns : outcome.user_ns + outcome.system_ns;
}

RunLoad run_load_of(Recording *recording)
{
    uint64_t recorded_ns = recording_recorded_ns(recording);
    const StoredTable *waits = recording_table(recording, waits_table.name);
    if (recorded_ns < MIN_WAITING_NS || !waits || !waits->row_count)
        return (RunLoad){0};
    uint64_t cpu_ns = cpu_time(recording);
    return (RunLoad){cpu_ns < recorded_ns / 2, cpu_ns < recorded_ns / 20};
}
