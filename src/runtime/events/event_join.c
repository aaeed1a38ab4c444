/* Joins a linked program to its recorder, or gives it a collector of its own. */
#include "base/system_call.h"
#include "runtime/environment.h"
#include "runtime/events/events.h"
#include "runtime/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define COLLECTOR_NAME "kymo-collector"

enum { EXIT_POLL_NS = 200000 };

EventLink event_link;

static const char *variable(const char *name)
{
    const char *value = environment_get(environ, name);
    return value ? value : "";
}

/* The collector is a grandchild, by way of a child that ends without a signal, so the program sees
 * neither. Its standard output is the pipe. */
static void start_detached(char *const *arguments, int ready_fd)
{
    long child = system_call(SYS_clone, 0);
    if (child == 0) {
        if (system_call(SYS_clone, 0) == 0) {
            system_call(SYS_dup3, ready_fd, STDOUT_FILENO, 0);
            system_call(SYS_fcntl, STDOUT_FILENO, F_SETFD, 0);
            system_call(SYS_execve, arguments[0], arguments, (char *[]){NULL});
        }
        system_call(SYS_exit_group, 0);
    }
    while (child > 0 && system_call(SYS_wait4, child, NULL, __WCLONE) == -EINTR)
        continue;
}

/* Returns once the collector has a beacon, or someone has said why not. */
static void start_collector(const char *output)
{
    Dl_info self = {.dli_fname = ""};
    dladdr(&event_link, &self);
    const char *name = strrchr(self.dli_fname, '/');
    char program[PATH_MAX];
    snprintf(program, sizeof program, "%.*s/" COLLECTOR_NAME,
             name ? (int)(name - self.dli_fname) : 0, self.dli_fname);
    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    const char *arguments[] = {
        program,          output, pid, variable("KYMO_BUFFER"), variable("KYMO_OPEN"),
        event_link.kinds, NULL};
    int ready[2];
    char answer = 0;
    if (pipe2(ready, O_CLOEXEC) == 0) {
        start_detached((char *const *)arguments, ready[1]);
        system_call(SYS_close, ready[1]);
        while (system_call(SYS_read, ready[0], &answer, 1) == -EINTR)
            continue;
        system_call(SYS_close, ready[0]);
    }
    if (!answer)
        dprintf(STDERR_FILENO, "kymo: cannot run %s to write %s; running on unrecorded\n", program,
                output);
}

static bool join(int beacon_id)
{
    static char kinds[MAX_KIND_LIST_BYTES];
    snprintf(kinds, sizeof kinds, "%s", variable("KYMO_EVENTS"));
    event_link.kinds = kinds;
    if (beacon_id < 0) {
        const char *output = variable("KYMO_OUTPUT");
        if (strcmp(output, "-") == 0)
            return true;
        start_collector(output);
        beacon_id = beacon_find();
    }
    Beacon *beacon = beacon_attach(beacon_id);
    if (!beacon)
        return false;
    runtime_settings();
    if (!runtime.channel)
        process_join(beacon->channel_id);
    if (!runtime_is_recording() || runtime.channel_id != beacon->channel_id) {
        __atomic_fetch_add(&beacon->unreachable_programs, 1, __ATOMIC_RELAXED);
        return false;
    }
    event_link = (EventLink){beacon, beacon_id, *beacon->kinds ? beacon->kinds : kinds};
    return true;
}

/* Each library that has its own copy of libkymo calls it, from a constructor. */
RUNTIME_EXPORT RuntimeJoin kymo_runtime_join;
const RuntimeCalls *kymo_runtime_join(int beacon_id)
{
    static const RuntimeCalls calls = {event_declare, event_call};
    static bool has_tried;
    static bool has_joined;
    if (!has_tried)
        has_joined = join(beacon_id);
    has_tried = true;
    return has_joined ? &calls : NULL;
}

/* The file is whole by the time that the last of its processes has exited. */
static void await_collector(int status, void *unused)
{
    (void)unused;
    Beacon *beacon = event_link.beacon;
    if (system_call(SYS_getpid) == beacon->root_pid) {
        UsageData usage = usage_so_far();
        beacon->exit_status = status & UINT8_MAX;
        beacon->user_ns = usage.user_ns;
        beacon->system_ns = usage.system_ns;
        __atomic_store_n(&beacon->has_root_exited, true, __ATOMIC_RELEASE);
    }
    if (!beacon->has_root_exited || beacon_users(event_link.beacon_id) > 2) {
        send_request(REQUEST_FLUSH);
        return;
    }
    __atomic_store_n(&beacon->is_last_exiting, true, __ATOMIC_RELEASE);
    channel_ring_doorbell(runtime.channel);
    while (beacon_users(event_link.beacon_id) > 1)
        system_call(SYS_nanosleep, &(struct timespec){.tv_nsec = EXIT_POLL_NS});
}

/* A handler that is added now runs after the destructors of every other library. */
static __attribute__((destructor)) void on_exit_of_program(void)
{
    if (event_link.beacon && event_link.beacon->is_collected && runtime_is_recording())
        on_exit(await_collector, NULL);
}
