/* The locks view: for each lock, how long threads waited for it, where, and for whom. */
#include "tables/locks.h"
#include "analysis/locks/lock_sums.h"
#include "views/core/summary.h"
#include "views/core/units.h"

enum { NAME, KIND, WAIT, COUNT, LONGEST, COND_WAIT, WAITER, HOLDER };

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    static const ResultColumn columns[] = {
        [NAME] = {"lock", CELL_TEXT},
        [KIND] = {"kind", CELL_TEXT, .look = LOOK_MINOR},
        [WAIT] = {"wait", CELL_INTEGER, "ns", LOOK_SHARE | LOOK_BAR},
        [COUNT] = {"count", CELL_INTEGER, ""},
        [LONGEST] = {"longest", CELL_INTEGER, "ns", LOOK_HIDDEN},
        [COND_WAIT] = {"cond_wait", CELL_INTEGER, "ns"},
        [WAITER] = {"waiter", CELL_TEXT, .look = LOOK_MINOR},
        [HOLDER] = {"holder", CELL_TEXT, .look = LOOK_MINOR},
    };
    Result *result = result_new(WITH_COUNT(columns));
    g_autoptr(LockSums) sums = lock_sums_new(&request->query);
    for (guint i = 0; i < sums->locks->len; i++) {
        const LockSum *sum = &g_array_index(sums->locks, LockSum, i);
        result_add_row(result, (Cell[]){cell_text(sum->name), cell_text(sum->kind),
                                        cell_count(sum->wait_ns), cell_count(sum->count),
                                        cell_count(sum->longest_ns), cell_count(sum->cond_wait_ns),
                                        cell_text(sum->waiter), cell_text(sum->holder)});
    }
    static const size_t order[] = {WAIT, COND_WAIT, NAME};
    result_sort(result, WITH_COUNT(order));
    result->whole = sums->wait_ns;
    result->title = g_strdup_printf("Locks: %s waiting for holders, %s waiting for events",
                                    format_amount((double)sums->wait_ns, "ns").text,
                                    format_amount((double)sums->cond_wait_ns, "ns").text);
    for (guint i = 0; i < sums->deadlocks->len; i++) {
        const Deadlock *wait = &g_array_index(sums->deadlocks, Deadlock, i);
        result_add_note(result, "Deadlock: %s waits for %s, whose holder waits in %s.",
                        wait->waiter, wait->lock, wait->holder);
    }
    result_add_note(result,
                    "A lock that is not a global is named by where it was first used. "
                    "--metric lock_wait and lock_blame give the stacks of waiters and holders.");
    return result;
}

const View locks_view = {
    .name = "locks",
    .doc = "the waits on each lock, with its heaviest waiter and holder",
    .build = build,
    .table = &lock_waits_table,
    .remedy = "record it with --locks",
    .summarize = summary_add_rows,
};
