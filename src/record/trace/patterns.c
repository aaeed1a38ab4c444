/* Splits a pattern, and matches it with or without a function's parameters. */
#include "record/trace/patterns.h"

#include "util/short_names.h"

#include <fnmatch.h>

static void clear_pattern(void *pointer)
{
    TracePattern *pattern = pointer;
    g_free(pattern->image);
    g_free(pattern->glob);
    g_free(pattern->end_glob);
}

/* A C++ name has its colons in pairs, but for those in a tag such as [abi:cxx11]. */
static const char *find_image_end(const char *text)
{
    const char *colon = strchr(text, ':');
    return colon && colon > text && colon[1] != ':' && !g_strstr_len(text, colon - text, "[abi")
               ? colon
               : NULL;
}

static void take_argument_types(TracePattern *pattern)
{
    if (!g_regex_match_simple("\\((int, *)*str(, *(int|str))*\\)$", pattern->glob, 0, 0))
        return;
    char *list = strrchr(pattern->glob, '(');
    *list++ = '\0';
    g_auto(GStrv) types = g_strsplit(list, ",", -1);
    for (size_t i = 0; types[i] && i < MAX_PROBE_ARGUMENTS; i++)
        pattern->text_arguments |= (uint32_t)(strstr(types[i], "str") != NULL) << i;
    pattern->is_for_probes = true;
}

GArray *trace_patterns_new(const GPtrArray *texts)
{
    GArray *patterns = g_array_new(false, false, sizeof(TracePattern));
    g_array_set_clear_func(patterns, clear_pattern);
    for (guint i = 0; i < texts->len; i++) {
        const char *text = texts->pdata[i];
        const char *colon = find_image_end(text);
        TracePattern pattern = {text, colon ? g_strndup(text, (size_t)(colon - text)) : NULL,
                                g_strstrip(g_strdup(colon ? colon + 1 : text))};
        char *dots = strstr(pattern.glob, "..");
        if (dots && dots > pattern.glob && dots[2] && dots[2] != '.') {
            pattern.end_glob = g_strdup(dots + 2);
            pattern.is_for_probes = true;
            *dots = '\0';
        }
        take_argument_types(&pattern);
        g_array_append_val(patterns, pattern);
    }
    return patterns;
}

static bool glob_has(const char *glob, const char *name)
{
    return fnmatch(glob, name, 0) == 0;
}

bool trace_pattern_has_image(const TracePattern *pattern, const char *path)
{
    return !pattern->image || image_has_name(path, pattern->image) ||
           glob_has(pattern->image, path_tail(path));
}

bool trace_pattern_has_function(const TracePattern *pattern, const char *name)
{
    if (pattern->is_for_probes)
        return false;
    if (glob_has(pattern->glob, name) || function_is_called(name, pattern->glob))
        return true;
    const char *parameters = strpbrk(pattern->glob, "*?[") ? strrchr(name, '(') : NULL;
    g_autofree char *bare = parameters ? g_strndup(name, (size_t)(parameters - name)) : NULL;
    return bare && glob_has(pattern->glob, bare);
}

/* A lone star asks for functions, unless the provider stands before it. */
bool trace_pattern_has_probe(const TracePattern *pattern, const char *glob, const char *path,
                             const char *provider, const char *name)
{
    bool has_provider = pattern->image && glob_has(pattern->image, provider);
    if (!has_provider && (g_str_equal(glob, "*") || !trace_pattern_has_image(pattern, path)))
        return false;
    /* DTrace writes two underscores as a dash. */
    g_auto(GStrv) words = g_strsplit(name, "__", -1);
    g_autofree char *dashed = g_strjoinv("-", words);
    return glob_has(glob, name) || glob_has(glob, dashed);
}
