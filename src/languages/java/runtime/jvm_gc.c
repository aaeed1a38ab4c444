/* JVMTI tells only when a pause begins and ends. The counters tell which collectors ran in it and
 * why. */
#include "languages/java/runtime/jvm_gc.h"

#include "base/clock.h"
#include "languages/java/runtime/jvm_heap.h"
#include "languages/java/runtime/jvm_report.h"
#include "languages/java/runtime/jvm_structs.h"
#include "runtime/gc/gc_report.h"

#include <stdio.h>

#define G1_CYCLE "G1 concurrent cycle"

enum { MAX_COLLECTORS = 4, OLDEST_GENERATION = 1, MAX_RUNS = 8, NAME_BYTES = 64 };

/* Times are nanoseconds on the JVM's clock. */
typedef struct JvmCollector {
    char name[NAME_BYTES];
    const int64_t *runs;
    const int64_t *total_time;
    const int64_t *entry_time;
    const int64_t *exit_time;
    int64_t reported_runs;
    int64_t reported_time;
} JvmCollector;

/* One line of the JVM's log. */
typedef struct CollectorRun {
    size_t collector;
    int64_t start;
    int64_t end;
} CollectorRun;

static bool has_looked;
static JvmCollector collectors[MAX_COLLECTORS];
static size_t collector_count;
static const char *present_cause;
static const char *last_cause;
static uint64_t start_ns;
static int64_t bytes_before;

static const void *collector_counter(size_t index, const char *name)
{
    char full[NAME_BYTES];
    snprintf(full, sizeof full, "sun.gc.collector.%zu.%s", index, name);
    return jvm_counter(full);
}

/* Older releases have other names for the same collectors. */
static const char *usual_name(const char *name)
{
    static const char *const names[][2] = {
        {"Copy", "Serial young"},
        {"MSC", "Serial full"},
        {"PSScavenge", "Parallel young"},
        {"PSParallelCompact", "Parallel full"},
        {"PSMarkSweep", "Parallel full"},
        {"PCopy", "ParNew"},
        {"G1 incremental collections", "G1 young"},
        {"G1 stop-the-world full collections", "G1 full"},
        {"G1 stop-the-world phases", G1_CYCLE},
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i][0]) == 0)
            return names[i][1];
    return name;
}

static void find_collectors(void)
{
    present_cause = jvm_counter("sun.gc.cause");
    last_cause = jvm_counter("sun.gc.lastCause");
    for (size_t i = 0; present_cause && last_cause && i < MAX_COLLECTORS; i++) {
        JvmCollector found = {.runs = collector_counter(i, "invocations"),
                              .total_time = collector_counter(i, "time"),
                              .entry_time = collector_counter(i, "lastEntryTime"),
                              .exit_time = collector_counter(i, "lastExitTime")};
        const char *name = collector_counter(i, "name");
        if (!name || !found.runs || !found.total_time || !found.entry_time || !found.exit_time)
            continue;
        name = usual_name(name);
        const char *tail = strstr(name, " collection pauses");
        tail = tail ? tail : strstr(name, " pauses");
        snprintf(found.name, sizeof found.name, "%.*s", tail ? (int)(tail - name) : NAME_BYTES,
                 name);
        collectors[collector_count++] = found;
    }
}

static bool is_collector(const char *family)
{
    return strncmp(collectors[0].name, family, strlen(family)) == 0;
}

static JvmHeapKind heap_kind(void)
{
    return is_collector("G1")         ? JVM_HEAP_G1
           : is_collector("Serial")   ? JVM_HEAP_SERIAL
           : is_collector("Parallel") ? JVM_HEAP_PARALLEL
                                      : JVM_HEAP_OTHER;
}

void jvm_gc_start(void)
{
    if (!has_looked) {
        has_looked = true;
        find_collectors();
        jvm_heap_find(heap_kind());
    }
    bytes_before = jvm_heap_bytes();
    start_ns = clock_now_ns();
}

static size_t insert_run(CollectorRun *runs, size_t count, CollectorRun run)
{
    size_t at = count;
    for (; at && runs[at - 1].start > run.start; at--)
        runs[at] = runs[at - 1];
    runs[at] = run;
    return count + 1;
}

