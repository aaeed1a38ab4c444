/* Finds the files that a process had mapped, long after it has gone. */
#include "base/clock.h"
#include "format/notes.h"
#include "import/import.h"

#include <sys/stat.h>

/* The resolver compares times on its own clock with those of files. */
static uint64_t clock_time_of(uint64_t realtime_ns)
{
    return clock_now_ns() - (clock_read_ns(CLOCK_REALTIME) - realtime_ns);
}

char *import_find_cached(const char *build_id, const char *kind)
{
    if (!build_id || strlen(build_id) < 4 || build_id[strspn(build_id, "0123456789abcdef")])
        return NULL;
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".debug", NULL);
    const char *chosen = g_getenv("PERF_BUILDID_DIR");
    g_autofree char *path = g_strdup_printf("%s/.build-id/%.2s/%s/%s", chosen ? chosen : usual,
                                            build_id, build_id + 2, kind);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

void import_map(Import *import, AddressSpace *space, MapEvent event)
{
    const char *root = import->options->root;
    g_autofree char *under_root = root ? g_build_filename(root, event.path, NULL) : NULL;
    bool is_under_root = root && g_file_test(under_root, G_FILE_TEST_IS_REGULAR);
    g_autofree char *cached =
        import_find_cached(event.build_id, *event.path == '[' ? "vdso" : "elf");
    event.copy = is_under_root ? under_root : cached;
    event.is_past = true;
    /* With no build id, a file that is older than the profile is taken for the one that ran. */
    event.time = clock_time_of(is_under_root ? UINT64_MAX / 2 : import->input.modified_ns);
    struct stat status;
    if (!event.build_id && stat(event.copy ? event.copy : event.path, &status) == 0) {
        if (!is_under_root && event.inode && event.inode != status.st_ino &&
            timespec_ns(status.st_mtim) <= import->input.modified_ns)
            note_warning(import->writer,
                         "the profile has no build ids, and some of its binaries are now other "
                         "files, so names are wrong if those differ; record with --buildid-mmap");
        event.inode = status.st_ino;
    }
    resolver_map(import->resolver, space, &event);
}
