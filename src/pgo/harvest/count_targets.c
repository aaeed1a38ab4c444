/* Opens each file that the area lists when one of its functions is first asked for. */
#include "pgo/harvest/count_targets.h"

#include "format/notes.h"
#include "pgo/area/count_area.h"
#include "symbols/files/debug_file.h"
#include "symbols/symbol_table.h"

#include <inttypes.h>
#include <unistd.h>

typedef struct TargetFile {
    AreaObject object;
    Binary *binary; /* these are NULL if the file is gone or has changed */
    Binary *debug_file;
    SymbolTable *symbols;
    bool has_warned;
} TargetFile;

struct TargetNamer {
    int area_fd;
    Writer *writer;
    GHashTable *files; /* by id */
};

static void free_file(void *pointer)
{
    TargetFile *file = pointer;
    g_clear_pointer(&file->symbols, symbol_table_free);
    g_clear_pointer(&file->debug_file, binary_close);
    g_clear_pointer(&file->binary, binary_close);
    g_free(file);
}

TargetNamer *target_namer_new(int area_fd, Writer *writer)
{
    TargetNamer namer = {area_fd, writer, g_hash_table_new_full(NULL, NULL, NULL, free_file)};
    return g_memdup2(&namer, sizeof namer);
}

void target_namer_free(TargetNamer *namer)
{
    g_hash_table_unref(namer->files);
    g_free(namer);
}

static TargetFile *open_file(const TargetNamer *namer, uint64_t id)
{
    TargetFile *file = g_new0(TargetFile, 1);
    AreaObject *object = &file->object;
    off_t offset = (off_t)(offsetof(CountArea, objects) + (id - 1) * sizeof *object);
    if (pread(namer->area_fd, object, sizeof *object - 1, offset) <= 0 ||
        !g_file_test(object->path, G_FILE_TEST_IS_REGULAR))
        return file;
    g_autoptr(Binary) binary = binary_open(object->path, object->path);
    if (!binary || binary->size != object->size || binary->modified_ns != object->modified_ns)
        return file;
    file->binary = g_steal_pointer(&binary);
    file->symbols = symbol_table_load(file->binary, NULL);
    return file;
}

static const CodeSymbol *find_symbol(TargetFile *file, uint64_t address)
{
    const CodeSymbol *symbol = file->symbols ? symbol_table_find(file->symbols, address) : NULL;
    if (symbol || !file->binary || file->debug_file || file->has_warned ||
        !(file->debug_file = debug_file_find(file->binary)))
        return symbol;
    symbol_table_free(file->symbols);
    file->symbols = symbol_table_load(file->binary, file->debug_file);
    return symbol_table_find(file->symbols, address);
}

char *target_namer_name(TargetNamer *namer, uint64_t target)
{
    uint64_t id = target >> OBJECT_ID_SHIFT;
    uint64_t address = target - (id << OBJECT_ID_SHIFT);
    if (!id || id > MAX_AREA_OBJECTS)
        return g_strdup_printf("0x%" PRIx64, target);
    TargetFile *file = g_hash_table_lookup(namer->files, GSIZE_TO_POINTER(id));
    if (!file)
        g_hash_table_insert(namer->files, GSIZE_TO_POINTER(id), file = open_file(namer, id));
    const CodeSymbol *symbol = find_symbol(file, address);
    if (symbol)
        return g_strndup(symbol->name, strcspn(symbol->name, "@"));
    if (!file->has_warned)
        note_warning(namer->writer, "targets of indirect calls in %s have no names, as it %s",
                     file->object.path,
                     file->binary ? "is stripped; count with a copy that has its symbols"
                                  : "was changed or removed; leave it until the run has ended");
    file->has_warned = true;
    g_autofree char *name = g_path_get_basename(file->object.path);
    return g_strdup_printf("%s+0x%" PRIx64, name, address);
}
