/* Looks at the code around a frame's addresses, and at the words in it. */
#include "unwind/bare_frame.h"

#include "base/page.h"

/* A build with CFI has an entry for about every kilobyte of code. The start-up files bring a few. */
enum { START_UP_FUNCTIONS = 4, MAX_CODE_BYTES_PER_FUNCTION = 16 << 10 };

bool cfi_is_throughout(uint64_t code_bytes, size_t function_count)
{
    return function_count > START_UP_FUNCTIONS &&
           code_bytes / function_count < MAX_CODE_BYTES_PER_FUNCTION;
}

bool code_follows_call(const CodeReader *reader, uint64_t address)
{
    uint8_t code[CALL_BYTES] = {0};
    /* The call may be at the very start of a mapping. */
    size_t in_page = address % PAGE_BYTES;
    return (reader->read(reader->context, address - sizeof code, code, sizeof code) ||
            (in_page && in_page < sizeof code &&
             reader->read(reader->context, address - in_page, code + sizeof code - in_page,
                          in_page))) &&
           code_ends_in_call(code);
}

bool code_is_return_address(const CodeReader *reader, uint64_t word)
{
    return (!reader->is_code || reader->is_code(reader->context, word)) &&
           code_follows_call(reader, word);
}

bool frame_is_signal_return(const CodeReader *reader, const CodeQuestion *question)
{
    uint8_t code[CALL_BYTES];
    return reader->read(reader->context, question->registers->value[REGISTER_PC], code,
                        sizeof code) &&
           code_returns_from_signal(code);
}

bool frame_has_return_address_on_top(const CodeReader *reader, const CodeQuestion *question)
{
    uint64_t top;
    return !HAS_LINK_REGISTER && question->is_interrupted &&
           stack_memory_read(question->memory, question->registers->value[REGISTER_SP], &top) &&
           code_is_return_address(reader, top);
}

uint64_t frame_return_by_pointer(const CodeReader *reader, const CodeQuestion *question)
{
    uint64_t at = question->registers->value[REGISTER_SP];
    uint64_t fp;
    uint64_t word;
    if (!registers_get(question->registers, REGISTER_FP, &fp) ||
        fp - at > reader->most_scanned_bytes)
        return 0;
    for (; at < fp; at += sizeof word)
        if (!stack_memory_read(question->memory, at, &word) || code_is_return_address(reader, word))
            return 0;
    return stack_memory_read(question->memory, fp + sizeof word, &word) ? word : 0;
}

CodeKind frame_kind_with_pointer(const CodeReader *reader, const CodeQuestion *question)
{
    uint8_t instruction[INSTRUCTION_BYTES] = {0};
    if (question->is_interrupted)
        reader->read(reader->context, question->address, instruction, sizeof instruction);
    return code_kind_at(instruction);
}

FrameChain frame_chain_from(const StackMemory *memory, const Registers *registers)
{
    FrameChain chain = memory->chain;
    uint64_t fp;
    if (!registers_get(registers, REGISTER_FP, &fp))
        return (FrameChain){0};
    for (; chain.count && chain.fp != fp; chain.count--, chain.words += sizeof fp)
        if (!stack_memory_holds(memory, chain.fp) ||
            !stack_memory_read(memory, chain.fp, &chain.fp))
            return (FrameChain){0};
    return chain;
}
