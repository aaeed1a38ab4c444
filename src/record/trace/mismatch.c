/* Suggests names, and looks into a command before it runs. */
#include "record/trace/mismatch.h"

#include "channel/skip_reason.h"
#include "symbols/dynamic_symbols.h"
#include "util/failure.h"
#include "util/short_names.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

enum { LISTED_NAMES = 20, SUGGESTED_NAMES = 3 };

typedef struct PatternCheck {
    GArray *patterns;
    GPtrArray *images; /* of Image: the program, and then its libraries */
    char *failure;
} PatternCheck;

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

char *list_some_names(GPtrArray *names)
{
    g_ptr_array_sort(names, compare_texts);
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, LISTED_NAMES); i++)
        if (!i || !g_str_equal(names->pdata[i], names->pdata[i - 1]))
            g_string_append_printf(list, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
    if (names->len > LISTED_NAMES)
        g_string_append_printf(list, " and %u more", names->len - LISTED_NAMES);
    return g_string_free(list, false);
}

static char *suggest(const TracePattern *pattern, const GPtrArray *images)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (guint i = 0; i < images->len; i++) {
        const ImageTargets *targets = images->pdata[i];
        image_targets_list_names(targets, names);
        g_ptr_array_add(files, (void *)path_tail(targets->image->path));
    }
    bool has_image = false;
    for (guint i = 0; i < images->len; i++)
        has_image |=
            trace_pattern_has_image(pattern, ((ImageTargets *)images->pdata[i])->image->path);
    g_autofree char *file_list = list_some_names(files);
    if (!has_image && (!names->len || !nearest_name(pattern->glob, names)))
        return g_strdup_printf("; the images are %s", file_list);
    g_auto(GStrv) words = g_strsplit_set(
        pattern->matched_ends == 1 && pattern->end_glob ? pattern->end_glob : pattern->glob, "*?",
        -1);
    g_autofree char *word = g_strjoinv("", words);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < SUGGESTED_NAMES && names->len; i++) {
        const char *name = nearest_name(word, names);
        if (!name)
            break;
        g_string_append_printf(text, "%s%s", i ? ", " : "; did you mean ", name);
        for (guint at = names->len; at-- > 0;)
            if (g_str_equal(names->pdata[at], name))
                g_ptr_array_remove_index(names, at);
    }
    return g_string_free(text->len ? g_string_append_c(text, '?') : text, false);
}

char *pattern_shortfall(const TracePattern *pattern, const GPtrArray *images)
{
    g_autoptr(GPtrArray) inlined = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < images->len; i++)
        g_ptr_array_extend_and_steal(inlined,
                                     image_targets_find_inlined(images->pdata[i], pattern));
    g_autofree char *list = list_some_names(inlined);
    if (inlined->len)
        return pattern->has_matched ? g_strdup_printf("the compiler has inlined some or all calls "
                                                      "of %s, and those are not counted; "
                                                      "build with -fno-inline to trace them",
                                                      list)
                                    : g_strdup_printf("--trace '%s' matches only %s, which the "
                                                      "compiler has inlined everywhere; trace a "
                                                      "caller, or build with -fno-inline",
                                                      pattern->text, list);
    g_autofree char *suggestion = pattern->has_matched ? NULL : suggest(pattern, images);
    return suggestion ? g_strdup_printf("--trace '%s' matches no %s%s", pattern->text,
                                        pattern->end_glob        ? "two probes"
                                        : pattern->is_for_probes ? "probe"
                                                                 : "function or probe",
                                        suggestion)
                      : NULL;
}

