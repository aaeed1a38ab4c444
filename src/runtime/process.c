/* Starts the runtime in a program, and again in the child of each fork. */
#include "runtime/process.h"

#include "base/digits.h"
#include "base/system_call.h"
#include "channel/preload.h"
#include "channel/time_offset.h"
#include "runtime/environment.h"
#include "runtime/exports.h"
#include "runtime/fork_in_hook.h"
#include "runtime/linkage.h"
#include "runtime/memory_limits.h"
#include "runtime/system/raw_clock.h"
#include "runtime/threads.h"

#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

Runtime runtime;
RuntimeProcess *runtime_process;
__thread RuntimeLocal runtime_local;

static bool has_announced_program; /* so a later announcement is that of a fork */
static int forking_tid;

extern void *__libc_stack_end;

DECLARE_NEXT(_exit);

/* The linker's names for the ends of the runtime's file in memory. */
extern RUNTIME_HIDDEN const char __ehdr_start[];
extern RUNTIME_HIDDEN const char _end[];

void runtime_check_channel(void)
{
    if (!channel_is_open(runtime.channel))
        runtime.settings = (ChannelSettings){0};
}

void runtime_stand_aside(void)
{
    if (__atomic_exchange_n(&runtime.stands_aside, true, __ATOMIC_SEQ_CST))
        return;
    FOR_EACH_RUNTIME_SOURCE (source)
        if ((*source)->standing_aside)
            (*source)->standing_aside();
    runtime.settings = (ChannelSettings){0};
    for (int index = 0; runtime_process && index < MAX_HOMES; index++) {
        ThreadHome *home = home_at(index);
        if (home)
            __atomic_store_n(&home->thread.is_ready, false, __ATOMIC_RELAXED);
    }
}

void process_report_inside(RuntimeThread *thread, SkipReason skip_reason, const char *path)
{
    uint32_t bit = 1U << skip_reason;
    if (!*path && __atomic_fetch_or(&runtime_process->reported_skips, bit, __ATOMIC_RELAXED) & bit)
        return;
    size_t length = strnlen(path, PATH_MAX);
    SkipRecord *record = runtime_reserve(thread, RECORD_SKIP, 0, sizeof *record + length + 1);
    if (!record)
        return;
    record->skip_reason = skip_reason;
    *(char *)mempcpy(record + 1, path, length) = '\0';
    runtime_commit(thread);
}

void process_report(SkipReason skip_reason, const char *path)
{
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return;
    process_report_inside(thread, skip_reason, path);
    runtime_leave();
}

static bool is_left_out(Channel *channel)
{
    int32_t pid = (int32_t)system_call(SYS_getpid);
    int32_t only_pid = 0;
    return channel->only_parent &&
           (system_call(SYS_getppid) != channel->only_parent ||
            (!__atomic_compare_exchange_n(&channel->only_pid, &only_pid, pid, false,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED) &&
             only_pid != pid));
}

bool process_begin(void)
{
    Channel *channel = runtime.channel;
    if (is_left_out(channel))
        return false;
    /* In another namespace, its ids would mean other processes to the recorder. */
    uint64_t pid_namespace = own_pid_namespace();
    if ((pid_namespace && pid_namespace != channel->pid_namespace) || !system_call(SYS_getppid)) {
        __atomic_fetch_add(&channel->foreign_processes, 1, __ATOMIC_RELAXED);
        return false;
    }
    if (!runtime.ticks.counts_cycles)
        runtime.ticks.shift_ns = channel->time_offset_ns - own_time_offset_ns();
    runtime_process->pid = (int)system_call(SYS_getpid);
    runtime_process->instance = __atomic_add_fetch(&channel->last_instance, 1, __ATOMIC_RELAXED);
    return runtime_process->pid > 0;
}

void process_announce(RuntimeThread *thread)
{
    bool is_fork = has_announced_program;
    has_announced_program = true;
    StartRecord start = {is_fork && forking_tid ? forking_tid : (int)system_call(SYS_getppid),
                         .is_exec = !is_fork, .stack_start = (uintptr_t)__libc_stack_end};
    forking_tid = 0;
    system_call(SYS_prctl, PR_GET_NAME, start.name);
    runtime_send(thread, RECORD_PROCESS_START, 0, &start, sizeof start);
    channel_ask_for_drain(runtime.channel);
    FOR_EACH_RUNTIME_SOURCE (source)
        if ((*source)->process_began)
            (*source)->process_began(thread, is_fork);
}

