/* One pass over the text, which looks at what follows each name. */
#include "util/secrets/secret_fields.h"

#include "util/secrets/secret_names.h"

#define SPACES " \t\r\n"

/* The bytes from `start` up to `end`. It is empty where there is no secret. */
typedef struct Stretch {
    const char *start;
    const char *end;
} Stretch;

/* How the tokens of GitHub, GitLab, Slack, Stripe, OpenAI, AWS, Google and others begin, and a JWT. */
static const char *const token_starts[] = {
    "ghp_",     "gho_",     "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "sk_live_",
    "sk_test_", "rk_live_", "sk-",  "AKIA", "ASIA",        "AIza",   "hvs.",  "eyJ"};

size_t field_name_length(const char *text)
{
    size_t length = 0;
    while (g_ascii_isalnum(text[length]) || (text[length] && strchr("_.-", text[length])))
        length++;
    return length;
}

static bool is_quote(char byte)
{
    return byte == '"' || byte == '\'';
}

/* Returns the first of `stops` that no backslash escapes, or the end. */
static const char *skip_until(const char *at, const char *stops)
{
    for (; *at && !strchr(stops, *at); at++)
        at += at[0] == '\\' && at[1];
    return at;
}

static Stretch quoted_value(const char *quote)
{
    const char stops[] = {*quote == '{' ? '}' : *quote, '\0'};
    const char *end = skip_until(quote + 1, stops);
    /* SQL and ODBC escape a quote by doubling it. */
    while (*end && end[1] == *end && *end != '}')
        end = skip_until(end + 2, stops);
    return (Stretch){quote + 1, end};
}

static bool is_word(Stretch name, const char *word)
{
    size_t length = (size_t)(name.end - name.start);
    return length == strlen(word) && g_ascii_strncasecmp(name.start, word, length) == 0;
}

/* scheme://user:SECRET@host, scheme://TOKEN@host, and Go's user:SECRET@tcp(host). */
static Stretch in_address(Stretch name)
{
    if (*name.end != ':')
        return (Stretch){0};
    bool is_url = g_str_has_prefix(name.end, "://");
    const char *user = is_url ? name.end + strlen("://") : name.start;
    const char *colon = user + strcspn(user, ":/@[" SPACES);
    if (*colon == '@')
        return colon - user >= MIN_TOKEN_BYTES ? (Stretch){user, colon} : (Stretch){0};
    if (*colon != ':')
        return (Stretch){0};
    const char *after_port = colon + 1 + strspn(colon + 1, "0123456789");
    if (is_url && after_port > colon + 1 && strchr("/?,", *after_port))
        return (Stretch){0};
    /* A password may hold a slash or an at sign that should have been escaped. */
    const char *sign = memrchr(colon, '@', strcspn(colon, SPACES));
    bool has_host =
        sign && (is_url || g_str_has_prefix(sign, "@tcp(") || g_str_has_prefix(sign, "@unix("));
    return has_host ? (Stretch){colon + 1, sign} : (Stretch){0};
}

/* Bearer SECRET, IDENTIFIED BY 'SECRET' and PASSWORD 'SECRET'. */
static Stretch after_keyword(Stretch name)
{
    const char *value = name.end + strspn(name.end, " ");
    if (value == name.end)
        return (Stretch){0};
    if (is_word(name, "identified") && g_ascii_strncasecmp(value, "by ", strlen("by ")) == 0)
        value += strlen("by ");
    else if (is_word(name, "bearer"))
        return (Stretch){value, skip_until(value, "\"'" SPACES)};
    else if (!is_word(name, "password"))
        return (Stretch){0};
    return is_quote(*value) ? quoted_value(value) : (Stretch){0};
}

static Stretch known_token(Stretch name)
{
    size_t length = (size_t)(name.end - name.start);
    for (size_t i = 0; length >= MIN_TOKEN_BYTES && i < G_N_ELEMENTS(token_starts); i++)
        if (g_str_has_prefix(name.start, token_starts[i]))
            return name;
    return (Stretch){0};
}

/* What stands before a field tells what ends it. */
static const char *stops_of_field(const char *text, Stretch name, char separator)
{
    const char *before = name.start;
    while (before > text && before[-1] == ' ')
        before--;
    if (separator == ':')
        return is_quote(*name.end) ? ",}" : "\"'\r\n";
    if (before > text && before[-1] == ';')
        return ";";
    return name.start > text && strchr("?&#", name.start[-1]) ? "&\"'" SPACES : SPACES;
}

/* NAME=SECRET, "NAME": "SECRET" and Header-Name: SECRET. */
static Stretch in_field(const char *text, Stretch name)
{
    const char *separator = name.end + (is_quote(*name.end) || *name.end == ']');
    separator += strspn(separator, " ");
    bool is_first = name.start == text || strchr("=\"'", name.start[-1]);
    if (*separator == ':' ? strchr(":/", separator[1]) || (separator[1] != ' ' && !is_first)
                          : *separator != '=')
        return (Stretch){0};
    Secrecy secrecy = secrecy_of_name(name.start, (size_t)(name.end - name.start));
    if (secrecy == SECRECY_IF_OPAQUE && name.start > text && strchr("?&;", name.start[-1]))
        secrecy = SECRECY_LIKELY;
    if (secrecy == SECRECY_NONE)
        return (Stretch){0};
    const char *start = separator + 1;
    /* In a script, `NAME= command` gives no value. */
    if (*separator == ':' || separator[-1] == ' ')
        start += strspn(start, " ");
    if (g_str_has_prefix(start, SECRET_MASK) && strchr(";&|)" SPACES, start[strlen(SECRET_MASK)]))
        return (Stretch){0};
    Stretch value =
        is_quote(*start) || *start == '{'
            ? quoted_value(start)
            : (Stretch){start, skip_until(start, stops_of_field(text, name, *separator))};
    return is_secret_value(secrecy, value.start, (size_t)(value.end - value.start)) ? value
                                                                                    : (Stretch){0};
}

static Stretch find_secret(const char *text, Stretch name)
{
    Stretch secret = known_token(name);
    if (!secret.start)
        secret = in_address(name);
    if (!secret.start)
        secret = in_field(text, name);
    return secret.start ? secret : after_keyword(name);
}

void mask_secret_fields(GString *text)
{
    for (size_t at = 0; at < text->len;) {
        Stretch name = {text->str + at, text->str + at + field_name_length(text->str + at)};
        Stretch secret = name.end > name.start ? find_secret(text->str, name) : (Stretch){0};
        if (secret.end == secret.start) {
            at += MAX((size_t)(name.end - name.start), 1);
            continue;
        }
        gssize position = secret.start - text->str;
        g_string_erase(text, position, secret.end - secret.start);
        g_string_insert(text, position, SECRET_MASK);
        at = (size_t)position + strlen(SECRET_MASK);
    }
}
