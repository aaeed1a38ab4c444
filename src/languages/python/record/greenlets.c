/* Takes a stack that ends in greenlet's own code to be whole. */
#include "languages/python/record/greenlets.h"

#include "languages/python/interpreter.h"
#include "util/short_names.h"

static void *recognise(void *state, const Image *image)
{
    (void)state;
    return image->binary && g_str_has_prefix(path_tail(image->path), "_greenlet.") ? (void *)image
                                                                                   : NULL;
}

static void *attach(void *state, void *image, uint64_t bias)
{
    (void)state;
    const GArray *segments = ((const Image *)image)->binary->segments;
    PythonRange code = {0};
    for (const Segment *each = (void *)segments->data;
         each < (Segment *)(void *)segments->data + segments->len; each++)
        code = each->is_executable ? (PythonRange){bias + each->address, each->size} : code;
    return g_memdup2(&code, sizeof code);
}

static void mend(void *code, RawStack *stack)
{
    const RawFrame *root = stack->count ? &stack->frames[stack->count - 1] : NULL;
    if (stack->end == STACK_CUT && root && root->language == LANGUAGE_NATIVE &&
        code_range_has(*(PythonRange *)code, root->address))
        stack->end = STACK_WHOLE;
}

static bool edit(void *code, StackWalk *walk)
{
    mend(code, &walk->stack);
    return false;
}

const FrameProvider greenlet_provider = {.recognise = recognise,
                                         .attach = attach,
                                         .detach = g_free,
                                         .editor = {.edit = edit},
                                         .mend = mend};
