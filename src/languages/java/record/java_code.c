/* Keeps what the agent has told of each method, and names a frame when a stack first has it. */
#include "languages/java/record/java_code.h"

#include "util/id_map.h"

#define NAME_JAVA_CODE "[java code]"

enum { SURROGATE_BYTES = 3, PAIR_BYTES = 6 };

struct JavaClass {
    const char *signature;
    const char *file;
};

typedef struct Method {
    const JavaClass *owner;
    const uint8_t *body;
    size_t body_bytes;
} Method;

typedef struct Range {
    JavaCodeRecord code;
    const char *name; /* of a stub */
} Range;

struct JavaCode {
    StackWriter *stacks;
    GStringChunk *text;
    GPtrArray *classes;
    GArray *methods;
    IdMap positions; /* in `methods`, from 1; by id */
    IdMap frames;    /* by word and position; a stub's by name */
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
    JavaCode *code = g_rc_box_new(JavaCode);
    *code = (JavaCode){stacks, g_string_chunk_new(1 << 16), g_ptr_array_new_with_free_func(g_free),
                       g_array_new(false, true, sizeof(Method)),
                       .ranges = g_tree_new_full(compare_ranges, NULL, g_free, NULL)};
    g_array_set_size(code->methods, 1);
    return code;
}

JavaCode *java_code_ref(JavaCode *code)
{
    return g_rc_box_acquire(code);
}

static void clear(void *pointer)
{
    JavaCode *code = pointer;
    g_string_chunk_free(code->text);
    g_ptr_array_unref(code->classes);
    g_array_unref(code->methods);
    id_map_clear(&code->positions);
    id_map_clear(&code->frames);
    g_tree_unref(code->ranges);
}

void java_code_unref(JavaCode *code)
{
    g_rc_box_release_full(code, clear);
}

/* Returns the ten bits of a surrogate whose second byte is of this kind, or -1. */
static int surrogate_at(const uint8_t *at, uint8_t kind)
{
    return at[0] == 0xed && (at[1] & 0xf0) == kind && at[2] ? (at[1] & 0xf) << 6 | (at[2] & 0x3f)
                                                            : -1;
}

char *java_text_to_utf8(const char *text)
{
    GString *out = g_string_new(NULL);
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        int high = surrogate_at(at, 0xa0);
        int low = high < 0 ? -1 : surrogate_at(at + SURROGATE_BYTES, 0xb0);
        if (low < 0) {
            g_string_append_c(out, (char)*at++);
            continue;
        }
        g_string_append_unichar(out, (gunichar)(0x10000 + (high << 10 | low)));
        at += PAIR_BYTES;
    }
    return g_string_free(out, false);
}

char *java_class_name(const char *signature)
{
    char *name = java_text_to_utf8(signature + (*signature == 'L'));
    /* A hidden class, such as a lambda's, ends in a dot and an address that no two runs share. */
    name[strcspn(name, ".;")] = '\0';
    char *lambda = strstr(name, "$$Lambda$");
    if (lambda)
        lambda[strlen("$$Lambda")] = '\0';
    return g_strdelimit(name, "/", '.');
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

bool java_code_has_gap(const JavaCode *code, uint64_t caller, uint64_t callee)
{
    return code->mount_id && caller & callee & JAVA_WORD_METHOD &&
           java_word_id(caller) == code->mount_id && java_word_id(callee) != code->entry_id;
}

void java_code_add_range(JavaCode *code, JavaCodeRecord range, const char *name)
{
    if (range.start + range.size <= range.start)
        return;
    Range *added = g_new(Range, 1);
    *added = (Range){range, g_string_chunk_insert_const(code->text, name)};
    while (g_tree_remove(code->ranges, added))
        continue;
    g_tree_insert(code->ranges, added, added);
}

/* The entries need not be in order. With no index, it gives the method's first line. */
static uint32_t line_at(Cursor lines, uint64_t index)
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

static void name_frame(JavaCode *code, uint32_t frame, const Method *method, uint64_t index)
{
    Cursor body = cursor_over(method->body, method->body_bytes);
    JavaMethodRecord record;
    Cursor lines = take_lines(&body, &record);
    g_autofree char *name = java_text_to_utf8(cursor_string(&body));
    g_autofree char *signature = java_text_to_utf8(cursor_string(&body));
    if (body.failed)
        return;
    g_autofree char *owner = java_class_name(method->owner->signature);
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

static uint32_t method_frame(JavaCode *code, uint64_t word)
{
    static const char *const labels[JAVA_LABEL_COUNT] = {[JAVA_UNKNOWN] = NAME_UNKNOWN,
                                                         [JAVA_UNWALKED] = NAME_JAVA_UNWALKED,
                                                         [JAVA_UNSEEN] = NAME_JAVA};
    uint64_t id = java_word_id(word);
    if (id < JAVA_LABEL_COUNT)
        return stack_writer_label(code->stacks, labels[id]);
    uint32_t *position = id_map_slot(&code->positions, id, 0);
    *position = MAX(*position, 1);
    const Method *method = &g_array_index(code->methods, Method, *position - 1);
    if (!method->owner)
        return stack_writer_label(code->stacks, NAME_UNKNOWN);
    uint32_t *frame = id_map_slot(&code->frames, word, *position);
    if (!*frame) {
        uint64_t index = word >> JAVA_ID_BITS & JAVA_NO_INDEX;
        *frame =
            stack_writer_add_frame(code->stacks, FRAME_JAVA, 0, index == JAVA_NO_INDEX ? 0 : index);
        name_frame(code, *frame, method, index);
    }
    return *frame;
}

uint32_t java_code_frame(JavaCode *code, uint64_t word)
{
    if (word & JAVA_WORD_METHOD)
        return method_frame(code, word);
    const Range *range = g_tree_lookup(code->ranges, &(JavaCodeRecord){java_word_id(word), 1});
    bool is_stub = range && !range->code.method && !g_str_equal(range->name, "Interpreter");
    if (!is_stub && !(word & JAVA_WORD_UNFRAMED))
        return 0;
    if (range && range->code.method)
        return method_frame(code, java_word(java_word_id(range->code.method), JAVA_NO_INDEX));
    if (!is_stub)
        return stack_writer_label(code->stacks, NAME_JAVA_CODE);
    uint32_t *frame = id_map_slot(&code->frames, (uintptr_t)range->name, 0);
    if (!*frame) {
        *frame = stack_writer_add_frame(code->stacks, FRAME_GENERATED, 0, range->code.start);
        stack_writer_name_frame(code->stacks, *frame, &(Symbol){.function = range->name}, 1);
    }
    return *frame;
}
