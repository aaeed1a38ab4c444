/* Builds the rest of a cut transfer. Private to this folder. */
#pragma once

#include "record/stops/cut_facts.h"

/* Adds the call itself, with the rest's arguments. */
RestStep *cut_add_step(CutCall *cut, uint32_t before);

/* Adds a step for the piece in which the cut fell, and one for the program's own after it. They are like `model`,
 * which has all the pieces, and in `before` how much of them is done. */
bool cut_add_pieces(CutCall *cut, RestStep model);

/* On a stream, the last message that counts as done may be only a part. */
bool cut_add_last_message(CutCall *cut);

/* Each passes over what is done, and returns whether any is left. */
bool cut_skip_bytes(CutCall *cut, size_t buffer);
bool cut_skip_pieces(CutCall *cut);
bool cut_skip_message(CutCall *cut, struct msghdr message);
bool cut_skip_whole_messages(CutCall *cut);
