/* The latest signal of each object, in a fixed amount of memory. One that is pushed out is a lost edge. */
#pragma once

#include "channel/wake_records.h"

#include <glib.h>
#include <stdbool.h>

typedef struct WakeSignal {
    uint64_t time; /* or 0 */
    uint32_t process;
    uint32_t thread;
    bool is_close;
} WakeSignal;

typedef struct SignalSlot {
    uint64_t key;
    uint32_t scope;
    uint32_t unclaimed; /* signals since a waiter last took one */
    WakeSignal last;
    WakeSignal other; /* the last of another thread than that */
} SignalSlot;

typedef struct SignalBoard SignalBoard;

SignalBoard *signal_board_new(void);
void signal_board_free(SignalBoard *board);

/* Returns the object's slot, which is empty if it is new. `process` is the id of the one that names it. */
SignalSlot *signal_board_slot(SignalBoard *board, uint64_t key, uint32_t process);

/* Returns the key by which the other end of a stream knows it, or the same for any other object. */
uint64_t signal_board_peer(const SignalBoard *board, uint64_t key);

void signal_board_pair(SignalBoard *board, const PairRecord *end);
