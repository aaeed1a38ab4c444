/* The rates of stops, and the warnings for threads that need them and cannot have them. */
#include "record/stops/stop_plan.h"

#include "format/notes.h"

#define USUAL_PERIOD_NS (10 * NS_PER_MS)
#define EAGER_PERIOD_NS (2500 * NS_PER_US)
#define IDLE_PERIOD_NS (40 * NS_PER_MS)
#define PROBE_PERIOD_NS (4 * NS_PER_MS)
#define FIRST_PROBE_NS (12 * NS_PER_MS)
#define RAREST_PROBES_NS (200 * NS_PER_MS)
#define MEMORY_NS (60 * NS_PER_MS)
#define IDLE_NS NS_PER_SECOND
#define NOTABLE_BLIND_NS (20 * NS_PER_MS)
#define NOTABLE_BIASED_NS (300 * NS_PER_MS)
#define LEAST_KERNEL_SHARE 0.08
#define IDLE_DUTY 0.02
#define PART_DUTY 0.75
#define FULL_DUTY 0.9
#define CALM_KERNEL_SHARE 0.3

enum {
    FIRST_SAMPLES = 112,
    EAGER_SAMPLES = 600,
    PROBES_PER_AGE = 4,
    UNCLAIMED_TICKS = 16,
    KEPT_PERIODS = 8,
    CROWD_THREADS = 64,
    FIRST_COPY_BYTES = 12 << 10,
};

typedef struct NewTick {
    uint64_t time;
    StackPath path;
} NewTick;

static const char *const remedies[] = {
    [REFUSAL_TRACED] = "it has a debugger or another tracer; record it without that",
    [REFUSAL_UNREADABLE] = "it is set-uid, another user's or not dumpable; record it as root",
    [REFUSAL_FORBIDDEN] = "kymo may not trace it; 'kymo doctor' tells how to allow that",
    [REFUSAL_32_BIT] = "it is a 32-bit program, which only perf samples; see 'kymo doctor'",
    [REFUSAL_REAL_TIME] =
        "it has real-time priority, which a stop could upset; use --sampler ptrace",
    [REFUSAL_FRAGILE_CALL] =
        "a stop could end one of its calls too soon or late; allow perf, or use --sampler ptrace",
    [REFUSAL_ARCHITECTURE] =
        "on this architecture only perf samples from outside; see 'kymo doctor'",
    [REFUSAL_UNWANTED] = "the timer was asked to run alone; leave out --sampler timer",
};

static bool has_timer(const StopPlanner *planner, const ThreadPlan *plan)
{
    return plan->thread->account.is_timed ||
           (planner->session->has_timers && process_is_entered(plan->thread->process));
}

static uint64_t asked_period_ns(const StopPlanner *planner)
{
    return NS_PER_SECOND / (uint64_t)planner->session->options->rate_hz;
}

static uint64_t tick_gap_ns(const StopPlanner *planner)
{
    return MAX(planner->tick_ns, asked_period_ns(planner));
}

/* A thread's first samples come faster, so that a brief run has enough. They come faster still if it
 * has shown a bias, or runs only a part of the time. */
static uint64_t period_ns_of(const StopPlanner *planner, const ThreadPlan *plan)
{
    uint64_t period_ns = USUAL_PERIOD_NS;
    bool is_eager = plan->sample_count < EAGER_SAMPLES && !planner->session->has_switches;
    if (plan->duty < IDLE_DUTY)
        period_ns = IDLE_PERIOD_NS;
    else if (is_eager && (has_timer(planner, plan) || plan->duty < PART_DUTY))
        period_ns = plan->duty < PART_DUTY / 2 ? EAGER_PERIOD_NS / 3 : EAGER_PERIOD_NS;
    else if (plan->sample_count < FIRST_SAMPLES)
        period_ns = PROBE_PERIOD_NS;
    return (uint64_t)((double)MAX(period_ns, asked_period_ns(planner)) * planner->stretch);
}

static void place_order(StopPlanner *planner, ThreadPlan *plan, uint64_t period_ns, int count)
{
    if (!count && !plan->order.count)
        return;
    const Thread *thread = plan->thread;
    if (!plan->target)
        plan->target = stop_target_new(thread->process->pid, thread->tid, thread->id);
    if (count == ENDLESS_STOPS)
        session_stay_alert(planner->session, plan->time);
    plan->copy_bytes = MAX(plan->copy_bytes, FIRST_COPY_BYTES);
    bool has_other_samples = has_timer(planner, plan) || planner->session->has_switches;
    plan->order = (StopOrder){period_ns,
                              count,
                              plan->copy_bytes,
                              has_other_samples,
                              planner->session->options->sampler != SAMPLER_PTRACE,
                              plan->duty < IDLE_DUTY,
                              count != ENDLESS_STOPS && plan->duty > FULL_DUTY &&
                                  plan->kernel_share < CALM_KERNEL_SHARE,
                              attachments_window_finder(thread->process->space->attachments)};
    stop_pool_order(planner->pool, plan->target, plan->order);
}

