/* Joins the unwinder, the address spaces and the namer, and interns what they find. */
#include "stacks/resolver.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/page.h"
#include "format/notes.h"
#include "stacks/code_describer.h"
#include "stacks/long_stack.h"
#include "stacks/moved_code.h"
#include "stacks/native_frames.h"

#include <errno.h>

typedef struct InternedFrame {
    uint64_t address;
    uint32_t stack;
    uint16_t language;
} InternedFrame;

struct ThreadStacks {
    /* The outer part of the last stack, root first: the next one mostly begins the same way. */
    GArray *last;
    uint64_t last_version;
    uint32_t last_epoch;
    bool last_was_whole;
    LongStacks *long_stacks;
};

struct Resolver {
    Writer *writer;
    StackWriter *stacks;
    ImageSet *images;
    Namer *namer;
    ProviderSet providers;
    ImageWarnings *warnings;
    NativeFrames *native_frames;
    GArray *frame_keys;
    Backtrace trace;
    uint64_t *slots;
    RawFrame *frames;
    ResolverCounts counts;
    bool has_warned_of_access;
};

typedef struct LiveMapping {
    Resolver *resolver;
    AddressSpace *space;
} LiveMapping;

Resolver *resolver_new(Writer *writer)
{
    Resolver *resolver = g_new0(Resolver, 1);
    resolver->writer = writer;
    resolver->stacks = stack_writer_new(writer);
    resolver->warnings = image_warnings_new(writer);
    resolver->images = image_set_new(writer, resolver->warnings);
    resolver->namer = namer_new(writer, resolver->stacks, resolver->warnings);
    resolver->frame_keys = frame_keys_new();
    resolver->native_frames = native_frames_new(resolver->stacks, resolver->images, resolver->namer,
                                                resolver->frame_keys);
    resolver->trace.addresses = g_new(uint64_t, MAX_STACK_DEPTH);
    resolver->trace.capacity = MAX_STACK_DEPTH;
    resolver->slots = g_new(uint64_t, MAX_STACK_DEPTH);
    resolver->frames = g_new(RawFrame, MAX_STACK_DEPTH);
    return resolver;
}

void resolver_free(Resolver *resolver)
{
    namer_free(resolver->namer);
    image_set_free(resolver->images);
    stack_writer_free(resolver->stacks);
    native_frames_free(resolver->native_frames);
    image_warnings_free(resolver->warnings);
    g_array_unref(resolver->frame_keys);
    g_free(resolver->trace.addresses);
    g_free(resolver->slots);
    g_free(resolver->frames);
    provider_set_clear(&resolver->providers);
    g_free(resolver);
}

ProviderSet *resolver_providers(Resolver *resolver)
{
    return &resolver->providers;
}

ThreadStacks *thread_stacks_new(void)
{
    ThreadStacks *thread = g_new0(ThreadStacks, 1);
    thread->last = g_array_new(false, false, sizeof(InternedFrame));
    return thread;
}

void thread_stacks_free(ThreadStacks *thread)
{
    g_array_unref(thread->last);
    g_clear_pointer(&thread->long_stacks, long_stacks_free);
    g_free(thread);
}

AddressSpace *resolver_open_space(Resolver *resolver, pid_t pid, uint64_t start_time,
                                  const AddressSpace *parent)
{
    AddressSpace *space = address_space_new(resolver->stacks, pid, start_time, parent);
    for (guint i = 0; resolver->providers.count && i < space->mappings->len; i++) {
        const Mapping *mapping = &g_array_index(space->mappings, Mapping, i);
        provider_set_offer(&resolver->providers, space->attachments, mapping->image, mapping->bias);
    }
    return space;
}

AddressSpace *resolver_open_past_space(Resolver *resolver, pid_t pid, const AddressSpace *parent)
{
    /* When the process began is not known, so a perf map of any age is believed. */
    uint64_t long_ago = clock_now_ns() - clock_read_ns(CLOCK_REALTIME) + NS_PER_SECOND;
    AddressSpace *space = resolver_open_space(resolver, pid, long_ago, parent);
    space->pid = 0;
    return space;
}

void resolver_close_space(Resolver *resolver, AddressSpace *space, const char *program)
{
    if (generated_code_finish(space->generated))
        note_warning(resolver->writer,
                     "%s ran generated code that it did not name, shown as " NAME_GENERATED
                     "; have it write a perf map or a jitdump file (for node: --perf-basic-prof), "
                     "or for a JVM, make it the command that kymo starts",
                     program);
    address_space_free(space);
}

