/* What a name in an expression means: a column, or something worked out from one. */
#include "base/clock.h"
#include "query/filter/term_parts.h"
#include "query/filter/term_span_names.h"
#include "query/scan/owners.h"
#include "query/scan/runs.h"

typedef enum Basis { OF_NOTHING, OF_TIME, OF_PROCESS, OF_THREAD, OF_STACK } Basis;

typedef struct VirtualColumn {
    const char *name;
    Basis basis;
    TermType type;
    TermMap *map;
    TermNaming *naming;
} VirtualColumn;

static FrameName leaf_of(const Term *term, uint64_t stack)
{
    const Program *program = term->program;
    return frame_innermost(program->style, program->recording,
                           stack_leaf(program->style, program->recording, stack));
}

#define DEFINE_MAP(name, result)                                       \
    static uint64_t name(const Term *term, uint64_t value)             \
    {                                                                  \
        G_GNUC_UNUSED Recording *recording = term->program->recording; \
        (void)value;                                                   \
        return (uint64_t)(result);                                     \
    }

DEFINE_MAP(map_string, (uintptr_t)recording_string(recording, value))
DEFINE_MAP(map_state, (uintptr_t)column_state_name(term->operands[0]->column, value))
DEFINE_MAP(map_time, value - recording_start(recording))
DEFINE_MAP(map_second, (int64_t)(value - recording_start(recording)) / (int64_t)NS_PER_SECOND)
DEFINE_MAP(map_pid, recording_process(recording, value)->system_id)
DEFINE_MAP(map_process_name, (uintptr_t)recording_process(recording, value)->name)
DEFINE_MAP(map_command, (uintptr_t)recording_process(recording, value)->command)
DEFINE_MAP(map_process_of_thread, recording_thread(recording, value)->process)
DEFINE_MAP(map_tid, recording_thread(recording, value)->system_id)
DEFINE_MAP(map_thread_name, (uintptr_t)recording_thread(recording, value)->name)
DEFINE_MAP(map_function, (uintptr_t)leaf_of(term, value).function)
DEFINE_MAP(map_image, (uintptr_t)leaf_of(term, value).image)
DEFINE_MAP(map_file, (uintptr_t)leaf_of(term, value).file)
DEFINE_MAP(map_line, leaf_of(term, value).line)
DEFINE_MAP(map_origin, (uintptr_t)recording->origin)
DEFINE_MAP(map_host, (uintptr_t)recording->file->header.host)
DEFINE_MAP(map_rank, (int64_t)recording_rank(recording))
DEFINE_MAP(map_true, true)
DEFINE_MAP(map_false, false)

static const VirtualColumn virtual_columns[] = {
    {"second", OF_TIME, TYPE_SIGNED, map_second},
    {"pid", OF_PROCESS, TYPE_SIGNED, map_pid},
    {"process_name", OF_PROCESS, TYPE_TEXT, map_process_name},
    {"command", OF_PROCESS, TYPE_TEXT, map_command},
    {"tid", OF_THREAD, TYPE_SIGNED, map_tid},
    {"thread_name", OF_THREAD, TYPE_TEXT, map_thread_name},
    {"function", OF_STACK, TYPE_TEXT, map_function, function_is_called},
    {"image", OF_STACK, TYPE_TEXT, map_image, image_has_name},
    {"file", OF_STACK, TYPE_TEXT, map_file, path_ends_with},
    {"line", OF_STACK, TYPE_SIGNED, map_line},
    {"origin", OF_NOTHING, TYPE_TEXT, map_origin},
    {"host", OF_NOTHING, TYPE_TEXT, map_host},
    {"rank", OF_NOTHING, TYPE_SIGNED, map_rank},
    {"true", OF_NOTHING, TYPE_SIGNED, map_true},
    {"false", OF_NOTHING, TYPE_SIGNED, map_false},
};

/* Returns the column that a virtual one is worked out from, or -1. */
static int basis_column(const Program *program, Basis basis)
{
    int process = table_owner_column(program->table, "process");
    if (basis == OF_STACK)
        return program->stack_column;
    if (basis == OF_TIME)
        return table_has_time(program->table) ? 0 : -1;
    return basis == OF_PROCESS && process >= 0 ? process
                                               : table_owner_column(program->table, "thread");
}

static bool is_available(const Program *program, const VirtualColumn *column)
{
    return column->basis == OF_NOTHING || basis_column(program, column->basis) >= 0;
}

