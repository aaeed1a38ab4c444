/* arm64 code keeps frame pointers by its ABI, so it is not followed. */
#include "unwind/stack_effect.h"

StackEffect stack_effect_of(const uint8_t code[LONGEST_INSTRUCTION_BYTES])
{
    (void)code;
    return (StackEffect){EFFECT_STOP};
}