void resolver_map(Resolver *resolver, AddressSpace *space, const MapEvent *event)
{
    generated_code_note_mapping(space->generated, event->path);
    Image *image = image_set_get(resolver->images, space->pid, event);
    if (image || !moved_code_map(resolver->images, space, event))
        address_space_map(space, event, image);
    const Mapping *mapping = address_space_find(space, event->start);
    if (mapping)
        provider_set_offer(&resolver->providers, space->attachments, mapping->image, mapping->bias);
}

static void map_live(void *context, const MapEvent *event)
{
    LiveMapping *target = context;
    resolver_map(target->resolver, target->space, event);
}

void resolver_map_live(Resolver *resolver, AddressSpace *space)
{
    live_process_code(space->pid, 0, map_live, &(LiveMapping){resolver, space});
}

static void map_if_new(void *context, const MapEvent *event)
{
    LiveMapping *target = context;
    uint64_t mark = hash_pair(hash_pair(event->inode, event->file_offset), event->size);
    uint32_t *known = id_map_slot(&target->space->live_marks, event->start, 0);
    if (*known != (uint32_t)(mark | 1))
        resolver_map(target->resolver, target->space, event);
    *known = (uint32_t)(mark | 1);
}

bool resolver_refresh_live(Resolver *resolver, AddressSpace *space, pid_t tid)
{
    uint64_t version = space->version;
    live_process_code(space->pid, tid, map_if_new, &(LiveMapping){resolver, space});
    return space->version != version;
}

static uint64_t function_start(const Mapping *mapping, uint64_t address)
{
    return mapping && mapping->image ? image_function_start(mapping->image, address - mapping->bias)
                                     : 0;
}

static uint32_t frame_at(Resolver *resolver, AddressSpace *space, const Mapping *mapping,
                         uint64_t address, uint64_t time)
{
    if (!mapping)
        return stack_writer_label(resolver->stacks, NAME_UNKNOWN);
    if (mapping->image)
        return native_frames_get(resolver->native_frames, mapping, address);
    uint32_t frame = generated_code_frame(address_space_generated(space, address, time), address);
    frame_keys_set(resolver->frame_keys, frame, address / PAGE_BYTES, address);
    return frame;
}

static bool is_in_runtime(const Mapping *mapping)
{
    return mapping && mapping->image && mapping->image->is_runtime;
}

/* Puts one frame on a stack. `mapping` gets that of a native frame, or else NULL. */
static uint32_t push_frame(Resolver *resolver, const StackOrigin *origin, uint32_t stack,
                           const RawFrame *frame, const RawFrame *caller, const Mapping **mapping)
{
    AddressSpace *space = origin->space;
    *mapping = NULL;
    if (G_UNLIKELY(frame->language != LANGUAGE_NATIVE))
        return provider_set_push(&resolver->providers, space->attachments, &stack, frame, caller)
                   ? stack
                   : resolver_label(resolver, stack, NAME_UNKNOWN);
    *mapping = address_space_find(space, frame->address);
    bool has_native_caller = caller && caller->language == LANGUAGE_NATIVE;
    if (!is_in_runtime(*mapping))
        return stack_writer_push(
            resolver->stacks, stack,
            has_native_caller && *mapping && (*mapping)->image
                ? native_frames_get_called(resolver->native_frames, *mapping, frame->address, space,
                                           caller->address)
                : frame_at(resolver, space, *mapping, frame->address, origin->time));
    /* The runtime's functions mean nothing to the user, so each run of them is one frame. */
    bool continues_run =
        has_native_caller && is_in_runtime(address_space_find(space, caller->address));
    return continues_run ? stack : resolver_label(resolver, stack, NAME_RUNTIME);
}

/* Returns how many of the outer frames are those of the thread's last stack, and forgets the rest. */
static size_t match_last(const Resolver *resolver, const StackOrigin *origin, const RawStack *raw)
{
    ThreadStacks *thread = origin->cache;
    uint32_t epoch = stack_writer_epoch(resolver->stacks);
    bool is_whole = raw->end == STACK_WHOLE;
    bool is_comparable = thread->last_epoch == epoch &&
                         thread->last_version == origin->space->version &&
                         thread->last_was_whole == is_whole;
    size_t depth = 0;
    for (; is_comparable && depth < MIN(raw->count, thread->last->len); depth++) {
        const RawFrame *frame = &raw->frames[raw->count - 1 - depth];
        const InternedFrame *last = &g_array_index(thread->last, InternedFrame, depth);
        if (frame->address != last->address || frame->language != last->language)
            break;
    }
    g_array_set_size(thread->last, (guint)depth);
    thread->last_version = origin->space->version;
    thread->last_epoch = epoch;
    thread->last_was_whole = is_whole;
    return depth;
}

