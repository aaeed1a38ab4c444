/* Reads the Python frames of a thread that stands still. Async-signal-safe if the listener is. */
#pragma once

#include "languages/python/places.h"

typedef struct PythonChain {
    /* Innermost first. From 3.11 on, `detail` is the low half of an address in the native frame that
     * runs this one. */
    RawFrame *frames;
    size_t capacity;
    size_t count;
    StackEnd end;
    uint64_t outermost; /* the address of that frame */
} PythonChain;

/* Returns the innermost frame of a PyThreadState, or 0. */
uint64_t python_top_frame(ObjectReader *reader, uint64_t thread_state);

/* Set `frames` and `capacity` first. It is cut at a frame that is half built or freed. */
void python_chain_read(ObjectReader *reader, const PlaceListener *listener, uint64_t thread_state,
                       PythonChain *chain);

/* What is kept from one walk of a thread to the next. Zeroed memory is ready for use. */
typedef struct PythonThread {
    uint64_t state; /* its PyThreadState, as last found; or 0 */
    uint64_t id;    /* the pthread_t in that */
    uint64_t walk_count;
} PythonThread;

/* Returns the PyThreadState of the thread whose stack holds `sp`, or 0. For a thread that has none it may
 * give a neighbour's, which python_merge then refuses. */
uint64_t python_thread_find(ObjectReader *reader, PythonThread *thread, uint64_t sp);

/* Counts a walk, and reads the thread's name at the first few, and then now and again. */
void python_thread_note_walk(ObjectReader *reader, const PlaceListener *listener,
                             PythonThread *thread, const PythonChain *chain);
