/* What one instruction does to the stack, and where the code goes from it. Async-signal-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { LONGEST_INSTRUCTION_BYTES = 16 };

typedef enum EffectKind {
    EFFECT_STOP, /* the code does not go on, or not in a way that can be followed */
    EFFECT_NONE,
    EFFECT_MOVE_SP, /* by the operand */
    EFFECT_LOSE_SP, /* it moves by an amount that is known only at run time */
    EFFECT_PUSH_FP,
    EFFECT_POP_FP,
    EFFECT_SAVE_FP,    /* at sp + the operand */
    EFFECT_LOAD_FP,    /* likewise */
    EFFECT_FP_FROM_SP, /* plus the operand */
    EFFECT_SP_FROM_FP, /* likewise */
    EFFECT_LEAVE,      /* sp is set to fp, and fp is popped */
    EFFECT_RETURN,     /* or a jump into another image, which returns in its place */
    /* The operand of these counts from the end of the instruction. */
    EFFECT_CALL, /* it is 0 for a call through a pointer */
    EFFECT_JUMP,
    EFFECT_BRANCH,
    EFFECT_TAKE_ADDRESS,
} EffectKind;

typedef struct StackEffect {
    EffectKind kind;
    uint32_t length; /* 0 if the instruction is not known */
    int64_t operand;
} StackEffect;

StackEffect stack_effect_of(const uint8_t code[LONGEST_INSTRUCTION_BYTES]);
