/* Finds the files that a build needs, and adds the counting library to a link. */
#include "pgo/driver/build.h"

char *build_path(const Build *build, const char *name)
{
    return g_build_filename(build->folder, name, NULL);
}

char *own_library_path(const char *name)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_canonicalize_filename("../../lib", program);
    return g_build_filename(folder, name, NULL);
}

bool is_final_link(const GPtrArray *link)
{
    return command_find(link, "-m") >= 0 && command_find(link, "-r") < 0 &&
           command_find(link, "--relocatable") < 0;
}

void add_counting_library(GPtrArray *link, const char *further_library)
{
    command_remove(link, "-s", 0);
    command_remove(link, "--strip-all", 0);
    /* It goes after all objects, and before the C library, which the driver names last. */
    guint at = link->len;
    for (guint i = 1; i < link->len; i++)
        at = g_str_equal(link->pdata[i], "-lc") ? i : at;
    g_ptr_array_insert(link, (gint)at, g_strdup(COUNTING_NEEDS));
    if (further_library)
        g_ptr_array_insert(link, (gint)at, g_strdup(further_library));
    g_ptr_array_insert(link, (gint)at, own_library_path(COUNTING_LIBRARY));
}
