/* kymo man */
#include "cli/core/verb.h"
#include "files/output.h"
#include "util/failure.h"

#include <errno.h>
#include <stdlib.h>

static const char *folder;

static const Option options[] = {
    {"output", 'o', "FOLDER", "Write every page to FOLDER, as kymo.1, kymo-record.1 and so on",
     parse_text, &folder},
    {NULL},
};

/* Adds text as lines of a page, in which no character is a request or an escape. */
static void put_text(GString *page, const char *text)
{
    for (const char *at = text; *at; at++) {
        if ((at == text || at[-1] == '\n') && *at == '.')
            g_string_append(page, "\\&");
        const char *escape = *at == '\\'   ? "\\e"
                             : *at == '-'  ? "\\-"
                             : *at == '\'' ? "\\(aq"
                                           : NULL;
        if (escape)
            g_string_append(page, escape);
        else
            g_string_append_c(page, *at);
    }
    if (!g_str_has_suffix(text, "\n"))
        g_string_append_c(page, '\n');
}

static void put_entry(GString *page, const char *term, const char *meaning)
{
    g_string_append(page, ".TP\n.B\n");
    put_text(page, term);
    put_text(page, meaning);
}

static void put_head(GString *page, const char *name, const char *summary, const char *usage)
{
    g_autofree char *title = g_ascii_strup(name, -1);
    g_autofree char *line = g_strconcat(name, " - ", summary, NULL);
    g_string_append_printf(page, ".TH %s 1 \"\" \"kymo " KYMO_VERSION "\"\n.SH NAME\n", title);
    put_text(page, line);
    g_string_append(page, ".SH SYNOPSIS\n");
    put_text(page, usage);
}

/* Help prints lists as a heading with a colon, and entries that may run on over indented lines. */
static void put_lists(GString *page, const Verb *verb)
{
    g_autofree char *text = NULL;
    FILE *out = open_memstream(&text, &(size_t){0});
    verb->print_lists(out);
    fclose(out);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        size_t indent = strspn(*line, " ");
        char *gap = strstr(*line + indent, "  ");
        if (!indent && g_str_has_suffix(*line, ":")) {
            g_autofree char *heading = g_ascii_strup(*line, (gssize)strlen(*line) - 1);
            g_string_append_printf(page, ".SH %s\n", heading);
        } else if (indent == 2 && gap) {
            *gap = '\0';
            put_entry(page, *line + indent, g_strchug(gap + 1));
        } else if (**line) {
            put_text(page, *line + indent);
        }
    }
}

static void put_verb(GString *page, const Verb *verb)
{
    g_autofree char *name = g_strconcat("kymo-", verb->name, NULL);
    g_autofree char *usage = g_strchomp(g_strjoin(" ", "kymo", verb->name, verb->synopsis, NULL));
    put_head(page, name, verb->summary, usage);
    g_string_append(page, ".SH OPTIONS\n");
    g_autoptr(GPtrArray) all = options_list(verb->options);
    for (guint i = 0; i < all->len; i++) {
        const Option *option = all->pdata[i];
        g_autofree char *term = option_usage(option);
        put_entry(page, term, option->help);
    }
    if (verb->print_lists)
        put_lists(page, verb);
    g_string_append(page, ".SH EXAMPLES\n.nf\n");
    put_text(page, verb->examples);
    g_string_append(page, ".fi\n.SH SEE ALSO\n.BR kymo (1)\n");
}

static void put_overview(GString *page)
{
    put_head(page, "kymo", KYMO_SUMMARY, KYMO_USAGE);
    g_string_append(page, ".SH VERBS\nEach has a page, such as\n.BR kymo\\-record (1).\n");
    for (const Verb *const *verb = all_verbs; *verb; verb++)
        put_entry(page, (*verb)->name, (*verb)->summary);
    g_string_append(page, ".SH EXIT STATUS\n");
    put_text(page, "0 for success, 1 for failure or a failed gate, and 2 for misuse.\n"
                   "A verb that runs a command exits with that command's status,\n"
                   "or with 125, 126 or 127 as env(1) does.");
    g_string_append(page, ".SH SEE ALSO\nThe manual is in share/doc/kymo.\n");
}

/* `verb` is NULL for the page of kymo itself. */
static char *page_of(const Verb *verb)
{
    GString *page = g_string_new(NULL);
    if (verb)
        put_verb(page, verb);
    else
        put_overview(page);
    return g_string_free(page, false);
}

static bool write_pages(GError **error)
{
    if (!destination_make_folder(folder))
        return fail(error, "cannot make %s: %s", folder, g_strerror(errno));
    for (const Verb *const *verb = all_verbs;; verb++) {
        g_autofree char *page = page_of(*verb);
        g_autofree char *path =
            g_strconcat(folder, *verb ? "/kymo-" : "/kymo", *verb ? (*verb)->name : "", ".1", NULL);
        Output *output = output_open(path, OUTPUT_PRODUCT, error);
        if (!output)
            return false;
        fputs(page, output_stream(output));
        if (!output_finish(output, true, error))
            return false;
        if (!*verb)
            return true;
    }
}

static int run(const Arguments *arguments, GError **error)
{
    if (arguments->count > !folder)
        return fail_as(error, FAILURE_MISUSE, "man takes one verb, or -o FOLDER and none");
    const Verb *verb = arguments->count ? verb_find(arguments->operands[0], error) : NULL;
    if (folder) {
        write_pages(error);
    } else if (verb || !arguments->count) {
        g_autofree char *page = page_of(verb);
        fputs(page, stdout);
    }
    return 0;
}

const Verb man_verb = {
    .name = "man",
    .summary = "Print a man page",
    .synopsis = "[VERB | -o FOLDER]",
    .options = options,
    .examples = "  kymo man record | man -l -\n",
    .run = run,
};
