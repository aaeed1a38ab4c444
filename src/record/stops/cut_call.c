/* The calls that return early when a signal is pending, by the kernel's source. Going on with one
 * is also right if it was short for another reason: the rest then gives an error or nothing. */
#include "record/stops/cut_call.h"

#include "record/session/task_files.h"
#include "record/stops/cut_facts.h"
#include "stacks/live_process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <stddef.h>
#include <sys/syscall.h>

/* Results that only a tracer sees. They say how the kernel is to start the call again. */
enum { RESTART_FIRST = -512, RESTART_UNLESS_HANDLED = -514, RESTART_FROM_BLOCK = -516 };

enum { MOST_BYTES = 0x7ffff000 };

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

/* Takes what is done off an argument that counts. Returns whether any is left. */
static bool count_down(const CutCall *cut, size_t count)
{
    uint64_t *arguments = cut->rest->arguments;
    arguments[count] = MIN(arguments[count], MOST_BYTES) - (uint64_t)cut->call->result;
    return (int64_t)arguments[count] > 0;
}

static bool skip_bytes(const CutCall *cut, size_t buffer)
{
    cut->rest->arguments[buffer] += (uint64_t)cut->call->result;
    return count_down(cut, buffer + 1);
}

static bool read_whole(const CutCall *cut, uint64_t address, void *out, size_t size)
{
    return live_process_read(cut->tid, address, out, size) == size;
}

static RestStep *add_step(const CutCall *cut, uint32_t before)
{
    RestOfCall *rest = cut->rest;
    rest->steps[rest->step_count] =
        (RestStep){0, before, ENDS_REST, cut->call->number, rest->arguments[1], rest->arguments[2]};
    return &rest->steps[rest->step_count++];
}

/* Adds a step for the piece in which the cut fell, and one for the program's own after it. They are like `model`,
 * which has all the pieces, and in `before` how much of them is done. */
