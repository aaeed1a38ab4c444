/* What the recorder asks of the runtime, and the records that come back. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum RecordKind {
    RECORD_PADDING, /* the rest of the page is unused */
    RECORD_PROCESS_START,
    RECORD_THREAD_START,
    RECORD_THREAD_END,
    RECORD_PROCESS_EXIT,
    RECORD_SKIP,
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

    RECORD_LOCK_FIRST_USE,
    RECORD_LOCK_NAME, /* a name follows the LockRecord, for a lock that is no variable */
    RECORD_LOCK_WAIT,
    RECORD_LOCK_WAIT_END,
    RECORD_LOCK_TAKEN, /* these two are sent only while another thread waits */
    RECORD_LOCK_RELEASE,

    RECORD_WAKE_SIGNAL, /* a key; it comes before the call that may wake another thread */
    RECORD_WAKE_WAIT,
    RECORD_WAKE_PAIR,
    RECORD_WAKE_SPAWN,

    RECORD_IO_DESCRIPTOR,
    RECORD_IO_CALL,
    RECORD_IO_NO_STDIO,

    RECORD_EVENT,
    RECORD_EVENT_PART,
    RECORD_ZONE_BEGIN,
    RECORD_ZONE_END,
    RECORD_MARK,
    RECORD_COUNTER,
    RECORD_LABEL,
    RECORD_USAGE,
    RECORD_STRING,
    RECORD_REQUEST,
    RECORD_WARNING,
    RECORD_CODE_LINES,
    RECORD_CODE_FILE,
    RECORD_CODE_NAME,
    RECORD_CODE_END,
    RECORD_CALL_ENTER, /* each of these has a CallRecord */
    RECORD_CALL_LEAVE,
    RECORD_CALL_UNWOUND, /* the innermost, by an exception */
    RECORD_CALL_JUMP,    /* longjmp has left some */
    RECORD_CALL_START,   /* these two are of a pair of probes */
    RECORD_CALL_DONE,

    RECORD_TRACE_ASK,
    RECORD_TRACE_PLACED,
    RECORD_TRACE_THUNK,
    RECORD_TRACE_MISS,
    RECORD_TRACE_PROBE,

    /* Each has an OmpRecord. The subject is the key of the region or the task, or the OmpWaitKind. */
    RECORD_OMP_REGION_BEGIN, /* the detail is the address of its block, or 0 */
    RECORD_OMP_REGION_END,
    RECORD_OMP_ENTER, /* the team's size, above the thread's number */
    RECORD_OMP_WAIT_BEGIN,
    RECORD_OMP_WAIT_END,        /* 1 if the thread has passed no barrier after all */
    RECORD_OMP_LOCK_WAIT,       /* sent at its end, with the ticks of its start */
    RECORD_OMP_TASK_CREATE,     /* the address of its block, or 0 */
    RECORD_OMP_TASKLOOP_CREATE, /* likewise; it starts any number of times */
    RECORD_OMP_TASK_START,
    RECORD_OMP_TASK_END,
    RECORD_OMP_REFUSAL, /* the subject is an OmpRefusal */

    RECORD_GC_BEGIN,
    RECORD_GC_PHASE,
    RECORD_GC_END,

    RECORD_JAVA_START,
    RECORD_JAVA_REFUSAL,
    RECORD_JAVA_CLASS, /* its signature, and its source file */
    RECORD_JAVA_METHOD,
    RECORD_JAVA_CODE,
    RECORD_JAVA_THREAD,
    RECORD_JAVA_BLOCKING, /* with no stack, it takes back the last one */

    RECORD_PYTHON_PLACE,
    RECORD_PYTHON_THREAD_NAME,
    RECORD_PYTHON_TIMER, /* the thread has one of its own */

    RECORD_KIND_COUNT,
} RecordKind;

/* Zero is "off". */
typedef struct ChannelSettings {
    uint64_t timer_period_ns;     /* of a timer in every thread */
    bool times_only_kernel;       /* another sampler has the rest, except in chosen threads */
    uint64_t chosen_period_ns;    /* of one in the threads that a language chooses */
    bool times_user_only;         /* on this kernel, any other timer can interrupt a system call */
    uint64_t heap_interval_bytes; /* the mean distance between samples, or HEAP_EXACT */
    bool sees_all_wakeups;        /* and not only those by the ends of threads and processes */
    bool keeps_interpreter;       /* its native frames are not folded away */
    bool wanted[RECORD_KIND_COUNT]; /* the kinds of the sources that the user has asked for */
} ChannelSettings;

enum { HEAP_EXACT = 1 };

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
    uint64_t stack_start; /* of a process; /proc tells it too, and it changes at each exec */
    char name[RECORD_NAME_BYTES];
} StartRecord;

/* For RECORD_THREAD_END, and RECORD_PROCESS_EXIT in the thread that calls exit. */
typedef struct EndRecord {
    uint64_t cpu_ns;
    char name[RECORD_NAME_BYTES];
} EndRecord;

/* The path follows of a program that is about to be run, or "" for the process itself. */
typedef struct SkipRecord {
    uint64_t skip_reason;
} SkipRecord;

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
    FRAMES_TOO_DEEP,
} FramesEnd;

/* Defines the record's token. RawFrames follow, innermost first. */
typedef struct FramesRecord {
    uint32_t first; /* the depth of the first of them */
    uint32_t end;   /* a FramesEnd */
} FramesRecord;

/* Where a sample found a thread. From 0 up, it is the number of a system call. */
enum { IN_PROGRAM = -1, IN_KERNEL = -2 };

typedef struct TimerRecord {
    uint64_t weight_ns;
    uint64_t kernel_ns; /* since the last sample, and not under this stack */
    uint64_t clock_ns;  /* the thread's CPU clock, or 0 */
    uint64_t ticked_ns; /* how much of that the ticks are known to have covered */
    int32_t cpu;
    int32_t call;
} TimerRecord;

/* Records of a free or a resize stop after the address. */
typedef struct BlockRecord {
    uint64_t address;
    uint64_t size;
} BlockRecord;
