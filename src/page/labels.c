/* A row is known by its column "name", or else its first text, its first enum or its stack. */
#include "page/labels.h"

#include "analysis/call_site.h"
#include "analysis/openmp/openmp_sums.h"
#include "util/id_map.h"

enum { MAX_WORDS = 4 };

typedef struct LabelRule {
    const char *table;
    const char *heading;
    const char *words[MAX_WORDS]; /* columns; a stack stands in only for empty ones before it */
} LabelRule;

/* The exceptions, which are named as in their views. */
static const LabelRule rules[] = {
    {"kymo_lock_waits", "lock", {"symbol", "first_use"}},
    {"kymo_omp_regions", "region", {"body", "stack"}},
    {"kymo_omp_tasks", "task", {"body", "stack"}},
    {"kymo_gc", "collection", {"collector", "cause"}},
    {"kymo_transfers", "component, action, unit, peer", {"component", "action", "unit", "peer"}},
};

struct Labels {
    Payload *payload;
    Recording *recording;
    const Table *table;
    int columns[MAX_WORDS];
    size_t column_count;
    CallSites *sites;
    IdMap prefixes; /* numbers each distinct run of values, by the last and the run before it */
    GArray *texts;  /* by those numbers: an index into the payload's texts, plus 1 */
};

static LabelRule rule_for(const Table *table)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (g_str_equal(rules[i].table, table->name))
            return rules[i];
    LabelRule rule = {table->name, "place", {"stack"}};
    int best_rank = 0;
    for (const Column *at = table->columns; at < table->columns + table->column_count; at++) {
        int rank =
            at->type == COLUMN_STRING ? 2 + g_str_equal(at->name, "name") : at->type == COLUMN_ENUM;
        if (rank > best_rank)
            rule.heading = rule.words[0] = at->name;
        best_rank = MAX(rank, best_rank);
    }
    return rule;
}

const char *labels_heading(const Table *table)
{
    return rule_for(table).heading;
}

Labels *labels_new(Payload *payload, Recording *recording, const Table *table, uint64_t *wanted)
{
    Labels *labels = g_new(Labels, 1);
    *labels = (Labels){payload, recording, table, .sites = call_sites_new(),
                       .texts = g_array_new(false, true, sizeof(uint32_t))};
    LabelRule rule = rule_for(table);
    for (size_t i = 0; i < MAX_WORDS && rule.words[i]; i++) {
        int column = table_column(table, rule.words[i]);
        if (column >= 0) {
            labels->columns[labels->column_count++] = column;
            *wanted |= COLUMN_BIT(column);
        }
    }
    return labels;
}

void labels_free(Labels *labels)
{
    call_sites_free(labels->sites);
    id_map_clear(&labels->prefixes);
    g_array_unref(labels->texts);
    g_free(labels);
}

static char *site_name(const Labels *labels, uint64_t stack)
{
    return g_str_has_prefix(labels->table->name, BUILT_IN_PREFIX "omp_")
               ? openmp_site_name(labels->recording, stack)
               : g_strdup(call_sites_describe(labels->sites, labels->recording, stack));
}

static uint32_t make_label(const Labels *labels, const RowBuffer *rows, size_t row)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < labels->column_count; i++) {
        const Column *column = &labels->table->columns[labels->columns[i]];
        uint64_t value = rows->columns[labels->columns[i]][row];
        bool is_stack = column->type == COLUMN_STACK;
        if (is_stack && (text->len || (!value && i + 1 < labels->column_count)))
            continue;
        g_autofree char *site = is_stack ? site_name(labels, value) : NULL;
        const char *word = is_stack ? site
                           : column->type == COLUMN_ENUM
                               ? column_state_name(column, value)
                               : recording_string(labels->recording, value);
        g_string_append_printf(text, "%s%s", text->len && *word ? ", " : "", word);
    }
    return payload_text(labels->payload, text->str);
}

uint32_t labels_at(Labels *labels, const RowBuffer *rows, size_t row)
{
    uint32_t prefix = 0;
    for (size_t i = 0; i < labels->column_count; i++) {
        uint32_t *id =
            id_map_slot(&labels->prefixes, rows->columns[labels->columns[i]][row], prefix);
        prefix = *id = *id ? *id : (uint32_t)labels->prefixes.count;
    }
    if (prefix >= labels->texts->len)
        g_array_set_size(labels->texts, prefix + 1);
    uint32_t *known = &g_array_index(labels->texts, uint32_t, prefix);
    if (!*known)
        *known = make_label(labels, rows, row) + 1;
    return *known - 1;
}
