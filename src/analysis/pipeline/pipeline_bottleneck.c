/* Orders the stages by the way that frames flow, and finds the one that sets the pace. */
#include "analysis/pipeline/pipeline_parts.h"

#include <math.h>

/* A stage that is blocked on a full queue, and does not say so, looks as busy as the slow one after
 * it. So of those within this share of the busiest, the last in the flow is the bottleneck. */
#define BUSY_TOLERANCE 0.05

typedef enum Way { DOWNSTREAM = 1, UPSTREAM = 2 } Way;

double stage_wait_share(const Stage *stage)
{
    return stage->sums.worker_ns ? (double)stage->sums.wait_ns / (double)stage->sums.worker_ns
                                 : NAN;
}

double stage_busy_share(const Stage *stage)
{
    double unblocked = 1 - stage_wait_share(stage);
    if (!stage->sums.worker_ns || (stage->makes_requests && !stage->shares_thread))
        return unblocked;
    return fmin(unblocked, (double)stage->sums.work_ns / (double)stage->sums.worker_ns);
}

/* Returns the other end of the stage's stream number `index`, if it lies that way, or NULL.
 * Buffers mostly flow back, so they give the way only where there are no frames. */
static Stage *neighbour(const Pipeline *pipeline, const Stage *stage, guint index, Way way)
{
    bool is_own = index < stage->streams->len;
    const StageStream *stream = is_own ? stage->streams->pdata[index]
                                       : stage->peer_streams->pdata[index - stage->streams->len];
    Stage *other = is_own ? stream->peer : stream->stage;
    bool leads_there = way & (stream->is_output == is_own ? DOWNSTREAM : UPSTREAM);
    bool is_flow = stream->unit == UNIT_FRAME || !pipeline->has_frames;
    return leads_there && is_flow && other->component_count ? other : NULL;
}

/* Appends the unseen stages that lie that way from `first`, each after those beyond it. */
static void walk(const Pipeline *pipeline, Stage *first, Way way, GHashTable *seen, GPtrArray *out)
{
    typedef struct StageVisit {
        Stage *stage;
        guint next;
    } StageVisit;
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(StageVisit));
    if (g_hash_table_add(seen, first))
        g_array_append_vals(path, &(StageVisit){first}, 1);
    while (path->len) {
        StageVisit *step = &g_array_index(path, StageVisit, path->len - 1);
        if (step->next == step->stage->streams->len + step->stage->peer_streams->len) {
            g_ptr_array_add(out, step->stage);
            g_array_set_size(path, path->len - 1);
            continue;
        }
        Stage *other = neighbour(pipeline, step->stage, step->next++, way);
        if (other && g_hash_table_add(seen, other))
            g_array_append_vals(path, &(StageVisit){other}, 1);
    }
}

static void mark_bottleneck(const Pipeline *pipeline, const GPtrArray *connected)
{
    Stage *busiest = NULL;
    double most = 0;
    for (guint i = 0; i < connected->len; i++) {
        Stage *stage = connected->pdata[i];
        stage->is_bottleneck = false;
        if (stage_busy_share(stage) > most) {
            busiest = stage;
            most = stage_busy_share(stage);
        }
    }
    if (!busiest || connected->len == 1)
        return;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) last_first = g_ptr_array_new();
    walk(pipeline, busiest, DOWNSTREAM, seen, last_first);
    for (guint i = 0; i < last_first->len; i++) {
        Stage *stage = last_first->pdata[i];
        stage->is_bottleneck = stage_busy_share(stage) >= most * (1 - BUSY_TOLERANCE);
        if (stage->is_bottleneck)
            return;
    }
}

GPtrArray *pipeline_judge(Pipeline *pipeline)
{
    GPtrArray *ordered = g_ptr_array_new();
    g_autoptr(GHashTable) grouped = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < pipeline->stages->len; i++) {
        Stage *stage = pipeline->stages->pdata[i];
        if (!stage->component_count)
            continue;
        g_autoptr(GPtrArray) connected = g_ptr_array_new();
        walk(pipeline, stage, DOWNSTREAM | UPSTREAM, grouped, connected);
        mark_bottleneck(pipeline, connected);
        for (guint j = connected->len; j-- > 0;)
            walk(pipeline, connected->pdata[j], UPSTREAM, placed, ordered);
    }
    return ordered;
}
