/* Drafts in TMPDIR that never get a name. */
#include "util/scratch.h"

#include "util/draft.h"
#include "util/failure.h"

#include <fcntl.h>
#include <unistd.h>

int scratch_open_fd(void)
{
    int folder = open(g_get_tmp_dir(), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return -1;
    int fd = draft_open(folder, 0600);
    close(folder);
    return fd;
}

FILE *scratch_open(void)
{
    int fd = scratch_open_fd();
    return fd < 0 ? NULL : fdopen(fd, "w+");
}

bool fail_scratch(GError **error, int number)
{
    return fail(error, "cannot use a temporary file in %s: %s; set TMPDIR to another folder",
                g_get_tmp_dir(), g_strerror(number));
}
