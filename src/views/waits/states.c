/* The states view: how each thread's life divides into running, runnable and blocked. */
#include "analysis/waits/thread_states.h"
#include "query/scan/owners.h"
#include "views/core/view.h"

enum { PID, TID, WALL, RUNNING, RUNNABLE, BLOCKED, THREAD, MOSTLY, PROCESS, LIFETIME, FIRST_CAUSE };
enum { COLUMN_COUNT = FIRST_CAUSE + WAIT_STATE_COUNT - 1, NAMED_CAUSES = 3 };

#define NAME_NO_THREAD "[no thread]"

static const char *state_name(size_t state)
{
    return column_state_name(&waits_table.columns[WAIT_STATE], state);
}

/* Every state but runnable has a column of its own. */
static size_t column_of(size_t state)
{
    return FIRST_CAUSE + state - (state > WAIT_RUNNABLE);
}

/* Returns a list such as "futex 62%, sleep 38%". */
static char *describe_causes(const ThreadStates *states)
{
    ThreadStates left = *states;
    left.waiting_ns[WAIT_RUNNABLE] = 0;
    GString *text = g_string_new(NULL);
    for (int i = 0; i < NAMED_CAUSES; i++) {
        size_t top = 0;
        for (size_t state = 0; state < WAIT_STATE_COUNT; state++)
            top = left.waiting_ns[state] > left.waiting_ns[top] ? state : top;
        if (left.waiting_ns[top] <= left.blocked_ns / 100)
            break;
        g_string_append_printf(text, "%s%s %.0f%%", i ? ", " : "", state_name(top),
                               100 * (double)left.waiting_ns[top] / (double)left.blocked_ns);
        left.waiting_ns[top] = 0;
    }
    return g_string_free(text, false);
}

static void add_row(Result *result, const ThreadStates *states)
{
    const Owner *process = recording_process(states->recording, states->process);
    const Owner *thread = recording_thread(states->recording, states->thread);
    g_autofree char *causes = describe_causes(states);
    Cell cells[COLUMN_COUNT] = {
        [PID] = cell_count(process->system_id),
        [TID] = cell_count(thread->system_id),
        [WALL] = cell_count(states->wall_ns),
        [RUNNING] = cell_count(states->running_ns),
        [RUNNABLE] = cell_count(states->waiting_ns[WAIT_RUNNABLE]),
        [BLOCKED] = cell_count(states->blocked_ns),
        [THREAD] = cell_text(states->thread ? thread->name : NAME_NO_THREAD),
        [MOSTLY] = cell_text(causes),
        [PROCESS] = cell_text(process->name),
        [LIFETIME] = cell_count(owner_lifetime_ns(thread)),
    };
    for (size_t state = 0; state < WAIT_STATE_COUNT; state++)
        if (state != WAIT_RUNNABLE)
            cells[column_of(state)] = cell_count(states->waiting_ns[state]);
    result_add_row(result, cells);
    result->whole += states->wall_ns;
}

static Result *build(const ViewRequest *request, GError **error)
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
    g_autoptr(GArray) threads = thread_states_find(&request->query);
    bool has_ownerless = false;
    for (guint i = 0; i < threads->len; i++) {
        add_row(result, &g_array_index(threads, ThreadStates, i));
        has_ownerless |= !result_row(result, i)[TID].integer;
    }
    if (has_ownerless)
        result_add_note(result,
                        NAME_NO_THREAD " is CPU time that the kernel counted and no thread "
                                       "was seen to use, such as that of ending a process.");
    static const size_t order[] = {WALL, THREAD, TID};
    result_sort(result, WITH_COUNT(order));
    return result;
}

const View states_view = {
    .name = "states",
    .doc = "each thread's time running, runnable and blocked",
    .build = build,
    .metric = "wall",
    .breakdown = {{{BY_THREAD, "thread"}, {BY_LABEL, "state"}}, .heading = "time"},
};
