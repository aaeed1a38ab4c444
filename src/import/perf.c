/* perf.data: takes its samples, mappings and tasks in order, and notes what is missing. */
#include "base/clock.h"
#include "format/notes.h"
#include "import/kernel_names.h"
#include "import/perf_metrics.h"
#include "import/perf_stack.h"
#include "import/perf_stream.h"
#include "util/failure.h"

#include <inttypes.h>
#include <sys/utsname.h>

#define KERNEL_MAP_NAME "[kernel.kallsyms]"

typedef struct Perf {
    Import *import;
    PerfFile file;
    Tasks *tasks;
    KernelNames *kernel;
    PerfStacks stacks;
    uint64_t first_time; /* on perf's clock */
    IdMap count_numbers; /* by id and thread; each is 1 above the index */
    GArray *last_counts;
    uint64_t sample_count;
    uint64_t bad_samples;
    uint64_t lost_records;
    uint64_t lost_samples;
    bool was_throttled;
} Perf;

static uint64_t usual_period(const struct perf_event_attr *attr)
{
    if (!attr->freq)
        return attr->sample_period;
    return perf_event_is_clock(attr) && attr->sample_freq ? NS_PER_SECOND / attr->sample_freq : 1;
}

/* A group's counts run on, so each sample stands for the difference from the last. */
static void add_counts(Perf *perf, const PerfEvent *leader, PerfSample *sample, uint64_t *row)
{
    for (uint64_t id, count; perf_next_count(&leader->attr, &sample->counts, &id, &count);) {
        const PerfEvent *event = perf_file_event(&perf->file, id);
        if (!event || !event->metric)
            continue;
        uint32_t *number =
            id_map_slot(&perf->count_numbers, id, leader->attr.inherit ? (uint32_t)sample->tid : 0);
        if (!*number)
            *number = g_array_set_size(perf->last_counts, perf->last_counts->len + 1)->len;
        uint64_t *last = &g_array_index(perf->last_counts, uint64_t, *number - 1);
        row[SAMPLE_WEIGHT] = count - (count >= *last ? *last : 0);
        *last = count;
        if (row[SAMPLE_WEIGHT])
            perf_metrics_add(event, row);
    }
}

static void take_sample(Perf *perf, const PerfRecord *record, uint64_t time)
{
    const PerfEvent *event = perf_file_event_of(&perf->file, record);
    PerfSample sample;
    if (!event || !event->metric || !perf_sample_read(&event->attr, record->body, &sample)) {
        perf->bad_samples++;
        return;
    }
    perf->sample_count++;
    const Thread *thread = tasks_get(perf->tasks, sample.pid, sample.tid, time);
    uint64_t row[] = {
        [SAMPLE_TIME] = time,
        [SAMPLE_PROCESS] = thread->process->id,
        [SAMPLE_THREAD] = thread->id,
        [SAMPLE_CPU] = (uint64_t)(int64_t)sample.cpu,
        [SAMPLE_STACK] =
            perf_stacks_intern(&perf->stacks, event, &sample, perf_record_mode(record), thread),
        [SAMPLE_WEIGHT] = sample.period ? sample.period : usual_period(&event->attr),
        [ACCESS_ADDRESS] = sample.address,
        [ACCESS_LATENCY] = sample.latency,
    };
    if (cursor_left(&sample.counts))
        add_counts(perf, event, &sample, row);
    else
        perf_metrics_add(event, row);
}

static void take_mapping(Perf *perf, const PerfRecord *record, const PerfMapping *mapping,
                         uint64_t time)
{
    MapEvent event = map_event_of_perf(mapping, time);
    bool is_kernel = g_str_has_prefix(event.path, KERNEL_MAP_NAME);
    if (!event.build_id)
        event.build_id =
            g_hash_table_lookup(perf->file.build_ids, is_kernel ? KERNEL_MAP_NAME : event.path);
    unsigned mode = perf_record_mode(record);
    /* For the kernel, the name ends with that of a symbol, and the offset is its address. */
    if (is_kernel && mode == PERF_RECORD_MISC_KERNEL)
        kernel_names_locate(perf->kernel, event.path + strlen(KERNEL_MAP_NAME), event.file_offset,
                            event.build_id);
    else if (mode == PERF_RECORD_MISC_USER && !(record->flags & PERF_RECORD_MISC_MMAP_DATA))
        import_map(perf->import,
                   tasks_get(perf->tasks, mapping->pid, mapping->tid, time)->process->space, event);
}

