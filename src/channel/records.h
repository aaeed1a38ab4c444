/* What the recorder asks of the runtime, and the records that come back. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zero is "off". */
typedef struct ChannelSettings {
    uint64_t timer_period_ns;
    uint64_t heap_interval_bytes; /* the mean distance between samples, or HEAP_EXACT */
#define ROWS_CHANNEL_SETTINGS
#include "rows/all.inc"
#undef ROWS_CHANNEL_SETTINGS
} ChannelSettings;

enum { HEAP_EXACT = 1 };

typedef enum RecordKind {
    RECORD_PADDING, /* the rest of the page is unused */
    RECORD_PROCESS_START,
    RECORD_THREAD_START,
    RECORD_THREAD_END,
    RECORD_PROCESS_EXIT,
    RECORD_OBSTACLE,
    RECORD_CODE,
    RECORD_FRAMES,
    RECORD_FIRST_OF_SOURCES,

    RECORD_TIMER_SAMPLE = RECORD_FIRST_OF_SOURCES,

    RECORD_ALLOCATE,
    RECORD_FREE,
    RECORD_FREE_TEMPORARY,
    RECORD_RESIZE, /* the block may be freed; the thread's next heap record tells */
    RECORD_RESIZE_TEMPORARY,
    RECORD_RESIZE_DONE,
    RECORD_RESIZE_FAILED,
    RECORD_MAP,
    RECORD_UNMAP,
    RECORD_UNHOOKED_LIBRARY, /* the body is its path */
    RECORD_OWN_ALLOCATOR,
#define ROWS_RECORD_KINDS
#include "rows/all.inc"
#undef ROWS_RECORD_KINDS
    RECORD_KIND_COUNT,
} RecordKind;

/* A body follows. */
typedef struct Record {
    uint16_t kind;
    uint16_t size;  /* header included; a multiple of RECORD_ALIGNMENT */
    uint32_t stack; /* a token that an earlier RECORD_FRAMES of this ring defined, or 0 */
    uint64_t ticks;
} Record;

enum {
    RECORD_ALIGNMENT = 8,
    MAX_RECORD_BODY_BYTES = 8000,
    RECORD_NAME_BYTES = 16,
    RECORD_BUILD_ID_BYTES = 20,
    STACK_TOKENS = 1 << 13, /* tokens run from 1 to this */
    MAX_RUNTIME_DEPTH = 1 << 13,
};

/* For RECORD_PROCESS_START and RECORD_THREAD_START. */
typedef struct StartRecord {
    int32_t creator; /* the id of the thread or process that made it, or 0 */
    uint32_t is_exec;
    char name[RECORD_NAME_BYTES];
} StartRecord;

/* For RECORD_THREAD_END, and RECORD_PROCESS_EXIT in the thread that calls exit. */
typedef struct EndRecord {
    uint64_t cpu_ns;
    char name[RECORD_NAME_BYTES];
} EndRecord;

/* A program is about to be run that the runtime cannot enter. Its path follows. */
typedef struct ObstacleRecord {
    uint64_t obstacle;
} ObstacleRecord;

/* An executable segment that a stack passes through. The path of its file follows. */
typedef struct CodeRecord {
    uint64_t start;
    uint64_t size;
    uint64_t file_offset;
    uint64_t inode;
    uint32_t build_id_bytes;
    uint8_t build_id[RECORD_BUILD_ID_BYTES];
} CodeRecord;

typedef enum FramesEnd {
    FRAMES_GO_ON, /* in the next record */
    FRAMES_WHOLE,
    FRAMES_CUT,
    FRAMES_LACK_CFI, /* cut, since nothing describes the outermost one */
} FramesEnd;

/* Defines the record's token. Addresses follow, innermost first. */
typedef struct FramesRecord {
    uint32_t first; /* the depth of the first of them */
    uint32_t end;   /* a FramesEnd */
} FramesRecord;

typedef struct TimerRecord {
    uint32_t periods;
    int32_t cpu;
} TimerRecord;

/* Records of a free or a resize stop after the address. */
typedef struct BlockRecord {
    uint64_t address;
    uint64_t size;
} BlockRecord;
