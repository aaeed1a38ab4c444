/* Reads a file's exported symbols, which even a stripped interpreter has, for its extension modules. */
#include "languages/python/record/python_image.h"

#include "symbols/dynamic_symbols.h"

typedef struct FileExports {
    const Binary *binary;
    const Elf64_Sym *symbols;
    size_t count;
    const char *strings;
    size_t string_bytes;
} FileExports;

typedef struct ExportedFunction {
    PythonRange range;
    bool is_pythons;
} ExportedFunction;

/* Returns NULL for a symbol that the file does not define. */
static const char *name_of(const FileExports *exports, const Elf64_Sym *symbol)
{
    return symbol->st_shndx != SHN_UNDEF && symbol->st_name < exports->string_bytes
               ? exports->strings + symbol->st_name
               : NULL;
}

static PythonRange find_export(void *context, const char *name)
{
    const FileExports *exports = context;
    for (const Elf64_Sym *symbol = exports->symbols; symbol < exports->symbols + exports->count;
         symbol++)
        if (g_strcmp0(name_of(exports, symbol), name) == 0)
            return (PythonRange){symbol->st_value, symbol->st_size};
    return (PythonRange){0};
}

static bool read_export(void *context, uint64_t address, void *out, size_t size)
{
    return binary_read(((FileExports *)context)->binary, address, out, size) == size;
}

static int compare_starts(const void *left, const void *right)
{
    uint64_t first = ((const ExportedFunction *)left)->range.start;
    uint64_t second = ((const ExportedFunction *)right)->range.start;
    return (first > second) - (first < second);
}

static GArray *list_functions(const FileExports *exports)
{
    GArray *functions = g_array_new(false, false, sizeof(ExportedFunction));
    for (const Elf64_Sym *symbol = exports->symbols; symbol < exports->symbols + exports->count;
         symbol++) {
        const char *name = name_of(exports, symbol);
        if (!name || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
            continue;
        /* A program's own built-in modules have a PyInit_ function too. */
        bool is_pythons =
            g_str_has_prefix(name + (*name == '_'), "Py") && !g_str_has_prefix(name, "PyInit_");
        g_array_append_vals(
            functions, &(ExportedFunction){{symbol->st_value, symbol->st_size}, is_pythons}, 1);
    }
    g_array_sort(functions, compare_starts);
    return functions;
}

static PythonRange extent_of(const Binary *binary)
{
    const Segment *first = &g_array_index(binary->segments, Segment, 0);
    const Segment *last = first + binary->segments->len - 1;
    return (PythonRange){first->address, last->address + last->size - first->address};
}

PythonImage *python_image_new(const Image *image)
{
    g_autoptr(GBytes) symbols = NULL;
    g_autoptr(GBytes) strings = NULL;
    if (!image->binary || !dynamic_symbols_read(image->binary, &symbols, &strings))
        return NULL;
    FileExports exports = {image->binary, g_bytes_get_data(symbols, NULL),
                           g_bytes_get_size(symbols) / sizeof(Elf64_Sym),
                           g_bytes_get_data(strings, NULL), g_bytes_get_size(strings)};
    if (!exports.string_bytes || exports.strings[exports.string_bytes - 1] ||
        !memmem(exports.strings, exports.string_bytes, "PyEval_EvalFrame",
                strlen("PyEval_EvalFrame")))
        return NULL;
    Interpreter interpreter;
    InterpreterKind kind =
        interpreter_identify(&(ExportReader){find_export, read_export, &exports}, &interpreter);
    if (kind == NO_INTERPRETER)
        return NULL;
    interpreter.image = extent_of(image->binary);
    g_autofree char *name = g_path_get_basename(image->path);
    bool is_alone = g_str_has_prefix(name, "python") || g_str_has_prefix(name, "libpython");
    PythonImage known = {interpreter, kind == KNOWN_INTERPRETER, g_strdup(image->path),
                         is_alone ? NULL : list_functions(&exports)};
    return g_memdup2(&known, sizeof known);
}

void python_image_free(PythonImage *image)
{
    g_clear_pointer(&image->exports, g_array_unref);
    g_free(image->path);
    g_free(image);
}

/* The linker keeps a library's functions together, so a static one is judged by its neighbours. */
bool python_image_owns(const PythonImage *image, uint64_t address)
{
    if (!image->exports)
        return code_range_has(image->interpreter.image, address);
    const ExportedFunction *functions = (const void *)image->exports->data;
    size_t after = 0;
    for (size_t end = image->exports->len; after < end;) {
        size_t middle = (after + end) / 2;
        if (functions[middle].range.start <= address)
            after = middle + 1;
        else
            end = middle;
    }
    return after && functions[after - 1].is_pythons &&
           (code_range_has(functions[after - 1].range, address) ||
            (after < image->exports->len && functions[after].is_pythons));
}
