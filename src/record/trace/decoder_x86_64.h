/* What the patcher needs to know of an instruction, from Capstone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum ControlFlow {
    FLOW_ON,
    FLOW_BRANCH, /* these three have a `target` */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_INDIRECT_CALL,
    FLOW_END, /* a return, an indirect jump or a trap */
} ControlFlow;

enum { MAX_X86_BYTES = 15 };

typedef struct X86Instruction {
    uint64_t address;
    uint8_t size;
    uint8_t bytes[MAX_X86_BYTES];
    ControlFlow flow;
    bool is_movable;
    bool is_padding;
    uint8_t displacement_at; /* where its operand's distance from rip is, or 0 */
    uint8_t modrm_at;
    uint64_t target; /* or that operand's address */
    /* It loads a register from this far above rsp or rbp, which has this number in DWARF; or else that is -1. */
    int stack_base;
    int64_t stack_offset;
} X86Instruction;

typedef struct X86Decoder X86Decoder;

/* Returns why Capstone cannot be loaded, or NULL. Call it first. */
const char *x86_decoder_load(void);

X86Decoder *x86_decoder_new(void);
void x86_decoder_free(X86Decoder *decoder);

/* Returns false if not even its length is known. */
bool x86_decode(X86Decoder *decoder, const uint8_t *code, size_t size, uint64_t address,
                X86Instruction *out);
