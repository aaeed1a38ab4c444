/* Reads the settings that tie recordings together. */
#include "query/scan/runs.h"

#include "base/clock.h"
#include "base/search.h"
#include "query/scan/derived_heap.h"
#include "query/scan/run_facts.h"
#include "tables/run.h"

/* A file's last rows may be a little later than the start of the next. */
#define SEAM_NS (100 * NS_PER_MS)

static const char *run_id_of(Recording *recording)
{
    const char *id = g_datalist_get_data(&recording->caches, RUN_ID_SETTING);
    if (!id) {
        id = recording->file->header_is_damaged ? NULL
                                                : recording_setting(recording, RUN_ID_SETTING);
        id = id ? id : "";
        g_datalist_set_data(&recording->caches, RUN_ID_SETTING, (void *)id);
    }
    return id;
}

bool recordings_share_run(Recording *left, Recording *right)
{
    return *run_id_of(left) && g_str_equal(run_id_of(left), run_id_of(right));
}

static int compare_runs(const void *left_pointer, const void *right_pointer)
{
    Recording *left = *(Recording *const *)left_pointer;
    Recording *right = *(Recording *const *)right_pointer;
    int order = strcmp(run_id_of(left), run_id_of(right));
    return order ? order
                 : compare_u64(left->file->header.monotonic_ns, right->file->header.monotonic_ns);
}

void runs_join(const GPtrArray *recordings)
{
    if (recordings->len < 2)
        return;
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, (GPtrArray *)recordings, NULL, NULL);
    g_ptr_array_sort(sorted, compare_runs);
    for (guint i = 1; i < sorted->len; i++) {
        Recording *earlier = sorted->pdata[i - 1];
        Recording *later = sorted->pdata[i];
        if (!recordings_share_run(earlier, later))
            continue;
        later->start_time = earlier->start_time;
        uint64_t start = later->file->header.monotonic_ns;
        if (earlier->end_time > start + SEAM_NS)
            recording_warn(later,
                           "%.3g s of it are in %s too, and are counted twice; report on one dump "
                           "at a time",
                           (double)(MIN(earlier->end_time, later->end_time) - start) /
                               NS_PER_SECOND,
                           earlier->path);
    }
}

guint runs_first_position(const GPtrArray *recordings, guint position)
{
    Recording *recording = recordings->pdata[position];
    for (guint i = 0; i < position && *run_id_of(recording); i++)
        if (recordings_share_run(recording, recordings->pdata[i]))
            return i;
    return position;
}

static uint64_t peak_bytes_of(Recording *recording)
{
    uint64_t *peak = g_datalist_get_data(&recording->caches, "heap peak");
    if (!peak) {
        peak = g_new(uint64_t, MAX_COLUMNS);
        recording_heap_peak(recording, peak);
        g_datalist_set_data_full(&recording->caches, "heap peak", peak, g_free);
    }
    return peak[HEAP_SIZE_BYTES];
}

bool runs_has_peak(const GPtrArray *recordings, Recording *recording)
{
    Recording *largest = NULL;
    for (guint i = 0; i < recordings->len && *run_id_of(recording); i++) {
        Recording *other = recordings->pdata[i];
        if (recordings_share_run(recording, other) &&
            (!largest || peak_bytes_of(other) > peak_bytes_of(largest)))
            largest = other;
    }
    return !largest || largest == recording;
}

int recording_rank(Recording *recording)
{
    const char *text = recording_setting(recording, RANK_SETTING);
    guint64 rank;
    return text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &rank, NULL) ? (int)rank : -1;
}

bool recordings_are_ranks(const GPtrArray *recordings)
{
    int first = recording_rank(recordings->pdata[0]);
    bool has_other = false;
    for (guint i = 1; i < recordings->len && first >= 0; i++) {
        int rank = recording_rank(recordings->pdata[i]);
        if (rank < 0)
            return false;
        has_other |= rank != first;
    }
    return has_other;
}

const char *recording_tag(Recording *recording, const char *key)
{
    g_autofree char *name = g_strconcat(TAG_SETTING_PREFIX, key, NULL);
    return recording_setting(recording, name);
}

const char *tag_of_setting(const char *name)
{
    return g_str_has_prefix(name, TAG_SETTING_PREFIX) ? name + strlen(TAG_SETTING_PREFIX) : NULL;
}
