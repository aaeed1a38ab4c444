/* An expression, as --where and as --by, on a kept recording. */
#include "fuzz.h"

#include "format/merged.h"
#include "tables/cpu.h"
#include "views/view_list.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(Formula) formula = text ? formula_parse("--by", text, true, NULL) : NULL;
    if (!formula)
        return 0;
    g_autoptr(GPtrArray) recordings = merged_open(RECORDINGS "/format-1-cpu.kymo", NULL, NULL);
    g_autoptr(Filter) filter = filter_new();
    ViewRequest request = {{recordings, &cpu_metric, filter}};
    if (filter_add(filter, "--where", text, NULL)) {
        G_GNUC_UNUSED g_autoptr(Result) selected = view_run(&functions_view, &request, NULL);
    }
    request = (ViewRequest){{recordings, &cpu_metric}, .by = text};
    G_GNUC_UNUSED g_autoptr(Result) groups = view_run(&groups_view, &request, NULL);
    return 0;
}
