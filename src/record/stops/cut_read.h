/* The reads that wait for more than they have. Private to this folder. */
#pragma once

#include "record/stops/cut_facts.h"

/* Each readies the rest, and returns whether there is one. */
bool cut_read_bytes(CutCall *cut, uint64_t flags);
bool cut_read_pieces(CutCall *cut, uint64_t flags);
bool cut_receive_message(CutCall *cut);
bool cut_receive_messages(CutCall *cut);
