/* The Go code of one process. Addresses are those of the process. */
#pragma once

#include "stacks/image.h"
#include "symbols/go/go_table.h"

/* What is known of one Go image. A reference-counted box. */
typedef struct GoImage GoImage;

typedef struct GoCode {
    GoImage *image;
    uint64_t bias;
} GoCode;

/* What a function of Go's runtime does with the stack. */
typedef enum GoRole {
    GO_ORDINARY,
    GO_OUTERMOST,     /* nothing returns to its caller, if it has one */
    GO_INJECTED,      /* a signal handler has made it seem called, from any instruction */
    GO_SWITCHES,      /* it moves sp to another stack, or by an amount that the table lacks */
    GO_CALLS_C,       /* it switches, and leaves the way back beside its callee's frame */
    GO_CALLED_FROM_C, /* it switches */
} GoRole;

GoImage *go_image_new(const Image *image);
void go_image_unref(GoImage *image);

/* Each returns false unless it finds the function. The second searches them all. */
bool go_code_find(const GoCode *code, uint64_t address, GoFunction *function);
bool go_code_find_named(const GoCode *code, const char *name, GoFunction *function);

int32_t go_code_frame_bytes(const GoCode *code, const GoFunction *function, uint64_t address);
GoRole go_function_role(const GoCode *code, const GoFunction *function);

/* Returns the target of the direct call that returns to this address, or 0. */
uint64_t go_code_callee(const GoCode *code, uint64_t return_address);

/* Returns an address inside the call from `caller` to `callee`, or 0. Of several, it takes the first
 * after the caller has taken the address `closure`. */
uint64_t go_code_find_call(const GoCode *code, const GoFunction *caller, uint64_t callee,
                           uint64_t closure);
