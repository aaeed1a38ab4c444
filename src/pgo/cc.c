/* Learns which compiler the command runs, and hands it to that compiler's driver. */
#include "pgo/cc.h"

#include "files/replacement.h"
#include "pgo/clang/drive_clang.h"
#include "pgo/driver/verdict.h"
#include "pgo/gcc/drive_gcc.h"
#include "util/failure.h"

#include <errno.h>
#include <glib/gstdio.h>

/* A later compiler may change its IR or its notes in a way that gives wrong counts and no error. */
enum { OLDEST_CLANG = 13, NEWEST_CLANG = 23, OLDEST_GCC = 12, NEWEST_GCC = 16 };

typedef struct Compiler {
    char *plan; /* what it printed for -### */
    bool is_clang;
    int version; /* 0 if it is neither clang nor gcc */
} Compiler;

static void restore_variable(const char *name, const char *value)
{
    if (value)
        g_setenv(name, value, true);
    else
        g_unsetenv(name);
}

/* Both compilers answer -### with their version and the steps that they would run. */
static bool ask_compiler(const Build *build, guint word_count, Compiler *compiler, GError **error)
{
    g_autoptr(GPtrArray) command = command_new(build->request->command);
    g_ptr_array_set_size(command, (gint)word_count);
    int first_option = command_find_prefix(command, "-");
    g_ptr_array_insert(command, first_option > 0 ? first_option : -1, g_strdup("-###"));
    g_autofree char *log = build_path(build, "plan");
    g_autofree char *locale = g_strdup(g_getenv("LC_ALL"));
    g_autofree char *temporary = g_strdup(g_getenv("TMPDIR"));
    g_setenv("LC_ALL", "C", true);
    g_setenv("TMPDIR", build->folder, true);
    command_run(command, log, error);
    restore_variable("LC_ALL", locale);
    restore_variable("TMPDIR", temporary);
    g_clear_pointer(&compiler->plan, g_free);
    if (*error || !g_file_get_contents(log, &compiler->plan, NULL, error))
        return false;
    g_autoptr(GRegex) banner = g_regex_new("^(?:gcc|[^\"\\n]*(clang)) version (\\d+)",
                                           G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match(banner, compiler->plan, 0, &match)) {
        g_autofree char *clang = g_match_info_fetch(match, 1);
        g_autofree char *version = g_match_info_fetch(match, 2);
        compiler->is_clang = *clang;
        compiler->version = (int)g_ascii_strtoll(version, NULL, 10);
    }
    return true;
}

static bool check_version(const Compiler *compiler, const char *name, GError **error)
{
    bool is_too_new = compiler->version > (compiler->is_clang ? NEWEST_CLANG : NEWEST_GCC);
    if (!is_too_new && compiler->version >= (compiler->is_clang ? OLDEST_CLANG : OLDEST_GCC))
        return true;
    g_autofree char *kind =
        compiler->version
            ? g_strdup_printf("%s %d, ", compiler->is_clang ? "clang" : "gcc", compiler->version)
            : g_strdup("");
    return fail(
        error,
        "%s is %snot a compiler that kymo cc supports; %suse clang %d to %d, or gcc %d to %d", name,
        kind, is_too_new ? "upgrade kymo, or " : "", OLDEST_CLANG, NEWEST_CLANG, OLDEST_GCC,
        NEWEST_GCC);
}

/* Only a command that names every source of a program can show that a recording is of another.
 * A makefile may well build programs that were never run. */
static bool builds_whole_program(char **command)
{
    for (char **word = command + 1; *word; word++)
        if (g_regex_match_simple("^(@.*|-shared|-r|[^-].*\\.(o|lo|obj|a|so))$", *word, G_REGEX_RAW,
                                 0))
            return false;
    return !g_getenv("MAKELEVEL");
}

static int run_in_folder(Build *build, Compiler *compiler, GError **error)
{
    char **words = build->request->command;
    g_autoptr(GPtrArray) command = command_new(words);
    if (!ask_compiler(build, command->len, compiler, error))
        return 1;
    /* An option such as -dumpmachine is answered with no banner, and is no work for kymo. */
    bool has_work = compiler->version;
    int first_option = command_find_prefix(command, "-");
    if (!has_work && first_option > 0 && !ask_compiler(build, (guint)first_option, compiler, error))
        return 1;
    if (!check_version(compiler, words[0], error))
        return 1;
    if (!has_work || command_find(command, "-###") >= 0)
        return command_run(command, NULL, error);
    build->version = compiler->version;
    if (builds_whole_program(words))
        build_note_whole_program(build);
    if (!compiler->is_clang)
        return drive_gcc(build, compiler->plan, error);
#ifdef KYMO_HAS_LLVM
    return drive_clang(build, compiler->plan, error);
#else
    return !fail(error,
                 "cc cannot run %s, since this kymo was built without LLVM's headers; use gcc, or "
                 "install them (on Debian, llvm-dev) and build kymo again with -DKYMO_LLVM=ON",
                 words[0]);
#endif
}

static void remove_folder(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_unlink(path) != 0)
            remove_folder(path);
    }
    g_rmdir(folder);
}

/* The compiler writes its own output, by its own rules, but must not lose a recording by it. */
static bool check_output(char **command, GError **error)
{
    for (char **word = command; *word; word++) {
        const char *path = g_str_equal(*word, "-o")        ? word[1]
                           : g_str_has_prefix(*word, "-o") ? *word + 2
                                                           : NULL;
        g_autoptr(Destination) destination = path ? destination_find(path) : NULL;
        g_autofree char *cause = NULL;
        if (destination && !destination->is_stream &&
            replacement_check(destination, OUTPUT_PRODUCT, &cause) == RULING_REFUSED)
            return fail_as(error, FAILURE_MISUSE,
                           "will not write %s: %s; give the compiler another -o", path, cause);
    }
    return true;
}

char **cc_recording_paths(char **given)
{
    const char *inherited = g_getenv(GCC_PATHS_VARIABLE);
    return inherited ? g_strsplit(inherited, "\n", 0) : g_strdupv(given);
}

int cc_run(const BuildRequest *request, GError **error)
{
    if (!check_output(request->command, error))
        return 1;
    commands_relay_signals();
    g_autofree char *folder = g_strdup(g_getenv(GCC_STEP_VARIABLE));
    bool is_step = folder;
    g_unsetenv(GCC_STEP_VARIABLE);
    if (!is_step && !(folder = g_dir_make_tmp("kymo-cc-XXXXXX", NULL)))
        return !fail(error, "cannot make a folder in %s: %s; set TMPDIR", g_get_tmp_dir(),
                     g_strerror(errno));
    Build build = {request, folder};
    Compiler compiler = {0};
    int status = is_step ? run_gcc_step(&build, error) : run_in_folder(&build, &compiler, error);
    g_free(compiler.plan);
    g_clear_pointer(&build.profile, profile_free);
    if (!is_step)
        remove_folder(folder);
    commands_end_by_signal();
    return status;
}
