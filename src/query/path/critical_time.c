/* Says what each step's thread was doing, half a second at a time. A wait whose ends are known takes its own part. The
 * rest goes to the samples that fell in the steps, and to the thread's sums of brief waits. */
#include "query/path/critical_path.h"

#include "base/clock.h"
#include "base/search.h"
#include "format/stack_dictionary.h"
#include "query/scan/derived.h"
#include "tables/cpu.h"
#include "tables/run.h"
#include "util/id_map.h"

#define LEAST_WINDOW_NS (500 * NS_PER_MS)
#define LONG_STEP_NS (20 * NS_PER_MS) /* briefer ones share their samples */
#define MOST_UNSEEN_NS (10 * NS_PER_MS)

enum { MOST_WINDOWS = 1 << 16 };

typedef enum PieceKind {
    PIECE_STEP,
    PIECE_WAKING,
    PIECE_EDGE,
    PIECE_WAIT,
    PIECE_SUM,
    PIECE_SAMPLE,
    PIECE_KINDS
} PieceKind;

typedef struct Piece {
    uint64_t start;
    uint64_t end;
    uint64_t weight_ns;
    uint32_t stack;
    uint16_t kind;
    uint16_t state;
} Piece;

typedef struct PathMaker {
    Recording *recording;
    Sorter *sorter; /* of pieces, by thread and window */
    uint64_t origin;
    uint64_t window_ns;
    IdMap processes; /* 1 more than the id, for each window of a thread that has a step */
    const SortedItem *next;
    uint32_t runnable_stack; /* where a thread was preempted says nothing of why it had to wait */

    GArray *pieces[PIECE_KINDS]; /* of one window */
    GArray *evidence;            /* the samples that fell in some steps */
    uint64_t row[PATH_STATE + 1];
    RowBuffer *rows;
} PathMaker;

static uint64_t window_of(const PathMaker *maker, uint64_t time)
{
    return MIN((time - MIN(time, maker->origin)) / maker->window_ns, MOST_WINDOWS);
}

/* Only a step's piece has a `process`. */
static void add_piece(PathMaker *maker, uint64_t thread, const uint64_t *process, Piece piece)
{
    for (uint64_t window = window_of(maker, piece.start); piece.end > piece.start; window++) {
        Piece part = piece;
        part.end = window < MOST_WINDOWS ? CLAMP(maker->origin + (window + 1) * maker->window_ns,
                                                 piece.start, piece.end)
                                         : piece.end;
        part.weight_ns = (uint64_t)((unsigned __int128)piece.weight_ns * (part.end - part.start) /
                                    (piece.end - piece.start));
        piece.start = part.end;
        piece.weight_ns -= part.weight_ns;
        if (process)
            *id_map_slot(&maker->processes, thread, (uint32_t)window) =
                MAX((uint32_t)*process + 1, 1);
        if (id_map_find(&maker->processes, thread, (uint32_t)window))
            *(Piece *)sorter_add(maker->sorter, thread, window, sizeof part) = part;
    }
}

static void add_edge(void *maker, const WakeEdge *edge)
{
    if (edge_is_binding(edge))
        add_piece(maker, edge->thread, NULL, (Piece){edge->start, edge->end, .kind = PIECE_EDGE});
}

static void add_pieces(PathMaker *maker)
{
    uint64_t row[MAX_COLUMNS];
    g_autoptr(Scan) steps = scan_open(maker->recording, &critical_steps_table, ALL_COLUMNS);
    while (scan_next_row(steps, row)) {
        uint64_t awake = row[PATH_TIME] + row[STEP_WAKING];
        add_piece(maker, row[PATH_THREAD], &row[PATH_PROCESS],
                  (Piece){row[PATH_TIME], awake, .kind = PIECE_WAKING});
        add_piece(maker, row[PATH_THREAD], &row[PATH_PROCESS],
                  (Piece){awake, row[PATH_TIME] + row[PATH_DURATION], .kind = PIECE_STEP});
    }
    wake_graph_visit(maker->recording, add_edge, maker);
    g_autoptr(Scan) waits = scan_open(maker->recording, &waits_table, ALL_COLUMNS);
    while (scan_next_row(waits, row))
        add_piece(maker, row[WAIT_THREAD], NULL,
                  (Piece){row[WAIT_TIME],
                          row[WAIT_TIME] +
                              (row[WAIT_SUMMED] ? MAX(row[WAIT_STRETCH], 1) : row[WAIT_DURATION]),
                          row[WAIT_DURATION], (uint32_t)row[WAIT_STACK],
                          row[WAIT_SUMMED] ? PIECE_SUM : PIECE_WAIT,
                          (uint16_t)MIN(row[WAIT_STATE], WAIT_OTHER)});
    g_autoptr(Scan) samples = scan_open(maker->recording, &samples_table, ALL_COLUMNS);
    while (scan_next_row(samples, row))
        add_piece(maker, row[SAMPLE_THREAD], NULL,
                  (Piece){row[SAMPLE_TIME] - 1, row[SAMPLE_TIME], row[SAMPLE_WEIGHT],
                          (uint32_t)row[SAMPLE_STACK], PIECE_SAMPLE, PATH_COMPUTING});
}

