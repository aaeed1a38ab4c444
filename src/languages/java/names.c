/* Converts the JVM's modified UTF-8, and its signatures of classes. */
#include "languages/java/names.h"

#include <stdint.h>
#include <string.h>

enum { SURROGATE_BYTES = 3, PAIR_BYTES = 6 };

/* Returns the ten bits of a surrogate whose second byte is of this kind, or -1. */
static int surrogate_at(const uint8_t *at, uint8_t kind)
{
    return at[0] == 0xed && (at[1] & 0xf0) == kind && at[2] ? (at[1] & 0xf) << 6 | (at[2] & 0x3f)
                                                            : -1;
}

char *java_text_to_utf8(char *text)
{
    uint8_t *out = (uint8_t *)text;
    for (const uint8_t *at = out; *at;) {
        int high = surrogate_at(at, 0xa0);
        int low = high < 0 ? -1 : surrogate_at(at + SURROGATE_BYTES, 0xb0);
        if (low < 0) {
            *out++ = *at++;
            continue;
        }
        int point = 0x10000 + (high << 10 | low);
        *out++ = (uint8_t)(0xf0 | point >> 18);
        for (int shift = 12; shift >= 0; shift -= 6)
            *out++ = (uint8_t)(0x80 | (point >> shift & 0x3f));
        at += PAIR_BYTES;
    }
    *out = '\0';
    return text;
}

char *java_class_name(char *signature)
{
    if (*signature == 'L')
        memmove(signature, signature + 1, strlen(signature));
    char *name = java_text_to_utf8(signature);
    /* A hidden class, such as a lambda's, ends in a dot and an address that no two runs share. */
    name[strcspn(name, ".;")] = '\0';
    char *lambda = strstr(name, "$$Lambda$");
    if (lambda)
        lambda[strlen("$$Lambda")] = '\0';
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    return name;
}
