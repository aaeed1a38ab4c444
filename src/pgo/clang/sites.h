/* The sites of one function in LLVM's IR. Counting and using find the same ones, in the same order,
 * wherever the checksums agree. */
#pragma once

#include "pgo/clang/flow.h"
#include "tables/counts.h"

/* A site's number is its index. */
typedef struct Site {
    SiteKind kind;
    int block;
    LLVMValueRef instruction; /* for an invoke site, the function */
    const char *detail;
    LLVMValueRef operand; /* what a table of values counts */
    bool is_signed;
    bool is_for_optimizer; /* it is counted even without =all */
} Site;

typedef struct Survey {
    LLVMValueRef function;
    Flow *flow;
    GArray *sites;
    uint64_t checksum;
    bool is_coroutine;
} Survey;

/* Returns NULL for a function that is never counted. */
Survey *survey_new(LLVMValueRef function);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

/* Returns the outcome of a branch, switch or edge site that goes to a successor. A select's first
 * is its true value. Free it with g_free. */
char *site_label(const Survey *survey, const Site *site, unsigned successor);

/* Whether the instruction is no part of what the source does, such as a mark for the debugger. */
bool instruction_is_mark(LLVMValueRef instruction);
