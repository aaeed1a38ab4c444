/* Turns raw samples into interned, named stacks in a recording. It needs no live process, though
 * it makes use of one. One thread at a time. */
#pragma once

#include "format/stack_writer.h"
#include "stacks/address_space.h"
#include "stacks/image_warnings.h"
#include "stacks/stack_path.h"
#include "unwind/memory.h"

/* A stack with more frames keeps its innermost ones, under [truncated]. */
enum { MAX_STACK_DEPTH = 1 << 16 };

typedef struct Resolver Resolver;

/* What the resolver remembers of one thread, in one address space. */
typedef struct ThreadStacks ThreadStacks;

/* A thread's state at a moment, as the kernel gives it. */
typedef struct RawSample {
    pid_t task; /* the live thread, or 0 */
    Registers registers;
    StackMemory stack; /* a copy, from sp upwards */
} RawSample;

typedef struct ResolvedStack {
    uint32_t id;
    /* What a cache may keep for the same native frames, and must give to resolver_place at each
     * use; or 0 if a provider says that they may be another stack next time. */
    uint32_t reusable;
    bool lacks_frames; /* an interpreter's, which a stop of the thread would show */
} ResolvedStack;

typedef struct ResolverCounts {
    uint64_t walked;
    uint64_t overran;   /* the stack was longer than its copy */
    uint64_t too_deep;  /* it had more frames than are kept */
    uint64_t truncated; /* for that or any other reason, the walk did not reach the root */
} ResolverCounts;

Resolver *resolver_new(Writer *writer);
void resolver_free(Resolver *resolver);

ProviderSet *resolver_providers(Resolver *resolver);

ThreadStacks *thread_stacks_new(void);
void thread_stacks_free(ThreadStacks *thread);

/* With a `parent`, the space starts as a copy of it, as after fork. */
AddressSpace *resolver_open_space(Resolver *resolver, pid_t pid, uint64_t start_time,
                                  const AddressSpace *parent);

/* The same for a process of another tool's profile. `pid` only leads to its perf map. */
AddressSpace *resolver_open_past_space(Resolver *resolver, pid_t pid, const AddressSpace *parent);

/* `program` is the process's name, for warnings. */
void resolver_close_space(Resolver *resolver, AddressSpace *space, const char *program);

void resolver_map(Resolver *resolver, AddressSpace *space, const MapEvent *event);

/* Maps whatever the live process has now: for one that was found running, or after a loss. */
void resolver_map_live(Resolver *resolver, AddressSpace *space);

/* The same, unless it has all that already. Returns whether anything was new. */
bool resolver_refresh_live(Resolver *resolver, AddressSpace *space, pid_t tid);

/* Takes a sample along the whole path: it walks, edits, interns and places its stack. */
ResolvedStack resolver_unwind(Resolver *resolver, const StackOrigin *origin,
                              const RawSample *sample);

/* Has the providers correct a stack that the runtime has walked. The frames that it then has are good
 * until the resolver's next walk. */
void resolver_mend(Resolver *resolver, const StackOrigin *origin, RawStack *raw);

/* The last two steps, for a stack that was walked and edited elsewhere. Unless it is whole, its
 * root is [truncated]. */
uint32_t resolver_intern(Resolver *resolver, const StackOrigin *origin, const RawStack *raw);
uint32_t resolver_place(Resolver *resolver, const StackOrigin *origin, uint32_t stack);

/* Returns the id of `stack` with more frames on top, which are given innermost first. */
uint32_t resolver_push(Resolver *resolver, const StackOrigin *origin, uint32_t stack,
                       const RawFrame *frames, size_t count);

/* Returns the id of `parent` (0 for none) with a synthetic frame, such as [kernel], as its leaf. */
uint32_t resolver_label(Resolver *resolver, uint32_t parent, const char *name);

/* It leaves out the frames that are no code of the program's, such as [kernel]. */
void resolver_path(const Resolver *resolver, uint32_t stack, StackPath *path);

/* For sources that build stacks out of others. */
StackWriter *resolver_stack_writer(Resolver *resolver);

/* Returns the id of the frame at an address. */
uint32_t resolver_frame(Resolver *resolver, AddressSpace *space, uint64_t address);

/* Returns the id of a new frame for a line of source that has no machine code. */
uint32_t resolver_add_line(Resolver *resolver, FrameKind kind, uint32_t image,
                           const Symbol *symbol);

/* Returns the id of a new image that has no file, and whose frames the caller names. */
uint32_t resolver_add_image(Resolver *resolver, const char *path, const char *build_id);

/* Returns NULL for a frame that is not native. */
const Image *resolver_frame_image(const Resolver *resolver, uint32_t frame);

/* For a run so brief that reading system libraries' debug files would take longer than it did:
 * their functions get names, but no lines or inlined calls. Call it before the first
 * resolver_collect_names. */
void resolver_hurry(Resolver *resolver);

/* Writes the names that are ready, and sets the naming of new frames going. Waits up to `wait_ns`
 * for the rest. Returns how many frames are still to be named. */
size_t resolver_collect_names(Resolver *resolver, uint64_t wait_ns);

/* Writes the warnings that sum up the run's files. Call it once, after the last names. */
void resolver_finish_names(Resolver *resolver);

ImageWarnings *resolver_image_warnings(Resolver *resolver);

/* Counts a stack that was walked elsewhere. */
void resolver_count_walk(Resolver *resolver, bool is_whole);

const ResolverCounts *resolver_counts(const Resolver *resolver);
