/* Calls libpfm4 through dlopen. */
#include "record/counters/counter_names.h"

#include "util/failure.h"
#include "util/library.h"

#include <perfmon/pfmlib.h>
#include <string.h>

/* As in pfmlib_perf_event.h, which cannot be included beside the kernel's header. */
typedef struct EncodingRequest {
    struct perf_event_attr *attributes;
    char **full_name;
    size_t size;
    int index;
    int cpu;
    int flags;
    int padding;
} EncodingRequest;

#define PFM_FUNCTIONS(X)         \
    X(pfm_initialize)            \
    X(pfm_strerror)              \
    X(pfm_get_os_event_encoding) \
    X(pfm_get_pmu_info) X(pfm_get_event_info) X(pfm_get_event_next) X(pfm_get_event_attr_info)

static struct {
    PFM_FUNCTIONS(LIBRARY_POINTER)
} pfm;

static bool load(GError **error)
{
    static const char *const names[] = {PFM_FUNCTIONS(LIBRARY_NAME) NULL};
    const char *problem = library_load("libpfm.so.4", names, &pfm);
    if (problem)
        return fail(error, "counters need libpfm4: %s; install it", problem);
    int status = pfm.pfm_initialize();
    return status == PFM_SUCCESS ||
           fail(error, "cannot start libpfm4: %s", pfm.pfm_strerror(status));
}

bool counter_names_encode(const char *name, struct perf_event_attr *attributes, GError **error)
{
    if (!load(error))
        return false;
    *attributes = (struct perf_event_attr){0};
    EncodingRequest request = {attributes, .size = sizeof request};
    int status =
        pfm.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &request);
    if (status == PFM_SUCCESS)
        return true;
    if (status == PFM_ERR_NOTFOUND)
        return fail_as(error, FAILURE_MISUSE,
                       "unknown counter '%s'; 'kymo record --counters list' shows those that this "
                       "machine has",
                       name);
    return fail_as(error, FAILURE_MISUSE, "bad counter '%s': %s; see 'kymo record --counters list'",
                   name, pfm.pfm_strerror(status));
}

/* An event that has unit masks is listed once for each. */
static void add_event(GArray *names, const pfm_pmu_info_t *unit, int index)
{
    pfm_event_info_t event = {.size = sizeof event};
    if (pfm.pfm_get_event_info(index, PFM_OS_PERF_EVENT_EXT, &event) != PFM_SUCCESS ||
        g_str_has_prefix(event.name, "PERF_COUNT_"))
        return;
    guint first = names->len;
    g_autofree char *name = g_ascii_strdown(event.name, -1);
    for (int i = 0; !event.equiv && i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm.pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT_EXT, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        g_autofree char *mask_name = g_ascii_strdown(mask.name, -1);
        g_array_append_vals(
            names, &(CounterName){g_strconcat(name, ":", mask_name, NULL), unit->name, mask.desc},
            1);
    }
    if (names->len == first)
        g_array_append_vals(names, &(CounterName){g_strdup(name), unit->name, event.desc}, 1);
}

static void clear_name(void *name)
{
    g_free(((CounterName *)name)->name);
}

GArray *counter_names_all(GError **error)
{
    if (!load(error))
        return NULL;
    GArray *names = g_array_new(false, false, sizeof(CounterName));
    g_array_set_clear_func(names, clear_name);
    for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
        pfm_pmu_info_t unit = {.size = sizeof unit};
        /* Uncore counters belong to no thread, and perf_raw is only a way to write a number. */
        if (pfm.pfm_get_pmu_info(id, &unit) != PFM_SUCCESS || !unit.is_present ||
            unit.type == PFM_PMU_TYPE_UNCORE || id == PFM_PMU_PERF_EVENT_RAW)
            continue;
        for (int index = unit.first_event; index != -1; index = pfm.pfm_get_event_next(index))
            add_event(names, &unit, index);
    }
    return names;
}
