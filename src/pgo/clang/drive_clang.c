/* Runs the steps that clang's driver has planned. Each that compiles becomes two: source to IR that
 * no pass has touched, and then, once kymo has changed it, that IR to what was asked for. So the
 * driver itself has read the options, and kymo need not know them. */
#include "pgo/clang/drive_clang.h"

#include "pgo/clang/annotate.h"
#include "pgo/clang/instrument.h"
#include "pgo/clang/samples.h"
#include "pgo/driver/depfile.h"
#include "pgo/driver/target.h"
#include "pgo/driver/verdict.h"

#include <glib/gstdio.h>

static const char *const actions[] = {"-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc", NULL};
static const char *const languages[] = {
    "c", "c++", "cpp-output", "c++-cpp-output", "objective-c", "objective-c++", NULL};

/* A step is a line of quoted words, and a word may hold a line break. Returns what follows it. */
static const char *parse_step(const char *at, GPtrArray *step)
{
    while (g_str_has_prefix(at, " \"")) {
        GString *word = g_string_new(NULL);
        for (at += 2; *at && *at != '"'; at++) {
            at += *at == '\\' && at[1];
            g_string_append_c(word, *at);
        }
        at += *at != '\0';
        g_ptr_array_add(step, g_string_free(word, false));
    }
    return at;
}

/* Returns the steps. The driver's own diagnostics go to `remarks`. */
static GPtrArray *parse_plan(const char *at, GString *remarks)
{
    GPtrArray *steps = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    while (*at) {
        if (g_str_has_prefix(at, " \"")) {
            g_ptr_array_add(steps, command_new(NULL));
            at = parse_step(at, steps->pdata[steps->len - 1]);
        }
        g_autofree char *line = g_strndup(at, strcspn(at, "\n"));
        at += strlen(line);
        at += *at != '\0';
        if (g_regex_match_simple("(warning|error|note): ", line, G_REGEX_RAW, 0))
            g_string_append_printf(remarks, "%s\n", line);
    }
    return steps;
}

/* Returns the index of the word that says what to emit, or -1 unless the step compiles source. */
static int find_action(const GPtrArray *step)
{
    const char *language = command_value(step, "-x");
    if (command_find(step, "-cc1") != 1 || !language || !g_strv_contains(languages, language))
        return -1;
    int last = -1;
    for (const char *const *action = actions; *action; action++)
        last = MAX(last, command_find(step, *action));
    return last;
}

static GPtrArray *copy_of(const GPtrArray *step)
{
    return g_ptr_array_copy((GPtrArray *)step, (GCopyFunc)(void (*)(void))g_strdup, NULL);
}

/* Sites are found by the names of blocks, and placed by line tables. */
static GPtrArray *front_half(const GPtrArray *step, const char *output, bool needs_lines)
{
    GPtrArray *front = copy_of(step);
    command_set_value(front, "-o", output);
    command_remove(front, "-discard-value-names", 0);
    command_remove(front, "-split-dwarf-output", 1);
    for (const char *const *action = actions; *action; action++)
        command_remove(front, *action, 0);
    command_add(front, "-emit-llvm-bc");
    command_add(front, "-disable-llvm-passes");
    if (needs_lines && command_find_prefix(front, "-debug-info-kind=") < 0) {
        command_add(front, "-debug-info-kind=line-tables-only");
        command_add(front, "-dwarf-version=4");
    }
    return front;
}

/* The input is the last word. */
static GPtrArray *back_half(const GPtrArray *step, const char *input)
{
    GPtrArray *back = copy_of(step);
    g_ptr_array_remove_index(back, back->len - 1);
    command_add(back, input);
    command_set_value(back, "-x", "ir");
    command_remove(back, "-dependency-file", 1);
    command_remove(back, "-serialize-diagnostic-file", 1);
    command_remove(back, "-v", 0);
    return back;
}

static bool change_module(const Build *build, const GPtrArray *step, LLVMModuleRef module,
                          Matching *matching, GError **error)
{
    if (!ir_check_known(module, error))
        return false;
    if (build->profile) {
        bool optimizes = command_find_prefix(step, "-O") >= 0 && command_find(step, "-O0") < 0;
        return annotate_module(module, build->profile, matching, build->version, optimizes, error);
    }
    g_autofree char *writer = own_library_path(COUNT_WRITER);
    InstrumentOptions options = {matching->unit, writer, build->request->counts_all,
                                 strstr(command_value(step, "-x"), "++")};
    return target_check(command_value(step, "-triple"), error) &&
           instrument_module(module, &options, error);
}

