/* Stops only a thread that is running, so that few calls are disturbed, and mends those that are. */
#include "record/stops/thread_stop.h"

#include "base/clock.h"
#include "channel/records.h"
#include "record/stops/spoilt_exec.h"
#include "record/stops/stopped_thread.h"
#include "stacks/live_process.h"
#include "stacks/proc_folder.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* A thread on another processor stops sooner than the recorder could sleep and wake. */
#define SPIN_NS (60 * NS_PER_US)
#define WAKE_SLACK_NS (50 * NS_PER_US)
#define LONGEST_TICK_NS (10 * NS_PER_MS)
/* A new process may be about to run a set-uid program or ask to be traced, which a tracer would spoil. */
#define YOUNG_FORK_NS (5 * NS_PER_MS)
#define SANITIZER_BYTES (1ULL << 40)
#define ANY_NEWS (WSTOPPED | WEXITED | WNOWAIT | __WALL | __WNOTHREAD)

enum { FIRST_SAMPLES = 16, MANY_CALLS = 3, MOST_MISSED_TRIES = 6, MANY_FAULTS = 500 };

static GMutex hush_lock;
static unsigned hush_count;

static void ignore(int number)
{
    (void)number;
}

/* Each stop would wake the recorder's loop by SIGCHLD. Going back to the default action would discard
 * a pending one, so the signal keeps a handler, which never runs as it is blocked. */
static void hush_stops(bool hushes)
{
    g_mutex_lock(&hush_lock);
    if (hushes ? !hush_count++ : !--hush_count)
        sigaction(SIGCHLD,
                  &(struct sigaction){.sa_handler = ignore, .sa_flags = hushes ? SA_NOCLDSTOP : 0},
                  NULL);
    g_mutex_unlock(&hush_lock);
}

static bool read_times(StopSubject *subject, SchedulerTimes *times)
{
    char text[TASK_FILE_BYTES];
    bool is_read =
        task_file_read(&subject->schedstat, subject->pid, subject->tid, "schedstat", text);
    *times = scheduler_times_of(text);
    return is_read;
}

/* A thread that is on a processor has its total brought up to date at each tick. */
static bool is_in_queue(StopSubject *subject, uint64_t now)
{
    SchedulerTimes last = subject->times;
    if (!read_times(subject, &subject->times))
        return true;
    /* A processor may go without ticks, so that is not believed for long. */
    if (subject->times.run_ns != last.run_ns || subject->times.slices != last.slices ||
        now > subject->move_time + 10 * LONGEST_TICK_NS)
        subject->move_time = now;
    return now > subject->move_time + LONGEST_TICK_NS;
}

/* LeakSanitizer attaches to every thread, from a child that raises no signal when it ends. */
static bool has_leak_checker(pid_t pid, pid_t tid)
{
    g_autoptr(GArray) children = proc_children(pid, tid);
    char stat[TASK_FILE_BYTES];
    return children->len &&
           task_file_read_once(id_at(children, children->len - 1), 0, "stat", stat) &&
           !task_stat_number(stat, STAT_EXIT_SIGNAL);
}

static bool must_wait(const StopSubject *subject, const char *stat)
{
    uint64_t flags = task_stat_number(stat, STAT_FLAGS);
    if (flags & (TASK_IS_EXITING | TASK_IS_IO_WORKER | TASK_IS_KERNEL_WORKER))
        return true;
    if (flags & TASK_HAS_NOT_EXECUTED && subject->tid == subject->pid &&
        subject->times.run_ns < YOUNG_FORK_NS)
        return true;
    return task_stat_number(stat, STAT_VIRTUAL_BYTES) > SANITIZER_BYTES &&
           (has_leak_checker(subject->pid, subject->pid) ||
            (subject->tid != subject->pid && has_leak_checker(subject->pid, subject->tid)));
}

