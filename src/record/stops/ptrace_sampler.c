/* The ptrace sampler. It samples what perf and the timer cannot reach, by stopping a thread for a
 * moment. This file turns the stops into samples, and keeps their cost within a budget. */
#include "channel/records.h"
#include "format/notes.h"
#include "record/session/machine.h"
#include "record/stops/stop_plan.h"
#include "record/stops/stopped_thread.h"
#include "unwind/resumed_call.h"
#include "util/failure.h"

#include <errno.h>

#define PLAN_REST_NS (3 * NS_PER_MS)
#define BUDGET_REST_NS (50 * NS_PER_MS)
#define MAPS_REST_NS (50 * NS_PER_MS)
#define BUDGET_SHARE 0.06 /* of a processor, for every eight */
#define MOST_STRETCH 64

enum { PLAN_REST_FACTOR = 400, MAPS_REST_FACTOR = 400, MOST_COPY_BYTES = 1 << 20 };

typedef struct PtraceSampler {
    StopPlanner planner;
    GHashTable *plans; /* by tid */
    double budget;
    uint64_t plan_time;
    uint64_t budget_time;
    StopCosts costs; /* as of then */
} PtraceSampler;

static ThreadPlan *plan_of(const PtraceSampler *sampler, pid_t tid)
{
    return g_hash_table_lookup(sampler->plans, GINT_TO_POINTER(tid));
}

/* Without perf, nothing tells of a library that was loaded or replaced. */
static bool refresh_maps(Session *session, const Thread *thread, uint64_t time, bool has_missed)
{
    AddressSpace *space = thread->process->space;
    uint64_t rest_ns = MAX(MAPS_REST_NS, space->refresh_cost_ns * MAPS_REST_FACTOR);
    if (has_missed)
        rest_ns = space->has_missed_in_vain ? space->refresh_cost_ns * MAPS_REST_FACTOR / 4 : 0;
    if (session->has_switches || (rest_ns && time < space->refresh_time + rest_ns))
        return false;
    space->refresh_time = clock_now_ns();
    /* On a full machine, the wall time is mostly a wait for the processor. */
    uint64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    bool is_changed = resolver_refresh_live(session->resolver, space, thread->tid);
    uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    space->refresh_cost_ns = is_changed ? 0 : MIN(cost_ns, 5 * NS_PER_MS);
    space->has_missed_in_vain = has_missed && !is_changed;
    return is_changed;
}

static uint32_t unwind(Session *session, ThreadPlan *plan, const Stop *stop)
{
    Thread *thread = plan->thread;
    RawSample raw = {thread->tid,
                     stop->registers,
                     {stop->registers.value[REGISTER_SP], stop->stack_bytes, stop->stack,
                      stop->windows ? stack_windows_read : NULL, stop->windows}};
    raw.stack.saved = stop->windows && stop->windows->has_saved ? stop->windows->saved : NULL;
    resumed_call_leave_copy(&raw.stack, &raw.registers);
    StackOrigin origin = thread_origin(thread, stop->time, WALK_COPY);
    refresh_maps(session, thread, stop->time,
                 !address_space_find(origin.space, raw.registers.value[REGISTER_PC]));
    ResolverCounts before = *resolver_counts(session->resolver);
    uint32_t stack = resolver_unwind(session->resolver, &origin, &raw).id;
    const ResolverCounts *after = resolver_counts(session->resolver);
    if (after->overran != before.overran && stop->stack_bytes == plan->copy_bytes)
        plan->copy_bytes = MIN(2 * plan->copy_bytes, MOST_COPY_BYTES);
    if (after->truncated != before.truncated && refresh_maps(session, thread, stop->time, true))
        stack = resolver_unwind(session->resolver, &origin, &raw).id;
    return stack;
}

