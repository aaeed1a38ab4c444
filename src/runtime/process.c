/* Starts the runtime in a program, and again in the child of each fork. */
#include "runtime/process.h"

#include "base/system_call.h"
#include "runtime/environment.h"
#include "runtime/linkage.h"
#include "runtime/threads.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

Runtime runtime;
RuntimeProcess *runtime_process;
__thread RuntimeLocal runtime_local;

static bool has_announced_program; /* so a later announcement is that of a fork */
static int forking_tid;

DECLARE_NEXT(_exit);

extern RUNTIME_HIDDEN const RuntimeSource *const __start_kymo_sources[];
extern RUNTIME_HIDDEN const RuntimeSource *const __stop_kymo_sources[];

void *runtime_map(size_t size)
{
    long address = system_call(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    return address < 0 ? NULL : (void *)address;
}

void runtime_switch_off(void)
{
    runtime.settings = (ChannelSettings){0};
}

void runtime_check_channel(void)
{
    if (!channel_is_open(runtime.channel))
        runtime_switch_off();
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
    runtime_process->pid = (int)system_call(SYS_getpid);
    runtime_process->instance = __atomic_add_fetch(&channel->last_instance, 1, __ATOMIC_RELAXED);
    return true;
}

void process_announce(RuntimeThread *thread)
{
    bool is_fork = has_announced_program;
    has_announced_program = true;
    StartRecord start = {is_fork && forking_tid ? forking_tid : (int)system_call(SYS_getppid),
                         .is_exec = !is_fork};
    forking_tid = 0;
    system_call(SYS_prctl, PR_GET_NAME, start.name);
    runtime_send(thread, RECORD_PROCESS_START, 0, &start, sizeof start);
    channel_ring_doorbell(runtime.channel);
    for (const RuntimeSource *const *source = __start_kymo_sources; source < __stop_kymo_sources;
         source++)
        if ((*source)->process_began)
            (*source)->process_began(thread, is_fork);
}

void sources_begin_thread(RuntimeThread *thread)
{
    for (const RuntimeSource *const *source = __start_kymo_sources; source < __stop_kymo_sources;
         source++)
        if ((*source)->thread_began)
            (*source)->thread_began(thread);
}

void sources_end_thread(RuntimeThread *thread)
{
    for (const RuntimeSource *const *source = __start_kymo_sources; source < __stop_kymo_sources;
         source++)
        if ((*source)->thread_ending)
            (*source)->thread_ending(thread);
}

void send_end(RuntimeThread *thread, RecordKind kind)
{
    struct timespec used = {0};
    system_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &used);
    EndRecord end = {timespec_ns(used)};
    system_call(SYS_prctl, PR_GET_NAME, end.name);
    runtime_send(thread, kind, 0, &end, sizeof end);
}

static void before_fork(void)
{
    forking_tid = (int)system_call(SYS_gettid);
}

/* A child whose fork ran no handlers is taken in by its first hook instead. */
static void take_in_thread(void)
{
    if (runtime_enter())
        runtime_leave();
}

static void attach(int id)
{
    runtime.channel_id = id;
    Channel *channel = channel_attach(runtime.channel_id);
    if (!channel)
        return;
    runtime_process = runtime_map(sizeof *runtime_process);
    if (!runtime_process || !threads_prepare() ||
        system_call(SYS_madvise, runtime_process, sizeof *runtime_process, MADV_WIPEONFORK) != 0) {
        __atomic_fetch_add(&channel->unseen_threads, 1, __ATOMIC_RELAXED);
        return;
    }
    runtime.channel = channel;
    runtime.counts_cycles = channel->counts_cycles;
    runtime.settings = channel->settings;
}

void runtime_start(void)
{
    /* The loader allocates before the C library has its environment. */
    if (!environ || runtime_local.is_inside)
        return;
    runtime_local.is_inside = true;
    linkage_bind_to_libc();
    int saved_errno = errno;
    const char *id = environment_get(environ, CHANNEL_VARIABLE);
    if (id)
        attach((int)strtol(id, NULL, 10));
    runtime.has_started = true;
    runtime_leave();
    take_in_thread();
    errno = saved_errno;
}

void process_join(int channel_id)
{
    attach(channel_id);
    pthread_atfork(before_fork, NULL, take_in_thread);
    take_in_thread();
}

/* What takes a lock of the C library is left to here, since the first hook may be under one. */
static __attribute__((constructor)) void on_load(void)
{
    runtime_settings();
    if (!runtime.channel || !runtime_enter())
        return;
    environment_hide();
    pthread_atfork(before_fork, NULL, take_in_thread);
    runtime_leave();
}

static __attribute__((destructor)) void on_exit_of_process(void)
{
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return;
    send_end(thread, RECORD_PROCESS_EXIT);
    runtime_leave();
}

/* The child of a vfork has its parent's state, and must leave that alone. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT void _exit(int status)
{
    if (runtime.channel && runtime_process->pid == system_call(SYS_getpid))
        on_exit_of_process();
    NEXT(_exit)(status);
    __builtin_unreachable();
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* AddressSanitizer would otherwise refuse to run behind a preloaded library. */
RUNTIME_EXPORT const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
