/* Finds CFI for an address, or else decides what evidence there is for its frame's shape. */
#include "stacks/code_describer.h"

#include "unwind/bare_frame.h"

enum { MAX_SCANNED_BYTES = 4096 };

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

static void describe(void *context, const CodeQuestion *question, CodeInfo *info)
{
    CodeDescriber *describer = context;
    AddressSpace *space = describer->space;
    const Mapping *mapping = address_space_find(space, question->address);
    CodeReader reader = reader_of(space);
    if (frame_is_signal_return(&reader, question)) {
        info->kind = CODE_SIGNAL_RETURN;
    } else if (frame_editors_claim(&space->attachments->editors, question,
                                   mapping && mapping->image, &describer->claimed)) {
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
