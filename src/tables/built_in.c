/* The list of kymo's own tables. */
#include "tables/built_in.h"

#include "tables/counters.h"

/* To add a kind of data, write tables/NAME.[ch] and add a line here. Metrics are listed in this
 * order. */
/* clang-format off */
#define EACH_TABLE_SET(SET) \
    SET(cpu)                \
    SET(heap)               \
    SET(heap_blocks)        \
    SET(waits)              \
    SET(wakeups)            \
    SET(locks)              \
    SET(io)                 \
    SET(openmp)             \
    SET(gc)                 \
    SET(resources)          \
    SET(events)             \
    SET(pipeline)           \
    SET(counts)             \
    SET(control)            \
    SET(run)                \
    SET(tasks)              \
    SET(stacks)             \
    SET(archive)
/* clang-format on */

#define DECLARE(name) extern const TableSet name##_table_set;
#define ADDRESS(name) &name##_table_set,
EACH_TABLE_SET(DECLARE)
static const TableSet *const sets[] = {EACH_TABLE_SET(ADDRESS)};

typedef struct BuiltIns {
    GPtrArray *tables;
    GPtrArray *metrics;
} BuiltIns;

static const BuiltIns *built_ins(void)
{
    static BuiltIns all;
    static gsize is_made;
    if (!g_once_init_enter(&is_made))
        return &all;
    all = (BuiltIns){g_ptr_array_new(), g_ptr_array_new()};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++) {
        for (const Table *const *table = sets[i]->tables; *table; table++)
            g_ptr_array_add(all.tables, (void *)*table);
        for (size_t j = 0; j < sets[i]->metric_count; j++)
            g_ptr_array_add(all.metrics, (void *)&sets[i]->metrics[j]);
    }
    g_ptr_array_add(all.tables, NULL);
    g_ptr_array_add(all.metrics, NULL);
    g_once_init_leave(&is_made, true);
    return &all;
}

const Table *const *built_in_tables(void)
{
    return (const Table *const *)built_ins()->tables->pdata;
}

const Metric *const *built_in_metrics(void)
{
    return (const Metric *const *)built_ins()->metrics->pdata;
}

const Table *built_in_table(const char *name)
{
    const Table *const *table = built_in_tables();
    while (*table && !g_str_equal((*table)->name, name))
        table++;
    return *table;
}

const Metric *built_in_metric(const char *name)
{
    const Metric *const *metric = built_in_metrics();
    while (*metric && !g_str_equal((*metric)->name, name))
        metric++;
    return *metric;
}

static RowShape declared_shape(const Table *table)
{
    const Table *known = built_in_table(table->name);
    if (known)
        return known->shape;
    if (counter_of_table(table))
        return counter_shape;
    if (table_column(table, "process") < 0)
        return (RowShape){ROWS_HELPERS};
    int duration = table_column(table, "duration");
    if (duration >= 0 && table->columns[duration].type == COLUMN_DURATION)
        return (RowShape){ROWS_SPANS, .length = "duration"};
    return (RowShape){ROWS_INSTANTS};
}

RowShape shape_of_stored_table(const Table *table)
{
    RowShape shape = declared_shape(table);
    const char **columns[] = {&shape.length, &shape.summed,      &shape.spread,
                              &shape.level,  &shape.first_level, &shape.label.object};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        if (*columns[i] && table_column(table, *columns[i]) < 0)
            *columns[i] = NULL;
    bool can_be_drawn = table_has_time(table) && (shape.length || !shape_has_spans(&shape)) &&
                        (shape.level || shape.kind != ROWS_LEVELS);
    return can_be_drawn ? shape : (RowShape){ROWS_HELPERS};
}
