/* The naming threads, and the queues to and from them. */
#include "stacks/namer.h"

#include "base/clock.h"
#include "format/notes.h"
#include "symbols/debug_file.h"
#include "symbols/debug_server.h"
#include "symbols/demangle.h"
#include "symbols/symbolizer.h"

#include <inttypes.h>
#include <pthread.h>

typedef struct NamingJob {
    uint32_t frame;
    const Image *image;
    uint64_t address;
    uint64_t function_start;

    Symbol *symbols; /* the answer; its text belongs to the image's symbolizer, or is `fallback` */
    size_t symbol_count;
    char *fallback;
    const char *problem; /* set once for each image */
} NamingJob;

typedef struct NamedImage {
    Symbolizer *symbolizer; /* NULL if the image belongs to the next worker */
    const char *problem;
} NamedImage;

/* A thread, which starts with its first batch, and the images that it names. */
typedef struct NamingWorker {
    Namer *namer;
    struct NamingWorker *next; /* takes the images that need a download; or NULL */
    GPtrArray *batch;          /* requests that are not handed over yet */
    bool has_thread;
    pthread_t thread;
    GAsyncQueue *batches; /* an empty one tells the thread to end */
    GHashTable *images;   /* of NamedImage; the thread's own */
} NamingWorker;

struct Namer {
    Writer *writer;
    StackWriter *stacks;
    size_t pending;
    bool has_told_of_servers;
    NamingWorker local;
    NamingWorker remote; /* only the local worker gives it work */

    GAsyncQueue *answers;
    gint is_cancelled;
    gint is_hurried;
};

static void hand_over(NamingWorker *worker);

static void free_job(void *pointer)
{
    NamingJob *job = pointer;
    g_free(job->symbols);
    g_free(job->fallback);
    g_free(job);
}

static void free_named_image(void *pointer)
{
    NamedImage *named = pointer;
    g_clear_pointer(&named->symbolizer, symbolizer_free);
    g_free(named);
}

static NamedImage *named_image(NamingWorker *worker, const Image *image)
{
    NamedImage *named = g_hash_table_lookup(worker->images, image);
    if (named)
        return named;
    Namer *namer = worker->namer;
    named = g_new0(NamedImage, 1);
    if (!worker->next || !debug_file_needs_download(image->binary))
        named->symbolizer = (g_atomic_int_get(&namer->is_hurried)
                                 ? symbolizer_new_in_haste
                                 : symbolizer_new)(image->binary, &namer->is_cancelled);
    g_hash_table_insert(worker->images, (void *)image, named);
    return named;
}

static size_t look_up(NamedImage *named, NamingJob *job, NamedPlace places[MAX_INLINE_DEPTH])
{
    size_t count = symbolizer_lookup(named->symbolizer, job->address, job->function_start, places);
    if (!named->problem)
        job->problem = named->problem = symbolizer_problem(named->symbolizer);
    return count;
}

/* `named` is NULL for an image that has no binary. */
static void answer(NamedImage *named, NamingJob *job)
{
    NamedPlace places[MAX_INLINE_DEPTH];
    places[0] = (NamedPlace){0};
    job->symbol_count = named ? look_up(named, job, places) : 1;
    job->symbols = g_new(Symbol, job->symbol_count);
    for (size_t i = 0; i < job->symbol_count; i++) {
        const SourcePlace *source = &places[i].source;
        job->symbols[i] = (Symbol){places[i].function, places[i].mangled, source->declared_in,
                                   source->file,       source->unit,      source->line};
    }
    if (places[0].function)
        return;
    g_autofree char *file_name = g_path_get_basename(job->image->path);
    uint64_t start = job->function_start ? job->function_start : job->address;
    job->fallback = job->image->is_vdso ? g_strdup(file_name)
                                        : g_strdup_printf("%s+0x%" PRIx64, file_name, start);
    job->symbols[0].function = job->fallback;
}

