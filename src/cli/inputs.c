/* What the verbs that read recordings share. */
#include "cli/inputs.h"

#include "cli/verb.h"
#include "query/metric.h"

static gboolean is_same_recording(const void *left_pointer, const void *right_pointer)
{
    const ChunkFile *left = ((const Recording *)left_pointer)->file;
    const ChunkFile *right = ((const Recording *)right_pointer)->file;
    return !left->header_is_damaged &&
           memcmp(left->header.recording_id, right->header.recording_id, ID_BYTES) == 0;
}

GPtrArray *open_inputs(const Arguments *arguments, Progress *progress, GError **error)
{
    g_autoptr(GPtrArray) recordings =
        g_ptr_array_new_with_free_func((GDestroyNotify)recording_close);
    for (int i = 0; i < MAX(arguments->count, 1); i++) {
        Recording *recording = recording_open(
            arguments->count ? arguments->operands[i] : DEFAULT_RECORDING, progress, error);
        if (!recording)
            return NULL;
        if (g_ptr_array_find_with_equal_func(recordings, recording, is_same_recording, NULL))
            recording_close(recording);
        else
            g_ptr_array_add(recordings, recording);
    }
    return g_steal_pointer(&recordings);
}

void print_metric_list(FILE *out)
{
    fputs("\nMetrics:\n", out);
    for (size_t i = 0; i < metric_count; i++)
        print_help_entry(out, all_metrics[i].name, all_metrics[i].doc);
}
