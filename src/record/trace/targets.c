/* Lists functions by their symbols, and by CFI where a file is stripped. */
#include "record/trace/targets.h"

#include "base/search.h"
#include "symbols/demangle.h"
#include "util/short_names.h"

#include <inttypes.h>
#include <pthread.h>

enum { MOST_DEBUG_BYTES = 32 << 20 };

static void list_functions(ImageTargets *targets)
{
    const CodeSymbol *symbol;
    for (size_t i = 0; (symbol = symbolizer_symbol(targets->symbolizer, i)); i++)
        if (!symbol->is_label)
            g_array_append_vals(targets->functions,
                                &(CodeFunction){symbol->address, symbol->end, symbol}, 1);
    g_autoptr(GArray) described = image_list_cfi(targets->image);
    for (guint i = 0; i < described->len; i++) {
        CfiFunction found;
        uint64_t start = g_array_index(described, CfiIndexEntry, i).start;
        symbol = symbolizer_symbol_at(targets->symbolizer, start);
        if ((!symbol || symbol->is_label) && image_find_cfi(targets->image, start, &found))
            g_array_append_vals(targets->functions,
                                &(CodeFunction){start, found.end,
                                                symbol && symbol->address == start ? symbol : NULL},
                                1);
    }
    g_array_sort(targets->functions, compare_leading_key);
}

static bool has_function(const TracePattern *pattern, const CodeSymbol *symbol, const char *name)
{
    bool is_named = trace_pattern_has_function(pattern, name) ||
                    (symbol && !pattern->is_for_probes && g_str_equal(pattern->glob, symbol->name));
    for (const char *const *other = symbol ? symbol->folded : NULL; !is_named && other && *other;
         other++) {
        g_autofree char *readable = demangle(*other);
        is_named = trace_pattern_has_function(pattern, readable);
    }
    return is_named;
}

static void choose_function(ImageTargets *targets, GPtrArray *patterns,
                            const CodeFunction *function)
{
    const CodeSymbol *symbol = function->symbol;
    /* A function's cold part is only jumped to. */
    if (symbol && (symbol->is_stub || strstr(symbol->name, ".cold")))
        return;
    g_autofree char *name =
        symbol ? g_strdup(symbolizer_name_of(targets->symbolizer, symbol))
               : g_strdup_printf("%s+0x%" PRIx64, path_tail(targets->image->path), function->start);
    bool is_chosen = false;
    for (guint i = 0; i < patterns->len; i++)
        if (has_function(patterns->pdata[i], symbol, name))
            is_chosen = ((TracePattern *)patterns->pdata[i])->has_matched = true;
    StubRole role = symbol && strstr(symbol->name, ".part.") ? ROLE_PART : ROLE_FUNCTION;
    if (is_chosen)
        g_array_append_vals(targets->chosen,
                            &(TraceTarget){role, function->start, g_strdup(name), g_strdup(name)},
                            1);
}

/* Returns the name less a word that begins or ends a zone, and says which; or NULL. */
static char *stem_of(const char *name, StubRole *role)
{
    static const char *const words[] = {"start", "begin", "entry",  "enter",
                                        "done",  "end",   "return", "exit"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        size_t length = strlen(name) - MIN(strlen(name), strlen(words[i]));
        if (length < 2 || name[length - 1] != '_' || !g_str_has_suffix(name, words[i]))
            continue;
        while (length > 1 && name[length - 1] == '_')
            length--;
        *role = i < G_N_ELEMENTS(words) / 2 ? ROLE_ZONE_START : ROLE_ZONE_END;
        return g_strndup(name, length);
    }
    return NULL;
}

static void choose_probe(ImageTargets *targets, GArray *patterns, ProbeNote *note)
{
    TraceTarget target = {ROLE_PROBE, note->site};
    for (guint i = 0; i < patterns->len; i++) {
        TracePattern *pattern = &g_array_index(patterns, TracePattern, i);
        const char *path = targets->image->path;
        bool is_first =
            trace_pattern_has_probe(pattern, pattern->glob, path, note->provider, note->name);
        if (!is_first &&
            !(pattern->end_glob && trace_pattern_has_probe(pattern, pattern->end_glob, path,
                                                           note->provider, note->name)))
            continue;
        pattern->matched_ends |= is_first ? 1 : 2;
        pattern->has_matched = !pattern->end_glob || pattern->matched_ends == 3;
        target.note = note;
        for (size_t at = 0; is_first && at < note->probe.argument_count; at++)
            note->probe.arguments[at].is_text |= pattern->text_arguments >> at & 1;
        if (pattern->end_glob && !target.zone) {
            target.zone = stem_of(pattern->glob, &target.role);
            target.zone = target.zone ? target.zone : g_strdup(pattern->glob);
            target.role = is_first ? ROLE_ZONE_START : ROLE_ZONE_END;
        }
    }
    if (!target.note)
        return;
    target.name = g_strdup_printf("%s:%s", note->provider, note->name);
    target.zone = target.zone ? target.zone : stem_of(note->name, &target.role);
    g_array_append_val(targets->chosen, target);
}