uint32_t resolver_intern(Resolver *resolver, const StackOrigin *origin, const RawStack *raw)
{
    GArray *last = origin->cache->last;
    size_t depth = match_last(resolver, origin, raw);
    uint32_t stack = raw->end == STACK_WHOLE ? 0 : resolver_label(resolver, 0, NAME_TRUNCATED);
    if (depth)
        stack = g_array_index(last, InternedFrame, depth - 1).stack;
    for (; depth < raw->count; depth++) {
        const RawFrame *frame = &raw->frames[raw->count - 1 - depth];
        const Mapping *mapping;
        stack = push_frame(resolver, origin, stack, frame, depth ? frame + 1 : NULL, &mapping);
        /* Generated code, or a language's frame, may be another function next time. */
        bool is_stable = mapping ? mapping->image != NULL
                                 : frame->language < 64 &&
                                       resolver->providers.stable_languages >> frame->language & 1;
        if (last->len == depth && is_stable)
            g_array_append_vals(last, &(InternedFrame){frame->address, stack, frame->language}, 1);
    }
    stack_writer_use(resolver->stacks, stack);
    if (stack && origin->moment != WALK_STILL_THREAD)
        native_frames_count(resolver->native_frames,
                            stack_writer_pop(resolver->stacks, &(uint32_t){stack}));
    return stack;
}

void resolver_mend(Resolver *resolver, const StackOrigin *origin, RawStack *raw)
{
    if (!origin->space->attachments->mends || !raw->count)
        return;
    memcpy(resolver->frames, raw->frames, raw->count * sizeof *raw->frames);
    *raw = (RawStack){resolver->frames, MAX_STACK_DEPTH, raw->count, raw->end};
    attachments_mend(origin->space->attachments, raw);
}

uint32_t resolver_place(Resolver *resolver, const StackOrigin *origin, uint32_t stack)
{
    return provider_set_place(&resolver->providers, origin->space->attachments, origin, stack);
}

uint32_t resolver_push(Resolver *resolver, const StackOrigin *origin, uint32_t stack,
                       const RawFrame *frames, size_t count)
{
    const Mapping *mapping;
    for (size_t i = count; i-- > 0;)
        stack = push_frame(resolver, origin, stack, &frames[i],
                           i + 1 < count ? &frames[i + 1] : NULL, &mapping);
    return stack;
}

static bool complete_long_stack(Resolver *resolver, const StackOrigin *origin,
                                const Unwinder *unwinder, const RawSample *sample)
{
    ThreadStacks *thread = origin->cache;
    if (!thread->long_stacks)
        thread->long_stacks = long_stacks_new();
    uint64_t leaf = resolver->trace.addresses[0];
    CutSample cut = {&sample->registers,
                     &sample->stack,
                     sample->task,
                     origin->time,
                     function_start(address_space_find(origin->space, leaf), leaf),
                     resolver->trace.switch_mark};
    int read_error = 0;
    bool is_whole = long_stacks_complete(thread->long_stacks, unwinder, &cut, &resolver->trace,
                                         resolver->slots, &read_error);
    if ((read_error == EPERM || read_error == ENOSYS) && !resolver->has_warned_of_access) {
        resolver->has_warned_of_access = true;
        note_warning(resolver->writer,
                     "the program's memory may not be read, so long stacks are " NAME_TRUNCATED
                     "; raise --stack-bytes, or see 'kymo doctor'");
    }
    resolver->counts.overran++;
    return is_whole;
}

/* Whether a walk ended early because the runtime was on a stack of its own. The thread's real stack has no
 * frame in the copy, so nothing could show that a later read of it gave the sample's callers. */
static bool is_on_runtimes_stack(const CodeDescriber *describer, const Backtrace *trace)
{
    enum { MOST_LIBRARY_FRAMES = 2 }; /* such as clock_gettime and the vDSO */
    if (describer->has_left_own_handler)
        return true;
    size_t inner = trace->count;
    while (inner &&
           is_in_runtime(address_space_find(describer->space, trace->addresses[inner - 1])))
        inner--;
    return inner < trace->count && inner <= MOST_LIBRARY_FRAMES;
}

