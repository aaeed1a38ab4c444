/* The recent rows of a run, packed in memory. They are held in slices of time, and the oldest
 * slices are forgotten. */
#pragma once

#include "record/output/carried_rows.h"
#include "record/output/part_writer.h"

typedef struct Moment {
    uint64_t time;
    uint64_t recorded_ns; /* for how long recording had been on */
} Moment;

typedef struct Backlog Backlog;

/* It keeps at least `span_ns` of recorded time, unless that takes more than `most_bytes`.
 * `carried` is given what is forgotten, and so stays at the start of what is kept. */
Backlog *backlog_new(uint64_t span_ns, uint64_t most_bytes, Moment start, CarriedRows *carried);
void backlog_free(Backlog *backlog);

/* As in a RowSink. */
void backlog_take_rows(Backlog *backlog, const Batch *batch);
void backlog_take_watermark(Backlog *backlog, uint64_t watermark, const StringSet *brief);

/* Ends a slice, which holds all that happened up to `now`. */
void backlog_move_to(Backlog *backlog, Moment now);

Moment backlog_start(const Backlog *backlog);

/* The slices that had ended when it began, kept for as long as it takes to write them. */
typedef struct Replay Replay;

Replay *replay_new(const Backlog *backlog);
void replay_free(Replay *replay);

/* Writes some rows to `part_writer`, and `file` is its file. Returns false once all are written. */
bool replay_step(Replay *replay, PartWriter *part_writer, Writer *file);
