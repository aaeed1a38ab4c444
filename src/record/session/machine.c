/* Reads kernel settings and the list of processors. */
#include "record/session/machine.h"

#include "base/clock.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_CPUS = 8192 };

long machine_setting(const char *name, long absent)
{
    g_autofree char *path = g_strconcat("/proc/sys/", name, NULL);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? strtol(text, NULL, 10) : absent;
}

/* The list reads like "0-3,8,10-11". */
static void add_listed(cpu_set_t *set, size_t set_bytes, char *at)
{
    do {
        size_t cpu = strtoul(at, &at, 10);
        size_t last = *at == '-' ? strtoul(at + 1, &at, 10) : cpu;
        for (; cpu <= MIN(last, MAX_CPUS); cpu++)
            CPU_SET_S(cpu, set_bytes, set);
    } while (*at++ == ',');
}

/* lxcfs renumbers the list of online processors. The kernel tells the truth by what it grants of a
 * wish for all of them. A thread of its own asks, since the program would inherit the wish. */
static void *find_usable(void *set)
{
    memset(set, 0xff, MAX_CPUS / CHAR_BIT);
    sched_setaffinity(0, MAX_CPUS / CHAR_BIT, set);
    memset(set, 0, MAX_CPUS / CHAR_BIT);
    sched_getaffinity(0, MAX_CPUS / CHAR_BIT, set);
    return set;
}

GArray *machine_cpus(void)
{
    static cpu_set_t usable[MAX_CPUS / CPU_SETSIZE];
    pthread_t asker;
    if (!CPU_COUNT_S(sizeof usable, usable) &&
        pthread_create(&asker, NULL, find_usable, usable) == 0)
        pthread_join(asker, NULL);
    g_autofree char *list = NULL;
    if (!g_file_get_contents("/sys/devices/system/cpu/online", &list, NULL, NULL))
        list = g_strdup_printf("0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
    add_listed(usable, sizeof usable, list);
    GArray *cpus = g_array_new(false, false, sizeof(int));
    for (int cpu = 0; cpu < MAX_CPUS; cpu++)
        if (CPU_ISSET_S((size_t)cpu, sizeof usable, usable))
            g_array_append_val(cpus, cpu);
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

uint64_t machine_tick_ns(void)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return timespec_ns(tick);
}
