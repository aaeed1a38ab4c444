/* Fills in the names of files, and finds the earlier ones of a series. */
#include "record/output/file_name.h"

#include "base/clock.h"
#include "files/replacement.h"
#include "format/layout.h"
#include "tables/schema.h"
#include "util/failure.h"

#include <errno.h>
#include <unistd.h>

#define PLACEHOLDER "\\{([a-z]+)\\}"
#define TIME_TEXT "\\d{8}T\\d{6}\\.\\d{3}Z"

typedef struct Placeholder {
    const char *name;
    size_t offset;      /* in NameFacts */
    bool may_be_folder; /* it is known before the file is first opened, and never changes */
} Placeholder;

static const Placeholder placeholders[] = {
    {"host", offsetof(NameFacts, host), true},
    {"pid", offsetof(NameFacts, pid)},
    {"time", offsetof(NameFacts, time)},
    {"rank", offsetof(NameFacts, rank), true},
};

/* A file's name need not be UTF-8. */
static GRegex *new_regex(const char *text)
{
    return g_regex_new(text, G_REGEX_RAW, 0, NULL);
}

static const Placeholder *placeholder_of(const GMatchInfo *match, GError **error)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    return find_named(WITH_COUNT(placeholders), sizeof *placeholders, "placeholder", name, error);
}

static bool check_placeholders(const char *path, GError **error)
{
    g_autoptr(GRegex) regex = new_regex(PLACEHOLDER);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, path, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        const Placeholder *placeholder = placeholder_of(match, error);
        if (!placeholder)
            return false;
        int end;
        g_match_info_fetch_pos(match, 0, NULL, &end);
        if (!placeholder->may_be_folder && strchr(path + end, '/'))
            return fail_as(error, FAILURE_MISUSE,
                           "{%s} may stand in the name of the file, but not in that of a folder",
                           placeholder->name);
    }
    return true;
}

static void insert_before_extension(GString *pattern, const char *text)
{
    size_t extension_bytes =
        g_str_has_suffix(pattern->str, RECORDING_SUFFIX) ? strlen(RECORDING_SUFFIX) : 0;
    g_string_insert(pattern, (gssize)(pattern->len - extension_bytes), text);
}

char *name_pattern(const RecordOptions *options, bool is_one_of_many, GError **error)
{
    const char *path = options->output_path;
    if (!check_placeholders(path, error))
        return NULL;
    bool is_special = !*path || g_str_has_suffix(path, "/") || destination_is_stream(path);
    if (is_special && is_one_of_many) {
        fail_as(error, FAILURE_MISUSE,
                "--rotate and --last write several files, and '%s' is not the name of a file; "
                "give -o one, such as profiles/app.kymo",
                path);
        return NULL;
    }
    GString *pattern = g_string_new(path);
    if (options->rank.count && !is_special && !strstr(path, "{rank}"))
        insert_before_extension(pattern, ".rank{rank}");
    if (is_one_of_many && !strstr(path, "{time}"))
        insert_before_extension(pattern, ".{time}");
    return g_string_free(pattern, false);
}

NameFacts name_facts(const RecordOptions *options, int pid, uint64_t realtime_ns)
{
    NameFacts facts;
    g_strlcpy(facts.host, g_get_host_name(), sizeof facts.host);
    g_strdelimit(facts.host, "/", '_');
    g_snprintf(facts.pid, sizeof facts.pid, "%d", pid);
    g_snprintf(facts.rank, sizeof facts.rank, "%d", options->rank.index);
    g_autoptr(GDateTime) date =
        g_date_time_new_from_unix_utc((gint64)(realtime_ns / NS_PER_SECOND));
    g_autofree char *second = g_date_time_format(date, "%Y%m%dT%H%M%S");
    g_snprintf(facts.time, sizeof facts.time, "%s.%03dZ", second,
               (int)(realtime_ns % NS_PER_SECOND / NS_PER_MS));
    return facts;
}

static gboolean append_fact(const GMatchInfo *match, GString *name, void *facts)
{
    g_string_append(name, (const char *)facts + placeholder_of(match, NULL)->offset);
    return false;
}

char *name_fill(const char *pattern, const NameFacts *facts)
{
    g_autoptr(GRegex) regex = new_regex(PLACEHOLDER);
    return g_regex_replace_eval(regex, pattern, -1, 0, 0, append_fact, (void *)facts, NULL);
}

char *name_glob(const char *pattern, const NameFacts *facts, bool is_job)
{
    /* A byte that stands for the wildcards while the rest is escaped. */
    NameFacts any = {"\1", "\1", "\1", "\1"};
    if (!is_job) {
        any = *facts;
        g_strlcpy(any.time, "\1", sizeof any.time);
    }
    g_autofree char *name = name_fill(pattern, &any);
    GString *glob = g_string_new(*name == '-' ? "./" : "");
    for (const char *at = name; *at; at++) {
        if (strchr(" \t\"'`\\$&|;<>()[]{}*?!#~", *at))
            g_string_append_c(glob, '\\');
        g_string_append_c(glob, *at == '\1' ? '*' : *at);
    }
    return g_string_free(glob, false);
}

/* Returns the path of `entry` if the pattern gives it for a time up to that of `facts`. */
static char *path_in_series(const char *pattern, const NameFacts *facts, const GRegex *time_regex,
                            const char *entry)
{
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(time_regex, entry, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *time = g_match_info_fetch(match, 0);
        NameFacts earlier = *facts;
        g_strlcpy(earlier.time, time, sizeof earlier.time);
        g_autofree char *path = name_fill(pattern, &earlier);
        g_autofree char *name = g_path_get_basename(path);
        if (g_str_equal(name, entry) && strcmp(time, facts->time) <= 0)
            return g_steal_pointer(&path);
    }
    return NULL;
}

static int compare_newest_first(const void *left, const void *right)
{
    return strcmp(*(char *const *)right, *(char *const *)left);
}

int name_prune(const char *pattern, const NameFacts *facts, int keep)
{
    g_autofree char *newest = name_fill(pattern, facts);
    g_autofree char *folder_path = g_path_get_dirname(newest);
    g_autoptr(GDir) folder = g_dir_open(folder_path, 0, NULL);
    if (!folder)
        return errno;
    g_autoptr(GRegex) time_regex = new_regex(TIME_TEXT);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *entry; (entry = g_dir_read_name(folder));) {
        g_autofree char *path = path_in_series(pattern, facts, time_regex, entry);
        if (path && replacement_may_remove(path))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    g_ptr_array_sort(paths, compare_newest_first);
    int first_error = 0;
    for (guint i = (guint)keep; i < paths->len; i++)
        if (unlink(paths->pdata[i]) != 0 && errno != ENOENT && !first_error)
            first_error = errno;
    return first_error;
}
