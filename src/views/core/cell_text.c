/* Applies a column's unit and look to its cells. */
#include "views/core/cell_text.h"

#include "query/frames/frame_names.h"
#include "util/printable.h"
#include "util/units.h"

#include <math.h>

static char *real_text(const ResultColumn *column, double real)
{
    if (column->look & LOOK_FRACTION)
        return g_strdup(format_share(real).text);
    if (!column->unit)
        return g_strdup_printf("%.15g", real);
    if (!isfinite(real))
        return g_strdup("-");
    return *column->unit ? g_strdup(format_amount(real, column->unit).text)
                         : g_strdup_printf("%.4g", real);
}

static char *exact_time(double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    /* A power of two is the bound of a bucket, whose digits tell nothing. */
    if (ns > 1000 && frexp(ns, &(int){0}) == 0.5)
        return g_strdup(format_amount(ns, "ns").text);
    size_t scale = 0;
    for (; scale + 1 < G_N_ELEMENTS(units) && fabs(ns) >= 1000; scale++)
        ns /= 1000;
    return g_strdup_printf("%.12g%s%s", ns, ns ? " " : "", ns ? units[scale] : "");
}

char *cell_to_text(const Result *result, size_t row, size_t index)
{
    const ResultColumn *column = &result->columns[index];
    CellType type = result_cell_type(result, row, index);
    Cell cell = result_row(result, row)[index];
    if (type == CELL_TEXT)
        return printable(column->look & LOOK_TAIL ? path_tail(cell.text) : cell.text);
    if (type == CELL_NULL || (column->look & LOOK_SPARSE && !cell.integer))
        return g_strdup("");
    if (type == CELL_BOOL)
        return g_strdup(column->look & LOOK_SPARSE ? "*" : cell.integer ? "yes" : "no");
    if (type == CELL_REAL)
        return real_text(column, cell.real);
    if (column->look & LOOK_HEX)
        return g_strdup_printf("0x%" G_GINT64_MODIFIER "x", (guint64)cell.integer);
    if (column->look & LOOK_EXACT)
        return exact_time((double)cell.integer);
    if (!column->unit)
        return g_strdup_printf("%" G_GINT64_FORMAT, cell.integer);
    return g_strconcat(column->look & LOOK_SIGNED && cell.integer > 0 ? "+" : "",
                       format_amount((double)cell.integer, column->unit).text, NULL);
}
