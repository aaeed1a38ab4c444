/* Searches where GDB's manual says that separate debug files are kept. */
#include "symbols/files/debug_file.h"

#include "base/cursor.h"
#include "base/hex.h"
#include "symbols/files/debug_server.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { MAX_PACKED_SYMBOL_BYTES = 256 << 20 };

bool binary_has_debug_info(const Binary *binary)
{
    return binary_section(binary, ".debug_info") || binary_section(binary, ".zdebug_info");
}

static uint32_t crc_of(const Binary *file)
{
    uint8_t block[1 << 14];
    uLong crc = 0;
    for (size_t at = 0, got; (got = binary_read_file(file, at, block, sizeof block)); at += got)
        crc = crc32_z(crc, block, got);
    return (uint32_t)crc;
}

/* The checksum decides only where there is no build id, since it means reading the whole file. */
static Binary *open_if_matching(const Binary *binary, const char *path, uint32_t crc)
{
    g_autoptr(Binary) file = binary_open(path, path);
    if (!file || strcmp(path, binary->path) == 0)
        return NULL;
    bool matches =
        binary->build_id ? g_strcmp0(file->build_id, binary->build_id) == 0 : crc_of(file) == crc;
    return matches ? g_steal_pointer(&file) : NULL;
}

static Binary *find_by_link(const Binary *binary)
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
    Elf *elf = binary_section(binary, ".gnu_debuglink") ? binary_elf(binary) : NULL;
    GElf_Word crc = 0;
    const char *link = elf ? dwelf_elf_gnu_debuglink(elf, &crc) : NULL;
    g_autofree char *folder = g_path_get_dirname(binary->path);
    Binary *file = NULL;
    for (size_t i = 0; link && !file && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_strconcat(places[i][0], folder, "/", places[i][1], link, NULL);
        file = open_if_matching(binary, path, crc);
    }
    elf_end(elf);
    return file;
}

static char *path_by_build_id(const char *build_id)
{
    return g_strdup_printf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
}

Binary *debug_file_find(const Binary *binary)
{
    g_autofree char *path = binary->build_id ? path_by_build_id(binary->build_id) : NULL;
    Binary *file = path ? open_if_matching(binary, path, 0) : NULL;
    if (!file)
        file = find_by_link(binary);
    g_autofree char *cached =
        !file && binary->build_id ? debug_server_cached(binary->build_id) : NULL;
    return cached ? open_if_matching(binary, cached, 0) : file;
}

char *debug_file_link(const Binary *binary)
{
    Elf *elf = binary_elf(binary);
    char *link = elf ? g_strdup(dwelf_elf_gnu_debuglink(elf, &(GElf_Word){0})) : NULL;
    elf_end(elf);
    return link;
}

/* Reads .gnu_debugaltlink, or DWARF 5's .debug_sup. Both have a name and the shared file's id. */
static char *read_shared_link(const Binary *binary, bool is_shared_file, char **name)
{
    g_autoptr(GBytes) gnu = binary_read_section(binary, ".gnu_debugaltlink", &(uint64_t){0});
    g_autoptr(GBytes) standard = binary_read_section(binary, ".debug_sup", &(uint64_t){0});
    GBytes *link = gnu ? gnu : standard;
    if (!link)
        return NULL;
    Cursor cursor = cursor_over(g_bytes_get_data(link, NULL), g_bytes_get_size(link));
    if (!gnu && (cursor_u16(&cursor) != 5 || cursor_u8(&cursor) != is_shared_file))
        return NULL;
    const char *path = cursor_string(&cursor);
    Cursor id = cursor_slice(&cursor, gnu ? cursor_left(&cursor) : cursor_varint(&cursor));
    if (!cursor_left(&id))
        return NULL;
    if (name)
        *name = g_strdup(path);
    return hex_write(g_malloc(2 * cursor_left(&id) + 1), id.at, cursor_left(&id));
}

/* It frees `path`, which may be NULL. */
static Binary *open_shared(char *path, const char *id)
{
    g_autoptr(Binary) file = path ? binary_open(path, path) : NULL;
    g_free(path);
    if (!file)
        return NULL;
    g_autofree char *checksum = read_shared_link(file, true, NULL);
    return g_strcmp0(checksum ? checksum : file->build_id, id) == 0 ? g_steal_pointer(&file) : NULL;
}

Binary *debug_file_find_shared(const Binary *described, const gint *cancelled, char **name)
{
    g_autofree char *id = read_shared_link(described, false, name);
    if (!id)
        return NULL;
    /* A relative name starts from the file itself, and not from a link to it. */
    g_autofree char *real = realpath(described->path, NULL);
    g_autofree char *folder = g_path_get_dirname(real ? real : described->path);
    g_autofree char *last = g_path_get_basename(*name);
    Binary *file = open_shared(
        g_path_is_absolute(*name) ? g_strdup(*name) : g_build_filename(folder, *name, NULL), id);
    file = file ? file : open_shared(g_build_filename(folder, last, NULL), id);
    file = file ? file : open_shared(path_by_build_id(id), id);
    file = file ? file : open_shared(debug_server_cached(id), id);
    return file || !cancelled ? file : open_shared(debug_server_fetch(id, cancelled), id);
}

bool debug_file_needs_download(const Binary *binary)
{
    if (!debug_server_is_usable() || binary_has_changed(binary))
        return false;
    bool has_own = binary_has_debug_info(binary);
    g_autoptr(Binary) file = has_own ? NULL : debug_file_find(binary);
    if (!has_own && !file)
        return binary->build_id;
    g_autofree char *shared_name = NULL;
    g_autoptr(Binary) shared = debug_file_find_shared(file ? file : binary, NULL, &shared_name);
    return shared_name && !shared;
}

Binary *debug_file_download(const Binary *binary, const gint *cancelled)
{
    g_autofree char *path =
        binary->build_id ? debug_server_fetch(binary->build_id, cancelled) : NULL;
    return path ? open_if_matching(binary, path, 0) : NULL;
}

Binary *debug_file_unpack_symbols(const Binary *binary)
{
    g_autoptr(GBytes) packed = binary_read_section(binary, ".gnu_debugdata", &(uint64_t){0});
    lzma_stream stream = LZMA_STREAM_INIT;
    if (!packed || lzma_stream_decoder(&stream, MAX_PACKED_SYMBOL_BYTES, 0) != LZMA_OK)
        return NULL;
    stream.next_in = g_bytes_get_data(packed, &stream.avail_in);
    g_autoptr(GByteArray) plain = g_byte_array_new();
    lzma_ret status = LZMA_OK;
    while (status == LZMA_OK && plain->len < MAX_PACKED_SYMBOL_BYTES) {
        g_byte_array_set_size(plain, 2 * plain->len + (1 << 16));
        stream.next_out = plain->data + stream.total_out;
        stream.avail_out = plain->len - stream.total_out;
        status = lzma_code(&stream, LZMA_FINISH);
    }
    size_t size = stream.total_out;
    lzma_end(&stream);
    return status == LZMA_STREAM_END ? binary_from_bytes(plain->data, size, binary->path) : NULL;
}
