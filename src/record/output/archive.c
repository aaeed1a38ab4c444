/* Goes through the frames of the recording, and writes the tables of source and code. */
#include "record/output/archive.h"

#include "base/search.h"
#include "format/notes.h"
#include "format/stack_dictionary.h"
#include "symbols/disassembler.h"
#include "symbols/files/debug_server.h"
#include "symbols/files/source_file.h"
#include "tables/archive.h"

#include <unistd.h>

typedef struct HitFile {
    uint64_t built_ns; /* when the oldest binary that has code from it was made */
    GHashTable *lines;
} HitFile;

typedef struct Archiver {
    Writer *writer;
    Recording *recording;
    const StackDictionary *dictionary;
    GHashTable *files; /* of HitFile, by path */
} Archiver;

static void free_hit_file(void *pointer)
{
    g_hash_table_unref(((HitFile *)pointer)->lines);
    g_free(pointer);
}

static void note_line(Archiver *archiver, const ImageEntry *image, const char *path, uint32_t line)
{
    if (!*path || !line)
        return;
    HitFile *file = g_hash_table_lookup(archiver->files, path);
    if (!file) {
        file = g_memdup2(&(HitFile){UINT64_MAX, g_hash_table_new(NULL, NULL)}, sizeof *file);
        g_hash_table_insert(archiver->files, g_strdup(path), file);
    }
    if (image->modified_ns)
        file->built_ns = MIN(file->built_ns, image->modified_ns);
    g_hash_table_add(file->lines, GUINT_TO_POINTER(line));
}

static void write_listing(Archiver *archiver, uint32_t image, const GArray *listing)
{
    Writer *writer = archiver->writer;
    const ImageEntry *entry = dictionary_image(archiver->dictionary, image);
    for (guint i = 0; i < listing->len; i++) {
        const Instruction *code = &g_array_index(listing, Instruction, i);
        writer_add_row(writer, &code_table, [CODE_ROW_IMAGE] = image,
                       [CODE_ROW_START] = g_array_index(listing, Instruction, 0).address,
                       [CODE_ROW_ADDRESS] = code->address, [CODE_ROW_SIZE] = code->size,
                       [CODE_ROW_TEXT] = writer_string(writer, code->text),
                       [CODE_ROW_FUNCTION] = writer_string(writer, code->inner.function),
                       [CODE_ROW_FILE] = writer_string(writer, code->inner.file),
                       [CODE_ROW_LINE] = code->inner.line,
                       [CODE_ROW_OUTER_FUNCTION] = writer_string(writer, code->outer.function),
                       [CODE_ROW_OUTER_FILE] = writer_string(writer, code->outer.file),
                       [CODE_ROW_OUTER_LINE] = code->outer.line);
        note_line(archiver, entry, code->inner.file, code->inner.line);
        note_line(archiver, entry, code->outer.file, code->outer.line);
    }
}

static int compare_offsets(const void *left, const void *right)
{
    return compare_u64((*(const FrameEntry *const *)left)->offset,
                       (*(const FrameEntry *const *)right)->offset);
}

static void write_code(Archiver *archiver, uint32_t image)
{
    const StackDictionary *dictionary = archiver->dictionary;
    const ImageEntry *entry = dictionary_image(dictionary, image);
    const char *path = recording_string(archiver->recording, entry->path);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (guint id = 1; id < dictionary->frames->len; id++)
        if (dictionary_frame(dictionary, id)->image == image &&
            dictionary_frame(dictionary, id)->kind == FRAME_NATIVE)
            g_ptr_array_add(frames, (void *)dictionary_frame(dictionary, id));
    if (!frames->len || !g_path_is_absolute(path))
        return;
    const char *problem;
    g_autoptr(Disassembler) disassembler =
        disassembler_open(path, recording_string(archiver->recording, entry->build_id), entry->size,
                          entry->modified_ns, &problem);
    if (!disassembler) {
        note_warning(archiver->writer,
                     "%s %s, so its code is not archived; leave it in place until recording ends",
                     path, problem);
        return;
    }
    g_ptr_array_sort(frames, compare_offsets);
    g_autoptr(GArray) listing = NULL;
    for (guint i = 0; i < frames->len; i++) {
        const FrameEntry *frame = frames->pdata[i];
        if (listing && listing_find(listing, frame->offset))
            continue;
        g_clear_pointer(&listing, g_array_unref);
        CodeExtent extent = frame_unnamed_extent(archiver->recording, frame);
        listing = disassembler_list(disassembler, frame->offset, extent.start, extent.last);
        write_listing(archiver, image, listing);
    }
}

static bool is_near_a_hit(const HitFile *hits, uint32_t line)
{
    for (uint32_t near = line - MIN(line, SOURCE_CONTEXT_LINES);
         near <= line + SOURCE_CONTEXT_LINES; near++)
        if (g_hash_table_contains(hits->lines, GUINT_TO_POINTER(near)))
            return true;
    return false;
}

static void write_source(Writer *writer, const char *path, const HitFile *hits, bool keeps_text)
{
    g_autoptr(SourceFile) file = source_file_read(path);
    if (!file)
        return;
    uint32_t path_id = writer_string(writer, path);
    bool is_newer = file->modified_ns > hits->built_ns;
    writer_add_row(writer, &sources_table, [SOURCE_PATH] = path_id,
                   [SOURCE_FINGERPRINT] = file->fingerprint, [SOURCE_IS_NEWER] = is_newer);
    for (uint32_t line = 1; keeps_text && !is_newer && line <= file->lines->len; line++)
        if (is_near_a_hit(hits, line))
            writer_add_row(
                writer,
                &source_lines_table, [SOURCE_LINE_PATH] = path_id, [SOURCE_LINE_NUMBER] = line,
                [SOURCE_LINE_TEXT] = writer_string(writer, source_file_line(file, line)));
}

void archive_write(Writer *writer, bool keeps_all, const Output *output, uint64_t time)
{
    writer_flush(writer, time);
    int fd = output_read_back(output);
    g_autoptr(Recording) recording = recording_open_own(fd, output_name(output));
    if (fd >= 0)
        close(fd);
    if (!recording) {
        if (keeps_all)
            note_warning(writer, "nothing is archived; record to a regular file");
        return;
    }
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_hit_file);
    const StackDictionary *dictionary = recording_frames(recording);
    Archiver archiver = {writer, recording, dictionary, files};
    for (guint id = 1; id < dictionary->frames->len; id++) {
        const FrameEntry *frame = dictionary_frame(dictionary, id);
        const SymbolEntry *symbols = dictionary_symbols(dictionary, frame);
        for (uint32_t i = 0; i < frame->symbol_count; i++)
            note_line(&archiver, dictionary_image(dictionary, frame->image),
                      recording_string(recording, symbols[i].file), symbols[i].line);
    }
    for (guint image = 1; keeps_all && image < dictionary->images->len; image++)
        write_code(&archiver, image);
    if (keeps_all && debug_server_problem())
        note_warning(writer, "%s", debug_server_problem());
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, files);
    for (void *name, *hits; g_hash_table_iter_next(&iterator, &name, &hits);)
        write_source(writer, name, hits, keeps_all);
}
