/* A query's events, summed by the place in the code that their stacks end at. */
#pragma once

#include "query/query.h"

typedef struct Place {
    Recording *recording;
    const FrameEntry *frame;
    FrameName name;      /* of the innermost function that the style shows */
    FrameName real_name; /* of the function that any others are inlined into */
    bool has_address;    /* it is the one instruction at the frame's offset */
    uint64_t weight;
} Place;

/* Returns the place, with no weight, of the function at this depth of a frame. */
Place place_at(const FrameStyle *style, Recording *recording, uint32_t frame, size_t depth);

/* Returns an array of Place, the heaviest first. The same place in the same build is there once,
 * however many recordings have it. Gives their total in `whole`. */
GArray *query_places(const Query *query, uint64_t *whole);

/* Returns text that is equal only for the same build of an image. Free it with g_free. */
char *image_build_key(Recording *recording, uint64_t image);

/* What to show for a place that has no instruction to give. */
static inline const char *place_no_instruction(const Place *place)
{
    return place->frame->kind == FRAME_JAVA || place->frame->kind == FRAME_PYTHON ? "[bytecode]"
                                                                                  : NAME_UNKNOWN;
}
