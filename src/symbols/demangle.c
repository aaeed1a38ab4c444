/* Demangling through libiberty, with bounds on what a hostile name can cost. */
#include "symbols/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

enum { MAX_MANGLED_BYTES = 1 << 16, MAX_DEMANGLED_BYTES = 1 << 17 };

typedef struct DemangledText {
    GString *text;
    jmp_buf too_long;
} DemangledText;

static void cut_suffixes(char *name)
{
    static const char *const suffixes[] = {".cold",      ".part.",      ".isra.", ".constprop.",
                                           ".lto_priv.", ".localalias", ".llvm.", ".__uniq."};
    name[strcspn(name, "@")] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        char *found = strstr(name, suffixes[i]);
        if (!found || found == name)
            continue;
        const char *end = found + strlen(suffixes[i]);
        if (*end == '\0' || *end == '.' || (end[-1] == '.' && !g_ascii_islower(*end)))
            *found = '\0';
    }
}

/* Back references let a short name expand without end. The callback forms of the demanglers keep
 * their state on the stack, so that it is safe to jump out of them. */
static void append(const char *piece, size_t size, void *context)
{
    DemangledText *output = context;
    g_string_append_len(output->text, piece, (gssize)size);
    if (output->text->len > MAX_DEMANGLED_BYTES)
        longjmp(output->too_long, 1);
}

/* gfortran calls a module's procedure __MODULE_MOD_NAME. Both names are in lower case. */
static bool demangle_fortran(const char *name, GString *text)
{
    const char *mark = strstr(name, "_MOD_");
    if (!mark || !g_str_has_prefix(name, "__") || !g_ascii_islower(name[2]))
        return false;
    g_string_printf(text, "%.*s::%s", (int)(mark - name - 2), name + 2, mark + strlen("_MOD_"));
    return true;
}

static bool run_demanglers(const char *name, DemangledText *output)
{
    if (setjmp(output->too_long))
        return true;
    if (demangle_fortran(name, output->text))
        return true;
    /* Rust's older names are also valid C++ names, so Rust goes first. */
    if (rust_demangle_callback(name, DMGL_NO_OPTS, append, output))
        return true;
    g_string_truncate(output->text, 0);
    /* Without DMGL_NO_RECURSE_LIMIT, libiberty refuses any name of over 1,024 bytes. */
    int options = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT;
    return cplus_demangle_v3_callback(name, options, append, output);
}

char *demangle(const char *name)
{
    g_autofree char *bare = g_strdup(name);
    cut_suffixes(bare);
    DemangledText output = {g_string_new(NULL)};
    if (bare[0] != '_' || strlen(bare) > MAX_MANGLED_BYTES || !run_demanglers(bare, &output))
        g_string_assign(output.text, *bare ? bare : name);
    return g_string_free(output.text, false);
}
