/* The naming thread, and the queues to and from it. */
#include "resolve/namer.h"

#include "base/clock.h"
#include "format/notes.h"
#include "symbols/demangle.h"
#include "symbols/symbolizer.h"

#include <inttypes.h>
#include <pthread.h>

typedef struct Job {
    uint32_t frame;
    const Image *image;
    uint64_t address;
    uint64_t function_start;

    Symbol *symbols; /* the answer; its text belongs to the image's symbolizer, or is `fallback` */
    size_t symbol_count;
    char *fallback;
    const char *problem; /* set once for each image */
} Job;

typedef struct NamedImage {
    Symbolizer *symbolizer;
    const char *problem;
} NamedImage;

struct Namer {
    Writer *writer;
    StackWriter *stacks;
    GPtrArray *batch; /* requests that are not handed over yet */
    size_t pending;
    bool has_thread;
    pthread_t thread;

    GAsyncQueue *batches; /* an empty one tells the thread to end */
    GAsyncQueue *answers;
    gint is_cancelled;
    gint is_hurried;

    GHashTable *images; /* of NamedImage; the naming thread's own */
};

static void free_job(void *pointer)
{
    Job *job = pointer;
    g_free(job->symbols);
    g_free(job->fallback);
    g_free(job);
}

static void free_named_image(void *pointer)
{
    NamedImage *named = pointer;
    symbolizer_free(named->symbolizer);
    g_free(named);
}

static size_t look_up(Namer *namer, Job *job, NamedPlace places[MAX_INLINE_DEPTH])
{
    NamedImage *named = g_hash_table_lookup(namer->images, job->image);
    if (!named) {
        named = g_new0(NamedImage, 1);
        named->symbolizer = (g_atomic_int_get(&namer->is_hurried)
                                 ? symbolizer_new_in_haste
                                 : symbolizer_new)(job->image->binary, &namer->is_cancelled);
        g_hash_table_insert(namer->images, (void *)job->image, named);
    }
    size_t count = symbolizer_lookup(named->symbolizer, job->address, job->function_start, places);
    if (!named->problem)
        job->problem = named->problem = symbolizer_problem(named->symbolizer);
    return count;
}

static void answer(Namer *namer, Job *job)
{
    NamedPlace places[MAX_INLINE_DEPTH];
    places[0] = (NamedPlace){0};
    job->symbol_count = job->image->binary ? look_up(namer, job, places) : 1;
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

static void answer_batch(Namer *namer, GPtrArray *batch)
{
    for (guint i = 0; i < batch->len; i++) {
        if (!g_atomic_int_get(&namer->is_cancelled))
            answer(namer, batch->pdata[i]);
        g_async_queue_push(namer->answers, batch->pdata[i]);
    }
}

static void *run_thread(void *pointer)
{
    Namer *namer = pointer;
    for (;;) {
        g_autoptr(GPtrArray) batch = g_async_queue_pop(namer->batches);
        if (!batch->len)
            return NULL;
        answer_batch(namer, batch);
    }
}

/* The thread starts with the first batch: by then the recorder has forked. */
static void hand_over(Namer *namer)
{
    if (!namer->has_thread) {
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, DEMANGLE_STACK_BYTES);
        namer->has_thread = pthread_create(&namer->thread, &attributes, run_thread, namer) == 0;
        pthread_attr_destroy(&attributes);
    }
    if (namer->has_thread) {
        g_async_queue_push(namer->batches, namer->batch);
        namer->batch = g_ptr_array_new();
    } else {
        answer_batch(namer, namer->batch);
        g_ptr_array_set_size(namer->batch, 0);
    }
}

Namer *namer_new(Writer *writer, StackWriter *stacks)
{
    Namer *namer = g_new(Namer, 1);
    *namer = (Namer){
        .writer = writer,
        .stacks = stacks,
        .batch = g_ptr_array_new(),
        .batches = g_async_queue_new(),
        .answers = g_async_queue_new_full(free_job),
        .images = g_hash_table_new_full(NULL, NULL, NULL, free_named_image),
    };
    return namer;
}

void namer_free(Namer *namer)
{
    g_atomic_int_set(&namer->is_cancelled, true);
    answer_batch(namer, namer->batch);
    if (namer->has_thread) {
        g_async_queue_push(namer->batches, g_ptr_array_new());
        pthread_join(namer->thread, NULL);
    }
    g_ptr_array_unref(namer->batch);
    g_async_queue_unref(namer->batches);
    g_async_queue_unref(namer->answers);
    g_hash_table_unref(namer->images);
    g_free(namer);
}

void namer_hurry(Namer *namer)
{
    g_atomic_int_set(&namer->is_hurried, true);
}

void namer_request(Namer *namer, uint32_t frame, const Image *image, uint64_t address,
                   uint64_t function_start)
{
    Job *job = g_new(Job, 1);
    *job = (Job){frame, image, address, function_start};
    g_ptr_array_add(namer->batch, job);
    namer->pending++;
}

size_t namer_collect(Namer *namer, uint64_t wait_ns)
{
    if (namer->batch->len)
        hand_over(namer);
    uint64_t deadline = clock_now_ns() + wait_ns;
    while (namer->pending) {
        uint64_t now = clock_now_ns();
        Job *job = now < deadline
                       ? g_async_queue_timeout_pop(namer->answers, (deadline - now) / NS_PER_US)
                       : g_async_queue_try_pop(namer->answers);
        if (!job)
            break;
        stack_writer_name_frame(namer->stacks, job->frame, job->symbols, job->symbol_count);
        if (job->problem)
            note_warning(namer->writer, "%s %s", job->image->path, job->problem);
        free_job(job);
        namer->pending--;
    }
    return namer->pending;
}
