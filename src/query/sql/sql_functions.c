/* SQL functions on stacks, and REGEXP. Given NULL, each gives NULL. */
#include "query/filter/stack_test.h"
#include "query/sql/sql_parts.h"
#include "util/bytes.h"

typedef struct SqlFunction SqlFunction;

typedef struct SqlCall {
    sqlite3_context *context;
    int count;
    sqlite3_value **arguments;
    Recording *recording; /* that of the stack, which is the first argument */
    uint64_t stack;
} SqlCall;

struct SqlFunction {
    const char *name;
    int argument_count; /* -1: any */
    void (*run)(const SqlFunction *function, const SqlCall *call);
    StackTestKind test;
    GPtrArray *recordings;
    GHashTable *answers; /* of a test, by recording and arguments */
};

enum { MAX_KEPT_ANSWERS = 256 };

static const FrameStyle plain_style;

static const char *text_argument(sqlite3_value **arguments, int index)
{
    return (const char *)sqlite.sqlite3_value_text(arguments[index]);
}

static FrameName leaf_of(const SqlCall *call)
{
    return frame_innermost(&plain_style, call->recording,
                           stack_leaf(&plain_style, call->recording, call->stack));
}

static void give_function(G_GNUC_UNUSED const SqlFunction *function, const SqlCall *call)
{
    sqlite.sqlite3_result_text(call->context, leaf_of(call).function, -1, SQLITE_STATIC);
}

static void give_image(G_GNUC_UNUSED const SqlFunction *function, const SqlCall *call)
{
    sqlite.sqlite3_result_text(call->context, leaf_of(call).image, -1, SQLITE_STATIC);
}

static void give_file(G_GNUC_UNUSED const SqlFunction *function, const SqlCall *call)
{
    sqlite.sqlite3_result_text(call->context, leaf_of(call).file, -1, SQLITE_STATIC);
}

static void give_line(G_GNUC_UNUSED const SqlFunction *function, const SqlCall *call)
{
    sqlite.sqlite3_result_int64(call->context, leaf_of(call).line);
}

static void give_folded(G_GNUC_UNUSED const SqlFunction *function, const SqlCall *call)
{
    sqlite.sqlite3_result_text(call->context,
                               stack_text(&plain_style, call->recording, call->stack), -1, g_free);
}

static GByteArray *run_test(const SqlFunction *function, const SqlCall *call)
{
    StackTest test = {function->test, &plain_style};
    int end = call->count;
    if (test.kind == TEST_LINE && end == 3)
        test.line = (uint64_t)sqlite.sqlite3_value_int64(call->arguments[--end]);
    for (int i = 1; i < end; i++)
        test.patterns[test.pattern_count++] = (Pattern){text_argument(call->arguments, i)};
    return stack_test_run(&test, call->recording);
}

static void give_answer(const SqlFunction *function, const SqlCall *call)
{
    if (call->count < 2 || call->count > 1 + MAX_CHAIN_LENGTH) {
        sqlite.sqlite3_result_error(call->context, "chain() takes a stack and 1 to 64 names", -1);
        return;
    }
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_byte_array_append(bytes, (const guint8 *)&call->recording, sizeof call->recording);
    for (int i = 1; i < call->count; i++)
        bytes_put_string(bytes, text_argument(call->arguments, i));
    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
    GByteArray *answers = g_hash_table_lookup(function->answers, key);
    if (!answers) {
        if (g_hash_table_size(function->answers) == MAX_KEPT_ANSWERS)
            g_hash_table_remove_all(function->answers);
        answers = run_test(function, call);
        g_hash_table_insert(function->answers, g_bytes_ref(key), answers);
    }
    sqlite.sqlite3_result_int64(call->context, stack_test_answer(answers, call->stack));
}

static const SqlFunction stack_functions[] = {
    {"leaf", 1, give_function},
    {"leaf_image", 1, give_image},
    {"leaf_file", 1, give_file},
    {"leaf_line", 1, give_line},
    {"folded", 1, give_folded},
    {"leaf", 2, give_answer, TEST_LEAF},
    {"has", 2, give_answer, TEST_CHAIN},
    {"chain", -1, give_answer, TEST_CHAIN},
    {"has_image", 2, give_answer, TEST_IMAGE},
    {"has_line", 2, give_answer, TEST_LINE},
    {"has_line", 3, give_answer, TEST_LINE},
};

static bool has_null(int count, sqlite3_value **arguments)
{
    for (int i = 0; i < count; i++)
        if (sqlite.sqlite3_value_type(arguments[i]) == SQLITE_NULL)
            return true;
    return false;
}

static void call_on_stack(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    if (has_null(count, arguments))
        return;
    const SqlFunction *function = sqlite.sqlite3_user_data(context);
    bool is_number = count && sqlite.sqlite3_value_type(arguments[0]) == SQLITE_INTEGER;
    uint64_t id = is_number ? (uint64_t)sqlite.sqlite3_value_int64(arguments[0]) : UINT64_MAX;
    if (id >> SQL_STACK_BITS >= function->recordings->len) {
        g_autofree char *message =
            g_strdup_printf("the first argument of %s() must be a stack", function->name);
        sqlite.sqlite3_result_error(context, message, -1);
        return;
    }
    function->run(function,
                  &(SqlCall){context, count, arguments,
                             function->recordings->pdata[id >> SQL_STACK_BITS], (uint32_t)id});
}

/* SQLite turns `text REGEXP pattern` into regexp(pattern, text). */
static void call_regexp(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    if (has_null(count, arguments))
        return;
    g_autoptr(GError) error = NULL;
    GRegex *kept = sqlite.sqlite3_get_auxdata(context, 0);
    GRegex *regex = kept ? kept : g_regex_new(text_argument(arguments, 0), 0, 0, &error);
    g_autofree char *subject = g_utf8_make_valid(text_argument(arguments, 1), -1);
    if (regex)
        sqlite.sqlite3_result_int64(context,
                                    g_regex_match_full(regex, subject, -1, 0, 0, NULL, &error));
    if (error)
        sqlite.sqlite3_result_error(context, error->message, -1);
    if (regex && !kept)
        sqlite.sqlite3_set_auxdata(context, 0, regex, (GDestroyNotify)g_regex_unref);
}

static void free_function(void *pointer)
{
    g_hash_table_unref(((SqlFunction *)pointer)->answers);
    g_free(pointer);
}

void sql_add_functions(sqlite3 *database, GPtrArray *recordings)
{
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    for (size_t i = 0; i < G_N_ELEMENTS(stack_functions); i++) {
        SqlFunction *function = g_memdup2(&stack_functions[i], sizeof *function);
        function->recordings = recordings;
        function->answers =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                  (GDestroyNotify)g_byte_array_unref);
        sqlite.sqlite3_create_function_v2(database, function->name, function->argument_count, flags,
                                          function, call_on_stack, NULL, NULL, free_function);
    }
    sqlite.sqlite3_create_function_v2(database, "regexp", 2, flags, NULL, call_regexp, NULL, NULL,
                                      NULL);
}
