/* Option parsing on getopt_long, with errors that name the option and suggest the nearest. */
#include "cli/core/options.h"

#include "ui/screen.h"
#include "util/failure.h"

#include <getopt.h>
#include <string.h>

enum { FIRST_LONG_CODE = 256, HELP_COLUMN = 26, HELP_WIDTH = 100 };

static const Option help_option = {"help", 'h', NULL, "Show this help"};

bool parse_flag(const Option *option, const char *text, GError **error)
{
    (void)text;
    (void)error;
    *(bool *)option->target = true;
    return true;
}

bool parse_text(const Option *option, const char *text, GError **error)
{
    *(const char **)option->target = text;
    return *text || fail_as(error, FAILURE_MISUSE, "--%s needs a value", option->name);
}

bool parse_texts(const Option *option, const char *text, GError **error)
{
    GPtrArray **texts = option->target;
    if (!*texts)
        *texts = g_ptr_array_new();
    g_ptr_array_add(*texts, (void *)text);
    return *text || fail_as(error, FAILURE_MISUSE, "--%s needs a value", option->name);
}

bool parse_integer(const Option *option, const char *text, GError **error)
{
    gint64 value;
    if (!g_ascii_string_to_signed(text, 10, (gint64)option->least, (gint64)option->most, &value,
                                  NULL))
        return fail_as(error, FAILURE_MISUSE,
                       "--%s takes a whole number from %.0f to %.0f, not '%s'", option->name,
                       option->least, option->most, text);
    *(int *)option->target = (int)value;
    return true;
}

static bool parse_real(const Option *option, const char *text, GError **error)
{
    char *end;
    double value = g_ascii_strtod(text, &end);
    if (end == text || *end || !(value >= option->least && value <= option->most))
        return fail_as(error, FAILURE_MISUSE, "--%s takes a number from %g to %g, not '%s'",
                       option->name, option->least, option->most, text);
    *(double *)option->target = value;
    return true;
}

bool parse_percent(const Option *option, const char *text, GError **error)
{
    g_autofree char *number = g_strndup(text, strlen(text) - g_str_has_suffix(text, "%"));
    return parse_real(option, number, error);
}

bool parse_choice(const Option *option, const char *text, GError **error)
{
    const char *const *choices = option->choices;
    const char *const *found = find_named(choices, g_strv_length((char **)choices), sizeof *choices,
                                          option->name, text, error);
    if (found)
        *(int *)option->target = (int)(found - choices);
    return found;
}

GPtrArray *options_list(const Option *options)
{
    GPtrArray *all = g_ptr_array_new();
    for (const Option *option = options; option && (option->name || option->more); option++) {
        if (option->name)
            g_ptr_array_add(all, (void *)option);
        for (const Option *other = option->more ? option->more() : NULL; other && other->name;
             other++)
            g_ptr_array_add(all, (void *)other);
    }
    g_ptr_array_add(all, (void *)&help_option);
    return all;
}

static bool fail_unknown_option(const GPtrArray *all, const char *word, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < all->len; i++)
        g_ptr_array_add(known, g_strconcat("--", ((const Option *)all->pdata[i])->name, NULL));
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    if (nearest_name(name, known))
        return fail_unknown(error, "option", name, known);
    if (!g_str_has_prefix(name, "--"))
        return fail_as(error, FAILURE_MISUSE, "unknown option '%s'; --help lists the options",
                       name);
    return fail_as(error, FAILURE_MISUSE,
                   "unknown option '%s'; the nearest is '%s', and --help lists them all", name,
                   most_alike_name(name, known));
}

/* Returns the option that getopt_long reports by this code, or NULL. */
static const Option *option_of(const GPtrArray *all, int code)
{
    for (guint i = 0; code && i < all->len; i++)
        if (code == FIRST_LONG_CODE + (int)i || code == ((const Option *)all->pdata[i])->letter)
            return all->pdata[i];
    return NULL;
}

/* `word` is the one in which getopt_long found the option. */
static bool take_option(const GPtrArray *all, int code, const char *word, Arguments *arguments,
                        GError **error)
{
    bool has_failed = code == '?' || code == ':';
    const Option *option = option_of(all, has_failed ? optopt : code);
    /* getopt_long takes abbreviations, which a later option with the same start would break. */
    if (!option || (word[1] == '-' && strcspn(word + 2, "=") != strlen(option->name)))
        return fail_unknown_option(all, word, error);
    if (has_failed)
        return fail_as(error, FAILURE_MISUSE, "--%s %s", option->name,
                       code == ':' ? "needs a value" : "takes no value");
    arguments->wants_help |= option == &help_option;
    return option == &help_option || option->parse(option, optarg, error);
}

bool options_parse(const Option *options, bool stops_at_operand, int word_count, char **words,
                   Arguments *arguments, GError **error)
{
    g_autoptr(GPtrArray) all = options_list(options);
    g_autofree struct option *longs = g_new0(struct option, all->len + 1);
    /* Either mark keeps the words in order; with '-', an operand comes back as code 1. */
    g_autoptr(GString) letters = g_string_new(stops_at_operand ? "+:" : "-:");
    for (guint i = 0; i < all->len; i++) {
        const Option *option = all->pdata[i];
        int value = option->value_is_optional ? optional_argument : option->value_name != NULL;
        longs[i] = (struct option){option->name, value, NULL, FIRST_LONG_CODE + (int)i};
        if (option->letter)
            g_string_append_printf(letters, "%c%.*s", option->letter, value, "::");
    }
    /* Operands are gathered at the front, over words that have been read. */
    *arguments = (Arguments){.operands = words};
    for (;;) {
        const char *word = words[optind];
        int code = getopt_long(word_count, words, letters->str, longs, NULL);
        if (code == -1)
            break;
        if (code == 1)
            words[arguments->count++] = optarg;
        else if (!take_option(all, code, word, arguments, error))
            return false;
    }
    arguments->count_before_dashes = arguments->count;
    while (optind < word_count)
        words[arguments->count++] = words[optind++];
    words[arguments->count] = NULL;
    return true;
}

void print_help_entry(FILE *out, const char *term, const char *meaning)
{
    Screen screen = screen_for(out);
    screen.width = screen.width ? MIN(screen.width, HELP_WIDTH) : HELP_WIDTH;
    g_autofree char *label = g_strdup_printf("  %-*s  ", HELP_COLUMN - 4, term);
    screen_paragraph(&screen, STYLE_PLAIN, label, meaning);
}

char *option_usage(const Option *option)
{
    GString *term = g_string_new(NULL);
    if (option->letter)
        g_string_append_printf(term, "-%c, ", option->letter);
    g_string_append_printf(term, "--%s", option->name);
    if (option->value_name)
        g_string_append_printf(term, option->value_is_optional ? "[=%s]" : " %s",
                               option->value_name);
    return g_string_free(term, false);
}

void options_print_help(FILE *out, const Option *options)
{
    g_autoptr(GPtrArray) all = options_list(options);
    for (guint i = 0; i < all->len; i++) {
        const Option *option = all->pdata[i];
        g_autofree char *term = option_usage(option);
        print_help_entry(out, term, option->help);
    }
}
