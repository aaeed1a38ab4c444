/* Renders what the kernel and libpfm4 offer as a table. */
#include "cli/record/counter_list.h"

#include "record/counters/counters.h"
#include "ui/screen.h"
#include "ui/text_table.h"

bool print_counters(GError **error)
{
    static const ResultColumn columns[] = {
        {"counter", CELL_TEXT}, {"unit", CELL_TEXT}, {"counts", CELL_TEXT, .look = LOOK_MINOR}};
    g_autoptr(GArray) names = counters_available(error);
    if (!names)
        return false;
    g_autoptr(Result) result = result_new(WITH_COUNT(columns));
    for (guint i = 0; i < names->len; i++) {
        const CounterName *name = &g_array_index(names, CounterName, i);
        result_add_row(
            result, (Cell[]){cell_text(name->name), cell_text(name->unit), cell_text(name->doc)});
    }
    Screen screen = screen_for(stdout);
    text_table_print(&screen, result);
    if (!counters_have_hardware())
        screen_paragraph(&screen, STYLE_DIM, "",
                         "This machine has no PMU, so it cannot count cycles, instructions or "
                         "cache misses.");
    return true;
}
