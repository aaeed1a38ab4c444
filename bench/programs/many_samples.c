/* Writes a recording of many samples, and the same samples as CSV on standard output.
 * Usage: many_samples COUNT FILE */
#include "base/clock.h"
#include "format/stack_writer.h"
#include "tables/cpu.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

enum { FUNCTIONS = 2000, FRAMES = 10000, STACKS = 50000, THREADS = 16, FLUSH_ROWS = 8000 };

/* Each stack extends a random earlier one, which makes them about 11 deep and up to 25. */
static void write_stacks(Writer *writer, GRand *random, uint32_t ids[STACKS])
{
    StackWriter *stacks = stack_writer_new(writer);
    writer_add_row(
        writer, &images_table, [IMAGE_ID] = 1, [IMAGE_PATH] = writer_string(writer, "/bin/server"));
    for (uint32_t i = 0; i < FRAMES; i++) {
        g_autofree char *name = g_strdup_printf("function_%u", i % FUNCTIONS);
        uint32_t frame = stack_writer_add_frame(stacks, FRAME_NATIVE, 1, 16 * (uint64_t)(i + 1));
        stack_writer_name_frame(stacks, frame, &(Symbol){.function = name}, 1);
    }
    for (int i = 0; i < STACKS; i++)
        ids[i] = stack_writer_push(stacks, i ? ids[g_rand_int_range(random, 0, i)] : 0,
                                   i < 3 ? i + 1 : g_rand_int_range(random, 1, FRAMES + 1));
    stack_writer_free(stacks);
}

int main(int argc, char **argv)
{
    int fd = argc == 3 ? open(argv[2], O_WRONLY | O_CREAT | O_TRUNC, 0600) : -1;
    if (fd < 0)
        return 2;
    uint64_t count = g_ascii_strtoull(argv[1], NULL, 10);
    FileHeader header = file_header_for_now();
    Writer *writer = writer_new(fd, &header);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    static uint32_t stacks[STACKS];
    write_stacks(writer, random, stacks);
    TableWriter *samples = writer_table(writer, &samples_table);
    uint64_t time = header.monotonic_ns;
    for (uint64_t i = 1; i <= count; i++) {
        time += (uint64_t)g_rand_int_range(random, 1, 2 * NS_PER_MS / THREADS);
        uint64_t thread = (uint64_t)g_rand_int_range(random, 1, THREADS + 1);
        /* A few stacks are hot, and most are rare. */
        double skew = g_rand_double(random);
        uint64_t stack = stacks[STACKS - 1 - (int)(skew * skew * skew * (STACKS - 1))];
        const uint64_t row[] = {time, 1, thread, thread - 1, stack, NS_PER_MS};
        table_writer_append(samples, row);
        printf("%" PRIu64 ",1,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%llu\n",
               time - header.monotonic_ns, thread, thread - 1, stack, NS_PER_MS);
        if (i % FLUSH_ROWS == 0)
            writer_flush(writer, time);
    }
    writer_finish(writer, time);
    int status = writer_error(writer) ? 1 : 0;
    writer_free(writer);
    return status;
}
