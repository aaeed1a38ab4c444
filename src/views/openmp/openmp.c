/* Sums regions and tasks by their place in the source. */
#include "views/openmp/openmp.h"

#include "query/scan/run_facts.h"
#include "tables/openmp.h"
#include "util/id_map.h"
#include "views/core/units.h"

enum { KIND, NAME, WALL, CALLS, THREADS, WORK, WAIT, IMBALANCE, SAVING, LEVEL };
enum { MAX_OPEN_STRETCHES = 1 << 16 };

typedef struct SiteSum {
    const char *name;
    bool is_task;
    uint64_t calls;
    uint64_t threads;
    uint64_t level;
    uint64_t wall_ns;
    uint64_t work_ns;
    uint64_t wait_ns;
    uint64_t slowest_ns;
    uint64_t saving_ns;
} SiteSum;

typedef struct Sums {
    GStringChunk *text;
    IdMap by_name; /* positions, counted from 1 */
    IdMap by_stack;
    GArray *sites;
    GArray *stretches; /* of TimeRange, apart and in order: the latest in which a region was open */
    uint64_t parallel_ns;
    uint64_t run_ns;
} Sums;

/* Compilers name a block after its function, or not at all. Returns NULL for the second. */
static char *function_of_block(const char *name)
{
    if (g_str_has_prefix(name, ".omp") || g_str_has_prefix(name, "__omp") || name[0] == '[')
        return NULL;
    g_autoptr(GRegex) suffix = g_regex_new("( \\[clone )?\\.(_omp_fn|omp_outlined).*", 0, 0, NULL);
    return g_regex_replace_literal(suffix, name, -1, 0, "", 0, NULL);
}

char *openmp_site_name(Recording *recording, uint64_t stack)
{
    const FrameStyle plain = {0};
    const StackDictionary *dictionary = recording_stacks(recording);
    FrameName leaf = frame_innermost(&plain, recording, dictionary_stack(dictionary, stack)->frame);
    g_autofree char *function = NULL;
    for (; stack && !function; stack = dictionary_stack(dictionary, stack)->parent) {
        uint32_t frame = dictionary_stack(dictionary, stack)->frame;
        for (size_t depth = frame_name_count(&plain, recording, frame); !function && depth-- > 0;)
            function = function_of_block(frame_name(&plain, recording, frame, depth).function);
    }
    const char *name = function ? function : leaf.function;
    return leaf.line ? g_strdup_printf("%s (%s:%u)", name, path_tail(leaf.file), leaf.line)
                     : g_strdup(leaf.function[0] == '.' ? name : leaf.function);
}

static SiteSum *sum_for(Sums *sums, Recording *recording, uint64_t stack, bool is_task)
{
    uint32_t *known = id_map_slot(&sums->by_stack, stack, is_task);
    if (!*known) {
        g_autofree char *text = openmp_site_name(recording, stack);
        const char *name = g_string_chunk_insert_const(sums->text, text);
        uint32_t *position = id_map_slot(&sums->by_name, (uintptr_t)name, is_task);
        if (!*position)
            *position = g_array_append_vals(sums->sites, &(SiteSum){name, is_task}, 1)->len;
        *known = *position;
    }
    return &g_array_index(sums->sites, SiteSum, *known - 1);
}

/* Regions come in the order of their ends, so a new one can overlap only the latest. */
static void cover(Sums *sums, TimeRange stretch)
{
    GArray *stretches = sums->stretches;
    for (; stretches->len; g_array_set_size(stretches, stretches->len - 1)) {
        TimeRange last = g_array_index(stretches, TimeRange, stretches->len - 1);
        if (last.last < stretch.first || stretch.last < last.first)
            break;
        sums->parallel_ns -= last.last - last.first;
        stretch = (TimeRange){MIN(last.first, stretch.first), MAX(last.last, stretch.last)};
    }
    if (stretches->len == MAX_OPEN_STRETCHES)
        g_array_remove_range(stretches, 0, MAX_OPEN_STRETCHES / 2);
    g_array_append_val(stretches, stretch);
    sums->parallel_ns += stretch.last - stretch.first;
}

static void add_regions(Sums *sums, const Query *query, Recording *recording)
{
    g_autoptr(Scan) scan = query_scan(query, recording, &omp_regions_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        uint64_t place = row[OMP_REGION_BODY] ? row[OMP_REGION_BODY] : row[OMP_STACK];
        SiteSum *sum = sum_for(sums, recording, place, false);
        sum->calls++;
        sum->threads = MAX(sum->threads, row[OMP_REGION_TEAM_SIZE]);
        sum->level = MAX(sum->level, row[OMP_REGION_LEVEL]);
        sum->wall_ns += row[OMP_DURATION];
        sum->work_ns += row[OMP_REGION_WORK];
        sum->wait_ns += row[OMP_REGION_WAIT];
        sum->slowest_ns += row[OMP_REGION_SLOWEST];
        sum->saving_ns += row[OMP_REGION_SAVING];
        cover(sums, (TimeRange){row[OMP_TIME], row[OMP_TIME] + row[OMP_DURATION]});
    }
}