static uint32_t find_root(Recording *recording, const char *name)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    for (uint32_t id = 1; id < dictionary->stacks->len; id++) {
        const StackEntry *stack = dictionary_stack(dictionary, id);
        const FrameEntry *frame = dictionary_frame(dictionary, stack->frame);
        if (!stack->parent && frame->symbol_count &&
            g_str_equal(
                recording_string(recording, dictionary_symbols(dictionary, frame)->function), name))
            return id;
    }
    return 0;
}

static void *open_path(const DerivedTable *derived, Recording *recording)
{
    (void)derived;
    uint64_t origin = recording->file->header.monotonic_ns;
    PathMaker *maker = g_new(PathMaker, 1);
    *maker =
        (PathMaker){recording, sorter_new(), origin,
                    MAX(LEAST_WINDOW_NS,
                        (recording->end_time - MIN(recording->end_time, origin)) / MOST_WINDOWS),
                    .evidence = g_array_new(false, false, sizeof(Piece))};
    for (size_t kind = 0; kind < PIECE_KINDS; kind++)
        maker->pieces[kind] = g_array_new(false, false, sizeof(Piece));
    maker->runnable_stack = find_root(recording, NAME_RUNNABLE);
    add_pieces(maker);
    maker->next = sorter_next(maker->sorter);
    return maker;
}

static Piece *piece_at(const GArray *pieces, size_t index)
{
    return &g_array_index(pieces, Piece, index);
}

/* Returns the index of the first that may end after a time. They must not overlap. */
static size_t first_after(const GArray *pieces, uint64_t time)
{
    size_t count = count_at_most(pieces->data, pieces->len, sizeof(Piece), time);
    return count - (count && piece_at(pieces, count - 1)->end > time);
}

static uint64_t overlap_ns(const Piece *one, const Piece *other)
{
    uint64_t start = MAX(one->start, other->start);
    return MAX(MIN(one->end, other->end), start) - start;
}

static uint64_t sum_of(const GArray *pieces)
{
    uint64_t sum_ns = 0;
    for (guint i = 0; i < pieces->len; i++)
        sum_ns += piece_at(pieces, i)->weight_ns;
    return sum_ns;
}

static void add_row(PathMaker *maker, uint64_t time, uint64_t length_ns, uint32_t stack,
                    uint64_t state)
{
    maker->row[PATH_TIME] = time;
    maker->row[PATH_DURATION] = length_ns;
    maker->row[PATH_STACK] =
        state == WAIT_RUNNABLE && maker->runnable_stack ? maker->runnable_stack : stack;
    maker->row[PATH_STATE] = state;
    if (length_ns)
        row_buffer_append(maker->rows, maker->row);
}

static bool is_a_look(const Piece *sum)
{
    return sum->end - sum->start == 1;
}

/* Of a sum that is spread over a stretch, that is not known. */
static bool may_be_of_edges(const PathMaker *maker, const Piece *sum)
{
    const GArray *edges = maker->pieces[PIECE_EDGE];
    size_t at = first_after(edges, sum->start);
    return wait_may_have_waker(sum->state) &&
           (!is_a_look(sum) || (at < edges->len && piece_at(edges, at)->start <= sum->start));
}

