/* Declares the table of CPU time. */
#include "tables/cpu.h"

static const Column sample_columns[] = {
    [SAMPLE_TIME] = {"time", COLUMN_TIME, "ns", "When the sample was taken"},
    [SAMPLE_PROCESS] = {"process", COLUMN_U32, "", "Id of the process, or 0"},
    [SAMPLE_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread, or 0"},
    [SAMPLE_CPU] = {"cpu", COLUMN_I32, "", "Number of the processor, or -1"},
    [SAMPLE_STACK] = {"stack", COLUMN_STACK, "", "What was running"},
    [SAMPLE_WEIGHT] = {"weight", COLUMN_DURATION, "ns", "CPU time that the row stands for"},
};
const Table samples_table = {"kymo_samples", "CPU time: samples, and the time that none saw",
                             WITH_COUNT(sample_columns)};