/* Returns the CPU time since the last plan. */
static uint64_t measure(const StopPlanner *planner, ThreadPlan *plan, uint64_t time)
{
    const ThreadAccount *account = &plan->thread->account;
    bool has_switches = planner->session->has_switches;
    uint64_t cpu_ns = has_switches ? account->charged_ns : account->clock_ns;
    if (account->is_probed)
        cpu_ns = MAX(plan->cpu_ns, cpu_ns + (uint64_t)MAX(account->unexplained_ns, 0));
    if (!plan->time) {
        bool is_hopeful = planner->thread_count < CROWD_THREADS;
        plan->first_cpu_ns = plan->cpu_ns = has_switches ? cpu_ns : MIN(cpu_ns, account->timed_ns);
        plan->kernel_ns = account->kernel_ns;
        plan->time = plan->tick_time = time;
        plan->run_time = is_hopeful ? time : 0;
        plan->duty = is_hopeful ? 1 : 0;
    }
    uint64_t used_ns = cpu_ns - MIN(cpu_ns, plan->cpu_ns);
    double elapsed_ns = (double)(time - plan->time);
    plan->duty = (plan->duty * MEMORY_NS + (double)used_ns) / (MEMORY_NS + elapsed_ns);
    if (has_switches)
        plan->kernel_share =
            (plan->kernel_share * MEMORY_NS + (double)(account->kernel_ns - plan->kernel_ns)) /
            (double)(MEMORY_NS + used_ns);
    plan->run_time = used_ns ? time : plan->run_time;
    plan->time = time;
    plan->cpu_ns = cpu_ns;
    plan->kernel_ns = account->kernel_ns;
    return used_ns;
}

static bool lacks_callers(const StopPlanner *planner, const ThreadPlan *plan)
{
    uint64_t least_ns = has_timer(planner, plan) ? UNCLAIMED_TICKS * tick_gap_ns(planner) : 0;
    return plan->kernel_share >= LEAST_KERNEL_SHARE &&
           plan->thread->account.unclaimed_ns > least_ns;
}

static bool lacks_frames(const ThreadPlan *plan)
{
    uint64_t lack_time = plan->thread->account.lack_time;
    return lack_time && plan->run_time < lack_time + IDLE_NS;
}

static void warn_of_frames(const StopPlanner *planner, ThreadPlan *plan, uint64_t used_ns)
{
    const ThreadAccount *account = &plan->thread->account;
    if (account->may_be_stopped || account->is_timed || !lacks_frames(plan))
        return;
    bool had_warning = plan->blind_ns >= NOTABLE_BLIND_NS;
    plan->blind_ns += used_ns;
    Refusal refusal = planner->refusal ? planner->refusal : plan->last_refusal;
    if (!had_warning && plan->blind_ns >= NOTABLE_BLIND_NS)
        note_warning(planner->session->writer,
                     "the samples of %s lack its interpreter's frames, since it could not be "
                     "stopped: %s",
                     plan->thread->process->name,
                     refusal == REFUSAL_ARCHITECTURE
                         ? "on this architecture, let kymo start it"
                         : remedies[refusal ? refusal : REFUSAL_TRACED]);
}

/* The runtime knows at once when a library takes another's address. A stop may get the wrong one. */
static bool swaps_code(const ThreadPlan *plan)
{
    uint64_t replace_time = plan->thread->process->space->replace_time;
    return replace_time && plan->time < replace_time + IDLE_NS;
}

/* Returns the time from which the timer has not served, or UINT64_MAX if it does. */
static uint64_t timer_fails_since(const StopPlanner *planner, ThreadPlan *plan, uint64_t used_ns)
{
    if (!has_timer(planner, plan))
        return 0;
    tick_debt_add_time(&plan->debt, used_ns, tick_gap_ns(planner));
    uint64_t since = plan->bias && !swaps_code(plan) ? tick_bias_since(plan->bias) : UINT64_MAX;
    return plan->debt.is_starved ? MIN(since, plan->tick_time + 1) : since;
}

