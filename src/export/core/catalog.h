/* The stacks of any number of recordings, named in a style, and told apart by their content alone.
 * Ids count from 1, and entry 0 of each array is zeroed. Text lives as long as its recording. */
#pragma once

#include "query/frames/function_set.h"
#include "query/frames/stack_merger.h"
#include "util/id_map.h"

typedef struct CatalogImage {
    const char *path;
    const char *build_id;
} CatalogImage;

/* A Function, with the file and the image of the first frame that showed it. */
typedef struct CatalogFunction {
    const char *name;
    const char *file;
    uint32_t image;
} CatalogFunction;

/* Where one function is, at a frame. */
typedef struct CatalogLine {
    uint32_t frame;
    uint32_t function;
    const char *mangled;
    const char *file;
    uint32_t number;
} CatalogLine;

/* A hash is the same on every machine, and must stay the same in every version of kymo. */
typedef struct CatalogFrame {
    uint64_t hash;
    uint64_t address;
    FrameKind kind;
    uint32_t image;
    uint32_t first_line; /* the real function's, then those of the functions inlined there */
    uint32_t line_count;
} CatalogFrame;

/* Its caller and its frame are in catalog_node. */
typedef struct CatalogStack {
    uint64_t hash;
    uint32_t call; /* the innermost */
} CatalogStack;

/* The same tree as that of stacks, with a node for each inlined function too. */
typedef struct CatalogCall {
    uint32_t parent; /* less than the call's own id */
    uint32_t line;
} CatalogCall;

typedef struct Catalog {
    GArray *images;
    GArray *functions;
    GArray *lines;
    GArray *frames;
    GArray *stacks;
    GArray *calls;

    FrameStyle style;
    StackMerger *merger;     /* its nodes are the stacks, and its keys are the frames */
    FunctionSet *identities; /* its ids are those of the functions, less 1 */
    IdMap ids;               /* of images and frames, by hash */
    GByteArray *content;
    GArray *path;
} Catalog;

#define CATALOG_ENTRY(catalog, array, Type, id) (&g_array_index((catalog)->array, const Type, id))
#define catalog_image(catalog, id) CATALOG_ENTRY(catalog, images, CatalogImage, id)
#define catalog_function(catalog, id) CATALOG_ENTRY(catalog, functions, CatalogFunction, id)
#define catalog_line(catalog, id) CATALOG_ENTRY(catalog, lines, CatalogLine, id)
#define catalog_frame(catalog, id) CATALOG_ENTRY(catalog, frames, CatalogFrame, id)
#define catalog_stack(catalog, id) CATALOG_ENTRY(catalog, stacks, CatalogStack, id)
#define catalog_call(catalog, id) CATALOG_ENTRY(catalog, calls, CatalogCall, id)

Catalog *catalog_new(const FrameStyle *style);
void catalog_free(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)

/* Returns the id of a recording's stack; no stack is [unknown]. Pointers to entries go stale. */
uint32_t catalog_add(Catalog *catalog, Recording *recording, uint64_t stack);

/* Its parent is the stack of the callers, and its key is the innermost frame. */
static inline MergedNode catalog_node(const Catalog *catalog, uint32_t stack)
{
    return g_array_index(stack_merger_nodes(catalog->merger), MergedNode, stack);
}

/* Fills `calls`, of uint32_t, with the ids of the calls from the root down to `call`. */
void catalog_path(const Catalog *catalog, uint32_t call, GArray *calls);

static inline uint32_t catalog_called(const Catalog *catalog, uint32_t call)
{
    return catalog_line(catalog, catalog_call(catalog, call)->line)->function;
}

/* Sets `text` to "root;...;leaf", as the folded format has it. */
void catalog_fold(Catalog *catalog, uint32_t call, GString *text);

/* Returns the file name of an image, or "" for 0. */
const char *catalog_image_name(const Catalog *catalog, uint32_t image);
