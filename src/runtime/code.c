/* Describes frames from the CFI that is in memory, and forgets it when a library is unloaded. */
#include "runtime/code.h"

#include "base/system_call.h"
#include "runtime/jvm_stack.h"
#include "runtime/process.h"
#include "runtime/segments.h"
#include "unwind/machine_code.h"

#include <errno.h>

enum {
    PAGE_BYTES = 4096,
    MAX_SCANNED_BYTES = 1024,
    ENTRY_CODE_BYTES = 128, /* the loader's entry code has no CFI, and is shorter than this */
    START_UP_FUNCTIONS = 4, /* a build without CFI still has this many entries */
    MAX_CODE_BYTES_PER_FUNCTION = 16 << 10,
};

DECLARE_NEXT(dlclose);

/* The kernel reads the mask before it rejects the operation, so the error tells if it could. */
static bool is_readable(Lane *lane, uint64_t address)
{
    uint64_t page = address & -(uint64_t)PAGE_BYTES;
    if (!page || (page != lane->readable_page &&
                  system_call(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) != -EINVAL))
        return false;
    lane->readable_page = page;
    return true;
}

static bool read_memory(Lane *lane, uint64_t address, void *out, size_t size)
{
    if (!is_readable(lane, address) || !is_readable(lane, address + size - 1))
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

static bool follows_call(Lane *lane, uint64_t address)
{
    uint8_t code[CALL_BYTES];
    return read_memory(lane, address - sizeof code, code, sizeof code) && code_ends_in_call(code);
}

static CodeKind kind_with_frame_pointer(Lane *lane, const CodeQuestion *question)
{
    uint8_t instruction[INSTRUCTION_BYTES] = {0};
    if (question->is_interrupted)
        read_memory(lane, question->address, instruction, sizeof instruction);
    return code_kind_at(instruction);
}

static bool is_return_address(Lane *lane, uint64_t word)
{
    struct dl_find_object object;
    return _dl_find_object((void *)word, &object) == 0 && follows_call(lane, word);
}

/* If fp were an outer function's, this one's return address would lie between sp and fp. */
static bool owns_frame_pointer(Lane *lane, const CodeQuestion *question)
{
    uint64_t at = question->registers->value[REGISTER_SP];
    uint64_t fp;
    uint64_t word;
    if (!registers_get(question->registers, REGISTER_FP, &fp) || fp - at > MAX_SCANNED_BYTES)
        return false;
    for (; at < fp; at += sizeof word)
        if (!stack_memory_read(question->memory, at, &word) || is_return_address(lane, word))
            return false;
    return stack_memory_read(question->memory, fp + sizeof word, &word) &&
           is_return_address(lane, word);
}

/* Only a build that has no CFI at all is presumed to keep frame pointers. */
static CodeKind kind_without_cfi(Lane *lane, const CodeQuestion *question, const Segment *segment)
{
    if (segment->entry && question->address - segment->entry < ENTRY_CODE_BYTES &&
        segment->is_loader)
        return CODE_OUTERMOST;
    CfiFunction next;
    size_t count = lane->cfi.function_count;
    if (!question->is_interrupted && count &&
        cfi_table_find(&lane->cfi, question->address + 1, &next) &&
        !follows_call(lane, question->address + 1))
        return CODE_PLANTED;
    uint64_t top;
    bool is_at_entry =
        !HAS_LINK_REGISTER && question->is_interrupted &&
        stack_memory_read(question->memory, question->registers->value[REGISTER_SP], &top) &&
        is_return_address(lane, top);
    bool has_cfi_throughout =
        count > START_UP_FUNCTIONS && segment->size / count < MAX_CODE_BYTES_PER_FUNCTION;
    lane->lacked_cfi |= !has_cfi_throughout;
    if (has_cfi_throughout && is_at_entry)
        return CODE_AT_ENTRY;
    return !has_cfi_throughout || owns_frame_pointer(lane, question)
               ? kind_with_frame_pointer(lane, question)
               : CODE_OPAQUE;
}

static bool is_signal_return(Lane *lane, const CodeQuestion *question)
{
    uint8_t code[CALL_BYTES];
    return SIGNAL_REGISTERS_OFFSET != 0 &&
           read_memory(lane, question->registers->value[REGISTER_PC], code, sizeof code) &&
           code_returns_from_signal(code);
}

void code_describe(void *context, const CodeQuestion *question, CodeInfo *info)
{
    Lane *lane = context;
    struct dl_find_object object;
    Segment segment;
    info->bias = 0;
    if (is_signal_return(lane, question)) {
        info->kind = CODE_SIGNAL_RETURN;
    } else if (jvm_has_generated(question->address)) {
        lane->java_top = *question->registers;
        info->kind = CODE_OPAQUE;
    } else if (_dl_find_object((void *)question->address, &object) != 0) {
        bool is_generated = question->is_interrupted || follows_call(lane, question->address + 1);
        info->kind = is_generated ? kind_with_frame_pointer(lane, question) : CODE_UNMAPPED;
    } else if (!segment_find(&object, question->address, &segment) ||
               !segment_announce(lane, &segment)) {
        info->kind = CODE_UNMAPPED;
    } else if (load_table(&object, &lane->cfi) &&
               cfi_table_find(&lane->cfi, question->address, &info->cfi)) {
        info->kind = CODE_HAS_CFI;
    } else {
        info->kind = kind_without_cfi(lane, question, &segment);
    }
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT int dlclose(void *library)
{
    int result = NEXT(dlclose)(library);
    if (runtime.channel) {
        segments_forget();
        rule_cache_clear(&runtime_process->rules);
        __atomic_fetch_add(&runtime_process->unload_count, 1, __ATOMIC_RELEASE);
    }
    return result;
}
