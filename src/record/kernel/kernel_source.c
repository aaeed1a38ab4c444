/* Provides the frames of the running kernel, for a user who may see its addresses. */
#include "languages/languages.h"
#include "record/session/session.h"
#include "stacks/kernel_frames.h"

#include <unistd.h>

#define SYMBOLS_PATH "/proc/kallsyms"

typedef struct KernelSource {
    Session *session;
    KernelFrames *frames; /* NULL if the addresses are hidden */
    GThread *loader;      /* from the first frame, until it is joined */
    bool has_begun;
    int has_loaded;
    KernelSymbols *symbols;
} KernelSource;

static void *load(void *state)
{
    KernelSource *source = state;
    source->symbols = kernel_symbols_load(SYMBOLS_PATH);
    g_atomic_int_set(&source->has_loaded, true);
    return NULL;
}

static uint32_t push(void *state, void *process, uint32_t stack, const RawFrame *frame,
                     const RawFrame *caller)
{
    (void)process, (void)caller;
    KernelSource *source = state;
    if (!source->has_begun &&
        !(source->loader = g_thread_try_new("kymo-kernel", load, source, NULL)))
        load(source);
    source->has_begun = true;
    return stack_writer_push(resolver_stack_writer(source->session->resolver), stack,
                             kernel_frames_at(source->frames, frame->address));
}

static const FrameProvider provider = {.language = LANGUAGE_KERNEL, .push = push};

/* A line is "NAME SIZE USES USERS STATE ADDRESS". */
static void add_modules(KernelFrames *frames)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/modules", &text, NULL, NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        g_auto(GStrv) words = g_strsplit(line, " ", 7);
        if (g_strv_length(words) >= 6)
            kernel_frames_add_module(frames, words[0], g_ascii_strtoull(words[5], NULL, 16),
                                     g_ascii_strtoull(words[1], NULL, 10));
    }
}

static void name_frames(KernelSource *source, bool waits)
{
    if (!source->has_begun || (!waits && !g_atomic_int_get(&source->has_loaded)))
        return;
    g_clear_pointer(&source->loader, g_thread_join);
    kernel_frames_name(source->frames, source->symbols, 0, true);
    kernel_frames_give_up(source->frames);
}

static void settle(void *state, uint64_t time)
{
    (void)time;
    name_frames(state, false);
}

static bool is_wanted(const Session *session)
{
    return geteuid() == 0 || session->sees_kernel;
}

static void *open_source(Session *session, GError **error)
{
    (void)error;
    KernelSource *source = g_new(KernelSource, 1);
    *source = (KernelSource){session};
    uint64_t start = kernel_symbol_address(SYMBOLS_PATH, "_stext");
    if (!start)
        return source;
    session->kernel_frames = source->frames = kernel_frames_new(session->resolver, start, NULL);
    add_modules(source->frames);
    provider_set_add(resolver_providers(session->resolver), &provider, source);
    return source;
}

static void close_source(void *state)
{
    KernelSource *source = state;
    name_frames(source, true);
    if (source->frames)
        provider_set_remove(resolver_providers(source->session->resolver), &provider);
    source->session->kernel_frames = NULL;
    g_clear_pointer(&source->frames, kernel_frames_free);
    g_clear_pointer(&source->symbols, kernel_symbols_free);
    g_free(source);
}

const Source kernel_source = {
    .is_wanted = is_wanted,
    .open = open_source,
    .settle = settle,
    .close = close_source,
};
