/* Reads a blocked thread's registers and stack, and makes sure that it stood still meanwhile. */
#include "record/waits/wait_look.h"

#include "base/clock.h"
#include "record/waits/wait_causes.h"
#include "stacks/frame_search.h"
#include "stacks/kernel_frames.h"
#include "stacks/live_memory.h"
#include "unwind/resumed_call.h"

#include <errno.h>
#include <sys/syscall.h>

#define UNSTOPPED_NS (300 * NS_PER_US)

enum { FIRST_COPY_BYTES = 4 << 10 };

void inspector_close(ThreadInspector *inspector)
{
    task_file_close(&inspector->schedstat);
    task_file_close(&inspector->syscall);
    task_file_close(&inspector->stat);
    task_file_close(&inspector->kernel_stack);
}

static bool read_file(const ThreadInspector *inspector, TaskFile *file, const char *name,
                      char text[TASK_FILE_BYTES])
{
    return task_file_read(file, inspector->thread->process->pid, inspector->thread->tid, name,
                          text);
}

static bool read_times(ThreadInspector *inspector, SchedulerTimes *times)
{
    char text[TASK_FILE_BYTES];
    if (!read_file(inspector, &inspector->schedstat, "schedstat", text))
        return false;
    *times = scheduler_times_of(text);
    return true;
}

bool inspector_read_times(ThreadInspector *inspector)
{
    return read_times(inspector, &inspector->times);
}

bool inspector_read_switches(const ThreadInspector *inspector, SwitchCounts *counts)
{
    char text[TASK_FILE_BYTES];
    const Thread *thread = inspector->thread;
    bool is_read = task_file_read_once(thread->process->pid, thread->tid, "status", text);
    if (is_read)
        *counts = (SwitchCounts){task_text_value(text, "voluntary_ctxt_switches:"),
                                 task_text_value(text, "nonvoluntary_ctxt_switches:")};
    return is_read;
}

static bool has_stood_still(ThreadInspector *inspector)
{
    SchedulerTimes now;
    return read_times(inspector, &now) && now.slices == inspector->times.slices;
}

static ResolvedStack unwind_once(Resolver *resolver, const StackOrigin *origin, RawSample sample)
{
    frame_search_recover(origin->space, &sample.registers, &sample.stack);
    return resolver_unwind(resolver, origin, &sample);
}

/* Without perf, nothing tells of a library that was loaded and has had no sample. */
static ResolvedStack unwind(ThreadInspector *inspector, const StackOrigin *origin, RawSample sample)
{
    Resolver *resolver = inspector->session->resolver;
    uint64_t truncated = resolver_counts(resolver)->truncated;
    ResolvedStack stack = unwind_once(resolver, origin, sample);
    if (inspector->session->has_switches || resolver_counts(resolver)->truncated == truncated ||
        stack.id == inspector->hopeless_stack)
        return stack;
    if (resolver_refresh_live(resolver, origin->space, inspector->thread->tid))
        stack = unwind_once(resolver, origin, sample);
    inspector->hopeless_stack = stack.id;
    return stack;
}

/* Returns no stack if the thread has moved, since its stack may then be a mixture of two. */
static ResolvedStack walk_stack(ThreadInspector *inspector, const StackOrigin *origin,
                                const BlockedCall *call)
{
    pid_t tid = inspector->thread->tid;
    uint8_t copy[FIRST_COPY_BYTES];
    size_t size = live_process_read(tid, call->sp, copy, sizeof copy);
    if (!has_stood_still(inspector))
        return (ResolvedStack){0};
    LiveMemory further;
    live_memory_begin(&further, tid, call->sp);
    RawSample sample = {
        tid, blocked_call_registers(call), {call->sp, size, copy, live_memory_read, &further}};
    resumed_call_leave_copy(&sample.stack, &sample.registers);
    ResolvedStack stack = unwind(inspector, origin, sample);
    return !further.is_used || has_stood_still(inspector) ? stack : (ResolvedStack){0};
}

static WaitSite *find_site(ThreadInspector *inspector, const BlockedCall *call)
{
    for (WaitSite *site = inspector->sites; site < inspector->sites + REMEMBERED_SITES; site++)
        if (site->sp == call->sp && site->pc == call->pc)
            return site;
    return NULL;
}

