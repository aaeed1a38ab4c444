/* The calls that return early when a signal is pending, by the kernel's source. Going on with one
 * is also right if it was short for another reason: the rest then gives an error or nothing. */
#include "record/stops/cut_call.h"

#include "base/page.h"
#include "record/stops/cut_wait.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/syscall.h>

/* Results that only a tracer sees. They say how the kernel is to start the call again. */
enum { RESTART_FIRST = -512, RESTART_UNLESS_HANDLED = -514, RESTART_FROM_BLOCK = -516 };

bool call_was_interrupted(const SystemCall *call)
{
    return call->number >= 0 && (call->result == -EINTR || (call->result <= RESTART_FIRST &&
                                                            call->result >= RESTART_FROM_BLOCK));
}

bool call_has_timed_out(const SystemCall *call)
{
    static const long waits[] = {
        SYS_nanosleep, SYS_clock_nanosleep, SYS_ppoll,
        SYS_pselect6,  SYS_epoll_pwait,     SYS_epoll_pwait2,
#ifdef SYS_poll
        SYS_poll,      SYS_select,          SYS_epoll_wait,
#endif
    };
    for (size_t i = 0; !call->result && i < G_N_ELEMENTS(waits); i++)
        if (call->number == waits[i])
            return true;
    return call->number >= 0 && call->result == -ETIMEDOUT;
}

long call_mended_result(const SystemCall *call, pid_t pid, pid_t tid)
{
    /* close has let go of its descriptor even if it fails. */
    if (call->number >= 0 && call->result == -EINTR && call->number != SYS_close)
        return RESTART_UNLESS_HANDLED;
    if (call->number < 0 || call->result != RESTART_FROM_BLOCK ||
        call->number == SYS_restart_syscall)
        return call->result;
    /* That would go on as restart_syscall, which a program's own filter may punish. The wait had only
     * just begun, so it can begin again. */
    char status[TASK_FILE_BYTES];
    task_file_read_once(pid, tid, "status", status);
    return task_text_value(status, "Seccomp:") ? RESTART_UNLESS_HANDLED : call->result;
}

static bool skip_bytes(CutCall *cut, size_t buffer)
{
    cut->rest.arguments[buffer] += (uint64_t)cut->call->result;
    return cut_count_down(cut, buffer + 1);
}

static RestStep *add_step(CutCall *cut, uint32_t before)
{
    RestOfCall *rest = &cut->rest;
    rest->steps[rest->step_count] =
        (RestStep){0, before, ENDS_REST, cut->call->number, rest->arguments[1], rest->arguments[2]};
    return &rest->steps[rest->step_count++];
}

/* Adds a step for the piece in which the cut fell, and one for the program's own after it. They are like `model`,
 * which has all the pieces, and in `before` how much of them is done. */
static bool add_pieces(CutCall *cut, RestStep model)
{
    struct iovec pieces[IOV_MAX];
    size_t count = model.message.msg_iovlen;
    struct iovec *list = model.message.msg_iov;
    if (count > IOV_MAX || !cut_read_whole(cut, (uintptr_t)list, pieces, count * sizeof *pieces))
        return false;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += pieces[i].iov_len;
    if (bytes <= model.before || bytes > MOST_TRANSFER_BYTES)
        return bytes == model.before;
    size_t first = 0;
    size_t done = model.before;
    for (; done >= pieces[first].iov_len; first++)
        done -= pieces[first].iov_len;
    RestOfCall *rest = &cut->rest;
    rest->piece =
        (struct iovec){(char *)pieces[first].iov_base + done, pieces[first].iov_len - done};
    model.whole = (int32_t)rest->piece.iov_len;
    /* Its address and its control data have gone with the first part. */
    model.message = (struct msghdr){.msg_iovlen = 1};
    rest->steps[rest->step_count++] = model;
    model.before += (uint32_t)model.whole;
    model.whole = (int32_t)(bytes - model.before);
    model.message = (struct msghdr){.msg_iov = list + first + 1, .msg_iovlen = count - first - 1};
    if (model.whole)
        rest->steps[rest->step_count++] = model;
    return true;
}

static bool skip_message(CutCall *cut, struct msghdr message)
{
    const SystemCall *call = cut->call;
    return add_pieces(cut, (RestStep){.before = (uint32_t)call->result,
                                      .number = call->number,
                                      .third = call->arguments[2],
                                      .message = message}) &&
           cut->rest.step_count;
}

static bool skip_pieces(CutCall *cut)
{
    const uint64_t *arguments = cut->call->arguments;
    return skip_message(
        cut, (struct msghdr){.msg_iov = (struct iovec *)arguments[1], .msg_iovlen = arguments[2]});
}

