/* Reads a blocked thread's registers and stack, and makes sure that it stood still meanwhile. */
#include "record/wait_look.h"

#include "base/clock.h"
#include "record/java_tracer.h"
#include "record/openmp_tracer.h"
#include "record/wait_causes.h"
#include "resolve/frame_search.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>

#define UNSTOPPED_NS (300 * NS_PER_US)

enum { FIRST_COPY_BYTES = 4 << 10, FURTHER_COPY_BYTES = 16 << 10 };

/* The part of a stack that lies past the first copy, which is read as the walk needs it. */
typedef struct FurtherStack {
    pid_t tid;
    StackMemory window;
    uint8_t bytes[FURTHER_COPY_BYTES];
} FurtherStack;

void looker_close(Looker *looker)
{
    task_file_close(&looker->schedstat);
    task_file_close(&looker->syscall);
    task_file_close(&looker->stat);
}

static bool read_file(const Looker *looker, TaskFile *file, const char *name,
                      char text[TASK_FILE_BYTES])
{
    return task_file_read(file, looker->thread->process->pid, looker->thread->tid, name, text);
}

static bool read_times(Looker *looker, SchedulerTimes *times)
{
    char text[TASK_FILE_BYTES];
    if (!read_file(looker, &looker->schedstat, "schedstat", text))
        return false;
    char *at = text;
    times->run_ns = strtoull(at, &at, 10);
    times->queue_ns = strtoull(at, &at, 10);
    times->slices = strtoull(at, &at, 10);
    return true;
}

bool looker_read_times(Looker *looker)
{
    return read_times(looker, &looker->times);
}

bool looker_read_switches(const Looker *looker, SwitchCounts *counts)
{
    char text[TASK_FILE_BYTES];
    TaskFile file = {0};
    bool is_read = read_file(looker, &file, "status", text);
    task_file_close(&file);
    if (is_read)
        *counts = (SwitchCounts){task_text_value(text, "voluntary_ctxt_switches:"),
                                 task_text_value(text, "nonvoluntary_ctxt_switches:")};
    return is_read;
}

static bool has_stood_still(Looker *looker)
{
    SchedulerTimes now;
    return read_times(looker, &now) && now.slices == looker->times.slices;
}

static bool read_further(void *context, uint64_t address, uint64_t *word)
{
    FurtherStack *further = context;
    if (!stack_memory_holds(&further->window, address)) {
        /* Saved registers lie just below the return address, which is read first. */
        uint64_t start = address & ~(uint64_t)4095;
        size_t size = live_process_read(further->tid, start, further->bytes, FURTHER_COPY_BYTES);
        further->window = (StackMemory){start, size, further->bytes};
    }
    return stack_memory_read(&further->window, address, word);
}

static uint32_t unwind_once(const Looker *looker, RawSample sample)
{
    Thread *thread = looker->thread;
    AddressSpace *space = thread->process->space;
    frame_search_recover(space, &sample.registers, &sample.stack);
    return resolver_unwind(looker->session->resolver, space, thread->stacks, &sample);
}

/* Without perf, nothing tells of a library that was loaded and has had no sample. */
static uint32_t unwind(Looker *looker, RawSample sample)
{
    Resolver *resolver = looker->session->resolver;
    uint64_t truncated = resolver_counts(resolver)->truncated;
    uint32_t stack = unwind_once(looker, sample);
    if (looker->session->sampler == SAMPLER_PERF ||
        resolver_counts(resolver)->truncated == truncated || stack == looker->hopeless_stack)
        return stack;
    resolver_map_live(resolver, looker->thread->process->space);
    return looker->hopeless_stack = unwind_once(looker, sample);
}

