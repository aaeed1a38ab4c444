/* A perf map, which grows once while it is followed. */
#include "fuzz.h"

#include "symbols/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "kymo-fuzz-XXXXXX", NULL);
    int fd = g_mkstemp(path);
    PerfMap *map = perf_map_new(path, geteuid(), 0);
    g_assert_true(write(fd, data, size / 2) >= 0);
    perf_map_refresh(map, false);
    g_assert_true(write(fd, data + size / 2, size - size / 2) >= 0);
    perf_map_refresh(map, true);
    for (uint64_t address = 1; address; address *= 2) {
        const PerfMapEntry *entry = perf_map_find(map, address);
        g_assert_true(!entry || (entry->start <= address && address < entry->end));
    }
    perf_map_free(map);
    close(fd);
    unlink(path);
    return 0;
}