static bool skip_whole_messages(CutCall *cut)
{
    enum { MESSAGES = 1, COUNT };
    uint64_t *arguments = cut->rest.arguments;
    arguments[MESSAGES] += (uint64_t)cut->call->result * sizeof(struct mmsghdr);
    arguments[COUNT] = MIN((uint32_t)arguments[COUNT], IOV_MAX);
    return cut_count_down(cut, COUNT);
}

/* On a stream, the last message that counts as done may be only a part. */
static bool add_last_message(CutCall *cut)
{
    enum { MESSAGES = 1, FLAGS = 3 };
    const uint64_t *arguments = cut->rest.arguments;
    struct mmsghdr last;
    uint64_t address = arguments[MESSAGES] - sizeof last;
    return cut_read_whole(cut, address, &last, sizeof last) &&
           add_pieces(cut, (RestStep){address + offsetof(struct mmsghdr, msg_len), last.msg_len,
                                      .number = SYS_sendmsg, .third = arguments[FLAGS],
                                      .message = last.msg_hdr});
}

static bool send_messages(CutCall *cut)
{
    bool has_more = skip_whole_messages(cut);
    if (!add_last_message(cut) || !(has_more || cut->rest.step_count) ||
        !cut_writes_all(cut, cut->call->arguments[3]))
        return false;
    cut->is_fragile = cut->rest.step_count && cut_has_own_filter(cut);
    if (has_more)
        add_step(cut, (uint32_t)cut->call->result);
    return !cut->is_fragile;
}

/* Some kernels keep the interruption as the socket's error, which the first step then takes. To go on after a
 * message that is only a part would shift all the others. */
static bool receive_messages(CutCall *cut)
{
    enum { FLAGS = 3, TIMEOUT };
    const uint64_t *arguments = cut->call->arguments;
    struct timespec left = {1};
    if (arguments[FLAGS] & (MSG_WAITFORONE | MSG_DONTWAIT | MSG_ERRQUEUE | MSG_OOB) ||
        (arguments[TIMEOUT] && !cut_read_whole(cut, arguments[TIMEOUT], &left, sizeof left)) ||
        !(left.tv_sec || left.tv_nsec) || !skip_whole_messages(cut) || !cut_file_blocks(cut))
        return false;
    if (arguments[FLAGS] & MSG_WAITALL && cut_waiting_stream(cut, arguments[FLAGS]) &&
        (!add_last_message(cut) || cut->rest.step_count)) {
        cut->rest.step_count = 0;
        add_step(cut, (uint32_t)cut->call->result)->third = 0;
        return true;
    }
    add_step(cut, (uint32_t)cut->call->result)->whole = RESTART_FIRST;
    add_step(cut, (uint32_t)cut->call->result);
    return true;
}

/* It is short by nature once its pipe is empty or full, so the rest must not wait for that. */
static bool splices_all(CutCall *cut)
{
    enum { LENGTH = 4, FLAGS };
    cut->rest.arguments[FLAGS] |= SPLICE_F_NONBLOCK;
    if (!cut_count_down(cut, LENGTH))
        return false;
    FileKind source = cut_file_kind(cut);
    return source == FILE_PIPE || source == FILE_ENDLESS;
}

static bool sends_whole_file(CutCall *cut)
{
    FileKind kind = cut_file_kind(cut);
    return kind == FILE_REGULAR || (kind == FILE_SOCKET && cut_file_blocks(cut));
}

/* A read waits only until it has its least, so its rest may ask for no more than that. */
static bool read_bytes(CutCall *cut, uint64_t flags)
{
    enum { BUFFER = 1, COUNT };
    size_t done = (size_t)cut->call->result;
    size_t least = skip_bytes(cut, BUFFER) ? cut_least_bytes(cut, flags) : 0;
    cut->rest.arguments[COUNT] = MIN(cut->rest.arguments[COUNT], least - done);
    return least > done;
}

/* Likewise, once the steps are there. The program's own list of pieces cannot be made shorter. */
static bool read_pieces(CutCall *cut, uint64_t flags)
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
static bool receive_message(CutCall *cut)
{
    enum { MESSAGE = 1, FLAGS };
    const uint64_t *arguments = cut->call->arguments;
    struct msghdr message;
    if (!cut_read_whole(cut, arguments[MESSAGE], &message, sizeof message) ||
        !skip_message(cut, message) || !read_pieces(cut, arguments[FLAGS]))
        return false;
    bool is_stuck = message.msg_controllen || message.msg_flags & ~MSG_CMSG_CLOEXEC ||
                    (message.msg_control && cut_waiting_stream(cut, 0) == STREAM_UNIX);
    cut->is_fragile |= is_stuck;
    return !is_stuck;
}

