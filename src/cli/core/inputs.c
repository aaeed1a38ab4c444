/* What the verbs that read recordings share. */
#include "cli/core/inputs.h"

#include "cli/core/verb.h"
#include "files/input_files.h"
#include "format/merged.h"
#include "format/row_reader.h"
#include "tables/archive.h"
#include "tables/built_in.h"
#include "tables/stacks.h"
#include "ui/screen.h"
#include "util/failure.h"

#include <sys/resource.h>

static gboolean is_same_recording(const void *left_pointer, const void *right_pointer)
{
    const ChunkFile *left = ((const Recording *)left_pointer)->file;
    const ChunkFile *right = ((const Recording *)right_pointer)->file;
    return !left->header_is_damaged &&
           memcmp(left->header.recording_id, right->header.recording_id, ID_BYTES) == 0;
}

static gboolean has_same_origin(const void *left, const void *right)
{
    return g_str_equal(((const Recording *)left)->origin, ((const Recording *)right)->origin);
}

/* Of two copies of a recording, the longer is kept: the other was taken while it was written. */
static void add_once(GPtrArray *recordings, Recording *recording)
{
    guint index;
    if (g_ptr_array_find_with_equal_func(recordings, recording, is_same_recording, &index)) {
        if (((Recording *)recordings->pdata[index])->file->size >= recording->file->size) {
            recording_close(recording);
            return;
        }
        g_ptr_array_remove_index(recordings, index);
    }
    g_autofree char *origin = g_strdup(recording->origin);
    for (int copy = 2;
         g_ptr_array_find_with_equal_func(recordings, recording, has_same_origin, NULL); copy++) {
        g_free(recording->origin);
        recording->origin = g_strdup_printf("%s#%d", origin, copy);
    }
    g_ptr_array_add(recordings, recording);
}

GPtrArray *open_inputs(const Arguments *arguments, Progress *progress, GError **error)
{
    /* Each recording keeps a descriptor. */
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    g_autoptr(GPtrArray) recordings =
        g_ptr_array_new_with_free_func((GDestroyNotify)recording_close);
    for (int i = 0; i < MAX(arguments->count, 1); i++) {
        const char *path = arguments->count ? arguments->operands[i] : DEFAULT_RECORDING;
        input_files_add(path, "the recording itself");
        g_autoptr(GPtrArray) members = merged_open(path, progress, error);
        if (!members)
            return NULL;
        while (members->len)
            add_once(recordings, g_ptr_array_steal_index(members, 0));
    }
    return g_steal_pointer(&recordings);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool add_recordings_in(const char *folder, GPtrArray *files, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, error);
    guint before = files->len;
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_suffix(name, RECORDING_SUFFIX))
            g_ptr_array_add(files, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(files, compare_paths);
    return entries && (files->len > before ||
                       fail(error, "%s: is a folder with no *" RECORDING_SUFFIX " files", folder));
}

static GPtrArray *list_files(char **paths, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (char **path = paths; *path; path++) {
        if (!g_file_test(*path, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(files, g_strdup(*path));
        else if (!add_recordings_in(*path, files, error))
            return NULL;
    }
    return g_steal_pointer(&files);
}

GPtrArray *open_files_and_folders(char **paths, GError **error)
{
    g_autoptr(GPtrArray) files = list_files(paths, error);
    return files ? open_inputs(&(Arguments){(char **)files->pdata, (int)files->len}, NULL, error)
                 : NULL;
}

GPtrArray *side_files(const char *operand, GError **error)
{
    g_auto(GStrv) names = g_strsplit(operand, ",", g_file_test(operand, G_FILE_TEST_EXISTS));
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (char **name = names; *name; name++)
        if (**name)
            g_ptr_array_add(paths, *name);
    if (!paths->len) {
        fail(error, "'%s' names no file", operand);
        return NULL;
    }
    g_ptr_array_add(paths, NULL);
    return list_files((char **)paths->pdata, error);
}

GPtrArray *open_side(const char *operand, Progress *progress, GError **error)
{
    g_autoptr(GPtrArray) files = side_files(operand, error);
    return files
               ? open_inputs(&(Arguments){(char **)files->pdata, (int)files->len}, progress, error)
               : NULL;
}

static void protect_paths(Recording *recording, const Table *table, int column, const char *role)
{
    g_autoptr(RowReader) reader = row_reader_open(recording, table, COLUMN_BIT(column));
    for (const RowBuffer *rows; (rows = row_reader_next(reader));)
        for (size_t i = 0; i < rows->count; i++)
            input_files_add(recording_string(recording, rows->columns[column][i]), role);
}

Output *open_product(const char *path, const GPtrArray *recordings, GError **error)
{
    bool would_replace = path && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    for (guint i = 0; would_replace && i < recordings->len; i++) {
        protect_paths(recordings->pdata[i], &images_table, IMAGE_PATH,
                      "a binary that was recorded");
        protect_paths(recordings->pdata[i], &sources_table, SOURCE_PATH,
                      "a source file of the program");
    }
    return output_open(path, OUTPUT_PRODUCT, error);
}

void print_query_warnings(const Query *query)
{
    g_autoptr(GPtrArray) warnings = query_warnings(query);
    Screen screen = screen_for(stderr);
    screen_warnings(&screen, warnings);
}

void print_metric_list(FILE *out)
{
    fputs("\nMetrics:\n", out);
    for (const Metric *const *metric = built_in_metrics(); *metric; metric++)
        print_help_entry(out, (*metric)->name, (*metric)->doc);
    print_help_entry(out, "NAME", "a counter that was recorded; 'kymo schema' lists them");
    print_help_entry(out, "TABLE[.COLUMN]",
                     "the number of rows of any table, or the sum of a column");
}
