/* Splits a line as a shell would, and judges each word by itself and by the words before it. */
#include "util/secrets/command_line.h"

#include "util/secrets/secret_fields.h"
#include "util/secrets/secret_names.h"

#define SPACES " \t\n"
#define OPERATORS ";&|()<>`"
#define SPECIAL SPACES OPERATORS "\"'\\$[]{}*?!#~"

/* Scripts within scripts. Past this depth a whole word is masked, rather than read. */
enum { MAX_DEPTH = 8 };

/* What the words so far say of the next one. */
typedef struct Context {
    const SecretOptions *program; /* or NULL */
    Secrecy secrecy;
    bool is_login;
    bool is_script;
} Context;

static void mask_line(GString *line, bool is_script, int depth);

static void append_quoted(GString *line, const char *word, bool is_plain)
{
    g_autofree char *quoted = is_plain ? NULL : g_shell_quote(word);
    g_string_append(line, is_plain ? word : quoted);
}

char *quote_command(char *const *words)
{
    GString *line = g_string_new(NULL);
    for (char *const *word = words; *word; word++)
        append_quoted(g_string_append(line, word == words ? "" : " "), *word,
                      **word && !strpbrk(*word, SPECIAL));
    return g_string_free(line, false);
}

/* Takes the quotes off the word at `at`, and returns its end. g_shell_parse_argv would not tell
 * where a word was, and fails on a line that was cut. */
static const char *read_word(const char *at, const char *stops, GString *word)
{
    g_string_truncate(word, 0);
    for (char quote = 0; *at && (quote || !strchr(stops, *at)); at++) {
        if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
            g_string_append_c(word, *++at);
        else
            g_string_append_c(word, *at);
    }
    return at;
}

static bool mask_from(GString *word, size_t start)
{
    if (start < word->len)
        g_string_append(g_string_truncate(word, start), SECRET_MASK);
    return true;
}

static bool mask_login(GString *word, size_t start)
{
    const char *separator = strpbrk(word->str + start, ":%");
    return separator && mask_from(word, (size_t)(separator + 1 - word->str));
}

static bool is_among(const char *letters, char letter)
{
    return letters && letter && strchr(letters, letter);
}

static bool is_login_option(const char *word, size_t length)
{
    return (length == strlen("--user") && g_str_has_prefix(word, "--user")) ||
           (length == strlen("--proxy-user") && g_str_has_prefix(word, "--proxy-user"));
}

/* After `psql --password`, -h is the next option. A secret may begin with a dash too. */
static bool is_option(const char *word)
{
    return word[0] == '-' && (word[1] == '-' || strlen(word) <= 2);
}

/* Masks a word that is a secret from some place to its end. Returns whether it was. */
static bool mask_whole(GString *word, const Context *context)
{
    const char *text = word->str;
    if (!is_option(text) && is_secret_value(context->secrecy, text, word->len))
        return mask_from(word, 0);
    if (context->is_login)
        return mask_login(word, 0);
    const SecretOptions *program = context->program ? context->program : &(SecretOptions){0};
    if (text[0] == '-' && is_among(program->attached, text[1]))
        return mask_from(word, 2);
    if (text[0] == '-' && is_among(program->logins, text[1]))
        return mask_login(word, 2);
    /* In --env=TOKEN=SECRET, the second name counts. */
    for (size_t at = 0, length;
         (length = field_name_length(text + at)) && text[at + length] == '=';) {
        const char *name = text + at;
        at += length + 1;
        if (program->logins && is_login_option(name, length))
            return mask_login(word, at);
        if (is_secret_value(secrecy_of_name(name, length), text + at, word->len - at))
            return mask_from(word, at);
    }
    return false;
}

static void mask_word(GString *word, const Context *context, int depth)
{
    if (depth == MAX_DEPTH) {
        mask_from(word, 0);
    } else if (context->is_script) {
        mask_line(word, true, depth + 1);
        mask_secret_fields(word);
    } else if (!mask_whole(word, context)) {
        mask_secret_fields(word);
        if (strpbrk(word->str, SPACES))
            mask_line(word, false, depth + 1);
    }
}

/* A name with no dash, as in `aws configure set aws_secret_access_key SECRET`, must be more than
 * a word that could be a file's name or a pattern. */
static Secrecy secrecy_after(const char *word, size_t length)
{
    if (g_ascii_strcasecmp(word, "bearer") == 0)
        return SECRECY_LIKELY;
    bool is_name = field_name_length(word) == length &&
                   (*word == '-' || (strchr(word, '_') && !strchr(word, '.')) ||
                    g_ascii_strcasecmp(word, "requirepass") == 0);
    return is_name ? secrecy_of_name(word, length) : SECRECY_NONE;
}

static Context context_after(const GString *word, const Context *before)
{
    const char *text = word->str;
    const SecretOptions *program = secret_options_of(text);
    Context context = {program ? program : before->program, secrecy_after(text, word->len)};
    program = before->program;
    if (!program || text[0] != '-')
        return context;
    /* The last of a cluster of short options, as in `sh -ec` and `curl -su`. */
    bool is_cluster = strspn(text + 1, G_CSET_a_2_z G_CSET_A_2_Z) == word->len - 1;
    char letter = is_cluster ? text[word->len - 1] : '\0';
    if (word->len == 2 && is_among(program->separate, letter))
        context.secrecy = SECRECY_CERTAIN;
    context.is_login =
        is_among(program->logins, letter) || (program->logins && is_login_option(text, word->len));
    context.is_script = program->is_shell && letter == 'c';
    return context;
}

static void append_masked(GString *line, const GString *word)
{
    g_autoptr(GString) rest = g_string_new(word->str);
    g_string_replace(rest, SECRET_MASK, "", 0);
    append_quoted(line, word->str, !strpbrk(rest->str, SPECIAL));
}

static void mask_line(GString *line, bool is_script, int depth)
{
    const char *stops = is_script ? SPACES OPERATORS : SPACES;
    g_autofree char *text = g_strdup(line->str);
    g_autoptr(GString) word = g_string_new(NULL);
    g_autoptr(GString) masked = g_string_new(NULL);
    g_string_truncate(line, 0);
    Context context = {0};
    for (const char *at = text; *at;) {
        if (strchr(stops, *at) || g_str_has_prefix(at, "\\\n")) {
            if (strchr(OPERATORS, *at) || (is_script && *at == '\n'))
                context = (Context){0};
            gssize size = *at == '\\' ? 2 : 1;
            g_string_append_len(line, at, size);
            at += size;
            continue;
        }
        const char *end = read_word(at, stops, word);
        g_string_assign(masked, word->str);
        mask_word(masked, &context, depth);
        if (g_string_equal(masked, word))
            g_string_append_len(line, at, end - at);
        else
            append_masked(line, masked);
        context = context_after(word, &context);
        at = end;
    }
}

char *mask_secrets(const char *line)
{
    GString *masked = g_string_new(line);
    /* Most names of threads are one short word, and some programs start thousands a second. */
    if (field_name_length(line) < masked->len || masked->len >= MIN_TOKEN_BYTES)
        mask_line(masked, false, 0);
    return g_string_free(masked, false);
}