/* The sums include the brief waits that are edges, and the path is elsewhere during those. */
static void take_out_edges(PathMaker *maker)
{
    const GArray *edges = maker->pieces[PIECE_EDGE];
    const GArray *waits = maker->pieces[PIECE_WAIT];
    const GArray *sums = maker->pieces[PIECE_SUM];
    double edge_ns = 0;
    for (guint i = 0; i < edges->len; i++) {
        const Piece *edge = piece_at(edges, i);
        edge_ns += (double)(edge->end - edge->start);
        for (size_t at = first_after(waits, edge->start);
             at < waits->len && piece_at(waits, at)->start < edge->end; at++)
            edge_ns -= (double)overlap_ns(edge, piece_at(waits, at));
    }
    for (guint i = 0; i < sums->len; i++) {
        Piece *sum = piece_at(sums, i);
        if (is_a_look(sum) && may_be_of_edges(maker, sum)) {
            edge_ns -= (double)sum->weight_ns;
            sum->weight_ns = 0;
        }
    }
    /* The rest comes first from the blocked time, and then from the time in the queue that follows it. */
    for (int is_queue = 0; is_queue <= 1 && edge_ns > 0; is_queue++) {
        double pool_ns = 0;
        for (int takes = 0; takes <= 1; takes++) {
            for (guint i = 0; i < sums->len; i++) {
                Piece *sum = piece_at(sums, i);
                if (is_queue ? sum->state != WAIT_RUNNABLE : !may_be_of_edges(maker, sum))
                    continue;
                if (takes)
                    sum->weight_ns =
                        edge_ns < pool_ns
                            ? (uint64_t)((double)sum->weight_ns * (1 - edge_ns / pool_ns))
                            : 0;
                else
                    pool_ns += (double)sum->weight_ns;
            }
        }
        edge_ns -= pool_ns;
    }
}

/* Each row lies within the step where it can, and ends at its piece's time. */
static void share_among(PathMaker *maker, const GArray *pieces, uint64_t length_ns,
                        const Piece *step)
{
    uint64_t left_ns = sum_of(pieces);
    for (guint i = 0; left_ns; i++) {
        const Piece *piece = piece_at(pieces, i);
        uint64_t share_ns = (uint64_t)((unsigned __int128)length_ns * piece->weight_ns / left_ns);
        uint64_t end = MIN(piece->end, step->end);
        add_row(maker, MAX(end - MIN(end, share_ns), step->start), share_ns, piece->stack,
                piece->state);
        left_ns -= piece->weight_ns;
        length_ns -= share_ns;
    }
}

static void share_out(PathMaker *maker, uint64_t length_ns, const Piece *step)
{
    const GArray *samples = maker->evidence->len ? maker->evidence : maker->pieces[PIECE_SAMPLE];
    uint64_t sampled_ns = sum_of(samples);
    uint64_t summed_ns = sum_of(maker->pieces[PIECE_SUM]);
    uint64_t cpu_ns = maker->evidence->len
                          ? MIN(length_ns, sampled_ns)
                          : MIN(sampled_ns, (uint64_t)((unsigned __int128)length_ns * sampled_ns /
                                                       MAX(sampled_ns + summed_ns, 1)));
    uint64_t wait_ns = MIN(length_ns - cpu_ns, summed_ns);
    uint64_t rest_ns = length_ns - cpu_ns - wait_ns;
    /* A sample more or less is chance. */
    if (sampled_ns && rest_ns <= cpu_ns / 2 + MOST_UNSEEN_NS)
        cpu_ns += rest_ns;
    else if (summed_ns && rest_ns <= wait_ns / 2 + MOST_UNSEEN_NS)
        wait_ns += rest_ns;
    share_among(maker, samples, cpu_ns, step);
    share_among(maker, maker->pieces[PIECE_SUM], wait_ns, step);
    add_row(maker, step->start, length_ns - cpu_ns - wait_ns, 0, WAIT_UNKNOWN);
    g_array_set_size(maker->evidence, 0);
}

