/* Writes the recordings of a made-up fleet: FOLDER/0.kymo and on, ten for each host. Each numbers its
 * frames in another order. Version 2 runs on the later half, and has function_7 three times as hot.
 * Usage: fleet_recordings FOLDER COUNT */
#include "base/clock.h"
#include "format/notes.h"
#include "format/stack_writer.h"
#include "tables/cpu.h"
#include "tables/run.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { FUNCTIONS = 400, FRAMES = 1200, STACKS = 3000, SLOW_FUNCTION = 7, FILES_A_HOST = 10 };
enum { SECONDS = 60, RATE_HZ = 99 };

typedef struct Node {
    int parent; /* or -1 */
    int frame;
} Node;

typedef struct Host {
    StackWriter *stacks;
    uint32_t frame_ids[FRAMES];
    uint32_t stack_ids[STACKS];
} Host;

static Node tree[STACKS];

static uint32_t stack_id(Host *host, int node)
{
    if (node < 0 || host->stack_ids[node])
        return node < 0 ? 0 : host->stack_ids[node];
    int frame = tree[node].frame;
    if (!host->frame_ids[frame]) {
        g_autofree char *name = g_strdup_printf("function_%d", frame % FUNCTIONS);
        host->frame_ids[frame] =
            stack_writer_add_frame(host->stacks, FRAME_NATIVE, 1, 16 * (uint64_t)(frame + 1));
        stack_writer_name_frame(host->stacks, host->frame_ids[frame], &(Symbol){name}, 1);
    }
    uint32_t parent = stack_id(host, tree[node].parent);
    return host->stack_ids[node] = stack_writer_push(host->stacks, parent, host->frame_ids[frame]);
}

static bool write_recording(int fd, int index, int version, GRand *random)
{
    FileHeader header = file_header_for_now();
    g_snprintf(header.host, sizeof header.host, "host%d", index / FILES_A_HOST);
    header.realtime_ns += (uint64_t)index * SECONDS * NS_PER_SECOND;
    Writer *writer = writer_new(fd, &header);
    note_setting(writer, TAG_SETTING_PREFIX "service", "api");
    note_setting(writer, TAG_SETTING_PREFIX "version", "%d", version);
    Host host = {stack_writer_new(writer)};
    writer_add_row(writer,
                   &images_table, [IMAGE_ID] = 1, [IMAGE_PATH] = writer_string(writer, "/bin/api"),
                   [IMAGE_BUILD_ID] = writer_string(writer, version == 1 ? "01" : "02"));
    for (uint64_t i = 0; i < (uint64_t)SECONDS * RATE_HZ; i++) {
        /* A few stacks are hot, and most are rare. */
        double skew = g_rand_double(random);
        int node = STACKS - 1 - (int)(skew * skew * skew * (STACKS - 1));
        int copies = version == 2 && tree[node].frame % FUNCTIONS == SLOW_FUNCTION ? 3 : 1;
        uint64_t time = header.monotonic_ns + i * NS_PER_SECOND / RATE_HZ;
        for (int copy = 0; copy < copies; copy++)
            writer_add_row(
                writer,
                &samples_table, [SAMPLE_TIME] = time + (uint64_t)g_rand_int_range(random, 0, 20000),
                [SAMPLE_STACK] = stack_id(&host, node), [SAMPLE_WEIGHT] = NS_PER_SECOND / RATE_HZ);
    }
    writer_finish(writer, header.monotonic_ns + SECONDS * NS_PER_SECOND);
    bool is_written = !writer_error(writer);
    stack_writer_free(host.stacks);
    writer_free(writer);
    return is_written;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int count = (int)g_ascii_strtoll(argv[2], NULL, 10);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < STACKS; i++)
        tree[i] =
            (Node){i ? g_rand_int_range(random, 0, i) : -1, g_rand_int_range(random, 0, FRAMES)};
    tree[STACKS - 2].frame = SLOW_FUNCTION;
    for (int i = 0; i < count; i++) {
        g_autofree char *path = g_strdup_printf("%s/%d.kymo", argv[1], i);
        int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
        if (fd < 0 || !write_recording(fd, i, i < count / 2 ? 1 : 2, random) || close(fd) != 0)
            return 1;
    }
    return 0;
}
