/* Parses the list of counters, and tries each on the recorder itself. */
#include "record/counters/counters.h"

#include "perf/ring.h"
#include "util/failure.h"

#include <errno.h>
#include <unistd.h>

/* Primes, which no loop falls into step with. */
enum { FAULT_PERIOD = 13, RARE_PERIOD = 10007, BRANCH_PERIOD = 500009, CYCLE_PERIOD = 2000003 };
enum { CLOCK_PERIOD_NS = 1000003, MIN_CLOCK_PERIOD_NS = 10000 };

void counter_free(void *pointer)
{
    Counter *counter = pointer;
    counter_table_clear(&counter->table);
    g_free(counter->name);
    g_free(counter);
}

static bool is_software(const struct perf_event_attr *encoding, uint64_t config)
{
    return encoding->type == PERF_TYPE_SOFTWARE && encoding->config == config;
}

static bool is_clock(const struct perf_event_attr *encoding)
{
    return is_software(encoding, PERF_COUNT_SW_CPU_CLOCK) ||
           is_software(encoding, PERF_COUNT_SW_TASK_CLOCK);
}

static bool is_hardware(const struct perf_event_attr *encoding)
{
    return encoding->type != PERF_TYPE_SOFTWARE && encoding->type != PERF_TYPE_TRACEPOINT;
}