/* From IR, an error in inline assembly has lost its place, so the source is compiled again for it. */
static int run_back_half(const Build *build, const GPtrArray *step, const char *ir, GError **error)
{
    g_autoptr(GPtrArray) back = back_half(step, ir);
    if (g_strcmp0(command_value(step, "-o"), "-") == 0)
        return command_run(back, NULL, error);
    g_autofree char *log = build_path(build, "log");
    int status = command_run(back, log, error);
    if (status == 1 && !*error) {
        g_autoptr(GPtrArray) plain = copy_of(step);
        command_add(plain, "-w");
        int plain_status = command_run(plain, NULL, error);
        if (plain_status)
            return plain_status;
    }
    g_autofree char *remarks = NULL;
    if (g_file_get_contents(log, &remarks, NULL, NULL))
        fputs(remarks, stderr);
    return status;
}

static int compile(const Build *build, const GPtrArray *step, GError **error)
{
    bool uses_samples = build->request->recordings && !build->profile;
    g_autofree char *ir = build_path(build, "unit.bc");
    g_autofree char *samples = build_path(build, "unit.samples");
    g_autofree char *samples_option = g_strconcat("-fprofile-sample-use=", samples, NULL);
    g_autoptr(GPtrArray) whole = copy_of(step);
    if (uses_samples)
        g_ptr_array_insert(whole, 2, g_strdup(samples_option));
    g_autoptr(GPtrArray) front = front_half(whole, ir, !build->profile);
    int status = command_run(front, NULL, error);
    LLVMModuleRef module = status ? NULL : ir_read(ir, error);
    if (!module)
        return MAX(status, 1);
    g_autofree char *unit = g_canonicalize_filename(step->pdata[step->len - 1], NULL);
    g_autoptr(GPtrArray) changed = g_ptr_array_new_with_free_func(g_free);
    Matching matching = {unit, changed};
    bool is_ready =
        uses_samples
            ? samples_write(build->request->recordings, module, &matching, samples, error)
            : change_module(build, step, module, &matching, error) && ir_write(module, ir, error);
    llvm.LLVMDisposeModule(module);
    build_report(build, &matching);
    return is_ready ? run_back_half(build, whole, ir, error) : 1;
}

static int run_step(const Build *build, GPtrArray *step, GError **error)
{
    if (find_action(step) >= 0)
        return compile(build, step, error);
    if (is_final_link(step) && !build_check_program(build, error))
        return 1;
    if (is_final_link(step) && !build->request->recordings)
        add_counting_library(step, NULL);
    return command_run(step, NULL, error);
}

/* As the driver does, it goes on after a failure with the steps that do not depend on it. */
static int run_steps(const Build *build, const GPtrArray *steps, GError **error)
{
    int status = 0;
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    for (guint i = 0; i < steps->len && !*error; i++) {
        GPtrArray *step = steps->pdata[i];
        bool can_run = true;
        for (guint j = 0; j < missing->len; j++)
            can_run &= command_find(step, missing->pdata[j]) < 0;
        int own = can_run ? run_step(build, step, error) : 0;
        if (can_run && !own)
            own = !depfile_add_recordings(command_value(step, "-dependency-file"), build->request,
                                          error);
        status = status ? status : own;
        const char *output = command_value(step, "-o");
        if (!output || (can_run && !own))
            continue;
        g_ptr_array_add(missing, (void *)output);
        if (can_run && !*error && g_file_test(output, G_FILE_TEST_IS_REGULAR))
            g_unlink(output);
    }
    return status;
}

/* With nothing to compile the driver runs the command itself, which may be too long to spell out. */
static int pass_through(const Build *build, const GPtrArray *steps, GError **error)
{
    g_autoptr(GPtrArray) command = command_new(build->request->command);
    if (!build->request->recordings && steps->len && is_final_link(steps->pdata[steps->len - 1])) {
        command_remove(command, "-s", 0);
        command_remove(command, "-Wl,-s", 0);
        command_add(command, "-Xlinker");
        g_ptr_array_add(command, own_library_path(COUNTING_LIBRARY));
        command_add(command, COUNTING_NEEDS);
    }
    return command_run(command, NULL, error);
}

int drive_clang(Build *build, const char *plan, GError **error)
{
    g_autoptr(GString) remarks = g_string_new(NULL);
    g_autoptr(GPtrArray) steps = parse_plan(plan, remarks);
    const GPtrArray *first = NULL;
    for (guint i = steps->len; i-- > 0;)
        first = find_action(steps->pdata[i]) >= 0 ? steps->pdata[i] : first;
    if (!first || strstr(remarks->str, "error: "))
        return pass_through(build, steps, error);
    if (!build_load_profile(build, PHASE_CLANG_FRONT_END, true, error) ||
        !llvm_load(first->pdata[0], build->version, error))
        return 1;
    fputs(command_find(first, "-v") >= 0 ? plan : remarks->str, stderr);
    return run_steps(build, steps, error);
}
