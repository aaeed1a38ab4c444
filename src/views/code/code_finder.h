/* Finds the instructions at a frame: in the archive, or in a binary that is known to be the same.
 * One that is missing or has changed becomes a warning on the recording. */
#pragma once

#include "query/places.h"
#include "symbols/disassembler.h"
#include "views/core/source_finder.h"

typedef struct CodeFinder CodeFinder;

CodeFinder *code_finder_new(const SearchPaths *paths);
void code_finder_free(CodeFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeFinder, code_finder_free)

/* Returns the array of Instruction of the function that the place is in, which has one that covers
 * the place; or NULL. It lives as long as the finder. */
const GArray *code_finder_listing(CodeFinder *finder, const Place *place);

/* Adds a place of no weight for each function, of the images in `places`, that has none there. */
void code_finder_add_unhit(CodeFinder *finder, const FrameStyle *style, GArray *places);

/* Returns the instruction's line as the style has it. */
static inline const CodeLine *instruction_line(const Instruction *code, const FrameStyle *style)
{
    return style->hides_inlined ? &code->outer : &code->inner;
}
