/* Each sign is a score that chance pulls down to 0, and that a bias drives up. */
#include "record/cpu/tick_bias.h"

enum {
    /* Stacks that part near their leaves must not drown those that part near the root, so each depth
     * has its own score. Of three fair samples, the probe is the odd one at most one time in three. */
    DEPTH_CLASSES = 16,
    PROBE_ALARM = 6,
    MOST_PROBE_SCORE = 12,
    PROBES_TO_FORGET = 10,

    /* These cycles have every shorter one as a divisor. A longer one biases a share by under 10 points. */
    SHORTEST_CYCLE = 6,
    LONGEST_CYCLE = 10,
    CYCLE_COUNT = LONGEST_CYCLE - SHORTEST_CYCLE + 1,
    FIRST_CYCLE_ALARM = 88,
    /* Points for a tick, by whether it is more like an earlier one at its phase or like the last. */
    LIKE_PHASE = 4,
    LIKE_LAST = -12,
    LIKE_NEITHER = -3,
    LIKE_BOTH = -1,
};

typedef struct Score {
    int points;
    bool has_alarmed; /* since it was last 0 */
    uint64_t since;   /* when that was */
} Score;

typedef struct Cycle {
    Score score;
    StackPath phases[LONGEST_CYCLE]; /* an earlier tick at each; empty if there was none */
} Cycle;

struct TickBias {
    uint64_t tick_ns;
    uint64_t first_time;
    uint64_t last_time;
    StackPath last_tick;
    StackPath probe; /* since the last tick; or empty */
    Score depths[DEPTH_CLASSES];
    unsigned quiet_probes[DEPTH_CLASSES];
    unsigned doubt;
    Cycle cycles[CYCLE_COUNT];
    int cycle_alarm;
};

TickBias *tick_bias_new(uint64_t tick_ns)
{
    TickBias *bias = g_new0(TickBias, 1);
    bias->tick_ns = tick_ns;
    bias->cycle_alarm = FIRST_CYCLE_ALARM;
    return bias;
}

/* Returns how far from the root two paths agree. */
static unsigned likeness(const StackPath *left, const StackPath *right)
{
    unsigned count = 0;
    while (count < MIN(left->count, right->count) && left->keys[count] == right->keys[count])
        count++;
    return count == left->count && count == right->count ? STACK_PATH_KEYS + 1 : count;
}

static void add_points(Score *score, int change, int alarm, int most, uint64_t time)
{
    if (!score->points)
        score->since = time;
    score->points = CLAMP(score->points + change, 0, most);
    score->has_alarmed = score->points && (score->has_alarmed || score->points >= alarm);
}

static void judge_probe(TickBias *bias, const StackPath *tick)
{
    unsigned of_ticks = likeness(&bias->last_tick, tick);
    unsigned to_last = likeness(&bias->probe, &bias->last_tick);
    unsigned to_next = likeness(&bias->probe, tick);
    /* Of the three likenesses, the two lowest are always equal. */
    bool is_odd = of_ticks > to_last;
    bool has_twin = to_last != to_next;
    unsigned depth = MIN(to_last, to_next) % DEPTH_CLASSES;
    bias->doubt -= bias->doubt > 0;
    for (unsigned i = 0; i < DEPTH_CLASSES; i++) {
        int change = i == depth ? is_odd - has_twin : 0;
        bias->quiet_probes[i] = change ? 0 : bias->quiet_probes[i] + 1;
        if (!change && bias->quiet_probes[i] % PROBES_TO_FORGET == 0)
            change = -1;
        add_points(&bias->depths[i], change, PROBE_ALARM, MOST_PROBE_SCORE, bias->last_time);
    }
    if (is_odd)
        bias->doubt = MAX(bias->doubt, 2 * (unsigned)bias->depths[depth].points);
}

static void judge_cycle(TickBias *bias, Cycle *cycle, StackPath *phase, const StackPath *tick)
{
    int change = 0;
    if (phase->count) {
        unsigned to_phase = likeness(tick, phase);
        unsigned to_last = likeness(tick, &bias->last_tick);
        if (to_phase != to_last)
            change = to_phase > to_last ? LIKE_PHASE : LIKE_LAST;
        else
            change = to_phase + 1 >= tick->count ? LIKE_BOTH : LIKE_NEITHER;
    }
    bool had_alarmed = cycle->score.has_alarmed;
    add_points(&cycle->score, change, bias->cycle_alarm, bias->cycle_alarm, bias->last_time);
    /* A loop that drifts through the ticks is fairly sampled in the end, so it is believed less and less. */
    if (had_alarmed && !cycle->score.has_alarmed)
        bias->cycle_alarm = MIN(4 * bias->cycle_alarm, 1 << 14);
    if (!phase->count || !cycle->score.points)
        *phase = *tick;
}

void tick_bias_add_tick(TickBias *bias, uint64_t time, const StackPath *path)
{
    if (!path->count)
        return;
    if (!bias->last_tick.count)
        bias->first_time = time - bias->tick_ns / 2;
    else if (bias->probe.count)
        judge_probe(bias, path);
    uint64_t number = (time - bias->first_time) / bias->tick_ns;
    for (size_t i = 0; i < CYCLE_COUNT; i++) {
        Cycle *cycle = &bias->cycles[i];
        judge_cycle(bias, cycle, &cycle->phases[number % (SHORTEST_CYCLE + i)], path);
    }
    bias->probe.count = 0;
    bias->last_tick = *path;
    bias->last_time = time;
}

void tick_bias_add_probe(TickBias *bias, uint64_t time, const StackPath *path)
{
    if (bias->last_tick.count && time >= bias->last_time)
        bias->probe = *path;
}

uint64_t tick_bias_since(const TickBias *bias)
{
    uint64_t since = UINT64_MAX;
    for (size_t i = 0; i < DEPTH_CLASSES; i++)
        if (bias->depths[i].has_alarmed)
            since = MIN(since, bias->depths[i].since);
    /* There are too few probes from before a cycle was seen for them to do better than the ticks. */
    for (size_t i = 0; i < CYCLE_COUNT; i++)
        if (bias->cycles[i].score.has_alarmed)
            since = MIN(since, bias->last_time);
    return since;
}

unsigned tick_bias_doubt(const TickBias *bias)
{
    return bias->doubt;
}
