/* A place is a line of a function. A stack has only its key, and the recorder is told once what the
 * key stands for. Async-signal-safe if the listener is. */
#pragma once

#include "languages/languages.h"
#include "languages/python/objects.h"

typedef enum PythonFrameKind {
    PYTHON_PLACE, /* the address is its key */
    PYTHON_GAP,   /* native frames that could not be walked */
} PythonFrameKind;

enum { MAX_PYTHON_NAME_BYTES = 1024, MAX_PYTHON_FILE_BYTES = 4096, KNOWN_PLACES = 1 << 15 };

/* The characters of the name follow, and then those of the file. A thread's name has only the first. */
typedef struct PlaceRecord {
    uint64_t key; /* a hash of all the rest */
    uint32_t first_line;
    uint32_t line;
    uint16_t name_bytes;
    uint16_t file_bytes;
    uint8_t name_width;
    uint8_t file_width;
    uint16_t
        is_qualified; /* before 3.11, the name lacks those of the class and the outer function */
} PlaceRecord;

/* The key of each instruction that has been told of. Threads and handlers share it with no lock: an entry
 * that two have written at once matches nothing. Zeroed memory is empty. */
typedef struct KnownPlaces {
    struct {
        uint64_t key;
        uint64_t check;
    } entries[KNOWN_PLACES];
} KnownPlaces;

typedef struct PlaceListener {
    KnownPlaces *known;
    uint64_t salt; /* tells apart the processes that share `known` */
    /* `size` includes the characters. They return false if it has not arrived. */
    bool (*tell_place)(void *context, const PlaceRecord *place, size_t size);
    bool (*tell_thread_name)(void *context, const PlaceRecord *name, size_t size);
    void *context;
} PlaceListener;

/* Returns what tells a code object from an earlier one at the same address. */
uint64_t python_code_stamp(ObjectReader *reader, uint64_t code);

/* Returns the key of an instruction, or 0 if `code` is no code object. `offset` is in bytes. */
uint64_t python_place_key(ObjectReader *reader, const PlaceListener *listener, uint64_t code,
                          uint64_t offset);

/* Tells the thread's name, if `frame`, its outermost, is that of a threading.Thread. */
void python_tell_thread_name(ObjectReader *reader, const PlaceListener *listener, uint64_t frame);