/* Gives the runs since the last pause in order. Only a collector's last has times of its own; those
 * before it share the rest of its total. */
static size_t take_runs(CollectorRun runs[MAX_RUNS])
{
    size_t count = 0;
    for (size_t i = 0; i < collector_count; i++) {
        JvmCollector *collector = &collectors[i];
        int64_t left = *collector->runs - collector->reported_runs;
        int64_t left_ns = *collector->total_time - collector->reported_time;
        collector->reported_runs += left;
        collector->reported_time += left_ns;
        CollectorRun run = {i, *collector->entry_time, *collector->exit_time};
        for (; left > 0 && count < MAX_RUNS; left--) {
            count = insert_run(runs, count, run);
            left_ns -= run.end - run.start;
            run = (CollectorRun){i, run.start - (left > 1 ? left_ns / (left - 1) : 0), run.start};
        }
    }
    return count;
}

static const char *cause_of(const CollectorRun *run)
{
    if (strcmp(present_cause, "No GC") != 0)
        return present_cause;
    /* A pause of a concurrent cycle sets none. */
    return run->collector <= OLDEST_GENERATION && !is_collector("Z") ? last_cause : NULL;
}

/* The G1 of JDK 8 has no counters for a concurrent cycle. JVMTI tells of the cycle's remark, but
 * not of the cleanup that follows. */
static void report_uncounted_remark(int64_t length_ns)
{
    static bool has_warned;
    gc_report_begin((GcRecord){(uint64_t)length_ns, bytes_before, GC_UNKNOWN}, G1_CYCLE, NULL);
    gc_report_end((GcRecord){0, jvm_heap_bytes()});
    if (!has_warned)
        jvm_report(RECORD_JAVA_REFUSAL, JAVA_HIDES_CLEANUP);
    has_warned = true;
}

void jvm_gc_finish(void)
{
    int64_t length_ns = (int64_t)(clock_now_ns() - start_ns);
    /* Shenandoah's counters take each of its concurrent phases for a full collection. */
    if (!collector_count || is_collector("Shenandoah")) {
        gc_report_begin((GcRecord){(uint64_t)length_ns, GC_UNKNOWN, GC_UNKNOWN},
                        collector_count ? "Shenandoah" : "JVM",
                        collector_count ? cause_of(&(CollectorRun){0}) : NULL);
        gc_report_end((GcRecord){0, GC_UNKNOWN});
        return;
    }
    CollectorRun runs[MAX_RUNS];
    size_t count = take_runs(runs);
    if (!count && is_collector("G1") && collector_count == OLDEST_GENERATION + 1)
        report_uncounted_remark(length_ns);
    bool has_generations = heap_kind() != JVM_HEAP_OTHER;
    /* Where a full collection follows a young one at once, they meet at the start of the second. */
    int64_t begin_ago_ns = length_ns;
    for (size_t i = 0; i < count; i++) {
        bool is_last = i + 1 == count;
        int64_t end_ago_ns = is_last ? 0 : runs[count - 1].end - runs[i + 1].start;
        end_ago_ns = end_ago_ns < 0 ? 0 : end_ago_ns < begin_ago_ns ? end_ago_ns : begin_ago_ns;
        size_t index = runs[i].collector;
        uint64_t late_ns = clock_now_ns() - start_ns - (uint64_t)length_ns;
        gc_report_begin(
            (GcRecord){(uint64_t)begin_ago_ns + late_ns, i ? GC_UNKNOWN : bytes_before,
                       has_generations && index <= OLDEST_GENERATION ? (int32_t)index : GC_UNKNOWN},
            collectors[index].name, cause_of(&runs[i]));
        late_ns = clock_now_ns() - start_ns - (uint64_t)length_ns;
        gc_report_end(
            (GcRecord){(uint64_t)end_ago_ns + late_ns, is_last ? jvm_heap_bytes() : GC_UNKNOWN});
        begin_ago_ns = end_ago_ns;
    }
}