static bool may_wait(const CutCall *cut)
{
    enum { FLAGS = 5 };
    const SystemCall *call = cut->call;
    return (call->number != SYS_preadv2 && call->number != SYS_pwritev2) ||
           !(call->arguments[FLAGS] & RWF_NOWAIT);
}

static bool is_partial(CutCall *cut)
{
    const uint64_t *arguments = cut->call->arguments;
    struct msghdr message;
    switch (cut->call->number) {
    case SYS_getrandom:
        return skip_bytes(cut, 0);
    case SYS_read:
    case SYS_pread64:
        return read_bytes(cut, 0);
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
        return skip_pieces(cut) && read_pieces(cut, 0) && may_wait(cut);
    case SYS_recvfrom:
        return read_bytes(cut, arguments[3]);
    case SYS_recvmsg:
        return receive_message(cut);
    case SYS_recvmmsg:
        return receive_messages(cut);
    case SYS_write:
    case SYS_pwrite64:
        return skip_bytes(cut, 1) && cut_writes_all(cut, 0);
    case SYS_writev:
    case SYS_pwritev:
    case SYS_pwritev2:
        return skip_pieces(cut) && cut_writes_all(cut, 0) && may_wait(cut);
    case SYS_sendto:
        return skip_bytes(cut, 1) && cut_writes_all(cut, arguments[3]);
    case SYS_sendmsg:
        return cut_read_whole(cut, arguments[1], &message, sizeof message) &&
               skip_message(cut, message) && cut_writes_all(cut, arguments[2]);
    case SYS_sendmmsg:
        return send_messages(cut);
    case SYS_splice:
        return splices_all(cut);
    case SYS_sendfile:
        return cut_count_down(cut, 3) && sends_whole_file(cut);
    case SYS_copy_file_range:
        return cut_count_down(cut, 4);
    case SYS_io_uring_enter:
        return cut_wait_for_ring(cut);
    case SYS_io_getevents:
        return cut_wait_for_events(cut);
    default:
        return false;
    }
}

/* A send that has done a part raises no SIGPIPE if its peer leaves, so nor may its rest. Returns false if it would. */
static bool hush_broken_pipe(CutCall *cut)
{
    enum { FLAGS = 3, ADDRESS, ADDRESS_BYTES };
    RestOfCall *rest = &cut->rest;
    long number = cut->call->number;
    bool is_write = number == SYS_write || number == SYS_writev || number == SYS_pwritev2;
    if (is_write && (cut_file_kind(cut) != FILE_SOCKET || cut_ignores_broken_pipes(cut)))
        return true;
    if (is_write)
        rest->arguments[FLAGS] = rest->arguments[ADDRESS] = rest->arguments[ADDRESS_BYTES] = 0;
    for (RestStep *step = rest->steps; step < rest->steps + rest->step_count; step++) {
        if (is_write)
            step->number = step->message.msg_iovlen ? SYS_sendmsg : SYS_sendto;
        if (step->number == SYS_sendmsg)
            step->third = (is_write ? 0 : step->third) | MSG_NOSIGNAL;
        else if (step->number == SYS_sendto || step->number == SYS_sendmmsg)
            rest->arguments[FLAGS] |= MSG_NOSIGNAL;
    }
    cut->is_fragile |= is_write && cut_has_own_filter(cut);
    return !is_write || !cut->is_fragile;
}

CallRepair call_find_repair(const SystemCall *call, StoppedTask task)
{
    if (call->number < 0 || call->result <= 0)
        return (CallRepair){0};
    CutCall cut = {call, task.pid, task.tid, task.slept_ns};
    memcpy(cut.rest.arguments, call->arguments, sizeof cut.rest.arguments);
    if (!is_partial(&cut) || cut_has_own_signal(&cut, task.signal))
        return (CallRepair){.is_fragile = cut.is_fragile};
    if (!cut.rest.step_count)
        add_step(&cut, (uint32_t)call->result);
    if (!hush_broken_pipe(&cut))
        cut.rest.step_count = 0;
    return (CallRepair){cut.rest, cut.is_fragile};
}

/* A message of up to a page is sent in one piece, and so seldom found in part. */
static bool is_long_with_control(CutCall *cut, uint64_t message_address)
{
    struct msghdr message;
    return cut_read_whole(cut, message_address, &message, sizeof message) && message.msg_control &&
           add_pieces(cut, (RestStep){.before = PAGE_BYTES, .message = message}) &&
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
