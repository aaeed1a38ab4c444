/* kymo completion */
#include "cli/core/verb.h"
#include "export/core/exporter.h"
#include "util/failure.h"
#include "views/view_list.h"

typedef struct Shell {
    const char *name;
    void (*print)(void);
} Shell;

/* Returns the values that an option can take, with spaces between them; or "" if they are many. */
static char *values_of(const Verb *verb, const Option *option)
{
    GString *values = g_string_new(NULL);
    for (const char *const *choice = option->choices; choice && *choice; choice++)
        g_string_append_printf(values, "%s ", *choice);
    for (size_t i = 0; g_str_equal(option->name, "view") && i < view_count; i++)
        g_string_append_printf(values, "%s ", all_views[i]->name);
    for (size_t i = 0; g_str_equal(option->name, "metric") && built_in_metrics()[i]; i++)
        g_string_append_printf(values, "%s ", built_in_metrics()[i]->name);
    bool names_format = verb == &export_verb && g_str_equal(option->name, "to");
    for (size_t i = 0; names_format && i < exporter_count; i++)
        g_string_append_printf(values, "%s ", all_exporters[i].name);
    return g_strchomp(g_string_free(values, false));
}

static bool takes_next_word(const Option *option)
{
    return option->value_name && !option->value_is_optional;
}

static void print_bash_verb(const Verb *verb)
{
    g_autoptr(GPtrArray) all = options_list(verb->options);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < all->len; i++) {
        const Option *option = all->pdata[i];
        g_string_append_printf(names, "%s--%s", i ? " " : "", option->name);
        if (!takes_next_word(option))
            continue;
        g_autofree char *values = values_of(verb, option);
        printf("    %s/--%s/*", verb->name, option->name);
        if (option->letter)
            printf(" | %s/-%c/*", verb->name, option->letter);
        printf(") words='%s' ;;\n", values);
    }
    printf("    %s/*/-*) words='%s' ;;\n", verb->name, names->str);
    if (verb->runs_command)
        printf("    %s/%s/* | %s/--/*) words=$(compgen -c -- \"$word\") ;;\n", verb->name,
               verb->name, verb->name);
}

static void print_bash(void)
{
    puts("# shellcheck shell=bash\n"
         "_kymo() {\n"
         "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
         "    # The = of --name=value is a word of its own.\n"
         "    [ \"$word\" != = ] || word=\n"
         "    [ \"$before\" != = ] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    case ${COMP_WORDS[1]}/$before/$word in");
    for (const Verb *const *verb = all_verbs; *verb; verb++)
        print_bash_verb(*verb);
    fputs("    esac\n    [ \"$COMP_CWORD\" != 1 ] || words='help", stdout);
    for (const Verb *const *verb = all_verbs; *verb; verb++)
        printf(" %s", (*verb)->name);
    puts("'\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
         "}\n"
         "complete -o default -F _kymo kymo");
}

/* Prints a word in quotes: `start`, the text with a backslash before each of `special`, and `end`. */
static void print_word(const char *start, const char *text, const char *special, const char *end)
{
    g_autoptr(GString) word = g_string_new(start);
    for (; *text; text++)
        g_string_append_printf(word, "%s%c", strchr(special, *text) ? "\\" : "", *text);
    g_autofree char *quoted = g_shell_quote(g_string_append(word, end)->str);
    printf(" %s", quoted);
}

static void print_zsh_option(const Verb *verb, const Option *option)
{
    g_autofree char *values = values_of(verb, option);
    g_autofree char *end = !takes_next_word(option) ? g_strdup("]")
                           : *values                ? g_strconcat("]:value:(", values, ")", NULL)
                                                    : g_strdup("]:value:_files");
    g_autofree char *name =
        g_strconcat("*--", option->name, takes_next_word(option) ? "=[" : "[", NULL);
    print_word(name, option->help, "[]:\\", end);
    if (option->letter)
        print_word((char[]){'-', option->letter, '[', '\0'}, option->help, "[]:\\", end);
    fputs(" \\\n   ", stdout);
}

static void print_zsh(void)
{
    fputs("#compdef kymo\nif ((CURRENT == 2)); then\n    local -a verbs=(", stdout);
    for (const Verb *const *verb = all_verbs; *verb; verb++) {
        g_autofree char *name = g_strconcat((*verb)->name, ":", NULL);
        print_word(name, (*verb)->summary, "", "");
    }
    puts(" )\n    _describe verb verbs\n    return\nfi\nshift words\n((CURRENT--))\n"
         "case $words[1] in");
    for (const Verb *const *verb = all_verbs; *verb; verb++) {
        printf("%s)\n    _arguments -S", (*verb)->name);
        g_autoptr(GPtrArray) all = options_list((*verb)->options);
        for (guint i = 0; i < all->len; i++)
            print_zsh_option(*verb, all->pdata[i]);
        puts((*verb)->runs_command ? " '*::command:_normal' ;;" : " '*:file:_files' ;;");
    }
    puts("esac");
}

static void print_fish(void)
{
    for (const Verb *const *verb = all_verbs; *verb; verb++) {
        printf("complete -c kymo -n __fish_use_subcommand -f -a %s -d", (*verb)->name);
        print_word("", (*verb)->summary, "\\", "");
        putchar('\n');
        g_autoptr(GPtrArray) all = options_list((*verb)->options);
        for (guint i = 0; i < all->len; i++) {
            const Option *option = all->pdata[i];
            g_autofree char *values = values_of(*verb, option);
            printf("complete -c kymo -n '__fish_seen_subcommand_from %s' -l %s", (*verb)->name,
                   option->name);
            if (option->letter)
                printf(" -s %c", option->letter);
            if (takes_next_word(option))
                printf(*values ? " -x -a '%s'" : " -r%s", values);
            fputs(" -d", stdout);
            print_word("", option->help, "\\", "");
            putchar('\n');
        }
    }
}

static int run(const Arguments *arguments, GError **error)
{
    static const Shell shells[] = {{"bash", print_bash}, {"zsh", print_zsh}, {"fish", print_fish}};
    if (arguments->count != 1)
        return fail_as(error, FAILURE_MISUSE, "completion takes one shell: bash, zsh or fish");
    const Shell *shell =
        find_named(WITH_COUNT(shells), sizeof *shells, "shell", arguments->operands[0], error);
    if (shell)
        shell->print();
    return 0;
}

const Verb completion_verb = {
    .name = "completion",
    .summary = "Print the script that completes kymo's commands in a shell",
    .synopsis = "bash | zsh | fish",
    .examples = "  source <(kymo completion bash)\n",
    .run = run,
};
