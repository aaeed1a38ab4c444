/* The states view: how each thread's life divides into running, runnable and blocked. */
#include "tables/cpu.h"
#include "tables/waits.h"
#include "views/core/owner_names.h"
#include "views/waits/wait_views.h"

enum { PID, TID, WALL, RUNNING, RUNNABLE, BLOCKED, THREAD, MOSTLY, PROCESS, LIFETIME, FIRST_CAUSE };
enum { COLUMN_COUNT = FIRST_CAUSE + WAIT_STATE_COUNT - 1, NAMED_CAUSES = 3 };

#define NAME_NO_THREAD "[no thread]"

typedef struct Split {
    uint64_t process;
    uint64_t thread;
    uint64_t running_ns;
    uint64_t waiting_ns[WAIT_STATE_COUNT];
} Split;

static const char *state_name(size_t state)
{
    return column_state_name(&waits_table.columns[WAIT_STATE], state);
}

/* Every state but runnable has a column of its own. */
static size_t column_of(size_t state)
{
    return FIRST_CAUSE + state - (state > WAIT_RUNNABLE);
}

static Split *split_of(GHashTable *splits, uint64_t process, uint64_t thread)
{
    void *key = GSIZE_TO_POINTER(process << 32 | (uint32_t)thread);
    Split *split = g_hash_table_lookup(splits, key);
    if (!split)
        g_hash_table_insert(splits, key,
                            split = g_memdup2(&(Split){process, thread}, sizeof *split));
    return split;
}

static void add_samples(void *splits, const Events *events)
{
    for (size_t i = 0; i < events->count; i++)
        if (events->weight[i])
            split_of(splits, events->process[i], events->thread[i])->running_ns +=
                events->weight[i];
}

/* Returns a list such as "futex 62%, sleep 38%". */
static char *describe_causes(const Split *split, uint64_t blocked_ns)
{
    Split left = *split;
    left.waiting_ns[WAIT_RUNNABLE] = 0;
    GString *text = g_string_new(NULL);
    for (int i = 0; i < NAMED_CAUSES; i++) {
        size_t top = 0;
        for (size_t state = 0; state < WAIT_STATE_COUNT; state++)
            top = left.waiting_ns[state] > left.waiting_ns[top] ? state : top;
        if (left.waiting_ns[top] <= blocked_ns / 100)
            break;
        g_string_append_printf(text, "%s%s %.0f%%", i ? ", " : "", state_name(top),
                               100 * (double)left.waiting_ns[top] / (double)blocked_ns);
        left.waiting_ns[top] = 0;
    }
    return g_string_free(text, false);
}

static void add_row(Result *result, const Split *split, Owner owner)
{
    Cell cells[COLUMN_COUNT] = {
        [PID] = cell_count(owner.pid),
        [TID] = cell_count(owner.tid),
        [RUNNING] = cell_count(split->running_ns),
        [RUNNABLE] = cell_count(split->waiting_ns[WAIT_RUNNABLE]),
        [THREAD] = cell_text(split->thread ? owner.thread : NAME_NO_THREAD),
        [PROCESS] = cell_text(owner.process),
        [LIFETIME] = cell_count(owner.lifetime_ns),
    };
    uint64_t blocked_ns = 0;
    for (size_t state = 0; state < WAIT_STATE_COUNT; state++) {
        if (state == WAIT_RUNNABLE)
            continue;
        cells[column_of(state)] = cell_count(split->waiting_ns[state]);
        blocked_ns += split->waiting_ns[state];
    }
    uint64_t wall_ns = split->running_ns + split->waiting_ns[WAIT_RUNNABLE] + blocked_ns;
    g_autofree char *causes = describe_causes(split, blocked_ns);
    cells[MOSTLY] = cell_text(causes);
    cells[BLOCKED] = cell_count(blocked_ns);
    cells[WALL] = cell_count(wall_ns);
    result_add_row(result, cells);
    result->whole += wall_ns;
}

static void add_recording(Result *result, const Query *query, Recording *recording)
{
    g_autoptr(GHashTable) splits = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Query running = *query;
    running.metric = &cpu_metric;
    query_visit(&running, recording, EVENT_OWNER, add_samples, splits);
    g_autoptr(Scan) scan = query_scan(query, recording, &waits_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        size_t state = row[WAIT_STATE] < WAIT_STATE_COUNT ? row[WAIT_STATE] : WAIT_OTHER;
        split_of(splits, row[WAIT_PROCESS], row[WAIT_THREAD])->waiting_ns[state] +=
            row[WAIT_DURATION];
    }
    g_autoptr(OwnerNames) names = owner_names_load(recording);
    g_autoptr(GList) all = g_hash_table_get_values(splits);
    for (GList *link = all; link; link = link->next) {
        const Split *split = link->data;
        add_row(result, split, owner_names_get(names, split->process, split->thread));
    }
}

Result *build_states_view(const ViewRequest *request, GError **error)
{
    (void)error;
    ResultColumn columns[COLUMN_COUNT] = {
        [PID] = {"pid", CELL_INTEGER, .look = LOOK_HIDDEN},
        [TID] = {"tid", CELL_INTEGER},
        [WALL] = {"wall", CELL_INTEGER, "ns"},
        [RUNNING] = {"running", CELL_INTEGER, "ns"},
        [RUNNABLE] = {"runnable", CELL_INTEGER, "ns"},
        [BLOCKED] = {"blocked", CELL_INTEGER, "ns"},
        [THREAD] = {"thread", CELL_TEXT},
        [MOSTLY] = {"blocked_on", CELL_TEXT, .look = LOOK_MINOR},
        [PROCESS] = {"process", CELL_TEXT, .look = LOOK_HIDDEN},
        [LIFETIME] = {"lifetime", CELL_INTEGER, "ns", LOOK_HIDDEN},
    };
    for (size_t state = 0; state < WAIT_STATE_COUNT; state++)
        if (state != WAIT_RUNNABLE)
            columns[column_of(state)] =
                (ResultColumn){state_name(state), CELL_INTEGER, "ns", LOOK_HIDDEN};
    Result *result = result_new(WITH_COUNT(columns));
    for (guint i = 0; i < request->query.recordings->len; i++)
        add_recording(result, &request->query, request->query.recordings->pdata[i]);
    bool has_ownerless = false;
    for (size_t i = 0; i < result_row_count(result); i++)
        has_ownerless |= !result_row(result, i)[TID].integer;
    if (has_ownerless)
        result_add_note(result,
                        NAME_NO_THREAD " is CPU time that the kernel counted and no thread "
                                       "was seen to use, such as that of ending a process.");
    static const size_t order[] = {WALL, THREAD, TID};
    result_sort(result, WITH_COUNT(order));
    return result;
}
