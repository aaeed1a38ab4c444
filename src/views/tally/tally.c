/* Adds facts to piles as they come, and then gathers the piles into the rows of each part. A part that
 * lists makes its rows at once, and keeps only the first of them. */
#include "views/tally/tally.h"

#include "util/units.h"
#include "views/tally/piles.h"

/* A row's cells are followed by those that it is ordered by. */
typedef struct PartRows {
    const Layout *layout;
    const LayoutPart *part;
    size_t column_count;
    GArray *rows;
    bool was_cut; /* so its row at the limit is one that a new row must beat */
} PartRows;

struct Tally {
    FactSink sink; /* first, so that it leads here */
    const FactKind *kind;
    size_t max_rows;
    GArray *listings; /* of PartRows */
    bool has_groups;
    bool tells_threads_apart;
    int ranked;
    int counted;

    LabelSets sets;
    IdMap owners;
    IdMap positions; /* of piles, from 1, by set and owner */
    GArray *piles;
    Pile whole;
    GStringChunk *text;
};

static PartRows part_rows_new(const Layout *layout, const LayoutPart *part)
{
    size_t count = layout_column_count(layout);
    return (PartRows){layout, part, count,
                      g_array_new(false, false, (guint)((count + MAX_ORDERINGS) * sizeof(Cell)))};
}

static Cell *row_at(const PartRows *rows, size_t index)
{
    return (Cell *)(void *)rows->rows->data + index * (rows->column_count + MAX_ORDERINGS);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const PartRows *rows = context;
    int order = 0;
    for (size_t i = 0; i < MAX_ORDERINGS && rows->part->order[i].rule.kind && !order; i++) {
        const Ordering *ordering = &rows->part->order[i];
        order = result_compare_cells(layout_rule_type(rows->layout, &ordering->rule),
                                     ((const Cell *)left)[rows->column_count + i],
                                     ((const Cell *)right)[rows->column_count + i]);
        order = ordering->rises ? -order : order;
    }
    return order;
}

static void sort_and_cut(PartRows *rows)
{
    g_array_sort_with_data(rows->rows, compare_rows, rows);
    if (rows->part->limit && rows->rows->len > rows->part->limit) {
        g_array_set_size(rows->rows, (guint)rows->part->limit);
        rows->was_cut = true;
    }
}

static bool has_labels(const LayoutPart *part, const Pile *pile)
{
    for (uint32_t left = part->needs_labels; left; left &= left - 1)
        if (!pile->set.labels[__builtin_ctz(left)])
            return false;
    return true;
}

static void add_row(const Tally *tally, PartRows *rows, const Pile *const *piles, size_t count)
{
    const LayoutPart *part = rows->part;
    g_auto(Ranking) sorted = {0};
    PileRow row = {rows->layout, piles, count, &tally->whole, tally->text, &sorted};
    for (uint32_t left = part->needs_values; left; left &= left - 1)
        if (!piles_evaluate(&row, &(CellRule)SUM_OF(__builtin_ctz(left))).integer)
            return;
    Cell cells[MAX_LAYOUT_COLUMNS + MAX_ORDERINGS];
    for (size_t i = 0; i < MAX_ORDERINGS; i++)
        cells[rows->column_count + i] = piles_evaluate(&row, &part->order[i].rule);
    if (rows->was_cut && compare_rows(cells, row_at(rows, part->limit - 1), rows) >= 0)
        return;
    for (size_t i = 0; i < rows->column_count; i++)
        cells[i] = piles_evaluate(&row, layout_rule(rows->layout, part, i));
    g_array_append_vals(rows->rows, cells, 1);
    if (part->limit && rows->rows->len >= 2 * part->limit)
        sort_and_cut(rows);
}

static void add_to_pile(const FactKind *kind, Pile *pile, const uint64_t *values)
{
    for (size_t i = 0; i < kind->value_count; i++)
        pile->values[i] = kind->peak_values & FACT_BIT(i) ? MAX(pile->values[i], values[i])
                                                          : pile->values[i] + values[i];
}

