/* A stack's state is a bit for each start of the chain that ends at its leaf, and follows from the
 * state of its parent. The tests other than a chain are chains of one. */
#include "query/filter/stack_test.h"

#include "query/frames/hook_frames.h"

typedef struct ChainStep {
    uint64_t matches; /* a bit for each pattern */
    const char *function;
} ChainStep;

typedef struct FrameSteps {
    guint first;
    guint count;
} FrameSteps;

static bool matches(const StackTest *test, Pattern *pattern, Recording *recording,
                    const FrameName *name)
{
    if (test->kind == TEST_IMAGE)
        return pattern->regex ? pattern_finds(pattern, recording, name->image)
                              : image_has_name(name->image_path, pattern->text);
    if (test->kind != TEST_LINE)
        return pattern->regex ? pattern_finds(pattern, recording, name->function)
                              : function_has_name(name, pattern->text);
    return (!test->line || test->line == name->line) &&
           (pattern->regex ? pattern_finds(pattern, recording, name->file)
                           : path_ends_with(name->file, pattern->text));
}

static FrameSteps *match_frames(StackTest *test, Recording *recording, GArray *steps)
{
    const FrameStyle *style = test->kind == TEST_LEAF ? test->style : &(FrameStyle){0};
    guint frame_count = recording_stacks(recording)->frames->len;
    FrameSteps *frames = g_new0(FrameSteps, frame_count);
    for (guint frame = 0; frame < frame_count; frame++) {
        frames[frame] = (FrameSteps){steps->len, (guint)frame_name_count(style, recording, frame)};
        for (size_t depth = 0; depth < frames[frame].count; depth++) {
            FrameName name = frame_name(style, recording, frame, depth);
            ChainStep step = {0, name.function};
            for (size_t i = 0; i < test->pattern_count; i++)
                step.matches |= (uint64_t)matches(test, &test->patterns[i], recording, &name) << i;
            g_array_append_val(steps, step);
        }
    }
    return frames;
}

GByteArray *stack_test_run(StackTest *test, Recording *recording)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(ChainStep));
    g_autofree FrameSteps *frames = match_frames(test, recording, steps);
    for (size_t i = 0; i < test->pattern_count; i++)
        pattern_clear(&test->patterns[i]);

    guint count = dictionary->stacks->len;
    GByteArray *answers = g_byte_array_set_size(g_byte_array_new(), count);
    g_autofree ChainStep *states = g_new(ChainStep, count);
    uint64_t whole_chain = 1ULL << ((test->pattern_count - 1) % MAX_CHAIN_LENGTH);
    for (guint stack = 0; stack < count; stack++) {
        const StackEntry *entry = dictionary_stack(dictionary, stack);
        FrameSteps own = frames[entry->frame < dictionary->frames->len ? entry->frame : 0];
        if (test->kind == TEST_LEAF && stack_is_folded(test->style, recording, stack))
            own.count = 0;
        uint32_t caller = stack_caller(recording, stack);
        ChainStep state = caller ? states[caller] : (ChainStep){0};
        bool holds = caller && answers->data[caller];
        for (guint i = 0; i < own.count; i++) {
            ChainStep step = g_array_index(steps, ChainStep, own.first + i);
            uint64_t repeated = step.function == state.function ? state.matches : 0;
            state = (ChainStep){(state.matches << 1 | 1 | repeated) & step.matches, step.function};
            holds = (holds && test->kind != TEST_LEAF) || state.matches & whole_chain;
        }
        states[stack] = state;
        answers->data[stack] = holds;
    }
    return answers;
}
