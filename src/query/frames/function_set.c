/* Interns functions, and remembers those of each frame of the current recording. */
#include "query/frames/function_set.h"

typedef struct Span {
    uint32_t first;
    uint32_t count;
} Span;

struct FunctionSet {
    Grain grain;
    FrameStyle style;
    GPtrArray *functions;
    GHashTable *ids; /* by Function; each is 1 too high */
    GStringChunk *text;

    const Recording *recording;
    GArray *frame_spans; /* by frame id, into `frame_ids` */
    GArray *frame_ids;
};

static guint hash_function(const void *pointer)
{
    const Function *function = pointer;
    return g_str_hash(function->name) * 31 + g_str_hash(function->image) + function->line;
}

static gboolean is_same_function(const void *left_pointer, const void *right_pointer)
{
    const Function *left = left_pointer;
    const Function *right = right_pointer;
    return g_str_equal(left->name, right->name) && g_str_equal(left->image, right->image) &&
           g_str_equal(left->declared_in, right->declared_in) && left->line == right->line;
}

FunctionSet *function_set_new(Grain grain, const FrameStyle *style)
{
    FunctionSet *set = g_new(FunctionSet, 1);
    *set = (FunctionSet){
        .grain = grain,
        .style = *style,
        .functions = g_ptr_array_new_with_free_func(g_free),
        .ids = g_hash_table_new(hash_function, is_same_function),
        .text = g_string_chunk_new(1 << 16),
        .frame_spans = g_array_new(false, true, sizeof(Span)),
        .frame_ids = g_array_new(false, false, sizeof(uint32_t)),
    };
    return set;
}

void function_set_free(FunctionSet *set)
{
    g_hash_table_unref(set->ids);
    g_ptr_array_unref(set->functions);
    g_string_chunk_free(set->text);
    g_array_unref(set->frame_spans);
    g_array_unref(set->frame_ids);
    g_free(set);
}

size_t function_set_count(const FunctionSet *set)
{
    return set->functions->len;
}

const Function *function_set_get(const FunctionSet *set, uint32_t id)
{
    return set->functions->pdata[id];
}

static void add_to_frame(FunctionSet *set, Function function)
{
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(set->ids, &function));
    if (!id) {
        Function *kept = g_new(Function, 1);
        *kept =
            (Function){g_string_chunk_insert(set->text, function.name),
                       g_string_chunk_insert_const(set->text, function.image),
                       g_string_chunk_insert_const(set->text, function.declared_in), function.line};
        g_ptr_array_add(set->functions, kept);
        id = set->functions->len;
        g_hash_table_insert(set->ids, kept, GUINT_TO_POINTER(id));
    }
    id--;
    g_array_append_val(set->frame_ids, id);
}

static Function function_of(Grain grain, FrameName name)
{
    switch (grain) {
    case GRAIN_NAME:
        return (Function){name.function, "", ""};
    case GRAIN_NAME_AND_IMAGE:
        return (Function){name.function, name.image, ""};
    case GRAIN_IMAGE:
        return (Function){*name.image ? name.image : name.function, name.image, ""};
    case GRAIN_LINE:
        return (Function){name.function, name.image, name.file, name.line};
    default:
        return (Function){name.function, name.image, name.declared_in};
    }
}

size_t function_set_at_frame(FunctionSet *set, Recording *recording, uint32_t frame,
                             const uint32_t **ids)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    if (set->recording != recording) {
        set->recording = recording;
        g_array_set_size(set->frame_ids, 0);
        g_array_set_size(g_array_set_size(set->frame_spans, 0), dictionary->frames->len);
    }
    Span *span = DICTIONARY_ENTRY(set->frame_spans, Span, frame);
    if (!span->count) {
        span->first = set->frame_ids->len;
        size_t count = frame_name_count(&set->style, recording, frame);
        for (size_t depth = 0; depth < count; depth++)
            add_to_frame(set,
                         function_of(set->grain, frame_name(&set->style, recording, frame, depth)));
        span->count = set->frame_ids->len - span->first;
    }
    *ids = &g_array_index(set->frame_ids, uint32_t, span->first);
    return span->count;
}
