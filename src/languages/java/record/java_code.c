/* Keeps what the agent has told of each method, and names a frame when a stack first has it. */
#include "languages/java/record/java_code.h"

#include "languages/java/names.h"
#include "util/id_map.h"

#define NAME_JAVA_CODE "[java code]"

struct JavaClass {
    const char *signature;
    const char *file;
};

typedef struct Method {
    const JavaClass *owner;
    const uint8_t *body;
    size_t body_bytes;
} Method;

typedef struct JavaCodeRange {
    JavaCodeRecord code;
    const char *name; /* of a stub */
} JavaCodeRange;

struct JavaCode {
    StackWriter *stacks;
    GStringChunk *text;
    GPtrArray *classes;
    GArray *methods;
    IdMap positions; /* in `methods`, from 1; by id */
    IdMap frames;    /* a method's by position and index; a stub's by name */
    GTree *ranges;
    uint64_t mount_id; /* of the method beneath a virtual thread's frames, or 0 */
    uint64_t entry_id; /* of the first of those frames */
};

/* Ranges that overlap compare as equal. Those in the tree never do. */
static int compare_ranges(const void *left_pointer, const void *right_pointer, void *unused)
{
    (void)unused;
    const JavaCodeRecord *left = left_pointer;
    const JavaCodeRecord *right = right_pointer;
    return (left->start >= right->start + right->size) - (left->start + left->size <= right->start);
}

JavaCode *java_code_new(StackWriter *stacks)
{
    JavaCode *code = g_new(JavaCode, 1);
    *code = (JavaCode){stacks, g_string_chunk_new(1 << 16), g_ptr_array_new_with_free_func(g_free),
                       g_array_new(false, true, sizeof(Method)),
                       .ranges = g_tree_new_full(compare_ranges, NULL, g_free, NULL)};
    g_array_set_size(code->methods, 1);
    return code;
}

void java_code_free(JavaCode *code)
{
    g_string_chunk_free(code->text);
    g_ptr_array_unref(code->classes);
    g_array_unref(code->methods);
    id_map_clear(&code->positions);
    id_map_clear(&code->frames);
    g_tree_unref(code->ranges);
    g_free(code);
}

const JavaClass *java_code_add_class(JavaCode *code, const char *signature, const char *file)
{
    JavaClass added = {g_string_chunk_insert(code->text, signature),
                       g_string_chunk_insert(code->text, file)};
    g_ptr_array_add(code->classes, g_memdup2(&added, sizeof added));
    return code->classes->pdata[code->classes->len - 1];
}

/* Leaves `body` at the method's name. */
static Cursor take_lines(Cursor *body, JavaMethodRecord *record)
{
    cursor_copy(body, record, sizeof *record);
    size_t size = MIN(record->line_count, MAX_JAVA_LINES) * sizeof(JavaLine);
    const uint8_t *lines = cursor_take(body, size);
    return cursor_over(lines, lines ? size : 0);
}

static void note_continuation(JavaCode *code, Cursor body)
{
    JavaMethodRecord record;
    take_lines(&body, &record);
    const char *name = cursor_string(&body);
    if (g_strcmp0(name, "enterSpecial") == 0)
        code->mount_id = record.method;
    else if (g_strcmp0(name, "enter") == 0)
        code->entry_id = record.method;
}

void java_code_add_method(JavaCode *code, const JavaClass *owner, Cursor body)
{
    size_t size = cursor_left(&body);
    const char *copy = g_string_chunk_insert_len(code->text, (const char *)body.at, (gssize)size);
    g_array_append_vals(code->methods, &(Method){owner, (const uint8_t *)copy, size}, 1);
    *id_map_slot(&code->positions, cursor_u64(&body), 0) = code->methods->len;
    if (g_str_equal(owner->signature, "Ljdk/internal/vm/Continuation;"))
        note_continuation(code, cursor_over(copy, size));
}

void java_code_add_range(JavaCode *code, JavaCodeRecord range, const char *name)
{
    if (range.start + range.size <= range.start)
        return;
    JavaCodeRange *added = g_new(JavaCodeRange, 1);
    *added = (JavaCodeRange){range, g_string_chunk_insert_const(code->text, name)};
    while (g_tree_remove(code->ranges, added))
        continue;
    g_tree_insert(code->ranges, added, added);
}

/* The entries need not be in order. With no index, it gives the method's first line. */
static uint32_t line_at(Cursor lines, uint32_t index)
{
    JavaLine best = {0};
    while (cursor_left(&lines)) {
        JavaLine entry;
        cursor_copy(&lines, &entry, sizeof entry);
        if (entry.index <= (index == JAVA_NO_INDEX ? 0 : index) && entry.index >= best.index)
            best = entry;
    }
    return best.line;
}

