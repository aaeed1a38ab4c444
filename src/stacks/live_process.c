/* Reads another process's memory and its /proc/PID/maps. */
#include "stacks/live_process.h"

#include "base/clock.h"
#include "base/page.h"
#include "stacks/proc_folder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>

enum { PAGES_PER_CALL = 64, MAX_REBUILT_BYTES = 256 << 20 };

typedef struct MapsEntry {
    MapEvent event;
    bool is_executable;
} MapsEntry;

size_t live_process_read(pid_t task, uint64_t address, void *out, size_t size)
{
    size_t done = 0;
    while (done < size) {
        /* A partial read is promised to stop only between pieces, so each page is a piece. */
        struct iovec pages[PAGES_PER_CALL];
        struct iovec local = {(char *)out + done, 0};
        unsigned long count = 0;
        for (; count < PAGES_PER_CALL && done + local.iov_len < size; count++) {
            uint64_t at = address + done + local.iov_len;
            size_t length = MIN(PAGE_BYTES - at % PAGE_BYTES, size - done - local.iov_len);
            pages[count] = (struct iovec){(void *)at, length};
            local.iov_len += length;
        }
        ssize_t got = process_vm_readv(task, &local, 1, pages, count, 0);
        done += (size_t)MAX(got, 0);
        if (got != (ssize_t)local.iov_len)
            break;
    }
    return done;
}

/* Returns an array of MapsEntry, whose paths point into `*text`. */
static GArray *read_regions(pid_t pid, pid_t tid, char **text)
{
    GArray *regions = g_array_new(false, false, sizeof(MapsEntry));
    *text = proc_read(pid, tid, "maps", NULL);
    /* A main thread that has ended has no memory, but the others do. */
    g_autoptr(GArray) tids = *text && !**text && !tid ? proc_threads(pid) : NULL;
    if (tids && tids->len > 1) {
        g_free(*text);
        *text = proc_read(pid, id_at(tids, 1), "maps", NULL);
    }
    uint64_t now = clock_now_ns();
    char *rest = *text;
    for (char *line; (line = strsep(&rest, "\n"));) {
        MapsEntry region = {.event.time = now};
        MapEvent *event = &region.event;
        uint64_t end;
        char permissions[5];
        int path_offset = 0;
        // NOLINTNEXTLINE(cert-err34-c): the kernel writes these numbers
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
                   &event->start, &end, permissions, &event->file_offset, &event->inode,
                   &path_offset) != 5)
            continue;
        event->size = end - event->start;
        event->path = line + path_offset;
        region.is_executable = permissions[2] == 'x';
        g_array_append_val(regions, region);
    }
    return regions;
}

static bool is_data_beside(const MapsEntry *data, const MapsEntry *code)
{
    /* Segments that are aligned for huge pages have gaps between them. */
    enum { MAX_GAP_BYTES = 2 << 20 };
    const MapEvent *low = &MIN(data, code)->event;
    return !data->is_executable && data->event.inode &&
           MAX(data, code)->event.start - (low->start + low->size) <= MAX_GAP_BYTES;
}

void live_process_code(pid_t pid, pid_t tid, void (*visit)(void *context, const MapEvent *event),
                       void *context)
{
    g_autofree char *text = NULL;
    g_autoptr(GArray) regions = read_regions(pid, tid, &text);
    for (guint i = 0; i < regions->len; i++) {
        MapsEntry *region = &g_array_index(regions, MapsEntry, i);
        if (!region->is_executable)
            continue;
        if (i > 0 && is_data_beside(region - 1, region))
            region->event.before = &region[-1].event;
        if (i + 1 < regions->len && is_data_beside(region + 1, region))
            region->event.after = &region[1].event;
        visit(context, &region->event);
    }
}

Binary *live_process_binary(pid_t task, uint64_t address, const char *path)
{
    g_autofree char *text = NULL;
    g_autoptr(GArray) regions = read_regions(task, 0, &text);
    uint64_t inode = 0;
    for (guint i = 0; i < regions->len; i++) {
        const MapEvent *region = &g_array_index(regions, MapsEntry, i).event;
        if (address - region->start < region->size && g_str_has_prefix(region->path, path))
            inode = region->inode;
    }
    g_autoptr(GArray) file = g_array_new(false, true, 1);
    uint64_t base = 0;
    /* Backwards: where two segments share a page of the file, the read-only one has it intact. */
    for (guint i = regions->len; inode && i-- > 0;) {
        const MapEvent *region = &g_array_index(regions, MapsEntry, i).event;
        uint64_t end = region->file_offset + region->size;
        if (region->inode != inode || end > MAX_REBUILT_BYTES)
            continue;
        g_array_set_size(file, (guint)MAX(file->len, end));
        live_process_read(task, region->start, file->data + region->file_offset, region->size);
        base = region->start;
    }
    if (file->len < sizeof(Elf64_Ehdr)) {
        errno = ENOENT;
        return NULL;
    }
    /* Section headers are not loaded. */
    Elf64_Ehdr *header = (Elf64_Ehdr *)(void *)file->data;
    header->e_shoff = 0;
    header->e_shnum = 0;
    header->e_shstrndx = 0;
    Binary *binary = binary_from_bytes(file->data, file->len, path);
    if (binary && header->e_type == ET_DYN)
        binary->dynamic_bias = base;
    return binary;
}