static Refusal find_refusal(const StopSubject *subject, const char *stat)
{
    char status[TASK_FILE_BYTES];
    if (!task_file_read_once(subject->pid, subject->tid, "status", status) ||
        strstr(status, "(zombie)"))
        return REFUSAL_NONE;
    if (task_text_value(status, "TracerPid:"))
        return REFUSAL_TRACED;
    return task_stat_stack_start(stat) ? REFUSAL_FORBIDDEN : REFUSAL_UNREADABLE;
}

static Stop *refuse(Refusal refusal)
{
    return refusal ? g_memdup2(&(Stop){clock_now_ns(), .refusal = refusal}, sizeof(Stop)) : NULL;
}

/* The calling thread has no other child. It waits for any, since exec can change a thread's id. The
 * news stays with the kernel, which then delivers a signal even if the recorder dies. */
static bool await_stop(const StopSubject *subject, bool spins, siginfo_t *news)
{
    for (uint64_t limit = spins ? clock_now_ns() + SPIN_NS : 0; !news->si_pid;) {
        if (waitid(P_ALL, 0, news, ANY_NEWS | (clock_now_ns() < limit ? WNOHANG : 0)) != 0 &&
            errno != EINTR)
            return false;
        /* A child that the thread has just cloned with CLONE_PTRACE is traced too. */
        if (news->si_pid && news->si_pid != subject->tid && news->si_pid != subject->pid &&
            ptrace(PTRACE_DETACH, news->si_pid, NULL, NULL) == 0)
            news->si_pid = 0;
    }
    return news->si_code == CLD_TRAPPED;
}

/* Such a child may also stop later than its parent. */
static bool holds_any_task(void)
{
    return waitid(P_ALL, 0, &(siginfo_t){0}, ANY_NEWS | WNOHANG) == 0;
}

static void mend_call(StopSubject *subject, const StoppedThread *thread, StoppedTask task)
{
    const SystemCall *call = &thread->call;
    long result = call_mended_result(call, task.pid, task.tid);
    CallRepair repair = {0};
    if (result != call->result)
        stopped_thread_set_result(thread, result);
    else if (!thread->has_new_program)
        repair = call_find_repair(call, task);
    else if (!exec_find_repeat(task.pid, thread->registers.value[REGISTER_SP], &repair.rest))
        return;
    if (repair.rest.step_count)
        stopped_thread_resume(thread, &repair.rest, &subject->code_address);
    subject->is_fragile |= repair.is_fragile || call_is_fragile(call, task.pid, task.tid);
}

static uint64_t slept_since_last_stop(StopSubject *subject, uint64_t time, SchedulerTimes times)
{
    uint64_t last_ns = subject->asleep_ns;
    subject->asleep_ns = time - times.run_ns - times.queue_ns;
    return last_ns ? subject->asleep_ns - MIN(subject->asleep_ns, last_ns) : 0;
}

/* A thread that makes such calls is mostly first found waiting in one, before a stop can have cut it. */
static bool waits_in_fragile_call(StopSubject *subject)
{
    enum { EAGER_LOOKS = 64, TRIES_PER_LOOK = 16 };
    uint64_t count = subject->asleep_tries++;
    char text[TASK_FILE_BYTES];
    BlockedCall blocked;
    if ((count >= EAGER_LOOKS && count % TRIES_PER_LOOK) ||
        !task_file_read_once(subject->pid, subject->tid, "syscall", text) ||
        !blocked_call_parse(text, &blocked))
        return false;
    SystemCall call = {blocked.number};
    memcpy(call.arguments, blocked.arguments, sizeof call.arguments);
    return call_is_fragile(&call, subject->pid, subject->tid);
}

static int place_of(StopSubject *subject, const StoppedThread *thread, const char *stat)
{
    uint64_t faults =
        task_stat_number(stat, STAT_MINOR_FAULTS) + task_stat_number(stat, STAT_MAJOR_FAULTS);
    /* A fault takes about a microsecond, so this many are a good part of the time between two stops. */
    bool has_many_faults = faults - subject->faults > MANY_FAULTS;
    subject->faults = faults;
    if (thread->call.number >= 0)
        return (int)thread->call.number;
    return thread->may_be_in_fault && (has_many_faults || !stopped_thread_repeats(thread))
               ? IN_KERNEL
               : IN_PROGRAM;
}

