/* Follows components through their phases, and charges their stages with time and CPU. */
#include "analysis/pipeline/pipeline_parts.h"
#include "query/scan/owners.h"
#include "tables/control.h"
#include "tables/cpu.h"
#include "tables/run.h"

#include <math.h>

/* Of rows that tie, those that say how things are come first. */
enum { PAUSES, COMPONENTS, HELPERS, TRANSFERS, COMMANDS, SYNC_POINTS, SAMPLES, PROCESSES };

static void free_stage(void *pointer)
{
    Stage *stage = pointer;
    g_ptr_array_unref(stage->streams);
    g_ptr_array_unref(stage->peer_streams);
    g_hash_table_unref(stage->streams_by_key);
    g_hash_table_unref(stage->held);
    g_free(stage);
}

Pipeline *pipeline_new(Recording *recording, const Query *query, uint64_t window_ns)
{
    Pipeline *pipeline = g_new(Pipeline, 1);
    *pipeline = (Pipeline){
        recording,
        window_ns,
        .cursors = {[PAUSES] = {&pauses_table},
                    [COMPONENTS] = {&components_table},
                    [HELPERS] = {&component_threads_table},
                    [TRANSFERS] = {&transfers_table, query},
                    [COMMANDS] = {&commands_table},
                    [SYNC_POINTS] = {&sync_points_table},
                    [SAMPLES] = {&samples_table},
                    [PROCESSES] = {&process_events_table}},
        .stages = g_ptr_array_new_with_free_func(free_stage),
        .stages_by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .streams = g_ptr_array_new_with_free_func(stream_free),
        .processes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
        .workers = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    return pipeline;
}

void pipeline_free(Pipeline *pipeline)
{
    row_cursors_clear(WITH_COUNT(pipeline->cursors));
    g_ptr_array_unref(pipeline->stages);
    g_hash_table_unref(pipeline->stages_by_name);
    g_ptr_array_unref(pipeline->streams);
    g_hash_table_unref(pipeline->processes);
    g_hash_table_unref(pipeline->workers);
    g_free(pipeline);
}

void spread_add(ValueSums *spread, double value)
{
    spread->count++;
    spread->sum += value;
    if (fabs(value) > fabs(spread->extreme))
        spread->extreme = value;
}

Stage *pipeline_stage(Pipeline *pipeline, uint64_t name)
{
    const char *text = recording_string(pipeline->recording, name);
    Stage *stage = g_hash_table_lookup(pipeline->stages_by_name, text);
    if (stage)
        return stage;
    stage = g_new(Stage, 1);
    *stage = (Stage){text,
                     "",
                     "",
                     .streams = g_ptr_array_new(),
                     .index = pipeline->stages->len,
                     .streams_by_key = g_hash_table_new(NULL, NULL),
                     .peer_streams = g_ptr_array_new(),
                     .held = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_ptr_array_add(pipeline->stages, stage);
    g_hash_table_insert(pipeline->stages_by_name, (void *)text, stage);
    return stage;
}

static Worker *pipeline_worker(Pipeline *pipeline, uint64_t tid)
{
    Worker *worker = g_hash_table_lookup(pipeline->workers, GSIZE_TO_POINTER(tid));
    if (!worker)
        g_hash_table_insert(pipeline->workers, GSIZE_TO_POINTER(tid), worker = g_new0(Worker, 1));
    return worker;
}

/* Adds the time up to the pipeline's to the stage's sums. Call it before a change of state. */
static void stage_settle(const Pipeline *pipeline, Stage *stage)
{
    uint64_t elapsed = pipeline->is_paused ? 0 : pipeline->time - stage->settled_time;
    for (size_t phase = 0; phase < PHASE_COUNT; phase++)
        stage->sums.phase_ns[phase] += stage->in_phase[phase] ? elapsed : 0;
    stage->sums.worker_ns += elapsed * stage->in_phase[PHASE_STEADY];
    stage->sums.wait_ns += elapsed * stage->waiting_count;
    if (!stage_is_steady(pipeline, stage))
        stage->steady_since = pipeline->time;
    stage->settled_time = pipeline->time;
}

static void settle_all(const Pipeline *pipeline)
{
    for (guint i = 0; i < pipeline->stages->len; i++)
        stage_settle(pipeline, pipeline->stages->pdata[i]);
}

void component_change(Pipeline *pipeline, Component *component, Phase phase, bool is_waiting)
{
    Stage *stage = component->stage;
    stage_settle(pipeline, stage);
    stage->in_phase[component->phase]--;
    stage->waiting_count -= component->is_waiting && component->phase == PHASE_STEADY;
    component->phase = phase;
    component->is_waiting = is_waiting;
    stage->in_phase[phase]++;
    stage->was_steady |= phase == PHASE_STEADY;
    stage->waiting_count += is_waiting && phase == PHASE_STEADY;
}

static GHashTable *components_of(Pipeline *pipeline, uint64_t process)
{
    GHashTable *components = g_hash_table_lookup(pipeline->processes, GSIZE_TO_POINTER(process));
    if (!components)
        g_hash_table_insert(pipeline->processes, GSIZE_TO_POINTER(process),
                            components = g_hash_table_new_full(NULL, NULL, NULL, g_free));
    return components;
}

static Component *component_of(Pipeline *pipeline, const uint64_t *row)
{
    GHashTable *components = components_of(pipeline, row[EVENT_PROCESS_COLUMN]);
    void *instance = GSIZE_TO_POINTER(row[STAGE_INSTANCE_COLUMN]);
    Component *component = g_hash_table_lookup(components, instance);
    if (component)
        return component;
    Stage *stage = pipeline_stage(pipeline, row[STAGE_NAME_COLUMN]);
    stage_settle(pipeline, stage);
    stage->component_count++;
    stage->in_phase[PHASE_OPENED]++;
    component = g_new(Component, 1);
    *component = (Component){stage, PHASE_OPENED};
    g_hash_table_insert(components, instance, component);
    return component;
}

static void take_phase(Pipeline *pipeline, Component *component, const uint64_t *row)
{
    component->stage->type = recording_string(pipeline->recording, row[COMPONENT_TYPE]);
    component->stage->domains = recording_string(pipeline->recording, row[COMPONENT_DOMAINS]);
    Phase phase = row[COMPONENT_PHASE] < PHASE_COUNT ? (Phase)row[COMPONENT_PHASE] : PHASE_IDLE;
    component_change(pipeline, component, phase, component->is_waiting);
    if (phase == PHASE_CLOSED)
        g_hash_table_remove(components_of(pipeline, row[EVENT_PROCESS_COLUMN]),
                            GSIZE_TO_POINTER(row[STAGE_INSTANCE_COLUMN]));
}

static void end_process(Pipeline *pipeline, uint64_t process)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, components_of(pipeline, process));
    for (void *component; g_hash_table_iter_next(&iterator, NULL, &component);)
        component_change(pipeline, component, PHASE_CLOSED, false);
    g_hash_table_remove(pipeline->processes, GSIZE_TO_POINTER(process));
}

