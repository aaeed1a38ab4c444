/* Declares a verb's options, once, for both parsing and help. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct Option Option;

/* `text` is NULL if the option came without a value. */
typedef bool OptionParser(const Option *option, const char *text, GError **error);

struct Option {
    const char *name;
    char letter;            /* or 0 */
    const char *value_name; /* NULL if it takes none */
    const char *help;
    OptionParser *parse;
    void *target;
    double least; /* for numbers */
    double most;
    const char *const *choices; /* for parse_choice; ends with NULL */
    bool value_is_optional;     /* it is then given only as --name=value */
    /* In a row that has nothing else: returns the options that stand in its place. */
    const Option *(*more)(void);
};

OptionParser parse_flag;    /* bool */
OptionParser parse_text;    /* const char * */
OptionParser parse_texts;   /* GPtrArray *, made at the first of any number of uses */
OptionParser parse_integer; /* int */
OptionParser parse_percent; /* double; a % sign may follow */
OptionParser parse_choice;  /* int: the index of the choice */

typedef struct Arguments {
    char **operands; /* ends with NULL */
    int count;
    int count_before_dashes; /* the rest followed "--"; 0 with `stops_at_operand` */
    bool wants_help;
} Arguments;

/* `options` ends with one that has no name. With `stops_at_operand`, all that follows the first
 * operand is an operand too. `words` begins with the verb, and may be reordered. */
bool options_parse(const Option *options, bool stops_at_operand, int word_count, char **words,
                   Arguments *arguments, GError **error);

/* Returns a verb's options, and --help. */
GPtrArray *options_list(const Option *options);

/* Returns, say, "-o, --output FILE". */
char *option_usage(const Option *option);

void options_print_help(FILE *out, const Option *options);

/* Prints a line of help: a term, and what it means. */
void print_help_entry(FILE *out, const char *term, const char *meaning);
