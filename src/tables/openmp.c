/* Declares the tables of OpenMP. */
#include "tables/openmp.h"

#include "tables/built_in.h"

#define PROCESS_COLUMN [OMP_PROCESS] = {"process", COLUMN_U32, "", "Id of the process"}

/* Compilers name a block after its function, or not at all. */
static char *function_of_block(const char *name)
{
    if (g_str_has_prefix(name, ".omp") || g_str_has_prefix(name, "__omp") || name[0] == '[')
        return NULL;
    g_autoptr(GRegex) suffix =
        g_regex_new("( \\[clone )?\\.(_omp_fn|omp_outlined).*", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(suffix, name, -1, 0, "", 0, NULL);
}

static const Column region_columns[] = {
    [OMP_TIME] = {"time", COLUMN_TIME, "ns", "When it was opened"},
    [OMP_DURATION] = {"duration", COLUMN_DURATION, "ns", "How long it was open"},
    PROCESS_COLUMN,
    [OMP_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread that opened it"},
    [OMP_STACK] = {"stack", COLUMN_STACK, "", "Where it was opened"},
    [OMP_REGION] = {"region", COLUMN_U64, "", "Id of this run of the region"},
    [OMP_REGION_PARENT] = {"parent", COLUMN_U64, "", "Id of the region around it, or 0"},
    [OMP_REGION_LEVEL] = {"level", COLUMN_U32, "", "How deep it is nested, from 1"},
    [OMP_REGION_TEAM_SIZE] = {"team_size", COLUMN_U32, "", "Number of its threads"},
    [OMP_REGION_BODY] = {"body", COLUMN_STACK, "", "Its block, if the runtime tells which it is"},
    [OMP_REGION_WORK] = {"work", COLUMN_DURATION, "ns", "Its threads' work, less nested regions"},
    [OMP_REGION_WAIT] = {"wait", COLUMN_DURATION, "ns", "Their waits, less nested regions"},
    [OMP_REGION_SLOWEST] = {"slowest", COLUMN_DURATION, "ns",
                            "The most that one thread worked between two barriers, summed"},
    [OMP_REGION_SAVING] = {"saving", COLUMN_DURATION, "ns",
                           "By how much that exceeds the team's mean"},
};
const Table omp_regions_table = {
    "kymo_omp_regions", "Each run of an OpenMP parallel region", WITH_COUNT(region_columns),
    .shape = {ROWS_SPANS, .title = "OpenMP regions",
              .label = {{"body", "stack"}, .function_of_block = function_of_block},
              .length = "duration"}};

static const Column thread_columns[] = {
    [OMP_TIME] = {"time", COLUMN_TIME, "ns", "When the thread entered the region"},
    [OMP_DURATION] = {"duration", COLUMN_DURATION, "ns", "How long until it left"},
    PROCESS_COLUMN,
    [OMP_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread"},
    [OMP_STACK] = {"stack", COLUMN_STACK, "", "Where the region was opened"},
    [OMP_REGION] = {"region", COLUMN_U64, "", "Id of the region"},
    [OMP_MEMBER_NUMBER] = {"number", COLUMN_U32, "", "What omp_get_thread_num gives"},
    [OMP_MEMBER_DONE] = {"done", COLUMN_TIME, "ns", "When it last worked in the region"},
    [OMP_MEMBER_WORK] = {"work", COLUMN_DURATION, "ns", "Its work, less nested regions"},
    [OMP_MEMBER_WAIT] = {"wait", COLUMN_DURATION, "ns", "Its waits, less nested regions"},
    [OMP_MEMBER_BODY] = {"body", COLUMN_STACK, "", "The region's block, if that is known"},
};
const Table omp_threads_table = {
    "kymo_omp_threads", "Each thread's stay in an OpenMP region", WITH_COUNT(thread_columns),
    .shape = {ROWS_SPANS, .title = "OpenMP teams",
              .label = {{"body", "stack"}, .function_of_block = function_of_block},
              .length = "duration"}};

static const Column task_columns[] = {
    [OMP_TIME] = {"time", COLUMN_TIME, "ns", "When it began to run"},
    [OMP_DURATION] = {"duration", COLUMN_DURATION, "ns", "How long until it ended"},
    PROCESS_COLUMN,
    [OMP_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread that began to run it"},
    [OMP_STACK] = {"stack", COLUMN_STACK, "", "Where it was created"},
    [OMP_REGION] = {"region", COLUMN_U64, "", "Id of its region, or 0"},
    [OMP_TASK_ID] = {"task", COLUMN_U64, "", "Id of the task"},
    [OMP_TASK_PARENT] = {"parent", COLUMN_U64, "", "Id of the task that created it, or 0"},
    [OMP_TASK_CREATOR] = {"creator_thread", COLUMN_U32, "", "Id of the thread that created it"},
    [OMP_TASK_DELAY] = {"delay", COLUMN_DURATION, "ns", "How long after that it began to run"},
    [OMP_TASK_BODY] = {"body", COLUMN_STACK, "", "Its block, if the runtime tells which it is"},
    [OMP_TASK_WORK] = {"work", COLUMN_DURATION, "ns", "Its own work, without other tasks"},
    [OMP_TASK_WAIT] = {"wait", COLUMN_DURATION, "ns", "Its own waits"},
};
const Table omp_tasks_table = {
    "kymo_omp_tasks", "Each explicit OpenMP task that ran", WITH_COUNT(task_columns),
    .shape = {ROWS_SPANS, .title = "OpenMP tasks",
              .label = {{"body", "stack"}, .function_of_block = function_of_block},
              .length = "duration"}};

static const EnumState wait_kinds[] = {
    {"barrier", "For the rest of the team, at a barrier or at the end of a construct"},
    {"taskwait", "For child tasks"},
    {"taskgroup", "For the tasks of a group or of a taskloop"},
    {"critical", "To enter a critical section"},
    {"lock", "For an OpenMP lock"},
    {"ordered", "For its turn in an ordered loop"},
    {"atomic", "For an atomic update that needs a lock"},
};
static const Column wait_columns[] = {
    [OMP_TIME] = {"time", COLUMN_TIME, "ns", "When it began"},
    [OMP_DURATION] = {"duration", COLUMN_DURATION, "ns", "How long the thread spun or slept"},
    PROCESS_COLUMN,
    [OMP_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread"},
    [OMP_STACK] = {"stack", COLUMN_STACK, "", "Where it waited"},
    [OMP_REGION] = {"region", COLUMN_U64, "", "Id of the region, or 0"},
    [OMP_WAIT_KIND] = {"kind", COLUMN_ENUM, "", "What it waited for", WITH_COUNT(wait_kinds)},
};
const Table omp_waits_table = {
    "kymo_omp_waits", "Waits in OpenMP, in pieces where tasks ran meanwhile",
    WITH_COUNT(wait_columns),
    .shape = {ROWS_SPANS, .title = "OpenMP waits", .label = {{"kind"}}, .length = "duration"}};

static const Column work_columns[] = {
    [OMP_TIME] = {"time", COLUMN_TIME, "ns", "When the last of it was done"},
    [OMP_DURATION] = {"weight", COLUMN_DURATION, "ns", "Wall time that the row stands for"},
    PROCESS_COLUMN,
    [OMP_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread"},
    [OMP_STACK] = {"stack", COLUMN_STACK, "", "A sample's, or else the region's or the task's"},
};
const Table omp_work_table = {"kymo_omp_work",
                              "Time in OpenMP regions that was no wait, shared out among samples",
                              WITH_COUNT(work_columns)};

#define REMEDY "record it with --openmp"

static const Metric metrics[] = {
    {"omp_work",
     "Time spent working in OpenMP regions",
     "ns",
     REMEDY,
     {{&omp_work_table, "stack", "weight"}}},
    {"omp_wait",
     "Time spent waiting in OpenMP, asleep or spinning",
     "ns",
     REMEDY,
     {{&omp_waits_table, "stack", "duration"}}},
};

const TableSet openmp_table_set = {TABLES(&omp_regions_table, &omp_threads_table, &omp_tasks_table,
                                          &omp_waits_table, &omp_work_table),
                                   WITH_COUNT(metrics)};