static void add_tasks(Sums *sums, const Query *query, Recording *recording)
{
    if (query->filter && !query_fits(query, recording, &omp_tasks_table))
        return;
    g_autoptr(Scan) scan = query_scan(query, recording, &omp_tasks_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        SiteSum *sum = sum_for(sums, recording,
                               row[OMP_TASK_BODY] ? row[OMP_TASK_BODY] : row[OMP_STACK], true);
        sum->calls++;
        sum->work_ns += row[OMP_TASK_WORK];
        sum->wait_ns += row[OMP_TASK_WAIT];
    }
}

static void add_recording(Sums *sums, const Query *query, Recording *recording)
{
    add_regions(sums, query, recording);
    add_tasks(sums, query, recording);
    sums->run_ns += recording_recorded_ns(recording);
    g_array_set_size(sums->stretches, 0);
    id_map_clear(&sums->by_stack);
}

static void add_row(Result *result, const char *kind, const SiteSum *sum)
{
    double imbalance = sum->slowest_ns ? (double)sum->saving_ns / (double)sum->slowest_ns : 0;
    result_add_row(result, (Cell[]){cell_text(kind),
                                    cell_text(sum->name),
                                    cell_count(sum->wall_ns),
                                    cell_count(sum->calls),
                                    cell_count(sum->threads),
                                    cell_count(sum->work_ns),
                                    cell_count(sum->wait_ns),
                                    {.real = imbalance},
                                    cell_count(sum->saving_ns),
                                    cell_count(sum->level)});
}

Result *build_openmp_view(const ViewRequest *request, GError **error)
{
    (void)error;
    static const ResultColumn columns[] = {
        [KIND] = {"kind", CELL_TEXT, .look = LOOK_IN_PLACE},
        [NAME] = {"name", CELL_TEXT},
        [WALL] = {"wall", CELL_INTEGER, "ns", LOOK_SHARE | LOOK_SPARSE},
        [CALLS] = {"calls", CELL_INTEGER, "", LOOK_SPARSE},
        [THREADS] = {"threads", CELL_INTEGER, "", LOOK_SPARSE},
        [WORK] = {"work", CELL_INTEGER, "ns", LOOK_SPARSE},
        [WAIT] = {"wait", CELL_INTEGER, "ns", LOOK_SPARSE},
        [IMBALANCE] = {"imbalance", CELL_REAL, "", LOOK_FRACTION | LOOK_SPARSE},
        [SAVING] = {"saving", CELL_INTEGER, "ns", LOOK_SPARSE},
        [LEVEL] = {"level", CELL_INTEGER, "", LOOK_HIDDEN},
    };
    Result *result = result_new(WITH_COUNT(columns));
    g_autoptr(GStringChunk) text = g_string_chunk_new(1 << 12);
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(SiteSum));
    g_autoptr(GArray) stretches = g_array_new(false, false, sizeof(TimeRange));
    Sums sums = {text, .sites = sites, .stretches = stretches};
    const Query *query = &request->query;
    for (guint i = 0; i < query->recordings->len; i++)
        add_recording(&sums, query, query->recordings->pdata[i]);
    id_map_clear(&sums.by_name);

    result->whole = MAX(sums.run_ns, sums.parallel_ns);
    SiteSum serial = {"outside of any region", .wall_ns = result->whole - sums.parallel_ns};
    for (guint i = 0; i < sites->len; i++) {
        const SiteSum *sum = &g_array_index(sites, SiteSum, i);
        add_row(result, sum->is_task ? "task" : "region", sum);
    }
    bool is_filtered = query->filter && query->filter->formulas->len;
    if (sites->len && !is_filtered) {
        add_row(result, "serial", &serial);
        result->title = g_strdup_printf(
            "OpenMP: %s of the run's %s is serial",
            format_share((double)serial.wall_ns / (double)MAX(result->whole, 1)).text,
            format_amount((double)result->whole, "ns").text);
    }
    static const size_t order[] = {KIND, WALL, WORK, NAME};
    result_sort(result, WITH_COUNT(order));
    result_add_note(result, sites->len
                                ? "Saving is the wall time that perfect balance between barriers "
                                  "would save. --metric omp_wait and omp_work give the stacks."
                                : "No parallel region ran.");
    return result;
}
