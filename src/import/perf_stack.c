/* Splits a chain at its marks, and hands the program's part to the resolver. */
#include "import/perf_stack.h"

#include "format/notes.h"
#include "languages/languages.h"

#define NAME_GUEST "[guest]"

/* With no live process, the resolver reads a perf map once if all samples bear the same time. */
enum { SAMPLE_MOMENT = 1, USUAL_MAX_CHAIN = 127, WARNED_PERCENT = 5 };

typedef struct Chain {
    size_t user_count;
    size_t kernel_count;
    bool is_whole;
} Chain;

/* The first address after a mark was running, and the others are where calls return to. */
static Chain split_chain(PerfStacks *stacks, const PerfEvent *event, Cursor words)
{
    Chain chain = {0};
    uint64_t context = PERF_CONTEXT_USER;
    while (cursor_left(&words)) {
        uint64_t word = cursor_u64(&words);
        bool is_user = context == (uint64_t)PERF_CONTEXT_USER;
        size_t *count = is_user ? &chain.user_count : &chain.kernel_count;
        if (word >= (uint64_t)PERF_CONTEXT_MAX) {
            context = word;
        } else if (!is_user && context != (uint64_t)PERF_CONTEXT_KERNEL) {
            stacks->has_met_other_chain = true;
        } else if (word) {
            (is_user ? stacks->user : stacks->inner)[*count] = (RawFrame){
                word - (*count > 0), .language = is_user ? LANGUAGE_NATIVE : LANGUAGE_KERNEL};
            ++*count;
        }
    }
    size_t most = event->attr.sample_max_stack ? event->attr.sample_max_stack : USUAL_MAX_CHAIN;
    chain.is_whole = chain.user_count + chain.kernel_count != most;
    return chain;
}

/* Returns 0 if the sample has no copy that can be walked. */
static uint32_t unwind(PerfStacks *stacks, const PerfEvent *event, const PerfSample *sample,
                       const StackOrigin *origin)
{
    if (!(event->attr.sample_type & PERF_SAMPLE_STACK_USER) || !cursor_left(&sample->registers))
        return 0;
    stacks->has_met_foreign_copy |= !stacks->can_unwind;
    RawSample raw;
    /* In the middle of exec, the registers are still those of the program that is gone. */
    if (!stacks->can_unwind || !raw_sample_of_perf(&event->attr, sample, &raw) ||
        !address_space_find(origin->space, raw.registers.value[REGISTER_PC]))
        return 0;
    return resolver_unwind(stacks->import->resolver, origin, &raw).id;
}

uint32_t perf_stacks_intern(PerfStacks *stacks, const PerfEvent *event, const PerfSample *sample,
                            unsigned mode, const Thread *thread)
{
    Resolver *resolver = stacks->import->resolver;
    if (mode != PERF_RECORD_MISC_USER && mode != PERF_RECORD_MISC_KERNEL)
        return resolver_label(resolver, 0,
                              mode >= PERF_RECORD_MISC_GUEST_KERNEL ? NAME_GUEST : NAME_UNKNOWN);
    StackOrigin origin = thread_origin(thread, SAMPLE_MOMENT, WALK_COPY);
    Chain chain = split_chain(stacks, event, sample->chain);
    /* A precise event's address is more exact than the one at which its chain begins. */
    if (sample->ip && mode == PERF_RECORD_MISC_KERNEL) {
        stacks->inner[0] = (RawFrame){sample->ip, .language = LANGUAGE_KERNEL};
        chain.kernel_count = MAX(chain.kernel_count, 1);
    }
    uint32_t stack = chain.user_count ? 0 : unwind(stacks, event, sample, &origin);
    if (sample->ip && mode == PERF_RECORD_MISC_USER) {
        stacks->user[0] = (RawFrame){sample->ip};
        chain.is_whole &= chain.user_count || !(event->attr.sample_type & PERF_SAMPLE_CALLCHAIN);
        chain.user_count = MAX(chain.user_count, 1);
    }
    RawStack user = {stacks->user, .count = chain.user_count,
                     .end = chain.is_whole ? STACK_WHOLE : STACK_CUT};
    if (!stack && user.count)
        stack = resolver_intern(resolver, &origin, &user);
    if (mode == PERF_RECORD_MISC_USER)
        return stack;
    return resolver_push(resolver, &origin, stack, stacks->inner, chain.kernel_count);
}

void perf_stacks_finish(const PerfStacks *stacks)
{
    Writer *writer = stacks->import->writer;
    const ResolverCounts *counts = resolver_counts(stacks->import->resolver);
    if (counts->overran * 100 > counts->walked * WARNED_PERCENT)
        note_warning(writer,
                     "%.0f%% of the stacks are longer than perf's copy, and so " NAME_TRUNCATED
                     "; record with --call-graph dwarf,65528",
                     100.0 * (double)counts->overran / (double)counts->walked);
    if (stacks->has_met_foreign_copy)
        note_warning(writer,
                     "the stacks were copied on another architecture, so they are " NAME_TRUNCATED
                     "; import the file there");
    if (stacks->has_met_other_chain)
        note_warning(writer, "some call chains are deferred, or a guest's, and lack those callers; "
                             "record with --call-graph fp or dwarf");
}
