/* Answers questions about a layout. */
#include "views/tally/layout.h"

size_t layout_column_count(const Layout *layout)
{
    size_t count = 0;
    while (count < MAX_LAYOUT_COLUMNS && layout->columns[count].column.name)
        count++;
    return count;
}

static uint32_t labels_of(const CellRule *rule)
{
    switch (rule->kind) {
    case CELL_LABEL:
    case CELL_HEAVIEST:
    case CELL_SHARES:
    case CELL_EARLIEST:
    case CELL_LATEST:
    case CELL_SINCE_LAST:
        return FACT_BIT(rule->label);
    case CELL_THREAD_SUM:
        return rule->other < 0 ? 0 : FACT_BIT(rule->other);
    default:
        return 0;
    }
}

CellType layout_rule_type(const Layout *layout, const CellRule *rule)
{
    if (rule->kind == CELL_RATIO || rule->kind == CELL_SHARE)
        return CELL_REAL;
    bool is_text = rule->kind != CELL_THREAD_SUM && labels_of(rule) & layout->facts->text_labels;
    return is_text || rule->text ? CELL_TEXT : CELL_INTEGER;
}

uint32_t layout_part_labels(const Layout *layout, const LayoutPart *part)
{
    uint32_t labels = part->keys | part->needs_labels;
    for (size_t i = 0; i < MAX_LAYOUT_COLUMNS; i++)
        labels |= labels_of(layout_rule(layout, part, i));
    for (size_t i = 0; i < MAX_ORDERINGS; i++)
        labels |= labels_of(&part->order[i].rule);
    return labels;
}

bool rule_needs_each_fact(const CellRule *rule)
{
    return rule->kind == CELL_PERCENTILE || rule->kind == CELL_EARLIEST ||
           rule->kind == CELL_LATEST;
}

int layout_ranked_value(const Layout *layout)
{
    for (size_t i = 0; i < MAX_LAYOUT_COLUMNS; i++)
        if (layout->columns[i].rule.kind == CELL_PERCENTILE)
            return layout->columns[i].rule.value;
    return -1;
}