static void probe(StopPlanner *planner, ThreadPlan *plan, bool is_running)
{
    uint64_t age_ns = plan->cpu_ns - MIN(plan->cpu_ns, plan->first_cpu_ns);
    int doubt = plan->bias ? (int)tick_bias_doubt(plan->bias) : 0;
    if (doubt && is_running)
        session_stay_alert(planner->session, plan->time);
    if (!is_running || plan->order.count == ENDLESS_STOPS)
        place_order(planner, plan, PROBE_PERIOD_NS, 0);
    if (!is_running || age_ns < FIRST_PROBE_NS || (!doubt && plan->cpu_ns < plan->probe_cpu_ns))
        return;
    /* A stop is likelier to disturb a call of a thread that is mostly in the kernel. */
    uint64_t rest_ns = CLAMP(age_ns / PROBES_PER_AGE, FIRST_PROBE_NS, RAREST_PROBES_NS);
    plan->probe_cpu_ns = plan->cpu_ns + (uint64_t)((double)rest_ns * planner->stretch *
                                                   (plan->kernel_share > 0.5 ? 4 : 1));
    place_order(planner, plan, (uint64_t)(PROBE_PERIOD_NS * planner->stretch), CLAMP(doubt, 1, 4));
}

static void warn_of_bias(const StopPlanner *planner, ThreadPlan *plan, uint64_t used_ns)
{
    bool had_warning = plan->biased_ns >= NOTABLE_BIASED_NS;
    plan->biased_ns += used_ns;
    if (!had_warning && plan->biased_ns >= NOTABLE_BIASED_NS)
        note_warning(
            planner->session->writer,
            "%s keeps step with the kernel's tick, so the shares inside its loop may be wrong, "
            "and it could not be sampled off the tick: %s",
            plan->thread->process->name, remedies[plan->refusal]);
}

/* Beside perf, for a thread that a language has given a timer. */
static void watch_timer(StopPlanner *planner, ThreadPlan *plan, uint64_t used_ns)
{
    ThreadAccount *account = &plan->thread->account;
    bool fails = timer_fails_since(planner, plan, used_ns) != UINT64_MAX;
    if (fails && account->may_be_stopped && !plan->refusal) {
        account->is_timed = false;
        account->lack_time = plan->time;
        session_drain_within(planner->session, NS_PER_MS);
        return;
    }
    if (fails && plan->refusal && plan->bias)
        warn_of_bias(planner, plan, used_ns);
    probe(planner, plan,
          account->may_be_stopped && !plan->refusal && !planner->session->is_paused &&
              plan->time < plan->run_time + MEMORY_NS);
}

/* Beside perf, ticks are drained ahead of the stops that fell between them. */
static void judge_ticks_until(ThreadPlan *plan, uint64_t time)
{
    if (!plan->bias)
        return;
    const NewTick *ticks = (const void *)plan->new_ticks->data;
    guint count = 0;
    for (; count < plan->new_ticks->len && ticks[count].time <= time; count++)
        tick_bias_add_tick(plan->bias, ticks[count].time, &ticks[count].path);
    if (count)
        g_array_remove_range(plan->new_ticks, 0, count);
}

void thread_plan_update(StopPlanner *planner, ThreadPlan *plan, uint64_t time)
{
    Session *session = planner->session;
    Thread *thread = plan->thread;
    uint64_t used_ns = measure(planner, plan, time);
    judge_ticks_until(plan, time);
    if (planner->refusal || time >= plan->retry_time)
        plan->refusal = planner->refusal;
    bool may_stop = !plan->refusal && !session->is_paused && !thread->account.is_timed &&
                    !thread->account.is_kernel_worker;
    bool is_awake =
        plan->run_time &&
        time <
            plan->run_time + (plan->cpu_ns > plan->first_cpu_ns + NS_PER_MS ? IDLE_NS : MEMORY_NS);
    if (session->has_switches) {
        thread->account.may_be_stopped =
            !plan->last_refusal && !planner->refusal && !session->has_debugger;
        if (thread->account.is_timed && thread->account.is_probed) {
            watch_timer(planner, plan, used_ns);
            return;
        }
        bool wants_stops = may_stop && is_awake && !session->has_debugger &&
                           (lacks_frames(plan) || lacks_callers(planner, plan));
        warn_of_frames(planner, plan, used_ns);
        place_order(planner, plan, period_ns_of(planner, plan), wants_stops ? ENDLESS_STOPS : 0);
        return;
    }
    uint64_t since =
        thread->account.is_timed ? UINT64_MAX : timer_fails_since(planner, plan, used_ns);
    bool has_ticks = has_timer(planner, plan) && plan->bias;
    if (since != UINT64_MAX && plan->refusal && has_ticks && time < plan->tick_time + MEMORY_NS)
        warn_of_bias(planner, plan, used_ns);
    bool counts_stops = since != UINT64_MAX && !(plan->refusal && has_timer(planner, plan));
    if (counts_stops != plan->counts_stops)
        ledger_count_stops(session->ledger, thread, counts_stops ? since : UINT64_MAX);
    plan->counts_stops = counts_stops;
    if (counts_stops)
        place_order(planner, plan, period_ns_of(planner, plan),
                    may_stop && is_awake ? ENDLESS_STOPS : 0);
    else
        probe(planner, plan,
              may_stop && !session->has_debugger && time < plan->run_time + MEMORY_NS);
}

