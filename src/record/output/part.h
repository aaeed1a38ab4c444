/* One of the files of a run that has several. */
#pragma once

#include "files/output.h"
#include "record/output/backlog.h"
#include "record/output/file_name.h"

#include <pthread.h>

typedef struct Part {
    const RecordOptions *options;
    const char *pattern;
    NameFacts facts;
    Moment start;
    Moment end;
    Output *output;  /* NULL if it could not be opened, and once it is sealed */
    char *path;      /* the name that it got; NULL until it is committed */
    char *diversion; /* see output_diversion */
    int read_fd;     /* reads it back once it is sealed; or -1 */
    Writer *writer;
    PartWriter *part_writer;
    Replay *replay; /* of the rows that are still to be written, or NULL */
    GError *failure;
    bool is_sealing;
    bool has_thread;
    pthread_t thread;
} Part;

/* Opens the file, which has no name yet, and writes the rows that stand at its start.
 * If it cannot be opened, `failure` says so, and the part drops what it is given. */
Part *part_open(const RecordOptions *options, const char *pattern, NameFacts facts, Moment start,
                const Writer *run, const StackDictionary *dictionary, const CarriedRows *carried);

/* Gives the file its name, by `facts` as they are now. */
void part_commit(Part *part);

/* Finishes and commits the file and removes old ones, on a thread of its own, since the sources
 * must go on being drained. Until part_is_sealed, nothing else may touch the part. */
void part_seal(Part *part);
bool part_is_sealed(Part *part, bool waits);

/* A file that was never committed is removed. */
void part_free(Part *part);
