/* What can be traced in one image, and which of it the patterns ask for. For a thread that has a stack of
 * DEMANGLE_STACK_BYTES. */
#pragma once

#include "record/trace/patterns.h"
#include "record/trace/probe_notes.h"
#include "stacks/image.h"
#include "symbols/symbolizer.h"

typedef struct CodeFunction {
    uint64_t start;
    uint64_t end;
    const CodeSymbol *symbol; /* or NULL where only CFI tells of it */
} CodeFunction;

typedef struct TraceTarget {
    StubRole role;
    uint64_t address;
    char *name;
    char *zone;      /* NULL for a probe that is in no pair */
    ProbeNote *note; /* or NULL */
} TraceTarget;

typedef struct ImageTargets {
    Image *image;
    Symbolizer *symbolizer;
    GArray *functions; /* all of them, in order */
    GArray *notes;
    GArray *chosen; /* of TraceTarget */
} ImageTargets;

/* It marks the patterns that match. */
ImageTargets *image_targets_new(Image *image, GArray *patterns);
void image_targets_free(ImageTargets *targets);

/* Returns the function that starts at an address or is the last before it, or NULL. */
const CodeFunction *image_targets_function_at(const ImageTargets *targets, uint64_t address);

/* Adds the names of all its functions and probes, which live as long as it does. */
void image_targets_list_names(const ImageTargets *targets, GPtrArray *names);

/* Returns the names of the inlined functions that a pattern matches, to be freed. */
GPtrArray *image_targets_find_inlined(const ImageTargets *targets, const TracePattern *pattern);

/* Runs a function in such a thread, and waits for it. */
void with_stack_for_names(void *(*function)(void *), void *argument);
