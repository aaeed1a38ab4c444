/* Chooses the source lines and instructions that a page carries: the heaviest, up to a limit. */
#include "base/search.h"
#include "page/parts.h"
#include "tables/archive.h"
#include "util/id_map.h"
#include "views/code/code_finder.h"

enum { MAX_INSTRUCTIONS = 100000, MAX_SOURCE_LINES = 50000 };
enum { LISTING, ADDRESS, TEXT, FUNCTION, FILE_NAME, LINE, INSTRUCTION_COLUMNS };

typedef struct Code {
    Payload *payload;
    const FrameStyle *style;
    GArray *instructions;
    GHashTable *first_rows; /* by listing; plus 1 */
    SourceFinder *sources;
    IdMap seen_lines;
    GArray *lines; /* file, line, text */
} Code;

static int compare_weights(const void *left, const void *right)
{
    return compare_u64((*(const Place *const *)right)->weight,
                       (*(const Place *const *)left)->weight);
}

static void add_lines_near(Code *code, const char *path, uint32_t line)
{
    if (!line || code->lines->len >= MAX_SOURCE_LINES)
        return;
    uint32_t file = payload_text(code->payload, path);
    uint64_t last = (uint64_t)line + SOURCE_CONTEXT_LINES;
    for (uint64_t at = line - MIN(line - 1, SOURCE_CONTEXT_LINES); at <= last; at++) {
        uint32_t *is_seen = id_map_slot(&code->seen_lines, at, file);
        const char *text = *is_seen ? NULL : source_finder_line(code->sources, path, at);
        *is_seen = true;
        if (text)
            g_array_append_vals(code->lines,
                                (uint64_t[]){file, at, payload_text(code->payload, text)}, 1);
    }
}

/* Returns the row of its first instruction, plus 1; or 0 if there is no room. */
static uint32_t add_listing(Code *code, const GArray *listing)
{
    uint32_t first = GPOINTER_TO_UINT(g_hash_table_lookup(code->first_rows, listing));
    if (first || code->instructions->len >= MAX_INSTRUCTIONS)
        return first;
    first = code->instructions->len + 1;
    g_hash_table_insert(code->first_rows, (void *)listing, GUINT_TO_POINTER(first));
    for (guint i = 0; i < listing->len; i++) {
        const Instruction *instruction = &g_array_index(listing, Instruction, i);
        const CodeLine *line = instruction_line(instruction, code->style);
        const uint64_t row[INSTRUCTION_COLUMNS] = {
            [LISTING] = first,
            [ADDRESS] = instruction->address,
            [TEXT] = payload_text(code->payload, instruction->text),
            [FUNCTION] = payload_text(code->payload, line->function),
            [FILE_NAME] = payload_text(code->payload, line->file),
            [LINE] = line->line,
        };
        g_array_append_vals(code->instructions, row, 1);
        add_lines_near(code, line->file, line->line);
    }
    return first;
}

/* Once the page is full, only a function that it already has is looked for. */
static void add_places(Code *code, const SearchPaths *paths, const GArray *places, uint32_t *rows)
{
    g_autoptr(CodeFinder) finder = code_finder_new(paths);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    for (guint i = 0; i < places->len; i++)
        g_ptr_array_add(ranked, &g_array_index(places, Place, i));
    g_ptr_array_sort(ranked, compare_weights);
    for (guint i = 0; i < ranked->len; i++) {
        const Place *place = ranked->pdata[i];
        add_lines_near(code, place->name.file, place->name.line);
        if (!place->weight)
            continue;
        if (code->instructions->len < MAX_INSTRUCTIONS)
            g_hash_table_add(listed, (void *)place->real_name.function);
        const GArray *listing = g_hash_table_contains(listed, place->real_name.function)
                                    ? code_finder_listing(finder, place)
                                    : NULL;
        uint32_t first = listing ? add_listing(code, listing) : 0;
        if (first)
            rows[place - &g_array_index(places, Place, 0)] =
                first + (uint32_t)(listing_find(listing, place->frame->offset) -
                                   &g_array_index(listing, Instruction, 0));
    }
}

static json_t *list_missing_files(const SourceFinder *sources)
{
    g_autoptr(Result) result = result_new(NULL, 0);
    source_finder_warn(sources, result);
    json_t *remarks = json_array();
    for (guint i = 0; i < result->warnings->len; i++)
        json_array_append_new(remarks, json_printable(result->warnings->pdata[i]));
    return remarks;
}

uint32_t *page_add_code(Payload *payload, const PageRequest *request, const GArray *places)
{
    g_autoptr(SourceFinder) sources = source_finder_new(request->query.recordings, &request->paths);
    g_autoptr(GArray) instructions = number_rows_new(INSTRUCTION_COLUMNS);
    g_autoptr(GArray) lines = number_rows_new(3);
    g_autoptr(GHashTable) first_rows = g_hash_table_new(NULL, NULL);
    Code code = {payload, &request->query.style, instructions, first_rows, sources, .lines = lines};
    uint32_t *rows = g_new0(uint32_t, places->len);
    if (!request->omits_code)
        add_places(&code, &request->paths, places, rows);
    id_map_clear(&code.seen_lines);

    json_t *remarks = list_missing_files(sources);
    if (request->omits_code)
        json_array_append_new(remarks, json_string("The page was written with --no-code."));
    if (instructions->len >= MAX_INSTRUCTIONS || lines->len >= MAX_SOURCE_LINES)
        json_array_append_new(remarks,
                              json_string("The page has the code of the heaviest functions "
                                          "alone; kymo report has the rest."));
    json_object_set_new(payload->document, "codeRemarks", remarks);
    json_object_set_new(payload->document, "instructions",
                        payload_pack_named(payload, instructions,
                                           (const char *[]){"listing", "address", "text", "fn",
                                                            "file", "line", NULL}));
    json_object_set_new(
        payload->document, "source",
        payload_pack_named(payload, lines, (const char *[]){"file", "line", "text", NULL}));
    return rows;
}
