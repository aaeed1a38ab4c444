/* Finds CFI for an address, or else decides what evidence there is for its frame's shape. */
#include "resolve/code_describer.h"

#include "unwind/machine_code.h"

/* The dynamic loader's entry code has no CFI and no size, and is shorter than this. */
enum { ENTRY_CODE_BYTES = 128 };

enum { MAX_SCANNED_BYTES = 4096 };

static bool is_return_address(const AddressSpace *space, uint64_t word)
{
    uint8_t code[CALL_BYTES];
    return address_space_read_code(space, word - sizeof code, code, sizeof code) == sizeof code &&
           code_ends_in_call(code);
}

static bool has_return_address_on_top(const AddressSpace *space, const CodeQuestion *question)
{
    uint64_t top;
    return !HAS_LINK_REGISTER && question->is_interrupted &&
           stack_memory_read(question->memory, question->registers->value[REGISTER_SP], &top) &&
           is_return_address(space, top);
}

/* If fp were an outer function's, this one's return address would lie between sp and fp. */
static bool owns_frame_pointer(const AddressSpace *space, const CodeQuestion *question)
{
    uint64_t at = question->registers->value[REGISTER_SP];
    uint64_t fp;
    uint64_t word;
    if (!registers_get(question->registers, REGISTER_FP, &fp) || fp - at > MAX_SCANNED_BYTES)
        return false;
    for (; at < fp; at += sizeof word)
        if (!stack_memory_read(question->memory, at, &word) || is_return_address(space, word))
            return false;
    return stack_memory_read(question->memory, fp + sizeof word, &word) &&
           address_space_find(space, word);
}

static CodeKind kind_with_frame_pointer(const AddressSpace *space, const CodeQuestion *question)
{
    uint8_t instruction[INSTRUCTION_BYTES] = {0};
    if (question->is_interrupted)
        address_space_read_code(space, question->address, instruction, sizeof instruction);
    return code_kind_at(instruction);
}

/* `start` is that of the function, or 0. Without evidence either way, a frame pointer is followed
 * only if `presumes_frame_pointer`: in a function that keeps none, it would skip the caller. */
static CodeKind kind_without_cfi(const AddressSpace *space, const CodeQuestion *question,
                                 uint64_t start, bool presumes_frame_pointer)
{
    uint8_t prologue[PROLOGUE_BYTES];
    size_t size = start ? address_space_read_code(space, start, prologue, sizeof prologue) : 0;
    CodeKind kind = code_kind_by_prologue(prologue, size, question->address - start);
    if (kind == CODE_FRAME_POINTER)
        return kind_with_frame_pointer(space, question);
    if (kind != CODE_OPAQUE)
        return kind;
    if ((size || !presumes_frame_pointer) && has_return_address_on_top(space, question))
        return CODE_AT_ENTRY;
    if (presumes_frame_pointer || owns_frame_pointer(space, question))
        return kind_with_frame_pointer(space, question);
    return CODE_OPAQUE;
}

static CodeKind native_kind_without_cfi(const AddressSpace *space, const Mapping *mapping,
                                        const CodeQuestion *question)
{
    Image *image = mapping->image;
    uint64_t address = question->address - mapping->bias;
    if (!image->binary || !image->binary->is_native)
        return CODE_OPAQUE;
    const CodeSymbol *symbol = image_find_symbol(image, address);
    if (symbol && symbol->is_stub)
        return CODE_AT_ENTRY;
    uint64_t entry = image->binary->entry;
    bool is_sized = symbol && !symbol->is_label;
    if (entry && (is_sized ? symbol->address == entry : address - entry < ENTRY_CODE_BYTES))
        return CODE_OUTERMOST;
    CfiFunction next;
    if (!question->is_interrupted && !symbol && image_find_cfi(image, address + 1, &next))
        return CODE_PLANTED;
    return kind_without_cfi(space, question, symbol ? symbol->address + mapping->bias : 0,
                            !symbol && !image_has_cfi_throughout(image));
}

static bool is_signal_return(const AddressSpace *space, const CodeQuestion *question)
{
    uint8_t code[CALL_BYTES];
    uint64_t pc = question->registers->value[REGISTER_PC];
    return SIGNAL_REGISTERS_OFFSET != 0 &&
           address_space_read_code(space, pc, code, sizeof code) == sizeof code &&
           code_returns_from_signal(code);
}

static void describe(void *context, const CodeQuestion *question, CodeInfo *info)
{
    CodeDescriber *describer = context;
    AddressSpace *space = describer->space;
    const Mapping *mapping = address_space_find(space, question->address);
    if (is_signal_return(space, question)) {
        info->kind = CODE_SIGNAL_RETURN;
    } else if (space->java && !(mapping && mapping->image)) {
        /* Only the JVM can walk its frames. */
        info->kind = CODE_OPAQUE;
    } else if (!mapping) {
        info->kind = CODE_UNMAPPED;
    } else if (!mapping->image) {
        GeneratedCode *code = address_space_generated(space, question->address, describer->time);
        info->kind =
            kind_without_cfi(space, question, generated_code_start(code, question->address), true);
    } else {
        image_set_use(describer->images, mapping->image);
        info->bias = mapping->bias;
        info->kind = image_find_cfi(mapping->image, question->address - mapping->bias, &info->cfi)
                         ? CODE_HAS_CFI
                         : native_kind_without_cfi(space, mapping, question);
    }
}

Unwinder code_describer_unwinder(CodeDescriber *describer)
{
    if (!describer->space->rules)
        describer->space->rules = g_new0(RuleCache, 1);
    return (Unwinder){describer->space->rules, describe, describer};
}
