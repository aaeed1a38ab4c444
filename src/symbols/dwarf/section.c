/* libdeflate unpacks a whole section in a third of zlib's time. But only zlib can stop and go on, so a
 * section that is too large to hold is read in blocks, each from a saved copy of zlib's state. */
#include "symbols/dwarf/section.h"

#include "symbols/files/section_cache.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum {
    COMPRESSED_BY_ZSTD = 2, /* newer than some systems' elf.h */
    MAX_RATIO = 1 << 15,
    MAX_SPARING_BYTES = 16 << 20,
    BLOCK_BYTES = 512 << 10,
    KEPT_BLOCKS = 6,
    INPUT_BYTES = 64 << 10,
};

typedef struct UnpackedBlock {
    uint64_t number;
    uint64_t last_use;
    uint8_t *bytes; /* NULL until the place is first used */
} UnpackedBlock;

struct DebugSection {
    const Binary *binary;
    uint64_t offset; /* of what is stored, in the file */
    uint64_t stored_size;
    uint64_t size;
    uint32_t packing; /* ELFCOMPRESS_ZLIB and the like, or 0 */
    bool is_streamed;
    bool has_failed;
    GBytes *whole;
    GPtrArray *streams; /* zlib's state at the start of each block that has been reached */
    UnpackedBlock blocks[KEPT_BLOCKS];
    uint64_t use_count;
};

static void read_packing(DebugSection *section, bool is_wide, bool is_gnu)
{
    uint8_t bytes[sizeof(Elf64_Chdr)];
    Cursor header = cursor_over(bytes, binary_read_file(section->binary, section->offset, bytes,
                                                        MIN(sizeof bytes, section->stored_size)));
    section->packing = cursor_u32(&header);
    if (is_gnu) {
        section->packing = ELFCOMPRESS_ZLIB;
        section->size = GUINT64_FROM_BE(cursor_u64(&header));
    } else {
        cursor_take(&header, is_wide ? 4 : 0);
        section->size = cursor_uint(&header, is_wide ? 8 : 4);
        cursor_take(&header, is_wide ? 8 : 4);
    }
    section->offset += (uint64_t)(header.at - bytes);
    section->stored_size -= (uint64_t)(header.at - bytes);
    section->has_failed |=
        header.failed || section->size / MAX_RATIO > section->stored_size ||
        (section->packing != ELFCOMPRESS_ZLIB && section->packing != COMPRESSED_BY_ZSTD);
}

DebugSection *debug_section_open(const Binary *binary, const char *name, bool spares_memory)
{
    g_autofree char *usual = g_strconcat(".debug_", name, NULL);
    g_autofree char *gnu = g_strconcat(".zdebug_", name, NULL);
    const GElf_Shdr *found = binary_section(binary, usual);
    bool is_gnu = !found && (found = binary_section(binary, gnu));
    GElf_Shdr header = found ? *found : (GElf_Shdr){0};
    DebugSection *section = g_new(DebugSection, 1);
    *section = (DebugSection){binary, header.sh_offset, header.sh_size, header.sh_size};
    section->has_failed =
        header.sh_offset > binary->size || header.sh_size > binary->size - header.sh_offset;
    if (is_gnu || header.sh_flags & SHF_COMPRESSED)
        read_packing(section, binary->is_64_bit, is_gnu);
    if (section->has_failed)
        section->size = 0;
    section->is_streamed =
        spares_memory && section->packing == ELFCOMPRESS_ZLIB && section->size > MAX_SPARING_BYTES;
    return section;
}

void debug_section_close(DebugSection *section)
{
    g_clear_pointer(&section->whole, g_bytes_unref);
    g_clear_pointer(&section->streams, g_ptr_array_unref);
    for (size_t i = 0; i < KEPT_BLOCKS; i++)
        g_free(section->blocks[i].bytes);
    g_free(section);
}

uint64_t debug_section_size(const DebugSection *section)
{
    return section->size;
}

static bool unpack(const DebugSection *section, GBytes *stored, void *out)
{
    size_t size;
    const void *bytes = g_bytes_get_data(stored, &size);
    if (section->packing == COMPRESSED_BY_ZSTD)
        return ZSTD_decompress(out, section->size, bytes, size) == section->size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool is_whole =
        inflater && libdeflate_zlib_decompress(inflater, bytes, size, out, section->size, NULL) ==
                        LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return is_whole;
}

static GBytes *read_whole(const DebugSection *section)
{
    g_autoptr(GBytes) stored = binary_view(section->binary, section->offset, section->stored_size);
    if (!stored || !section->packing)
        return g_steal_pointer(&stored);
    g_autofree char *bytes = g_try_malloc(section->size);
    /* Faults on small pages would take a third of the time. */
    if (bytes && section->size > MAX_SPARING_BYTES)
        madvise(bytes - (uintptr_t)bytes % (uintptr_t)getpagesize(), section->size, MADV_HUGEPAGE);
    return bytes && unpack(section, stored, bytes)
               ? g_bytes_new_take(g_steal_pointer(&bytes), section->size)
               : NULL;
}

