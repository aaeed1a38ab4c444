/* Follows waits by perf's switch records, which give their exact times. A look is made after the
 * records that call for it, so it is matched to its wait by time. */
#include "record/waits/wait_thread.h"

/* A wait this young can stay open over a flush, and so keep its chance of a stack. */
#define MAX_OPEN_NS (80 * NS_PER_MS)
/* By how much the books may be out of step while records are on their way. */
#define MAX_UNEXPLAINED_NS (10 * NS_PER_MS)
#define MIN_WAKING_NS (100 * NS_PER_US)

static bool is_seen(const WaitingThread *waiting, uint64_t time)
{
    return waiting->sighting.time >= waiting->activity_time && waiting->sighting.time <= time;
}

static void book_until(Waits *waits, WaitingThread *waiting, uint64_t time, bool is_over)
{
    uint64_t start = waiting->booked_time;
    uint64_t duration_ns = time - MIN(time, start);
    WaitBook *book = &waiting->book;
    waiting->booked_time = start + duration_ns;
    if (waiting->activity == ACTIVITY_RUNNABLE)
        wait_book_add(book,
                      waits_runnable_place(waits, waiting->inspector.thread->account.last_stack),
                      start, duration_ns, is_over);
    else if (waiting->activity == ACTIVITY_BLOCKED && is_seen(waiting, time))
        wait_book_add(book, waiting->sighting.place, start, duration_ns, is_over);
    else if (waiting->activity == ACTIVITY_BLOCKED)
        wait_book_add_unseen(book, duration_ns, is_over);
}

static void wake(Waits *waits, WaitingThread *waiting, uint64_t time)
{
    Sighting *sighting = &waiting->sighting;
    uint64_t length_ns = time - MIN(time, waiting->activity_time);
    waiting->has_woken = true;
    waits_expect_more(waits, length_ns, time);
    if (length_ns < BRIEF_WAIT_NS) {
        waiting->is_restless = true;
        waits->brief_ns += length_ns;
    } else {
        /* Its last sample says nothing of where it is now. */
        waiting->inspector.thread->account.last_stack = 0;
    }
    if (sighting->time && sighting->time <= time) {
        wait_book_claim(&waiting->book, sighting->place, sighting->time,
                        sighting->period_ns - MIN(sighting->period_ns, length_ns));
        sighting->time = 0;
    }
}

static void change_activity(Waits *waits, WaitingThread *waiting, Activity activity, uint64_t time)
{
    book_until(waits, waiting, time, true);
    if (waiting->activity == ACTIVITY_BLOCKED)
        wake(waits, waiting, time);
    waiting->activity = activity;
    waiting->activity_time = waiting->booked_time;
    if (activity == ACTIVITY_BLOCKED)
        waits_enqueue(waits, waiting);
}

static void take_loss(Waits *waits, uint64_t time)
{
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, waits->threads);
    for (void *value; g_hash_table_iter_next(&threads, NULL, &value);) {
        WaitingThread *waiting = value;
        waiting->has_gaps = true;
        /* It may have blocked for good. If not, its next record will say so. */
        if (waiting->activity != ACTIVITY_BLOCKED)
            change_activity(waits, waiting, ACTIVITY_BLOCKED, time);
    }
}

void wait_switches_take(void *state, pid_t tid, CpuChange change, uint64_t time)
{
    Waits *waits = state;
    WaitingThread *waiting = waits_find(waits, tid);
    if (change == SWITCHES_LOST) {
        take_loss(waits, time);
    } else if (waiting && change != THREAD_RUNS) {
        bool is_preempted = change == THREAD_PREEMPTED;
        change_activity(waits, waiting, is_preempted ? ACTIVITY_RUNNABLE : ACTIVITY_BLOCKED, time);
        *(is_preempted ? &waiting->switches.involuntary : &waiting->switches.voluntary) += 1;
        waits_publish_switches(waiting);
    } else if (waiting && waiting->activity != ACTIVITY_RUNNING) {
        change_activity(waits, waiting, ACTIVITY_RUNNING, time);
    }
}