/* Returns 0 if the thread has moved, since its stack may then be a mixture of two. */
static uint32_t walk_stack(Looker *looker, const BlockedCall *call, uint64_t time)
{
    Thread *thread = looker->thread;
    uint8_t copy[FIRST_COPY_BYTES];
    size_t size = live_process_read(thread->tid, call->sp, copy, sizeof copy);
    if (!has_stood_still(looker))
        return 0;
    FurtherStack further;
    further.tid = thread->tid;
    further.window = (StackMemory){0};
    RawSample sample = {time,
                        thread->tid,
                        blocked_call_registers(call),
                        {call->sp, size, copy, read_further, &further}};
    uint32_t stack = unwind(looker, sample);
    if (looker->session->java)
        stack = java_complete_wait(looker->session->java, thread->id, stack);
    if (looker->session->openmp)
        stack = openmp_place_stack(looker->session->openmp, thread->id, stack);
    return !further.window.bytes || has_stood_still(looker) ? stack : 0;
}

static WaitSite *find_site(Looker *looker, const BlockedCall *call)
{
    for (WaitSite *site = looker->sites; site < looker->sites + REMEMBERED_SITES; site++)
        if (site->sp == call->sp && site->pc == call->pc)
            return site;
    return NULL;
}

static WaitState cause_of(const Looker *looker, const BlockedCall *call, const WaitSite *site)
{
    const Thread *thread = looker->thread;
    /* A timed call that was stopped goes on under this number. */
    if (call->number == SYS_restart_syscall && site)
        return site->place.state;
    /* A 32-bit program numbers its calls in another way. */
    const Mapping *mapping = address_space_find(thread->process->space, call->pc);
    if (call->number >= 0 && mapping && mapping->image && mapping->image->binary &&
        !mapping->image->binary->is_native)
        return WAIT_OTHER;
    return blocked_call_cause(call, thread->process->pid, thread->tid);
}

static WaitPlace place_of(Looker *looker, const BlockedCall *call, uint64_t time)
{
    Thread *thread = looker->thread;
    WaitSite *site = find_site(looker, call);
    WaitPlace place = {walk_stack(looker, call, time), cause_of(looker, call, site)};
    if (place.stack) {
        bool is_ambiguous = site && (site->is_ambiguous || site->place.stack != place.stack);
        site = site ? site : &looker->sites[looker->site_count++ % REMEMBERED_SITES];
        *site = (WaitSite){call->sp, call->pc, place, is_ambiguous};
    } else if (site && !site->is_ambiguous) {
        place.stack = site->place.stack;
    } else {
        place.stack = resolver_intern(looker->session->resolver, thread->process->space,
                                      thread->stacks, &call->pc, 1, false, time);
    }
    return place;
}

bool looker_find_wait(Looker *looker, WaitPlace *place, uint64_t *time)
{
    Session *session = looker->session;
    char text[TASK_FILE_BYTES];
    BlockedCall call;
    bool is_read = read_file(looker, &looker->syscall, "syscall", text);
    if (is_read ? !blocked_call_parse(text, &call) : errno != EACCES && errno != EPERM)
        return false;
    *time = clock_now_ns();
    if (is_read)
        *place = place_of(looker, &call, *time);
    Process *process = looker->thread->process;
    tasks_note_command(session->tasks, process, *time);
    Unstopped *unstopped = looker->unstopped;
    if (is_read && unstopped->pid == process->pid && *time < unstopped->time + UNSTOPPED_NS)
        return true;

    read_file(looker, &looker->stat, "stat", text);
    char state = *task_stat_field(text, STAT_STATE);
    if (!is_read) {
        /* A thread that is exiting has no memory left, and is closed to everyone. */
        if (state == 'R' || !task_stat_number(text, STAT_VIRTUAL_BYTES))
            return false;
        looker->was_refused = true;
        *place = (WaitPlace){resolver_label(session->resolver, 0, NAME_UNKNOWN), WAIT_UNKNOWN};
    }
    if (g_ascii_tolower(state) != 't')
        *unstopped = (Unstopped){process->pid, *time};
    else if (has_stood_still(looker))
        place->state = WAIT_STOPPED;
    return true;
}
