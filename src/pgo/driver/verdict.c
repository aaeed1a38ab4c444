/* Says whether the recordings fit what is being built. What the steps of one command have found is
 * kept as empty files in its folder, since gcc runs each step in a process of its own. */
#include "pgo/driver/verdict.h"

#include "util/failure.h"
#include "util/printable.h"

#include <stdio.h>

#define WHOLE_PROGRAM "whole-program"
#define SOME_KNOWN "some-known"
#define SOME_UNKNOWN "some-unknown"

/* The programs with which configure, CMake and Meson try a compiler out. */
#define TRIALS "/(conftest[^/]*|CMake\\w*(Id|ABI)\\.\\w+|(CMakeFiles|meson-private|Modules)/.*)$"

enum { MAX_NAMES_SHOWN = 20 };

static void note(const Build *build, const char *fact)
{
    g_autofree char *path = build_path(build, fact);
    g_file_set_contents_full(path, "", 0, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

static bool is_noted(const Build *build, const char *fact)
{
    g_autofree char *path = build_path(build, fact);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

void build_note_whole_program(const Build *build)
{
    note(build, WHOLE_PROGRAM);
}

/* For messages. Free it with g_free. */
static char *recordings_name(const Build *build)
{
    char **paths = build->request->paths;
    return g_strconcat(paths[0], paths[1] ? " and the rest" : "", NULL);
}

static void warn(const GString *text)
{
    g_autofree char *shown = printable(text->str);
    fprintf(stderr, "kymo: warning: %s\n", shown);
}

void build_report(const Build *build, const Matching *matching)
{
    if (!matching->has_functions || g_regex_match_simple(TRIALS, matching->unit, G_REGEX_RAW, 0))
        return;
    note(build, matching->is_known ? SOME_KNOWN : SOME_UNKNOWN);
    g_autofree char *name = recordings_name(build);
    const GPtrArray *changed = matching->changed;
    g_autoptr(GString) text = g_string_new(path_tail(matching->unit));
    if (changed->len) {
        g_string_append_printf(
            text, ": %s since %s, and so built without it: ",
            build->profile ? "changed in code or options" : "the file has changed", name);
        for (guint i = 0; i < MIN(changed->len, MAX_NAMES_SHOWN); i++)
            g_string_append_printf(text, "%s%s", i ? ", " : "", (const char *)changed->pdata[i]);
        if (changed->len > MAX_NAMES_SHOWN)
            g_string_append_printf(text, " and %u more", changed->len - MAX_NAMES_SHOWN);
        warn(text);
    } else if (!matching->is_known && build->profile) {
        g_string_append_printf(text,
                               ": %s has no counts for it; it is new, or that recording is of "
                               "another program",
                               name);
        warn(text);
    }
}

bool build_check_program(const Build *build, GError **error)
{
    if (!is_noted(build, WHOLE_PROGRAM) || !is_noted(build, SOME_UNKNOWN) ||
        is_noted(build, SOME_KNOWN))
        return true;
    g_autofree char *name = recordings_name(build);
    return fail(error,
                "%s: is a recording of another program, as it has none of these functions; "
                "record this one, built with 'kymo cc --count'",
                name);
}

bool build_load_profile(Build *build, CountPhase phase, bool takes_samples, GError **error)
{
    const BuildRequest *request = build->request;
    if (!request->recordings || build->profile ||
        (build->profile = profile_load(request->recordings, phase)))
        return true;
    g_autofree char *name = recordings_name(build);
    g_autoptr(CountProfile) other = profile_load(request->recordings, !phase);
    if (other)
        return fail(error, "%s: was counted with %s; rebuild with that compiler, or count again",
                    name, phase == PHASE_GCC_ARCS ? "clang" : "gcc");
    if (!samples_have_lines(request->recordings))
        return fail(error,
                    "%s: has no counts, and no CPU samples with source lines; " COUNTS_REMEDY
                    ", or record a build with -g",
                    name);
    return takes_samples || fail(error,
                                 "%s: has samples but no counts, and only clang can use "
                                 "those; " COUNTS_REMEDY,
                                 name);
}
