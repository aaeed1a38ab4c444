/* The checks behind `kymo doctor`. */
#include "record/doctor.h"

#include "base/clock.h"
#include "record/link/runtime_preload.h"
#include "record/samplers/perf_events.h"
#include "record/session/machine.h"
#include "record/stops/stopped_thread.h"
#include "stacks/live_process.h"
#include "symbols/files/debug_file.h"
#include "util/failure.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum { AMPLE_RING_BYTES = 1 << 20 };

static G_GNUC_PRINTF(5, 6) void add(GArray *findings, const char *subject, Verdict verdict,
                                    const char *remedy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Finding finding = {subject, verdict, g_strdup_vprintf(format, arguments),
                       verdict == VERDICT_OK ? "" : remedy};
    va_end(arguments);
    g_array_append_val(findings, finding);
}

static Verdict limited_unless(bool is_fine)
{
    return is_fine ? VERDICT_OK : VERDICT_LIMITED;
}

static bool try_timer(GError **error)
{
    g_autofree char *library = runtime_library_find(error);
    if (!library)
        return false;
    int id;
    Channel *channel = channel_create(&id);
    if (!channel)
        return fail(error,
                    "System V shared memory is refused (%s); check 'ipcs -l' and 'ulimit -v'",
                    g_strerror(errno));
    channel_close(channel);
    timer_t timer;
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &(struct sigevent){.sigev_notify = SIGEV_NONE},
                     &timer) != 0)
        return fail(error, "CPU timers are refused (%s); check 'ulimit -i'", g_strerror(errno));
    timer_delete(timer);
    return true;
}

static void report_timer(GArray *findings, const GError *error)
{
    if (error)
        add(findings, "timer sampler", VERDICT_LIMITED, "", "%s", error->message);
    else
        add(findings, "timer sampler", VERDICT_OK, "",
            "works, as does --heap; the kernel's tick allows %.0f samples a second",
            (double)NS_PER_SECOND / (double)machine_tick_ns());
}

static void check_perf(GArray *findings, bool has_timer)
{
    PerfEvents events;
    g_autoptr(GError) error = NULL;
    if (!perf_events_open(&events, &(RecordOptions){.rate_hz = DEFAULT_RATE_HZ},
                          NS_PER_SECOND / DEFAULT_RATE_HZ, NULL, &error)) {
        add(findings, "perf sampler", has_timer ? VERDICT_LIMITED : VERDICT_FAILED,
            has_timer ? "meanwhile, kymo record uses the timer and ptrace samplers" : "", "%s",
            error->message);
        return;
    }
    add(findings, "perf sampler", VERDICT_OK, "", "allowed, with kernel.perf_event_paranoid at %ld",
        machine_setting("kernel/perf_event_paranoid", 0));
    add(findings, "kernel time", limited_unless(events.sees_kernel),
        "to see the kernel's own functions, run as root",
        events.sees_kernel ? "shown with the kernel's functions, under its callers"
                           : "shown as [kernel] and the system call, under its callers");
    size_t ring_bytes = events.rings[RING_SAMPLES].size;
    add(findings, "sample buffers", limited_unless(ring_bytes >= AMPLE_RING_BYTES),
        "raise the limit on locked memory ('ulimit -l'), for longer copies and fewer losses",
        "%zu KiB for each processor, and %zu KiB of stack in each sample", ring_bytes >> 10,
        events.stack_bytes >> 10);
    long most_hz = machine_setting("kernel/perf_event_max_sample_rate", MAX_RATE_HZ);
    add(findings, "sampling rate", limited_unless(most_hz >= DEFAULT_RATE_HZ),
        "lower --rate, or raise kernel.perf_event_max_sample_rate", "up to %ld Hz",
        MIN(most_hz, MAX_RATE_HZ));
    perf_events_close(&events);
}

static void report_ptrace(GArray *findings, int trace_error)
{
    long scope = machine_setting("kernel/yama/ptrace_scope", 0);
    if (!stops_are_harmless)
        add(findings, "ptrace sampler", VERDICT_LIMITED, "", "not for this architecture");
    else if (trace_error)
        add(findings, "ptrace sampler", VERDICT_LIMITED,
            "set kernel.yama.ptrace_scope to 1 or less; in a container, allow ptrace",
            "refused (%s)", g_strerror(trace_error));
    else
        add(findings, "ptrace sampler", limited_unless(!scope || geteuid() == 0),
            "for -p, run as root, or: sudo sysctl kernel.yama.ptrace_scope=0", "%s",
            scope && geteuid() != 0 ? "works on programs that kymo starts" : "works");
}

static void check_memory_access(GArray *findings)
{
    static const char probe = 1;
    pid_t child = fork();
    if (child == 0) {
        pause();
        _exit(0);
    }
    char copy;
    bool can_read = child > 0 && live_process_read(child, (uintptr_t)&probe, &copy, 1) == 1;
    int read_error = errno;
    bool can_trace = child > 0 && ptrace(PTRACE_SEIZE, child, NULL, NULL) == 0;
    report_ptrace(findings, can_trace ? 0 : errno);
    if (child > 0) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    if (can_read)
        add(findings, "long stacks", VERDICT_OK, "", "completed from the program's memory");
    else
        add(findings, "long stacks", VERDICT_LIMITED,
            "set kernel.yama.ptrace_scope to 1 or less; in a container, allow process_vm_readv",
            "cut at the end of the copy, since a child's memory cannot be read (%s)",
            g_strerror(read_error));
}

static void check_debug_files(GArray *findings)
{
    Dl_info library = {0};
    dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &library);
    g_autoptr(Binary) libc =
        library.dli_fname ? binary_open(library.dli_fname, library.dli_fname) : NULL;
    g_autoptr(Binary) debug_file = libc ? debug_file_find(libc) : NULL;
    const char *servers = g_getenv("DEBUGINFOD_URLS");
    bool has_servers = servers && *servers;
    add(findings, "library names", limited_unless(debug_file || has_servers),
        "install the C library's debug package (libc6-dbg), or set DEBUGINFOD_URLS", "%s",
        debug_file    ? "the C library's debug file is installed"
        : has_servers ? "debug files come from the servers in DEBUGINFOD_URLS"
                      : "only the C library's exported functions have names");
    if (has_servers && !dlopen("libdebuginfod.so.1", RTLD_LAZY))
        add(findings, "debuginfod", VERDICT_LIMITED, "install libdebuginfod1",
            "DEBUGINFOD_URLS is set, but the library that downloads is missing");
}

static void clear_finding(void *finding)
{
    g_free(((Finding *)finding)->detail);
}

GArray *doctor_examine(void)
{
    GArray *findings = g_array_new(false, false, sizeof(Finding));
    g_array_set_clear_func(findings, clear_finding);
    g_autoptr(GError) timer_error = NULL;
    check_perf(findings, try_timer(&timer_error));
    report_timer(findings, timer_error);
    check_memory_access(findings);
    check_debug_files(findings);
    return findings;
}
