/* Reads .gcno files, and writes .gcda files. */
#include "pgo/gcc/gcov_notes.h"

#include "base/hash.h"
#include "pgo/plan/gcov_tags.h"
#include "util/failure.h"

enum { ARC_ON_TREE = 1, ARC_FAKE = 2 };

static const char *take_string(GcovNotes *notes, Cursor *cursor)
{
    Cursor text = cursor_slice(cursor, cursor_u32(cursor));
    return g_string_chunk_insert_const(notes->text, cursor_left(&text) ? cursor_string(&text) : "");
}

static const char *take_path(GcovNotes *notes, Cursor *cursor)
{
    const char *name = take_string(notes, cursor);
    g_autofree char *path = *name ? g_canonicalize_filename(name, NULL) : NULL;
    return path ? g_string_chunk_insert_const(notes->text, path) : NULL;
}

static void take_function(GcovNotes *notes, Cursor *body)
{
    NotedFunction function = {.arcs = g_array_new(false, false, sizeof(NotedArc)),
                              .lines = g_array_new(false, false, sizeof(NotedLine))};
    function.ident = cursor_u32(body);
    function.line_checksum = cursor_u32(body);
    function.graph_checksum = cursor_u32(body);
    function.mangled = take_string(notes, body);
    cursor_u32(body); /* whether it is artificial */
    const char *file = take_path(notes, body);
    function.file = file ? file : "";
    function.line = cursor_u32(body);
    function.column = cursor_u32(body);
    g_array_append_val(notes->functions, function);
}

static void take_arcs(NotedFunction *function, Cursor *body)
{
    for (uint32_t from = cursor_u32(body); cursor_left(body);) {
        uint32_t to = cursor_u32(body);
        uint32_t flags = cursor_u32(body) & (ARC_ON_TREE | ARC_FAKE);
        NotedArc arc = {from, to, !(flags & ARC_ON_TREE), flags & ARC_FAKE};
        if (MAX(from, to) >= function->block_count)
            cursor_fail(body);
        g_array_append_val(function->arcs, arc);
        function->counter_count += arc.is_counted;
        function->checksum =
            hash_pair(hash_pair(function->checksum, (uint64_t)from << 32 | to), flags);
    }
}

/* A line of 0 is followed by the name of a file, which is empty at the end. */
static void take_lines(GcovNotes *notes, NotedFunction *function, Cursor *body)
{
    NotedLine line = {cursor_u32(body), 0, function->file};
    while (cursor_left(body) && line.file && line.block < function->block_count) {
        if ((line.line = cursor_u32(body)))
            g_array_append_val(function->lines, line);
        else
            line.file = take_path(notes, body);
    }
}

static bool take_record(GcovNotes *notes, uint32_t tag, Cursor body)
{
    guint count = notes->functions->len;
    NotedFunction *last = count ? &g_array_index(notes->functions, NotedFunction, count - 1) : NULL;
    if (tag == GCOV_FUNCTION)
        take_function(notes, &body);
    else if (last && tag == GCOV_BLOCKS)
        last->block_count = cursor_u32(&body);
    else if (last && tag == GCOV_ARCS)
        take_arcs(last, &body);
    else if (last && tag == GCOV_LINES)
        take_lines(notes, last, &body);
    return !body.failed;
}

static void clear_function(void *function)
{
    g_array_unref(((NotedFunction *)function)->arcs);
    g_array_unref(((NotedFunction *)function)->lines);
}

GcovNotes *notes_read(const char *path, GError **error)
{
    g_autofree char *bytes = NULL;
    gsize size;
    if (!g_file_get_contents(path, &bytes, &size, error))
        return NULL;
    g_autoptr(GcovNotes) notes = g_new(GcovNotes, 1);
    *notes = (GcovNotes){0, 0, g_array_new(false, false, sizeof(NotedFunction)),
                         g_string_chunk_new(4096)};
    g_array_set_clear_func(notes->functions, clear_function);
    Cursor cursor = cursor_over(bytes, size);
    bool is_sound = cursor_u32(&cursor) == GCOV_NOTES_MAGIC;
    notes->version = cursor_u32(&cursor);
    notes->stamp = cursor_u32(&cursor);
    cursor_u32(&cursor);         /* a checksum */
    take_string(notes, &cursor); /* the working folder */
    cursor_u32(&cursor);         /* whether it marks blocks that never ran */
    while (is_sound && cursor_left(&cursor)) {
        uint32_t tag = cursor_u32(&cursor);
        is_sound = take_record(notes, tag, cursor_slice(&cursor, cursor_u32(&cursor)));
    }
    if (is_sound && !cursor.failed)
        return g_steal_pointer(&notes);
    fail(error, "cannot read this gcc's coverage notes; upgrade kymo, or use clang");
    return NULL;
}

void notes_free(GcovNotes *notes)
{
    g_array_unref(notes->functions);
    g_string_chunk_free(notes->text);
    g_free(notes);
}

#define PUT_WORDS(words, ...)                             \
    g_array_append_vals(words, (uint32_t[]){__VA_ARGS__}, \
                        sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

static void put_function(GArray *words, const NotedFunction *function, const GPtrArray *match)
{
    PUT_WORDS(words, GCOV_FUNCTION, 3 * sizeof(uint32_t), function->ident, function->line_checksum,
              function->graph_checksum, GCOV_ARC_COUNTS,
              function->counter_count * sizeof(uint64_t));
    for (guint i = 0, first = 0; i < function->arcs->len; i++) {
        const NotedArc *arc = &g_array_index(function->arcs, NotedArc, i);
        first = i && arc->from == arc[-1].from ? first : i;
        uint64_t count = match_count_at(match, noted_edge_site(arc->from), i - first);
        if (arc->is_counted)
            PUT_WORDS(words, (uint32_t)count, count >> 32);
    }
}

bool notes_write_data(const GcovNotes *notes, const CountProfile *profile, Matching *matching,
                      const char *path, GError **error)
{
    const ProfileSummary *summary = profile_summary(profile);
    g_autoptr(GArray) words = g_array_new(false, false, sizeof(uint32_t));
    PUT_WORDS(words, GCOV_DATA_MAGIC, notes->version, notes->stamp, 0, GCOV_SUMMARY,
              2 * sizeof(uint32_t), (uint32_t)summary->runs,
              (uint32_t)MIN(MAX(summary->most_entries, summary->most_inside), UINT32_MAX));
    for (guint i = 0; i < notes->functions->len; i++) {
        const NotedFunction *function = &g_array_index(notes->functions, NotedFunction, i);
        /* The notes do not tell a function's linkage. */
        g_autoptr(GPtrArray) match = profile_match(profile, matching, function->mangled,
                                                   function->checksum, SHARED_WITH_NONE);
        if (match->len)
            put_function(words, function, match);
    }
    PUT_WORDS(words, 0);
    return g_file_set_contents_full(path, words->data, words->len * sizeof(uint32_t),
                                    G_FILE_SET_CONTENTS_NONE, 0600, error);
}
