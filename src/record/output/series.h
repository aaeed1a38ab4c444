/* The files of a run under --rotate or --last. Sources write to one diverted writer as ever; its
 * rows go straight to the current file, or wait in memory until a dump is asked for. */
#pragma once

#include "record/output/backlog.h"
#include "record/session/options.h"

typedef struct FileSeries FileSeries;

static inline bool wants_series(const RecordOptions *options)
{
    return options->rotate_ns || options->last_ns;
}

/* Fails if the first file could not be written. Call it before the program starts. */
FileSeries *series_open(const RecordOptions *options, GError **error);

/* It removes any file that is not finished. */
void series_free(FileSeries *series);

/* The series owns it. */
Writer *series_writer(const FileSeries *series);

/* The program has started. */
void series_start(FileSeries *series, int pid);

/* Asks for a dump, which the next series_move_to makes unless one is under way. */
void series_ask_for_dump(FileSeries *series);

/* Whether the sources should be settled and the writer flushed now, for series_move_to. */
bool series_is_due(const FileSeries *series, Moment now);

/* Call it after each flush for which the sources were settled. It may begin a file. */
void series_move_to(FileSeries *series, Moment now);

/* Does a little of the work of finishing files. Returns within how long to call it again. */
uint64_t series_work(FileSeries *series);

/* Returns the earliest time from which rows, or their ids, may still be needed for a file. */
uint64_t series_horizon(const FileSeries *series);

/* Whether rows have been dropped without reaching a file. */
bool series_has_forgotten(const FileSeries *series);

/* Flushes, and writes and finishes all files. Fails if any file of the run could not be written. */
bool series_finish(FileSeries *series, Moment end, GError **error);
