/* Packs the facts of a view, in as much detail as there is room for. */
#include "analysis/facts/fact_labels.h"
#include "page/layouts.h"
#include "page/row_sums.h"

enum { MAX_EXACT_FACTS = 500000, MAX_LABEL_SETS = 200000, MAX_SUMMED_FACTS = 150000 };

/* Each is tried in turn. */
typedef enum FactDetail { DETAIL_EXACT, DETAIL_SUMMED, DETAIL_LEAST } FactDetail;

typedef struct FactPacker {
    FactSink sink; /* first, so that it leads here */
    const FactKind *kind;
    PageIndex *index;
    guint first_position;
    bool keeps_stacks;
    LabelSets sets;
    RowSums sums;
} FactPacker;

static void take(FactSink *sink, const Fact *fact)
{
    FactPacker *packer = (FactPacker *)sink;
    if (sink->is_full)
        return;
    guint position = packer->first_position + sink->position;
    uint64_t whose = fact->scope == SCOPE_OWNER
                         ? page_index_thread(packer->index, position, fact->process, fact->thread)
                         : 0;
    uint64_t row[SUM_MEASURES + MAX_FACT_VALUES];
    row[SUM_THREAD] = whose * SCOPE_COUNT + fact->scope;
    row[SUM_STACK] = packer->keeps_stacks && fact->scope == SCOPE_OWNER
                         ? page_index_stack(packer->index, position, fact->stack)
                         : 0;
    row[SUM_LABEL] = label_sets_add(&packer->sets, fact->labels);
    row[SUM_SITE] = 0;
    memcpy(row + SUM_MEASURES, fact->values, packer->kind->value_count * sizeof *row);
    row_sums_add(&packer->sums, fact->extent, row);
    sink->is_full =
        packer->sums.rows->len > MAX_EXACT_FACTS || packer->sets.sets->len > MAX_LABEL_SETS;
}

/* Zigzag keeps a small negative number, such as a descriptor of -1, small. */
static json_t *pack_labels(FactPacker *packer, Payload *payload)
{
    GArray *sets = packer->sets.sets;
    json_t *columns = json_array();
    for (size_t label = 0; label < packer->kind->label_count; label++) {
        for (guint i = 0; i < sets->len; i++) {
            uint64_t *value = &number_row(sets, i)[label];
            *value = packer->kind->text_labels & FACT_BIT(label)
                         ? payload_text(payload, fact_label_text(*value))
                         : *value << 1 ^ -(*value >> 63);
        }
        json_array_append_new(columns, payload_pack(payload, sets, label));
    }
    return columns;
}

static bool part_needs_each_fact(const Layout *layout, const LayoutPart *part)
{
    bool needs_each = part->lists;
    for (size_t i = 0; i < MAX_LAYOUT_COLUMNS; i++)
        needs_each |= rule_needs_each_fact(layout_rule(layout, part, i));
    return needs_each;
}

/* Returns false if that detail serves no part better than the next would. */
static bool choose_labels(const Layout *layouts, size_t count, FactDetail detail, uint32_t *labels)
{
    bool serves = false;
    for (const Layout *layout = layouts; layout < layouts + count; layout++) {
        for (const LayoutPart *part = layout->parts; part < layout->parts + layout->part_count;
             part++) {
            serves |= detail == DETAIL_EXACT ? part_needs_each_fact(layout, part) : !part->lists;
            *labels |=
                detail == DETAIL_EXACT || !part->lists ? layout_part_labels(layout, part) : 0;
        }
    }
    return serves;
}

static json_t *pack(const PageSide *side, const Layout *layouts, size_t count, FactDetail detail)
{
    uint32_t labels = 0;
    if (!choose_labels(layouts, count, detail, &labels))
        return NULL;
    const FactKind *kind = layouts->facts;
    g_autoptr(Filter) filter = filter_copy(side->query.filter);
    Query query = side->query;
    query.filter = filter;
    FactPacker packer = {
        {.query = &query, .take = take, .needs_times = true},
        kind,
        side->index,
        side->first_position,
        detail != DETAIL_LEAST && layouts->stacks[0].title,
        label_sets_new(labels),
        {kind->value_count, kind->peak_values, filter->range, MAX_SUMMED_FACTS,
         detail == DETAIL_EXACT ? 1 : FINEST_TICK_NS},
    };
    row_sums_start(&packer.sums);
    facts_gather(kind, &packer.sink);
    json_t *packed = NULL;
    if (!packer.sink.is_full && !filter->failure) {
        json_t *rows = row_sums_pack(&packer.sums, side->payload, kind->spread_values);
        packed = json_pack("{so so sI sI sI sb sb}", "rows", rows, "labels",
                           pack_labels(&packer, side->payload), "textLabels",
                           (json_int_t)kind->text_labels, "peakValues",
                           (json_int_t)kind->peak_values, "layoutCount", (json_int_t)count,
                           "hasStacks", packer.keeps_stacks, "hasNoThreads", kind->has_no_threads);
    }
    call_sites_free(packer.sink.texts);
    label_sets_clear(&packer.sets);
    row_sums_clear(&packer.sums);
    return packed;
}

json_t *page_pack_facts(const PageSide *side, const Layout *layouts, size_t count)
{
    json_t *packed = pack(side, layouts, count, DETAIL_EXACT);
    packed = packed ? packed : pack(side, layouts, count, DETAIL_SUMMED);
    packed = packed ? packed : pack(side, layouts, 1, DETAIL_LEAST);
    return packed ? packed : json_null();
}
