/* A triple is ARCHITECTURE[-VENDOR]-SYSTEM[-ENVIRONMENT], and the last two may end in a version.
 * SUSE, Red Hat and Amazon name no environment, which means glibc. */
#include "pgo/driver/target.h"

#include "util/failure.h"

#if defined(__x86_64__)
#define ARCHITECTURES "x86_64(_v\\d)?|amd64"
#else
#define ARCHITECTURES "aarch64|arm64"
#endif

#define OWN_TRIPLES "^(" ARCHITECTURES ")(-[^-]*)?-linux[\\d.]*(-gnu[\\d.]*|-unknown|-)?(-elf)?$"

bool target_check(const char *triple, GError **error)
{
    return (triple && g_regex_match_simple(OWN_TRIPLES, triple, G_REGEX_RAW, 0)) ||
           fail(error,
                "kymo cc --count builds only for this machine's architecture, with Linux and "
                "glibc, not for %s",
                triple ? triple : "a target that the compiler does not name");
}
