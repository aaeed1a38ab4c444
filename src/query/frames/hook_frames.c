/* Tells a call that a hook passed on from one that it made for itself. */
#include "query/frames/hook_frames.h"

static const char *function_of(Recording *recording, const FrameEntry *frame)
{
    return recording_string(recording,
                            dictionary_symbols(recording_stacks(recording), frame)->function);
}

/* The runtime hooks none of these functions, and uses them all. */
static bool is_runtimes_work(Recording *recording, const FrameEntry *frame)
{
    static const char *const prefixes[] = {"memcpy",       "memmove",        "mempcpy",
                                           "memset",       "memchr",         "strlen",
                                           "strnlen",      "strcmp",         "strncmp",
                                           "strchr",       "strrchr",        "clock_gettime",
                                           "sched_getcpu", "dl_find_object", "errno_location",
                                           "getauxval",    "pthread_self",   "pthread_setspecific",
                                           "jvmti_",       "jni_",           "AsyncGetCallTrace"};
    const char *name = function_of(recording, frame);
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name + strspn(name, "_"), prefixes[i]))
            return true;
    return frame->kind == FRAME_SYNTHETIC;
}

uint32_t stack_caller(Recording *recording, uint32_t stack)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    const StackEntry *entry = dictionary_stack(dictionary, stack);
    const StackEntry *parent = dictionary_stack(dictionary, entry->parent);
    const FrameEntry *caller = dictionary_frame(dictionary, parent->frame);
    bool is_passed_on = caller->kind == FRAME_SYNTHETIC &&
                        g_str_equal(function_of(recording, caller), NAME_RUNTIME) &&
                        !is_runtimes_work(recording, dictionary_frame(dictionary, entry->frame));
    return is_passed_on ? parent->parent : entry->parent;
}
