/* Sorts instructions by what moving them takes. */
#include "record/trace/decoder_x86_64.h"

#include "symbols/vector_length.h"
#include "unwind/registers.h"
#include "util/library.h"

#include <capstone.h>
#include <glib.h>

#define CAPSTONE_FUNCTIONS(X) \
    X(cs_open) X(cs_option) X(cs_close) X(cs_malloc) X(cs_free) X(cs_disasm_iter)

static struct {
    CAPSTONE_FUNCTIONS(LIBRARY_POINTER)
} capstone;

struct X86Decoder {
    csh handle;
    cs_insn *decoded;
};

const char *x86_decoder_load(void)
{
    static const char *const names[] = {CAPSTONE_FUNCTIONS(LIBRARY_NAME) NULL};
    return library_load("libcapstone.so." G_STRINGIFY(CS_API_MAJOR), names, &capstone)
               ? "it needs libcapstone" G_STRINGIFY(CS_API_MAJOR) "; install that"
               : NULL;
}

X86Decoder *x86_decoder_new(void)
{
    X86Decoder *decoder = g_new(X86Decoder, 1);
    capstone.cs_open(CS_ARCH_X86, CS_MODE_64, &decoder->handle);
    capstone.cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
    decoder->decoded = capstone.cs_malloc(decoder->handle);
    return decoder;
}

void x86_decoder_free(X86Decoder *decoder)
{
    capstone.cs_free(decoder->decoded, 1);
    capstone.cs_close(&decoder->handle);
    g_free(decoder);
}

static void take_memory(const cs_insn *decoded, const x86_op_mem *memory, bool is_source,
                        X86Instruction *out)
{
    uint8_t modrm_at = decoded->detail->x86.encoding.modrm_offset;
    if (memory->base == X86_REG_RIP) {
        int32_t displacement = (int32_t)memory->disp;
        out->displacement_at = modrm_at + 1;
        out->target = out->address + out->size + (uint64_t)memory->disp;
        out->is_movable &=
            modrm_at + 1 + sizeof displacement <= out->size &&
            memcmp(out->bytes + modrm_at + 1, &displacement, sizeof displacement) == 0;
    }
    out->is_movable &=
        memory->base != X86_REG_EIP && (decoded->id != X86_INS_CALL || memory->base != X86_REG_RSP);
    if (decoded->id == X86_INS_MOV && is_source && memory->index == X86_REG_INVALID &&
        (memory->base == X86_REG_RSP || memory->base == X86_REG_RBP)) {
        out->stack_base = memory->base == X86_REG_RSP ? REGISTER_SP : REGISTER_FP;
        out->stack_offset = memory->disp;
    }
}

static ControlFlow flow_of(const cs_insn *decoded, bool is_relative)
{
    switch (decoded->id) {
    case X86_INS_CALL:
        return is_relative ? FLOW_CALL : FLOW_INDIRECT_CALL;
    case X86_INS_JMP:
        return is_relative ? FLOW_JUMP : FLOW_END;
    case X86_INS_RET:
    case X86_INS_UD2:
    case X86_INS_HLT:
        return FLOW_END;
    default:
        return is_relative ? FLOW_BRANCH : FLOW_ON;
    }
}

static void take_details(const cs_insn *decoded, X86Instruction *out)
{
    const cs_x86 *x86 = &decoded->detail->x86;
    bool is_relative =
        memchr(decoded->detail->groups, CS_GRP_BRANCH_RELATIVE, decoded->detail->groups_count) ||
        ((decoded->id == X86_INS_CALL || decoded->id == X86_INS_JMP) &&
         x86->operands[0].type == X86_OP_IMM);
    out->flow = flow_of(decoded, is_relative);
    out->target = is_relative ? (uint64_t)x86->operands[0].imm : 0;
    out->modrm_at = x86->encoding.modrm_offset;
    out->is_padding = decoded->id == X86_INS_NOP || decoded->id == X86_INS_INT3;
    /* Only a plain conditional jump has a long form. The C library tells by pc whether a system call has begun. */
    bool is_plain_branch = (x86->opcode[0] & 0xf0) == 0x70 ||
                           (x86->opcode[0] == 0x0f && (x86->opcode[1] & 0xf0) == 0x80);
    out->is_movable = (out->flow != FLOW_BRANCH || is_plain_branch) &&
                      decoded->id != X86_INS_SYSCALL && decoded->id != X86_INS_INT &&
                      decoded->id != X86_INS_LCALL && decoded->id != X86_INS_LJMP;
    for (size_t i = 0; i < x86->op_count; i++)
        if (x86->operands[i].type == X86_OP_MEM)
            take_memory(decoded, &x86->operands[i].mem,
                        i == 1 && x86->operands[i].size == sizeof(uint64_t), out);
}

bool x86_decode(X86Decoder *decoder, const uint8_t *code, size_t size, uint64_t address,
                X86Instruction *out)
{
    size_t vector_size = vector_instruction_length(code, size);
    bool is_decoded = capstone.cs_disasm_iter(decoder->handle, &(const uint8_t *){code}, &size,
                                              &(uint64_t){address}, decoder->decoded) &&
                      (!vector_size || vector_size == decoder->decoded->size);
    *out = (X86Instruction){address, (uint8_t)(is_decoded ? decoder->decoded->size : vector_size),
                            .stack_base = -1};
    memcpy(out->bytes, code, MIN(out->size, MAX_X86_BYTES));
    if (is_decoded)
        take_details(decoder->decoded, out);
    return out->size;
}
