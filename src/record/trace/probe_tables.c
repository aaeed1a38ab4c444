/* A probe's table is PROVIDER_NAME, and its arguments are arg0 and so on. */
#include "record/trace/probe_tables.h"

#include "format/notes.h"
#include "tables/built_in.h"
#include "tables/events.h"

typedef struct ProbeTable {
    TableWriter *rows;
    const char *name;
    uint32_t argument_count;
    uint32_t texts; /* these two have a bit for each argument */
    uint32_t unreadable;
} ProbeTable;

struct ProbeTables {
    Writer *writer;
    GArray *all;
    GHashTable *numbers; /* from 1, by name and arguments */
};

ProbeTables *probe_tables_new(Writer *writer)
{
    ProbeTables tables = {writer, g_array_new(false, false, sizeof(ProbeTable)),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return g_memdup2(&tables, sizeof tables);
}

void probe_tables_free(ProbeTables *tables)
{
    g_array_unref(tables->all);
    g_hash_table_unref(tables->numbers);
    g_free(tables);
}

static bool is_taken(const ProbeTables *tables, const char *name)
{
    for (guint i = 0; i < tables->all->len; i++)
        if (g_ascii_strcasecmp(g_array_index(tables->all, ProbeTable, i).name, name) == 0)
            return true;
    return false;
}

/* Sites of one probe that differ in their arguments get a table each. */
static const char *name_table(const ProbeTables *tables, const ProbeNote *note)
{
    g_autofree char *joined = g_strcanon(g_strconcat(note->provider, "_", note->name, NULL),
                                         G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    g_autofree char *lower = g_ascii_strdown(joined, -1);
    bool is_reserved = g_str_has_prefix(lower, BUILT_IN_PREFIX) ||
                       g_str_has_prefix(lower, "sqlite_") || g_ascii_isdigit(*lower);
    g_autofree char *wanted = g_strconcat(is_reserved ? "probe_" : "", joined, NULL);
    g_autofree char *name = g_strdup(wanted);
    for (int copy = 2; is_taken(tables, name); copy++) {
        g_free(name);
        name = g_strdup_printf("%s_%d", wanted, copy);
    }
    return g_intern_string(name);
}

/* The table is never freed, since the writer outlives every source. */
static TableWriter *declare(const ProbeTables *tables, const ProbeNote *note, const ProbeTable *own)
{
    Column columns[EVENT_FIRST_FIELD + MAX_PROBE_ARGUMENTS];
    memcpy(columns, event_columns, sizeof event_columns);
    size_t count = EVENT_FIRST_FIELD;
    for (uint32_t i = 0; i < own->argument_count; i++) {
        g_autofree char *name = g_strdup_printf("arg%u", i);
        if (!(own->unreadable >> i & 1))
            columns[count++] = (Column){g_intern_string(name),
                                        own->texts >> i & 1                  ? COLUMN_STRING
                                        : note->probe.arguments[i].is_signed ? COLUMN_I64
                                                                             : COLUMN_U64,
                                        "", "An argument of the probe"};
    }
    /* The view of events goes by this one. */
    writer_table(tables->writer, &marks_table);
    Table table = {own->name, "A static probe", g_memdup2(columns, count * sizeof *columns), count};
    return writer_table(tables->writer, g_memdup2(&table, sizeof table));
}

uint32_t probe_tables_declare(ProbeTables *tables, const ProbeNote *note)
{
    ProbeTable table = {.argument_count = note->probe.argument_count,
                        .unreadable = note->unreadable};
    for (uint32_t i = 0; i < table.argument_count; i++)
        table.texts |= (uint32_t)note->probe.arguments[i].is_text << i;
    g_autofree char *key = g_strdup_printf("%s:%s %u %x %x", note->provider, note->name,
                                           table.argument_count, table.texts, table.unreadable);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(tables->numbers, key));
    if (number)
        return number - 1;
    if (table.unreadable)
        note_warning(tables->writer,
                     "the probe %s:%s has an argument in a vector register or a named variable, "
                     "which kymo leaves out",
                     note->provider, note->name);
    table.name = name_table(tables, note);
    table.rows = declare(tables, note, &table);
    g_hash_table_insert(tables->numbers, g_steal_pointer(&key),
                        GUINT_TO_POINTER(g_array_append_val(tables->all, table)->len));
    return tables->all->len - 1;
}

void probe_tables_take(ProbeTables *tables, RuntimeEvent *event)
{
    uint64_t number = cursor_u64(&event->body);
    if (number >= tables->all->len)
        return;
    const ProbeTable *table = &g_array_index(tables->all, ProbeTable, number);
    uint64_t values[MAX_PROBE_ARGUMENTS] = {0};
    cursor_copy(&event->body, values, table->argument_count * sizeof *values);
    uint64_t row[EVENT_FIRST_FIELD + MAX_PROBE_ARGUMENTS] = {event->time, event->process,
                                                             event->thread};
    for (size_t i = 0, column = EVENT_FIRST_FIELD; i < table->argument_count; i++) {
        if (table->texts >> i & 1)
            values[i] = writer_brief_string(tables->writer, cursor_string(&event->body));
        if (!(table->unreadable >> i & 1))
            row[column++] = values[i];
    }
    table_writer_append(table->rows, row);
}