static void add_to_groups(Tally *tally, const Fact *fact, const uint64_t *values)
{
    uint32_t owner = 0;
    if (tally->tells_threads_apart) {
        uint32_t *id =
            id_map_slot(&tally->owners, fact->process << 32 | fact->thread, tally->sink.position);
        owner = *id = *id ? *id : (uint32_t)tally->owners.count;
    }
    uint32_t set = label_sets_add(&tally->sets, fact->labels);
    uint32_t *position = id_map_slot(&tally->positions, set, owner);
    if (!*position) {
        Pile pile = {g_array_index(tally->sets.sets, LabelSet, set), owner, UINT64_MAX};
        *position = g_array_append_val(tally->piles, pile)->len;
    }
    Pile *pile = &g_array_index(tally->piles, Pile, *position - 1);
    add_to_pile(tally->kind, pile, values);
    pile->first_start = MIN(pile->first_start, fact->extent.start);
    pile->last_start = MAX(pile->last_start, fact->extent.start);
    if (tally->ranked >= 0)
        ranking_add(&pile->ranked, values[tally->ranked], values[tally->counted]);
}

static void add_to_listings(Tally *tally, const Fact *fact, const uint64_t *values)
{
    Pile pile = {.owner = 1, .is_listed = true};
    memcpy(pile.set.labels, fact->labels, sizeof fact->labels);
    memcpy(pile.values, values, tally->kind->value_count * sizeof *values);
    for (guint i = 0; i < tally->listings->len; i++) {
        PartRows *rows = &g_array_index(tally->listings, PartRows, i);
        if (has_labels(rows->part, &pile))
            add_row(tally, rows, (const Pile *[]){&pile}, 1);
        tally->sink.is_full |=
            rows->part->is_in_order && tally->max_rows && rows->rows->len > tally->max_rows;
    }
}

static void take(FactSink *sink, const Fact *fact)
{
    Tally *tally = (Tally *)sink;
    const FactKind *kind = tally->kind;
    TimeRange range = filter_range(sink->query->filter);
    const uint64_t *values = fact->values;
    uint64_t clipped[MAX_FACT_VALUES] = {0};
    if (!extent_is_within(fact->extent, range)) {
        for (size_t i = 0; i < kind->value_count; i++)
            clipped[i] = kind->spread_values & FACT_BIT(i)
                             ? extent_part(fact->extent, range, values[i])
                             : values[i];
        values = clipped;
    }
    add_to_pile(kind, &tally->whole, values);
    if (tally->has_groups)
        add_to_groups(tally, fact, values);
    if (tally->listings->len)
        add_to_listings(tally, fact, values);
}

static void plan(Tally *tally, const Layout *layout)
{
    if (layout_ranked_value(layout) >= 0) {
        tally->ranked = layout_ranked_value(layout);
        tally->counted = layout->counted;
    }
    for (size_t i = 0; i < MAX_LAYOUT_COLUMNS; i++)
        tally->tells_threads_apart |= layout->columns[i].rule.kind == CELL_THREADS ||
                                      layout->columns[i].rule.kind == CELL_THREAD_SUM;
    for (const LayoutPart *part = layout->parts; part < layout->parts + layout->part_count;
         part++) {
        if (part->lists) {
            PartRows rows = part_rows_new(layout, part);
            g_array_append_val(tally->listings, rows);
        } else {
            tally->has_groups = true;
            tally->sets.mask |= layout_part_labels(layout, part);
        }
    }
}

Tally *tally_new(const Query *query, const Layout *layouts, size_t count, size_t max_rows)
{
    Tally *tally = g_new(Tally, 1);
    *tally = (Tally){
        .sink = {.query = query, .take = take},
        .kind = layouts->facts,
        .max_rows = max_rows,
        .listings = g_array_new(false, false, sizeof(PartRows)),
        .ranked = -1,
        .whole = {.is_listed = true},
        .sets = label_sets_new(0),
        .piles = g_array_new(false, false, sizeof(Pile)),
        .text = g_string_chunk_new(1 << 12),
    };
    for (size_t i = 0; i < count; i++)
        plan(tally, &layouts[i]);
    facts_gather(tally->kind, &tally->sink);
    return tally;
}

void tally_free(Tally *tally)
{
    for (guint i = 0; i < tally->listings->len; i++)
        g_array_unref(g_array_index(tally->listings, PartRows, i).rows);
    for (guint i = 0; i < tally->piles->len; i++)
        ranking_clear(&g_array_index(tally->piles, Pile, i).ranked);
    g_array_unref(tally->listings);
    g_array_unref(tally->piles);
    label_sets_clear(&tally->sets);
    id_map_clear(&tally->owners);
    id_map_clear(&tally->positions);
    g_string_chunk_free(tally->text);
    call_sites_free(tally->sink.texts);
    g_free(tally);
}

