/* Prints the fixed reader, and then a class for each table and enum.
 * A recording's text gets into the module only as string literals and as plain ASCII names. */
#include "export/python_module.h"

__asm__(".pushsection .rodata\n"
        "python_reader: .incbin \"" PYTHON_READER_PATH "\"\n"
        ".byte 0\n"
        ".popsection");
extern __attribute__((visibility("hidden"))) const char python_reader[];

/* Keywords, and what an enum refuses or needs for itself. */
static const char *const reserved_words[] = {
    "False",   "None",     "True",     "and",    "as",   "assert", "async",  "await",
    "break",   "class",    "continue", "def",    "del",  "elif",   "else",   "except",
    "finally", "for",      "from",     "global", "if",   "import", "in",     "is",
    "lambda",  "nonlocal", "not",      "or",     "pass", "raise",  "return", "try",
    "while",   "with",     "yield",    "mro",    NULL,
};

typedef struct Module {
    FILE *out;
    GHashTable *class_names;
    GString *registry; /* the entries of TABLES */
} Module;

static GHashTable *name_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* Returns an identifier that is not in `taken`, which keeps it. */
static const char *claim_identifier(GHashTable *taken, const char *wanted)
{
    GString *name = g_string_new(g_ascii_isalpha(*wanted) ? "" : "x");
    for (; *wanted; wanted++)
        g_string_append_c(name, g_ascii_isalnum(*wanted) ? *wanted : '_');
    while (g_strv_contains(reserved_words, name->str) || g_hash_table_contains(taken, name->str))
        g_string_append_c(name, '_');
    char *claimed = g_string_free(name, false);
    g_hash_table_add(taken, claimed);
    return claimed;
}

/* "kymo_heap_events" and "row" give KymoHeapEventsRow. */
static const char *claim_class_name(Module *module, const char *first, const char *second)
{
    g_autofree char *words = g_strjoin("_", first, second, NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = words; *at; at++)
        if (g_ascii_isalnum(*at))
            g_string_append_c(name,
                              at > words && g_ascii_isalnum(at[-1]) ? *at : g_ascii_toupper(*at));
    return claim_identifier(module->class_names, name->str);
}

/* Returns what goes between the quotes of a literal. Bad bytes become U+FFFD, one for each. */
static char *escape(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *escaped = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '"' || character == '\\')
            g_string_append_c(escaped, '\\');
        if (character >= ' ' && character <= '~')
            g_string_append_c(escaped, *at);
        else
            g_string_append_printf(escaped, character > UINT16_MAX ? "\\U%08x" : "\\u%04x",
                                   character);
    }
    return g_string_free(escaped, false);
}

static void print_doc_entry(FILE *out, const char *name, const char *doc, const char *unit)
{
    g_autofree char *line =
        g_strdup_printf("%s: %s%s%s%s", name, doc, *unit ? " (" : "", unit, *unit ? ")" : "");
    g_autofree char *escaped = escape(line);
    fprintf(out, "    %s\n", escaped);
}

static void begin_class(FILE *out, const char *name, const char *base, const char *doc)
{
    g_autofree char *escaped = escape(doc);
    fprintf(out, "\n\nclass %s(%s):\n    \"\"\"%s\n\n", name, base, escaped);
}

static const char *print_enum(Module *module, const Table *table, const Column *column)
{
    FILE *out = module->out;
    const char *name = claim_class_name(module, table->name, column->name);
    begin_class(out, name, "State", column->doc);
    for (size_t i = 0; i < column->state_count; i++)
        print_doc_entry(out, column->states[i].name, column->states[i].doc, "");
    fputs("    \"\"\"\n\n", out);
    g_autoptr(GHashTable) members = name_set();
    for (size_t i = 0; i < column->state_count; i++) {
        g_autofree char *escaped = escape(column->states[i].name);
        fprintf(out, "    %s = \"%s\"\n", claim_identifier(members, column->states[i].name),
                escaped);
    }
    return name;
}

static const char *python_type(ColumnType type)
{
    static const char *const names[COLUMN_TYPE_COUNT] = {
        [COLUMN_BOOL] = "bool", [COLUMN_F64] = "float", [COLUMN_STRING] = "str"};
    return names[type] ? names[type] : "int";
}

static void register_table(Module *module, const Table *table, const char *class_name,
                           const char *const *types)
{
    g_autofree char *name = escape(table->name);
    g_string_append_printf(module->registry, "TABLES[\"%s\"] = Table(%s, [\n", name, class_name);
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        g_autofree char *column_name = escape(column->name);
        g_string_append_printf(module->registry, "    Column(\"%s\", %d, %s),\n", column_name,
                               column->type, column->type == COLUMN_ENUM ? types[i] : "None");
    }
    g_string_append(module->registry, "])\n");
}

static void print_table(Module *module, const Table *table)
{
    FILE *out = module->out;
    const char *types[MAX_COLUMNS];
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        types[i] = column->type == COLUMN_ENUM ? print_enum(module, table, column)
                                               : python_type(column->type);
    }
    const char *class_name = claim_class_name(module, table->name, "row");
    begin_class(out, class_name, "NamedTuple", table->doc);
    g_autoptr(GHashTable) taken = name_set();
    const char *fields[MAX_COLUMNS];
    for (size_t i = 0; i < table->column_count; i++) {
        fields[i] = claim_identifier(taken, table->columns[i].name);
        print_doc_entry(out, fields[i], table->columns[i].doc, table->columns[i].unit);
    }
    fputs("    \"\"\"\n\n", out);
    for (size_t i = 0; i < table->column_count; i++) {
        bool hides_method = g_str_equal(fields[i], "count") || g_str_equal(fields[i], "index");
        fprintf(out, "    %s: %s%s\n", fields[i], types[i],
                hides_method ? "  # type: ignore[assignment]" : "");
    }
    register_table(module, table, class_name, types);
}

void python_module_print(FILE *out, const GPtrArray *recordings)
{
    static const char *const readers_names[] = {
        "Any",   "Column", "Iterator",       "NamedTuple", "BinaryIO", "State",
        "Table", "TABLES", "RecordingError", "Optional",   "Union"};
    g_autoptr(GHashTable) class_names = name_set();
    g_autoptr(GHashTable) described = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) registry = g_string_new("\n\n");
    Module module = {out, class_names, registry};
    for (size_t i = 0; i < G_N_ELEMENTS(readers_names); i++)
        claim_identifier(class_names, readers_names[i]);
    fputs(python_reader, out);
    for (guint i = 0; i < recordings->len; i++) {
        const Recording *recording = recordings->pdata[i];
        for (guint at = 0; at < recording->tables->len; at++) {
            const Table *table = ((const StoredTable *)recording->tables->pdata[at])->table;
            if (g_hash_table_add(described, (void *)table->name))
                print_table(&module, table);
        }
    }
    fputs(registry->str, out);
}