static void name_frame(JavaCode *code, uint32_t frame, const Method *method, uint32_t index)
{
    Cursor body = cursor_over(method->body, method->body_bytes);
    JavaMethodRecord record;
    Cursor lines = take_lines(&body, &record);
    g_autofree char *name = java_text_to_utf8(g_strdup(cursor_string(&body)));
    g_autofree char *signature = java_text_to_utf8(g_strdup(cursor_string(&body)));
    if (body.failed)
        return;
    g_autofree char *owner = java_class_name(g_strdup(method->owner->signature));
    g_autofree char *function = g_strconcat(owner, ".", name, NULL);
    g_autofree char *exact = g_strconcat(function, signature, NULL);
    /* The file lies in its package's folder. */
    char *dot = strrchr(owner, '.');
    *(dot ? dot + 1 : owner) = '\0';
    g_autofree char *file =
        *method->owner->file ? g_strconcat(g_strdelimit(owner, ".", '/'), method->owner->file, NULL)
                             : NULL;
    Symbol symbol = {function, exact, file, file, file, line_at(lines, index)};
    stack_writer_name_frame(code->stacks, frame, &symbol, 1);
}

static uint32_t method_frame(JavaCode *code, uint64_t id, uint32_t index)
{
    uint32_t *position = id_map_slot(&code->positions, id, 0);
    *position = MAX(*position, 1);
    const Method *method = &g_array_index(code->methods, Method, *position - 1);
    if (!method->owner)
        return stack_writer_label(code->stacks, NAME_UNKNOWN);
    uint32_t *frame = id_map_slot(&code->frames, index, *position);
    if (!*frame) {
        *frame =
            stack_writer_add_frame(code->stacks, FRAME_JAVA, 0, index == JAVA_NO_INDEX ? 0 : index);
        name_frame(code, *frame, method, index);
    }
    return *frame;
}

/* Returns 0 if the JVM has given a frame of its own for this code. */
static uint32_t code_frame(JavaCode *code, uint64_t address, bool is_unframed)
{
    const JavaCodeRange *range = g_tree_lookup(code->ranges, &(JavaCodeRecord){address, 1});
    bool is_stub = range && !range->code.method && !g_str_equal(range->name, "Interpreter");
    if (!is_stub && !is_unframed)
        return 0;
    if (range && range->code.method)
        return method_frame(code, range->code.method, JAVA_NO_INDEX);
    if (!is_stub)
        return stack_writer_label(code->stacks, NAME_JAVA_CODE);
    uint32_t *frame = id_map_slot(&code->frames, (uintptr_t)range->name, 0);
    if (!*frame) {
        *frame = stack_writer_add_frame(code->stacks, FRAME_GENERATED, 0, range->code.start);
        stack_writer_name_frame(code->stacks, *frame, &(Symbol){.function = range->name}, 1);
    }
    return *frame;
}

static uint32_t frame_id(JavaCode *code, const RawFrame *frame)
{
    if (frame->kind == JAVA_METHOD)
        return method_frame(code, frame->address, frame->detail);
    if (frame->kind == JAVA_CODE || frame->kind == JAVA_UNFRAMED_CODE)
        return code_frame(code, frame->address, frame->kind == JAVA_UNFRAMED_CODE);
    if (frame->kind == JAVA_UNSEEN)
        return stack_writer_label(code->stacks, NAME_JAVA);
    return stack_writer_label(code->stacks,
                              frame->kind == JAVA_UNWALKED ? NAME_JAVA_UNWALKED : NAME_UNKNOWN);
}

/* A virtual thread that has blocked gets its frames back from the heap only as it returns to them. */
static bool has_gap(const JavaCode *code, const RawFrame *frame, const RawFrame *caller)
{
    return code->mount_id && caller && caller->language == LANGUAGE_JAVA &&
           caller->kind == JAVA_METHOD && caller->address == code->mount_id &&
           frame->kind == JAVA_METHOD && frame->address != code->entry_id;
}

uint32_t java_code_push(JavaCode *code, uint32_t stack, const RawFrame *frame,
                        const RawFrame *caller)
{
    if (has_gap(code, frame, caller))
        stack = stack_writer_push(code->stacks, stack,
                                  stack_writer_label(code->stacks, NAME_TRUNCATED));
    uint32_t id = frame_id(code, frame);
    return id ? stack_writer_push(code->stacks, stack, id) : stack;
}
