/* The control-flow graphs that gcc describes in a .gcno file, and what kymo makes of them. */
#pragma once

#include "pgo/driver/profile.h"
#include "pgo/plan/count_plan.h"

enum { GCOV_ENTRY_BLOCK, GCOV_EXIT_BLOCK };

typedef struct NotedArc {
    uint32_t from;
    uint32_t to;
    bool is_counted; /* the others form a spanning tree, and follow from these */
    bool is_fake;    /* it stands for a call that did not return, or for an arrival from nowhere */
} NotedArc;

typedef struct NotedLine {
    uint32_t block;
    uint32_t line;
    const char *file;
} NotedLine;

typedef struct NotedFunction {
    uint32_t ident; /* these three tie a .gcda file to the function, and change when it moves */
    uint32_t line_checksum;
    uint32_t graph_checksum;
    uint64_t checksum; /* kymo's, of the graph and its conditions */
    const char *mangled;
    const char *file;
    uint32_t line;
    uint32_t column;
    uint32_t block_count;
    uint32_t counter_count;
    GArray *arcs; /* those that leave one block are adjacent */
    GArray *lines;
} NotedFunction;

typedef struct GcovNotes {
    uint32_t version;
    uint32_t stamp;
    GArray *functions;
    GStringChunk *text;
} GcovNotes;

GcovNotes *notes_read(const char *path, GError **error);
void notes_free(GcovNotes *notes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcovNotes, notes_free)

/* Returns the index past the last arc that leaves the same block as `first`. */
static inline guint noted_block_end(const NotedFunction *function, guint first)
{
    const NotedArc *arcs = (const NotedArc *)(void *)function->arcs->data;
    guint end = first;
    while (end < function->arcs->len && arcs[end].from == arcs[first].from)
        end++;
    return end;
}

/* The number of the site of a block's edges. */
uint32_t noted_edge_site(uint32_t block);

/* Fills the plan, and `places`, an array of GcovFunction. */
void notes_plan(const GcovNotes *notes, bool counts_all, CountPlan *plan, GArray *places);

/* Writes the .gcda file that gcc would have had from the profile's runs. */
bool notes_write_data(const GcovNotes *notes, const CountProfile *profile, Matching *matching,
                      const char *path, GError **error);
