/* Each name is a row of a table, which says what spans to index and what to make of a match. */
#include "query/filter/term_span_names.h"

#include "query/filter/term_parts.h"
#include "query/scan/owners.h"
#include "query/scan/scan.h"
#include "tables/events.h"
#include "tables/gc.h"
#include "util/span_index.h"

/* Columns are given by name. The table also has a time and a "duration". */
typedef struct SpanSource {
    const char *cache_key;
    const Table *table;
    const char *owner;
    const char *value;
    const char *depth; /* or NULL */
} SpanSource;

struct SpanName {
    const char *name;
    const SpanSource *source;
    TermType type;
    uint64_t (*answer)(const Recording *recording, SpanMatch match);
};

static uint64_t zone_name(const Recording *recording, SpanMatch match)
{
    return (uintptr_t)(match.is_inside ? recording_string(recording, match.value) : "[no zone]");
}

static uint64_t span_value(G_GNUC_UNUSED const Recording *recording, SpanMatch match)
{
    return match.value;
}

static uint64_t spans_before(G_GNUC_UNUSED const Recording *recording, SpanMatch match)
{
    return match.begun - match.is_inside;
}

static const SpanSource zones = {"index of zones", &zones_table, "thread", "name", "depth"};
static const SpanSource collections = {"index of collections", &gc_table, "process", "collection"};

static const SpanName span_names[] = {
    {"zone", &zones, TYPE_TEXT, zone_name},
    {"collection", &collections, TYPE_SIGNED, span_value},
    {"collections_before", &collections, TYPE_SIGNED, spans_before},
};

static const SpanIndex *load_index(Recording *recording, const SpanSource *source)
{
    SpanIndex *index = g_datalist_get_data(&recording->caches, source->cache_key);
    if (index)
        return index;
    index = span_index_new(SPANS_NEST);
    uint64_t wanted = COLUMN_BIT(0);
    int duration = scan_want(source->table, "duration", &wanted);
    int owner = scan_want(source->table, source->owner, &wanted);
    int value = scan_want(source->table, source->value, &wanted);
    int depth = scan_want(source->table, source->depth, &wanted);
    g_autoptr(Scan) scan = scan_open(recording, source->table, wanted);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        span_index_add(index, row[owner], row[0], row[0] + row[duration],
                       depth < 0 ? 0 : (uint32_t)row[depth], (uint32_t)row[value]);
    span_index_finish(index);
    g_datalist_set_data_full(&recording->caches, source->cache_key, index,
                             (GDestroyNotify)span_index_free);
    return index;
}

/* The term does not keep the index, since a recording that grows drops its caches. */
static void compute_name(Term *term, const uint64_t *const *in, const uint64_t *active)
{
    (void)active;
    const SpanName *name = &span_names[term->parameter];
    Recording *recording = term->program->recording;
    const SpanIndex *index = load_index(recording, name->source);
    for (size_t i = 0; i < term->program->count; i++)
        term->values[i] = name->answer(recording, span_index_find(index, in[1][i], in[0][i]));
}

static bool is_available(const Program *program, const SpanName *name)
{
    return table_has_time(program->table) &&
           table_owner_column(program->table, name->source->owner) >= 0 &&
           recording_has_table(program->recording, name->source->table);
}

const SpanName *span_name_find(const Program *program, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(span_names); i++)
        if (g_str_equal(span_names[i].name, name) && is_available(program, &span_names[i]))
            return &span_names[i];
    return NULL;
}

void span_names_list(const Program *program, GPtrArray *names)
{
    for (size_t i = 0; i < G_N_ELEMENTS(span_names); i++)
        if (is_available(program, &span_names[i]))
            g_ptr_array_add(names, (void *)span_names[i].name);
}

Term *span_name_compile(const SpanName *name, Program *program, const Expr *expr)
{
    Term *term = term_new(program, expr, name->type);
    term->compute = compute_name;
    term->parameter = (uint64_t)(name - span_names);
    term->operands[0] = term_column(program, expr, 0);
    term->operands[1] =
        term_column(program, expr, table_owner_column(program->table, name->source->owner));
    return term;
}