ResolvedStack resolver_unwind(Resolver *resolver, const StackOrigin *origin,
                              const RawSample *sample)
{
    if (G_UNLIKELY(origin->space->doubted))
        moved_code_check(origin->space);
    CodeDescriber describer = {resolver->images, origin->space, origin->time};
    Unwinder unwinder = code_describer_unwinder(&describer);
    const FrameEditors *editors = &origin->space->attachments->editors;
    bool has_depths = editors->wants_depths && (origin->moment != WALK_COPY || sample->stack.saved);
    resolver->trace.slots = has_depths ? resolver->slots : NULL;
    WalkEnd end = unwind_walk(&unwinder, &sample->registers, &sample->stack, &resolver->trace);
    bool can_read_on = end == WALK_OUT_OF_MEMORY && origin->moment == WALK_STILL_THREAD;
    if (end != WALK_COMPLETE && !can_read_on && is_on_runtimes_stack(&describer, &resolver->trace))
        return (ResolvedStack){resolver_label(resolver, 0, NAME_RUNTIME)};
    resolver->counts.too_deep += end == WALK_TOO_DEEP;
    if (end == WALK_OUT_OF_MEMORY && complete_long_stack(resolver, origin, &unwinder, sample))
        end = WALK_COMPLETE;
    StackWalk walk = {
        origin->moment,    &unwinder,
        &sample->stack,    &sample->registers,
        describer.claimed, {resolver->frames, MAX_STACK_DEPTH, .end = stack_end_of(end)},
        sample->task};
    resolver->trace.slots = has_depths ? resolver->slots : NULL;
    bool varies = frame_editors_edit(editors, &resolver->trace, &walk);
    resolver_count_walk(resolver, walk.stack.end == STACK_WHOLE && !walk.has_gap);
    uint32_t stack = resolver_intern(resolver, origin, &walk.stack);
    return (ResolvedStack){resolver_place(resolver, origin, stack), varies ? 0 : stack,
                           walk.lacks_frames};
}

uint32_t resolver_label(Resolver *resolver, uint32_t parent, const char *name)
{
    return stack_writer_push(resolver->stacks, parent, stack_writer_label(resolver->stacks, name));
}

void resolver_path(const Resolver *resolver, uint32_t stack, StackPath *path)
{
    stack_path_find(resolver->frame_keys, resolver->stacks, stack, path);
}

StackWriter *resolver_stack_writer(Resolver *resolver)
{
    return resolver->stacks;
}

uint32_t resolver_frame(Resolver *resolver, AddressSpace *space, uint64_t address)
{
    return frame_at(resolver, space, address_space_find(space, address), address, 0);
}

uint32_t resolver_add_line(Resolver *resolver, FrameKind kind, uint32_t image, const Symbol *symbol)
{
    uint32_t frame = stack_writer_add_frame(resolver->stacks, kind, image, symbol->line);
    stack_writer_name_frame(resolver->stacks, frame, symbol, 1);
    frame_keys_set(resolver->frame_keys, frame, g_str_hash(symbol->function),
                   (uint64_t)symbol->line * STACK_PART_BYTES);
    return frame;
}

uint32_t resolver_add_image(Resolver *resolver, const char *path, const char *build_id)
{
    return image_set_add_absent(resolver->images, path, build_id)->id;
}

const Image *resolver_frame_image(const Resolver *resolver, uint32_t frame)
{
    return native_frames_image(resolver->native_frames, frame);
}

void resolver_hurry(Resolver *resolver)
{
    namer_hurry(resolver->namer);
}

size_t resolver_collect_names(Resolver *resolver, uint64_t wait_ns)
{
    return namer_collect(resolver->namer, wait_ns);
}

ImageWarnings *resolver_image_warnings(Resolver *resolver)
{
    return resolver->warnings;
}

void resolver_finish_names(Resolver *resolver)
{
    native_frames_warn_of_unnamed(resolver->native_frames, resolver->warnings);
    image_warnings_finish(resolver->warnings);
}

void resolver_count_walk(Resolver *resolver, bool is_whole)
{
    resolver->counts.walked++;
    resolver->counts.truncated += !is_whole;
}

const ResolverCounts *resolver_counts(const Resolver *resolver)
{
    return &resolver->counts;
}
