/* What a recording's pipelines did, from one pass over its rows. See docs/pipelines.md. */
#pragma once

#include "query/query.h"
#include "tables/pipeline.h"

typedef struct ValueSums {
    uint64_t count;
    double sum;
    double extreme; /* the value that is furthest from 0 */
} ValueSums;

/* Sums cover steady state alone, since they were last reset. */
typedef struct StreamSums {
    uint64_t count;
    uint64_t gap_count;
    uint64_t gap_ns;
    double gap_squares;
    uint64_t gap_bytes; /* of the items that ended a gap */
    uint64_t window_count;
    uint64_t window_ns;
    uint64_t window_gaps;
    double window_squares; /* of each window's rate, times its length */
    uint64_t wait_ns;
    ValueSums latency; /* into a stage: since the peer sent it; out of one: since it came in */
    ValueSums age;     /* of a frame, since the first stage sent it */
} StreamSums;

typedef struct Stage Stage;

/* The frames or buffers between two stages, as one of them reports them. */
typedef struct StageStream {
    Stage *stage;
    Stage *peer;
    bool is_output;
    TransferUnit unit;
    StreamSums sums;

    uint64_t last_time;
    uint64_t window_start;
    uint64_t window_gaps;
    GHashTable *in_flight; /* what an output has sent and its peer has not received, by address */
} StageStream;

typedef struct StageSums {
    uint64_t phase_ns[PHASE_COUNT]; /* in which any of its components was in the phase */
    uint64_t worker_ns;             /* steady time, added up over its components */
    uint64_t wait_ns;
    uint64_t work_ns; /* of threads, as far as their transfers show it */
    uint64_t cpu_ns;
    uint64_t drops;
    uint64_t commands;
    ValueSums drift;
} StageSums;

/* The components of one name, or a peer that is no component. Text lives as long as the recording. */
struct Stage {
    const char *name;
    const char *type;
    const char *domains;
    uint64_t component_count;
    GPtrArray *streams;
    StageSums sums;
    bool is_bottleneck; /* set by pipeline_judge */
    bool was_steady;
    bool makes_requests;
    bool shares_thread;
    bool has_inputs;
    bool has_matched_inputs;

    guint index;
    GHashTable *streams_by_key;
    GPtrArray *peer_streams; /* the streams of others that name it */
    GHashTable *held;        /* what it has received and not sent on, by address */
    uint64_t in_phase[PHASE_COUNT];
    uint64_t waiting_count;
    uint64_t settled_time;
    uint64_t steady_since;
};

typedef struct Pipeline Pipeline;

/* `query` may be NULL; its filter chooses among the transfers. Rates are compared between windows
 * of `window_ns`. */
Pipeline *pipeline_new(Recording *recording, const Query *query, uint64_t window_ns);
void pipeline_free(Pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pipeline, pipeline_free)

/* Adds what happened before `end` to the sums. */
void pipeline_read_until(Pipeline *pipeline, uint64_t end);
void pipeline_reset_sums(Pipeline *pipeline);

/* Returns the stages that have components, each after those that feed it, and marks the bottleneck
 * of each set that is connected. Free the array with g_ptr_array_unref. */
GPtrArray *pipeline_judge(Pipeline *pipeline);

/* These give fractions, or NAN for a stage that was never steady. */
double stage_wait_share(const Stage *stage);
double stage_busy_share(const Stage *stage);
