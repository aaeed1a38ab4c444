/* The naming threads, and the queues to and from them. */
#include "stacks/namer.h"

#include "base/clock.h"
#include "base/search.h"
#include "format/notes.h"
#include "symbols/demangle.h"
#include "symbols/files/debug_file.h"
#include "symbols/files/debug_server.h"
#include "symbols/symbolizer.h"

#include <inttypes.h>
#include <pthread.h>

typedef struct NamingJob {
    NameRequest request;

    Symbol *symbols; /* the answer; its text belongs to the image's symbolizer, or is `fallback` */
    size_t symbol_count;
    char *fallback;
    bool lacks_symbol;
    SymbolProblem problem; /* set once for each image */
} NamingJob;

typedef struct NamedImage {
    Symbolizer *symbolizer; /* NULL if the image belongs to the next worker */
    bool has_problem;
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
    ImageWarnings *warnings;
    GHashTable *frames_without_symbols;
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
        named->symbolizer =
            symbolizer_new(image->binary,
                           image->needs_no_lines                  ? SYMBOLIZER_SYMBOLS_ONLY
                           : g_atomic_int_get(&namer->is_hurried) ? SYMBOLIZER_HASTY
                                                                  : SYMBOLIZER_SPARING,
                           &namer->is_cancelled);
    g_hash_table_insert(worker->images, (void *)image, named);
    return named;
}

static size_t look_up(NamingWorker *worker, NamedImage *named, NamingJob *job,
                      NamedPlace places[MAX_INLINE_DEPTH])
{
    const NameRequest *request = &job->request;
    size_t count =
        symbolizer_lookup(named->symbolizer, request->address, request->function_start, places);
    Symbolizer *caller =
        request->caller_image ? named_image(worker, request->caller_image)->symbolizer : NULL;
    const char *callee = caller ? symbolizer_callee(caller, request->return_address) : NULL;
    if (callee)
        count = symbolizer_unfold(named->symbolizer, request->address, callee, places, count);
    if (!named->has_problem)
        job->problem = symbolizer_problem(named->symbolizer);
    named->has_problem |= job->problem.kind != NULL;
    job->lacks_symbol = !places[0].function && !named->has_problem && !request->image->is_vdso;
    return count;
}

/* `named` is NULL for an image that has no binary. */
static void answer(NamingWorker *worker, NamedImage *named, NamingJob *job)
{
    NamedPlace places[MAX_INLINE_DEPTH];
    places[0] = (NamedPlace){0};
    job->symbol_count = named ? look_up(worker, named, job, places) : 1;
    job->symbols = g_new(Symbol, job->symbol_count);
    for (size_t i = 0; i < job->symbol_count; i++) {
        const SourcePlace *source = &places[i].source;
        job->symbols[i] = (Symbol){places[i].function, places[i].mangled, source->declared_in,
                                   source->file,       source->unit,      source->line};
    }
    if (places[0].function)
        return;
    g_autofree char *file_name = g_path_get_basename(job->request.image->path);
    uint64_t start =
        job->request.function_start ? job->request.function_start : job->request.address;
    job->fallback = job->request.image->is_vdso
                        ? g_strdup(file_name)
                        : g_strdup_printf("%s+0x%" PRIx64, file_name, start);
    job->symbols[0].function = job->fallback;
}

static int compare_jobs(const void *left, const void *right)
{
    const NameRequest *first = &(*(NamingJob *const *)left)->request;
    const NameRequest *second = &(*(NamingJob *const *)right)->request;
    return first->image != second->image ? compare_u64(first->image->id, second->image->id)
                                         : compare_u64(first->address, second->address);
}

static void answer_batch(NamingWorker *worker, GPtrArray *batch)
{
    Namer *namer = worker->namer;
    /* Code that lies together is described together. */
    g_ptr_array_sort(batch, compare_jobs);
    for (guint i = 0; i < batch->len; i++) {
        NamingJob *job = batch->pdata[i];
        bool is_wanted = !g_atomic_int_get(&namer->is_cancelled);
        NamedImage *named = is_wanted && job->request.image->binary
                                ? named_image(worker, job->request.image)
                                : NULL;
        if (named && !named->symbolizer) {
            g_ptr_array_add(worker->next->batch, job);
            continue;
        }
        if (is_wanted)
            answer(worker, named, job);
        g_async_queue_push(namer->answers, job);
    }
    if (worker->next)
        hand_over(worker->next);
}

static void *run_thread(void *pointer)
{
    NamingWorker *worker = pointer;
    for (bool is_last = false; !is_last;) {
        g_autoptr(GPtrArray) batch = g_ptr_array_new();
        for (GPtrArray *more = g_async_queue_pop(worker->batches); more;
             more = g_async_queue_try_pop(worker->batches)) {
            is_last |= !more->len;
            g_ptr_array_extend_and_steal(batch, more);
        }
        answer_batch(worker, batch);
    }
    return NULL;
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

Namer *namer_new(Writer *writer, StackWriter *stacks, ImageWarnings *warnings)
{
    Namer *namer = g_new(Namer, 1);
    *namer = (Namer){
        .writer = writer,
        .stacks = stacks,
        .warnings = warnings,
        .frames_without_symbols = g_hash_table_new(NULL, NULL),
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
    g_hash_table_unref(namer->frames_without_symbols);
    g_free(namer);
}

void namer_hurry(Namer *namer)
{
    g_atomic_int_set(&namer->is_hurried, true);
}

bool namer_lacks_symbol(const Namer *namer, uint32_t frame)
{
    return g_hash_table_contains(namer->frames_without_symbols, GUINT_TO_POINTER(frame));
}

void namer_request(Namer *namer, NameRequest request)
{
    NamingJob *job = g_new(NamingJob, 1);
    *job = (NamingJob){request};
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
        stack_writer_name_frame(namer->stacks, job->request.frame, job->symbols, job->symbol_count);
        if (job->problem.kind)
            image_warnings_add(namer->warnings, job->problem.kind, job->request.image->path, "%s",
                               job->problem.text);
        if (job->lacks_symbol)
            g_hash_table_add(namer->frames_without_symbols, GUINT_TO_POINTER(job->request.frame));
        free_job(job);
        namer->pending--;
    }
    if (!namer->has_told_of_servers && debug_server_problem()) {
        namer->has_told_of_servers = true;
        note_warning(namer->writer, "%s", debug_server_problem());
    }
    return namer->pending;
}
