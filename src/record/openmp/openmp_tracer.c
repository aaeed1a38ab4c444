/* The source of OpenMP's tables, which also puts other sources' stacks under their regions. */
#include "record/openmp/openmp_tracer.h"

#include "base/clock.h"
#include "record/openmp/openmp_events.h"
#include "tables/openmp.h"

#define SETTLE_INTERVAL_NS (50 * NS_PER_MS)

uint32_t openmp_place_stack(OmpTracer *tracer, uint32_t thread_id, uint32_t stack)
{
    OmpThread *thread = g_hash_table_lookup(tracer->threads, GUINT_TO_POINTER(thread_id));
    if (!thread)
        return stitcher_fold(tracer->stitcher, stack);
    const Session *session = tracer->books.session;
    const OmpActivity *top = omp_thread_top(thread);
    Stitched stitched = stitcher_apply(tracer->stitcher, top->stitch, stack);
    thread->was_in_runtime = stitched.is_in_runtime;
    if (session->options->keeps_openmp_frames)
        return stitched.stack;
    if (top->is_wait)
        return top->wait_stack;
    bool is_idle = thread->is_worker && !top->member && stitched.is_in_runtime;
    return is_idle ? resolver_label(session->resolver, stitched.site, NAME_OMP_IDLE)
                   : stitched.stack;
}

void openmp_take_sample(OmpTracer *tracer, uint32_t thread_id, uint64_t time, uint32_t stack,
                        uint64_t weight_ns)
{
    OmpThread *thread = g_hash_table_lookup(tracer->threads, GUINT_TO_POINTER(thread_id));
    if (!thread)
        return;
    stack_writer_hold(resolver_stack_writer(tracer->books.session->resolver), stack);
    omp_thread_take_sample(thread, time, stack, weight_ns);
}

static void catch_up(void *state)
{
    OmpTracer *tracer = state;
    uint64_t now = clock_now_ns();
    if (now < tracer->settle_time)
        return;
    tracer->settle_time = now + SETTLE_INTERVAL_NS;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tracer->threads);
    for (void *thread; g_hash_table_iter_next(&iterator, NULL, &thread);)
        omp_thread_settle(thread, false);
}

/* The thread's last records may not have been read yet, so only the time is noted. */
static void on_thread_ending(void *state, Thread *ending, uint64_t time)
{
    OmpThread *thread =
        g_hash_table_lookup(((OmpTracer *)state)->threads, GUINT_TO_POINTER(ending->id));
    if (thread)
        thread->end_time = time;
}

static void forget_thread(void *state, void *thread_state)
{
    OmpThread *thread = thread_state;
    g_hash_table_remove(((OmpTracer *)state)->threads, GUINT_TO_POINTER(thread->id));
    omp_thread_free(thread, thread->end_time ? thread->end_time : clock_now_ns());
}

static bool is_wanted(const Session *session)
{
    return session->options->traces_openmp || session->options->keeps_openmp_frames;
}

static void *open_tracer(Session *session, ChannelSettings *settings)
{
    settings->traces_openmp = true;
    Writer *writer = session->writer;
    OmpTracer *tracer = g_new(OmpTracer, 1);
    *tracer = (OmpTracer){
        {session, writer_table(writer, &omp_regions_table),
         writer_table(writer, &omp_threads_table), writer_table(writer, &omp_tasks_table),
         writer_table(writer, &omp_waits_table), writer_table(writer, &omp_work_table)},
        stitcher_new(session->resolver, session->options->keeps_openmp_frames),
        g_hash_table_new(NULL, NULL),
        built_in_runtimes_watch(session, BUILT_IN_LIBGOMP),
    };
    for (size_t kind = 0; kind < OMP_WAIT_KIND_COUNT; kind++) {
        g_autofree char *name = g_strdup_printf(
            "[omp %s]", column_state_name(&omp_waits_table.columns[OMP_WAIT_KIND], kind));
        tracer->wait_frames[kind] =
            stack_writer_label(resolver_stack_writer(session->resolver), name);
    }
    tasks_observe(session->tasks, (TaskObserver){NULL, on_thread_ending, tracer});
    return session->openmp = tracer;
}

static void close_tracer(void *state)
{
    OmpTracer *tracer = state;
    tracer->books.session->openmp = NULL;
    tasks_stop_observing(tracer->books.session->tasks, tracer);
    built_in_runtimes_free(tracer->built_in);
    stitcher_free(tracer->stitcher);
    g_hash_table_unref(tracer->threads);
    g_free(tracer);
}

const RuntimeHandler openmp_tracer_handler = {
    "OpenMP regions", RECORD_OMP_REGION_BEGIN, RECORD_OMP_REFUSAL,   is_wanted,
    open_tracer,      openmp_take_event,       close_tracer,         openmp_forget_process,
    forget_thread,    .catch_up = catch_up,    .option = "--openmp", .keeps_stacks = true,
};