/* The C and C++ libraries have these for their callers. */
static bool may_bring_code(const Image *image)
{
    static const char *const names[] = {"dlopen", "dlmopen",     "exec",    "fexecve", "system",
                                        "popen",  "posix_spawn", "syscall", NULL};
    static const char *const systems[] = {
        "libc", "libm", "libstdc++", "libgcc_s", "ld-linux-x86-64", NULL};
    for (const char *const *system = systems; *system; system++)
        if (image_has_name(image->path, *system))
            return false;
    g_autoptr(GBytes) symbols = NULL;
    g_autoptr(GBytes) strings = NULL;
    if (!dynamic_symbols_read(image->binary, &symbols, &strings))
        return true;
    for (const char *const *name = names; *name; name++) {
        g_autofree char *start = g_strconcat(" ", *name, NULL);
        size_t length = strlen(start);
        start[0] = '\0';
        if (memmem(g_bytes_get_data(strings, NULL), g_bytes_get_size(strings), start, length))
            return true;
    }
    return false;
}

/* Returns whether the file could be read, and brings no more code than it names. */
static bool add_image(GPtrArray *images, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    Binary *binary = real ? binary_open(real, real) : NULL;
    if (!binary)
        return false;
    Image *image = g_memdup2(&(Image){.path = g_strdup(real), .binary = binary}, sizeof *image);
    g_ptr_array_add(images, image);
    return binary->is_native && !may_bring_code(image);
}

/* The program's own loader lists them, and runs none of their code. */
static bool add_libraries(GPtrArray *images, const char *program)
{
    const Binary *binary = ((Image *)images->pdata[0])->binary;
    g_autoptr(GBytes) section = binary_read_section(binary, ".interp", &(uint64_t){0});
    g_autofree char *loader =
        section ? g_strndup(g_bytes_get_data(section, NULL), g_bytes_get_size(section)) : NULL;
    g_autofree char *path = g_canonicalize_filename(program, NULL);
    g_autofree char *listing = NULL;
    int status;
    if (!loader ||
        !g_spawn_sync(NULL, (char *[]){loader, "--list", path, NULL}, NULL,
                      G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &listing, NULL, &status, NULL) ||
        status)
        return false;
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *start = strstr(*line, "=> ") ? strstr(*line, "=> ") + strlen("=> ")
                                           : *line + strspn(*line, "\t ");
        char *end = g_strrstr(start, " (0x");
        if (!end || g_str_has_prefix(start, "linux-vdso"))
            continue;
        *end = '\0';
        if (!add_image(images, start))
            return false;
    }
    return true;
}

static bool all_have_matched(const GArray *patterns)
{
    for (guint i = 0; i < patterns->len; i++)
        if (!g_array_index(patterns, TracePattern, i).has_matched)
            return false;
    return true;
}

static void *run_check(void *pointer)
{
    PatternCheck *check = pointer;
    g_autoptr(GPtrArray) targets =
        g_ptr_array_new_with_free_func((GDestroyNotify)image_targets_free);
    for (guint i = 0; i < check->images->len && !all_have_matched(check->patterns); i++)
        g_ptr_array_add(targets, image_targets_new(check->images->pdata[i], check->patterns));
    for (guint i = 0; i < check->patterns->len && !check->failure; i++)
        if (!g_array_index(check->patterns, TracePattern, i).has_matched)
            check->failure =
                pattern_shortfall(&g_array_index(check->patterns, TracePattern, i), targets);
    return NULL;
}

bool patterns_check(const GPtrArray *texts, char *const *command, GError **error)
{
    char found[PATH_MAX];
    const char *program = find_program(command[0], g_getenv("PATH"), found, sizeof found);
    g_autoptr(GPtrArray) images = g_ptr_array_new_with_free_func((GDestroyNotify)image_free);
    g_autoptr(GArray) patterns = trace_patterns_new(texts);
    PatternCheck check = {patterns, images};
    if (program && inspect_program(AT_FDCWD, program).skip_reason == SKIP_NONE &&
        add_image(images, program) && add_libraries(images, program))
        with_stack_for_names(run_check, &check);
    g_autofree char *failure = check.failure;
    return !failure || fail_as(error, FAILURE_MISUSE, "%s", failure);
}
