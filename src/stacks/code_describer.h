/* Answers the unwinder's questions about the code of an address space. */
#pragma once

#include "stacks/address_space.h"
#include "stacks/image_set.h"
#include "unwind/walk.h"

typedef struct CodeDescriber {
    ImageSet *images;
    AddressSpace *space;
    uint64_t time; /* of the sample */
    ClaimedFrame claimed;
    bool has_left_own_handler; /* the walk has come out of a signal handler of the runtime's */
} CodeDescriber;

/* The unwinder refers to the describer, which must outlive it. */
Unwinder code_describer_unwinder(CodeDescriber *describer);
