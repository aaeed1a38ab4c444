/* Sums samples and waits by thread. */
#include "analysis/waits/thread_states.h"

#include "tables/cpu.h"
#include "util/id_map.h"

typedef struct StatePass {
    GArray *threads;
    Recording *recording;
    IdMap positions; /* counted from 1 */
} StatePass;

/* Adds to a thread's wall time, and returns the thread. */
static ThreadStates *add_time(StatePass *pass, uint64_t process, uint64_t thread, uint64_t time_ns)
{
    uint32_t *position = id_map_slot(&pass->positions, process, (uint32_t)thread);
    if (!*position)
        *position =
            g_array_append_vals(pass->threads, &(ThreadStates){pass->recording, process, thread}, 1)
                ->len;
    ThreadStates *states = &g_array_index(pass->threads, ThreadStates, *position - 1);
    states->wall_ns += time_ns;
    return states;
}

static void add_samples(void *pass, const Events *events)
{
    for (size_t i = 0; i < events->count; i++)
        if (events->weight[i])
            add_time(pass, events->process[i], events->thread[i], events->weight[i])->running_ns +=
                events->weight[i];
}

static void add_waits(StatePass *pass, const Query *query)
{
    g_autoptr(Scan) scan = query_scan(query, pass->recording, &waits_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        WaitState state = row[WAIT_STATE] < WAIT_STATE_COUNT ? row[WAIT_STATE] : WAIT_OTHER;
        ThreadStates *states =
            add_time(pass, row[WAIT_PROCESS], row[WAIT_THREAD], row[WAIT_DURATION]);
        states->waiting_ns[state] += row[WAIT_DURATION];
        states->blocked_ns += state == WAIT_RUNNABLE ? 0 : row[WAIT_DURATION];
    }
}

GArray *thread_states_find(const Query *query)
{
    GArray *threads = g_array_new(false, false, sizeof(ThreadStates));
    Query running = *query;
    running.metric = &cpu_metric;
    for (guint i = 0; i < query->recordings->len; i++) {
        StatePass pass = {threads, query->recordings->pdata[i]};
        query_visit(&running, pass.recording, EVENT_OWNER, add_samples, &pass);
        add_waits(&pass, query);
        id_map_clear(&pass.positions);
    }
    return threads;
}
