/* On AArch64, the size of a frame that is found through fp is always left to the search. */
#include "base/instruction_aarch64.h"
#include "unwind/frame_shape.h"

FrameShape frame_shape_of(const uint8_t *code, size_t size)
{
    return (FrameShape){code_kind_by_prologue(code, size, size) == CODE_FRAME_POINTER, true};
}

uint64_t code_call_target(const uint8_t code[CALL_BYTES], uint64_t return_address)
{
    uint32_t word = instruction_at(code + CALL_BYTES - INSTRUCTION_BYTES);
    if (word >> 26 != OPCODE_BRANCH_AND_LINK)
        return 0;
    return return_address - INSTRUCTION_BYTES + (uint64_t)((int64_t)(int32_t)(word << 6) >> 4);
}

bool code_is_stub(const uint8_t code[STUB_BYTES])
{
    code += instruction_at(code) == LANDING_PAD ? INSTRUCTION_BYTES : 0;
    return instruction_at(code) >> 26 == OPCODE_BRANCH || loads_stub_page(instruction_at(code));
}