static LookNeed need(const Waits *waits, const WaitingThread *waiting, uint64_t time)
{
    (void)waits;
    /* A look at a wait that began after the drain may have lacked the latest mappings. */
    bool is_known =
        is_seen(waiting, time) && waiting->activity_time <= waiting->sighting.drain_time;
    return waiting->is_restless || (waiting->activity == ACTIVITY_BLOCKED && !is_known)
               ? LOOK_NOW
               : LOOK_NO_MORE;
}

static void look(Waits *waits, WaitingThread *waiting, uint64_t time)
{
    uint64_t last_chance = MAX(waiting->look_time, waits->full_round_time);
    Sighting sighting = {.drain_time = time, .period_ns = time - MIN(time, last_chance)};
    waiting->look_time = time;
    waiting->is_restless = false;
    if (!inspector_read_times(&waiting->inspector) ||
        !inspector_find_wait(&waiting->inspector, &sighting.place, &sighting.time))
        return;
    /* A second look must not take the stack from a wait that ended just before it. */
    if (waiting->activity == ACTIVITY_BLOCKED && is_seen(waiting, time)) {
        if (sighting.place.state == waiting->sighting.place.state &&
            sighting.place.stack == waiting->sighting.place.stack) {
            waiting->sighting.drain_time = time;
            return;
        }
        book_until(waits, waiting, time, false);
    }
    waiting->sighting = sighting;
}

static uint32_t label_runnable(void *waits, uint32_t stack)
{
    return waits_runnable_place(waits, stack).stack;
}

/* What neither ran nor waited by the records was taken by a hypervisor, unless records are lost. */
static void reconcile(Waits *waits, WaitingThread *waiting, uint64_t time, bool is_last)
{
    int64_t shortfall_ns = waits_shortfall_ns(waiting, time);
    int64_t margin_ns = 0;
    if (!is_last)
        margin_ns = (int64_t)(MAX_UNEXPLAINED_NS + time - MIN(time, waiting->booked_time));
    shortfall_ns -= waiting->inspector.thread->account.unexplained_ns;
    if (shortfall_ns < -margin_ns)
        wait_book_take_back(&waiting->book, (uint64_t)-shortfall_ns);
    else if (shortfall_ns > margin_ns && waiting->has_gaps)
        wait_book_add_unseen(&waiting->book, (uint64_t)(shortfall_ns - margin_ns), 0);
    else if (shortfall_ns > margin_ns)
        wait_book_add(&waiting->book, waits_runnable_place(waits, 0), 0,
                      (uint64_t)(shortfall_ns - margin_ns), 0);
}

static void catch_up(Waits *waits, WaitingThread *waiting, uint64_t time, bool is_last)
{
    Session *session = waits->session;
    WaitBook *book = &waiting->book;
    if (is_last || waiting->activity != ACTIVITY_BLOCKED || is_seen(waiting, time) ||
        time > waiting->booked_time + MAX_OPEN_NS || session->is_paused || session->is_pausing)
        book_until(waits, waiting, time, is_last);
    reconcile(waits, waiting, time, is_last);
    waits_share_unseen(waits, waiting);
    if (!waiting->has_woken)
        return;
    /* No record tells when a thread is woken, but the scheduler adds up its time in the queue. */
    waiting->has_woken = false;
    if (!is_last || waiting->inspector.schedstat.fd)
        inspector_read_times(&waiting->inspector);
    uint64_t known_ns = waiting->start_times.queue_ns + book->runnable_ns;
    if (waiting->inspector.times.queue_ns > known_ns + MIN_WAKING_NS)
        wait_book_mark_woken(book, waiting->inspector.times.queue_ns - known_ns, label_runnable,
                             waits);
}

const WaitTracker switch_tracker = {.need = need, .look = look, .catch_up = catch_up};
