/* Such a wait leaves no word of whether its time ran out. So it is made again, which is right unless it did. */
#include "record/stops/cut_wait.h"

#include "base/clock.h"

#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <linux/time_types.h>

/* A delay that the scheduler could as well have caused. */
#define HARMLESS_DELAY_NS NS_PER_MS

/* As Linux 6.12 and 6.13 define them. */
enum { ENTER_AT_ABSOLUTE_TIME = 1 << 5, ENTER_WITH_REGISTERED_ARGUMENT = 1 << 6 };

static bool may_have_run_out(const CutCall *cut, uint64_t limit_address)
{
    struct __kernel_timespec limit;
    if (!limit_address || !cut_read_whole(cut, limit_address, &limit, sizeof limit))
        return false;
    double limit_ns = (double)limit.tv_sec * NS_PER_SECOND + (double)limit.tv_nsec;
    return limit_ns > HARMLESS_DELAY_NS && limit_ns <= (double)cut->slept_ns;
}

/* Once all is submitted, the call returns that count however its wait ends. */
bool cut_wait_for_ring(CutCall *cut)
{
    enum { TO_SUBMIT = 1, LEAST_TO_COMPLETE, FLAGS, ARGUMENT };
    uint64_t *arguments = cut->rest.arguments;
    uint64_t flags = arguments[FLAGS];
    uint32_t least_count = (uint32_t)arguments[LEAST_TO_COMPLETE];
    if ((uint32_t)arguments[TO_SUBMIT] != cut->call->result || !least_count ||
        !(flags & IORING_ENTER_GETEVENTS))
        return false;
    arguments[TO_SUBMIT] = 0;
    if (!(flags & IORING_ENTER_EXT_ARG) || flags & ENTER_AT_ABSOLUTE_TIME)
        return true;
    if (!(flags & IORING_ENTER_REGISTERED_RING) && cut_ring_completions(cut) >= least_count)
        return false;
    struct io_uring_getevents_arg argument;
    cut->is_fragile = flags & ENTER_WITH_REGISTERED_ARGUMENT
                          ? cut->slept_ns > HARMLESS_DELAY_NS
                          : cut_read_whole(cut, arguments[ARGUMENT], &argument, sizeof argument) &&
                                may_have_run_out(cut, argument.ts);
    return true;
}

bool cut_wait_for_events(CutCall *cut)
{
    enum { LEAST = 1, MOST, EVENTS, TIME_LIMIT };
    cut->rest.arguments[EVENTS] += (uint64_t)cut->call->result * sizeof(struct io_event);
    if (!cut_count_down(cut, LEAST) || !cut_count_down(cut, MOST))
        return false;
    cut->is_fragile = may_have_run_out(cut, cut->call->arguments[TIME_LIMIT]);
    return true;
}