static void take_record(void *context, const PerfRecord *record, uint64_t perf_time)
{
    Perf *perf = context;
    Import *import = perf->import;
    perf->first_time = perf->first_time ? perf->first_time : perf_time;
    uint64_t time = import->start_time +
                    MIN(MAX(perf_time, perf->first_time) - perf->first_time, INT64_MAX / 2);
    import->end_time = MAX(import->end_time, time);
    PerfMapping mapping;
    if (record->type == PERF_RECORD_SAMPLE)
        take_sample(perf, record, time);
    else if (record->type == PERF_RECORD_LOST)
        perf->lost_records += perf_lost_count(record);
    else if (record->type == PERF_RECORD_LOST_SAMPLES)
        perf->lost_samples += perf_lost_count(record);
    else if (perf_mapping_read(record, &mapping))
        take_mapping(perf, record, &mapping, time);
    else if (record->type == PERF_RECORD_THROTTLE)
        perf->was_throttled = true;
    else
        tasks_take_perf_record(perf->tasks, record, time);
}

static void note_facts(const Perf *perf, PerfStreamEnd end)
{
    Writer *writer = perf->import->writer;
    const PerfFile *file = &perf->file;
    const char *name = perf->import->input.name;
    if (file->command)
        note_setting(writer, "command", "%s", file->command);
    if (file->release && file->architecture)
        note_setting(writer, "kernel", "%s %s", file->release, file->architecture);
    note_setting(writer, "perf_start_ns", "%" PRIu64, perf->first_time);
    if (file->is_cut || (end.unread_bytes && end.unread_bytes <= UINT16_MAX))
        note_warning(
            writer,
            "%s was cut short, so its last samples are missing; let perf end by itself, or "
            "copy the file again",
            name);
    if (end.unread_bytes > UINT16_MAX)
        note_warning(writer,
                     "%s is damaged, and its last %" PRIu64 " bytes of records were left out", name,
                     end.unread_bytes);
    if (perf->bad_samples)
        note_warning(writer, "%" PRIu64 " samples of %s are damaged, and were left out",
                     perf->bad_samples, name);
    if (end.has_trace)
        note_warning(writer,
                     "%s has a processor trace, which was left out; turn it into samples "
                     "with 'perf inject --itrace'",
                     name);
    if (perf->was_throttled)
        note_warning(writer, "the kernel held back sampling, so totals are low; lower perf's -F");
    /* A newer perf reports the same losses in both ways. */
    if (perf->lost_records || perf->lost_samples)
        note_loss(writer, "perf.data", MAX(perf->lost_records, perf->lost_samples));
}

static bool read_records(Perf *perf, GError **error)
{
    Import *import = perf->import;
    PerfFile *file = &perf->file;
    uint64_t modified_ns = import->input.modified_ns;
    import_begin(import, "perf.data", file->host,
                 file->realtime_ns ? file->realtime_ns
                                   : modified_ns - MIN(file->sampled_ns, modified_ns));
    perf_metrics_declare(import, file->events);
    perf->kernel = kernel_names_new(import, file->release);
    struct utsname system = {0};
    uname(&system);
    perf->stacks.import = import;
    perf->stacks.can_unwind =
        !file->architecture || g_str_equal(file->architecture, system.machine);
    perf->tasks = tasks_new(import->writer, import->resolver, false);
    PerfStreamEnd end = perf_stream_read(import, file, take_record, perf);
    resolver_collect_names(import->resolver, 0);
    tasks_free(perf->tasks);
    kernel_names_finish(perf->kernel);
    perf_stacks_finish(&perf->stacks);
    note_facts(perf, end);
    if (perf->sample_count)
        return true;
    const char *cause = file->is_cut || end.unread_bytes || perf->bad_samples
                            ? "is cut short or damaged before its first sample"
                        : end.has_trace ? "has only a processor trace; try 'perf inject --itrace'"
                                        : "has no samples; record for longer, or raise -F";
    return fail(error, "%s: the perf.data %s", import->input.name, cause);
}

bool import_perf(Import *import, GError **error)
{
    g_autofree Perf *perf = g_new0(Perf, 1);
    g_autoptr(GArray) last_counts = g_array_new(false, true, sizeof(uint64_t));
    perf->import = import;
    perf->last_counts = last_counts;
    bool is_read = perf_file_open(&perf->file, &import->input, error) && read_records(perf, error);
    perf_file_clear(&perf->file);
    id_map_clear(&perf->count_numbers);
    return is_read;
}
