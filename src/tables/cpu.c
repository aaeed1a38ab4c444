/* Declares the table of CPU time. */
#include "tables/cpu.h"

#include "tables/built_in.h"

static StateGroup group_of_sample(const char *name)
{
    (void)name;
    return STATE_GROUP_RUNNING;
}

static const EnumState samplers[] = {
    [SAMPLED_BY_NONE] = {"none", "No sample saw this time, or the recording does not say"},
    [SAMPLED_BY_PERF] = {"perf", "The kernel's perf events"},
    [SAMPLED_BY_TIMER] = {"timer", "A CPU timer in the program"},
    [SAMPLED_BY_PTRACE] = {"ptrace", "A momentary stop of the thread"},
};

const char *sampler_name(SampledBy sampler)
{
    return samplers[sampler].name;
}

static const Column sample_columns[] = {
    [SAMPLE_TIME] = {"time", COLUMN_TIME, "ns", "When the sample was taken"},
    [SAMPLE_PROCESS] = {"process", COLUMN_U32, "", "Id of the process, or 0"},
    [SAMPLE_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread, or 0"},
    [SAMPLE_CPU] = {"cpu", COLUMN_I32, "", "Number of the processor, or -1"},
    [SAMPLE_STACK] = {"stack", COLUMN_STACK, "", "What was running"},
    [SAMPLE_WEIGHT] = {"weight", COLUMN_DURATION, "ns", "CPU time that the row stands for"},
    [SAMPLE_SAMPLER] = {"sampler", COLUMN_ENUM, "", "Which took it", WITH_COUNT(samplers)},
};
const Table samples_table = {
    "kymo_samples", "CPU time: samples, and the time that none saw", WITH_COUNT(sample_columns),
    .shape = {ROWS_SAMPLES, .label.fallback = "running", .length = "weight", .ends_at_time = true,
              .state_group = group_of_sample}};

const Metric cpu_metric = {
    "cpu", "CPU time", "ns", "record it without --no-cpu", {{&samples_table, "stack", "weight"}}};

const TableSet cpu_table_set = {TABLES(&samples_table), &cpu_metric, 1};
