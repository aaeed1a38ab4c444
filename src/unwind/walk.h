/* Walks a stack, from a copy or in place. Takes no lock and allocates nothing; it is
 * async-signal-safe if the callbacks are, and needs about 2 KiB of stack. */
#pragma once

#include "unwind/memory.h"
#include "unwind/rule.h"

typedef enum CodeKind {
    CODE_UNMAPPED,      /* not code: whatever led here was no return address */
    CODE_OPAQUE,        /* code, but nothing says where its caller is */
    CODE_HAS_CFI,       /* see `cfi` and `bias` */
    CODE_FRAME_POINTER, /* fp points at the caller's fp, below the return address */
    CODE_AT_ENTRY,      /* all is as the call left it */
    CODE_AFTER_PUSH,    /* the caller's fp has been pushed, and fp is not set yet */
    CODE_SIGNAL_RETURN, /* sp points at the kernel's signal frame; see SIGNAL_REGISTERS_OFFSET */
    CODE_OUTERMOST,     /* an entry point, which has no caller */
    CODE_PLANTED,       /* a function starts at the next byte, put there as a coroutine's root */
    CODE_HAS_RULE,      /* see `rule`, which holds for as long as the code is mapped */
    CODE_HAS_CALLER,    /* see `caller` and `switch_mark` */
    CODE_NEEDS_MEMORY,  /* its caller is in memory that could not be read; see `switch_mark` */
} CodeKind;

typedef struct CallerFrame {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;   /* or 0 */
    uint64_t slot; /* where pc was read from */
    bool is_interrupted;
    bool keeps_registers; /* all but pc and sp are as they are, fp too */
} CallerFrame;

typedef struct CodeInfo {
    CodeKind kind;
    CfiFunction cfi;
    uint64_t bias; /* address in the process, less address in the ELF file */
    Rule
        rule; /* with CODE_FRAME_POINTER, it is RULE_BY_FRAME_POINTER if the answer may be cached */
    CallerFrame caller;
    uint64_t
        switch_mark; /* where the caller is on another stack: what tells its place there, or 0 */
} CodeInfo;

/* The frame that the walk needs to know about. */
typedef struct CodeQuestion {
    uint64_t address;
    bool is_interrupted; /* it was stopped at this very instruction, and not in a call */
    const Registers *registers;
    const StackMemory *memory;
} CodeQuestion;

typedef struct Unwinder {
    RuleCache *cache; /* one for each address space; may be shared by threads */
    void (*describe)(void *context, const CodeQuestion *question, CodeInfo *info);
    void *context;
} Unwinder;

enum { TRACE_HINT_COUNT = 64 };

/* The result of a walk. Reuse one for each thread: a walk like the last one is faster. */
typedef struct Backtrace {
    /* Innermost first. Each lies inside its instruction: a caller's is its return address - 1. */
    uint64_t *addresses;
    /* If not NULL, gets the stack address that each was read from, or 0. Slows the walk. */
    uint64_t *slots;
    size_t capacity; /* at least 1 */
    size_t count;
    uint64_t switch_mark; /* that of the frame at which the walk ran out of memory, or 0 */
    bool crosses_signal;  /* a caller was interrupted, and so may be in the middle of anything */
    Rule hints[TRACE_HINT_COUNT];
} Backtrace;

typedef enum WalkEnd {
    WALK_COMPLETE,
    WALK_OUT_OF_MEMORY, /* the next frame is in memory that could not be read */
    WALK_TOO_DEEP,
    WALK_BROKEN,
} WalkEnd;

/* `registers` must hold at least pc and sp. */
WalkEnd unwind_walk(const Unwinder *unwinder, const Registers *registers, const StackMemory *memory,
                    Backtrace *trace);
