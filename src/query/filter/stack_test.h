/* Answers a question about a stack for all of a recording's stacks, in one pass over their tree. */
#pragma once

#include "query/filter/pattern.h"
#include "query/frames/frame_names.h"

enum { MAX_CHAIN_LENGTH = 64 };

typedef enum StackTestKind {
    TEST_LEAF,
    TEST_CHAIN, /* each function calls the next; one that calls itself may count once */
    TEST_IMAGE,
    TEST_LINE, /* the pattern is for the file */
} StackTestKind;

typedef struct StackTest {
    StackTestKind kind;
    const FrameStyle *style; /* decides what the leaf is; the other tests see every frame */
    Pattern patterns[MAX_CHAIN_LENGTH];
    size_t pattern_count;
    uint64_t line; /* 0: any */
} StackTest;

/* Returns a byte for each stack id, 1 where the test holds. It clears the patterns. */
GByteArray *stack_test_run(StackTest *test, Recording *recording);

static inline bool stack_test_answer(const GByteArray *answers, uint64_t stack)
{
    return answers->data[stack < answers->len ? stack : 0];
}
