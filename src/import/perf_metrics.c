/* Names each event's metric. A hybrid processor counts an event on each kind of core apart, as
 * cpu_atom/cycles/ and cpu_core/cycles/, so those also get a metric for their sum. */
#include "import/perf_metrics.h"

#include "base/clock.h"
#include "format/notes.h"

/* A hardware event of one kind of core has the type of that core's PMU in its upper half. */
enum { PMU_TYPE_SHIFT = 32 };

static const Column access_columns[] = {
    {"address", COLUMN_ADDRESS, "", "The data that was accessed, or 0"},
    {"latency", COLUMN_U32, "", "Cycles that the access took, or 0"},
};

bool perf_event_is_clock(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* A file that was cut short has lost the names of its events. */
static char *name_by_number(const struct perf_event_attr *attr)
{
    static const char *const names[][6] = {
        [PERF_TYPE_HARDWARE] = {"cycles", "instructions", "cache-references", "cache-misses",
                                "branches", "branch-misses"},
        [PERF_TYPE_SOFTWARE] = {"cpu-clock", "task-clock", "page-faults", "context-switches",
                                "cpu-migrations", "minor-faults"},
    };
    bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
    uint32_t pmu = is_generic ? (uint32_t)(attr->config >> PMU_TYPE_SHIFT) : 0;
    unsigned long long config = pmu ? (uint32_t)attr->config : attr->config;
    g_autofree char *name = attr->type < G_N_ELEMENTS(names) && config < G_N_ELEMENTS(names[0])
                                ? g_strdup(names[attr->type][config])
                                : g_strdup_printf("event-%u-%llx", attr->type, config);
    return pmu ? g_strdup_printf("pmu%u/%s/", pmu, name) : g_steal_pointer(&name);
}

/* Leaves out modifiers and settings: "cycles:uP" and "cycles/period=9/" are "cycles". */
static char *metric_name(const PerfEvent *event)
{
    if (!event->name)
        return name_by_number(&event->attr);
    g_autoptr(GRegex) extras = g_regex_new(":[ukhIGHpPSDWe]+(?=/|$)|(?<=/)[ukhIGHpPSDWe]+$|"
                                           "[/,](period|freq|call-graph)=[^/,]*",
                                           G_REGEX_RAW, 0, NULL);
    char *name = g_regex_replace_literal(extras, event->name, -1, 0, "", 0, NULL);
    char *slash = strchr(name, '/');
    if (slash && !slash[1])
        *slash = '\0';
    return name;
}

/* What a name such as "cpu_core/mem-loads,ldlat=30/" says. Both are NULL for any other name, and for
 * an event that is given by its code, which may mean something else to another PMU. */
typedef struct EventOfPmu {
    char *pmu;
    char *event;
} EventOfPmu;

static EventOfPmu split_name(const char *name)
{
    g_auto(GStrv) parts = g_regex_split_simple("^([^/]+)/(?!r(?:0x)?[0-9a-f]+[,/])([^/,=]+)[,/]",
                                               name, G_REGEX_RAW, 0);
    return g_strv_length(parts) < 3 ? (EventOfPmu){0}
                                    : (EventOfPmu){g_strdup(parts[1]), g_strdup(parts[2])};
}

static bool counts_same_code(const struct perf_event_attr *one, const struct perf_event_attr *other)
{
    return one->exclude_user == other->exclude_user && one->exclude_kernel == other->exclude_kernel;
}

/* Gives a sum to the event at `first` and to its like on other PMUs, if it has any. */
static void declare_sum(Import *import, GArray *events, const EventOfPmu *names, guint first)
{
    PerfEvent *all = &g_array_index(events, PerfEvent, 0);
    g_autoptr(GHashTable) pmus = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(pmus, names[first].pmu);
    for (guint i = first + 1; i < events->len; i++) {
        if (all[i].sum || g_strcmp0(names[i].event, names[first].event) != 0 ||
            !counts_same_code(&all[i].attr, &all[first].attr) ||
            !g_hash_table_add(pmus, names[i].pmu))
            continue;
        if (!all[first].sum)
            all[first].sum = import_add_metric(import, names[first].event, "", access_columns,
                                               G_N_ELEMENTS(access_columns));
        all[i].sum = all[first].sum;
    }
}

static void declare_event(Import *import, PerfEvent *event, const char *name, bool is_cpu)
{
    const struct perf_event_attr *attr = &event->attr;
    bool is_clock = perf_event_is_clock(attr);
    event->metric = import_add_metric(import, is_cpu ? "cpu" : name, is_clock ? "ns" : "",
                                      access_columns, is_clock ? 0 : G_N_ELEMENTS(access_columns));
    if (is_cpu && attr->sample_period)
        note_setting(import->writer, "rate_hz", "%llu",
                     attr->freq ? attr->sample_freq : NS_PER_SECOND / attr->sample_period);
}

void perf_metrics_declare(Import *import, GArray *events)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree EventOfPmu *parts = g_new(EventOfPmu, events->len);
    for (guint i = 0; i < events->len; i++) {
        g_ptr_array_add(names, metric_name(&g_array_index(events, PerfEvent, i)));
        parts[i] = split_name(names->pdata[i]);
    }
    bool has_cpu = false;
    for (guint i = 0; i < events->len; i++) {
        PerfEvent *event = &g_array_index(events, PerfEvent, i);
        if (event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY)
            continue;
        /* A sum comes before its parts, since reports show the first metric. */
        if (parts[i].event && !event->sum)
            declare_sum(import, events, parts, i);
        bool is_cpu = perf_event_is_clock(&event->attr) && !has_cpu;
        has_cpu |= is_cpu;
        declare_event(import, event, names->pdata[i], is_cpu);
    }
    for (guint i = 0; i < events->len; i++) {
        g_free(parts[i].pmu);
        g_free(parts[i].event);
    }
}

void perf_metrics_add(const PerfEvent *event, const uint64_t *row)
{
    table_writer_append(event->metric->rows, row);
    if (event->sum)
        table_writer_append(event->sum->rows, row);
}
