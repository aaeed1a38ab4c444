/* The kernel takes a while to print its own list of symbols, so that is read only for what perf's copy
 * leaves without a name. */
#include "import/kernel_names.h"

#include "format/notes.h"
#include "languages/languages.h"
#include "stacks/kernel_frames.h"

#include <sys/utsname.h>

#define RUNNING_PATH "/proc/kallsyms"

struct KernelNames {
    Import *import;
    const char *release;
    char *anchor; /* the symbol whose address is known */
    uint64_t anchor_address;
    char *build_id;

    bool has_sought;
    char *cached_path; /* or NULL */
    uint64_t shift;    /* an address in that file, less that in the profile */
    bool is_running;
    KernelFrames *frames; /* NULL if there are no symbols */
};

void kernel_names_locate(KernelNames *names, const char *symbol, uint64_t address,
                         const char *build_id)
{
    if (names->has_sought)
        return;
    g_free(names->anchor);
    g_free(names->build_id);
    names->anchor = g_strdup(symbol);
    names->anchor_address = address;
    names->build_id = g_strdup(build_id);
}

static uint64_t anchor_in(const KernelNames *names, const char *path)
{
    return names->anchor_address ? kernel_symbol_address(path, names->anchor) : 0;
}

static void seek_symbols(KernelNames *names)
{
    names->has_sought = true;
    struct utsname system;
    names->is_running = uname(&system) == 0 && g_strcmp0(names->release, system.release) == 0 &&
                        names->anchor_address &&
                        anchor_in(names, RUNNING_PATH) == names->anchor_address;
    g_autofree char *cached = import_find_cached(names->build_id, "kallsyms");
    uint64_t cached_address = anchor_in(names, cached);
    if (cached_address) {
        names->cached_path = g_steal_pointer(&cached);
        names->shift = cached_address - names->anchor_address;
    }
    if (names->is_running || cached_address)
        names->frames =
            kernel_frames_new(names->import->resolver, names->anchor_address, names->build_id);
    else
        note_warning(
            names->import->writer,
            "the kernel's symbols could not be had, so all of its functions are " NAME_KERNEL
            "; import as root on the machine that was profiled, or copy its ~/.debug");
}

static uint32_t push(void *state, void *process, uint32_t stack, const RawFrame *frame,
                     const RawFrame *caller)
{
    (void)process;
    KernelNames *names = state;
    Import *import = names->import;
    if (!names->has_sought)
        seek_symbols(names);
    if (!names->frames)
        return caller ? stack : resolver_label(import->resolver, stack, NAME_KERNEL);
    return stack_writer_push(import->stacks, stack,
                             kernel_frames_at(names->frames, frame->address));
}

static const FrameProvider provider = {.language = LANGUAGE_KERNEL, .push = push};

KernelNames *kernel_names_new(Import *import, const char *release)
{
    KernelNames *names = g_new(KernelNames, 1);
    *names = (KernelNames){import, release};
    provider_set_add(resolver_providers(import->resolver), &provider, names);
    return names;
}

/* Returns how many frames are left without a name. */
static size_t name_from(KernelNames *names, const char *path, uint64_t shift, bool takes_modules)
{
    KernelSymbols *symbols = kernel_symbols_load(path);
    size_t left = kernel_frames_name(names->frames, symbols, shift, takes_modules);
    g_clear_pointer(&symbols, kernel_symbols_free);
    return left;
}

void kernel_names_finish(KernelNames *names)
{
    provider_set_remove(resolver_providers(names->import->resolver), &provider);
    /* Modules lie somewhere else after each boot, and so may not be where perf's copy has them. */
    if (names->frames &&
        name_from(names, names->cached_path, names->shift, !names->shift && !names->is_running) &&
        names->is_running)
        name_from(names, RUNNING_PATH, 0, true);
    g_clear_pointer(&names->frames, kernel_frames_free);
    g_free(names->cached_path);
    g_free(names->anchor);
    g_free(names->build_id);
    g_free(names);
}