static WaitState cause_of(const ThreadInspector *inspector, const BlockedCall *call,
                          const WaitSite *site)
{
    const Thread *thread = inspector->thread;
    /* A timed call that was stopped goes on under this number. */
    if (call->number == SYS_restart_syscall && site)
        return site->state;
    /* A 32-bit program numbers its calls in another way. */
    const Mapping *mapping = address_space_find(thread->process->space, call->pc);
    if (call->number >= 0 && mapping && mapping->image && mapping->image->binary &&
        !mapping->image->binary->is_native)
        return WAIT_OTHER;
    return blocked_call_cause(call, thread->process->pid, thread->tid);
}

/* Root may read a blocked thread's kernel stack. A line is "[<0>] FUNCTION+OFFSET/SIZE [MODULE]". */
static uint32_t push_kernel(ThreadInspector *inspector, uint32_t stack)
{
    Session *session = inspector->session;
    char text[TASK_FILE_BYTES];
    if (!session->kernel_frames || inspector->hides_kernel)
        return stack;
    if (!read_file(inspector, &inspector->kernel_stack, "stack", text)) {
        inspector->hides_kernel = errno == EACCES || errno == ENOENT;
        return stack;
    }
    if (!has_stood_still(inspector))
        return stack;
    stack = resolver_label(session->resolver, stack, NAME_KERNEL);
    for (char *line; (line = g_strrstr(text, "] ")) && line > text; *line = '\0') {
        char *function = line + strlen("] ");
        char *module = strstr(function, " [");
        function[strcspn(function, "+\n")] = '\0';
        if (module)
            module[strcspn(module, "]")] = '\0';
        uint32_t frame =
            kernel_frames_named(session->kernel_frames, function, module ? module + 2 : NULL);
        stack = stack_writer_push(resolver_stack_writer(session->resolver), stack, frame);
    }
    return stack;
}

static WaitPlace place_of(ThreadInspector *inspector, const BlockedCall *call, uint64_t time)
{
    Resolver *resolver = inspector->session->resolver;
    StackOrigin origin = thread_origin(inspector->thread, time, WALK_STILL_THREAD);
    WaitSite *site = find_site(inspector, call);
    ResolvedStack stack = walk_stack(inspector, &origin, call);
    WaitPlace place = {stack.id, cause_of(inspector, call, site)};
    if (stack.id) {
        bool is_ambiguous = site && site->stack != stack.reusable;
        site = site ? site : &inspector->sites[inspector->site_count++ % REMEMBERED_SITES];
        *site = (WaitSite){call->sp, call->pc, place.state, is_ambiguous ? 0 : stack.reusable};
    } else if (site && site->stack) {
        place.stack = resolver_place(resolver, &origin, site->stack);
    } else {
        RawStack leaf = {&(RawFrame){call->pc}, .count = 1, .end = STACK_CUT};
        place.stack = resolver_intern(resolver, &origin, &leaf);
    }
    place.stack = push_kernel(inspector, place.stack);
    return place;
}

bool inspector_find_wait(ThreadInspector *inspector, WaitPlace *place, uint64_t *time)
{
    Session *session = inspector->session;
    char text[TASK_FILE_BYTES];
    BlockedCall call;
    bool is_read = read_file(inspector, &inspector->syscall, "syscall", text);
    if (is_read ? !blocked_call_parse(text, &call) : errno != EACCES && errno != EPERM)
        return false;
    Process *process = inspector->thread->process;
    /* A provider places a stack by what the thread told last, which the next drain will bring. */
    if (process->space->attachments->places &&
        observers_lag_behind(&session->observers, inspector->thread))
        return false;
    *time = clock_now_ns();
    if (is_read)
        *place = place_of(inspector, &call, *time);
    tasks_note_command(session->tasks, process, *time);
    Unstopped *unstopped = inspector->unstopped;
    if (is_read && unstopped->pid == process->pid && *time < unstopped->time + UNSTOPPED_NS)
        return true;

    read_file(inspector, &inspector->stat, "stat", text);
    char state = *task_stat_field(text, STAT_STATE);
    if (!is_read) {
        /* A thread that is exiting has no memory left, and is closed to everyone. */
        if (state == 'R' || !task_stat_number(text, STAT_VIRTUAL_BYTES))
            return false;
        inspector->was_refused = true;
        *place = (WaitPlace){resolver_label(session->resolver, 0, NAME_UNKNOWN), WAIT_UNKNOWN};
    }
    if (g_ascii_tolower(state) != 't')
        *unstopped = (Unstopped){process->pid, *time};
    else if (has_stood_still(inspector))
        place->state = WAIT_STOPPED;
    return true;
}
