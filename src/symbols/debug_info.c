/* Reads inline chains, names and source positions through libdw. */
#include "symbols/debug_info.h"

#include "symbols/dwarf_index.h"
#include "symbols/dwarf_sections.h"

#include <dwarf.h>

struct DebugInfo {
    Elf *elf;
    GPtrArray *inflated;
    Dwarf *dwarf;
    DwarfIndex *index;
    GStringChunk *text;
    GHashTable *full_paths; /* by libdw's own pointer to a file's name */
    bool has_broken_lines;
};

bool binary_has_debug_info(const Binary *binary)
{
    Elf *elf = binary_elf(binary);
    GElf_Shdr header;
    bool found =
        find_section(elf, ".debug_info", &header) || find_section(elf, ".zdebug_info", &header);
    elf_end(elf);
    return found;
}

DebugInfo *debug_info_open(const Binary *binary)
{
    DebugInfo *info = g_new0(DebugInfo, 1);
    info->text = g_string_chunk_new(1 << 12);
    info->full_paths = g_hash_table_new(NULL, NULL);
    info->elf = binary_elf(binary);
    info->inflated = dwarf_sections_prepare(info->elf);
    info->dwarf = info->elf ? dwarf_begin_elf(info->elf, DWARF_C_READ, NULL) : NULL;
    info->index = dwarf_index_new(info->dwarf);
    return info;
}

void debug_info_close(DebugInfo *info)
{
    dwarf_index_free(info->index);
    dwarf_end(info->dwarf);
    elf_end(info->elf);
    g_ptr_array_unref(info->inflated);
    g_hash_table_unref(info->full_paths);
    g_string_chunk_free(info->text);
    g_free(info);
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *full_path(DebugInfo *info, Dwarf_Die *unit, const char *name)
{
    const char *path = name ? g_hash_table_lookup(info->full_paths, name) : NULL;
    if (path || !name)
        return path;
    /* Reproducible builds make the folder relative too; a root is lent to it while tidying. */
    const char *folder = text_attribute(unit, DW_AT_comp_dir);
    bool has_folder = folder && g_path_is_absolute(folder);
    g_autofree char *tidy = g_canonicalize_filename(name, has_folder ? folder : "/");
    bool is_rooted = has_folder || g_path_is_absolute(name);
    path = g_string_chunk_insert_const(info->text, is_rooted ? tidy : tidy + 1);
    /* Units share their strings, and a relative name means another file in each. */
    if (g_path_is_absolute(name))
        g_hash_table_insert(info->full_paths, (void *)name, (void *)path);
    return path;
}

/* dwarf_decl_file would take file 0, which is valid from DWARF 5, for no file. */
static const char *file_attribute(DebugInfo *info, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Half version;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (number == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return full_path(info, &unit, dwarf_filesrc(files, number, NULL, NULL));
}

static void describe_function(DebugInfo *info, Dwarf_Die *die, SourcePlace *place)
{
    place->declared_in = file_attribute(info, die, DW_AT_decl_file);
    const char *linker_name = text_attribute(die, DW_AT_linkage_name);
    if (!linker_name)
        linker_name = text_attribute(die, DW_AT_MIPS_linkage_name);
    /* In C, a linker name is an internal alias, such as glibc's __GI_memcpy. */
    if (linker_name &&
        (g_str_has_prefix(linker_name, "_Z") || g_str_has_prefix(linker_name, "_R"))) {
        place->name = linker_name;
        return;
    }
    const char *name = text_attribute(die, DW_AT_name);
    g_autofree char *scoped =
        g_strconcat(dwarf_index_scope(info->index, die), name ? name : "{unnamed}", NULL);
    place->name = g_string_chunk_insert_const(info->text, scoped);
    place->own_code = dwarf_index_own_code(info->index, die);
}

/* Replaces `die` with the inlined call inside it that covers the address, if there is one. */
static bool find_inlined_call(Dwarf_Die *die, uint64_t address, int block_depth)
{
    Dwarf_Die child;
    int status = block_depth < MAX_INLINE_DEPTH ? dwarf_child(die, &child) : 1;
    for (; status == 0; status = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        bool is_call = tag == DW_TAG_inlined_subroutine;
        if (!is_call && tag != DW_TAG_lexical_block)
            continue;
        /* A block's own ranges may be missing, or leave out some of the calls in it. */
        Dwarf_Die found = child;
        if (is_call ? dwarf_haspc(&child, address) > 0
                    : find_inlined_call(&found, address, block_depth + 1)) {
            *die = found;
            return true;
        }
    }
    return false;
}

static void find_line(DebugInfo *info, Dwarf_Die *unit, uint64_t address, SourcePlace *place)
{
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(unit, &lines, &count) != 0) {
        info->has_broken_lines |= dwarf_hasattr(unit, DW_AT_stmt_list);
        return;
    }
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    int number;
    if (dwarf_lineno(line, &number) != 0)
        return;
    place->file = full_path(info, unit, dwarf_linesrc(line, NULL, NULL));
    place->line = (uint32_t)number;
}

size_t debug_info_lookup(DebugInfo *info, uint64_t address, SourcePlace places[MAX_INLINE_DEPTH])
{
    Dwarf_Die unit;
    if (!dwarf_index_unit(info->index, address, &unit))
        return 0;
    Dwarf_Die die;
    bool has_function = dwarf_index_function(info->index, &unit, address, &die);
    Dwarf_Die named_unit = unit;
    if (has_function)
        dwarf_diecu(&die, &named_unit, NULL, NULL);
    const SourcePlace blank = {.unit = full_path(info, &unit, dwarf_diename(&named_unit))};
    size_t count = 1;
    places[0] = blank;
    if (has_function)
        describe_function(info, &die, &places[0]);
    while (has_function && count < MAX_INLINE_DEPTH && find_inlined_call(&die, address, 0)) {
        Dwarf_Attribute attribute;
        Dwarf_Word line = 0;
        dwarf_formudata(dwarf_attr(&die, DW_AT_call_line, &attribute), &line);
        places[count - 1].file = file_attribute(info, &die, DW_AT_call_file);
        places[count - 1].line = (uint32_t)line;
        places[count] = blank;
        describe_function(info, &die, &places[count++]);
    }
    find_line(info, &unit, address, &places[count - 1]);
    return count;
}

bool debug_info_is_damaged(const DebugInfo *info)
{
    return info->has_broken_lines || dwarf_index_is_damaged(info->index);
}
