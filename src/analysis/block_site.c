/* Climbs from the leaf of a stack to the first function whose name tells where the block is. */
#include "analysis/block_site.h"

#include "query/frames/frame_names.h"

char *block_site_name(Recording *recording, const RowLabel *label, uint64_t stack)
{
    const FrameStyle plain = {0};
    const StackDictionary *dictionary = recording_stacks(recording);
    FrameName leaf = frame_innermost(&plain, recording, dictionary_stack(dictionary, stack)->frame);
    g_autofree char *function = NULL;
    for (; stack && !function; stack = dictionary_stack(dictionary, stack)->parent) {
        uint32_t frame = dictionary_stack(dictionary, stack)->frame;
        for (size_t depth = frame_name_count(&plain, recording, frame); !function && depth-- > 0;)
            function =
                label->function_of_block(frame_name(&plain, recording, frame, depth).function);
    }
    const char *name = function ? function : leaf.function;
    return leaf.line ? g_strdup_printf("%s (%s:%u)", name, path_tail(leaf.file), leaf.line)
                     : g_strdup(leaf.function[0] == '.' ? name : leaf.function);
}
