/* Adds prerequisites to the first rule, which is the object's. Each also gets an empty rule, as under
 * -MP, so that make goes on when one has been deleted. */
#include "pgo/driver/depfile.h"

#include "files/destination.h"
#include "files/output.h"

#include <sys/stat.h>

static void add_escaped(GPtrArray *names, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    /* A rule has no way to spell a line break. */
    if (strchr(absolute, '\n'))
        return;
    GString *name = g_string_new(NULL);
    for (const char *at = absolute; *at; at++) {
        if (strchr(" #:$", *at))
            g_string_append_c(name, *at == '$' ? '$' : '\\');
        g_string_append_c(name, *at);
    }
    g_ptr_array_add(names, g_string_free(name, false));
}

static bool is_same_file(const struct stat *status, const char *path)
{
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == status->st_dev &&
           other.st_ino == status->st_ino;
}

/* A folder changes when a recording is added. One that the build writes in would always be newer. */
static GPtrArray *list_prerequisites(const BuildRequest *request, const char *depfile)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < request->recordings->len; i++) {
        const Recording *recording = request->recordings->pdata[i];
        if (g_file_test(recording->path, G_FILE_TEST_IS_REGULAR))
            add_escaped(names, recording->path);
    }
    g_autofree char *output_folder = g_path_get_dirname(depfile);
    for (char **path = request->paths; *path; path++) {
        struct stat status;
        if (stat(*path, &status) == 0 && S_ISDIR(status.st_mode) && !is_same_file(&status, ".") &&
            !is_same_file(&status, output_folder))
            add_escaped(names, *path);
    }
    return names;
}

static size_t first_rule_length(const char *rules)
{
    size_t length = 0;
    while (rules[length] && rules[length] != '\n')
        length += g_str_has_prefix(rules + length, "\\\n") ? 2 : 1;
    return length;
}

bool depfile_add_recordings(const char *path, const BuildRequest *request, GError **error)
{
    if (!request->recordings || !path || destination_is_stream(path) ||
        !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    g_autofree char *rules = NULL;
    Output *output = g_file_get_contents(path, &rules, NULL, error)
                         ? output_open(path, OUTPUT_PRODUCT, error)
                         : NULL;
    if (!output)
        return false;
    g_autoptr(GPtrArray) names = list_prerequisites(request, path);
    FILE *out = output_stream(output);
    size_t length = first_rule_length(rules);
    fwrite(rules, 1, length, out);
    for (guint i = 0; i < names->len; i++)
        fprintf(out, " \\\n %s", (const char *)names->pdata[i]);
    fputs(rules[length] ? rules + length : "\n", out);
    for (guint i = 0; i < names->len; i++)
        fprintf(out, "%s:\n", (const char *)names->pdata[i]);
    return output_finish(output, true, error);
}
