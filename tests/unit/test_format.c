/* Properties of the file: what is written is read back, whole or cut or damaged. */
#include "unit.h"

#include "format/column_codec.h"
#include "format/stack_dictionary.h"
#include "format/stack_writer.h"
#include "query/scan/scan.h"

#include <sys/mman.h>
#include <unistd.h>

enum { TIME, NUMBER, WORD };
static const Column columns[] = {
    {"time", COLUMN_TIME, "ns", "When"},
    {"number", COLUMN_I64, "", "Its serial number"},
    {"word", COLUMN_STRING, "", "The same, as text"},
};
static const Table table = {"things", "Things", WITH_COUNT(columns)};

typedef struct File {
    int fd;
    char path[32];
} File;

static File new_file(void)
{
    File file = {memfd_create("recording", 0)};
    g_snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

static Writer *new_writer(const File *file)
{
    FileHeader header = file_header_for_now();
    return writer_new(file->fd, &header);
}

static File write_things(uint64_t count, uint64_t flush_every)
{
    File file = new_file();
    Writer *writer = new_writer(&file);
    for (uint64_t i = 0; i < count; i++) {
        g_autofree char *word = g_strdup_printf("word %" G_GUINT64_FORMAT, i);
        writer_add_row(
            writer,
            &table, [TIME] = 1000 + (i ^ 1), [NUMBER] = i, [WORD] = writer_string(writer, word));
        if ((i + 1) % flush_every == 0)
            writer_flush(writer, 1000 + i);
    }
    writer_finish(writer, 1000 + count);
    writer_free(writer);
    return file;
}

/* Checks every row that can be read, and returns how many there are. */
static uint64_t check_things(Recording *recording, bool may_lack_words)
{
    uint64_t count = 0;
    g_autoptr(Scan) scan = scan_open(recording, &table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS], last_time = 0; scan_next_row(scan, row); count++) {
        g_autofree char *word = g_strdup_printf("word %" G_GUINT64_FORMAT, row[NUMBER]);
        const char *found = recording_string(recording, row[WORD]);
        if (!may_lack_words || strcmp(found, NAME_UNKNOWN) != 0)
            assert_string_equal(found, word);
        assert_int_equal(row[TIME], 1000 + (row[NUMBER] ^ 1));
        assert_true(row[TIME] > last_time);
        last_time = row[TIME];
    }
    return count;
}

TEST(columns_of_any_shape_come_back_unchanged)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned encodings_seen = 0;
    for (int round = 0; round < 2000; round++) {
        size_t count = 1 + random_below(random, round % 2 ? 4 : 1500);
        uint64_t base = random_u64(random) >> random_below(random, 64);
        uint64_t step = round % 3 ? 0 : random_u64(random) >> random_below(random, 64);
        uint64_t variety = 1 + (random_u64(random) >> (1 + random_below(random, 63)));
        uint64_t stride = round % 5 ? 1 : random_u64(random);
        g_autofree uint64_t *values = g_new(uint64_t, count);
        for (size_t i = 0; i < count; i++)
            values[i] = base + i * step + random_u64(random) % variety * stride;
        g_autofree uint64_t *copy = g_memdup2(values, count * sizeof *values);
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        column_encode(copy, count, bytes);
        encodings_seen |= 1U << bytes->data[0];
        Cursor cursor = cursor_over(bytes->data, bytes->len);
        assert_true(column_decode(&cursor, copy, count));
        assert_memory_equal(copy, values, count * sizeof *values);
        assert_int_equal(cursor_left(&cursor), 0);

        Cursor cut = cursor_over(bytes->data, random_below(random, bytes->len));
        assert_false(column_decode(&cut, copy, count));
        bytes->data[random_below(random, MIN(bytes->len, 24))] ^= (uint8_t)g_rand_int(random);
        cursor = cursor_over(bytes->data, bytes->len);
        column_decode(&cursor, copy, count);
    }
    assert_int_equal(encodings_seen, 7);
}

TEST(more_rows_than_a_chunk_holds_are_all_read)
{
    File file = write_things(3 * MAX_CHUNK_ROWS + 6, UINT64_MAX);
    g_autoptr(Recording) recording = recording_open(file.path, NULL, NULL);
    assert_true(recording->is_complete);
    assert_int_equal(check_things(recording, false), 3 * MAX_CHUNK_ROWS + 6);
    assert_int_equal(recording->warnings->len, 0);
    close(file.fd);
}

