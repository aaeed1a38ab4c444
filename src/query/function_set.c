/* Interns functions, and remembers those of each frame of the current recording. */
#include "query/function_set.h"

#include <inttypes.h>

typedef struct Span {
    uint32_t first;
    uint32_t count;
} Span;

struct FunctionSet {
    bool by_name_alone;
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
    return g_str_hash(function->name) * 31 + g_str_hash(function->image);
}

static gboolean is_same_function(const void *left_pointer, const void *right_pointer)
{
    const Function *left = left_pointer;
    const Function *right = right_pointer;
    return g_str_equal(left->name, right->name) && g_str_equal(left->image, right->image) &&
           g_str_equal(left->declared_in, right->declared_in);
}

FunctionSet *function_set_new(bool by_name_alone)
{
    FunctionSet *set = g_new(FunctionSet, 1);
    *set = (FunctionSet){
        .by_name_alone = by_name_alone,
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
    if (set->by_name_alone)
        function = (Function){function.name, "", ""};
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(set->ids, &function));
    if (!id) {
        Function *kept = g_new(Function, 1);
        *kept = (Function){g_string_chunk_insert(set->text, function.name),
                           g_string_chunk_insert_const(set->text, function.image),
                           g_string_chunk_insert_const(set->text, function.declared_in)};
        g_ptr_array_add(set->functions, kept);
        id = set->functions->len;
        g_hash_table_insert(set->ids, kept, GUINT_TO_POINTER(id));
    }
    id--;
    g_array_append_val(set->frame_ids, id);
}

static void add_frame(FunctionSet *set, Recording *recording, const FrameEntry *frame)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    const char *path =
        recording_string(recording, dictionary_image(dictionary, frame->image)->path);
    const char *image = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const SymbolEntry *symbols = dictionary_symbols(dictionary, frame);
    for (uint32_t i = 0; i < frame->symbol_count; i++)
        add_to_frame(set, (Function){recording_string(recording, symbols[i].function), image,
                                     recording_string(recording, symbols[i].declared_in)});
    if (frame->symbol_count)
        return;
    g_autofree char *address = g_strdup_printf("%s+0x%" PRIx64, image, frame->offset);
    const char *label = frame->kind == FRAME_GENERATED ? NAME_GENERATED : NAME_UNKNOWN;
    add_to_frame(set, (Function){*image ? address : label, image, ""});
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
        add_frame(set, recording, dictionary_frame(dictionary, frame));
        span->count = set->frame_ids->len - span->first;
    }
    *ids = &g_array_index(set->frame_ids, uint32_t, span->first);
    return span->count;
}
