/* What the files that analyse pipelines share. */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "query/row_cursor.h"

enum { PIPELINE_TABLES = 8 };

struct Pipeline {
    Recording *recording;
    uint64_t window_ns;
    uint64_t time; /* of the latest row */
    bool is_paused;
    bool has_frames;
    RowCursor cursors[PIPELINE_TABLES];
    GPtrArray *stages;
    GHashTable *stages_by_name;
    GPtrArray *streams;
    GHashTable *processes; /* for each id, its open Components by instance */
    GHashTable *workers;   /* by tid */
};

typedef struct Component {
    Stage *stage;
    Phase phase;
    bool is_waiting;
    uint64_t request_time;
} Component;

/* A thread that a stage has started, or has reported from. */
typedef struct Worker {
    Stage *stage;       /* the last to do so */
    uint64_t last_time; /* of its last transfer, or 0 */
    bool has_received;  /* that was a receipt, so the stage is working on it */
    bool is_shared;
    uint64_t unclaimed_cpu_ns; /* of a shared thread, since then */
} Worker;

static inline bool stage_is_steady(const Pipeline *pipeline, const Stage *stage)
{
    return stage->in_phase[PHASE_STEADY] && !pipeline->is_paused;
}

Stage *pipeline_stage(Pipeline *pipeline, uint64_t name);
void component_change(Pipeline *pipeline, Component *component, Phase phase, bool is_waiting);
void spread_add(ValueSums *spread, double value);

void pipeline_take_transfer(Pipeline *pipeline, Component *component, Worker *worker,
                            const uint64_t *row);
void stream_free(void *stream);