static PartRows group_rows(const Tally *tally, const Layout *layout, const LayoutPart *part)
{
    LabelSets keys = label_sets_new(part->keys);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < tally->piles->len; i++) {
        Pile *pile = &g_array_index(tally->piles, Pile, i);
        if (!has_labels(part, pile))
            continue;
        uint32_t id = label_sets_add(&keys, pile->set.labels);
        if (id == groups->len)
            g_ptr_array_add(groups, g_ptr_array_new());
        g_ptr_array_add(groups->pdata[id], pile);
    }
    label_sets_clear(&keys);
    PartRows rows = part_rows_new(layout, part);
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *piles = groups->pdata[i];
        add_row(tally, &rows, (const Pile *const *)piles->pdata, piles->len);
    }
    if (!groups->len && part->is_always_shown)
        add_row(tally, &rows, NULL, 0);
    return rows;
}

static PartRows rows_of(const Tally *tally, const Layout *layout, const LayoutPart *part)
{
    for (guint i = 0; i < tally->listings->len; i++) {
        PartRows rows = g_array_index(tally->listings, PartRows, i);
        if (rows.part == part) {
            g_array_ref(rows.rows);
            return rows;
        }
    }
    return group_rows(tally, layout, part);
}

void tally_add_rows(Tally *tally, const Layout *layout, size_t first, size_t end, Result *result)
{
    for (const LayoutPart *part = layout->parts + first; part < layout->parts + end; part++) {
        PartRows rows = rows_of(tally, layout, part);
        sort_and_cut(&rows);
        for (guint at = 0; at < rows.rows->len; at++) {
            Cell cells[MAX_LAYOUT_COLUMNS];
            for (size_t i = 0; i < rows.column_count; i++) {
                cells[i] = row_at(&rows, at)[i];
                if (at && layout_rule(layout, part, i)->kind == CELL_SINCE_LAST &&
                    cells[i].integer >= row_at(&rows, at - 1)[i].integer)
                    cells[i].integer -= row_at(&rows, at - 1)[i].integer;
            }
            result_add_row(result, cells);
        }
        g_array_unref(rows.rows);
    }
}

static Cell over_all(const Tally *tally, const Layout *layout, const CellRule *rule)
{
    return piles_evaluate(&(PileRow){layout, (const Pile *[]){&tally->whole}, 1, &tally->whole},
                          rule);
}

static char *title_of(const Tally *tally, const Layout *layout)
{
    g_auto(GStrv) pieces = g_strsplit(layout->title, "{}", MAX_TITLE_FIGURES + 1);
    GString *title = g_string_new(pieces[0]);
    for (size_t i = 0; pieces[i + 1]; i++) {
        const TitleFigure *figure = &layout->figures[i];
        Cell cell = over_all(tally, layout, &figure->rule);
        Amount amount = g_str_equal(figure->unit, "%")
                            ? format_share(cell.real)
                            : format_amount((double)cell.integer, figure->unit);
        g_string_append_printf(title, "%s%s", amount.text, pieces[i + 1]);
    }
    return g_string_free(title, false);
}

Result *tally_heading(const Tally *tally, const Layout *layout)
{
    ResultColumn columns[MAX_LAYOUT_COLUMNS];
    size_t count = layout_column_count(layout);
    for (size_t i = 0; i < count; i++) {
        const LayoutColumn *declared = &layout->columns[i];
        columns[i] = declared->column;
        columns[i].whole = declared->has_own_whole ? tally_sum(tally, declared->rule.value) : 0;
    }
    Result *result = result_new(columns, count);
    result->whole = (uint64_t)over_all(tally, layout, &layout->whole).integer;
    result->title = layout->title ? title_of(tally, layout) : NULL;
    return result;
}

Result *tally_result(Tally *tally, const Layout *layout)
{
    Result *result = tally_heading(tally, layout);
    tally_add_rows(tally, layout, 0, layout->part_count, result);
    return result;
}

uint64_t tally_sum(const Tally *tally, int value)
{
    return tally->whole.values[value];
}

Result *view_tally(LayOut *lay_out, const ViewRequest *request)
{
    Layout layout;
    lay_out(request, &layout);
    g_autoptr(Tally) tally = tally_new(&request->query, &layout, 1, request->max_rows);
    return tally_result(tally, &layout);
}
