/* The places where systems and package managers put code, and a cache of the answers. */
#include "query/frames/own_code.h"

enum { NOT_ASKED, ANSWER_BASE };

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes;
}

static bool has_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts;
}

static bool is_python_package(const char *path)
{
    return has_any(path, (const char *[]){"/site-packages/", "/dist-packages/", NULL});
}

bool path_is_standard_python(const char *path)
{
    return g_str_has_prefix(path, "<frozen ") ||
           (has_any(path, (const char *[]){"/lib/python3.", "/lib64/python3.", NULL}) &&
            !is_python_package(path));
}

bool name_is_standard_java(const char *function)
{
    static const char *const packages[] = {"java.",    "javax.",  "jdk.",   "sun.",
                                           "com.sun.", "kotlin.", "scala.", NULL};
    return starts_with_any(function, packages);
}

static bool is_library_path(const char *path)
{
    static const char *const starts[] = {"/lib/",
                                         "/lib64/",
                                         "/usr/lib",
                                         "/usr/include/",
                                         "/usr/share/",
                                         "/usr/local/lib",
                                         "/usr/local/include/",
                                         "/usr/local/src/conda/",
                                         "/opt/conda/conda-bld/",
                                         "/home/conda/feedstock_root/",
                                         "/rustc/",
                                         "/nix/store/",
                                         "[",
                                         NULL};
    static const char *const parts[] = {
        "/.cargo/registry/", "/.rustup/", "/pkg/mod/",  "/include/c++/",
        "/node_modules/",    "/libkymo",  "/libpython", NULL};
    return starts_with_any(path, starts) || has_any(path, parts) || is_python_package(path) ||
           path_is_standard_python(path);
}

/* Go names a function by its package, whose folder is under src/ only in the standard library and in GOPATH.
 * There the path begins with a host. */
static bool is_standard_go(const char *function, const char *file)
{
    size_t length = strcspn(function, "./");
    g_autofree char *folder = g_strdup_printf("/src/%.*s/", (int)length, function);
    return g_str_has_suffix(file, ".s") || g_str_has_suffix(file, ".go")
               ? strstr(file, folder) && !g_str_has_prefix(function, "main.")
               : false;
}

static bool is_standard_native(const char *function)
{
    static const char *const standard[] = {"std::", "core::", "alloc::", "__gnu_cxx::", NULL};
    return starts_with_any(function + (*function == '<'), standard);
}

bool function_is_of_library(const char *function, const char *file, const char *image)
{
    return is_standard_native(function) || name_is_standard_java(function) ||
           (file && (is_library_path(file) || is_standard_go(function, file))) ||
           (image && *image == '/' && is_library_path(image));
}

static bool is_own(Recording *recording, const FrameEntry *frame, const SymbolEntry *symbol)
{
    const char *function = recording_string(recording, symbol->function);
    const char *file =
        recording_string(recording, symbol->declared_in ? symbol->declared_in : symbol->file);
    const char *image = recording_string(
        recording, dictionary_image(recording_stacks(recording), frame->image)->path);
    switch (frame->kind) {
    case FRAME_JAVA:
        return !name_is_standard_java(function);
    case FRAME_PYTHON:
        return *file != '<' && !is_library_path(file); /* code from eval is its caller's */
    case FRAME_GENERATED: /* a script's function has its path in its name */
        return strchr(function, '/') &&
               !has_any(function, (const char *[]){"node:", "/node_modules/", NULL});
    case FRAME_NATIVE:
        /* With no lines to go by, only a program that has not been installed is taken for the user's. */
        return !is_library_path(image) && !is_standard_native(function) &&
               !g_str_equal(function, "_start") &&
               (*file ? !is_library_path(file) && !is_standard_go(function, file)
                      : !has_any(image, (const char *[]){".so", "/bin/", NULL}));
    default:
        return false;
    }
}

static uint8_t *answer_at(GArray *answers, uint32_t id)
{
    if (id >= answers->len)
        g_array_set_size(answers, id + 1);
    return &g_array_index(answers, uint8_t, id);
}

size_t frame_own_count(Recording *recording, uint32_t frame)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    const FrameEntry *entry = dictionary_frame(dictionary, frame);
    if (!entry->symbol_count)
        return 0;
    uint8_t *answer = answer_at(dictionary->own_frames, frame);
    if (*answer == NOT_ASKED) {
        size_t count = MIN(entry->symbol_count, UINT8_MAX - ANSWER_BASE);
        while (count &&
               !is_own(recording, entry, dictionary_symbols(dictionary, entry) + count - 1))
            count--;
        *answer = (uint8_t)(ANSWER_BASE + count);
    }
    return *answer - ANSWER_BASE;
}

bool stack_has_own_code(Recording *recording, uint32_t stack)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    GArray *answers = dictionary->own_stacks;
    /* A parent comes before its children. */
    for (uint32_t id = answers->len; id <= stack && id < dictionary->stacks->len; id++) {
        const StackEntry *entry = dictionary_stack(dictionary, id);
        uint8_t has_own = entry->parent < id && (g_array_index(answers, uint8_t, entry->parent) ||
                                                 frame_own_count(recording, entry->frame));
        g_array_append_val(answers, has_own);
    }
    return stack < answers->len && g_array_index(answers, uint8_t, stack);
}