static uint64_t tid_of(const Pipeline *pipeline, uint64_t thread)
{
    return recording_thread(pipeline->recording, thread)->system_id;
}

static void take_sample(Pipeline *pipeline, const uint64_t *row)
{
    if (!pipeline->stages->len)
        return;
    uint64_t tid = tid_of(pipeline, row[SAMPLE_THREAD]);
    Worker *worker = g_hash_table_lookup(pipeline->workers, GSIZE_TO_POINTER(tid));
    if (worker && worker->is_shared)
        worker->unclaimed_cpu_ns += row[SAMPLE_WEIGHT];
    else if (worker && stage_is_steady(pipeline, worker->stage))
        worker->stage->sums.cpu_ns += row[SAMPLE_WEIGHT];
}

static void take_report(Pipeline *pipeline, size_t table, const uint64_t *row)
{
    Component *component = component_of(pipeline, row);
    Stage *stage = component->stage;
    if (table == COMPONENTS) {
        take_phase(pipeline, component, row);
        return;
    }
    if (table == HELPERS) {
        *pipeline_worker(pipeline, row[HELPER_TID]) = (Worker){stage};
        return;
    }
    if (table == COMMANDS) {
        stage->sums.commands++;
        return;
    }
    if (component->phase == PHASE_OPENED)
        component_change(pipeline, component, PHASE_STEADY, false);
    if (table == TRANSFERS)
        pipeline_take_transfer(
            pipeline, component,
            pipeline_worker(pipeline, tid_of(pipeline, row[EVENT_THREAD_COLUMN])), row);
    else if (component->phase == PHASE_STEADY)
        spread_add(&stage->sums.drift, (double)(int64_t)row[SYNC_DRIFT]);
}

/* Transfers are lost in a pause, so what was known of waits and of items no longer holds. */
static void take_pause(Pipeline *pipeline, bool is_paused)
{
    settle_all(pipeline);
    pipeline->is_paused = is_paused;
    for (guint i = 0; i < pipeline->stages->len; i++)
        g_hash_table_remove_all(((Stage *)pipeline->stages->pdata[i])->held);
    for (guint i = 0; i < pipeline->streams->len; i++)
        g_hash_table_remove_all(((StageStream *)pipeline->streams->pdata[i])->in_flight);
}

static void take_row(void *context, size_t table, const uint64_t *row)
{
    Pipeline *pipeline = context;
    pipeline->time = MAX(pipeline->time, row[0]);
    if (table == SAMPLES)
        take_sample(pipeline, row);
    else if (table == PAUSES)
        take_pause(pipeline, row[PAUSE_PAUSED]);
    else if (table != PROCESSES)
        take_report(pipeline, table, row);
    else if (row[PROCESS_EVENT_CHANGE] == TASK_END)
        end_process(pipeline, row[PROCESS_EVENT_PROCESS]);
}

void pipeline_read_until(Pipeline *pipeline, uint64_t end)
{
    row_cursors_read(WITH_COUNT(pipeline->cursors), pipeline->recording, end, take_row, pipeline);
    pipeline->time = MAX(pipeline->time, MIN(end, pipeline->recording->end_time));
    settle_all(pipeline);
}

void pipeline_reset_sums(Pipeline *pipeline)
{
    for (guint i = 0; i < pipeline->stages->len; i++)
        ((Stage *)pipeline->stages->pdata[i])->sums = (StageSums){0};
    for (guint i = 0; i < pipeline->streams->len; i++)
        ((StageStream *)pipeline->streams->pdata[i])->sums = (StreamSums){0};
}
