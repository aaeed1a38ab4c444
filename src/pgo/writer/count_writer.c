/* kymo-count-writer: a counted program that has no recorder runs this as it ends, to make a
 * recording of its counts. */
#include "files/output.h"
#include "format/notes.h"
#include "pgo/harvest/count_harvest.h"
#include "record/target/attach.h"
#include "util/failure.h"
#include "util/printable.h"

#include <errno.h>
#include <stdio.h>

enum { WORD_FD = 1, WORD_PID, WORD_FOLDER, WORD_NAME, WORD_COUNT };

/* Returns an error number. */
static int write_recording(int fd, char **words)
{
    FileHeader header = file_header_for_now();
    Writer *writer = writer_new(fd, &header);
    g_autofree char *command = attach_command((pid_t)g_ascii_strtoll(words[WORD_PID], NULL, 10));
    note_command(writer, command);
    note_setting(writer, "sampler", "none");
    count_harvest((int)g_ascii_strtoll(words[WORD_FD], NULL, 10), writer);
    writer_finish(writer, header.monotonic_ns);
    int error = writer_error(writer);
    writer_free(writer);
    return error;
}

static char *random_path(char **words)
{
    /* A leading dot would hide the file from *.kymo. */
    const char *program = words[WORD_NAME] + strspn(words[WORD_NAME], ".");
    g_autofree char *name = g_strdup_printf("%.100s.%s.%06x.kymo", *program ? program : "counts",
                                            words[WORD_PID], g_random_int() >> 8);
    return g_build_filename(words[WORD_FOLDER], name, NULL);
}

static bool write_counts(char **words, GError **error)
{
    if (!destination_make_folder(words[WORD_FOLDER]))
        return fail(error, "cannot write the counts in %s: %s", words[WORD_FOLDER],
                    g_strerror(errno));
    g_autofree char *path = random_path(words);
    Output *output = output_open(path, OUTPUT_LIVE_RECORDING, error);
    if (!output)
        return false;
    int write_error = write_recording(output_fd(output), words);
    if (write_error)
        fail(error, "cannot write %s: %s", path, g_strerror(write_error));
    return output_finish(output, !write_error, error);
}

int main(int count, char **words)
{
    if (count != WORD_COUNT) {
        fputs("kymo-count-writer: programs that 'kymo cc --count' built run this\n", stderr);
        return 2;
    }
    g_autoptr(GError) error = NULL;
    if (write_counts(words, &error))
        return 0;
    g_autofree char *shown = printable(error->message);
    fprintf(stderr, "kymo: %s; set KYMO_COUNTS_DIR to a folder for the counts\n", shown);
    return 1;
}
