/* A loop is known by its thread and by the stack of its rests. */
#include "query/path/child_polls.h"

#include "query/scan/owners.h"
#include "util/id_table.h"

enum { LEAST_LATER_RESTS = 3 };

typedef struct ChildPoller {
    /* The last time that it polled until it found a child ended. */
    uint64_t start;
    uint64_t end;
    bool goes_on;
} ChildPoller;

typedef struct RestPlace {
    bool is_in_loop;
    uint64_t later_count;
} RestPlace;

static GHashTable *read_pollers(Recording *recording)
{
    GHashTable *pollers = id_table_new();
    uint64_t row[MAX_COLUMNS];
    g_autoptr(Scan) edges = scan_open(recording, &wakeups_table, ALL_COLUMNS);
    while (scan_next_row(edges, row))
        if (row[WAKEUP_KIND] == WAKE_CHILD && row[WAKEUP_TIMEOUTS])
            *(ChildPoller *)id_table_get(pollers, row[WAKEUP_THREAD], sizeof(ChildPoller)) =
                (ChildPoller){row[WAKEUP_TIME] - row[WAKEUP_TIMEOUTS], row[WAKEUP_TIME]};
    g_autoptr(GHashTable) places = id_table_new();
    g_autoptr(Scan) waits = scan_open(recording, &waits_table, ALL_COLUMNS);
    while (scan_next_row(waits, row)) {
        ChildPoller *poller = g_hash_table_lookup(pollers, GSIZE_TO_POINTER(row[WAIT_THREAD]));
        if (!poller || row[WAIT_STATE] == WAIT_RUNNABLE ||
            row[WAIT_TIME] + MAX(row[WAIT_DURATION], row[WAIT_STRETCH]) < poller->start)
            continue;
        RestPlace *place =
            id_table_get(places, row[WAIT_THREAD] << 32 | row[WAIT_STACK], sizeof *place);
        place->is_in_loop |= row[WAIT_TIME] < poller->end;
        place->later_count += row[WAIT_TIME] < poller->end ? 0 : row[WAIT_COUNT];
        poller->goes_on |= place->is_in_loop && place->later_count >= LEAST_LATER_RESTS;
    }
    return pollers;
}

void child_polls_judge(Recording *recording, WakeEdge *edge)
{
    GHashTable *pollers = recording_cached_table(recording, "child pollers", read_pollers);
    const ChildPoller *poller = id_table_get(pollers, edge->thread, sizeof *poller);
    uint64_t idle_ns = MIN(edge->timeouts_ns, edge->start);
    edge->timeouts_ns = 0;
    /* A poll holds nothing up, but a wait after the loop may. */
    edge->doubt.may_not_wait = poller->goes_on;
    if (poller->goes_on)
        return;
    edge->start -= idle_ns;
    edge->is_polled = true;
    /* What it computed between its earlier polls may have been only to pass the time. */
    edge->doubt.may_have_watched =
        idle_ns < (edge->woken - recording_thread(recording, edge->waker)->start_time) / 2;
}
