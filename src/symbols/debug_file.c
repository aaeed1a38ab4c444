/* Searches where GDB's manual says that separate debug files are kept. */
#include "symbols/debug_file.h"

#include "symbols/debug_info.h"
#include "symbols/debug_server.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

static uint32_t crc_of(const Binary *file)
{
    uint8_t block[1 << 14];
    uLong crc = 0;
    off_t offset = 0;
    for (ssize_t got; (got = pread(file->fd, block, sizeof block, offset)) > 0; offset += got)
        crc = crc32_z(crc, block, (size_t)got);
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
    Elf *elf = binary_elf(binary);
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

Binary *debug_file_find(const Binary *binary)
{
    Binary *file = NULL;
    if (binary->build_id) {
        g_autofree char *path = g_strdup_printf(DEBUG_ROOT "/.build-id/%.2s/%s.debug",
                                                binary->build_id, binary->build_id + 2);
        file = open_if_matching(binary, path, 0);
    }
    if (!file)
        file = find_by_link(binary);
    g_autofree char *cached =
        !file && binary->build_id ? debug_server_cached(binary->build_id) : NULL;
    return cached ? open_if_matching(binary, cached, 0) : file;
}

bool debug_file_needs_download(const Binary *binary)
{
    if (!binary->build_id || !debug_server_is_usable() || binary_has_changed(binary) ||
        binary_has_debug_info(binary))
        return false;
    g_autoptr(Binary) file = debug_file_find(binary);
    return !file;
}

Binary *debug_file_download(const Binary *binary, const gint *cancelled)
{
    g_autofree char *path =
        binary->build_id ? debug_server_fetch(binary->build_id, cancelled) : NULL;
    return path ? open_if_matching(binary, path, 0) : NULL;
}
