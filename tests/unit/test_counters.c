/* What is worked out from hardware counters. */
#include "unit.h"

#include "record/samplers/perf_counters.h"
#include "tables/stacks.h"
#include "views/view_list.h"

#include <unistd.h>

TEST(data_sources_are_read_in_the_old_encoding_and_the_new)
{
    uint64_t hit = PERF_MEM_S(LVL, HIT);
    assert_int_equal(data_source_of(0), SOURCE_UNKNOWN);
    assert_int_equal(data_source_of(PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA)), SOURCE_UNKNOWN);
    assert_int_equal(data_source_of(hit | PERF_MEM_S(LVL, L2)), SOURCE_L2);
    assert_int_equal(data_source_of(hit | PERF_MEM_S(LVLNUM, L3)), SOURCE_L3);
    assert_int_equal(data_source_of(hit | PERF_MEM_S(LVL, LOC_RAM)), SOURCE_MEMORY);
    assert_int_equal(data_source_of(hit | PERF_MEM_S(LVLNUM, RAM) | PERF_MEM_S(REMOTE, REMOTE)),
                     SOURCE_REMOTE_MEMORY);
    assert_int_equal(data_source_of(PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L1)), SOURCE_OTHER);
}

/* A machine with no PMU cannot record these, so the file is written here. */
TEST(cycles_and_instructions_give_ipc)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp(NULL, &path, NULL);
    FileHeader header = file_header_for_now();
    Writer *writer = writer_new(fd, &header);
    StackWriter *stacks = stack_writer_new(writer);
    uint32_t stack = stack_writer_push(stacks, 0, stack_writer_label(stacks, NAME_KERNEL));
    CounterTable tables[2];
    for (size_t i = 0; i < 2; i++) {
        counter_table_init(&tables[i], i ? "INST_RETIRED:ANY_P" : "cycles:u", "");
        writer_add_row(writer, &tables[i].table, [COUNTER_TIME] = header.monotonic_ns,
                       [COUNTER_STACK] = stack, [COUNTER_WEIGHT] = i ? 500 : 200);
    }
    writer_finish(writer, header.monotonic_ns);
    stack_writer_free(stacks);
    writer_free(writer);
    close(fd);

    g_autoptr(Recording) recording = recording_open(path, NULL, NULL);
    g_autoptr(GPtrArray) recordings = g_ptr_array_new();
    g_ptr_array_add(recordings, recording);
    g_autoptr(Result) result = counters_view.build(&(ViewRequest){.query = {recordings}}, NULL);
    size_t last = result->column_count - 1;
    assert_string_equal(result->columns[last].name, "ipc");
    assert_true(result_row(result, 0)[last].real == 2.5);
    unlink(path);
    counter_table_clear(&tables[0]);
    counter_table_clear(&tables[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_sources_are_read_in_the_old_encoding_and_the_new),
        cmocka_unit_test(cycles_and_instructions_give_ipc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