static GBytes *load_whole(const DebugSection *section)
{
    GBytes *whole = section->packing
                        ? section_cache_find(section->binary, section->offset, section->size)
                        : NULL;
    if (!whole && (whole = read_whole(section)) && section->packing)
        section_cache_keep(section->binary, section->offset, whole);
    return whole;
}

Cursor debug_section_from(DebugSection *section, uint64_t offset)
{
    if (!section->whole && section->size && !section->has_failed)
        section->has_failed = !(section->whole = load_whole(section));
    size_t size = 0;
    const void *bytes = section->whole ? g_bytes_get_data(section->whole, &size) : NULL;
    Cursor cursor = cursor_over(bytes, size);
    cursor_take(&cursor, offset);
    return cursor;
}

static void free_stream(void *stream)
{
    inflateEnd(stream);
    g_free(stream);
}

/* The block must have been reached. If it is the last such, the next one then is too. */
static bool inflate_block(DebugSection *section, uint64_t number, uint8_t *out)
{
    z_stream *stream = g_new0(z_stream, 1);
    int status = inflateCopy(stream, section->streams->pdata[number]);
    stream->next_out = out;
    stream->avail_out = (uInt)MIN(BLOCK_BYTES, section->size - number * BLOCK_BYTES);
    g_autofree uint8_t *input = g_malloc(INPUT_BYTES);
    while (status == Z_OK && stream->avail_out) {
        stream->next_in = input;
        stream->avail_in =
            (uInt)binary_read_file(section->binary, section->offset + stream->total_in, input,
                                   MIN(INPUT_BYTES, section->stored_size - stream->total_in));
        status = inflate(stream, Z_NO_FLUSH);
    }
    bool is_whole = !stream->avail_out && (status == Z_OK || status == Z_STREAM_END);
    if (is_whole && number + 1 == section->streams->len)
        g_ptr_array_add(section->streams, stream);
    else
        free_stream(stream);
    return is_whole;
}

static const uint8_t *block_at(DebugSection *section, uint64_t number)
{
    UnpackedBlock *block = &section->blocks[0];
    for (UnpackedBlock *kept = block; kept < section->blocks + KEPT_BLOCKS; kept++) {
        if (kept->bytes && kept->number == number) {
            kept->last_use = ++section->use_count;
            return kept->bytes;
        }
        block = kept->last_use < block->last_use ? kept : block;
    }
    if (!section->streams) {
        section->streams = g_ptr_array_new_with_free_func(free_stream);
        g_ptr_array_add(section->streams, g_new0(z_stream, 1));
        section->has_failed = inflateInit(section->streams->pdata[0]) != Z_OK;
    }
    *block = (UnpackedBlock){number, ++section->use_count,
                             block->bytes ? block->bytes : g_malloc(BLOCK_BYTES)};
    for (uint64_t at = MIN(number, section->streams->len - 1); at <= number && !section->has_failed;
         at++)
        section->has_failed = !inflate_block(section, at, block->bytes);
    return section->has_failed ? NULL : block->bytes;
}

static bool read_blocks(DebugSection *section, uint64_t offset, uint8_t *out, uint64_t size)
{
    for (uint64_t done = 0, part; done < size; done += part) {
        uint64_t inside = (offset + done) % BLOCK_BYTES;
        const uint8_t *block = block_at(section, (offset + done) / BLOCK_BYTES);
        if (!block)
            return false;
        part = MIN(BLOCK_BYTES - inside, size - done);
        memcpy(out + done, block + inside, part);
    }
    return true;
}

GBytes *debug_section_read(DebugSection *section, uint64_t offset, uint64_t size)
{
    size = section->has_failed ? 0 : MIN(size, section->size - MIN(offset, section->size));
    if (size && section->packing && !section->is_streamed) {
        Cursor rest = debug_section_from(section, offset);
        return g_bytes_new_static(rest.at, MIN(size, cursor_left(&rest)));
    }
    g_autofree uint8_t *bytes = g_try_malloc(size);
    bool is_read =
        bytes && (section->packing ? read_blocks(section, offset, bytes, size)
                                   : binary_read_file(section->binary, section->offset + offset,
                                                      bytes, size) == size);
    section->has_failed |= size && !is_read;
    return is_read ? g_bytes_new_take(g_steal_pointer(&bytes), size) : g_bytes_new(NULL, 0);
}

bool debug_section_is_streamed(const DebugSection *section)
{
    return section->is_streamed;
}

bool debug_section_has_failed(const DebugSection *section)
{
    return section->has_failed;
}