static const VirtualColumn *find_virtual(const Program *program, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(virtual_columns); i++)
        if (g_str_equal(virtual_columns[i].name, name) &&
            is_available(program, &virtual_columns[i]))
            return &virtual_columns[i];
    return NULL;
}

/* A table whose first column is "start" still has a time. */
static int find_column(const Table *table, const char *name)
{
    int column = table_column(table, name);
    return column < 0 && g_str_equal(name, "time") && table_has_time(table) ? 0 : column;
}

bool program_knows_name(const Program *program, const char *name)
{
    return find_column(program->table, name) >= 0 || find_virtual(program, name) ||
           span_name_find(program, name);
}

static Term *compile_column(Program *program, const Expr *expr, int column)
{
    Term *term = term_column(program, expr, column);
    switch (term->column->type) {
    case COLUMN_STRING:
        return term_map(term, TYPE_TEXT, map_string);
    case COLUMN_TIME:
        term = term_map(term, TYPE_SIGNED, map_time);
        term->unit = "ns";
        break;
    case COLUMN_U64:
    case COLUMN_ADDRESS:
        term->type = TYPE_UNSIGNED;
        break;
    case COLUMN_F64:
        term->type = TYPE_REAL;
        break;
    case COLUMN_STACK:
        term->type = TYPE_STACK;
        break;
    default:
        break;
    }
    return term;
}

static Term *compile_virtual(Program *program, const Expr *expr, const VirtualColumn *column)
{
    if (column->basis == OF_NOTHING)
        return term_constant(program, expr, column->type,
                             column->map(&(Term){.program = program}, 0));
    Term *basis = term_column(program, expr, basis_column(program, column->basis));
    if (column->basis == OF_PROCESS && g_str_equal(basis->column->name, "thread"))
        basis = term_map(basis, TYPE_SIGNED, map_process_of_thread);
    Term *term = term_map(basis, column->type, column->map);
    term->naming = column->naming;
    return term;
}

Term *term_compile_name(Program *program, const Expr *expr)
{
    const Table *table = program->table;
    int column = find_column(table, expr->text);
    if (column >= 0)
        return compile_column(program, expr, column);
    const VirtualColumn *virtual_column = find_virtual(program, expr->text);
    if (virtual_column)
        return compile_virtual(program, expr, virtual_column);
    const SpanName *span_name = span_name_find(program, expr->text);
    if (span_name)
        return span_name_compile(span_name, program, expr);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (size_t i = 0; i < table->column_count; i++)
        g_ptr_array_add(known, (void *)table->columns[i].name);
    for (size_t i = 0; i < G_N_ELEMENTS(virtual_columns); i++)
        if (virtual_columns[i].basis != OF_NOTHING && is_available(program, &virtual_columns[i]))
            g_ptr_array_add(known, (void *)virtual_columns[i].name);
    span_names_list(program, known);
    g_ptr_array_add(known, "origin");
    g_ptr_array_add(known, "host");
    g_ptr_array_add(known, "rank");
    return expr_fail_unknown(expr, "column", table->name, known, &program->failure);
}

static uint64_t map_stack_text(const Term *term, uint64_t stack)
{
    Recording *recording = term->program->recording;
    const char *text = g_hash_table_lookup(term->state, GSIZE_TO_POINTER(stack));
    if (!text) {
        g_autofree char *made = stack_text(term->program->style, recording, stack);
        text = g_string_chunk_insert_const(recording->text, made);
        g_hash_table_insert(term->state, GSIZE_TO_POINTER(stack), (void *)text);
    }
    return (uintptr_t)text;
}

Term *term_as_text(Term *term)
{
    if (term->type == TYPE_TEXT)
        return term;
    const Column *column = term->column;
    if (term->type == TYPE_STACK) {
        Term *text = term_map(term, TYPE_TEXT, map_stack_text);
        text->state = g_hash_table_new(NULL, NULL);
        text->free_state = (GDestroyNotify)g_hash_table_unref;
        return text;
    }
    if (column && column->type == COLUMN_ENUM)
        return term_map(term, TYPE_TEXT, map_state);
    if (column && column->type == COLUMN_U32 && g_str_equal(column->name, "thread"))
        return term_map(term, TYPE_TEXT, map_thread_name);
    if (column && column->type == COLUMN_U32 && g_str_equal(column->name, "process"))
        return term_map(term, TYPE_TEXT, map_process_name);
    return NULL;
}
