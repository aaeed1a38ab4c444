/* Reads kernel settings and the list of processors. */
#include "record/session/machine.h"

#include "base/clock.h"

#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

long machine_setting(const char *name, long absent)
{
    g_autofree char *path = g_strconcat("/proc/sys/", name, NULL);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? strtol(text, NULL, 10) : absent;
}

GArray *machine_cpus(void)
{
    g_autofree char *list = NULL;
    if (!g_file_get_contents("/sys/devices/system/cpu/online", &list, NULL, NULL))
        list = g_strdup_printf("0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
    GArray *cpus = g_array_new(false, false, sizeof(int));
    /* The list reads like "0-3,8,10-11". */
    char *at = list;
    do {
        int cpu = (int)strtol(at, &at, 10);
        long last = *at == '-' ? strtol(at + 1, &at, 10) : cpu;
        for (; cpu <= last; cpu++)
            g_array_append_val(cpus, cpu);
    } while (*at++ == ',');
    return cpus;
}

int machine_cpu_limit(void)
{
    g_autoptr(GArray) cpus = machine_cpus();
    return g_array_index(cpus, int, cpus->len - 1) + 1;
}

uint64_t machine_stolen_ns(void)
{
    enum { STEAL_FIELD = 8 };
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/stat", &text, NULL, NULL) || !g_str_has_prefix(text, "cpu "))
        return 0;
    uint64_t ticks = 0;
    char *at = text + strlen("cpu ");
    for (int field = 1; field <= STEAL_FIELD; field++)
        ticks = g_ascii_strtoull(at, &at, 10);
    return ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}
