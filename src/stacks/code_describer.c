/* Finds CFI for an address, or else decides what evidence there is for its frame's shape. */
#include "stacks/code_describer.h"

#include "unwind/frame_flow.h"
#include "unwind/i386_frame.h"

enum { MAX_SCANNED_BYTES = 4096, MAX_FOLLOWED_INSTRUCTIONS = 4096, PLAIN_CALLS = 1021 };

static bool read_code(void *space, uint64_t address, void *out, size_t size)
{
    return address_space_read_code(space, address, out, size) == size;
}

static CodeReader reader_of(const AddressSpace *space)
{
    return (CodeReader){read_code, NULL, (void *)space, MAX_SCANNED_BYTES};
}

/* `start` is that of the function, or 0. Without evidence either way, a frame pointer is followed
 * only if `presumes_frame_pointer`: in a function that keeps none, it would skip the caller. */
static CodeKind kind_without_cfi(const AddressSpace *space, const CodeQuestion *question,
                                 uint64_t start, bool presumes_frame_pointer)
{
    CodeReader reader = reader_of(space);
    uint8_t prologue[PROLOGUE_BYTES];
    size_t size = start ? address_space_read_code(space, start, prologue, sizeof prologue) : 0;
    CodeKind kind = code_kind_by_prologue(prologue, size, question->address - start);
    if (kind == CODE_FRAME_POINTER)
        return frame_kind_with_pointer(&reader, question);
    if (kind != CODE_OPAQUE)
        return kind;
    if ((size || !presumes_frame_pointer) && frame_has_return_address_on_top(&reader, question))
        return CODE_AT_ENTRY;
    if (presumes_frame_pointer ||
        address_space_find(space, frame_return_by_pointer(&reader, question)))
        return frame_kind_with_pointer(&reader, question);
    return CODE_OPAQUE;
}

static bool starts_thread(const CodeReader *reader, const CodeQuestion *question)
{
    uint8_t code[CALL_BYTES];
    return !question->is_interrupted &&
           reader->read(reader->context, question->address + 1 - sizeof code, code, sizeof code) &&
           code_starts_thread(code);
}

static CodeKind native_kind_without_cfi(const AddressSpace *space, const Mapping *mapping,
                                        const CodeQuestion *question, Rule *rule)
{
    Image *image = mapping->image;
    uint64_t address = question->address - mapping->bias;
    CodeReader reader = reader_of(space);
    if (frame_is_signal_return(&reader, question))
        return CODE_SIGNAL_RETURN;
    const CodeSymbol *symbol = image_find_symbol(image, address);
    if (symbol && symbol->is_stub)
        return CODE_AT_ENTRY;
    uint64_t entry = image->binary->entry;
    bool is_sized = symbol && !symbol->is_label;
    if ((entry && (is_sized ? symbol->address == entry : address - entry < ENTRY_CODE_BYTES)) ||
        starts_thread(&reader, question))
        return CODE_OUTERMOST;
    CfiFunction next;
    if (!question->is_interrupted && !symbol && image_find_cfi(image, address + 1, &next) &&
        !code_follows_call(&reader, question->address + 1))
        return CODE_PLANTED;
    uint64_t start = symbol ? symbol->address : image_function_start(image, address);
    CodeKind kind = frame_rule_by_exit(&reader, question, MAX_FOLLOWED_INSTRUCTIONS, rule);
    if (kind == CODE_OPAQUE && start)
        kind = frame_rule_by_entry(&reader, question, start + mapping->bias,
                                   MAX_FOLLOWED_INSTRUCTIONS, rule);
    if (kind != CODE_OPAQUE)
        return kind;
    *rule = RULE_BY_FRAME_POINTER;
    return kind_without_cfi(space, question, start ? start + mapping->bias : 0,
                            !start && !image_has_cfi_throughout(image));
}

/* Each look at generated code is a system call, and a stack may hold one call thousands of times. */
static bool describe_trampoline(AddressSpace *space, const CodeQuestion *question, CodeInfo *info)
{
    if (!space->plain_calls)
        space->plain_calls = g_new0(uint64_t, PLAIN_CALLS);
    uint64_t *plain = &space->plain_calls[question->address % PLAIN_CALLS];
    CodeReader reader = reader_of(space);
    if (*plain == question->address)
        return false;
    CodeKind kind = frame_describe_trampoline(&reader, question, info);
    if (kind == CODE_OPAQUE && !question->is_interrupted)
        *plain = question->address;
    return kind == CODE_HAS_CALLER;
}

static void describe_generated(const CodeDescriber *describer, const CodeQuestion *question,
                               CodeInfo *info)
{
    AddressSpace *space = describer->space;
    if (describe_trampoline(space, question, info))
        return;
    GeneratedCode *code = address_space_generated(space, question->address, describer->time);
    info->kind =
        kind_without_cfi(space, question, generated_code_start(code, question->address), true);
}

static void describe_native(CodeDescriber *describer, const Mapping *mapping,
                            const CodeQuestion *question, CodeInfo *info)
{
    Image *image = mapping->image;
    image_set_use(describer->images, image);
    info->bias = mapping->bias;
    uint64_t address = question->address - mapping->bias;
    info->kind = image_find_cfi(image, address, &info->cfi) ? CODE_HAS_CFI : CODE_OPAQUE;
    CodeReader reader = reader_of(describer->space);
    if (image->binary && image->binary->is_i386)
        i386_frame_describe(&reader, question, address - image->binary->entry, info);
    else if (image->binary && image->binary->is_native && info->kind == CODE_OPAQUE)
        info->kind = native_kind_without_cfi(describer->space, mapping, question, &info->rule);
    describer->has_left_own_handler |= image->is_runtime && info->kind == CODE_SIGNAL_RETURN;
}

static void describe(void *context, const CodeQuestion *question, CodeInfo *info)
{
    CodeDescriber *describer = context;
    AddressSpace *space = describer->space;
    const Mapping *mapping = address_space_find(space, question->address);
    CodeReader reader = reader_of(space);
    /* On x86-64, only musl has no CFI for it. */
    if (HAS_LINK_REGISTER && frame_is_signal_return(&reader, question))
        info->kind = CODE_SIGNAL_RETURN;
    else if (frame_editors_describe(&space->attachments->editors, question,
                                    mapping && mapping->image, info, &describer->claimed))
        return;
    else if (!mapping)
        info->kind = CODE_UNMAPPED;
    else if (!mapping->image)
        describe_generated(describer, question, info);
    else
        describe_native(describer, mapping, question, info);
}

Unwinder code_describer_unwinder(CodeDescriber *describer)
{
    if (!describer->space->rules)
        describer->space->rules = g_new0(RuleCache, 1);
    return (Unwinder){describer->space->rules, describe, describer};
}
