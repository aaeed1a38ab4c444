/* A function is code that is called, that a pointer is made to, or that another function jumps to. */
#include "stacks/function_starts.h"

#include "base/search.h"
#include "unwind/stack_effect.h"

/* The recorder reads about this much in 20 ms, while its rings fill. */
enum { MAX_CODE_BYTES = 2 << 20 };

typedef struct CodeJump {
    uint64_t from;
    uint64_t to;
} CodeJump;

static size_t count_by(const GArray *starts, guint length, uint64_t address)
{
    return count_at_most(starts->data, length, sizeof address, address);
}

GArray *function_starts_find(const Binary *binary)
{
    GArray *starts = g_array_new(false, false, sizeof(uint64_t));
    const GElf_Shdr *found = binary_section(binary, ".text");
    if (!found || found->sh_size > MAX_CODE_BYTES)
        return starts;
    GElf_Shdr text = *found;
    g_autofree uint8_t *code = g_malloc0(text.sh_size + LONGEST_INSTRUCTION_BYTES);
    size_t size = binary_read(binary, text.sh_addr, code, text.sh_size);
    g_autoptr(GArray) jumps = g_array_new(false, false, sizeof(CodeJump));
    for (size_t at = 0; at < size;) {
        StackEffect effect = stack_effect_of(code + at);
        CodeJump jump = {text.sh_addr + at};
        at += MAX(effect.length, 1);
        jump.to = text.sh_addr + at + (uint64_t)effect.operand;
        if (!effect.operand || jump.to - text.sh_addr >= size)
            continue;
        if (effect.kind == EFFECT_CALL || effect.kind == EFFECT_TAKE_ADDRESS)
            g_array_append_val(starts, jump.to);
        else if (effect.kind == EFFECT_JUMP)
            g_array_append_val(jumps, jump);
    }
    g_array_sort(starts, compare_leading_key);
    guint sorted = starts->len;
    for (guint i = 0; i < jumps->len; i++) {
        CodeJump jump = g_array_index(jumps, CodeJump, i);
        if (count_by(starts, sorted, jump.from) != count_by(starts, sorted, jump.to))
            g_array_append_val(starts, jump.to);
    }
    g_array_sort(starts, compare_leading_key);
    return starts;
}
