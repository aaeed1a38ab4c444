/* Reads the Python frames of a blocked or stopped thread from outside its process. Any thread may use it. */
#pragma once

#include "languages/python/frame_chain.h"
#include "languages/python/record/place_book.h"

typedef struct OutsideReader OutsideReader;

OutsideReader *outside_reader_new(PlaceBook *book);
void outside_reader_free(OutsideReader *reader);

typedef struct OutsideThread {
    const Interpreter *interpreter;
    uint64_t process; /* any number that no other process has had */
    pid_t task;
    uint64_t sp;
    const StackMemory *memory;
} OutsideThread;

/* As python_chain_read. Returns the thread's name if it has read that, or else NULL. */
char *outside_reader_read(OutsideReader *reader, const OutsideThread *thread, PythonChain *chain);