void thread_plan_add_tick(StopPlanner *planner, ThreadPlan *plan, const CpuSample *tick)
{
    tick_debt_add_tick(&plan->debt, tick->ticked_ns, tick_gap_ns(planner));
    plan->tick_time = tick->time;
    plan->kernel_share += (tick->is_in_kernel - plan->kernel_share) / 4;
    if ((plan->thread->account.is_timed && !plan->thread->account.is_probed) ||
        (!plan->bias && plan->cpu_ns - plan->first_cpu_ns < planner->tick_ns))
        return;
    if (!plan->bias) {
        plan->bias = tick_bias_new(planner->tick_ns);
        plan->new_ticks = g_array_new(false, false, sizeof(NewTick));
    }
    NewTick new_tick = {tick->time};
    resolver_path(planner->session->resolver, tick->stack, &new_tick.path);
    g_array_append_val(plan->new_ticks, new_tick);
}

void thread_plan_add_stop(StopPlanner *planner, ThreadPlan *plan, uint64_t time, uint32_t stack)
{
    plan->sample_count += plan->order.count == ENDLESS_STOPS;
    plan->retry_rest_ns = 0;
    plan->last_refusal = REFUSAL_NONE;
    plan->stop_time = time;
    if (!plan->bias || swaps_code(plan))
        return;
    StackPath path;
    resolver_path(planner->session->resolver, stack, &path);
    judge_ticks_until(plan, time);
    tick_bias_add_probe(plan->bias, time, &path);
}

void thread_plan_add_refusal(ThreadPlan *plan, Refusal refusal, uint64_t time)
{
    plan->refusal = refusal;
    /* A debugger may leave, and the kernel may log each refusal. */
    plan->retry_rest_ns = CLAMP(2 * plan->retry_rest_ns, 100 * NS_PER_MS, 60 * NS_PER_SECOND);
    if (refusal == REFUSAL_TRACED)
        plan->retry_rest_ns = MIN(plan->retry_rest_ns, NS_PER_SECOND);
    plan->retry_time = time + plan->retry_rest_ns;
    plan->last_refusal = refusal;
}

static void warn_of_blindness(const StopPlanner *planner, ThreadPlan *plan, uint64_t gap_ns)
{
    Session *session = planner->session;
    Refusal refusal = planner->refusal ? planner->refusal : plan->last_refusal;
    if (!refusal || session->is_paused || plan->thread->account.is_kernel_worker)
        return;
    ledger_explain(session->ledger, gap_ns);
    plan->blind_ns += gap_ns;
    /* Under --sampler timer, the runtime's link says why. */
    if (plan->blind_ns >= NOTABLE_BLIND_NS && refusal != REFUSAL_UNWANTED)
        note_warning(session->writer,
                     "%s could not be sampled, so its CPU time is " NAME_UNSAMPLED ": %s",
                     plan->thread->process->name, remedies[refusal]);
}

void thread_plan_settle(StopPlanner *planner, ThreadPlan *plan, uint64_t time, bool is_final)
{
    bool has_no_ticks =
        plan->counts_stops || (plan->debt.is_starved && time > plan->tick_time + IDLE_NS);
    if (!has_no_ticks && !(is_final && plan->debt.is_starved))
        return;
    bool expects_more = !is_final && !plan->refusal && !plan->thread->account.is_kernel_worker;
    uint64_t kept_ns =
        expects_more ? KEPT_PERIODS * MAX(plan->order.period_ns, USUAL_PERIOD_NS) : 0;
    /* A long call gives its sample when it returns. */
    if (expects_more && plan->duty > 0.5 && time < plan->stop_time + 2 * IDLE_NS)
        kept_ns = UINT64_MAX;
    warn_of_blindness(planner, plan,
                      ledger_write_off(planner->session->ledger, plan->thread, time, kept_ns));
}

void thread_plan_clear(StopPlanner *planner, ThreadPlan *plan)
{
    if (plan->target)
        stop_pool_remove(planner->pool, plan->target);
    g_free(plan->bias);
    g_clear_pointer(&plan->new_ticks, g_array_unref);
}
