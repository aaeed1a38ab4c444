/* Provides Python's frames: it reads those of blocked and stopped threads, names all, and folds the
 * interpreter's native frames away. */
#include "languages/python/record/python_source.h"

#include "format/notes.h"
#include "languages/python/merge.h"
#include "languages/python/record/greenlets.h"
#include "languages/python/record/outside_reader.h"
#include "languages/python/record/python_image.h"
#include "stacks/live_memory.h"

enum { NOTABLE_STACKS = 10, SAVED_NAME_BYTES = 256 };

typedef struct PythonSource {
    Session *session;
    GPtrArray *images; /* of ImageUse */
    PlaceBook *book;
    OutsideReader *outside;
    uint64_t process_count;
} PythonSource;

/* It lives as long as the source, and so outlives every stop. */
typedef struct ImageUse {
    PythonSource *source;
    PythonImage *image;
} ImageUse;

typedef struct PythonProcess {
    const ImageUse *use;
    uint64_t bias;
    uint64_t number;
    Interpreter interpreter;
} PythonProcess;

/* What a stop keeps. */
typedef struct SavedChain {
    PythonChain chain;
    char thread_name[SAVED_NAME_BYTES];
    RawFrame frames[];
} SavedChain;

static void *recognise(void *state, const Image *image)
{
    PythonSource *source = state;
    PythonImage *known = python_image_new(image);
    ImageUse *use = known ? g_memdup2(&(ImageUse){source, known}, sizeof *use) : NULL;
    if (use)
        g_ptr_array_add(source->images, use);
    return use;
}

/* What is not folded away is only the start and the end of the interpreter. */
static bool needs_no_lines(void *known)
{
    const ImageUse *use = known;
    return use->image->is_known && !use->image->exports &&
           !use->source->session->options->keeps_interpreter;
}

static void image_use_free(void *use)
{
    python_image_free(((ImageUse *)use)->image);
    g_free(use);
}

static void *attach(void *state, void *known, uint64_t bias)
{
    const ImageUse *use = known;
    PythonProcess process = {use, bias, ++((PythonSource *)state)->process_count,
                             interpreter_at(&use->image->interpreter, bias)};
    return g_memdup2(&process, sizeof process);
}

static void warn_if_unknown(const PythonProcess *process, const RawStack *stack)
{
    PythonImage *image = process->use->image;
    if (image->is_known || !stack_passes_through(stack, process->interpreter.loop) ||
        ++image->unknown_stacks != NOTABLE_STACKS)
        return;
    const PythonLayout *newest = python_layouts;
    while (newest[1].minor)
        newest++;
    note_warning(process->use->source->session->writer,
                 "%s is a version or build of Python that kymo does not know, so its stacks have "
                 "only native "
                 "frames; %s a release of CPython from 3.%d to 3.%d",
                 image->path,
                 image->interpreter.minor > newest->minor ? "upgrade kymo, or use" : "use",
                 python_layouts->minor, newest->minor);
}

/* The compiler moves the loop's rare paths out of its symbol. From 3.11 on, it is known too as the
 * caller of Python's frames. */
static bool is_loop(const Interpreter *interpreter, RawFrame frame, RawFrame callee)
{
    bool runs_python =
        interpreter->minor >= 11 && callee.language == LANGUAGE_PYTHON && callee.kind != PYTHON_GAP;
    return frame.language == LANGUAGE_NATIVE &&
           code_range_has(runs_python ? interpreter->image : interpreter->loop, frame.address);
}

/* A stack with no Python in it stays as it is, and so does the root. */
static void fold(void *state, RawStack *stack)
{
    const PythonProcess *process = state;
    warn_if_unknown(process, stack);
    size_t first = 0;
    while (first < stack->count && stack->frames[first].language != LANGUAGE_PYTHON)
        first++;
    if (first == stack->count || process->use->source->session->options->keeps_interpreter)
        return;
    size_t kept = 0;
    bool follows_loop = false;
    RawFrame callee = {.language = LANGUAGE_NATIVE};
    for (size_t i = 0; i < stack->count; i++) {
        RawFrame frame = stack->frames[i];
        bool is_root = i + 1 == stack->count && stack->end == STACK_WHOLE;
        /* Under -X perf, a trampoline calls the loop for each function. */
        if (frame.language != LANGUAGE_NATIVE || is_root ||
            (!follows_loop &&
             !python_image_owns(process->use->image, frame.address - process->bias)))
            stack->frames[kept++] = frame;
        follows_loop = is_loop(&process->interpreter, frame, callee);
        callee = frame;
    }
    stack->count = kept;
}

void python_name_thread(Session *session, Thread *thread, const char *name, uint64_t time)
{
    g_autofree char *kernel_name = thread ? g_strdup(thread->name) : NULL;
    /* gevent makes a `Thread` run in the main one. */
    if (thread && name && *name && thread->tid != thread->process->pid)
        tasks_give_long_name(session->tasks, thread, kernel_name, name, time);
}

