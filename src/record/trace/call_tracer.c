/* Answers the runtime with plans, and keeps stacks whole through the stubs and thunks that it has placed. The calls
 * themselves are zones, which record/events pairs. */
#include "channel/ring_reader.h"
#include "channel/trace/frames.h"
#include "format/notes.h"
#include "record/trace/mismatch.h"
#include "record/trace/patcher.h"
#include "record/trace/planner.h"
#include "stacks/live_process.h"
#include "tables/events.h"
#include "util/failure.h"
#include "util/units.h"

#define NOTABLE_DELAY_NS (20 * NS_PER_MS)

typedef struct CallTracer {
    Session *session;
    Planner planner;
} CallTracer;

typedef struct TracedProcess {
    pid_t pid;
    uint64_t thunks;
    GArray *plans;   /* of PlacedPlan */
    GArray *callers; /* by thunk */
} TracedProcess;

static bool is_in_thunk(const TracedProcess *process, uint64_t address)
{
    return address - process->thunks < (uint64_t)THUNK_COUNT * THUNK_BYTES;
}

static const PlacedPlan *plan_at(const TracedProcess *process, uint64_t address)
{
    for (guint i = 0; i < process->plans->len; i++)
        if (plan_stub_at(&g_array_index(process->plans, PlacedPlan, i), address))
            return &g_array_index(process->plans, PlacedPlan, i);
    return NULL;
}

/* A look at a blocked thread can come before the record of its thunk. The thunk's push says where to read. */
static uint64_t caller_of(const TracedProcess *process, uint64_t index)
{
    enum { DISPLACEMENT_END = 14 };
    if (index < process->callers->len && g_array_index(process->callers, uint64_t, index))
        return g_array_index(process->callers, uint64_t, index);
    uint64_t end = process->thunks + index * THUNK_BYTES + DISPLACEMENT_END;
    uint32_t distance;
    uint64_t caller = 0;
    if (live_process_read(process->pid, end - sizeof distance, &distance, sizeof distance))
        live_process_read(process->pid, end + distance, &caller, sizeof caller);
    return caller;
}

static bool describe(void *state, const CodeQuestion *question, CodeInfo *info)
{
    const TracedProcess *process = state;
    if (is_in_thunk(process, question->address))
        return trace_describe_thunk(
            caller_of(process, (question->address - process->thunks) / THUNK_BYTES), question,
            info);
    const PlacedPlan *placed = plan_at(process, question->address);
    return placed && trace_describe_stub(placed, question, info);
}

static bool is_own_code(const void *process, uint64_t address)
{
    return is_in_thunk(process, address) || plan_at(process, address);
}

static bool edit(void *process, StackWalk *walk)
{
    raw_stack_drop(&walk->stack, is_own_code, process);
    return false;
}

static void detach(void *state)
{
    TracedProcess *process = state;
    g_array_unref(process->plans);
    g_array_unref(process->callers);
    g_free(process);
}

static const FrameProvider provider = {.detach = detach,
                                       .editor = {.describe = describe, .edit = edit}};

static void answer(CallTracer *tracer, RuntimeEvent *event)
{
    TraceAsk ask;
    cursor_copy(&event->body, &ask, sizeof ask);
    if (ask.is_first)
        resolver_refresh_live(tracer->session->resolver, event->space, event->tid);
    const GArray *mappings = event->space->mappings;
    const ImagePlan *plan = NULL;
    uint64_t start = clock_now_ns();
    for (guint i = 0; i < mappings->len && !plan; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        Image *image = mapping->image;
        if (image && mapping->bias == ask.bias && image->binary && image->binary->is_native &&
            !image->is_vdso)
            plan = planner_plan(&tracer->planner, image);
    }
    uint64_t delay_ns = clock_now_ns() - start;
    if (ask.is_late && plan && plan->plan && delay_ns >= NOTABLE_DELAY_NS)
        note_warning(tracer->session->writer,
                     "the call that first loaded %s waited %s while kymo planned its patches",
                     plan->targets->image->path, format_amount((double)delay_ns, "ns").text);
    if (!mappings->len)
        note_warning(tracer->session->writer,
                     "a process is not dumpable or is another user's, so kymo cannot see what to "
                     "trace in it; record it as root");
    ring_answer(event->ring, plan && plan->plan ? (uint32_t)plan->segment + 2 : 1);
}

static void warn_of_outcome(Writer *writer, const ImagePlan *plan, const TracePlacement *placement)
{
    static const char *const reasons[PLAN_OUTCOME_COUNT] = {
        [PLAN_UNREADABLE] = "the process has changed its user, or may not use shared memory",
        [PLAN_NO_ROOM] = "there is no free address space near it; check 'ulimit -v'",
        [PLAN_UNWRITABLE] =
            "its code may not be written, as under SELinux or MemoryDenyWriteExecute",
        [PLAN_SHADOW_STACK] =
            "the process has a shadow stack; run it with GLIBC_TUNABLES=glibc.cpu.hwcaps=-SHSTK",
    };
    const char *path = plan->targets->image->path;
    if (reasons[placement->outcome] && plan->plan->stubs[0].role != ROLE_LOADER)
        note_warning(writer, "%s is not traced, since %s", path, reasons[placement->outcome]);
    if (placement->changed_sites)
        note_warning(writer,
                     "some of %s is not traced, since a debugger or another tool has changed its "
                     "code; record it without that",
                     path);
}