static void take_stop(PtraceSampler *sampler, const Stop *stop)
{
    Session *session = sampler->planner.session;
    observers_before_sample(&session->observers, stop->time);
    ThreadPlan *plan = plan_of(sampler, stop->tid);
    if (!plan || plan->thread->id != stop->thread)
        return;
    Thread *thread = plan->thread;
    if (stop->refusal) {
        thread_plan_add_refusal(plan, stop->refusal, stop->time);
        return;
    }
    if (!thread->process->account.stack_start)
        thread->process->account.stack_start = stop->stack_start;
    /* The process is running another program by now. */
    if (!session->has_switches && stop->stack_start != thread->process->account.stack_start) {
        session->has_task_news = true;
        return;
    }
    bool is_in_kernel = stop->call != IN_PROGRAM;
    bool is_for_caller = is_in_kernel && !session->sees_kernel;
    if (session->is_paused || (session->has_switches && !is_for_caller &&
                               !thread->account.lack_time && !thread->account.is_probed))
        return;
    StackWriter *stacks = resolver_stack_writer(session->resolver);
    stack_writer_lease(stacks, true);
    uint32_t program_stack = unwind(session, plan, stop);
    uint32_t stack =
        is_in_kernel ? session_label_kernel(session, program_stack, stop->call) : program_stack;
    stack_writer_lease(stacks, false);
    ClockSample sample = {SAMPLED_BY_PTRACE, stop->cpu,       stop->time,    stack,
                          program_stack,     stop->weight_ns, stop->clock_ns};
    thread_plan_add_stop(&sampler->planner, plan, stop->time, program_stack);
    if (thread->account.is_timed && thread->account.is_probed)
        return;
    if (session->has_switches) {
        sample.weight_ns *= 4;
        (is_for_caller ? ledger_add_kernel_sample : ledger_add_stop)(session->ledger, thread,
                                                                     sample);
        return;
    }
    ledger_add_clock_sample(session->ledger, thread, sample);
    if (!session->has_timers)
        observers_sampled(&session->observers,
                          &(CpuSample){thread, stop->time, program_stack, stop->weight_ns,
                                       SAMPLED_BY_PTRACE, .is_in_kernel = is_in_kernel});
}

static void keep_budget(PtraceSampler *sampler, uint64_t time)
{
    StopPlanner *planner = &sampler->planner;
    StopCosts costs = stop_pool_costs(planner->pool);
    double share =
        (double)(costs.cpu_ns - sampler->costs.cpu_ns) / (double)(time - sampler->budget_time);
    planner->stretch =
        CLAMP(planner->stretch * CLAMP(share / sampler->budget, 0.8, 1.5), 1, MOST_STRETCH);
    planner->session->may_miss_stop |= costs.tries != sampler->costs.tries;
    sampler->costs = costs;
    sampler->budget_time = time;
}

static void make_plans(PtraceSampler *sampler, uint64_t time)
{
    uint64_t start = clock_now_ns();
    sampler->planner.thread_count = g_hash_table_size(sampler->plans);
    GHashTableIter plans;
    g_hash_table_iter_init(&plans, sampler->plans);
    for (void *plan; g_hash_table_iter_next(&plans, NULL, &plan);)
        thread_plan_update(&sampler->planner, plan, time);
    uint64_t cost_ns = MIN(clock_now_ns() - start, sampler->planner.thread_count * NS_PER_US / 5);
    sampler->plan_time = time + MAX(PLAN_REST_NS, cost_ns * PLAN_REST_FACTOR);
}

static void drain(void *state, uint64_t time)
{
    PtraceSampler *sampler = state;
    for (Stop *stop; (stop = stop_pool_take(sampler->planner.pool, time)); g_free(stop))
        take_stop(sampler, stop);
    if (time >= sampler->budget_time + BUDGET_REST_NS)
        keep_budget(sampler, time);
    if (time < sampler->plan_time)
        return;
    /* The plans go by the ticks up to now. */
    observers_before_sample(&sampler->planner.session->observers, time);
    make_plans(sampler, time);
}

static void read_clock(Thread *thread)
{
    char text[TASK_FILE_BYTES];
    if (task_file_read_once(thread->process->pid, thread->tid, "schedstat", text))
        thread->account.clock_ns = MAX(thread->account.clock_ns, scheduler_times_of(text).run_ns);
}

static void settle(void *state, uint64_t time)
{
    PtraceSampler *sampler = state;
    const Session *session = sampler->planner.session;
    GHashTableIter plans;
    g_hash_table_iter_init(&plans, sampler->plans);
    for (void *value; !session->has_switches && g_hash_table_iter_next(&plans, NULL, &value);) {
        ThreadPlan *plan = value;
        if (session->is_pausing && plan->counts_stops)
            read_clock(plan->thread);
        thread_plan_settle(&sampler->planner, plan, time, session->is_pausing);
    }
}

static void stopping(void *state, bool is_stopping)
{
    stop_pool_suspend(((PtraceSampler *)state)->planner.pool, is_stopping);
}

