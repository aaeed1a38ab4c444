/* Most reads are short by nature, and must not be made to wait for more. */
#include "record/stops/cut_read.h"

#include "base/page.h"
#include "record/stops/cut_steps.h"

#include <sys/syscall.h>

/* Some kernels keep the interruption as the socket's error, which the first step then takes. To go on after a
 * message that is only a part would shift all the others. */
bool cut_receive_messages(CutCall *cut)
{
    enum { FLAGS = 3, TIMEOUT };
    const uint64_t *arguments = cut->call->arguments;
    struct timespec left = {1};
    if (arguments[FLAGS] & (MSG_WAITFORONE | MSG_DONTWAIT | MSG_ERRQUEUE | MSG_OOB) ||
        (arguments[TIMEOUT] && !cut_read_whole(cut, arguments[TIMEOUT], &left, sizeof left)) ||
        !(left.tv_sec || left.tv_nsec) || !cut_skip_whole_messages(cut) || !cut_file_blocks(cut))
        return false;
    if (arguments[FLAGS] & MSG_WAITALL && cut_waiting_stream(cut, arguments[FLAGS]) &&
        (!cut_add_last_message(cut) || cut->rest.step_count)) {
        cut->rest.step_count = 0;
        cut_add_step(cut, (uint32_t)cut->call->result)->third = 0;
        return true;
    }
    cut_add_step(cut, (uint32_t)cut->call->result)->whole = RESTART_FIRST;
    cut_add_step(cut, (uint32_t)cut->call->result);
    return true;
}

/* A read waits only until it has its least, so its rest may ask for no more than that. */
bool cut_read_bytes(CutCall *cut, uint64_t flags)
{
    enum { BUFFER = 1, COUNT };
    size_t done = (size_t)cut->call->result;
    size_t least = cut_skip_bytes(cut, BUFFER) ? cut_least_bytes(cut, flags) : 0;
    cut->rest.arguments[COUNT] = MIN(cut->rest.arguments[COUNT], least - done);
    return least > done;
}

/* Likewise, once the steps are there. The program's own list of pieces cannot be made shorter. */
bool cut_read_pieces(CutCall *cut, uint64_t flags)
{
    RestOfCall *rest = &cut->rest;
    const RestStep *last = &rest->steps[rest->step_count - 1];
    size_t done = (size_t)cut->call->result;
    size_t least = cut_least_bytes(cut, flags);
    if (least <= done || least >= last->before + (size_t)last->whole)
        return least > done;
    cut->is_fragile = least - done > rest->piece.iov_len;
    rest->piece.iov_len = MIN(rest->piece.iov_len, least - done);
    rest->step_count = 1;
    return true;
}

/* The kernel has overwritten the size of the buffer for control data. So descriptors that came with the rest would be
 * lost, and other such data could not be joined to the first. */
bool cut_receive_message(CutCall *cut)
{
    enum { MESSAGE = 1, FLAGS };
    const uint64_t *arguments = cut->call->arguments;
    struct msghdr message;
    if (!cut_read_whole(cut, arguments[MESSAGE], &message, sizeof message) ||
        !cut_skip_message(cut, message) || !cut_read_pieces(cut, arguments[FLAGS]))
        return false;
    bool is_stuck = message.msg_controllen || message.msg_flags & ~MSG_CMSG_CLOEXEC ||
                    (message.msg_control && cut_waiting_stream(cut, 0) == STREAM_UNIX);
    cut->is_fragile |= is_stuck;
    return !is_stuck;
}

/* A message of up to a page is sent in one piece, and so seldom found in part. */
static bool is_long_with_control(CutCall *cut, uint64_t message_address)
{
    struct msghdr message;
    return cut_read_whole(cut, message_address, &message, sizeof message) && message.msg_control &&
           cut_add_pieces(cut, (RestStep){.before = PAGE_BYTES, .message = message}) &&
           cut->rest.step_count;
}

bool call_is_fragile(const SystemCall *call, pid_t pid, pid_t tid)
{
    bool is_batch = call->number == SYS_recvmmsg;
    uint64_t flags = call->arguments[is_batch ? 3 : 2];
    if ((!is_batch && call->number != SYS_recvmsg) || !(flags & MSG_WAITALL))
        return false;
    CutCall cut = {call, pid, tid};
    StreamKind stream = cut_waiting_stream(&cut, flags);
    return is_batch ? stream != STREAM_NONE
                    : stream == STREAM_UNIX && is_long_with_control(&cut, call->arguments[1]);
}
