/* Writes a layout as JSON. web/src/data/layout.ts states its shape. */
#include "page/layouts.h"

static json_t *describe_rule(const CellRule *rule)
{
    static const char *const kinds[] = {
        [CELL_AS_USUAL] = "fixed",        [CELL_FIXED] = "fixed",
        [CELL_LABEL] = "label",           [CELL_SUM] = "sum",
        [CELL_IS_ZERO] = "isZero",        [CELL_LARGEST] = "largest",
        [CELL_PERCENTILE] = "percentile", [CELL_RATIO] = "ratio",
        [CELL_SHARE] = "share",           [CELL_HEAVIEST] = "heaviest",
        [CELL_SHARES] = "shares",         [CELL_EARLIEST] = "earliest",
        [CELL_LATEST] = "latest",         [CELL_THREADS] = "threads",
        [CELL_THREAD_SUM] = "threadSum",  [CELL_SINCE_LAST] = "sinceLast",
    };
    return json_pack("{ss si si si ss? sb}", "kind", kinds[rule->kind], "label", rule->label,
                     "value", rule->value, "other", rule->other, "text", rule->text, "needsEach",
                     rule_needs_each_fact(rule));
}

static json_t *describe_part(const Layout *layout, const LayoutPart *part)
{
    json_t *rules = json_array();
    for (size_t i = 0; i < layout_column_count(layout); i++)
        json_array_append_new(rules, describe_rule(layout_rule(layout, part, i)));
    json_t *order = json_array();
    for (size_t i = 0; i < MAX_ORDERINGS && part->order[i].rule.kind; i++)
        json_array_append_new(order,
                              json_pack("{so sb}", "rule", describe_rule(&part->order[i].rule),
                                        "rises", part->order[i].rises));
    return json_pack("{si sb si si sb si ss? so so}", "keys", (int)part->keys, "lists", part->lists,
                     "needsLabels", (int)part->needs_labels, "needsValues", (int)part->needs_values,
                     "isAlwaysShown", part->is_always_shown, "limit", (int)part->limit, "metric",
                     part->metric, "order", order, "rules", rules);
}

json_t *page_describe_layout(const Layout *layout)
{
    json_t *parts = json_array();
    for (size_t i = 0; i < layout->part_count; i++)
        json_array_append_new(parts, describe_part(layout, &layout->parts[i]));
    json_t *columns = json_array();
    for (size_t i = 0; i < layout_column_count(layout); i++) {
        const LayoutColumn *column = &layout->columns[i];
        json_array_append_new(
            columns,
            json_pack("{so so}", "whole",
                      describe_rule(column->has_own_whole ? &column->rule : &layout->whole),
                      "metric", json_printable(column->metric)));
    }
    json_t *figures = json_array();
    for (size_t i = 0; i < MAX_TITLE_FIGURES && layout->figures[i].unit; i++)
        json_array_append_new(figures,
                              json_pack("{so ss}", "rule", describe_rule(&layout->figures[i].rule),
                                        "unit", layout->figures[i].unit));
    json_t *stacks = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(layout->stacks) && layout->stacks[i].title; i++)
        json_array_append_new(stacks, json_pack("{si ss}", "value", layout->stacks[i].value,
                                                "title", layout->stacks[i].title));
    return json_pack("{so so si ss? so so}", "parts", parts, "columns", columns, "counted",
                     layout->counted, "title", layout->title, "figures", figures, "stacks", stacks);
}
