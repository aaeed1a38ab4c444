/* Holds each sample and each wait against the spans of its thread. */
#include "analysis/events/tail_evidence.h"

#include "analysis/program_frames.h"
#include "analysis/timeline/row_names.h"
#include "base/clock.h"
#include "tables/cpu.h"
#include "tables/io.h"
#include "tables/locks.h"

/* A sum over a longer stretch than two looks apart says nothing of any one span, unless it fills that. */
#define LONGEST_TELLING_STRETCH_NS (50 * NS_PER_MS)

typedef struct EvidencePass {
    TailEvidence *evidence;
    const TailGroups *groups;
    GHashTable *by_stack;
} EvidencePass;

static void free_function(void *function)
{
    g_clear_pointer(&((FunctionEvidence *)function)->objects, g_hash_table_unref);
    g_free(function);
}

TailEvidence tail_evidence_new(const FrameStyle *style)
{
    return (TailEvidence){style,
                          g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_function)};
}

static FunctionEvidence *function_named(TailEvidence *evidence, const char *name)
{
    FunctionEvidence *function = g_hash_table_lookup(evidence->functions, name);
    if (!function) {
        function = g_memdup2(&(FunctionEvidence){name}, sizeof *function);
        g_hash_table_insert(evidence->functions, (void *)name, function);
    }
    return function;
}

static FunctionEvidence *function_of(EvidencePass *pass, uint64_t stack)
{
    FunctionEvidence *function = g_hash_table_lookup(pass->by_stack, GSIZE_TO_POINTER(stack));
    if (function)
        return function;
    ProgramFrames frames;
    program_frames_find(pass->evidence->style, pass->groups->recording, stack, &frames);
    function = function_named(pass->evidence,
                              frames.count ? program_frames_function(&frames) : NAME_KERNEL);
    g_hash_table_insert(pass->by_stack, GSIZE_TO_POINTER(stack), function);
    return function;
}

static void add(EvidencePass *pass, uint64_t stack, int doing, int group, int kind,
                uint64_t weight_ns)
{
    if (!weight_ns)
        return;
    /* Where a thread was preempted says nothing of why it had to wait. */
    FunctionEvidence *function = doing == WAIT_RUNNABLE
                                     ? function_named(pass->evidence, NAME_RUNNABLE)
                                     : function_of(pass, stack);
    function->ns[group][kind][doing] += (double)weight_ns;
    pass->evidence->ns[group][kind] += (double)weight_ns;
    pass->evidence->slow_samples += group == SLOW_GROUP && kind == SAMPLED;
}

static bool is_in_brief_call(const TailGroups *groups, uint64_t stack, ThreadSpan moment)
{
    if (!groups->function || span_set_overlap(groups->kept, moment))
        return false;
    const StackDictionary *dictionary = recording_stacks(groups->recording);
    for (; stack; stack = dictionary_stack(dictionary, stack)->parent) {
        FrameName name = frame_name(&(FrameStyle){0}, groups->recording,
                                    dictionary_stack(dictionary, stack)->frame, 0);
        if (g_str_equal(name.function, groups->function))
            return true;
    }
    return false;
}

/* A row that no sampler took may stand for any time before it, and so for no more than the span. */
static void add_sample(EvidencePass *pass, uint64_t stack, int doing, ThreadSpan moment,
                       uint64_t weight_ns, bool is_taken)
{
    for (int group = 0; group < TAIL_GROUPS; group++) {
        const ThreadSpan *span =
            span_set_from(pass->groups->spans[group], moment.thread, moment.start);
        if (span && span->start <= moment.start)
            add(pass, stack, doing, group, SAMPLED,
                is_taken ? weight_ns : MIN(weight_ns, MAX(span->end - span->start, NS_PER_MS)));
    }
    if (doing != WAIT_RUNNABLE && is_in_brief_call(pass->groups, stack, moment))
        add(pass, stack, doing, TYPICAL_GROUP, SAMPLED, weight_ns);
}

/* A turn in the queue comes in one piece, so a span that is much shorter has not had it. */
static void add_stretch(EvidencePass *pass, const uint64_t *row, int doing, ThreadSpan stretch)
{
    uint64_t left_ns = row[WAIT_DURATION];
    for (int group = 0; group < TAIL_GROUPS; group++) {
        const GArray *spans = pass->groups->spans[group];
        for (const ThreadSpan *span = span_set_from(spans, stretch.thread, stretch.start);
             span && span->start < stretch.end; span = span_set_next(spans, span)) {
            uint64_t length_ns = span->end - span->start;
            uint64_t overlap_ns = MIN(span->end, stretch.end) - MAX(span->start, stretch.start);
            uint64_t share_ns = 2 * length_ns < row[WAIT_DURATION]
                                    ? 0
                                    : (uint64_t)((double)row[WAIT_DURATION] * (double)overlap_ns /
                                                 (double)MAX(MIN(stretch.end - stretch.start,
                                                                 length_ns * length_ns /
                                                                     MAX(row[WAIT_DURATION], 1)),
                                                             overlap_ns));
            share_ns = MIN(MIN(share_ns, left_ns), length_ns);
            add(pass, row[WAIT_STACK], doing, group, SAMPLED, share_ns);
            left_ns -= share_ns;
        }
    }
}

