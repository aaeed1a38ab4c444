/* kymo-count-writer: a counted program that has no recorder runs this as it ends, to make a
 * recording of its counts. */
#include "format/notes.h"
#include "format/printable.h"
#include "record/attach.h"
#include "record/count_harvest.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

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
    return close(fd) != 0 && !error ? errno : error;
}

int main(int count, char **words)
{
    if (count != WORD_COUNT) {
        fputs("kymo-count-writer: programs that 'kymo cc --count' built run this\n", stderr);
        return 2;
    }
    /* A leading dot would hide the file from *.kymo. */
    const char *program = words[WORD_NAME] + strspn(words[WORD_NAME], ".");
    g_autofree char *name =
        g_strdup_printf("%.100s.%s.XXXXXX.kymo", *program ? program : "counts", words[WORD_PID]);
    g_autofree char *path = g_build_filename(words[WORD_FOLDER], name, NULL);
    g_mkdir_with_parents(words[WORD_FOLDER], 0777);
    int fd = g_mkstemp_full(path, O_WRONLY, 0600);
    int error = fd < 0 ? errno : write_recording(fd, words);
    if (!error)
        return 0;
    if (fd >= 0)
        unlink(path);
    g_autofree char *shown = printable(words[WORD_FOLDER]);
    fprintf(stderr, "kymo: cannot write the counts in %s: %s; set KYMO_COUNTS_DIR to a folder\n",
            shown, g_strerror(error));
    return 1;
}
