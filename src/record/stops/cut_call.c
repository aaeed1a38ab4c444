/* The calls that return early when a signal is pending, by the kernel's source. Going on with one
 * is also right if it was short for another reason: the rest then gives an error or nothing. */
#include "record/stops/cut_call.h"

#include "record/stops/cut_read.h"
#include "record/stops/cut_steps.h"
#include "record/stops/cut_wait.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>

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

static bool send_messages(CutCall *cut)
{
    bool has_more = cut_skip_whole_messages(cut);
    if (!cut_add_last_message(cut) || !(has_more || cut->rest.step_count) ||
        !cut_writes_all(cut, cut->call->arguments[3]))
        return false;
    cut->is_fragile = cut->rest.step_count && cut_has_own_filter(cut);
    if (has_more)
        cut_add_step(cut, (uint32_t)cut->call->result);
    return !cut->is_fragile;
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
        return cut_skip_bytes(cut, 0);
    case SYS_read:
    case SYS_pread64:
        return cut_read_bytes(cut, 0);
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
        return cut_skip_pieces(cut) && cut_read_pieces(cut, 0) && may_wait(cut);
    case SYS_recvfrom:
        return cut_read_bytes(cut, arguments[3]);
    case SYS_recvmsg:
        return cut_receive_message(cut);
    case SYS_recvmmsg:
        return cut_receive_messages(cut);
    case SYS_write:
    case SYS_pwrite64:
        return cut_skip_bytes(cut, 1) && cut_writes_all(cut, 0);
    case SYS_writev:
    case SYS_pwritev:
    case SYS_pwritev2:
        return cut_skip_pieces(cut) && cut_writes_all(cut, 0) && may_wait(cut);
    case SYS_sendto:
        return cut_skip_bytes(cut, 1) && cut_writes_all(cut, arguments[3]);
    case SYS_sendmsg:
        return cut_read_whole(cut, arguments[1], &message, sizeof message) &&
               cut_skip_message(cut, message) && cut_writes_all(cut, arguments[2]);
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
        cut_add_step(&cut, (uint32_t)call->result);
    if (!hush_broken_pipe(&cut))
        cut.rest.step_count = 0;
    return (CallRepair){cut.rest, cut.is_fragile};
}
