/* Writes the rows of counters, and checks them against the totals that the kernel has counted. */
#include "record/samplers/perf_counters.h"

#include "format/notes.h"

#include <inttypes.h>

void perf_counters_declare(Session *session)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < session->counters->len; i++) {
        const Counter *counter = session->counters->pdata[i];
        writer_table(session->writer, &counter->table.table);
        g_string_append_printf(list, "%s%s/%" PRIu64 "%s", i ? ", " : "", counter->name,
                               counter->period,
                               counter->encoding.exclude_kernel ? " (outside the kernel)" : "");
    }
    if (list->len)
        note_setting(session->writer, "counters", "%s", list->str);
}

DataSource data_source_of(uint64_t bits)
{
    static const struct {
        uint32_t old_levels;
        uint32_t number;
        DataSource source;
    } levels[] = {
        {PERF_MEM_LVL_L1, PERF_MEM_LVLNUM_L1, SOURCE_L1},
        {PERF_MEM_LVL_LFB, PERF_MEM_LVLNUM_LFB, SOURCE_FILL_BUFFER},
        {PERF_MEM_LVL_L2, PERF_MEM_LVLNUM_L2, SOURCE_L2},
        {PERF_MEM_LVL_L3, PERF_MEM_LVLNUM_L3, SOURCE_L3},
        {PERF_MEM_LVL_LOC_RAM, PERF_MEM_LVLNUM_RAM, SOURCE_MEMORY},
    };
    union perf_mem_data_src data = {.val = bits};
    bool has_number = data.mem_lvl_num && data.mem_lvl_num != PERF_MEM_LVLNUM_NA;
    if (!has_number && !(data.mem_lvl & ~PERF_MEM_LVL_NA))
        return SOURCE_UNKNOWN;
    if (data.mem_lvl & (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2) ||
        (data.mem_remote && data.mem_lvl_num == PERF_MEM_LVLNUM_RAM))
        return SOURCE_REMOTE_MEMORY;
    if (data.mem_lvl & (PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2) || data.mem_remote)
        return SOURCE_REMOTE_CACHE;
    for (size_t i = 0; !(data.mem_lvl & PERF_MEM_LVL_MISS) && i < G_N_ELEMENTS(levels); i++)
        if (has_number ? data.mem_lvl_num == levels[i].number : data.mem_lvl & levels[i].old_levels)
            return levels[i].source;
    return SOURCE_OTHER;
}

void perf_counters_take(Session *session, Counter *counter, const Thread *thread, uint64_t time,
                        const PerfSample *sample, uint32_t stack)
{
    counter->sampled += counter->period;
    const uint64_t row[] = {
        [COUNTER_TIME] = time,
        [COUNTER_PROCESS] = thread->process->id,
        [COUNTER_THREAD] = thread->id,
        [COUNTER_STACK] = stack,
        [COUNTER_WEIGHT] = counter->period,
        [COUNTER_ADDRESS] = sample->address,
        [COUNTER_LATENCY] = sample->latency,
        [COUNTER_SOURCE] = data_source_of(sample->data_source),
    };
    table_writer_append(writer_table(session->writer, &counter->table.table), row);
}

static PerfTotals totals_of(const PerfEvents *events, size_t role, uint64_t *lacking_ns)
{
    PerfTotals sum = {0};
    for (size_t ring = role; ring < events->ring_count; ring += events->role_count) {
        PerfTotals totals = perf_events_totals(events, ring);
        sum.value += totals.value;
        sum.running_ns += totals.running_ns;
        if (events->is_lacking[ring])
            *lacking_ns += totals.running_ns;
        sum.lost += totals.lost;
    }
    return sum;
}

void perf_counters_finish(Session *session, const PerfEvents *events, uint64_t time)
{
    /* A software event is never kept off a processor, so it tells how long the threads ran. */
    uint64_t run_ns =
        session->counters->len ? totals_of(events, RING_TASKS, &(uint64_t){0}).running_ns : 0;
    for (guint i = 0; i < session->counters->len; i++) {
        const Counter *counter = session->counters->pdata[i];
        uint64_t lacking_ns = 0;
        PerfTotals totals = totals_of(events, RING_FIRST_COUNTER + i, &lacking_ns);
        if (lacking_ns > run_ns / 100)
            note_warning(session->writer,
                         "%s was not counted for %.0f%% of the time, on cores that lack it, so its "
                         "totals are low; keep the program to one kind of core with taskset",
                         counter->name, 100.0 * (double)lacking_ns / (double)MAX(run_ns, 1));
        if (totals.running_ns < run_ns / 10 * 9)
            note_warning(session->writer,
                         "%s was counted for only %.0f%% of the time, as the processor has too few "
                         "counters, so its totals are low; record fewer at once",
                         counter->name, 100.0 * (double)totals.running_ns / (double)run_ns);
        if (totals.lost)
            note_warning(session->writer,
                         "samples of %s came too fast, and some are " NAME_UNSAMPLED
                         "; give it a longer period, such as %s/%" PRIu64,
                         counter->name, counter->name, counter->period * 10 + 1);
        /* The count runs on through pauses and in children. */
        if (totals.value <= counter->sampled || session->was_paused ||
            session->options->target.omits_children)
            continue;
        writer_add_row(session->writer, &counter->table.table, [COUNTER_TIME] = time,
                       [COUNTER_STACK] = resolver_label(session->resolver, 0, NAME_UNSAMPLED),
                       [COUNTER_WEIGHT] = totals.value - counter->sampled);
    }
}
