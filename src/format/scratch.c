/* Creates a file, and removes its name. */
#include "format/scratch.h"

#include "format/failure.h"

#include <fcntl.h>
#include <unistd.h>

FILE *scratch_open(void)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "kymo-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        return NULL;
    unlink(path);
    return fdopen(fd, "w+");
}

bool fail_scratch(GError **error, int number)
{
    return fail(error, "cannot use a temporary file in %s: %s; set TMPDIR to another folder",
                g_get_tmp_dir(), g_strerror(number));
}
