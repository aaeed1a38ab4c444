/* A recording's images, frames, names and stacks, held in memory by id.
 * Every lookup takes any id: one that is unknown or was lost gives a zeroed entry. */
#pragma once

#include "format/row_reader.h"
#include "tables/stacks.h"

typedef struct ImageEntry {
    uint32_t path; /* string ids */
    uint32_t build_id;
    uint64_t size;
    uint64_t modified_ns;
} ImageEntry;

/* Text is given as string ids. */
typedef struct SymbolEntry {
    uint32_t function;
    uint32_t mangled;
    uint32_t declared_in;
    uint32_t file;
    uint32_t line;
    uint32_t unit;
} SymbolEntry;

typedef struct FrameEntry {
    uint64_t offset;
    uint32_t image;
    FrameKind kind;
    uint32_t first_symbol; /* the real function, then those inlined into it */
    uint32_t symbol_count; /* 0 if the recording ended before the frame was named */
} FrameEntry;

typedef struct StackEntry {
    uint32_t parent; /* always less than the stack's own id */
    uint32_t frame;
} StackEntry;

/* Entry 0 of each array is zeroed. */
typedef struct StackDictionary {
    GArray *images;
    GArray *frames;
    GArray *symbols;
    GArray *stacks;
    bool has_stacks;
    GArray *own_frames; /* these two are of bytes, for the answers of own_code.h */
    GArray *own_stacks;
} StackDictionary;

/* Loads the dictionary at the first call. The recording owns it. */
const StackDictionary *recording_stacks(Recording *recording);

/* Likewise, but the stacks, which are most of it, may be left out. */
const StackDictionary *recording_frames(Recording *recording);

/* For a recording that grows: adds what a reader of one of the four tables has not given yet. */
void recording_take_stacks(Recording *recording, const Table *table, RowReader *reader);

/* For a dictionary that is filled while a run goes on. */
StackDictionary *stack_dictionary_new(void);

/* Returns false, and takes nothing, unless the table is one of the four that it holds. */
bool stack_dictionary_take(StackDictionary *dictionary, const Table *table, const RowBuffer *rows);
void stack_dictionary_free(StackDictionary *dictionary);

typedef struct CodeExtent {
    uint64_t start; /* 0 if unknown */
    uint64_t last;
} CodeExtent;

/* A function with no symbol is named "IMAGE+0xSTART". For a frame in one, returns that start, and
 * the highest offset of any frame in it. */
CodeExtent frame_unnamed_extent(Recording *recording, const FrameEntry *frame);

#define DICTIONARY_ENTRY(array, Type, id) \
    (&g_array_index(array, Type, (id) < (array)->len ? (id) : 0))

static inline const ImageEntry *dictionary_image(const StackDictionary *dictionary, uint64_t id)
{
    return DICTIONARY_ENTRY(dictionary->images, ImageEntry, id);
}

static inline const FrameEntry *dictionary_frame(const StackDictionary *dictionary, uint64_t id)
{
    return DICTIONARY_ENTRY(dictionary->frames, FrameEntry, id);
}

static inline const StackEntry *dictionary_stack(const StackDictionary *dictionary, uint64_t id)
{
    return DICTIONARY_ENTRY(dictionary->stacks, StackEntry, id);
}

/* Returns the frame's symbol_count symbols. */
static inline const SymbolEntry *dictionary_symbols(const StackDictionary *dictionary,
                                                    const FrameEntry *frame)
{
    return DICTIONARY_ENTRY(dictionary->symbols, SymbolEntry, frame->first_symbol);
}
