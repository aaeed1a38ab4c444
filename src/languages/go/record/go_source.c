/* Provides Go's frames. They stay native ones, which the symbolizer names from Go's table. */
#include "languages/go/record/go_walk.h"
#include "record/session/session.h"

typedef struct GoSource {
    Session *session;
    GPtrArray *images;
} GoSource;

static void *recognise(void *state, const Image *image)
{
    if (!image->binary || !image->binary->is_native || !binary_is_go(image->binary))
        return NULL;
    GoImage *known = go_image_new(image);
    g_ptr_array_add(((GoSource *)state)->images, known);
    return known;
}

static void *attach(void *state, void *known, uint64_t bias)
{
    (void)state;
    return g_memdup2(&(GoCode){g_rc_box_acquire(known), bias}, sizeof(GoCode));
}

static void detach(void *code)
{
    go_image_unref(((GoCode *)code)->image);
    g_free(code);
}

static bool describe(void *code, const CodeQuestion *question, CodeInfo *info)
{
    return go_describe_frame(code, question, info);
}

/* Returns an address in the function that frame pointers skip between `callee`, which keeps none, and
 * `outer`; or 0. A goroutine's first function was not called, but `inner` is then its closure. */
static uint64_t find_skipped(const GoCode *code, uint64_t inner, const GoFunction *callee,
                             uint64_t outer)
{
    GoFunction closure = {0};
    GoFunction skipped;
    go_code_find(code, inner, &closure);
    uint64_t found = go_code_find(code, go_code_callee(code, outer + 1), &skipped)
                         ? go_code_find_call(code, &skipped, callee->start, closure.start)
                         : 0;
    const char *suffix = closure.name ? g_strrstr(closure.name, ".func") : NULL;
    g_autofree char *maker =
        suffix && !found ? g_strndup(closure.name, (size_t)(suffix - closure.name)) : NULL;
    return maker && go_code_find_named(code, maker, &skipped)
               ? go_code_find_call(code, &skipped, callee->start, closure.start)
               : found;
}

static void mend(void *code, RawStack *stack)
{
    for (size_t i = 0; i < stack->count; i++) {
        uint64_t address = stack->frames[i].address;
        GoFunction function;
        if (stack->frames[i].language != LANGUAGE_NATIVE || !go_code_find(code, address, &function))
            continue;
        GoRole role = go_function_role(code, &function);
        if (role == GO_OUTERMOST) {
            *stack = (RawStack){stack->frames, stack->capacity, i + 1, STACK_WHOLE};
            return;
        }
        if ((role != GO_SWITCHES && role != GO_CALLS_C) || i + 1 == stack->count ||
            go_code_frame_bytes(code, &function, address))
            continue;
        uint64_t outer = stack->frames[i + 1].address;
        if (go_code_callee(code, outer + 1) == function.start)
            continue;
        uint64_t skipped =
            find_skipped(code, i ? stack->frames[i - 1].address : 0, &function, outer);
        if (skipped)
            raw_stack_insert(stack, i + 1, (RawFrame){skipped});
        else
            *stack = (RawStack){stack->frames, stack->capacity, i + 1, STACK_CUT};
    }
}

static void append_chain(const GoCode *code, RawStack *stack, FrameChain chain, size_t first)
{
    GoFunction function;
    for (size_t i = first;
         i < chain.count && go_code_find(code, frame_chain_at(chain, i) - 1, &function); i++)
        raw_stack_append(stack, &(uint64_t){frame_chain_at(chain, i) - 1}, 1);
}

/* Whether the chain begins with the stack's frames from `first` on, and goes further. */
static bool leads_on(FrameChain chain, const RawStack *stack, size_t first)
{
    if (stack->count <= first || chain.count <= stack->count - first)
        return false;
    for (size_t i = first; i < stack->count; i++)
        if (stack->frames[i].address != frame_chain_at(chain, i - first) - 1)
            return false;
    return true;
}

/* Completes a stack that is longer than its copy. The chain lacks the caller of a leaf with no frame. */
static bool continue_past_copy(GoCode *code, StackWalk *walk)
{
    FrameChain chain = frame_chain_from(walk->memory, walk->registers);
    RawStack *stack = &walk->stack;
    size_t first = leads_on(chain, stack, 1) ? 1 : 2;
    GoFunction function;
    if (!leads_on(chain, stack, first) ||
        !go_code_find(code, stack->frames[stack->count - 1].address, &function))
        return false;
    append_chain(code, stack, chain, stack->count - first);
    mend(code, stack);
    return true;
}

static bool edit(void *code, StackWalk *walk)
{
    GoFunction function;
    if (!walk->claimed.address)
        return walk->stack.end == STACK_CUT && continue_past_copy(code, walk);
    if (!go_code_find(code, walk->claimed.address, &function))
        return false;
    append_chain(code, &walk->stack, frame_chain_from(walk->memory, &walk->claimed.registers), 0);
    mend(code, &walk->stack);
    return false;
}

static WindowFinder window_finder(void *code)
{
    return go_window_finder(code);
}

static const FrameProvider provider = {
    .recognise = recognise,
    .attach = attach,
    .detach = detach,
    .editor = {.describe = describe, .edit = edit},
    .mend = mend,
    .window_finder = window_finder,
};

static void *open_source(Session *session, GError **error)
{
    (void)error;
    GoSource *source = g_new(GoSource, 1);
    *source = (GoSource){session, g_ptr_array_new_with_free_func((GDestroyNotify)go_image_unref)};
    provider_set_add(resolver_providers(session->resolver), &provider, source);
    return source;
}

static void close_source(void *state)
{
    GoSource *source = state;
    provider_set_remove(resolver_providers(source->session->resolver), &provider);
    g_ptr_array_unref(source->images);
    g_free(source);
}

const Source go_source = {
    .open = open_source, .close = close_source, .switches_stacks = binary_is_go};
