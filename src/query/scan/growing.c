/* Extends a recording's index and its stacks, and tells a slow writer from a dead one. */
#include "query/scan/growing.h"

#include "format/stack_dictionary.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

/* A recorder writes twice a second. */
enum { ABANDONED_SECONDS = 5 };

static const Table *const dictionary_tables[DICTIONARY_TABLES] = {&images_table, &frames_table,
                                                                  &symbols_table, &stacks_table};

bool growing_open(Growing *growing, const char *path, GError **error)
{
    ChunkFile *file = chunk_file_open(path, error);
    if (!file)
        return false;
    *growing = (Growing){recording_begin(file, path)};
    growing->recording->stacks = stack_dictionary_new();
    growing->recording->stacks->has_stacks = true;
    return true;
}

void growing_close(Growing *growing)
{
    for (size_t i = 0; i < DICTIONARY_TABLES; i++)
        g_clear_pointer(&growing->dictionary_readers[i], row_reader_close);
    g_clear_pointer(&growing->recording, recording_close);
}

bool growing_read_until(Growing *growing, uint64_t time)
{
    Recording *recording = growing->recording;
    ChunkFile *file = recording->file;
    struct stat status;
    if (fstat(file->fd, &status) == 0)
        file->size = (uint64_t)status.st_size;
    uint64_t offset = file->next_offset;
    recording_index_until(recording, time);
    if (file->next_offset != offset)
        g_datalist_clear(&recording->caches);
    for (size_t i = 0; i < DICTIONARY_TABLES; i++) {
        RowReader **reader = &growing->dictionary_readers[i];
        if (!*reader && recording_table(recording, dictionary_tables[i]->name))
            *reader = row_reader_open(recording, dictionary_tables[i], ALL_COLUMNS);
        if (*reader)
            recording_take_stacks(recording, dictionary_tables[i], *reader);
    }
    return recording->is_complete || file->watermark >= time;
}

/* The kernel grants a read lease only on a file that no one has open for writing. */
static bool is_known_to_have_writer(int fd)
{
    /* If a writer came meanwhile, the holder would get a signal: let that be a harmless one. */
    fcntl(fd, F_SETSIG, SIGURG);
    if (fcntl(fd, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN;
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return false;
}

bool growing_is_abandoned(const Growing *growing)
{
    const ChunkFile *file = growing->recording->file;
    struct stat status;
    if (fstat(file->fd, &status) != 0)
        return true;
    return (uint64_t)status.st_size == file->size &&
           llabs(time(NULL) - status.st_mtime) > ABANDONED_SECONDS &&
           !is_known_to_have_writer(file->fd);
}
