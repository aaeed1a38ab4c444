/* The source of OpenMP's tables, which also puts other sources' stacks under their regions. */
#include "base/clock.h"
#include "record/openmp/openmp_events.h"
#include "tables/openmp.h"

#define SETTLE_INTERVAL_NS (50 * NS_PER_MS)

static void *recognise(void *tracer, const Image *image)
{
    return is_openmp_runtime(image->path) ? tracer : NULL;
}

static uint32_t place(void *state, void *process, const StackOrigin *origin, uint32_t stack)
{
    (void)process;
    OmpTracer *tracer = state;
    OmpThread *thread = g_hash_table_lookup(tracer->threads, GUINT_TO_POINTER(origin->thread));
    if (!thread)
        return stitcher_fold(tracer->stitcher, stack);
    const Session *session = tracer->books.session;
    const OmpActivity *top = omp_thread_top(thread);
    Stitched stitched = stitcher_apply(tracer->stitcher, top->stitch, stack);
    thread->was_in_runtime = stitched.is_in_runtime;
    if (tracer->keeps_frames)
        return stitched.stack;
    if (top->is_wait)
        return top->wait_stack;
    bool is_idle = thread->is_worker && !top->member && stitched.is_in_runtime;
    return is_idle ? resolver_label(session->resolver, stitched.site, NAME_OMP_IDLE)
                   : stitched.stack;
}

static const FrameProvider provider = {.recognise = recognise, .place = place};

static void take(void *state, RuntimeEvent *event)
{
    /* The library may have a name that is not known. */
    Attachments *attachments = event->space->attachments;
    Resolver *resolver = ((OmpTracer *)state)->books.session->resolver;
    if (!*event->process_state && !attachments_find(attachments, &provider))
        provider_set_attach(resolver_providers(resolver), attachments, &provider, state);
    openmp_take_event(state, event);
}

static void on_sample(void *state, const CpuSample *sample)
{
    OmpTracer *tracer = state;
    OmpThread *thread = g_hash_table_lookup(tracer->threads, GUINT_TO_POINTER(sample->thread->id));
    if (!thread)
        return;
    stack_writer_hold(resolver_stack_writer(tracer->books.session->resolver), sample->stack);
    omp_thread_take_sample(thread, sample->time, sample->stack, sample->weight_ns);
}

static void settle_threads(const OmpTracer *tracer, bool is_final)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tracer->threads);
    for (void *thread; g_hash_table_iter_next(&iterator, NULL, &thread);)
        omp_thread_settle(thread, is_final);
}

/* Work that waits for a sample must not be carried into a pause, or out of one. */
static void settle(void *state, uint64_t time)
{
    (void)time;
    const Session *session = ((OmpTracer *)state)->books.session;
    if (session->is_pausing && !session->is_ending)
        settle_threads(state, true);
}

static void catch_up(void *state)
{
    OmpTracer *tracer = state;
    uint64_t now = clock_now_ns();
    if (now < tracer->settle_time)
        return;
    tracer->settle_time = now + SETTLE_INTERVAL_NS;
    settle_threads(tracer, false);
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

static void *open_tracer(Session *session, ChannelSettings *settings)
{
    (void)settings;
    static const RuntimeSigns libgomp = {"libgomp", "\nlib", "gomp: ", "OpenMP regions"};
    bool keeps_frames = session_has_flag(session, "openmp-frames");
    Writer *writer = session->writer;
    OmpTracer *tracer = g_new(OmpTracer, 1);
    *tracer = (OmpTracer){
        {session, writer_table(writer, &omp_regions_table),
         writer_table(writer, &omp_threads_table), writer_table(writer, &omp_tasks_table),
         writer_table(writer, &omp_waits_table), writer_table(writer, &omp_work_table)},
        stitcher_new(session->resolver, keeps_frames),
        g_hash_table_new(NULL, NULL),
        built_in_runtimes_watch(session, &libgomp),
        .keeps_frames = keeps_frames,
    };
    for (size_t kind = 0; kind < OMP_WAIT_KIND_COUNT; kind++) {
        g_autofree char *name = g_strdup_printf(
            "[omp %s]", column_state_name(&omp_waits_table.columns[OMP_WAIT_KIND], kind));
        tracer->wait_frames[kind] =
            stack_writer_label(resolver_stack_writer(session->resolver), name);
    }
    tasks_observe(session->tasks,
                  (TaskObserver){.thread_ending = on_thread_ending, .context = tracer});
    observers_add(&session->observers, (CpuObserver){.sampled = on_sample, .context = tracer});
    provider_set_add(resolver_providers(session->resolver), &provider, tracer);
    return tracer;
}

static void close_tracer(void *state)
{
    OmpTracer *tracer = state;
    Session *session = tracer->books.session;
    provider_set_remove(resolver_providers(session->resolver), &provider);
    observers_remove(&session->observers, tracer);
    tasks_stop_observing(session->tasks, tracer);
    built_in_runtimes_free(tracer->built_in);
    stitcher_free(tracer->stitcher);
    g_hash_table_unref(tracer->threads);
    g_free(tracer);
}

const RuntimeHandler openmp_tracer_handler = {
    .subject = "OpenMP regions",
    .first_kind = RECORD_OMP_REGION_BEGIN,
    .last_kind = RECORD_OMP_REFUSAL,
    .flags = {{"openmp",
               "Record OpenMP's regions, tasks and waits, and fold its runtime out of stacks",
               .is_in_all = true},
              {"openmp-frames", "As --openmp, but keep the runtime's own frames"}},
    .open = open_tracer,
    .take = take,
    .close = close_tracer,
    .forget_process = openmp_forget_process,
    .forget_thread = forget_thread,
    .catch_up = catch_up,
    .settle = settle,
    .keeps_stacks = true,
    .provides_frames = true,
};
