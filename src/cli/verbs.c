/* The list of verbs. */
#include "cli/core/verb.h"
#include "util/failure.h"

const Verb *const all_verbs[] = {
    &record_verb, &report_verb, &explain_verb, &view_verb,   &browse_verb,     &watch_verb,
    &diff_verb,   &sql_verb,    &info_verb,    &schema_verb, &merge_verb,      &export_verb,
    &import_verb, &cc_verb,     &doctor_verb,  &man_verb,    &completion_verb, NULL,
};

const Verb *verb_find(const char *name, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const Verb *const *verb = all_verbs; *verb; verb++) {
        if (g_str_equal((*verb)->name, name))
            return *verb;
        g_ptr_array_add(known, (void *)(*verb)->name);
    }
    fail_unknown(error, "verb", name, known);
    return NULL;
}