void sources_begin_thread(RuntimeThread *thread)
{
    FOR_EACH_RUNTIME_SOURCE (source)
        if ((*source)->thread_began)
            (*source)->thread_began(thread);
}

void sources_end_thread(RuntimeThread *thread)
{
    FOR_EACH_RUNTIME_SOURCE (source)
        if ((*source)->thread_ending)
            (*source)->thread_ending(thread);
}

void send_end(RuntimeThread *thread, RecordKind kind)
{
    EndRecord end = {raw_clock_ns(CLOCK_THREAD_CPUTIME_ID)};
    system_call(SYS_prctl, PR_GET_NAME, end.name);
    runtime_send(thread, kind, 0, &end, sizeof end);
}

/* The child of a vfork must not be the one to take its parent's thread in. */
void runtime_expect_spawn(void)
{
    bool is_ready = runtime_local.thread && runtime_local.thread->is_ready;
    RuntimeThread *thread = is_ready ? runtime_enter() : NULL;
    if (!thread)
        return;
    FOR_EACH_RUNTIME_SOURCE (source)
        if ((*source)->spawning)
            (*source)->spawning(thread);
    runtime_leave();
}

static void before_fork(void)
{
    runtime_expect_spawn();
    forking_tid = (int)system_call(SYS_gettid);
    fork_in_hook_prepare();
}

/* A child whose fork ran no handlers is taken in by its first hook instead. */
static void take_in_thread(void)
{
    if (runtime_enter())
        runtime_leave();
}

static void after_fork_in_child(void)
{
    fork_in_hook_end_in_child();
    take_in_thread();
}

static void attach(int id)
{
    runtime.channel_id = id;
    Channel *channel = channel_attach(runtime.channel_id);
    if (!channel)
        return;
    runtime_process = runtime_map_per_process(sizeof *runtime_process);
    if (!runtime_process || !threads_prepare()) {
        __atomic_fetch_add(&channel->unseen_threads, 1, __ATOMIC_RELAXED);
        system_call(SYS_shmdt, channel);
        return;
    }
    runtime.channel = channel;
    runtime.ticks.counts_cycles = channel->counts_cycles;
    runtime.settings = channel->settings;
    memory_claim(__ehdr_start, (size_t)(_end - __ehdr_start));
    memory_limits_prepare();
}

void runtime_start(void)
{
    /* The loader allocates before the C library has its environment. */
    if (!environ || runtime_local.is_inside)
        return;
    runtime_local.is_inside = true;
    linkage_bind_to_libc();
    int saved_errno = errno;
    const char *id = variable_last_value(environ, CHANNEL_VARIABLE);
    if (id && exports_are_in_front())
        attach((int)decimal_at(id));
    runtime.has_started = true;
    runtime_leave();
    take_in_thread();
    errno = saved_errno;
}

void process_join(int channel_id)
{
    attach(channel_id);
    pthread_atfork(before_fork, fork_in_hook_end_in_parent, after_fork_in_child);
    take_in_thread();
}

/* The runtime is linked to run first, so that no other constructor sees its variables. That is even
 * before the C library's, which sets `environ` in the same way. */
static __attribute__((constructor(101))) void on_load(int count, char **words, char **variables)
{
    (void)count, (void)words;
    if (!environ)
        environ = variables;
    runtime_settings();
    if (!exports_are_in_front())
        return;
    environment_hide(variables);
    if (!runtime_enter())
        return;
    pthread_atfork(before_fork, fork_in_hook_end_in_parent, after_fork_in_child);
    runtime_leave();
}

static __attribute__((destructor)) void on_exit_of_process(void)
{
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return;
    FOR_EACH_RUNTIME_SOURCE (source)
        if ((*source)->process_ending)
            (*source)->process_ending(thread);
    send_end(thread, RECORD_PROCESS_EXIT);
    runtime_leave();
}

/* The child of a vfork has its parent's state, and must leave that alone. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT void _exit(int status)
{
    if (runtime_is_recording() && runtime_process->pid == system_call(SYS_getpid))
        on_exit_of_process();
    NEXT(_exit)(status);
    __builtin_unreachable();
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
