/* Indexes each label as a span of its address that never ends, which a later label covers. */
#include "query/filter/labels.h"

#include "query/filter/term_parts.h"
#include "query/scan/owners.h"
#include "query/scan/scan.h"
#include "tables/events.h"
#include "util/span_index.h"

#define NO_LABEL "[no label]"

/* Returns a SpanIndex for each process. A span's value is its text, or 0 to take a label off. */
static GHashTable *load_labels(Recording *recording)
{
    static GQuark key;
    key = key ? key : g_quark_from_static_string(labels_table.name);
    GHashTable *indexes = g_datalist_id_get_data(&recording->caches, key);
    if (indexes)
        return indexes;
    indexes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)span_index_free);
    g_autoptr(Scan) scan = scan_open(recording, &labels_table, ALL_COLUMNS);
    uint32_t row_number = 0; /* as the depth, it lets the later of two labels at one time win */
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        void *process = GSIZE_TO_POINTER(row[EVENT_PROCESS_COLUMN]);
        SpanIndex *index = g_hash_table_lookup(indexes, process);
        if (!index)
            g_hash_table_insert(indexes, process, index = span_index_new(SPANS_NEST));
        span_index_add(index, row[LABEL_ADDRESS], row[EVENT_TIME_COLUMN], UINT64_MAX, row_number++,
                       (uint32_t)row[LABEL_TEXT]);
    }
    g_autoptr(GList) all = g_hash_table_get_values(indexes);
    for (GList *link = all; link; link = link->next)
        span_index_finish(link->data);
    g_datalist_id_set_data_full(&recording->caches, key, indexes,
                                (GDestroyNotify)g_hash_table_unref);
    return indexes;
}

const char *recording_label(Recording *recording, uint64_t process, uint64_t address, uint64_t time)
{
    const SpanIndex *index = g_hash_table_lookup(load_labels(recording), GSIZE_TO_POINTER(process));
    uint32_t text = index ? span_index_find(index, address, time).value : 0;
    return text ? recording_string(recording, text) : NULL;
}

static void compute_label(Term *term, const uint64_t *const *in, const uint64_t *active)
{
    (void)active;
    for (size_t i = 0; i < term->program->count; i++) {
        const char *label = recording_label(term->program->recording, in[1][i], in[0][i], in[2][i]);
        term->values[i] = (uintptr_t)(label ? label : NO_LABEL);
    }
}

Term *term_compile_label(Program *program, const Expr *call)
{
    int process = table_owner_column(program->table, "process");
    if (process < 0 || !table_has_time(program->table))
        return term_fail(program, call, "the rows of %s have no process and time",
                         program->table->name);
    Term *address = term_need_integer(term_compile(program, expr_operand(call, 0)));
    if (!address)
        return NULL;
    Term *term = term_new(program, call, TYPE_TEXT);
    term->compute = compute_label;
    term->operands[0] = address;
    term->operands[1] = term_column(program, call, process);
    term->operands[2] = term_column(program, call, 0);
    return term;
}