static bool add_pieces(const CutCall *cut, RestStep model)
{
    struct iovec pieces[IOV_MAX];
    size_t count = model.message.msg_iovlen;
    struct iovec *list = model.message.msg_iov;
    if (count > IOV_MAX || !read_whole(cut, (uintptr_t)list, pieces, count * sizeof *pieces))
        return false;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += pieces[i].iov_len;
    if (bytes <= model.before || bytes > MOST_BYTES)
        return bytes == model.before;
    size_t first = 0;
    size_t done = model.before;
    for (; done >= pieces[first].iov_len; first++)
        done -= pieces[first].iov_len;
    RestOfCall *rest = cut->rest;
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

static bool skip_message(const CutCall *cut, struct msghdr message)
{
    const SystemCall *call = cut->call;
    return add_pieces(cut, (RestStep){.before = (uint32_t)call->result,
                                      .number = call->number,
                                      .third = call->arguments[2],
                                      .message = message}) &&
           cut->rest->step_count;
}

static bool skip_pieces(const CutCall *cut)
{
    const uint64_t *arguments = cut->call->arguments;
    return skip_message(
        cut, (struct msghdr){.msg_iov = (struct iovec *)arguments[1], .msg_iovlen = arguments[2]});
}

static bool skip_whole_messages(const CutCall *cut)
{
    enum { MESSAGES = 1, COUNT };
    uint64_t *arguments = cut->rest->arguments;
    arguments[MESSAGES] += (uint64_t)cut->call->result * sizeof(struct mmsghdr);
    arguments[COUNT] = MIN((uint32_t)arguments[COUNT], IOV_MAX);
    return count_down(cut, COUNT);
}

/* On a stream, the last message that counts as done may be only a part. */
static bool add_last_message(const CutCall *cut)
{
    enum { MESSAGES = 1, FLAGS = 3 };
    const uint64_t *arguments = cut->rest->arguments;
    struct mmsghdr last;
    uint64_t address = arguments[MESSAGES] - sizeof last;
    return read_whole(cut, address, &last, sizeof last) &&
           add_pieces(cut, (RestStep){address + offsetof(struct mmsghdr, msg_len), last.msg_len,
                                      .number = SYS_sendmsg, .third = arguments[FLAGS],
                                      .message = last.msg_hdr});
}

static bool send_messages(const CutCall *cut)
{
    bool has_more = skip_whole_messages(cut);
    if (!add_last_message(cut) || (cut->rest->step_count && cut_has_own_filter(cut)))
        return false;
    if (has_more)
        add_step(cut, (uint32_t)cut->call->result);
    return cut->rest->step_count;
}

/* Some kernels keep the interruption as the socket's error, which the first step then takes. To go on after a
 * message that is only a part would shift all the others. */
static bool receive_messages(const CutCall *cut)
{
    enum { FLAGS = 3, TIMEOUT };
    const uint64_t *arguments = cut->call->arguments;
    struct timespec left = {1};
    if (arguments[FLAGS] & (MSG_WAITFORONE | MSG_DONTWAIT | MSG_ERRQUEUE | MSG_OOB) ||
        (arguments[TIMEOUT] && !read_whole(cut, arguments[TIMEOUT], &left, sizeof left)) ||
        !(left.tv_sec || left.tv_nsec) || !skip_whole_messages(cut) || !cut_file_blocks(cut))
        return false;
    if (cut_receives_all(cut, arguments[FLAGS], false) &&
        (!add_last_message(cut) || cut->rest->step_count)) {
        cut->rest->step_count = 0;
        add_step(cut, (uint32_t)cut->call->result)->third = 0;
        return true;
    }
    add_step(cut, (uint32_t)cut->call->result)->whole = RESTART_FIRST;
    add_step(cut, (uint32_t)cut->call->result);
    return true;
}

/* It is short by nature once its pipe is empty or full, so the rest must not wait for that. */
static bool splices_all(const CutCall *cut)
{
    enum { LENGTH = 4, FLAGS };
    cut->rest->arguments[FLAGS] |= SPLICE_F_NONBLOCK;
    if (!count_down(cut, LENGTH))
        return false;
    FileKind source = cut_file_kind(cut);
    return source == FILE_PIPE || source == FILE_ENDLESS;
}

static bool sends_whole_file(const CutCall *cut)
{
    FileKind kind = cut_file_kind(cut);
    return kind == FILE_REGULAR || (kind == FILE_SOCKET && cut_file_blocks(cut));
}

/* Once all is submitted, the call returns that count however its wait ends. */
static bool wait_for_ring(const CutCall *cut)
{
    enum { TO_SUBMIT = 1, LEAST_TO_COMPLETE, FLAGS };
    uint64_t *arguments = cut->rest->arguments;
    bool has_submitted = (uint32_t)arguments[TO_SUBMIT] == cut->call->result;
    arguments[TO_SUBMIT] = 0;
    /* With a timeout, the wait may have ended rightly. */
    return has_submitted && (uint32_t)arguments[LEAST_TO_COMPLETE] &&
           arguments[FLAGS] & IORING_ENTER_GETEVENTS && !(arguments[FLAGS] & IORING_ENTER_EXT_ARG);
}

static bool wait_for_events(const CutCall *cut)
{
    enum { LEAST = 1, MOST, EVENTS, TIMEOUT };
    cut->rest->arguments[EVENTS] += (uint64_t)cut->call->result * sizeof(struct io_event);
    return !cut->call->arguments[TIMEOUT] && count_down(cut, LEAST) && count_down(cut, MOST);
}

static bool is_partial(const CutCall *cut)
{
    const uint64_t *arguments = cut->call->arguments;
    struct msghdr message;
    switch (cut->call->number) {
    case SYS_getrandom:
        return skip_bytes(cut, 0);
    case SYS_read:
    case SYS_pread64:
        return skip_bytes(cut, 1) && cut_file_kind(cut) == FILE_ENDLESS;
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
        return cut_file_kind(cut) == FILE_ENDLESS && skip_pieces(cut);
    case SYS_recvfrom:
        return skip_bytes(cut, 1) && cut_receives_all(cut, arguments[3], false);
    case SYS_recvmsg:
        return read_whole(cut, arguments[1], &message, sizeof message) && !message.msg_controllen &&
               !(message.msg_flags & ~MSG_CMSG_CLOEXEC) && skip_message(cut, message) &&
               cut_receives_all(cut, arguments[2], message.msg_control);
    case SYS_recvmmsg:
        return receive_messages(cut);
    case SYS_write:
    case SYS_pwrite64:
        return skip_bytes(cut, 1) && cut_writes_all(cut, 0);
    case SYS_writev:
        return skip_pieces(cut) && cut_writes_all(cut, 0);
    case SYS_pwritev:
    case SYS_pwritev2:
        return skip_pieces(cut) && cut_writes_all(cut, 0) &&
               (cut->call->number == SYS_pwritev || !(arguments[5] & RWF_NOWAIT));
    case SYS_sendto:
        return skip_bytes(cut, 1) && cut_writes_all(cut, arguments[3]);
    case SYS_sendmsg:
        return read_whole(cut, arguments[1], &message, sizeof message) &&
               skip_message(cut, message) && cut_writes_all(cut, arguments[2]);
    case SYS_sendmmsg:
        return send_messages(cut) && cut_writes_all(cut, arguments[3]);
    case SYS_splice:
        return splices_all(cut);
    case SYS_sendfile:
        return count_down(cut, 3) && sends_whole_file(cut);
    case SYS_copy_file_range:
        return count_down(cut, 4);
    case SYS_io_uring_enter:
        return wait_for_ring(cut);
    case SYS_io_getevents:
        return wait_for_events(cut);
    default:
        return false;
    }
}

/* A send that has done a part raises no SIGPIPE if its peer leaves, so nor may its rest. Returns false if it would. */
static bool hush_broken_pipe(const CutCall *cut)
{
    enum { FLAGS = 3, ADDRESS, ADDRESS_BYTES };
    RestOfCall *rest = cut->rest;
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
    return !is_write || !cut_has_own_filter(cut);
}

bool call_find_rest(const SystemCall *call, pid_t pid, pid_t tid, int signal, RestOfCall *rest)
{
    if (call->number < 0 || call->result <= 0)
        return false;
    *rest = (RestOfCall){0};
    memcpy(rest->arguments, call->arguments, sizeof rest->arguments);
    CutCall cut = {call, pid, tid, rest};
    if (!is_partial(&cut) || cut_has_own_signal(&cut, signal))
        return false;
    if (!rest->step_count)
        add_step(&cut, (uint32_t)call->result);
    return hush_broken_pipe(&cut);
}
