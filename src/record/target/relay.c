/* Decides where each signal goes. */
#include "record/target/relay.h"

#include "base/clock.h"
#include "record/session/task_files.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* timeout and systemd signal the recorder first and the others next. A sender may lose its
 * processor in between, so the wait is longer while it is runnable. */
#define MIN_HOLD_NS (25 * NS_PER_MS)
#define MAX_HOLD_NS (250 * NS_PER_MS)
#define REPEAT_GAP_NS (4 * NS_PER_MS)

enum { MOST_REPEATS = 16 };

typedef struct Held {
    SentSignal signal;
    uint64_t time;
    uint64_t next_time; /* of a repeat, at the earliest */
    unsigned seen_by;   /* a set of SeenBy */
    unsigned count;     /* how often the recorder got it */
    bool is_early;      /* it came before the program's start */
    bool is_due;
} Held;

bool is_stop_signal(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* As in the kernel, SIGCONT and a stop signal each cancel the other. */
static void cancel_opposites(Relay *relay, int number)
{
    if (number != SIGCONT && !is_stop_signal(number))
        return;
    for (GList *link = relay->held.head, *next; link; link = next) {
        next = link->next;
        int other = ((Held *)link->data)->signal.number;
        if (number == SIGCONT ? is_stop_signal(other) : other == SIGCONT) {
            g_free(link->data);
            g_queue_delete_link(&relay->held, link);
        }
    }
}

/* Repeats of a signal are held as one, unless it is a real-time one. */
static Held *find_same(const Relay *relay, const SentSignal *signal, SeenBy seen_by)
{
    for (GList *link = relay->held.head; link; link = link->next) {
        Held *held = link->data;
        if (held->signal.number == signal->number && held->signal.code == signal->code &&
            held->signal.sender == signal->sender && held->signal.value == signal->value &&
            (signal->number < SIGRTMIN || !(held->seen_by & seen_by)))
            return held;
    }
    return NULL;
}

void relay_hold(Relay *relay, const SentSignal *signal, SeenBy seen_by, uint64_t time)
{
    /* Reports of witnesses may be late, so only the recorder knows the order. */
    if (seen_by == SEEN_BY_RECORDER)
        cancel_opposites(relay, signal->number);
    Held *held = find_same(relay, signal, seen_by);
    if (!held) {
        held = g_new(Held, 1);
        *held = (Held){*signal, time};
        g_queue_push_tail(&relay->held, held);
    }
    held->count += seen_by == SEEN_BY_RECORDER;
    held->seen_by |= seen_by;
}

void relay_begin(Relay *relay, pid_t program)
{
    relay->program = program;
    for (GList *link = relay->held.head; link; link = link->next)
        ((Held *)link->data)->is_early = true;
}

bool relay_holds(const Relay *relay, int number)
{
    for (const GList *link = relay->held.head; link; link = link->next)
        if (((const Held *)link->data)->signal.number == number)
            return true;
    return false;
}

bool relay_is_due(Relay *relay, uint64_t time)
{
    bool is_any_due = false;
    bool is_behind_another = false;
    for (GList *link = relay->held.head; link; link = link->next) {
        Held *held = link->data;
        uint64_t age_ns = time - held->time;
        if (held->signal.code == SI_KERNEL)
            held->is_due = true;
        else if (!is_behind_another && age_ns >= MIN_HOLD_NS)
            held->is_due = age_ns >= MAX_HOLD_NS || process_state(held->signal.sender) != 'R';
        is_behind_another |= !held->is_due;
        is_any_due |= held->is_due;
    }
    return is_any_due;
}

/* Returns false if the process's queue is full. */
static bool send_to(pid_t pid, const SentSignal *signal)
{
    if (signal->code != SI_QUEUE) {
        kill(pid, signal->number);
        return true;
    }
    siginfo_t info = {.si_signo = signal->number, .si_code = SI_QUEUE};
    info.si_pid = signal->sender;
    info.si_uid = signal->sender_uid;
    info.si_ptr = (void *)(uintptr_t)signal->value;
    return syscall(SYS_rt_sigqueueinfo, pid, signal->number, &info) == 0 || errno != EAGAIN;
}

/* `from` is the half of a split job that got the signal. */
static void send_to_other_half(const Relay *relay, const SentSignal *signal, pid_t from)
{
    JobGroups *groups = relay->groups;
    bool needs_terminal =
        signal->code == SI_KERNEL && (signal->number == SIGTTIN || signal->number == SIGTTOU);
    if (needs_terminal && job_groups_give_terminal(groups, from))
        kill(-from, SIGCONT);
    else
        kill(from == groups->job ? -groups->program : -groups->job, signal->number);
}

/* A terminal signals a whole group, except that a hang-up goes to the session's leader. */
static bool is_from_terminal_to_group(const Relay *relay, const SentSignal *signal)
{
    int number = signal->number;
    if (signal->code != SI_KERNEL)
        return false;
    if (number == SIGHUP || number == SIGCONT)
        return !relay->groups->leads_session;
    return number == SIGINT || number == SIGQUIT || number == SIGWINCH || is_stop_signal(number);
}

/* A program that has left the job misses the job's signals, as it would alone. But it must get
 * the one that timeout sends to its child, which can merge with the next, to timeout's group. */
static bool is_also_for_leaver(const Relay *relay, const Held *held)
{
    pid_t sender = held->signal.sender;
    if (!sender || getpgid(relay->program) == relay->groups->program)
        return false;
    return held->count > 1 || (sender == getppid() && getpgid(sender) == relay->groups->job);
}

/* What the program sends to its parent, such as that it is ready. Those that end a process may be meant for kymo. */
static void send_to_parent(const SentSignal *signal)
{
    int number = signal->number;
    if (getppid() && (number == SIGUSR1 || number == SIGUSR2 || number >= SIGRTMIN))
        send_to(getppid(), signal);
}

/* Returns false if it must be tried again. */
static bool pass_on(const Relay *relay, const Held *held)
{
    const SentSignal *signal = &held->signal;
    bool is_for_recorder = held->seen_by & SEEN_BY_RECORDER;
    bool is_for_job = (held->seen_by & SEEN_IN_JOB) ||
                      (is_for_recorder && is_from_terminal_to_group(relay, signal));
    bool is_for_apart = held->seen_by & SEEN_APART;
    if (held->is_early)
        return !is_for_recorder || send_to(relay->program, signal);
    if (job_groups_are_split(relay->groups) && is_for_job != is_for_apart)
        send_to_other_half(relay, signal, is_for_job ? relay->groups->job : relay->groups->program);
    if (held->seen_by == SEEN_BY_RECORDER && signal->sender == relay->program)
        send_to_parent(signal);
    if (!is_for_recorder || is_for_apart || signal->sender == relay->program)
        return true;
    return (is_for_job && !is_also_for_leaver(relay, held)) || send_to(relay->program, signal);
}

static bool is_seen_by_all(const Relay *relay, const Held *held)
{
    unsigned all = SEEN_BY_RECORDER | SEEN_IN_JOB;
    if (job_groups_are_split(relay->groups))
        all |= SEEN_APART;
    return (held->seen_by & all) == all;
}

void relay_pass_on(Relay *relay)
{
    for (GList *link = relay->held.head, *next; link; link = next) {
        next = link->next;
        Held *held = link->data;
        if (!held->is_due && !is_seen_by_all(relay, held))
            continue;
        /* Repeats would merge if they went at once. */
        bool is_repeated = held->seen_by == SEEN_BY_RECORDER && held->count > 1;
        uint64_t time = clock_now_ns();
        if (time < held->next_time || !pass_on(relay, held))
            return;
        if (is_repeated) {
            held->count = MIN(held->count, MOST_REPEATS) - 1;
            held->next_time = time + REPEAT_GAP_NS;
            return;
        }
        g_free(held);
        g_queue_delete_link(&relay->held, link);
    }
}

void relay_flush(Relay *relay)
{
    for (Held *held; (held = g_queue_pop_head(&relay->held)); g_free(held))
        if (relay->program)
            pass_on(relay, held);
}