static void take_placement(CallTracer *tracer, RuntimeEvent *event)
{
    TracePlacement placement;
    cursor_copy(&event->body, &placement, sizeof placement);
    /* No sample is read until this has returned. */
    if (placement.is_awaited)
        ring_answer(event->ring, 1);
    const ImagePlan *plan = planner_find(&tracer->planner, placement.segment);
    if (!plan || placement.outcome >= PLAN_OUTCOME_COUNT)
        return;
    warn_of_outcome(tracer->session->writer, plan, &placement);
    Attachments *attachments = event->space->attachments;
    TracedProcess *process = attachments_find(attachments, &provider);
    if (!process) {
        process = g_new(TracedProcess, 1);
        *process = (TracedProcess){event->pid, placement.thunks,
                                   g_array_new(false, false, sizeof(PlacedPlan)),
                                   g_array_new(false, true, sizeof(uint64_t))};
        provider_set_attach(resolver_providers(tracer->session->resolver), attachments, &provider,
                            process);
    }
    if (placement.outcome == PLAN_PLACED)
        g_array_append_vals(process->plans,
                            &(PlacedPlan){plan->plan, placement.address, placement.bias}, 1);
    for (guint i = process->plans->len; placement.outcome == PLAN_REMOVED && i-- > 0;)
        if (g_array_index(process->plans, PlacedPlan, i).address == placement.address)
            g_array_remove_index_fast(process->plans, i);
}

static void take_thunk(RuntimeEvent *event)
{
    TraceThunk thunk;
    cursor_copy(&event->body, &thunk, sizeof thunk);
    TracedProcess *process = attachments_find(event->space->attachments, &provider);
    if (!process || thunk.index >= THUNK_COUNT)
        return;
    g_array_set_size(process->callers, MAX(process->callers->len, (guint)thunk.index + 1));
    g_array_index(process->callers, uint64_t, thunk.index) = thunk.caller;
}

static void take_miss(Writer *writer, uint64_t miss)
{
    static const char *const reasons[CALL_MISS_COUNT] = {
        [MISS_GENERATED_CALLER] =
            "they come from generated code, which may depend on its return addresses",
        [MISS_NO_THUNK] = "they come from more than 32,768 places; trace fewer functions",
        [MISS_IN_HANDLER] =
            "they are in a signal handler that interrupted the tracer or was short of stack",
    };
    if (miss < CALL_MISS_COUNT)
        note_warning(writer, "some traced calls are not counted, since %s", reasons[miss]);
}

static void take(void *state, RuntimeEvent *event)
{
    CallTracer *tracer = state;
    if (event->kind == RECORD_TRACE_ASK)
        answer(tracer, event);
    else if (event->kind == RECORD_TRACE_PLACED)
        take_placement(tracer, event);
    else if (event->kind == RECORD_TRACE_THUNK)
        take_thunk(event);
    else if (event->kind == RECORD_TRACE_MISS)
        take_miss(tracer->session->writer, cursor_u64(&event->body));
    else
        probe_tables_take(tracer->planner.probes, event);
}

static SourceNeed need(const Session *session)
{
    return session->options->trace_patterns ? NEED_PRELOAD : NEED_NOTHING;
}

static bool check(const Session *session, GError **error)
{
    const char *problem = patcher_problem();
    return problem ? fail(error, "--trace cannot be used: %s", problem)
                   : patterns_check(session->options->trace_patterns,
                                    session->options->target.command, error);
}

static void *open_tracer(Session *session, ChannelSettings *settings)
{
    (void)settings;
    const RecordOptions *options = session->options;
    CallTracer tracer = {session, planner_new(session->writer, options->trace_patterns)};
    provider_set_add(resolver_providers(session->resolver), &provider, NULL);
    writer_table(session->writer, &zones_table);
    session->has_zones = true;
    g_autoptr(GString) patterns = g_string_new(NULL);
    for (guint i = 0; i < options->trace_patterns->len; i++)
        g_string_append_printf(patterns, "%s%s", i ? " " : "",
                               (char *)options->trace_patterns->pdata[i]);
    note_setting(session->writer, "trace", "%s", patterns->str);
    if (options->trace_threshold_ns) {
        writer_table(session->writer, &zone_sums_table);
        note_setting(session->writer, "trace_threshold_ns", "%" G_GUINT64_FORMAT,
                     options->trace_threshold_ns);
    }
    return g_memdup2(&tracer, sizeof tracer);
}

/* The plans go now, so a process that outlives this must not lead to them. */
static void forget_plans(Session *session)
{
    g_autoptr(GList) processes = tasks_processes(session->tasks);
    for (GList *link = processes; link; link = link->next) {
        TracedProcess *process =
            attachments_find(((Process *)link->data)->space->attachments, &provider);
        if (process)
            g_array_set_size(process->plans, 0);
    }
}

static void close_tracer(void *state)
{
    CallTracer *tracer = state;
    forget_plans(tracer->session);
    provider_set_remove(resolver_providers(tracer->session->resolver), &provider);
    planner_finish(&tracer->planner);
    g_free(tracer);
}

const RuntimeHandler call_tracer_handler = {
    .subject = "traced calls",
    .first_kind = RECORD_TRACE_ASK,
    .last_kind = RECORD_TRACE_PROBE,
    .need = need,
    .option = "--trace",
    .check = check,
    .open = open_tracer,
    .take = take,
    .close = close_tracer,
    .provides_frames = true,
};
