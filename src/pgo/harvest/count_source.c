/* Keeps an area open for counted programs to find among the recorder's descriptors. */
#include "pgo/area/count_area.h"
#include "pgo/harvest/count_harvest.h"
#include "record/session/session.h"

#include <unistd.h>

typedef struct CountSource {
    Session *session;
    int fd; /* negative if there is no area, and programs then write their own recordings */
} CountSource;

static bool is_wanted(const Session *session)
{
    return session->options->target.command;
}

static void *open_source(Session *session, GError **error)
{
    (void)error;
    CountSource source = {session,
                          count_area_create(getpid(), session->options->target.omits_children)};
    return g_memdup2(&source, sizeof source);
}

static void close_source(void *state)
{
    g_autofree CountSource *source = state;
    if (source->fd < 0)
        return;
    /* If the file has failed, programs keep their counts, and write them once kymo has gone. */
    if (!writer_error(source->session->writer) &&
        pwrite(source->fd, &(bool){true}, sizeof(bool), offsetof(AreaHead, is_closed)) > 0)
        count_harvest(source->fd, source->session->writer);
    close(source->fd);
}

const Source count_source = {.is_wanted = is_wanted, .open = open_source, .close = close_source};