static void unpair_lone_probes(GArray *chosen)
{
    TraceTarget *targets = (void *)chosen->data;
    g_autofree bool *is_paired = g_new0(bool, chosen->len + 1);
    for (guint i = 0; i < chosen->len; i++)
        for (guint other = 0; targets[i].zone && other < chosen->len; other++)
            is_paired[i] |= targets[other].role != targets[i].role &&
                            g_strcmp0(targets[other].zone, targets[i].zone) == 0;
    for (guint i = 0; i < chosen->len; i++) {
        if (!is_paired[i]) {
            g_clear_pointer(&targets[i].zone, g_free);
            targets[i].role = ROLE_PROBE;
        }
    }
}

static void clear_target(void *target)
{
    g_free(((TraceTarget *)target)->name);
    g_free(((TraceTarget *)target)->zone);
}

static bool is_loader(const Image *image)
{
    return g_str_has_prefix(path_tail(image->path), "ld-linux") ||
           g_str_has_prefix(path_tail(image->path), "ld-2.");
}

static void choose_loader_hook(ImageTargets *targets)
{
    for (guint i = 0; i < targets->functions->len; i++) {
        const CodeSymbol *symbol = g_array_index(targets->functions, CodeFunction, i).symbol;
        if (symbol && g_str_has_prefix(symbol->name, "_dl_debug_state"))
            g_array_append_vals(
                targets->chosen,
                &(TraceTarget){ROLE_LOADER, symbol->address, g_strdup(symbol->name)}, 1);
    }
}

ImageTargets *image_targets_new(Image *image, GArray *patterns)
{
    static const gint never_cancelled;
    ImageTargets *targets = g_new(ImageTargets, 1);
    *targets = (ImageTargets){image, NULL, g_array_new(false, false, sizeof(CodeFunction)),
                              probe_notes_read(image->binary),
                              g_array_new(false, false, sizeof(TraceTarget))};
    g_array_set_clear_func(targets->chosen, clear_target);
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (guint i = 0; i < patterns->len && !is_loader(image); i++)
        if (trace_pattern_has_image(&g_array_index(patterns, TracePattern, i), image->path))
            g_ptr_array_add(own, &g_array_index(patterns, TracePattern, i));
    for (guint i = 0; i < targets->notes->len && !is_loader(image); i++)
        choose_probe(targets, patterns, &g_array_index(targets->notes, ProbeNote, i));
    unpair_lone_probes(targets->chosen);
    if (!own->len && !targets->chosen->len && !is_loader(image))
        return targets;
    targets->symbolizer = symbolizer_new(image->binary, SYMBOLIZER_HASTY, &never_cancelled);
    list_functions(targets);
    for (guint i = 0; own->len && i < targets->functions->len; i++)
        choose_function(targets, own, &g_array_index(targets->functions, CodeFunction, i));
    if (is_loader(image))
        choose_loader_hook(targets);
    return targets;
}

void image_targets_free(ImageTargets *targets)
{
    g_clear_pointer(&targets->symbolizer, symbolizer_free);
    g_array_unref(targets->functions);
    g_array_unref(targets->notes);
    g_array_unref(targets->chosen);
    g_free(targets);
}

const CodeFunction *image_targets_function_at(const ImageTargets *targets, uint64_t address)
{
    size_t count = count_at_most(targets->functions->data, targets->functions->len,
                                 sizeof(CodeFunction), address);
    return count ? &g_array_index(targets->functions, CodeFunction, count - 1) : NULL;
}

void image_targets_list_names(const ImageTargets *targets, GPtrArray *names)
{
    for (guint i = 0; i < targets->functions->len && !is_loader(targets->image); i++) {
        const CodeSymbol *symbol = g_array_index(targets->functions, CodeFunction, i).symbol;
        if (symbol && !symbol->is_stub)
            g_ptr_array_add(names, (void *)symbolizer_name_of(targets->symbolizer, symbol));
    }
    for (guint i = 0; i < targets->notes->len; i++)
        g_ptr_array_add(names, g_array_index(targets->notes, ProbeNote, i).name);
}

GPtrArray *image_targets_find_inlined(const ImageTargets *targets, const TracePattern *pattern)
{
    if (!targets->symbolizer || is_loader(targets->image) || pattern->is_for_probes ||
        !trace_pattern_has_image(pattern, targets->image->path))
        return g_ptr_array_new();
    GPtrArray *names = symbolizer_list_inlined(targets->symbolizer, MOST_DEBUG_BYTES);
    for (guint i = names->len; i-- > 0;)
        if (!trace_pattern_has_function(pattern, names->pdata[i]))
            g_ptr_array_remove_index_fast(names, i);
    return names;
}

void with_stack_for_names(void *(*function)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, DEMANGLE_STACK_BYTES);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, function, argument) == 0)
        pthread_join(thread, NULL);
    else
        function(argument);
    pthread_attr_destroy(&attributes);
}
