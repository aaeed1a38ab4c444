/* What each rule makes of the piles of a row. */
#include "views/tally/piles.h"

#include "base/search.h"

enum { NAMED_SHARES = 3 };

typedef struct KeyedSum {
    uint64_t key;
    uint64_t sum;
} KeyedSum;

static uint64_t sum_of(const PileRow *row, int value)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < row->count; i++)
        sum += row->piles[i]->values[value];
    return sum;
}

static uint64_t largest_of(const PileRow *row, int value)
{
    uint64_t largest = 0;
    for (size_t i = 0; i < row->count; i++)
        largest = MAX(largest, row->piles[i]->values[value]);
    return largest;
}

static uint64_t percentile_of(const PileRow *row, const CellRule *rule)
{
    /* A fact that is listed has only its own value. */
    if (!row->count || row->piles[0]->is_listed)
        return largest_of(row, rule->value);
    for (size_t i = row->sorted->count ? row->count : 0; i < row->count; i++)
        ranking_add_all(row->sorted, &row->piles[i]->ranked);
    return ranking_percentile(row->sorted, rule->other);
}

/* Sums a value by a label that is not empty, or by thread if `label` is -1. */
static GArray *sum_by(const PileRow *row, int label, int value)
{
    GArray *sums = g_array_new(false, false, sizeof(KeyedSum));
    IdMap positions = {0};
    for (size_t i = 0; i < row->count; i++) {
        const Pile *pile = row->piles[i];
        uint64_t key = label < 0 ? pile->owner : pile->set.labels[label];
        if (!key)
            continue;
        uint32_t *position = id_map_slot(&positions, key, 0);
        if (!*position)
            *position = g_array_append_vals(sums, &(KeyedSum){key}, 1)->len;
        g_array_index(sums, KeyedSum, *position - 1).sum += pile->values[value];
    }
    id_map_clear(&positions);
    return sums;
}

static int compare_texts(const void *left_pointer, const void *right_pointer)
{
    const KeyedSum *left = left_pointer;
    const KeyedSum *right = right_pointer;
    int order = compare_u64(right->sum, left->sum);
    return order ? order : strcmp(fact_label_text(left->key), fact_label_text(right->key));
}

static const char *heaviest_of(const PileRow *row, const CellRule *rule)
{
    g_autoptr(GArray) sums = sum_by(row, rule->label, rule->value);
    g_array_sort(sums, compare_texts);
    if (rule->kind == CELL_HEAVIEST)
        return fact_label_text(sums->len ? g_array_index(sums, KeyedSum, 0).key : 0);
    uint64_t whole = sum_of(row, rule->value);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < MIN(sums->len, NAMED_SHARES); i++) {
        KeyedSum top = g_array_index(sums, KeyedSum, i);
        if (top.sum > whole / 100)
            g_string_append_printf(text, "%s%s %.0f%%", i ? ", " : "", fact_label_text(top.key),
                                   100 * (double)top.sum / (double)whole);
    }
    return g_string_chunk_insert_const(row->text, text->str);
}

static uint64_t across_threads(const PileRow *row, const CellRule *rule)
{
    g_autoptr(GArray) sums = sum_by(row, -1, rule->value);
    if (rule->kind == CELL_THREADS)
        return sums->len;
    uint64_t largest = 0;
    for (guint i = 0; i < sums->len; i++)
        largest = MAX(largest, g_array_index(sums, KeyedSum, i).sum);
    return rule->other < 0 || !row->count
               ? largest
               : largest / MAX(row->piles[0]->set.labels[rule->other], 1);
}

static uint64_t label_of(const PileRow *row, const CellRule *rule)
{
    const Pile *chosen = NULL;
    for (size_t i = 0; i < row->count; i++) {
        const Pile *pile = row->piles[i];
        if (rule->kind == CELL_LATEST ? pile->set.labels[rule->label] &&
                                            (!chosen || pile->last_start > chosen->last_start)
                                      : !chosen || pile->first_start < chosen->first_start)
            chosen = pile;
    }
    return chosen ? chosen->set.labels[rule->label] : 0;
}

static Cell ratio_of(uint64_t part, uint64_t whole)
{
    return (Cell){.real = whole ? (double)part / (double)whole : 0};
}

Cell piles_evaluate(const PileRow *row, const CellRule *rule)
{
    switch (rule->kind) {
    case CELL_AS_USUAL:
    case CELL_FIXED:
        return rule->text ? cell_text(rule->text) : (Cell){.integer = rule->label};
    case CELL_SUM:
        return cell_count(sum_of(row, rule->value));
    case CELL_IS_ZERO:
        return cell_count(!sum_of(row, rule->value));
    case CELL_LARGEST:
        return cell_count(largest_of(row, rule->value));
    case CELL_PERCENTILE:
        return cell_count(percentile_of(row, rule));
    case CELL_RATIO:
        return ratio_of(sum_of(row, rule->value), sum_of(row, rule->other));
    case CELL_SHARE:
        return ratio_of(MIN(sum_of(row, rule->value), row->whole->values[rule->other]),
                        row->whole->values[rule->other]);
    case CELL_HEAVIEST:
    case CELL_SHARES:
        return cell_text(heaviest_of(row, rule));
    case CELL_THREADS:
    case CELL_THREAD_SUM:
        return cell_count(across_threads(row, rule));
    default:
        return row->layout->facts->text_labels & FACT_BIT(rule->label)
                   ? cell_text(fact_label_text(label_of(row, rule)))
                   : cell_count(label_of(row, rule));
    }
}