static void on_sample(void *state, const CpuSample *sample)
{
    PtraceSampler *sampler = state;
    ThreadPlan *plan =
        sample->sampler == SAMPLED_BY_TIMER ? plan_of(sampler, sample->thread->tid) : NULL;
    if (plan)
        thread_plan_add_tick(&sampler->planner, plan, sample);
}

static void thread_began(void *state, Thread *thread, uint64_t time)
{
    (void)time;
    PtraceSampler *sampler = state;
    g_hash_table_insert(sampler->plans, GINT_TO_POINTER(thread->tid),
                        g_memdup2(&(ThreadPlan){thread}, sizeof(ThreadPlan)));
    thread->account.may_be_stopped = !sampler->planner.refusal;
    /* The finder drains later, so this is the time to start on a program that has no timer. */
    if (!sampler->planner.session->has_switches && !sampler->planner.session->has_timers)
        session_drain_within(sampler->planner.session, NS_PER_MS);
}

static void thread_ending(void *state, Thread *thread, uint64_t time)
{
    PtraceSampler *sampler = state;
    ThreadPlan *plan = plan_of(sampler, thread->tid);
    if (!sampler->planner.session->has_switches)
        thread_plan_settle(&sampler->planner, plan, time, true);
    thread_plan_clear(&sampler->planner, plan);
    g_hash_table_remove(sampler->plans, GINT_TO_POINTER(thread->tid));
}

/* Without perf, a process that may not be traced gives nothing but its totals. */
static bool check_access(void *state, GError **error)
{
    const Session *session = ((PtraceSampler *)state)->planner.session;
    if (session->has_switches || !session->attached)
        return true;
    for (guint i = 0; i < session->attached->len; i++)
        if (!live_process_read(id_at(session->attached, i), 0, &(char){0}, 1) && errno != EPERM)
            return true;
    long scope = machine_setting("kernel/yama/ptrace_scope", 0);
    return fail(error, "cannot attach to process %d without perf: %s; record it as root%s",
                session->root_pid,
                scope
                    ? "kernel.yama.ptrace_scope lets no one trace a process that is not their child"
                    : "it is set-uid, another user's or not dumpable, or ptrace is refused",
                scope ? ", or set that to 0" : "");
}

static void *open_sampler(Session *session, GError **error)
{
    const RecordOptions *options = session->options;
    bool is_needed = !session->has_switches && !options->omits_cpu &&
                     (options->sampler == SAMPLER_PTRACE || target_is_running(&options->target));
    if (is_needed && !stops_are_harmless) {
        fail(error,
             "the ptrace sampler would disturb a program's calls on this architecture, so this "
             "needs perf; see 'kymo doctor'");
        return NULL;
    }
    Refusal refusal = stops_are_harmless ? REFUSAL_NONE : REFUSAL_ARCHITECTURE;
    if (options->omits_cpu || options->sampler == SAMPLER_TIMER)
        refusal = REFUSAL_UNWANTED;
    PtraceSampler *sampler = g_new(PtraceSampler, 1);
    *sampler = (PtraceSampler){{session, stop_pool_new(), machine_tick_ns(), refusal, .stretch = 1},
                               g_hash_table_new_full(NULL, NULL, NULL, g_free),
                               BUDGET_SHARE * MAX(1, g_get_num_processors() / 8.0),
                               .budget_time = clock_now_ns()};
    /* It comes before the ledger, which would take a refused thread's time for that of a brief one. */
    tasks_observe_first(session->tasks, (TaskObserver){.thread_began = thread_began,
                                                       .thread_ending = thread_ending,
                                                       .context = sampler});
    observers_add(&session->observers, (CpuObserver){.sampled = on_sample, .context = sampler});
    if (session->has_switches)
        return sampler;
    ledger_use_clocks(session->ledger);
    note_setting(session->writer, "sampler", options->omits_cpu ? "none" : "ptrace");
    return sampler;
}

static void close_sampler(void *state)
{
    PtraceSampler *sampler = state;
    Session *session = sampler->planner.session;
    g_autoptr(GList) plans = g_hash_table_get_values(sampler->plans);
    for (GList *link = plans; link; link = link->next)
        thread_plan_clear(&sampler->planner, link->data);
    stop_pool_free(sampler->planner.pool);
    tasks_stop_observing(session->tasks, sampler);
    observers_remove(&session->observers, sampler);
    g_hash_table_unref(sampler->plans);
    g_free(sampler);
}

const Source ptrace_sampler_source = {
    .open = open_sampler,
    .start = check_access,
    .drain = drain,
    .settle = settle,
    .stopping = stopping,
    .close = close_sampler,
};