TEST(every_prefix_is_a_valid_recording)
{
    File file = write_things(60, 20);
    uint64_t longer_count = 60;
    for (off_t size = lseek(file.fd, 0, SEEK_END) - 1; size >= 0; size--) {
        assert_int_equal(ftruncate(file.fd, size), 0);
        g_autoptr(Recording) recording = recording_open(file.path, NULL, NULL);
        assert_int_equal(recording != NULL, size >= FILE_HEADER_BYTES);
        if (!recording)
            continue;
        uint64_t count = check_things(recording, false);
        assert_true(count == longer_count || count == longer_count - 20);
        longer_count = count;
        assert_false(recording->is_complete);
        assert_int_equal(recording->warnings->len, 1);
    }
    assert_int_equal(longer_count, 0);
    close(file.fd);
}

TEST(damage_to_any_byte_is_reported_and_costs_one_chunk_at_most)
{
    File file = write_things(60, 20);
    for (off_t at = lseek(file.fd, 0, SEEK_END) - 1; at >= 0; at--) {
        uint8_t byte;
        assert_int_equal(pread(file.fd, &byte, 1, at), 1);
        assert_int_equal(pwrite(file.fd, &(uint8_t){byte ^ 0x10}, 1, at), 1);
        g_autoptr(Recording) recording = recording_open(file.path, NULL, NULL);
        bool is_major_version = at == FILE_MAGIC_BYTES || at == FILE_MAGIC_BYTES + 1;
        assert_int_equal(recording == NULL, is_major_version);
        if (recording) {
            assert_true(check_things(recording, true) >= 40);
            assert_non_null(strstr(recording->warnings->pdata[0], "damaged"));
        }
        assert_int_equal(pwrite(file.fd, &byte, 1, at), 1);
    }
    close(file.fd);
}

TEST(columns_are_matched_by_name_and_missing_ones_are_zero)
{
    static const Column later_columns[] = {{"extra", COLUMN_U64}, {"number", COLUMN_I64}};
    static const Table later = {"things", "", WITH_COUNT(later_columns)};
    File file = write_things(4, 4);
    g_autoptr(Recording) recording = recording_open(file.path, NULL, NULL);
    g_autoptr(Scan) scan = scan_open(recording, &later, ALL_COLUMNS);
    const RowBuffer *rows = scan_next(scan);
    assert_memory_equal(rows->columns[0], ((uint64_t[]){0, 0, 0, 0}), 4 * sizeof(uint64_t));
    assert_memory_equal(rows->columns[1], ((uint64_t[]){1, 0, 3, 2}), 4 * sizeof(uint64_t));
    close(file.fd);
}

TEST(an_overlong_string_is_cut_and_marked)
{
    File file = new_file();
    Writer *writer = new_writer(&file);
    g_autofree char *text = g_strnfill(MAX_STRING_BYTES + 1, 'x');
    uint32_t id = writer_string(writer, text);
    writer_finish(writer, 0);
    writer_free(writer);
    g_autoptr(Recording) recording = recording_open(file.path, NULL, NULL);
    assert_int_equal(strlen(recording_string(recording, id)), MAX_STRING_BYTES);
    assert_true(g_str_has_suffix(recording_string(recording, id), "xx[cut]"));
    close(file.fd);
}

TEST(stacks_that_loop_or_have_huge_ids_are_dropped)
{
    File file = new_file();
    Writer *writer = new_writer(&file);
    writer_add_row(writer, &stacks_table, [STACK_ID] = 1, [STACK_PARENT] = 2, [STACK_FRAME] = 5);
    writer_add_row(writer, &stacks_table, [STACK_ID] = 2, [STACK_PARENT] = 1, [STACK_FRAME] = 6);
    writer_add_row(writer, &stacks_table, [STACK_ID] = UINT32_MAX);
    writer_finish(writer, 0);
    writer_free(writer);
    g_autoptr(Recording) recording = recording_open(file.path, NULL, NULL);
    const StackDictionary *dictionary = recording_stacks(recording);
    assert_int_equal(dictionary->stacks->len, 3);
    assert_int_equal(dictionary_stack(dictionary, 1)->parent, 0);
    assert_int_equal(dictionary_stack(dictionary, 2)->frame, 6);
    assert_int_equal(recording->warnings->len, 1);
    close(file.fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_of_any_shape_come_back_unchanged),
        cmocka_unit_test(more_rows_than_a_chunk_holds_are_all_read),
        cmocka_unit_test(every_prefix_is_a_valid_recording),
        cmocka_unit_test(damage_to_any_byte_is_reported_and_costs_one_chunk_at_most),
        cmocka_unit_test(columns_are_matched_by_name_and_missing_ones_are_zero),
        cmocka_unit_test(an_overlong_string_is_cut_and_marked),
        cmocka_unit_test(stacks_that_loop_or_have_huge_ids_are_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
