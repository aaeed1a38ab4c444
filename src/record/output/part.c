/* Opens, names and finishes a file of a series. */
#include "record/output/part.h"

#include "record/output/archive.h"
#include "symbols/demangle.h"
#include "util/failure.h"

#include <unistd.h>

static GError **first_failure(Part *part)
{
    return part->failure ? NULL : &part->failure;
}

static bool fail_to_write(Part *part, int write_error)
{
    g_autofree char *path = name_fill(part->pattern, &part->facts);
    return fail(first_failure(part), "cannot write %s: %s", path, g_strerror(write_error));
}

Part *part_open(const RecordOptions *options, const char *pattern, NameFacts facts, Moment start,
                const Writer *run, const StackDictionary *dictionary, const CarriedRows *carried)
{
    Part *part = g_new(Part, 1);
    *part = (Part){options, pattern, facts, start, .read_fd = -1};
    g_autofree char *path = name_fill(pattern, &facts);
    bool has_started = !g_str_equal(facts.pid, "0");
    part->output = has_started ? output_open_mid_run(path, &part->failure)
                               : output_open(path, OUTPUT_LIVE_RECORDING, &part->failure);
    FileHeader header = file_header_for_now();
    header.realtime_ns -= header.monotonic_ns - start.time;
    header.monotonic_ns = start.time;
    part->writer = writer_new(part->output ? output_fd(part->output) : -1, &header);
    if (writer_error(part->writer))
        fail_to_write(part, writer_error(part->writer));
    part->part_writer = part_writer_new(part->writer, run, dictionary);
    carried_rows_repeat(carried, start.time, part_writer_take, part->part_writer);
    return part;
}

static void take_name(Part *part)
{
    g_free(part->path);
    g_free(part->diversion);
    part->path = g_strdup(output_name(part->output));
    part->diversion = g_strdup(output_diversion(part->output));
}

void part_commit(Part *part)
{
    g_autofree char *path = name_fill(part->pattern, &part->facts);
    /* A file with not even a header must not take the place of one that has something in it. */
    if (part->failure || part->path)
        return;
    output_rename(part->output, path);
    if (!output_commit(part->output, &part->failure))
        return;
    take_name(part);
}

static void *seal(void *pointer)
{
    Part *part = pointer;
    const RecordOptions *options = part->options;
    if (!writer_error(part->writer))
        archive_write(part->writer, options->keeps_archive, part->output, part->end.time);
    writer_finish(part->writer, part->end.time);
    part_commit(part);
    if (!part->failure && output_reclaim_name(part->output, &part->failure))
        take_name(part);
    bool is_in_place = !part->failure;
    if (writer_error(part->writer))
        fail_to_write(part, writer_error(part->writer));
    if (part->output) {
        part->read_fd = output_read_back(part->output);
        output_close(g_steal_pointer(&part->output), first_failure(part));
    }
    if (!is_in_place || !options->keep_count || !strstr(part->pattern, "{time}"))
        return NULL;
    int prune_error = name_prune(part->pattern, &part->facts, options->keep_count);
    if (prune_error)
        fail(first_failure(part), "cannot remove the files before the last %d of %s: %s",
             options->keep_count, part->pattern, g_strerror(prune_error));
    return NULL;
}

void part_seal(Part *part)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, DEMANGLE_STACK_BYTES);
    part->is_sealing = true;
    bool has_thread = pthread_create(&part->thread, &attributes, seal, part) == 0;
    pthread_attr_destroy(&attributes);
    part->has_thread = has_thread;
    if (!has_thread)
        seal(part);
}

bool part_is_sealed(Part *part, bool waits)
{
    if (part->has_thread && (waits ? pthread_join : pthread_tryjoin_np)(part->thread, NULL) == 0)
        part->has_thread = false;
    return part->is_sealing && !part->has_thread;
}

void part_free(Part *part)
{
    part_is_sealed(part, true);
    g_clear_pointer(&part->replay, replay_free);
    part_writer_free(part->part_writer);
    writer_free(part->writer);
    if (part->output)
        output_close(part->output, NULL);
    if (part->read_fd >= 0)
        close(part->read_fd);
    g_free(part->path);
    g_free(part->diversion);
    g_clear_error(&part->failure);
    g_free(part);
}
