/* Lays the list of views out as an array, and finds a view by its name. */
#include "views/view_list.h"

#include "util/failure.h"

#define ADDRESS_OF(view) &(view),
const View *const all_views[] = {EACH_VIEW(ADDRESS_OF)};
const size_t view_count = G_N_ELEMENTS(all_views);

const View *view_find(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(all_views)];
    for (size_t i = 0; i < view_count; i++)
        names[i] = all_views[i]->name;
    const char *const *found = find_named(names, view_count, sizeof *names, "view", name, error);
    return found ? all_views[found - names] : NULL;
}