/* Returns what is left of the step, and adds its samples to the evidence. */
static uint64_t take_known_waits(PathMaker *maker, const Piece *step)
{
    const GArray *waits = maker->pieces[PIECE_WAIT];
    const GArray *samples = maker->pieces[PIECE_SAMPLE];
    uint64_t left_ns = step->end - step->start;
    for (size_t i = first_after(waits, step->start);
         i < waits->len && piece_at(waits, i)->start < step->end; i++) {
        const Piece *wait = piece_at(waits, i);
        uint64_t length_ns = MIN(overlap_ns(wait, step), left_ns);
        add_row(maker, MAX(wait->start, step->start), length_ns, wait->stack, wait->state);
        left_ns -= length_ns;
    }
    for (size_t i = first_after(samples, step->start);
         i < samples->len && piece_at(samples, i)->start < step->end; i++)
        g_array_append_vals(maker->evidence, piece_at(samples, i), 1);
    return left_ns;
}

static uint32_t stack_of_waking(const PathMaker *maker, const Piece *waking, uint32_t usual)
{
    const GArray *waits = maker->pieces[PIECE_WAIT];
    size_t at = first_after(waits, waking->start - MIN(waking->start, MOST_UNSEEN_NS));
    while (at + 1 < waits->len && piece_at(waits, at + 1)->start <= waking->start)
        at++;
    return at < waits->len && piece_at(waits, at)->start < waking->end ? piece_at(waits, at)->stack
                                                                       : usual;
}

static void add_wakings(PathMaker *maker)
{
    Piece heaviest = {0};
    for (guint i = 0; i < maker->pieces[PIECE_SUM]->len; i++) {
        const Piece *sum = piece_at(maker->pieces[PIECE_SUM], i);
        heaviest =
            sum->weight_ns > heaviest.weight_ns && may_be_of_edges(maker, sum) ? *sum : heaviest;
    }
    for (guint i = 0; i < maker->pieces[PIECE_WAKING]->len; i++) {
        const Piece *waking = piece_at(maker->pieces[PIECE_WAKING], i);
        add_row(maker, waking->start, waking->end - waking->start,
                stack_of_waking(maker, waking, heaviest.stack), PATH_WAKING);
    }
}

static void add_window(PathMaker *maker)
{
    const GArray *steps = maker->pieces[PIECE_STEP];
    add_wakings(maker);
    take_out_edges(maker);
    Piece brief = {UINT64_MAX};
    for (int is_brief = 0; is_brief <= 1; is_brief++) {
        for (guint i = 0; i < steps->len; i++) {
            const Piece *step = piece_at(steps, i);
            if (is_brief != (step->end - step->start < LONG_STEP_NS))
                continue;
            uint64_t left_ns = take_known_waits(maker, step);
            if (is_brief)
                brief = (Piece){MIN(brief.start, step->start), MAX(brief.end, step->end),
                                brief.weight_ns + left_ns};
            else
                share_out(maker, left_ns, step);
        }
    }
    share_out(maker, brief.weight_ns, &brief);
}

static bool produce_path(void *state, RowBuffer *rows)
{
    PathMaker *maker = state;
    if (!maker->next)
        return false;
    uint64_t thread = maker->next->group;
    uint64_t window = maker->next->time;
    for (size_t kind = 0; kind < PIECE_KINDS; kind++)
        g_array_set_size(maker->pieces[kind], 0);
    for (; maker->next && maker->next->group == thread && maker->next->time == window;
         maker->next = sorter_next(maker->sorter))
        g_array_append_vals(maker->pieces[((const Piece *)maker->next->words)->kind],
                            maker->next->words, 1);
    for (size_t kind = 0; kind < PIECE_KINDS; kind++)
        g_array_sort(maker->pieces[kind], compare_leading_key);
    maker->rows = rows;
    maker->row[PATH_THREAD] = thread;
    maker->row[PATH_PROCESS] = id_map_find(&maker->processes, thread, (uint32_t)window) - 1;
    add_window(maker);
    return true;
}

static void close_path(void *state)
{
    PathMaker *maker = state;
    path_sorter_close(maker->sorter, maker->recording);
    id_map_clear(&maker->processes);
    for (size_t kind = 0; kind < PIECE_KINDS; kind++)
        g_array_unref(maker->pieces[kind]);
    g_array_unref(maker->evidence);
    g_free(maker);
}

const DerivedTable derived_critical_path = {
    &critical_path_table, &thread_events_table, open_path,
    produce_path,         close_path,           critical_path_add_caveats};
