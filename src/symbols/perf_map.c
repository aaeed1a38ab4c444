/* Follows a perf map file as it grows. */
#include "symbols/perf_map.h"

#include "base/clock.h"
#include "base/search.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINE_BYTES = 1 << 16 };

/* File times come from a clock that lags by up to a tick. */
#define FILE_TIME_SLACK_NS (20 * NS_PER_MS)

struct PerfMap {
    char *path;
    uid_t owner;
    uint64_t started_ns;
    int fd;
    off_t offset;
    GString *line; /* read, and not yet ended */
    GTree *entries;
    uint32_t serial;
};

/* Entries that overlap compare as equal. Those in the tree never do. */
static int compare_ranges(const void *left_pointer, const void *right_pointer, void *unused)
{
    (void)unused;
    const PerfMapEntry *left = left_pointer;
    const PerfMapEntry *right = right_pointer;
    return (left->start >= right->end) - (left->end <= right->start);
}

PerfMap *perf_map_new(const char *path, uid_t owner, uint64_t started_ns)
{
    PerfMap *map = g_new(PerfMap, 1);
    *map = (PerfMap){g_strdup(path),
                     owner,
                     started_ns,
                     .fd = -1,
                     .line = g_string_new(NULL),
                     .entries = g_tree_new_full(compare_ranges, NULL, g_free, NULL)};
    return map;
}

void perf_map_free(PerfMap *map)
{
    if (map->fd >= 0)
        close(map->fd);
    g_tree_unref(map->entries);
    g_string_free(map->line, true);
    g_free(map->path);
    g_free(map);
}

void perf_map_move(PerfMap *map, const char *path)
{
    g_free(map->path);
    map->path = g_strdup(path);
}

static void parse_line(PerfMap *map, char *line)
{
    char *after_start;
    char *after_size;
    line += g_str_has_prefix(line, "\xef\xbb\xbf") ? 3 : 0;
    uint64_t start = g_ascii_strtoull(line, &after_start, 16);
    uint64_t end = start + g_ascii_strtoull(after_start, &after_size, 16);
    if (!g_ascii_isspace(*after_start) || !g_ascii_isspace(*after_size) || end <= start)
        return;
    const char *name = g_strstrip(after_size);
    if (!*name)
        return;
    PerfMapEntry *entry = g_malloc(sizeof *entry + strlen(name) + 1);
    *entry = (PerfMapEntry){start, end, ++map->serial};
    memcpy(entry->name, name, strlen(name) + 1);
    while (g_tree_remove(map->entries, entry))
        continue;
    g_tree_insert(map->entries, entry, entry);
}

static void end_line(PerfMap *map)
{
    parse_line(map, map->line->str);
    g_string_truncate(map->line, 0);
}

static bool is_trusted(const PerfMap *map, const struct stat *status)
{
    return S_ISREG(status->st_mode) && (status->st_uid == map->owner || status->st_uid == 0) &&
           timespec_ns(status->st_mtim) + FILE_TIME_SLACK_NS >= map->started_ns;
}

bool perf_map_refresh(PerfMap *map, bool is_final)
{
    if (map->fd < 0)
        map->fd = open(map->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;
    if (map->fd < 0 || fstat(map->fd, &status) != 0)
        return false;
    if (!is_trusted(map, &status)) {
        close(map->fd);
        map->fd = -1;
        return false;
    }
    if (status.st_size < map->offset) {
        map->offset = 0;
        g_string_truncate(map->line, 0);
    }
    uint32_t first_serial = map->serial;
    char block[1 << 14];
    for (ssize_t got; map->offset < status.st_size &&
                      (got = pread(map->fd, block, sizeof block, map->offset)) > 0;
         map->offset += got) {
        for (ssize_t i = 0; i < got; i++) {
            if (block[i] == '\n')
                end_line(map);
            else if (map->line->len < MAX_LINE_BYTES)
                g_string_append_c(map->line, block[i]);
        }
    }
    if (is_final)
        end_line(map);
    return map->serial != first_serial;
}

const PerfMapEntry *perf_map_find(const PerfMap *map, uint64_t address)
{
    return g_tree_lookup(map->entries, &(PerfMapEntry){address, address + 1});
}
