/* Follows waits without switch records. The scheduler's totals say how long a thread has run and
 * queued, and the rest of its life it was blocked. A wait lasts for as long as those totals stand
 * still; the two waits on either side of a change claim the blocked time within it. */
#include "record/waits/wait_thread.h"

/* A running thread's total lags by up to a tick. */
#define MAX_TICK_NS (10 * NS_PER_MS)
#define LATELY_NS (3 * NS_PER_SECOND)

/* The longer a thread has been blocked, the less often it is looked at; and less often still if
 * it is one of many, and has never been seen to wake. */
enum { IDLE_LOOKS_PER_LENGTH = 64 };
#define POOL_REST_NS NS_PER_MS /* for each thread */

static LookNeed need(const Waits *waits, const WaitingThread *waiting, uint64_t time)
{
    if (waiting->activity != ACTIVITY_BLOCKED)
        return LOOK_NOW;
    uint64_t length_ns = waiting->look_time - waiting->activity_time;
    uint64_t rest_ns = length_ns / IDLE_LOOKS_PER_LENGTH;
    if (waiting->is_dormant)
        rest_ns = MAX(rest_ns, MIN(4 * length_ns, waits->queue.length * POOL_REST_NS));
    return time >= waiting->look_time + rest_ns ? LOOK_NOW : LOOK_LATER;
}

static void book_wait(WaitingThread *waiting, bool is_over)
{
    wait_book_add(&waiting->book, waiting->sighting.place, waiting->booked_time,
                  waiting->look_time - waiting->booked_time, is_over);
    waiting->booked_time = waiting->look_time;
}

static void end_wait(WaitingThread *waiting, uint64_t claim_ns)
{
    book_wait(waiting, true);
    wait_book_claim(&waiting->book, waiting->sighting.place, waiting->look_time, claim_ns);
    waiting->activity = ACTIVITY_RUNNING;
    waiting->is_dormant = false;
}

static int64_t unbooked_ns(const WaitingThread *waiting, uint64_t time)
{
    uint64_t run_ns = waiting->inspector.times.run_ns - waiting->start_times.run_ns;
    return (int64_t)(time - waiting->start_time - run_ns - waiting->book.total_ns);
}

/* Reads the totals. Returns whether the thread has left the wait that it was seen in, if any. */
static bool poll_totals(Waits *waits, WaitingThread *waiting)
{
    ThreadInspector *inspector = &waiting->inspector;
    uint64_t slices = inspector->times.slices;
    if (!inspector_read_times(inspector))
        return false;
    uint64_t time = clock_now_ns();
    /* A thread that is killed never tells the ledger what its clock reads. */
    ThreadAccount *account = &inspector->thread->account;
    account->clock_ns = MAX(account->clock_ns, inspector->times.run_ns);
    bool was_blocked = waiting->activity == ACTIVITY_BLOCKED;
    if (was_blocked && inspector->times.slices == slices) {
        waiting->look_time = time;
        return false;
    }
    uint32_t stack = account->last_stack;
    if (was_blocked) {
        if (time - waiting->activity_time < BRIEF_WAIT_NS + (time - waiting->look_time))
            waits->brief_ns += MIN(time - waiting->activity_time, BRIEF_WAIT_NS);
        end_wait(waiting, (time - waiting->look_time) / 2);
        stack = waiting->sighting.place.stack;
    }
    uint64_t known_ns = waiting->start_times.queue_ns + waiting->book.runnable_ns;
    if (inspector->times.queue_ns > known_ns)
        wait_book_add_within(&waiting->book, waits_runnable_place(waits, stack), waiting->look_time,
                             time, inspector->times.queue_ns - known_ns);
    return true;
}

static void look(Waits *waits, WaitingThread *waiting, uint64_t time)
{
    Sighting *sighting = &waiting->sighting;
    if (!poll_totals(waits, waiting))
        return;
    if (!inspector_find_wait(&waiting->inspector, &sighting->place, &sighting->time)) {
        waiting->look_time = MAX(waiting->look_time, time);
        return;
    }
    int64_t blocked_ns = unbooked_ns(waiting, sighting->time);
    if (blocked_ns > 0)
        wait_book_add_unseen(&waiting->book, (uint64_t)blocked_ns, 0);
    else
        wait_book_take_back(&waiting->book, (uint64_t)-blocked_ns);
    wait_book_claim(&waiting->book, sighting->place, sighting->time,
                    (sighting->time - waiting->look_time) / 2);
    waiting->activity = ACTIVITY_BLOCKED;
    waiting->activity_time = waiting->booked_time = waiting->look_time = sighting->time;
}

void wait_polls_count_switches(WaitingThread *waiting, uint64_t time)
{
    if (waiting->switches_slices == waiting->inspector.times.slices)
        return;
    waiting->switches_slices = waiting->inspector.times.slices;
    waiting->switches_time = time;
    uint64_t voluntary = waiting->switches.voluntary;
    /* A thread that is blocked has left a processor once for each time that it got one. */
    if (waiting->activity == ACTIVITY_BLOCKED &&
        waiting->switches_slices == voluntary + waiting->switches.involuntary + 1)
        waiting->switches.voluntary++;
    else
        inspector_read_switches(&waiting->inspector, &waiting->switches);
    waiting->has_woken |= waiting->switches.voluntary != voluntary;
    waits_publish_switches(waiting);
}

/* Time that is in no total was spent blocked, unless the thread never blocks: then it is still in
 * the queue, or a hypervisor took it. */
static void book_rest(Waits *waits, WaitingThread *waiting, uint64_t time, uint64_t rest_ns)
{
    bool has_blocked = waiting->sighting.time && waiting->sighting.time + LATELY_NS > time;
    if (!has_blocked) {
        wait_polls_count_switches(waiting, time);
        has_blocked = waiting->has_woken || !waiting->switches_time;
    }
    if (has_blocked)
        wait_book_add_unseen(&waiting->book, rest_ns, 0);
    else
        wait_book_add(&waiting->book, waits_runnable_place(waits, 0), 0, rest_ns, 0);
}

static void catch_up(Waits *waits, WaitingThread *waiting, uint64_t time, bool is_last)
{
    bool has_moved = poll_totals(waits, waiting);
    /* What is held back at the end of a pause would be booked after it. */
    int64_t lag_ns = waits->session->is_paused ? 0 : (int64_t)MAX_TICK_NS;
    int64_t rest_ns = has_moved ? unbooked_ns(waiting, time) - lag_ns : 0;
    if (waiting->activity == ACTIVITY_BLOCKED && is_last) {
        /* Its end is heard of late, and may be earlier than the last look. */
        waiting->look_time = CLAMP(time, waiting->booked_time, waiting->look_time);
        end_wait(waiting, time - MIN(time, waiting->look_time));
    } else if (waiting->activity == ACTIVITY_BLOCKED) {
        book_wait(waiting, false);
    }
    if (is_last)
        rest_ns = waits_shortfall_ns(waiting, time);
    if (rest_ns > 0)
        book_rest(waits, waiting, time, (uint64_t)rest_ns);
    else if (is_last)
        wait_book_take_back(&waiting->book, (uint64_t)-rest_ns);
    waiting->has_woken = false;
    waits_share_unseen(waits, waiting);
}

const WaitTracker poll_tracker = {.need = need, .look = look, .catch_up = catch_up};