/* Counted without the kernel, these would stay at 0. */
static bool happens_only_in_kernel(const struct perf_event_attr *encoding)
{
    return encoding->exclude_user || encoding->type == PERF_TYPE_TRACEPOINT ||
           is_software(encoding, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           is_software(encoding, PERF_COUNT_SW_CPU_MIGRATIONS) ||
           is_software(encoding, PERF_COUNT_SW_CGROUP_SWITCHES);
}

static uint64_t default_period(const char *name, const struct perf_event_attr *encoding)
{
    if (is_clock(encoding))
        return CLOCK_PERIOD_NS;
    if (is_software(encoding, PERF_COUNT_SW_PAGE_FAULTS) ||
        is_software(encoding, PERF_COUNT_SW_PAGE_FAULTS_MIN))
        return FAULT_PERIOD;
    if (!is_hardware(encoding))
        return 1;
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (strstr(lower, "mis"))
        return RARE_PERIOD;
    bool is_frequent = strstr(lower, "cycle") || strstr(lower, "clk") || strstr(lower, "inst") ||
                       strstr(lower, "uops");
    return is_frequent && !strstr(lower, "branch") ? CYCLE_PERIOD : BRANCH_PERIOD;
}

void counter_configure(const Counter *counter, struct perf_event_attr *attributes)
{
    const struct perf_event_attr *encoding = &counter->encoding;
    attributes->type = encoding->type;
    attributes->config = encoding->config;
    attributes->config1 = encoding->config1;
    attributes->config2 = encoding->config2;
    attributes->precise_ip = encoding->precise_ip;
    attributes->exclude_user = encoding->exclude_user;
    attributes->exclude_kernel = encoding->exclude_kernel;
    attributes->exclude_hv = encoding->exclude_hv;
    attributes->exclude_guest = encoding->exclude_guest;
    attributes->sample_period = counter->period;
    attributes->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
}

static int try_once(const Counter *counter)
{
    struct perf_event_attr attributes = {.disabled = 1};
    counter_configure(counter, &attributes);
    int fd = perf_event_open(&attributes, 0, -1);
    return fd < 0 ? errno : close(fd);
}

/* Leaves out the kernel if this user may not watch it. Returns 0 or an errno. */
static int try_counter(Counter *counter)
{
    int open_error = try_once(counter);
    if ((open_error != EACCES && open_error != EPERM) || happens_only_in_kernel(&counter->encoding))
        return open_error;
    counter->encoding.exclude_kernel = 1;
    counter->encoding.exclude_hv = 1;
    return try_once(counter);
}

static int try_generic(uint32_t type, uint64_t config)
{
    return try_counter(&(Counter){.period = CYCLE_PERIOD, .encoding = {type, .config = config}});
}

bool counters_have_hardware(void)
{
    return try_generic(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES) == 0;
}

static bool check_perf(GError **error)
{
    int open_error = try_generic(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
    return !open_error ||
           fail(error, "counters need perf, and perf events are refused (%s); see 'kymo doctor'",
                g_strerror(open_error));
}

static bool fail_to_count(const Counter *counter, int open_error, GError **error)
{
    if (!check_perf(error))
        return false;
    if (is_hardware(&counter->encoding) && !counters_have_hardware())
        return fail(error,
                    "cannot count %s: this machine has no PMU, as is usual in a virtual one; "
                    "software counters such as page-faults work here",
                    counter->name);
    if (open_error == EACCES || open_error == EPERM)
        return fail(error,
                    "cannot count %s: it happens in the kernel, which this user may not watch; "
                    "record as root",
                    counter->name);
    return fail(error,
                "cannot count %s: the kernel cannot sample it here (%s); see 'kymo record "
                "--counters list'",
                counter->name, g_strerror(open_error));
}

static bool choose_period(Counter *counter, const char *text, GError **error)
{
    const struct perf_event_attr *encoding = &counter->encoding;
    guint64 least = is_clock(encoding) ? MIN_CLOCK_PERIOD_NS : 1;
    if (encoding->freq)
        return fail_as(error, FAILURE_MISUSE,
                       "counter %s: give a period, as in NAME/1000, and no "
                       "frequency",
                       counter->name);
    guint64 period = encoding->sample_period ? MAX(encoding->sample_period, least)
                                             : default_period(counter->name, encoding);
    if (text && !g_ascii_string_to_unsigned(text, 10, least, G_MAXINT64, &period, NULL))
        return fail_as(error, FAILURE_MISUSE,
                       "the period of %s must be a whole number from %u up, not '%s'",
                       counter->name, (unsigned)least, text);
    counter->period = period;
    return true;
}

static bool add_counter(const char *item, GPtrArray *counters, GError **error)
{
    const char *slash = strchr(item, '/');
    Counter *counter = g_new0(Counter, 1);
    counter->name = g_strstrip(g_strndup(item, strcspn(item, "/")));
    g_ptr_array_add(counters, counter);
    if (!*counter->name)
        return fail_as(error, FAILURE_MISUSE, "--counters has an item with no name");
    for (guint i = 0; i + 1 < counters->len; i++)
        if (g_ascii_strcasecmp(((Counter *)counters->pdata[i])->name, counter->name) == 0)
            return fail_as(error, FAILURE_MISUSE, "--counters names %s twice", counter->name);
    if (!counter_names_encode(counter->name, &counter->encoding, error) ||
        !choose_period(counter, slash ? slash + 1 : NULL, error))
        return false;
    counter_table_init(&counter->table, counter->name, is_clock(&counter->encoding) ? "ns" : "");
    int open_error = try_counter(counter);
    return !open_error || fail_to_count(counter, open_error, error);
}

bool counters_parse(const char *list, GPtrArray *counters, GError **error)
{
    g_auto(GStrv) items = g_strsplit(list ? list : "", ",", -1);
    if (g_strv_length(items) > MAX_COUNTERS)
        return fail_as(error, FAILURE_MISUSE, "--counters takes at most %d counters", MAX_COUNTERS);
    for (char **item = items; *item; item++)
        if (!add_counter(*item, counters, error))
            return false;
    return true;
}

GArray *counters_available(GError **error)
{
    GArray *names = check_perf(error) ? counter_names_all(error) : NULL;
    for (guint i = names ? names->len : 0; i-- > 0;) {
        Counter counter = {g_array_index(names, CounterName, i).name, CYCLE_PERIOD};
        /* Closing a tracepoint takes tens of milliseconds, and only root is shown any. */
        if (!counter_names_encode(counter.name, &counter.encoding, NULL) ||
            (counter.encoding.type != PERF_TYPE_TRACEPOINT && try_counter(&counter) != 0))
            g_array_remove_index(names, i);
    }
    return names;
}