/* A thread that had to wait for a processor stops where it last gave one up. That is a fair sample only
 * if the recorder's own waking took the processor, or if it was taken in the middle of the program. */
static bool is_fair(const StopSubject *subject, SchedulerTimes after, const Stop *stop,
                    const SystemCall *call, uint64_t wake_time)
{
    if (after.slices == subject->times.slices)
        return true;
    uint64_t queued_ns = after.queue_ns - subject->times.queue_ns;
    /* The recorder's timer brings forward those of the program that are nearly due. */
    return !call_was_interrupted(call) && !call_has_timed_out(call) &&
           (call->number < 0 || queued_ns <= stop->time - wake_time);
}

static bool take_sample(StopSubject *subject, StopRequest request, const char *stat,
                        uint64_t wake_time, const siginfo_t *news, Stop *stop)
{
    StoppedThread thread = {subject->pid, news->si_pid};
    stop->time = clock_now_ns();
    if (!stopped_thread_read(&thread))
        return false;
    /* The copy comes first, since mending a call writes to the stack. */
    SchedulerTimes after = {0};
    bool is_sample = thread.tid == subject->tid && read_times(subject, &after) &&
                     is_fair(subject, after, stop, &thread.call, wake_time) &&
                     !__atomic_load_n(request.is_called_off, __ATOMIC_ACQUIRE);
    if (is_sample) {
        stop->stack_bytes = live_process_read(thread.tid, thread.registers.value[REGISTER_SP],
                                              stop->stack, request.copy_bytes);
        if (stop->windows)
            request.windows.find(request.windows.facts, &thread.registers,
                                 &(StackMemory){thread.registers.value[REGISTER_SP],
                                                stop->stack_bytes, stop->stack, stack_windows_read,
                                                stop->windows},
                                 stop->windows);
        stop->call = place_of(subject, &thread, stat);
    }
    mend_call(subject, &thread,
              (StoppedTask){thread.pid, thread.tid, news->si_status >> 8 ? 0 : news->si_status,
                            after.slices ? slept_since_last_stop(subject, stop->time, after) : 0});
    stop->registers = thread.registers;
    stop->clock_ns = after.run_ns;
    uint64_t late_ns = stop->time - wake_time;
    late_ns -= MIN(late_ns, after.queue_ns - subject->times.queue_ns);
    stop->late_ns =
        stop->call == IN_PROGRAM ? 0 : MIN(late_ns, after.run_ns - subject->times.run_ns);
    return is_sample;
}

int stop_subject_cpu(const StopSubject *subject)
{
    bool is_calm = (subject->seems_calm || subject->sample_count >= FIRST_SAMPLES) &&
                   __builtin_popcountll(subject->recent_calls) < MANY_CALLS;
    return is_calm || subject->free_tries || !subject->stat.fd ? -1 : subject->cpu;
}

/* The scheduler may not let the caller preempt at once. It then does so when it next does its sums: at
 * a tick, or in a call that reads them. A late stop in any other call has just waited for its end. */
static bool has_waited_for_scheduler(StopSubject *subject, uint64_t late_ns, int call)
{
    enum { MOST_LATENESS = 16, FREE_TRIES = 256 };
    subject->prompt_ns =
        MIN(late_ns, subject->prompt_ns ? subject->prompt_ns + NS_PER_US / 4 : 30 * NS_PER_US);
    bool has_waited = late_ns > subject->prompt_ns + WAKE_SLACK_NS &&
                      (call == IN_PROGRAM || call == SYS_clock_gettime || call == SYS_getrusage ||
                       call == SYS_times || call == SYS_sched_yield);
    subject->lateness =
        has_waited ? subject->lateness + 1 : subject->lateness - (subject->lateness > 0);
    if (subject->lateness >= MOST_LATENESS) {
        subject->lateness = 0;
        subject->free_tries = FREE_TRIES;
    }
    return has_waited;
}