static void answer_batch(NamingWorker *worker, GPtrArray *batch)
{
    Namer *namer = worker->namer;
    for (guint i = 0; i < batch->len; i++) {
        NamingJob *job = batch->pdata[i];
        bool is_wanted = !g_atomic_int_get(&namer->is_cancelled);
        NamedImage *named =
            is_wanted && job->image->binary ? named_image(worker, job->image) : NULL;
        if (named && !named->symbolizer) {
            g_ptr_array_add(worker->next->batch, job);
            continue;
        }
        if (is_wanted)
            answer(named, job);
        g_async_queue_push(namer->answers, job);
    }
    if (worker->next)
        hand_over(worker->next);
}

static void *run_thread(void *pointer)
{
    NamingWorker *worker = pointer;
    for (;;) {
        g_autoptr(GPtrArray) batch = g_async_queue_pop(worker->batches);
        if (!batch->len)
            return NULL;
        answer_batch(worker, batch);
    }
}

/* By the first batch, the recorder has forked. */
static void hand_over(NamingWorker *worker)
{
    if (!worker->batch->len)
        return;
    if (!worker->has_thread) {
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, DEMANGLE_STACK_BYTES);
        worker->has_thread = pthread_create(&worker->thread, &attributes, run_thread, worker) == 0;
        pthread_attr_destroy(&attributes);
    }
    if (worker->has_thread) {
        g_async_queue_push(worker->batches, worker->batch);
        worker->batch = g_ptr_array_new();
    } else {
        answer_batch(worker, worker->batch);
        g_ptr_array_set_size(worker->batch, 0);
    }
}

static NamingWorker worker_new(Namer *namer, NamingWorker *next)
{
    return (NamingWorker){
        .namer = namer,
        .next = next,
        .batch = g_ptr_array_new(),
        .batches = g_async_queue_new(),
        .images = g_hash_table_new_full(NULL, NULL, NULL, free_named_image),
    };
}

static void worker_close(NamingWorker *worker)
{
    if (worker->has_thread) {
        g_async_queue_push(worker->batches, g_ptr_array_new());
        pthread_join(worker->thread, NULL);
    }
    g_ptr_array_set_free_func(worker->batch, free_job);
    g_ptr_array_unref(worker->batch);
    g_async_queue_unref(worker->batches);
    g_hash_table_unref(worker->images);
}

Namer *namer_new(Writer *writer, StackWriter *stacks)
{
    Namer *namer = g_new(Namer, 1);
    *namer = (Namer){
        .writer = writer,
        .stacks = stacks,
        .local = worker_new(namer, &namer->remote),
        .remote = worker_new(namer, NULL),
        .answers = g_async_queue_new_full(free_job),
    };
    return namer;
}

void namer_free(Namer *namer)
{
    g_atomic_int_set(&namer->is_cancelled, true);
    worker_close(&namer->local);
    worker_close(&namer->remote);
    g_async_queue_unref(namer->answers);
    g_free(namer);
}

void namer_hurry(Namer *namer)
{
    g_atomic_int_set(&namer->is_hurried, true);
}

void namer_request(Namer *namer, uint32_t frame, const Image *image, uint64_t address,
                   uint64_t function_start)
{
    NamingJob *job = g_new(NamingJob, 1);
    *job = (NamingJob){frame, image, address, function_start};
    g_ptr_array_add(namer->local.batch, job);
    namer->pending++;
}

size_t namer_collect(Namer *namer, uint64_t wait_ns)
{
    hand_over(&namer->local);
    uint64_t deadline = clock_now_ns() + wait_ns;
    while (namer->pending) {
        uint64_t now = clock_now_ns();
        NamingJob *job =
            now < deadline ? g_async_queue_timeout_pop(namer->answers, (deadline - now) / NS_PER_US)
                           : g_async_queue_try_pop(namer->answers);
        if (!job)
            break;
        stack_writer_name_frame(namer->stacks, job->frame, job->symbols, job->symbol_count);
        if (job->problem)
            note_warning(namer->writer, "%s %s", job->image->path, job->problem);
        free_job(job);
        namer->pending--;
    }
    if (!namer->has_told_of_servers && debug_server_problem()) {
        namer->has_told_of_servers = true;
        note_warning(namer->writer, "%s", debug_server_problem());
    }
    return namer->pending;
}
