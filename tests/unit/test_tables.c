/* The declarations of the built-in tables, and the shapes that tables in files get from them. */
#include "tables/built_in.h"
#include "unit.h"

static void assert_has_column(const Table *table, const char *name)
{
    if (name && table_column(table, name) < 0)
        g_error("%s has no column %s", table->name, name);
}

TEST(a_shape_names_only_columns_of_its_table)
{
    for (const Table *const *at = built_in_tables(); *at; at++) {
        const Table *table = *at;
        const RowShape *shape = &table->shape;
        assert_ptr_equal(built_in_table(table->name), table);
        assert_int_equal(shape_of_stored_table(table).kind, shape->kind);
        const char *names[] = {shape->length, shape->summed,      shape->spread,
                               shape->level,  shape->first_level, shape->label.object};
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            assert_has_column(table, names[i]);
        for (size_t i = 0; i < MAX_NAMING_COLUMNS; i++)
            assert_has_column(table, shape->label.columns[i]);
    }
}

TEST(a_metric_adds_up_columns_of_listed_tables)
{
    for (const Metric *const *metric = built_in_metrics(); *metric; metric++) {
        assert_ptr_equal(built_in_metric((*metric)->name), *metric);
        for (size_t i = 0; i < MAX_METRIC_PARTS && (*metric)->parts[i].table; i++) {
            const MetricPart *part = &(*metric)->parts[i];
            assert_ptr_equal(built_in_table(part->table->name), part->table);
            assert_has_column(part->table, part->stack);
            assert_has_column(part->table, part->weight);
            assert_has_column(part->table, part->selector);
        }
    }
}

static const Column span_columns[] = {
    {"time", COLUMN_TIME}, {"process", COLUMN_U32}, {"duration", COLUMN_DURATION}};

/* Of a table with the first `count` of those columns. */
static RowKind kind_of(const char *name, size_t count)
{
    return shape_of_stored_table(&(Table){name, "", span_columns, count}).kind;
}

TEST(an_unknown_table_gets_its_shape_from_its_columns)
{
    assert_int_equal(kind_of("lookup", 3), ROWS_SPANS);
    assert_int_equal(kind_of("kymo_from_a_later_version", 3), ROWS_SPANS);
    assert_int_equal(kind_of("lookup", 2), ROWS_INSTANTS);
    assert_int_equal(kind_of("lookup", 1), ROWS_HELPERS);
}

TEST(a_known_table_is_not_drawn_without_the_columns_of_its_shape)
{
    assert_int_equal(kind_of("kymo_zones", 3), ROWS_NESTED_SPANS);
    assert_int_equal(kind_of("kymo_zones", 2), ROWS_HELPERS);
    assert_int_equal(kind_of("kymo_counters", 3), ROWS_HELPERS);
    assert_int_equal(kind_of("kymo_open_zones", 3), ROWS_HELPERS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shape_names_only_columns_of_its_table),
        cmocka_unit_test(a_metric_adds_up_columns_of_listed_tables),
        cmocka_unit_test(an_unknown_table_gets_its_shape_from_its_columns),
        cmocka_unit_test(a_known_table_is_not_drawn_without_the_columns_of_its_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