static bool read_stat(StopSubject *subject, char stat[TASK_FILE_BYTES])
{
    bool is_read = task_file_read(&subject->stat, subject->pid, subject->tid, "stat", stat);
    subject->cpu = (int)task_stat_number(stat, STAT_PROCESSOR);
    return is_read;
}

static bool is_elsewhere(StopSubject *subject, StopRequest request)
{
    bool has_missed = request.is_beside && subject->cpu != sched_getcpu();
    subject->missed_tries =
        has_missed && subject->missed_tries < MOST_MISSED_TRIES ? subject->missed_tries + 1 : 0;
    return subject->missed_tries;
}

/* The windows are in the same block, after the stack. */
static Stop *stop_new(const StopSubject *subject, StopRequest request)
{
    size_t room = (request.copy_bytes + 7) / 8 * 8;
    Stop *stop = g_malloc(sizeof *stop + room + (request.windows.find ? sizeof(StackWindows) : 0));
    *stop = (Stop){.cpu = subject->cpu, .call = IN_PROGRAM};
    if (request.windows.find) {
        stop->windows = (void *)(stop->stack + room);
        stop->windows->task = subject->tid;
        stop->windows->has_saved = false;
        stop->windows->count = stop->windows->used_bytes = 0;
    }
    return stop;
}

Stop *thread_stop(StopSubject *subject, StopRequest request, bool *is_entangled)
{
    uint64_t now = clock_now_ns();
    char stat[TASK_FILE_BYTES];
    if (!read_stat(subject, stat))
        return NULL;
    char state = *task_stat_field(stat, STAT_STATE);
    if (request.spares_fragile_calls &&
        (subject->is_fragile |= state == 'S' && waits_in_fragile_call(subject)))
        return refuse(REFUSAL_FRAGILE_CALL);
    if (state != 'R' || is_elsewhere(subject, request) || is_in_queue(subject, now) ||
        must_wait(subject, stat))
        return NULL;
    uint64_t stack_start = task_stat_stack_start(stat);
    if (stack_start && stack_start <= UINT32_MAX)
        return refuse(REFUSAL_32_BIT);
    if (request.spares_real_time && task_stat_number(stat, STAT_REAL_TIME_PRIORITY))
        return refuse(REFUSAL_REAL_TIME);
    g_autofree Stop *stop = stop_new(subject, request);
    stop->stack_start = stack_start;

    hush_stops(true);
    bool is_attached = ptrace(PTRACE_SEIZE, subject->tid, NULL, NULL) == 0;
    siginfo_t news = {0};
    bool is_stopped = is_attached && ptrace(PTRACE_INTERRUPT, subject->tid, NULL, NULL) == 0 &&
                      await_stop(subject, stop->cpu != sched_getcpu(), &news);
    uint64_t wake_time = MAX(MIN(request.due_time, now), now - WAKE_SLACK_NS);
    bool is_sample = is_stopped && take_sample(subject, request, stat, wake_time, &news, stop);
    /* Unless the stop is an event of ptrace's own, it is for a signal, which the thread must get. */
    long signal = news.si_status >> 8 ? 0 : news.si_status;
    *is_entangled =
        is_attached &&
        (!is_stopped || ptrace(PTRACE_DETACH, news.si_pid, NULL, signal) != 0 || holds_any_task());
    hush_stops(false);
    if (!is_attached)
        return refuse(find_refusal(subject, stat));
    subject->free_tries -= subject->free_tries > 0;
    if (is_sample && request.is_beside)
        is_sample =
            !has_waited_for_scheduler(subject, now - MIN(now, request.due_time), stop->call);
    subject->sample_count += is_sample;
    if (is_sample)
        subject->recent_calls = subject->recent_calls << 1 | (stop->call >= 0);
    /* It may have woken on another processor. */
    if (stop_subject_cpu(subject) >= 0)
        read_stat(subject, stat);
    return is_sample ? g_steal_pointer(&stop) : NULL;
}

void stop_subject_close(StopSubject *subject)
{
    task_file_close(&subject->stat);
    task_file_close(&subject->schedstat);
}
