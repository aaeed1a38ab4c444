/* The recorder's end of its witnesses. */
#include "record/target/witness.h"

#include "record/target/witness_duty.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REPORT_WAIT_MS = 20, MAX_REPORT_WAITS = 50 };

static bool make_link(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
}

static Witness start_one(const SignalInbox *inbox, int twin_fd, pid_t in_job)
{
    int ends[2];
    if (!make_link(ends))
        return (Witness){0};
    Duty duty = {*inbox, getpid(), ends[1], twin_fd, in_job};
    sigset_t all;
    sigset_t earlier;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &earlier);
    pid_t pid = fork();
    if (pid == 0)
        duty_serve(duty);
    sigprocmask(SIG_SETMASK, &earlier, NULL);
    close(ends[1]);
    if (pid > 0)
        return (Witness){pid, ends[0]};
    close(ends[0]);
    return (Witness){0};
}

void witness_start(Witness *in_job, Witness *apart, const SignalInbox *inbox)
{
    int twins[2];
    if (!apart || !make_link(twins)) {
        *in_job = start_one(inbox, -1, 0);
        return;
    }
    *in_job = start_one(inbox, twins[0], 0);
    if (in_job->pid)
        *apart = start_one(inbox, twins[1], in_job->pid);
    if (apart->pid)
        setpgid(apart->pid, apart->pid);
    close(twins[0]);
    close(twins[1]);
}

void witness_dismiss(Witness *witness)
{
    if (!witness->pid)
        return;
    /* If it has been killed and reaped, its pid may be another's. */
    if (waitpid(witness->pid, NULL, WNOHANG) == 0) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
    }
    close(witness->fd);
    *witness = (Witness){0};
}

static void give_order(const Witness *witness, OrderKind kind, int value)
{
    if (witness->pid)
        send(witness->fd, &(Order){kind, value}, sizeof(Order), MSG_NOSIGNAL | MSG_DONTWAIT);
}

void witness_introduce(const Witness *witness, pid_t program)
{
    give_order(witness, ORDER_INTRODUCE, program);
}

void witness_watch(const Witness *witness, bool is_on)
{
    give_order(witness, ORDER_WATCH, is_on);
}

void witness_revive(const Witness *witness)
{
    siginfo_t change = {0};
    if (witness->pid)
        waitid(P_PID, (id_t)witness->pid, &change, WSTOPPED | WNOHANG);
    if (change.si_pid)
        kill(witness->pid, SIGCONT);
}

void witness_collect(Witness *witness, bool waits, GArray *signals)
{
    if (waits)
        give_order(witness, ORDER_REPORT, 0);
    for (int waits_left = waits ? MAX_REPORT_WAITS : 0; witness->pid;) {
        SentSignal signal;
        ssize_t size = recv(witness->fd, &signal, sizeof signal, MSG_DONTWAIT);
        if (size == 0) {
            witness_dismiss(witness);
        } else if (size > 0 && signal.number) {
            g_array_append_val(signals, signal);
        } else if (size > 0) {
            waits_left = 0;
        } else if (waits_left--) {
            witness_revive(witness);
            poll(&(struct pollfd){witness->fd, POLLIN}, 1, REPORT_WAIT_MS);
        } else {
            return;
        }
    }
}
