/* Has gcc's driver run each of its steps through kymo, by -wrapper, and changes two of them: the
 * compiler proper and the linker. */
#include "pgo/gcc/drive_gcc.h"

#include "files/output.h"
#include "pgo/area/count_area.h"
#include "pgo/driver/depfile.h"
#include "pgo/driver/target.h"
#include "pgo/driver/unit_text.h"
#include "pgo/driver/verdict.h"
#include "pgo/gcc/gcc_conditions.h"
#include "util/failure.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

/* Calls that are inlined early would be missing from the counts of entries. */
#define IN_BOTH_PHASES "-fno-early-inlining"

static bool check_target(const char *plan, GError **error)
{
    g_autoptr(GRegex) line = g_regex_new("^Target: (.*)", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *triple =
        g_regex_match(line, plan, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    return target_check(triple, error);
}

int drive_gcc(Build *build, const char *plan, GError **error)
{
    if (!build->request->recordings && !check_target(plan, error))
        return 1;
    if (!build_load_profile(build, PHASE_GCC_ARCS, false, error))
        return 1;
    /* A comma ends a word of -wrapper, so the paths of recordings go in a variable. */
    const BuildRequest *request = build->request;
    g_autofree char *paths = request->paths ? g_strjoinv("\n", request->paths) : NULL;
    if (paths)
        g_setenv(GCC_PATHS_VARIABLE, paths, true);
    const char *mode = paths ? "--use=-" : request->counts_all ? "--count=all" : "--count";
    g_autoptr(GPtrArray) command = command_new(build->request->command);
    command_remove(command, "-pipe", 0);
    command_add(command, "-wrapper");
    g_ptr_array_add(command, g_strdup_printf("/proc/%d/exe,cc,%s", getpid(), mode));
    g_setenv(GCC_STEP_VARIABLE, build->folder, true);
    return command_run(command, NULL, error);
}

static void add_all(GPtrArray *command, const char *const *words)
{
    for (; *words; words++)
        command_add(command, *words);
}

/* Compiles with gcc's arc counters, to `assembly`. Returns NULL unless `*status` is 0. */
static GcovNotes *compile_counted(const Build *build, const char *assembly, const char *log,
                                  int *status, GError **error)
{
    g_autofree char *path = build_path(build, "unit.gcno");
    g_autofree char *option = g_strconcat("-fprofile-note=", path, NULL);
    g_autofree char *dump = build_path(build, "unit.cfg");
    g_autofree char *dump_option = g_strconcat(GCC_DUMP_OPTION, dump, NULL);
    g_autoptr(GPtrArray) step = command_new(build->request->command);
    command_set_value(step, "-o", assembly);
    /* The plan is appended to the assembly, which link-time optimization would throw away. */
    add_all(step, (const char *[]){"-fprofile-arcs", "-ftest-coverage", "-fprofile-info-section",
                                   option, dump_option, IN_BOTH_PHASES, "-fno-lto", NULL});
    if (command_find(step, "-D_REENTRANT") >= 0 &&
        command_find_prefix(step, "-fprofile-update") < 0)
        command_add(step, "-fprofile-update=prefer-atomic");
    *status = command_run(step, log, error);
    GcovNotes *notes = *status ? NULL : notes_read(path, error);
    if (notes)
        notes_add_conditions(notes, dump);
    return notes;
}

/* The input is the one word that is a file, has no dash, and is no option's value. */
static char *find_unit(const GPtrArray *step)
{
    const char *base = command_value(step, "-dumpbase");
    const char *extension = command_value(step, "-dumpbase-ext");
    for (guint i = 1; i < step->len; i++) {
        const char *word = step->pdata[i];
        if (word != base && word != extension &&
            g_str_has_suffix(word, extension ? extension : "") &&
            !g_str_has_prefix(step->pdata[i - 1], "-M") &&
            !g_str_equal(step->pdata[i - 1], "-include") &&
            g_file_test(word, G_FILE_TEST_IS_REGULAR))
            return g_canonicalize_filename(word, NULL);
    }
    return g_canonicalize_filename(base ? base : "-", NULL);
}

static bool write_assembly(const char *path, const char *own, const char *added, GError **error)
{
    Output *output = output_open(path, OUTPUT_PRODUCT, error);
    if (!output)
        return false;
    fputs(own, output_stream(output));
    fputs(added, output_stream(output));
    return output_finish(output, true, error);
}

static int count_unit(const Build *build, const GPtrArray *step, const char *unit, GError **error)
{
    if (command_find(step, "-m32") >= 0 || command_find(step, "-mx32") >= 0)
        return !fail(error, "kymo cc --count builds only for this machine's own architecture");
    g_autofree char *path = build_path(build, "unit.s");
    g_autofree char *assembly = NULL;
    int status;
    g_autoptr(GcovNotes) notes = compile_counted(build, path, NULL, &status, error);
    if (!notes || !g_file_get_contents(path, &assembly, NULL, error))
        return MAX(status, 1);
    g_autoptr(CountPlan) plan = plan_new(unit, PHASE_GCC_ARCS, true);
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(GcovFunction));
    notes_plan(notes, build->request->counts_all, plan, places);
    g_autofree char *writer = own_library_path(COUNT_WRITER);
    g_autofree char *added =
        strstr(assembly, "\n.LPBX0:") ? unit_text_for_gcc(plan, writer, places) : g_strdup("");
    return !write_assembly(command_value(step, "-o"), assembly, added, error);
}

/* Returns where gcc looks under -fprofile-use=FOLDER. It goes by the name of its side outputs, and
 * flattens a relative one. */
static char *data_path(const Build *build, const GPtrArray *step)
{
    const char *folder = command_value(step, "-dumpdir");
    const char *base = command_value(step, "-dumpbase");
    const char *extension = command_value(step, "-dumpbase-ext");
    g_autofree char *name = g_strconcat(folder ? folder : "", base, NULL);
    if (extension && g_str_has_suffix(name, extension))
        name[strlen(name) - strlen(extension)] = '\0';
    g_auto(GStrv) parts = g_strsplit(name, "/", 0);
    for (char **part = parts; *part && *name != '/'; part++)
        if (g_str_equal(*part, ".."))
            g_strlcpy(*part, "^", sizeof "^");
    g_autofree char *flat = g_strjoinv(*name == '/' ? "/" : "#", parts);
    char *path = g_strconcat(build->folder, "/", flat, ".gcda", NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0700);
    return path;
}

/* gcc ties counts to lines and paths. Compiling once for its notes gives those of the present source. */
static int use_counts(Build *build, GPtrArray *step, const char *unit, GError **error)
{
    if (!build_load_profile(build, PHASE_GCC_ARCS, false, error))
        return 1;
    g_autofree char *log = build_path(build, "log");
    g_autofree char *data = data_path(build, step);
    int status;
    g_autoptr(GcovNotes) notes = compile_counted(build, "/dev/null", log, &status, error);
    g_autoptr(GPtrArray) changed = g_ptr_array_new_with_free_func(g_free);
    Matching matching = {unit, changed};
    if (*error || (notes && !notes_write_data(notes, build->profile, &matching, data, error)))
        return 1;
    build_report(build, &matching);
    g_autofree char *option = g_strconcat("-fprofile-use=", build->folder, NULL);
    g_autofree char *here = g_get_current_dir();
    g_autofree char *prefix = g_strconcat("-fprofile-prefix-path=", here, NULL);
    if (matching.is_known)
        add_all(step, (const char *[]){option, prefix, "-fno-profile-values", "-fno-vpt",
                                       "-fprofile-correction", IN_BOTH_PHASES,
                                       "-Wno-missing-profile", "-Wno-coverage-mismatch", NULL});
    return command_run(step, NULL, error);
}

static bool compiles(const GPtrArray *step)
{
    if (command_find(step, "-E") >= 0 || command_find(step, "-fsyntax-only") >= 0 ||
        command_find_prefix(step, "--output-pch") >= 0 || command_find_prefix(step, "--help") >= 0)
        return false;
    const char *tool = path_tail(step->pdata[0]);
    return (g_str_equal(tool, "cc1") || g_str_equal(tool, "cc1plus")) && command_value(step, "-o");
}

/* The driver gives -MD and -MMD a file, and a later option overrules an earlier one. */
static const char *find_depfile(const GPtrArray *step)
{
    const char *path = NULL;
    bool is_wanted = false;
    for (guint i = 1; i + 1 < step->len; i++) {
        const char *word = step->pdata[i];
        bool asks = g_str_equal(word, "-MD") || g_str_equal(word, "-MMD");
        is_wanted |= asks;
        if (asks || g_str_equal(word, "-MF"))
            path = step->pdata[++i];
    }
    return is_wanted ? path : NULL;
}

static int run_step(Build *build, GPtrArray *step, GError **error)
{
    bool counts = !build->request->recordings;
    if (compiles(step)) {
        g_autofree char *unit = find_unit(step);
        return counts ? count_unit(build, step, unit, error) : use_counts(build, step, unit, error);
    }
    if (is_final_link(step) && !build_check_program(build, error))
        return 1;
    if (is_final_link(step) && counts)
        add_counting_library(step, "-lgcov");
    return command_run(step, NULL, error);
}

int run_gcc_step(Build *build, GError **error)
{
    g_autoptr(GPtrArray) step = command_new(build->request->command);
    int status = run_step(build, step, error);
    return status ? status : !depfile_add_recordings(find_depfile(step), build->request, error);
}