static char *take_saved(const SavedChain *saved, PythonChain *chain)
{
    chain->count = MIN(saved->chain.count, chain->capacity);
    chain->end = chain->count < saved->chain.count ? STACK_TOO_DEEP : saved->chain.end;
    memcpy(chain->frames, saved->frames, chain->count * sizeof(RawFrame));
    return g_utf8_make_valid(saved->thread_name, -1);
}

static bool edit(void *state, StackWalk *walk)
{
    const PythonProcess *process = state;
    const Interpreter *interpreter = &process->interpreter;
    PythonSource *source = process->use->source;
    warn_if_unknown(process, &walk->stack);
    if (!process->use->image->is_known || !stack_passes_through(&walk->stack, interpreter->image))
        return false;
    if (walk->moment == WALK_COPY && !walk->memory->saved) {
        walk->lacks_frames = stack_passes_through(&walk->stack, interpreter->loop);
        return true;
    }
    PythonChain chain = python_chain_in(&walk->stack);
    OutsideThread thread = {interpreter, process->number, walk->task,
                            walk->registers->value[REGISTER_SP], walk->memory};
    g_autofree char *name = walk->memory->saved
                                ? take_saved(walk->memory->saved, &chain)
                                : outside_reader_read(source->outside, &thread, &chain);
    walk->has_gap = walk->stack.end != STACK_WHOLE;
    if (python_merge(interpreter, &chain, false, &walk->stack)) {
        python_name_thread(source->session, tasks_find(source->session->tasks, walk->task), name,
                           clock_now_ns());
        fold(state, &walk->stack);
    }
    return true;
}

/* It runs in the thread that makes the stops. */
static void save_chain(const uint64_t facts[3], const Registers *registers, const StackMemory *copy,
                       StackWindows *windows)
{
    const ImageUse *use = (const ImageUse *)facts[0];
    Interpreter interpreter = interpreter_at(&use->image->interpreter, facts[1]);
    LiveMemory live;
    live_memory_begin(&live, windows->task, registers->value[REGISTER_SP]);
    StackMemory memory = {copy->start, copy->size, copy->bytes, live_memory_read, &live};
    SavedChain *saved = (void *)windows->saved;
    saved->chain =
        (PythonChain){saved->frames, (sizeof windows->saved - sizeof *saved) / sizeof(RawFrame)};
    g_autofree char *name = outside_reader_read(
        use->source->outside,
        &(OutsideThread){&interpreter, facts[2], windows->task, live.sp, &memory}, &saved->chain);
    g_strlcpy(saved->thread_name, name ? name : "", sizeof saved->thread_name);
    windows->has_saved = true;
}

static WindowFinder window_finder(void *state)
{
    const PythonProcess *process = state;
    return process->use->image->is_known
               ? (WindowFinder){save_chain,
                                {(uintptr_t)process->use, process->bias, process->number}}
               : (WindowFinder){0};
}

static uint32_t push(void *state, void *process, uint32_t stack, const RawFrame *frame,
                     const RawFrame *caller)
{
    (void)process, (void)caller;
    PythonSource *source = state;
    Resolver *resolver = source->session->resolver;
    uint32_t id = frame->kind == PYTHON_PLACE ? place_book_frame(source->book, frame->address) : 0;
    return id ? stack_writer_push(resolver_stack_writer(resolver), stack, id)
              : resolver_label(resolver, stack,
                               frame->kind == PYTHON_GAP ? NAME_TRUNCATED : NAME_UNKNOWN);
}

static const FrameProvider provider = {
    .language = LANGUAGE_PYTHON,
    .recognise = recognise,
    .needs_no_lines = needs_no_lines,
    .attach = attach,
    .detach = g_free,
    .editor = {.edit = edit, .wants_depths = true},
    .push = push,
    .is_stable = true,
    .mend = fold,
    .window_finder = window_finder,
};

PlaceBook *python_place_book(const Session *session)
{
    return ((PythonSource *)provider_set_state(resolver_providers(session->resolver), &provider))
        ->book;
}

static void *open_source(Session *session, GError **error)
{
    (void)error;
    PlaceBook *book = place_book_new(session->resolver);
    PythonSource *source = g_new(PythonSource, 1);
    *source = (PythonSource){session, g_ptr_array_new_with_free_func(image_use_free), book,
                             outside_reader_new(book)};
    provider_set_add(resolver_providers(session->resolver), &provider, source);
    provider_set_add(resolver_providers(session->resolver), &greenlet_provider, NULL);
    return source;
}

static void close_source(void *state)
{
    PythonSource *source = state;
    provider_set_remove(resolver_providers(source->session->resolver), &provider);
    provider_set_remove(resolver_providers(source->session->resolver), &greenlet_provider);
    g_ptr_array_unref(source->images);
    outside_reader_free(source->outside);
    place_book_free(source->book);
    g_free(source);
}

const Source python_source = {.open = open_source, .close = close_source, .closes_last = true};