static void add_wait(EvidencePass *pass, const uint64_t *row)
{
    int doing = row[WAIT_STATE] < WAIT_STATE_COUNT ? (int)row[WAIT_STATE] : WAIT_OTHER;
    uint64_t length_ns = row[WAIT_SUMMED] ? row[WAIT_STRETCH] : row[WAIT_DURATION];
    ThreadSpan stretch = {row[WAIT_THREAD], row[WAIT_TIME], row[WAIT_TIME] + length_ns};
    if (row[WAIT_SUMMED] && length_ns == 1) {
        add_sample(pass, row[WAIT_STACK], doing, stretch, row[WAIT_DURATION], true);
    } else if (row[WAIT_SUMMED] && length_ns > row[WAIT_DURATION]) {
        if (length_ns <= MAX(LONGEST_TELLING_STRETCH_NS, 2 * row[WAIT_DURATION]))
            add_stretch(pass, row, doing, stretch);
    } else {
        for (int group = 0; group < TAIL_GROUPS; group++)
            add(pass, row[WAIT_STACK], doing, group, MEASURED,
                span_set_overlap(pass->groups->spans[group], stretch));
        if (doing != WAIT_RUNNABLE && is_in_brief_call(pass->groups, row[WAIT_STACK], stretch))
            add(pass, row[WAIT_STACK], doing, TYPICAL_GROUP, SAMPLED, row[WAIT_DURATION]);
    }
}

static void add_objects(EvidencePass *pass, const Table *table)
{
    Recording *recording = pass->groups->recording;
    uint64_t wanted = COLUMN_BIT(0);
    int length = scan_want(table, table->shape.length, &wanted);
    int thread = scan_want(table, "thread", &wanted);
    int stack = scan_want(table, "stack", &wanted);
    int object = scan_want(table, table->shape.label.object, &wanted);
    g_autoptr(RowNames) names = row_names_new(recording, table, &wanted);
    g_autoptr(Scan) scan = scan_open(recording, table, wanted);
    for (const RowBuffer *rows; (rows = scan_next(scan));) {
        for (size_t i = 0; i < rows->count; i++) {
            uint64_t start = rows->columns[0][i];
            uint64_t overlap_ns = span_set_overlap(
                pass->groups->spans[SLOW_GROUP],
                (ThreadSpan){rows->columns[thread][i], start, start + rows->columns[length][i]});
            if (!overlap_ns)
                continue;
            const char *name = object < 0 ? row_names_at(names, rows, i)
                                          : recording_string(recording, rows->columns[object][i]);
            FunctionEvidence *function = function_of(pass, rows->columns[stack][i]);
            if (!function->objects)
                function->objects = g_hash_table_new(g_str_hash, g_str_equal);
            overlap_ns += GPOINTER_TO_SIZE(g_hash_table_lookup(function->objects, name));
            g_hash_table_insert(function->objects, (void *)name, GSIZE_TO_POINTER(overlap_ns));
        }
    }
}

void tail_evidence_add(TailEvidence *evidence, const TailGroups *groups)
{
    g_autoptr(GHashTable) by_stack = g_hash_table_new(NULL, NULL);
    EvidencePass pass = {evidence, groups, by_stack};
    uint64_t row[MAX_COLUMNS];
    g_autoptr(Scan) samples = scan_open(groups->recording, &samples_table, ALL_COLUMNS);
    while (scan_next_row(samples, row))
        add_sample(&pass, row[SAMPLE_STACK], DOING_COMPUTING,
                   (ThreadSpan){row[SAMPLE_THREAD], row[SAMPLE_TIME], row[SAMPLE_TIME] + 1},
                   row[SAMPLE_WEIGHT], row[SAMPLE_SAMPLER] != SAMPLED_BY_NONE);
    g_autoptr(Scan) waits = scan_open(groups->recording, &waits_table, ALL_COLUMNS);
    while (scan_next_row(waits, row))
        add_wait(&pass, row);
    add_objects(&pass, &lock_waits_table);
    add_objects(&pass, &io_calls_table);
}
