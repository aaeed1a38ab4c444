/* Describes frames from the CFI that is in memory, and forgets it when a library is unloaded. */
#include "runtime/code.h"

#include "base/page.h"
#include "runtime/process.h"
#include "runtime/segments.h"
#include "unwind/frame_flow.h"

/* A hook may come through the frame on every call. */
enum { MAX_SCANNED_BYTES = 1024, MAX_FOLLOWED_INSTRUCTIONS = 256 };

DECLARE_NEXT(dlclose);

static bool is_readable(Sender *sender, uint64_t address)
{
    uint64_t page = address & -(uint64_t)PAGE_BYTES;
    if (!sender->knows_pages)
        memset(sender->readable_pages, 0, sizeof sender->readable_pages);
    sender->knows_pages = true;
    uintptr_t *known = &sender->readable_pages[page / PAGE_BYTES % READABLE_PAGES];
    if (!page || (page != *known && !memory_is_readable((const void *)page)))
        return false;
    *known = page;
    return true;
}

static bool read_memory(void *sender, uint64_t address, void *out, size_t size)
{
    if (!is_readable(sender, address) || !is_readable(sender, address + size - 1))
        return false;
    memcpy(out, (const void *)address, size);
    return true;
}

bool code_read_word(void *context, uint64_t address, uint64_t *word)
{
    return read_memory(context, address, word, sizeof *word);
}

static bool load_table(const struct dl_find_object *object, CfiTable *table)
{
    const uint8_t *header = object->dlfo_eh_frame;
    /* The object's end may be that of one segment only. These bytes are the linker's, and the C++
     * runtime trusts them as they are. */
    *table = (CfiTable){0};
    if (!header || !cfi_table_use_header(table, header, INT32_MAX, (uintptr_t)header))
        return false;
    table->bytes = (const uint8_t *)table->address;
    table->size = INT32_MAX;
    return true;
}

bool code_find_cfi(uint64_t address, CfiTable *table, CfiFunction *function)
{
    struct dl_find_object object;
    return _dl_find_object((void *)address, &object) == 0 && load_table(&object, table) &&
           cfi_table_find(table, address, function);
}

static bool is_in_object(void *sender, uint64_t address)
{
    (void)sender;
    struct dl_find_object object;
    return _dl_find_object((void *)address, &object) == 0;
}

/* Only a build that has no CFI at all is presumed to keep frame pointers. */
static CodeKind kind_without_cfi(const CodeReader *reader, const CodeQuestion *question,
                                 const LoadedSegment *segment, Rule *rule)
{
    Sender *sender = reader->context;
    if (segment->entry && question->address - segment->entry < ENTRY_CODE_BYTES &&
        segment->is_loader)
        return CODE_OUTERMOST;
    CfiFunction next;
    size_t count = sender->cfi.function_count;
    if (!question->is_interrupted && count &&
        cfi_table_find(&sender->cfi, question->address + 1, &next) &&
        !code_follows_call(reader, question->address + 1))
        return CODE_PLANTED;
    if (frame_rule_by_exit(reader, question, MAX_FOLLOWED_INSTRUCTIONS, rule) == CODE_HAS_RULE)
        return CODE_HAS_RULE;
    /* Go keeps frame pointers in all but its leaves. They also lead across its switches of stack. */
    if (segment_has_go(segment) && !frame_has_return_address_on_top(reader, question)) {
        *rule = rule_make(RULE_FROM_FP, 16, 16);
        return HAS_LINK_REGISTER ? frame_kind_with_pointer(reader, question) : CODE_HAS_RULE;
    }
    if (!cfi_is_throughout(segment->size, count) && !segment_has_go(segment)) {
        sender->lacked_cfi = true;
        return frame_kind_with_pointer(reader, question);
    }
    if (frame_has_return_address_on_top(reader, question))
        return CODE_AT_ENTRY;
    *rule = RULE_BY_FRAME_POINTER;
    return code_is_return_address(reader, frame_return_by_pointer(reader, question))
               ? frame_kind_with_pointer(reader, question)
               : CODE_OPAQUE;
}

static void describe_generated(const CodeReader *reader, const CodeQuestion *question,
                               CodeInfo *info)
{
    info->kind = CODE_UNMAPPED;
    if (!question->is_interrupted && !code_follows_call(reader, question->address + 1))
        return;
    if (frame_describe_trampoline(reader, question, info) != CODE_HAS_CALLER)
        info->kind = frame_kind_with_pointer(reader, question);
}

void code_describe(void *context, const CodeQuestion *question, CodeInfo *info)
{
    Sender *sender = context;
    CodeReader reader = {read_memory, is_in_object, sender, MAX_SCANNED_BYTES};
    struct dl_find_object object;
    LoadedSegment segment;
    info->bias = 0;
    bool is_in_image = _dl_find_object((void *)question->address, &object) == 0;
    if (HAS_LINK_REGISTER && frame_is_signal_return(&reader, question)) {
        info->kind = CODE_SIGNAL_RETURN;
    } else if (frame_editors_describe(&stack_editors, question, is_in_image, info,
                                      &sender->walk.claimed)) {
        return;
    } else if (!is_in_image) {
        describe_generated(&reader, question, info);
    } else if (!segment_find(&object, question->address, &segment) ||
               !segment_announce(sender, &segment)) {
        info->kind = CODE_UNMAPPED;
    } else if (load_table(&object, &sender->cfi) &&
               cfi_table_find(&sender->cfi, question->address, &info->cfi)) {
        info->kind = CODE_HAS_CFI;
    } else {
        info->kind = kind_without_cfi(&reader, question, &segment, &info->rule);
    }
}

static void tell_of_unloading(bool begins)
{
    FOR_EACH_RUNTIME_SOURCE (source)
        if ((*source)->unloading)
            (*source)->unloading(begins);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT int dlclose(void *library)
{
    tell_of_unloading(true);
    int result = NEXT(dlclose)(library);
    tell_of_unloading(false);
    if (runtime.channel) {
        segments_forget();
        rule_cache_clear(&runtime_process->rules);
        __atomic_fetch_add(&runtime_process->stack_epoch, 1, __ATOMIC_RELEASE);
    }
    return result;
}
