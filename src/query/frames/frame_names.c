/* Looks frames up in the dictionary, and applies the style. */
#include "query/frames/frame_names.h"

#include "query/frames/hook_frames.h"
#include "query/frames/own_code.h"

#include <inttypes.h>

static bool is_at_place(const FrameName *function, const char *place)
{
    return (function->image_path && image_has_name(function->image_path, place)) ||
           (function->declared_in && path_ends_with(frame_source(function), place));
}

bool function_has_name(const FrameName *function, const char *name)
{
    if (function_is_called(function->function, name) ||
        (*name && g_str_equal(function->mangled, name)))
        return true;
    if (!strchr(name, '@'))
        return false;
    /* A name or a path may have an @ of its own. */
    g_autofree char *rest = g_strdup(name);
    for (char *at = rest + strlen(rest); (at = memrchr(rest, '@', (size_t)(at - rest)));) {
        if (!is_at_place(function, at + 1))
            continue;
        *at = '\0';
        if (function_is_called(function->function, rest))
            return true;
    }
    return false;
}

static const char *image_path_of(Recording *recording, const FrameEntry *frame)
{
    return recording_string(recording,
                            dictionary_image(recording_stacks(recording), frame->image)->path);
}

static bool is_listed(const GPtrArray *names, Recording *recording, const FrameEntry *frame)
{
    for (guint i = 0; names && i < names->len; i++)
        if (image_has_name(image_path_of(recording, frame), names->pdata[i]))
            return true;
    return false;
}

static bool is_folded(const FrameStyle *style, Recording *recording, const FrameEntry *frame)
{
    return is_listed(style->hidden_images, recording, frame) ||
           is_listed(style->api_images, recording, frame);
}

size_t frame_name_count(const FrameStyle *style, Recording *recording, uint32_t frame)
{
    const FrameEntry *entry = dictionary_frame(recording_stacks(recording), frame);
    if (style->hides_inlined || is_folded(style, recording, entry))
        return 1;
    size_t own_count = style->keeps_own_code ? frame_own_count(recording, frame) : 0;
    return own_count ? own_count : MAX(entry->symbol_count, 1);
}

static const char *keep(Recording *recording, char *text)
{
    g_autofree char *owned = text;
    return g_string_chunk_insert_const(recording->text, owned);
}

FrameName frame_name(const FrameStyle *style, Recording *recording, uint32_t frame, size_t depth)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    const FrameEntry *entry = dictionary_frame(dictionary, frame);
    const char *path = image_path_of(recording, entry);
    FrameName name = {NAME_UNKNOWN, "", path, path_tail(path),
                      "",           "", "",   .is_folded = is_folded(style, recording, entry)};
    if (is_listed(style->hidden_images, recording, entry)) {
        name.function = keep(recording, g_strdup_printf("[%s]", name.image));
    } else if (depth < entry->symbol_count) {
        const SymbolEntry *symbol = dictionary_symbols(dictionary, entry) + depth;
        name.mangled = recording_string(recording, symbol->mangled);
        name.function = style->shows_mangled && *name.mangled
                            ? name.mangled
                            : recording_string(recording, symbol->function);
        name.declared_in = recording_string(recording, symbol->declared_in);
        name.unit = recording_string(recording, symbol->unit);
        name.file = name.is_folded ? name.declared_in : recording_string(recording, symbol->file);
        name.line = name.is_folded ? 0 : symbol->line;
    } else if (*path) {
        name.function =
            keep(recording, g_strdup_printf("%s+0x%" PRIx64, name.image, entry->offset));
    } else if (entry->kind == FRAME_GENERATED) {
        name.function = NAME_GENERATED;
    }
    return name;
}

FrameName frame_innermost(const FrameStyle *style, Recording *recording, uint32_t frame)
{
    return frame_name(style, recording, frame, frame_name_count(style, recording, frame) - 1);
}

bool stack_is_folded(const FrameStyle *style, Recording *recording, uint32_t stack)
{
    if (!style->hidden_images && !style->api_images && !style->keeps_own_code)
        return false;
    const StackDictionary *dictionary = recording_stacks(recording);
    const StackEntry *entry = dictionary_stack(dictionary, stack);
    if (style->keeps_own_code && !frame_own_count(recording, entry->frame) &&
        stack_has_own_code(recording, entry->parent))
        return true;
    const FrameEntry *frame = dictionary_frame(dictionary, entry->frame);
    uint32_t caller = dictionary_stack(dictionary, stack_caller(recording, stack))->frame;
    return frame->image == dictionary_frame(dictionary, caller)->image &&
           is_folded(style, recording, frame);
}

uint32_t stack_leaf(const FrameStyle *style, Recording *recording, uint64_t stack)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    uint32_t at = stack < dictionary->stacks->len ? (uint32_t)stack : 0;
    while (at && stack_is_folded(style, recording, at))
        at = stack_caller(recording, at);
    return dictionary_stack(dictionary, at)->frame;
}

char *stack_text(const FrameStyle *style, Recording *recording, uint64_t stack)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    uint32_t at = stack < dictionary->stacks->len ? (uint32_t)stack : 0;
    do {
        const StackEntry *entry = dictionary_stack(dictionary, at);
        size_t count = stack_is_folded(style, recording, at)
                           ? 0
                           : frame_name_count(style, recording, entry->frame);
        while (count-- > 0)
            g_ptr_array_add(names,
                            (void *)frame_name(style, recording, entry->frame, count).function);
        at = stack_caller(recording, at);
    } while (at);
    GString *text = g_string_new(NULL);
    for (guint i = names->len; i-- > 0;)
        g_string_append(g_string_append(text, names->pdata[i]), i ? ";" : "");
    return g_string_free(text, false);
}
