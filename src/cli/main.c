/* Finds the verb, runs it, and turns its failure into a message and an exit status. */
#include "cli/core/child_status.h"
#include "cli/core/memory_guard.h"
#include "cli/core/verb.h"
#include "util/failure.h"
#include "util/printable.h"

#include <errno.h>
#include <locale.h>
#include <string.h>

static void print_overview(FILE *out)
{
    fputs("kymo " KYMO_SUMMARY ".\n\nUsage: " KYMO_USAGE "\n\nVerbs:\n", out);
    for (const Verb *const *verb = all_verbs; *verb; verb++)
        print_help_entry(out, (*verb)->name, (*verb)->summary);
    fputs("\nExamples:\n"
          "  kymo record -- ./my-program input.txt\n"
          "  kymo report\n\n"
          "'kymo VERB --help' has the options of each verb, and 'kymo --version' the version.\n",
          out);
}

static void print_help(const Verb *verb)
{
    printf("%s.\n\nUsage: kymo %s %s\n\nOptions:\n", verb->summary, verb->name, verb->synopsis);
    options_print_help(stdout, verb->options);
    if (verb->print_lists)
        verb->print_lists(stdout);
    printf("\nExamples:\n%s", verb->examples);
}

static int trouble_status(const Verb *verb)
{
    return verb && verb->trouble_status ? verb->trouble_status : STATUS_FAILURE;
}

static int status_of(const GError *error, const Verb *verb)
{
    if (!verb || !verb->runs_command || verb->fails_plainly)
        return error->code == FAILURE_MISUSE || error->code == FAILURE_EXPRESSION
                   ? STATUS_MISUSE
                   : trouble_status(verb);
    if (error->code == FAILURE_NOT_FOUND)
        return STATUS_NOT_FOUND;
    return error->code == FAILURE_NOT_EXECUTABLE ? STATUS_NOT_EXECUTABLE : STATUS_KYMO_FAILED;
}

static int dispatch(int count, char **words, const Verb **verb, GError **error)
{
    bool is_help = g_strv_contains((const char *[]){"help", "--help", "-h", NULL}, words[0]);
    if (strcmp(words[0], "--version") == 0) {
        puts("kymo " KYMO_VERSION);
        return 0;
    }
    if (is_help && count == 1) {
        print_overview(stdout);
        return 0;
    }
    Arguments arguments = {.wants_help = is_help};
    *verb = verb_find(words[is_help], error);
    if (!*verb || (!is_help && !options_parse((*verb)->options, (*verb)->runs_command, count, words,
                                              &arguments, error)))
        return 0;
    if (!(*verb)->runs_command || (*verb)->fails_plainly)
        memory_guard_begin(trouble_status(*verb));
    if (!arguments.wants_help)
        return (*verb)->run(&arguments, error);
    print_help(*verb);
    return 0;
}

int main(int argc, char **argv)
{
    /* Only the character set: numbers are written the same way everywhere. */
    setlocale(LC_CTYPE, "");
    setvbuf(stderr, NULL, _IOLBF, 0);
    if (argc < 2) {
        print_overview(stderr);
        return STATUS_MISUSE;
    }
    const Verb *verb = NULL;
    g_autoptr(GError) error = NULL;
    int status = dispatch(argc - 1, argv + 1, &verb, &error);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        fail(&error, "cannot write to standard output: %s", g_strerror(errno));
    if (!error)
        return status_for_exit(status);
    g_autofree char *message =
        error->code == FAILURE_EXPRESSION ? g_strdup(error->message) : printable(error->message);
    fprintf(stderr, "kymo: %s\n", message);
    return status ? status_for_exit(status) : status_of(error, verb);
}
