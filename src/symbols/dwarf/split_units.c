/* A split unit is known by its id, so any file of the right name may be tried (DWARF 5, 7.3). */
#include "symbols/dwarf/split_units.h"

#include "symbols/files/debug_file.h"

/* The columns of a package's index. GNU's version 2 has macros under the last number. */
enum {
    COLUMN_INFO = 1,
    COLUMN_ABBREVIATIONS = 3,
    COLUMN_STRING_OFFSETS = 6,
    COLUMN_RANGE_LISTS = 8,
    COLUMN_LIMIT
};

typedef struct SplitFile {
    Binary *binary;
    DwarfFile *dwarf;
    GPtrArray *units; /* that are in use */
} SplitFile;

struct SplitUnits {
    DwarfStore *store;
    char *paths[2];
    GPtrArray *packages; /* NULL until the first search */
    GHashTable *files;   /* all SplitFile, by its DwarfFile */
};

static void free_file(void *pointer)
{
    SplitFile *file = pointer;
    g_ptr_array_unref(file->units);
    dwarf_file_close(file->dwarf);
    binary_close(file->binary);
    g_free(file);
}

SplitUnits *split_units_new(DwarfStore *store, const char *binary_path, const char *debug_path)
{
    SplitUnits *splits = g_new(SplitUnits, 1);
    *splits = (SplitUnits){store,
                           {g_strdup(binary_path), g_strdup(debug_path)},
                           .files = g_hash_table_new_full(NULL, NULL, NULL, free_file)};
    return splits;
}

void split_units_free(SplitUnits *splits)
{
    g_clear_pointer(&splits->packages, g_ptr_array_unref);
    g_hash_table_unref(splits->files);
    g_free(splits->paths[0]);
    g_free(splits->paths[1]);
    g_free(splits);
}

/* It frees `path`. */
static SplitFile *open_file(SplitUnits *splits, char *path)
{
    Binary *binary = binary_open(path, path);
    g_free(path);
    if (!binary)
        return NULL;
    SplitFile *file = g_new(SplitFile, 1);
    *file = (SplitFile){binary, dwarf_file_open(splits->store, binary, true),
                        g_ptr_array_new_with_free_func((GDestroyNotify)dwarf_unit_free)};
    g_hash_table_insert(splits->files, file->dwarf, file);
    return file;
}

/* `starts` says where the unit's part of each section begins. It frees a unit that it refuses. */
static DwarfUnit *adopt(SplitFile *file, DwarfUnit *unit, DwarfUnit *skeleton,
                        const uint64_t starts[COLUMN_LIMIT])
{
    unit->skeleton = skeleton;
    unit->abbreviations_offset += starts[COLUMN_ABBREVIATIONS];
    unit->strings_base = starts[COLUMN_STRING_OFFSETS];
    if (unit->format.version >= 5) {
        /* Each table has a header. */
        unit->strings_base += 2ULL * unit->format.offset_bytes;
        unit->range_lists_start = starts[COLUMN_RANGE_LISTS];
        unit->ranges_base = unit->range_lists_start + 2ULL * unit->format.offset_bytes + 4;
    }
    if (unit->format.version < 5 || unit->split_id == skeleton->split_id)
        dwarf_unit_entries(unit, 0);
    if (unit->split_id != skeleton->split_id) {
        dwarf_unit_free(unit);
        return NULL;
    }
    g_ptr_array_add(file->units, unit);
    return unit;
}

static uint64_t item_at(Cursor table, uint64_t index, size_t size)
{
    cursor_take(&table, index * size);
    return cursor_uint(&table, size);
}

