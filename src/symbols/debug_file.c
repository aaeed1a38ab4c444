/* Searches where GDB's manual says that separate debug files are kept, and asks debuginfod. */
#include "symbols/debug_file.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <elfutils/libdwelf.h>
#include <stdlib.h>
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
    return file ? file : find_by_link(binary);
}

/* libdebuginfod is loaded on demand: with libcurl, it would triple kymo's start-up time. */
#define DEBUGINFOD(function) \
    ((__typeof__(&(function)))dlsym(dlopen("libdebuginfod.so.1", RTLD_LAZY), #function))

static int is_cancelled(debuginfod_client *client, long done, long total)
{
    (void)done;
    (void)total;
    return g_atomic_int_get((const gint *)DEBUGINFOD(debuginfod_get_user_data)(client));
}

Binary *debug_file_download(const Binary *binary, const gint *cancelled)
{
    const char *servers = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (!binary->build_id || !servers || !*servers || !DEBUGINFOD(debuginfod_begin))
        return NULL;
    debuginfod_client *client = DEBUGINFOD(debuginfod_begin)();
    if (!client)
        return NULL;
    DEBUGINFOD(debuginfod_set_user_data)(client, (void *)cancelled);
    DEBUGINFOD(debuginfod_set_progressfn)(client, is_cancelled);
    char *path = NULL;
    int fd = DEBUGINFOD(debuginfod_find_debuginfo)(client, (const unsigned char *)binary->build_id,
                                                   0, &path);
    DEBUGINFOD(debuginfod_end)(client);
    if (fd < 0)
        return NULL;
    close(fd);
    Binary *file = open_if_matching(binary, path, 0);
    free(path);
    return file;
}
