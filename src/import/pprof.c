/* pprof: each type of sample becomes a metric. Its samples have no times, so all are at the start. */
#include "base/clock.h"
#include "format/notes.h"
#include "import/pprof_labels.h"
#include "import/pprof_places.h"
#include "util/failure.h"

#include <inttypes.h>

typedef struct Unit {
    const char *theirs;
    const char *ours;
    uint64_t scale;
} Unit;

static const Unit units[] = {
    {"nanoseconds", "ns", 1},
    {"ns", "ns", 1},
    {"microseconds", "ns", NS_PER_US},
    {"us", "ns", NS_PER_US},
    {"milliseconds", "ns", NS_PER_MS},
    {"ms", "ns", NS_PER_MS},
    {"seconds", "ns", NS_PER_SECOND},
    {"s", "ns", NS_PER_SECOND},
    {"bytes", "bytes", 1},
    {"kilobytes", "bytes", 1 << 10},
    {"megabytes", "bytes", 1 << 20},
};

typedef struct SampleType {
    ImportedMetric *metric;
    uint64_t scale;
    uint64_t total;
} SampleType;

static Unit unit_of(Profile *profile, const Numbers *type)
{
    const char *name = profile_text(profile, type->of[PPROF_TYPE_UNIT]);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_ascii_strcasecmp(name, units[i].theirs) == 0)
            return units[i];
    return (Unit){name, "", 1};
}

static void declare_types(Import *import, Profile *profile, const Labels *labels, GArray *types)
{
    const char *usual = profile_text(profile, profile->numbers.of[PPROF_DEFAULT_TYPE]);
    bool is_chosen = false;
    for (guint i = 0; i < profile->entries[PPROF_SAMPLE_TYPE]->len; i++) {
        Numbers type = profile_numbers(profile, profile_entry(profile, PPROF_SAMPLE_TYPE, i));
        const char *name = profile_text(profile, type.of[PPROF_TYPE_NAME]);
        Unit unit = unit_of(profile, &type);
        SampleType added = {
            import_add_metric(import, name, unit.ours, labels->columns, labels->column_count),
            unit.scale};
        g_array_append_val(types, added);
        /* Where none is named, pprof shows the last. */
        import->default_metric = is_chosen ? import->default_metric : added.metric;
        is_chosen |= *usual && g_str_equal(name, usual);
    }
}

static void note_facts(Import *import, Profile *profile)
{
    Cursor rest = profile->bytes;
    g_autoptr(GArray) comments = g_array_new(false, false, sizeof(uint64_t));
    for (Field field; profile_next_field(profile, &rest, &field);) {
        if (field.number == PPROF_COMMENT)
            profile_append_numbers(profile, &field, comments);
        if (field.number != PPROF_PERIOD_TYPE)
            continue;
        Numbers type = profile_numbers(profile, field.bytes);
        Unit unit = unit_of(profile, &type);
        uint64_t period_ns = profile->numbers.of[PPROF_PERIOD] * unit.scale;
        if (g_str_equal(unit.ours, "ns") && period_ns > 1)
            note_setting(import->writer, "rate_hz", "%" PRIu64,
                         (uint64_t)NS_PER_SECOND / period_ns);
    }
    g_autoptr(GString) comment = g_string_new(NULL);
    for (guint i = 0; i < comments->len && comment->len < MAX_STRING_BYTES; i++)
        g_string_append_printf(comment, "%s%s", i ? "; " : "",
                               profile_text(profile, g_array_index(comments, uint64_t, i)));
    if (comment->len)
        note_setting(import->writer, "comment", "%s", comment->str);
    if (profile->entries[PPROF_MAPPING]->len) {
        Numbers program = profile_numbers(profile, profile_entry(profile, PPROF_MAPPING, 0));
        const char *path = profile_text(profile, program.of[PPROF_MAPPING_FILE]);
        if (*path)
            note_setting(import->writer, "command", "%s", path);
    }
    import->end_time += MIN(profile->numbers.of[PPROF_DURATION], INT64_MAX / 2);
}

static void add_values(Profile *profile, GArray *types, const GArray *values, uint64_t *row)
{
    if (values->len != types->len)
        profile_fail(profile, "has a sample with more or fewer values than there are types");
    for (guint i = 0; i < values->len && !profile->problem; i++) {
        SampleType *type = &g_array_index(types, SampleType, i);
        uint64_t value = g_array_index(values, uint64_t, i);
        if (value > INT64_MAX)
            profile_fail(profile, "has negative values, as a comparison has; import each side");
        else if (value > (INT64_MAX - type->total) / type->scale)
            profile_fail(profile, "has a total past 2^63");
        type->total += row[SAMPLE_WEIGHT] = value * type->scale;
        if (value)
            table_writer_append(type->metric->rows, row);
    }
}

static void read_samples(Import *import, Profile *profile, Labels *labels, GArray *types)
{
    Places *places = places_new(import, profile);
    g_autoptr(GArray) locations = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(uint64_t));
    Cursor rest = profile->bytes;
    for (Field sample; profile_next_field(profile, &rest, &sample);) {
        if (sample.number != PPROF_SAMPLE)
            continue;
        uint64_t row[MAX_COLUMNS] = {[SAMPLE_TIME] = import->start_time, [SAMPLE_CPU] = UINT64_MAX};
        labels_read(labels, sample.bytes, row);
        g_array_set_size(locations, 0);
        g_array_set_size(values, 0);
        for (Field field; profile_next_field(profile, &sample.bytes, &field);)
            if (field.number == PPROF_SAMPLE_LOCATIONS || field.number == PPROF_SAMPLE_VALUES)
                profile_append_numbers(profile, &field,
                                       field.number == PPROF_SAMPLE_VALUES ? values : locations);
        row[SAMPLE_STACK] = places_stack(places, locations);
        add_values(profile, types, values, row);
    }
    places_free(places);
}

static void read_profile(Import *import, Profile *profile)
{
    uint64_t time = profile->numbers.of[PPROF_TIME];
    import_begin(import, "pprof", NULL, time ? time : import->input.modified_ns);
    Labels labels;
    labels_init(&labels, import, profile);
    g_autoptr(GArray) types = g_array_new(false, false, sizeof(SampleType));
    declare_types(import, profile, &labels, types);
    note_facts(import, profile);
    read_samples(import, profile, &labels, types);
    labels_clear(&labels);
}

bool import_pprof(Import *import, GError **error)
{
    const char *name = import->input.name;
    if (import->input.is_cut)
        return fail(error, "%s: is cut short, and a pprof profile is of no use in part", name);
    Profile profile;
    profile_init(&profile, import->input.bytes);
    guint type_count = profile.entries[PPROF_SAMPLE_TYPE]->len;
    if (type_count > MAX_IMPORTED_METRICS)
        profile_fail(&profile, "has more than 1024 types of sample");
    if (!profile.problem)
        read_profile(import, &profile);
    const char *problem = profile.problem;
    profile_clear(&profile);
    if (problem && !type_count)
        return fail(error, "%s: is not perf.data, a pprof profile or folded stacks", name);
    return !problem || fail(error, "%s: the pprof profile %s", name, problem);
}