static DwarfUnit *find_in_package(SplitFile *package, DwarfUnit *skeleton)
{
    Cursor index = debug_section_from(package->dwarf->parts[PART_PACKAGE_INDEX], sizeof(uint32_t));
    uint64_t column_count = cursor_u32(&index);
    cursor_u32(&index);
    uint64_t slot_count = cursor_u32(&index);
    Cursor ids = cursor_slice(&index, slot_count * sizeof(uint64_t));
    Cursor rows = cursor_slice(&index, slot_count * sizeof(uint32_t));
    uint64_t id = skeleton->split_id;
    uint64_t row = 0;
    for (uint64_t tries = 0, slot = id; !index.failed && tries < slot_count;
         tries++, slot += id >> 32 | 1) {
        row = item_at(rows, slot % slot_count, sizeof(uint32_t));
        if (!row || item_at(ids, slot % slot_count, sizeof(uint64_t)) == id)
            break;
    }
    uint64_t starts[COLUMN_LIMIT] = {0};
    for (uint64_t i = 0; row && i < MIN(column_count, COLUMN_LIMIT); i++) {
        uint64_t column = item_at(index, i, sizeof(uint32_t));
        starts[column < COLUMN_LIMIT ? column : 0] =
            item_at(index, row * column_count + i, sizeof(uint32_t));
    }
    DwarfUnit *unit = row ? dwarf_unit_new(package->dwarf, starts[COLUMN_INFO]) : NULL;
    return unit ? adopt(package, unit, skeleton, starts) : NULL;
}

static void open_packages(SplitUnits *splits)
{
    splits->packages = g_ptr_array_new();
    const char *debug_path = splits->paths[1];
    int stem =
        (int)(strlen(debug_path) - (g_str_has_suffix(debug_path, ".debug") ? strlen(".debug") : 0));
    char *paths[] = {g_strconcat(splits->paths[0], ".dwp", NULL),
                     g_strconcat(DEBUG_ROOT, splits->paths[0], ".dwp", NULL),
                     g_strconcat(debug_path, ".dwp", NULL),
                     g_strdup_printf("%.*s.dwp", stem, debug_path)};
    bool has_debug_file = strcmp(debug_path, splits->paths[0]) != 0;
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        SplitFile *package =
            i < 2 || has_debug_file ? open_file(splits, g_steal_pointer(&paths[i])) : NULL;
        g_free(paths[i]);
        if (package)
            g_ptr_array_add(splits->packages, package);
    }
}

/* It frees `path`. */
static DwarfUnit *find_in_file(SplitUnits *splits, char *path, DwarfUnit *skeleton)
{
    SplitFile *file = open_file(splits, path);
    if (!file)
        return NULL;
    uint64_t size = debug_section_size(file->dwarf->parts[PART_INFO]);
    DwarfUnit *unit;
    for (uint64_t at = 0; at < size && (unit = dwarf_unit_new(file->dwarf, at));) {
        at += unit->size;
        if (adopt(file, unit, skeleton, (uint64_t[COLUMN_LIMIT]){0}))
            return unit;
    }
    g_hash_table_remove(splits->files, file->dwarf);
    return NULL;
}

/* The tree may have moved, or the compiler may have been told to hide where it was. So this tries each
 * tail of the name, in the binary's folder and in each one above that. */
static DwarfUnit *find_near(SplitUnits *splits, const char *binary_path, const char *name,
                            DwarfUnit *skeleton)
{
    g_autofree char *folder = g_strdup(binary_path);
    for (char *end; (end = strrchr(folder, '/'));) {
        *end = '\0';
        for (const char *tail = name; tail; tail = strchr(tail + 1, '/')) {
            DwarfUnit *unit =
                find_in_file(splits, g_build_filename(folder, "/", tail, NULL), skeleton);
            if (unit)
                return unit;
        }
    }
    return NULL;
}

DwarfUnit *split_units_find(SplitUnits *splits, DwarfUnit *skeleton)
{
    if (!splits->packages)
        open_packages(splits);
    DwarfUnit *unit = NULL;
    for (guint i = 0; !unit && i < splits->packages->len; i++)
        unit = find_in_package(splits->packages->pdata[i], skeleton);
    bool has_folder = skeleton->folder && !g_path_is_absolute(skeleton->split_name);
    g_autofree char *name =
        g_build_filename(has_folder ? skeleton->folder : "", skeleton->split_name, NULL);
    if (unit || !*name)
        return unit;
    unit = find_in_file(splits, g_strdup(name), skeleton);
    for (size_t i = 0; !unit && i < G_N_ELEMENTS(splits->paths); i++)
        unit = find_near(splits, splits->paths[i], name, skeleton);
    return unit;
}

bool split_units_have_changed(const SplitUnits *splits, const DwarfUnit *unit)
{
    const SplitFile *file = g_hash_table_lookup(splits->files, unit->file);
    return file && binary_has_changed(file->binary);
}
