/* Properties of a window: it holds exactly the recent rows of a random run, and they mean the same. */
#include "unit.h"

#include "format/stack_writer.h"
#include "query/frames/frame_names.h"
#include "query/scan/scan.h"
#include "record/output/backlog.h"

#include <sys/mman.h>
#include <unistd.h>

enum { TIME, KEY, IS_END, TEXT, STACK };
static const Column columns[] = {
    {"time", COLUMN_TIME, "ns", "When"},    {"key", COLUMN_U32, "", "What it is about"},
    {"is_end", COLUMN_BOOL, "", "Or not"},  {"text", COLUMN_STRING, "", "The stack, as text"},
    {"stack", COLUMN_STACK, "", "A stack"},
};
static const Table passing_table = {"passing", "Moments", WITH_COUNT(columns)};
static const Table lasting_table = {"lasting", "States", WITH_COUNT(columns),
                                    .lasting =
                                        &(const Lasting){COLUMN_BIT(KEY), IS_END, 1 << true}};

enum { SLICES = 30, SLICE_NS = 1000, KEYS = 12 };

typedef struct Run {
    GRand *random;
    Writer *writer;
    StackWriter *stacks;
    StackDictionary *dictionary;
    CarriedRows *carried;
    Backlog *backlog;
    uint64_t counts[SLICES];
    bool holds[SLICES + 1][KEYS]; /* at the start of each slice */
} Run;

static void take_rows(void *context, const Batch *batch)
{
    Run *run = context;
    if (!stack_dictionary_take(run->dictionary, batch->table, batch->rows))
        backlog_take_rows(run->backlog, batch);
}

static void take_watermark(void *context, uint64_t watermark, const StringSet *brief)
{
    backlog_take_watermark(((Run *)context)->backlog, watermark, brief);
}

static void add_random_row(Run *run, const Table *table, uint64_t time, uint64_t key, bool is_end)
{
    g_autoptr(GString) text = g_string_new(NULL);
    uint32_t stack = 0;
    for (size_t depth = 1 + random_below(run->random, 6); depth--;) {
        char name[] = {(char)('a' + random_below(run->random, 5)), '\0'};
        stack = stack_writer_push(run->stacks, stack, stack_writer_label(run->stacks, name));
        g_string_append_printf(text, "%s%s", text->len ? ";" : "", name);
    }
    bool is_brief = g_rand_boolean(run->random);
    writer_add_row(run->writer, table, time, key, is_end,
                   (is_brief ? writer_brief_string : writer_string)(run->writer, text->str), stack);
}

static void play(Run *run)
{
    for (size_t slice = 0; slice < SLICES; slice++) {
        memcpy(run->holds[slice + 1], run->holds[slice], sizeof run->holds[slice]);
        run->counts[slice] = random_below(run->random, 100);
        for (uint64_t i = 0; i < run->counts[slice]; i++) {
            uint64_t time = slice * SLICE_NS + 1 + i;
            add_random_row(run, &passing_table, time, 0, false);
            size_t key = random_below(run->random, (size_t)10 * KEYS);
            if (key >= KEYS)
                continue;
            run->holds[slice + 1][key] = g_rand_boolean(run->random);
            add_random_row(run, &lasting_table, time, key, !run->holds[slice + 1][key]);
            writer_flush(run->writer, 0);
        }
        writer_flush(run->writer, (slice + 1) * SLICE_NS);
        backlog_move_to(run->backlog, (Moment){(slice + 1) * SLICE_NS, (slice + 1) * SLICE_NS});
    }
}

static Recording *dump(const Run *run)
{
    int fd = memfd_create("recording", 0);
    FileHeader header = file_header_for_now();
    Writer *file = writer_new(fd, &header);
    PartWriter *part_writer = part_writer_new(file, run->writer, run->dictionary);
    carried_rows_repeat(run->carried, backlog_start(run->backlog).time, part_writer_take,
                        part_writer);
    Replay *replay = replay_new(run->backlog);
    while (replay_step(replay, part_writer, file))
        continue;
    assert_int_equal(part_writer_catch_up(part_writer), 0);
    writer_finish(file, 0);
    replay_free(replay);
    part_writer_free(part_writer);
    writer_free(file);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    Recording *recording = recording_open(path, NULL, NULL);
    close(fd);
    return recording;
}

/* Returns how many rows there are, and marks the keys of those at `start`. */
static uint64_t check_rows(Recording *recording, const Table *table, uint64_t start, bool *holds)
{
    uint64_t count = 0;
    g_autoptr(Scan) scan = scan_open(recording, table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row); count++) {
        g_autofree char *text = stack_text(&(FrameStyle){0}, recording, row[STACK]);
        assert_string_equal(text, recording_string(recording, row[TEXT]));
        assert_true(row[TIME] >= start);
        holds[row[KEY]] |= row[TIME] == start;
    }
    return count;
}

TEST(a_window_has_the_recent_rows_and_those_that_still_hold)
{
    for (guint32 seed = 1; seed <= 40; seed++) {
        Run run = {g_rand_new_with_seed(seed), .dictionary = stack_dictionary_new(),
                   .carried = carried_rows_new()};
        uint64_t span_ns = 1 + random_below(run.random, (size_t)(SLICES + 5) * SLICE_NS);
        bool is_cramped = seed % 4 == 0;
        run.writer = writer_new_diverted((RowSink){take_rows, take_watermark, &run});
        run.stacks = stack_writer_new(run.writer);
        run.backlog =
            backlog_new(span_ns, is_cramped ? 8000 : UINT64_MAX, (Moment){0}, run.carried);
        play(&run);

        uint64_t start = backlog_start(run.backlog).time;
        size_t first = SLICES - MIN(SLICES, (span_ns + SLICE_NS - 1) / SLICE_NS);
        assert_in_range(start / SLICE_NS, first, is_cramped ? SLICES - 1 : first);
        uint64_t count = 0;
        for (size_t slice = start / SLICE_NS; slice < SLICES; slice++)
            count += run.counts[slice];
        g_autoptr(Recording) recording = dump(&run);
        bool holds[KEYS] = {0};
        assert_int_equal(check_rows(recording, &passing_table, start, holds), count);
        check_rows(recording, &lasting_table, start, holds);
        assert_memory_equal(holds, run.holds[start / SLICE_NS], sizeof holds);

        backlog_free(run.backlog);
        stack_writer_free(run.stacks);
        writer_free(run.writer);
        carried_rows_free(run.carried);
        stack_dictionary_free(run.dictionary);
        g_rand_free(run.random);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_has_the_recent_rows_and_those_that_still_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
