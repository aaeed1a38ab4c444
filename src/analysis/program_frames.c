/* Climbs from the leaf of a stack, and knows the system's libraries by their names. */
#include "analysis/program_frames.h"

#include "query/frames/own_code.h"

static bool is_of_jvm(const FrameName *frame)
{
    return g_str_has_prefix(frame->image, "libjvm") || name_is_standard_java(frame->function);
}

static bool is_in_system_library(const FrameName *frame, bool has_program)
{
    if (is_of_jvm(frame))
        return has_program;
    if (path_is_standard_python(frame->image_path))
        return has_program || g_str_has_suffix(frame->image, ".so");
    static const char *const libraries[] = {"libc.so",   "libc-",  "libpthread", "ld-linux",
                                            "libstdc++", "libc++", "libkymo",    "[vdso]"};
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        if (g_str_has_prefix(frame->image, libraries[i]))
            return true;
    /* C++ and Rust compile their standard libraries into the program. */
    const char *name = frame->function + (*frame->function == '<');
    return g_str_has_prefix(name, "std::") || g_str_has_prefix(name, "core::") ||
           g_str_has_prefix(name, "__");
}

bool frame_is_kernels(const FrameName *frame)
{
    return g_str_has_prefix(frame->image, KERNEL_IMAGE_PREFIX) ||
           g_str_equal(frame->function, NAME_KERNEL) ||
           g_str_has_prefix(frame->function, "[syscall ");
}

static bool is_machinery(const FrameName *frame)
{
    return frame_is_kernels(frame) || g_str_equal(frame->function, NAME_RUNTIME);
}

static bool is_root(const char *name)
{
    return g_str_equal(name, "_start") || g_str_equal(name, "start_thread") ||
           strstr(name, "__libc_start");
}

static void list_functions(const FrameStyle *style, Recording *recording, uint64_t stack,
                           ProgramFrames *frames)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    for (frames->count = 0; stack; stack = dictionary_stack(dictionary, stack)->parent) {
        uint32_t frame = dictionary_stack(dictionary, stack)->frame;
        for (size_t depth = frame_name_count(style, recording, frame); depth-- > 0;) {
            FrameName name = frame_name(style, recording, frame, depth);
            if (is_root(name.function) || frames->count == MAX_PROGRAM_FRAMES)
                return;
            if (!is_machinery(&name))
                frames->names[frames->count++] = name;
        }
    }
}

void program_frames_find(const FrameStyle *style, Recording *recording, uint64_t stack,
                         ProgramFrames *frames)
{
    list_functions(style, recording, stack, frames);
    /* A pool's idle worker has nothing but its language's own functions, which then have to name it. */
    bool has_program = false;
    for (size_t i = 0; i < frames->count; i++)
        has_program |= !is_in_system_library(&frames->names[i], true);
    frames->first_own = frames->count;
    for (size_t i = frames->count; i-- > 0;)
        if ((frames->is_own[i] = !is_in_system_library(&frames->names[i], has_program)))
            frames->first_own = i;
}

bool program_frames_take_lock(const ProgramFrames *frames)
{
    static const char *const parts[] = {"mutex", "rwlock", "Lock.lock", "ObjectMonitor::enter"};
    for (size_t at = 0; at < frames->first_own; at++)
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
            if (strstr(frames->names[at].function, parts[i]))
                return true;
    return false;
}

const char *program_frames_function(const ProgramFrames *frames)
{
    return frames->count ? frames->names[MIN(frames->first_own, frames->count - 1)].function : "";
}
