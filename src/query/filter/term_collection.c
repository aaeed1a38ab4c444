/* Loads the collections in order of process and start, so that a row takes one binary search. */
#include "query/filter/term_collection.h"

#include "base/search.h"
#include "query/filter/term_parts.h"
#include "query/scan/owners.h"
#include "query/scan/scan.h"
#include "tables/gc.h"
#include "util/sorted.h"

#define NAME_DURING "collection"
#define NAME_BEFORE "collections_before"

typedef struct Pause {
    uint64_t process;
    uint64_t start;
    uint64_t end; /* not a part of it */
    uint64_t number;
    uint64_t earlier; /* how many its process had before */
} Pause;

static int compare_pauses(const void *left_pointer, const void *right_pointer)
{
    const Pause *left = left_pointer;
    const Pause *right = right_pointer;
    int order = compare_u64(left->process, right->process);
    return order ? order : compare_u64(left->start, right->start);
}

static GArray *load_pauses(Recording *recording)
{
    GArray *pauses = g_array_new(false, false, sizeof(Pause));
    g_autoptr(Scan) scan = scan_open(recording, &gc_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        Pause pause = {row[GC_PROCESS], row[GC_TIME], row[GC_TIME] + row[GC_DURATION],
                       row[GC_COLLECTION]};
        g_array_append_val(pauses, pause);
    }
    g_array_sort(pauses, compare_pauses);
    for (guint i = 1; i < pauses->len; i++) {
        Pause *pause = &g_array_index(pauses, Pause, i);
        pause->earlier = pause[-1].process == pause->process ? pause[-1].earlier + 1 : 0;
    }
    return pauses;
}

/* Returns the last that the process had begun by then, or NULL. */
static const Pause *latest(const GArray *pauses, Pause moment)
{
    guint low = count_sorted_up_to(pauses, &moment, compare_pauses);
    const Pause *pause = low ? &g_array_index(pauses, Pause, low - 1) : NULL;
    return pause && pause->process == moment.process ? pause : NULL;
}

static void compute_collection(Term *term, const uint64_t *const *in, const uint64_t *active)
{
    (void)active;
    bool counts_earlier = term->parameter;
    for (size_t i = 0; i < term->program->count; i++) {
        const Pause *pause = latest(term->state, (Pause){in[1][i], in[0][i]});
        bool is_during = pause && in[0][i] < pause->end;
        if (counts_earlier)
            term->values[i] = pause ? pause->earlier + !is_during : 0;
        else
            term->values[i] = is_during ? pause->number : 0;
    }
}

static bool has_collections(const Program *program)
{
    return table_has_time(program->table) && table_owner_column(program->table, "process") >= 0 &&
           recording_has_table(program->recording, &gc_table);
}

void add_collection_names(const Program *program, GPtrArray *names)
{
    if (!has_collections(program))
        return;
    g_ptr_array_add(names, NAME_DURING);
    g_ptr_array_add(names, NAME_BEFORE);
}

bool is_collection_name(const Program *program, const char *name)
{
    return (g_str_equal(name, NAME_DURING) || g_str_equal(name, NAME_BEFORE)) &&
           has_collections(program);
}

Term *term_compile_collection(Program *program, const Expr *expr)
{
    Term *term = term_new(program, expr, TYPE_SIGNED);
    term->compute = compute_collection;
    term->parameter = g_str_equal(expr->text, NAME_BEFORE);
    term->operands[0] = term_column(program, expr, 0);
    term->operands[1] = term_column(program, expr, table_owner_column(program->table, "process"));
    term->state = load_pauses(program->recording);
    term->free_state = (GDestroyNotify)g_array_unref;
    return term;
}
