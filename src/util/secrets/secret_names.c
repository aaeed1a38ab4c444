/* Lists of words. A name is judged by its parts, so that "keyboard" and "tokens" are no secrets. */
#include "util/secrets/secret_names.h"

#include <glib.h>

enum { MAX_NAME_BYTES = 128, MAX_SMALL_DIGITS = 3, MIN_OPAQUE_BYTES = 16 };

/* These may end a longer part, as in PGPASSWORD. */
static const char *const secret_endings[] = {
    "password",  "passwd",    "passphrase", "passcode",    "secret",     "token",
    "apikey",    "accesskey", "secretkey",  "privatekey",  "credential", "credentials",
    "storepass", "keypass",   "sshpass",    "requirepass", "masterauth", "authorization"};

static const char likely_parts[] =
    " pass pwd pw passin passout auth bearer cookie creds jwt otp pat psk sig signature ";

/* A name that starts or ends with one of these is about a secret, and does not hold it. */
static const char harmless_starts[] =
    " no max min num ask use skip show prompt enable disable bos eos pad unk stop ";
static const char harmless_ends[] =
    " file files path dir folder stdin fd env name names id ids url uri endpoint limit count "
    "length "
    "len size type kind mode method format policy ttl timeout expiry prompt helper store command ";

static const char harmless_keys[] =
    " sort primary foreign partition cache public pub hot row group join index lookup map routing "
    "object s3 shard unique hash range order by meta escape prefix ";

static const char plain_values[] = " true false yes no on off none null auto basic ";

static const SecretOptions secret_options[] = {
    {" sh bash dash ash zsh ksh fish csh tcsh su runuser script flock ", .is_shell = true},
    {" mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlslap mariadb mariadb-dump "
     "mariadb-admin 7z 7za 7zz rar unrar ",
     .attached = "p"},
    {" sshpass mongo mongosh mongodump mongorestore mongoimport mongoexport cqlsh login ", "p",
     "p"},
    {" redis-cli redis-benchmark valkey-cli ", .separate = "a"},
    {" zip unzip sqlcmd bcp ipmitool mosquitto_pub mosquitto_sub ", "P", "P"},
    {" ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ", "w", "w"},
    {" openssl ", .separate = "kK"},
    {" curl ", .separate = "b", .logins = "uU"},
    {" http https xh ", .logins = "a"},
    {" ab ", .logins = "AP"},
    {" smbclient rpcclient ", .logins = "U"},
};

static bool is_listed(const char *list, const char *word, size_t length)
{
    for (const char *at = list + 1; *at; at = strchr(at, ' ') + 1)
        if (strcspn(at, " ") == length && g_ascii_strncasecmp(at, word, length) == 0)
            return true;
    return false;
}

static bool has_part(const char *list, const char *part)
{
    return is_listed(list, part, strlen(part));
}

static bool has_secret_ending(const char *part)
{
    for (size_t i = 0; i < G_N_ELEMENTS(secret_endings); i++)
        if (g_str_has_suffix(part, secret_endings[i]))
            return true;
    return false;
}

/* Splits at separators and where camelCase turns. Returns how many parts there are. */
static size_t split_name(const char *name, size_t length, char *text, const char **parts)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        if (!g_ascii_isalnum(name[i]))
            continue;
        if (!i || !g_ascii_isalnum(name[i - 1]) ||
            (g_ascii_islower(name[i - 1]) && g_ascii_isupper(name[i]))) {
            *text++ = '\0';
            parts[count++] = text;
        }
        *text++ = g_ascii_tolower(name[i]);
    }
    *text = '\0';
    /* PASSWORD2 and TOKEN_1 are judged without their numbers. */
    while (count && (!text[-1] || g_ascii_isdigit(text[-1]))) {
        count -= !text[-1];
        *--text = '\0';
    }
    return count;
}

Secrecy secrecy_of_name(const char *name, size_t length)
{
    if (length == strlen("PWD") && strncmp(name, "PWD", length) == 0)
        return SECRECY_IF_OPAQUE;
    size_t skipped = length > MAX_NAME_BYTES                 ? length - MAX_NAME_BYTES
                     : length > 2 && !strncmp(name, "-D", 2) ? 2
                                                             : 0;
    char text[2 * MAX_NAME_BYTES + 1];
    const char *parts[MAX_NAME_BYTES];
    size_t count = split_name(name + skipped, length - skipped, text, parts);
    if (!count || has_part(harmless_starts, parts[0]) || has_part(harmless_ends, parts[count - 1]))
        return SECRECY_NONE;
    const char *last = parts[count - 1];
    if (has_secret_ending(last))
        return SECRECY_CERTAIN;
    for (size_t i = 0; i + 1 < count; i++)
        if (has_secret_ending(parts[i]))
            return SECRECY_LIKELY;
    if (!g_str_equal(last, "key"))
        return has_part(likely_parts, last) ? SECRECY_LIKELY : SECRECY_NONE;
    if (count == 1)
        return SECRECY_IF_OPAQUE;
    return has_part(harmless_keys, parts[count - 2]) ? SECRECY_NONE : SECRECY_LIKELY;
}

static size_t count_digits(const char *value, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += g_ascii_isdigit(value[i]);
    return count;
}

bool is_secret_value(Secrecy secrecy, const char *value, size_t length)
{
    if (secrecy == SECRECY_NONE || !length || is_listed(plain_values, value, length))
        return false;
    if (secrecy == SECRECY_LIKELY)
        return length > MAX_SMALL_DIGITS || count_digits(value, length) < length;
    /* A dot or a leading slash tells of a key's file. */
    return secrecy == SECRECY_CERTAIN ||
           (length >= MIN_OPAQUE_BYTES && *value != '/' && !memchr(value, '.', length));
}

const SecretOptions *secret_options_of(const char *word)
{
    const char *name = strrchr(word, '/') ? strrchr(word, '/') + 1 : word;
    for (size_t i = 0; i < G_N_ELEMENTS(secret_options); i++)
        if (has_part(secret_options[i].programs, name))
            return &secret_options[i];
    return NULL;
}
