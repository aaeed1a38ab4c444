/* The dump has ";; Function NAME (MANGLED, funcdef_no=…" and then lines like "  if (x <= 89)". */
#include "pgo/gcc/gcc_conditions.h"

#include "base/hash.h"

#include <stdio.h>

static NotedFunction *function_named_in(GHashTable *functions, char *heading)
{
    char *end = strstr(heading, ", funcdef_no=");
    char *start = end ? g_strrstr_len(heading, end - heading, " (") : NULL;
    if (!start)
        return NULL;
    *end = '\0';
    return g_hash_table_lookup(functions, start + strlen(" ("));
}

void notes_add_conditions(GcovNotes *notes, const char *dump_path)
{
    FILE *dump = fopen(dump_path, "re");
    if (!dump)
        return;
    g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < notes->functions->len; i++) {
        NotedFunction *noted = &g_array_index(notes->functions, NotedFunction, i);
        g_hash_table_insert(functions, (void *)noted->mangled, noted);
    }
    NotedFunction *function = NULL;
    g_autofree char *line = NULL;
    for (size_t room = 0; getline(&line, &room, dump) > 0;) {
        /* Operands are left out: they may be numbered by their place in the file. */
        char comparison[4];
        if (g_str_has_prefix(line, ";; Function "))
            function = function_named_in(functions, line);
        else if (function && sscanf(line, " if (%*s %3[<>=!]", comparison) == 1)
            function->checksum = hash_pair(function->checksum, g_str_hash(comparison));
    }
    fclose(dump);
}
