/* Which options, variables and fields hold secrets, going by their names. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum Secrecy {
    SECRECY_NONE,
    SECRECY_IF_OPAQUE, /* "key": a secret only if the value looks like one */
    SECRECY_LIKELY,    /* "pass" or "auth", which also take such values as 2 and none */
    SECRECY_CERTAIN,   /* "password" */
} Secrecy;

/* `name` may have dashes before it, and any case and separators: --apiKey, DB_PASSWORD. */
Secrecy secrecy_of_name(const char *name, size_t length);

bool is_secret_value(Secrecy secrecy, const char *value, size_t length);

/* The short options by which a well-known program takes a secret, as letters. */
typedef struct SecretOptions {
    const char *programs; /* with a space before and after each */
    const char *attached; /* -pSECRET */
    const char *separate; /* -p SECRET */
    const char *logins;   /* -u NAME:SECRET */
    bool is_shell;        /* -c is followed by a script */
} SecretOptions;

/* Returns NULL unless the word is the name or path of such a program. */
const SecretOptions *secret_options_of(const char *word);
