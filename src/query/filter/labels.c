/* Loads the labels in order of process, address and time, so that a look-up is one binary search. */
#include "query/filter/labels.h"

#include "base/search.h"
#include "query/filter/term_parts.h"
#include "query/scan/owners.h"
#include "query/scan/scan.h"
#include "tables/events.h"
#include "util/sorted.h"

#define NO_LABEL "[no label]"

typedef struct Label {
    uint64_t process;
    uint64_t address;
    uint64_t time;
    uint64_t text; /* 0 takes the label off */
} Label;

static int compare_labels(const void *left_pointer, const void *right_pointer)
{
    const Label *left = left_pointer;
    const Label *right = right_pointer;
    int order = compare_u64(left->process, right->process);
    order = order ? order : compare_u64(left->address, right->address);
    return order ? order : compare_u64(left->time, right->time);
}

static const GArray *load_labels(Recording *recording)
{
    static GQuark key;
    key = key ? key : g_quark_from_static_string(labels_table.name);
    GArray *labels = g_datalist_id_get_data(&recording->caches, key);
    if (labels)
        return labels;
    labels = g_array_new(false, false, sizeof(Label));
    g_autoptr(Scan) scan = scan_open(recording, &labels_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        Label label = {row[EVENT_PROCESS_COLUMN], row[LABEL_ADDRESS], row[EVENT_TIME_COLUMN],
                       row[LABEL_TEXT]};
        g_array_append_val(labels, label);
    }
    g_array_sort(labels, compare_labels);
    g_datalist_id_set_data_full(&recording->caches, key, labels, (GDestroyNotify)g_array_unref);
    return labels;
}

const char *recording_label(Recording *recording, uint64_t process, uint64_t address, uint64_t time)
{
    const GArray *labels = load_labels(recording);
    guint count = count_sorted_up_to(labels, &(Label){process, address, time}, compare_labels);
    const Label *last = count ? &g_array_index(labels, Label, count - 1) : NULL;
    bool is_in_force = last && last->process == process && last->address == address && last->text;
    return is_in_force ? recording_string(recording, last->text) : NULL;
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
