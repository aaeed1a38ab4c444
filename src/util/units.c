/* Scales and rounds amounts. */
#include "util/units.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* Gives three significant digits, or the whole number in the smallest unit. */
static Amount scaled(double value, double step, const char *const names[4])
{
    size_t scale = 0;
    for (; scale < 3 && fabs(value) >= 999.5; scale++)
        value /= step;
    int decimals = scale == 0 ? 0 : (fabs(value) < 99.95) + (fabs(value) < 9.995);
    Amount amount;
    g_snprintf(amount.text, sizeof amount.text, "%.*f %s", decimals, value, names[scale]);
    return amount;
}

static Amount grouped(double value)
{
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%.0f", fabs(value));
    Amount amount = {"-"};
    size_t used = value < 0;
    for (int i = 0; digits[i]; i++) {
        if (i && (length - i) % 3 == 0)
            amount.text[used++] = ',';
        amount.text[used++] = digits[i];
    }
    return amount;
}

Amount format_amount(double value, const char *unit)
{
    static const char *const times[] = {"ns", "us", "ms", "s"};
    static const char *const sizes[] = {"B", "KiB", "MiB", "GiB"};
    if (value == 0)
        return (Amount){"0"};
    if (g_strcmp0(unit, "ns") == 0)
        return scaled(value, 1000, times);
    return g_strcmp0(unit, "bytes") == 0 ? scaled(value, 1024, sizes) : grouped(value);
}

Amount format_share(double fraction)
{
    Amount amount = {"<0.1%"};
    if (fraction <= 0 || fraction >= 0.0005)
        g_snprintf(amount.text, sizeof amount.text, "%.1f%%", 100 * fraction);
    return amount;
}
