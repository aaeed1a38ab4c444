/* Searches for source files, and checks them against the recordings' fingerprints. */
#include "views/core/source_finder.h"

#include "query/scan/run_facts.h"
#include "query/scan/scan.h"
#include "symbols/files/source_file.h"
#include "tables/archive.h"

enum { TAB_WIDTH = 8 };

typedef struct Known {
    uint64_t fingerprint; /* 0 if no recording has one */
    const char *problem;  /* what follows the path in a warning, or NULL */
    GHashTable *archived; /* text by line */
    bool was_sought;
    SourceFile *file;
} Known;

struct SourceFinder {
    const GPtrArray *recordings;
    const SearchPaths *paths;
    GHashTable *known; /* by path */
    GPtrArray *warnings;
    GPtrArray *missing;
    GString *line;
};

GPtrArray *search_paths_candidates(const SearchPaths *paths, const GPtrArray *folders,
                                   const char *path)
{
    GPtrArray *candidates = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; paths->maps && i < paths->maps->len; i++) {
        g_auto(GStrv) sides = g_strsplit(paths->maps->pdata[i], "=", 2);
        size_t length = strlen(sides[0]);
        if (g_str_has_prefix(path, sides[0]) &&
            (!length || !path[length] || path[length] == '/' || path[length - 1] == '/'))
            g_ptr_array_add(candidates, g_build_filename(sides[1], path + length, NULL));
    }
    for (guint i = 0; folders && i < folders->len; i++)
        for (const char *tail = path; tail; tail = *tail ? strchr(tail + 1, '/') : NULL)
            g_ptr_array_add(candidates, g_build_filename(folders->pdata[i], tail, NULL));
    g_ptr_array_add(candidates, g_strdup(path));
    return candidates;
}

static void free_known(void *pointer)
{
    Known *known = pointer;
    g_hash_table_unref(known->archived);
    g_clear_pointer(&known->file, source_file_free);
    g_free(known);
}

static Known *known_at(SourceFinder *finder, const char *path)
{
    Known *known = g_hash_table_lookup(finder->known, path);
    if (!known) {
        known = g_memdup2(&(Known){.archived = g_hash_table_new(NULL, NULL)}, sizeof *known);
        g_hash_table_insert(finder->known, g_strdup(path), known);
    }
    return known;
}

static void load_recording(SourceFinder *finder, Recording *recording)
{
    uint64_t row[MAX_COLUMNS];
    g_autoptr(Scan) sources = scan_open(recording, &sources_table, ALL_COLUMNS);
    while (scan_next_row(sources, row)) {
        Known *known = known_at(finder, recording_string(recording, row[SOURCE_PATH]));
        if (known->fingerprint && known->fingerprint != row[SOURCE_FINGERPRINT])
            known->problem = "differs between the recordings, so its text is not shown; report on "
                             "each alone";
        if (row[SOURCE_IS_NEWER])
            known->problem = "was changed after the program was built, so its text is not shown; "
                             "rebuild, and record again";
        known->fingerprint = row[SOURCE_FINGERPRINT];
    }
    g_autoptr(Scan) lines = scan_open(recording, &source_lines_table, ALL_COLUMNS);
    while (scan_next_row(lines, row))
        g_hash_table_insert(
            known_at(finder, recording_string(recording, row[SOURCE_LINE_PATH]))->archived,
            GSIZE_TO_POINTER(row[SOURCE_LINE_NUMBER]),
            (void *)recording_string(recording, row[SOURCE_LINE_TEXT]));
}

SourceFinder *source_finder_new(const GPtrArray *recordings, const SearchPaths *paths)
{
    SourceFinder *finder = g_new(SourceFinder, 1);
    *finder = (SourceFinder){recordings,
                             paths,
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_known),
                             g_ptr_array_new_with_free_func(g_free),
                             g_ptr_array_new_with_free_func(g_free),
                             g_string_new(NULL)};
    for (guint i = 0; i < recordings->len; i++)
        load_recording(finder, recordings->pdata[i]);
    return finder;
}

void source_finder_free(SourceFinder *finder)
{
    g_hash_table_unref(finder->known);
    g_ptr_array_unref(finder->warnings);
    g_ptr_array_unref(finder->missing);
    g_string_free(finder->line, true);
    g_free(finder);
}

/* A file that the recorder could not read has no fingerprint: it must at least be older. */
static bool is_the_same(const SourceFinder *finder, const Known *known, const SourceFile *file)
{
    if (known->fingerprint)
        return file->fingerprint == known->fingerprint;
    for (guint i = 0; i < finder->recordings->len; i++)
        if (file->modified_ns >
            ((const Recording *)finder->recordings->pdata[i])->file->header.realtime_ns)
            return false;
    return true;
}

static void seek(SourceFinder *finder, const char *path, Known *known)
{
    g_autoptr(GPtrArray) candidates =
        search_paths_candidates(finder->paths, finder->paths->source_folders, path);
    const char *directory = recording_setting(finder->recordings->pdata[0], "directory");
    if (directory && !g_path_is_absolute(path))
        g_ptr_array_add(candidates, g_build_filename(directory, path, NULL));
    const char *changed = NULL;
    for (guint i = 0; i < candidates->len && !known->file; i++) {
        g_autoptr(SourceFile) file = source_file_read(candidates->pdata[i]);
        if (file && is_the_same(finder, known, file))
            known->file = g_steal_pointer(&file);
        else if (file && !changed)
            changed = candidates->pdata[i];
    }
    if (!known->file && changed)
        g_ptr_array_add(finder->warnings,
                        g_strdup_printf("%s has changed since the recording, so its text is not "
                                        "shown; point to the old one with --source-map OLD=NEW",
                                        changed));
    else if (!known->file)
        g_ptr_array_add(finder->missing, g_strdup(path));
}

static const char *expand_tabs(GString *out, const char *text)
{
    g_string_truncate(out, 0);
    for (size_t column = 0; *text; text++) {
        size_t spaces = *text == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 0;
        if (spaces)
            g_string_append_printf(out, "%*s", (int)spaces, "");
        else
            g_string_append_c(out, *text);
        column += spaces ? spaces : (*text & 0xc0) != 0x80;
    }
    return out->str;
}

const char *source_finder_line(SourceFinder *finder, const char *path, uint64_t line)
{
    if (!*path || !line)
        return NULL;
    Known *known = known_at(finder, path);
    if (!known->was_sought && known->problem)
        g_ptr_array_add(finder->warnings, g_strconcat(path, " ", known->problem, NULL));
    else if (!known->was_sought && !g_hash_table_size(known->archived))
        seek(finder, path, known);
    known->was_sought = true;
    const char *text = known->file ? source_file_line(known->file, line)
                                   : g_hash_table_lookup(known->archived, GSIZE_TO_POINTER(line));
    return text && !known->problem ? expand_tabs(finder->line, text) : NULL;
}

void source_finder_warn(const SourceFinder *finder, Result *result)
{
    g_ptr_array_extend(result->warnings, finder->warnings, (GCopyFunc)(void (*)(void))g_strdup,
                       NULL);
    guint count = finder->missing->len;
    g_autofree char *others = count > 1 ? g_strdup_printf(" and %u more", count - 1) : NULL;
    if (count)
        g_ptr_array_add(result->warnings,
                        g_strdup_printf("found no source for %s%s; use --source-map OLD=NEW or "
                                        "--source-path FOLDER, or record with --archive",
                                        (const char *)finder->missing->pdata[0],
                                        others ? others : ""));
}
