/* The memory in which a program that `kymo cc --count` built keeps its counts.
 *
 * It is a sparse file in memory, shared by all processes of a run, so counts outlive the code and
 * the process that made them. It starts with a CountArea; plans and blocks follow. A block holds
 * one thread's cells for one image. Counts only ever add up, so a dead thread's block is handed to
 * the next thread as it is. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Change the number in these together, with any layout here or in pgo/plan/count_plan.h. */
#define COUNT_AREA_NAME "kymo-counts-1"
#define COUNT_AREA_MAGIC 0x31746e636f6d796bULL
#define COUNTED_UNITS_SECTION "kymo_units_1"

/* Each unit refers to this symbol of the counting library, so that a link without it says why it fails. */
#define LINK_ADVICE_SYMBOL "kymo_cc_count_must_run_the_link_too__in_CMake_as_the_LINKER_LAUNCHER"

#define COUNT_AREA_BYTES (1ULL << 40)

enum {
    MAX_AREA_IMAGES = 4096,
    MAX_AREA_BLOCKS = 65536,
    MAX_AREA_OBJECTS = 4096,
    OBJECT_PATH_BYTES = 1000,
    OBJECT_ID_SHIFT = 48, /* a call's target is an object's id and an address in its file */
    VALUE_SLOTS = 8,
};

/* The commonest values at a site, by the Space-Saving algorithm: a new value takes over the
 * lightest slot with its weight. So the weights sum to the total, and a value has been seen
 * weight - inherited times since it took its slot. */
typedef struct ValueTable {
    uint64_t values[VALUE_SLOTS];
    uint64_t weights[VALUE_SLOTS];
    uint64_t inherited[VALUE_SLOTS];
} ValueTable;

typedef struct StrideCells {
    ValueTable steps;
    uint64_t last_address;
    uint64_t last_thread;
} StrideCells;

typedef struct LoopCells {
    uint64_t entries;
    uint64_t entries_with_trips;
    uint64_t iterations;
    uint64_t least_trips; /* 0 until an entry with trips has ended */
    uint64_t most_trips;
    uint64_t open_trips; /* of an entry that has not been seen to end, and its frame */
    uint64_t open_frame;
} LoopCells;

/* Where one function's arc counters go: a cell that says that it has any, and then the counters. */
typedef struct GcovFunction {
    uint32_t ident;
    uint32_t first_cell;
    uint32_t counter_count;
} GcovFunction;

/* What the compiler leaves in COUNTED_UNITS_SECTION for each source file. All members are words. */
typedef struct CountedUnit {
    uint64_t first_cell; /* in its image's blocks; set at run time */
    uint64_t cell_count;
    uint64_t plan_hash;
    uint64_t plan_bytes;
    const void *plan;
    const char *writer_path; /* the program that makes a recording of an area */

    /* The rest is 0 unless gcc compiled the unit. */
    const void *gcov_info;
    void (*gcov_stream)(const void *info, void (*name)(const char *, void *),
                        void (*write)(const void *, unsigned, void *),
                        void *(*allocate)(unsigned, void *), void *context);
    uint64_t gcov_function_count;
    const GcovFunction *gcov_functions;
} CountedUnit;

/* An image's data is one of these for each unit, each followed by its plan. */
typedef struct AreaUnit {
    uint64_t first_cell;
    uint64_t plan_bytes;
} AreaUnit;

/* In each entry the first member is stored last, and is 0 until then. */
typedef struct AreaImage {
    uint64_t hash;
    uint64_t offset;
    uint64_t bytes;
    uint64_t cell_count;
} AreaImage;

typedef struct AreaBlock {
    uint64_t owner; /* the pid, then 32 bits of the tid */
    uint64_t offset;
    uint64_t pid_namespace;
    uint32_t image;
    uint32_t is_taken; /* its counts are in a recording already */
} AreaBlock;

/* A file that holds the target of an indirect call. Its id is its index plus 1. */
typedef struct AreaObject {
    uint64_t hash;
    uint64_t size;
    uint64_t modified_ns;
    char path[OBJECT_PATH_BYTES];
} AreaObject;

typedef struct AreaHead {
    uint64_t magic;
    uint64_t size;
    uint64_t used;
    int32_t recorder_pid; /* 0 if the program runs alone */
    bool omits_children;
    bool is_closed; /* the recorder has read it */
    uint32_t uncounted_threads;
    uint32_t owed_arcs;   /* how many loaded images have yet to hand in gcc's counters */
    uint32_t image_count; /* these three may run past their limits */
    uint32_t block_count;
    uint32_t object_count;
} AreaHead;

typedef struct CountArea {
    _Alignas(65536) AreaHead head; /* the largest size of a page */
    AreaImage images[MAX_AREA_IMAGES];
    AreaBlock blocks[MAX_AREA_BLOCKS];
    AreaObject objects[MAX_AREA_OBJECTS];
} CountArea;

/* Returns the descriptor of a new, empty area, or a negated error number. */
int count_area_create(int32_t recorder_pid, bool omits_children);
