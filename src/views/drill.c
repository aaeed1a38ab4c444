/* The drill view: a metric's own weight by image, unit, file, function, line and instruction. */
#include "base/search.h"
#include "views/code_finder.h"
#include "views/drill_path.h"
#include "views/units.h"
#include "views/view.h"

#include <inttypes.h>

typedef struct Drill {
    const ViewRequest *request;
    Result *result;
    SourceFinder *sources;
    CodeFinder *code;
    GStringChunk *text;
} Drill;

/* What becomes a row. */
typedef struct Item {
    uint64_t weight;
    const char *name;
    uint64_t order;       /* of a line or an instruction */
    const Entry *entries; /* NULL if nothing is below it */
    size_t count;
} Item;

/* Some entries that agree in their names above `level`. */
typedef struct Branch {
    const Entry *entries;
    size_t count;
    Level level;
    uint64_t weight;
} Branch;

static int compare_names(const void *left_pointer, const void *right_pointer)
{
    const Item *left = left_pointer;
    const Item *right = right_pointer;
    int order = compare_u64(left->order, right->order);
    return order ? order : strcmp(left->name, right->name);
}

static int compare_weights(const void *left, const void *right)
{
    int order = compare_u64(((const Item *)right)->weight, ((const Item *)left)->weight);
    return order ? order : compare_names(left, right);
}

/* A name keeps its folder only if another of the level ends in the same way. */
static void shorten_names(GArray *items, Level level)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < items->len; i++) {
        const char *tail = drill_short_name(level, g_array_index(items, Item, i).name);
        if (!g_hash_table_add(seen, (void *)tail))
            g_hash_table_add(shared, (void *)tail);
    }
    for (guint i = 0; i < items->len; i++) {
        Item *item = &g_array_index(items, Item, i);
        if (!g_hash_table_contains(shared, drill_short_name(level, item->name)))
            item->name = drill_short_name(level, item->name);
    }
}

static void list_names(Branch branch, GArray *items)
{
    for (size_t first = 0; first < branch.count;) {
        const Entry *entries = branch.entries + first;
        Item item = {0, entries->names[branch.level],
                     branch.level == LEVEL_LINE ? entries->place->name.line : 0, entries,
                     drill_run_length(entries, branch.count - first, branch.level)};
        for (size_t i = 0; i < item.count; i++)
            item.weight += entries[i].place->weight;
        g_array_append_val(items, item);
        first += item.count;
    }
    shorten_names(items, branch.level);
}

/* `positions` has the index of each item, plus 1, by its name. */
static void add_instruction(Drill *drill, GArray *items, GHashTable *positions, uint64_t address,
                            const char *text, uint64_t weight)
{
    g_autofree char *made =
        address ? g_strdup_printf("0x%" PRIx64 "%s%s", address, *text ? "  " : "", text)
                : g_strdup(NAME_UNKNOWN);
    char *name = g_string_chunk_insert_const(drill->text, made);
    guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, name));
    if (!position) {
        position = g_array_append_vals(items, &(Item){0, name, address}, 1)->len;
        g_hash_table_insert(positions, name, GUINT_TO_POINTER(position));
    }
    g_array_index(items, Item, position - 1).weight += weight;
}

/* A sample lands just after a slow instruction, so those of the line that have none are listed too. */
static void list_instructions(Drill *drill, Branch branch, GArray *items)
{
    const FrameStyle *style = &drill->request->query.style;
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < branch.count; i++) {
        const Place *place = branch.entries[i].place;
        const GArray *listing = code_finder_listing(drill->code, place);
        uint64_t address = place->has_address ? place->frame->offset : 0;
        const Instruction *hit = listing ? listing_find(listing, address) : NULL;
        add_instruction(drill, items, positions, hit ? hit->address : address, hit ? hit->text : "",
                        place->weight);
        if (!hit || !g_hash_table_add(listed, (void *)listing))
            continue;
        const CodeLine *own = instruction_line(hit, style);
        for (guint j = 0; j < listing->len; j++) {
            const Instruction *other = &g_array_index(listing, Instruction, j);
            const CodeLine *line = instruction_line(other, style);
            if (line->line == own->line && g_str_equal(line->file, own->file) &&
                g_str_equal(line->function, own->function))
                add_instruction(drill, items, positions, other->address, other->text, 0);
        }
    }
}

static void gather(Drill *drill, GArray *items, uint64_t parent_weight)
{
    double cutoff = drill->request->gather_share * (double)parent_weight;
    Item rest = {0};
    for (guint i = 0; i < items->len; i++)
        rest.count += (double)g_array_index(items, Item, i).weight < cutoff;
    if (rest.count < 2)
        return;
    guint kept = 0;
    for (guint i = 0; i < items->len; i++) {
        Item item = g_array_index(items, Item, i);
        if ((double)item.weight < cutoff)
            rest.weight += item.weight;
        else
            g_array_index(items, Item, kept++) = item;
    }
    g_autofree char *name = g_strdup_printf("[%zu others]", rest.count);
    rest.name = g_string_chunk_insert_const(drill->text, name);
    g_array_append_val(g_array_set_size(items, kept), rest);
}

static void extend(GString *path, const char *name)
{
    g_string_append_printf(path, "%s%s", path->len ? "/" : "", name);
}

static void skip_single_rows(Branch *branch, GString *path)
{
    for (; branch->count && branch->level < LEVEL_INSTRUCTION &&
           drill_run_length(branch->entries, branch->count, branch->level) == branch->count;
         branch->level++) {
        const char *name = branch->entries->names[branch->level];
        if (!g_str_equal(name, NAME_UNKNOWN))
            extend(path, drill_short_name(branch->level, name));
    }
}

static const char *source_of(Drill *drill, const Entry *entry)
{
    const char *text =
        source_finder_line(drill->sources, entry->place->name.file, entry->place->name.line);
    return text ? text + strspn(text, " ") : "";
}

static double fraction(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static void add_rows(Drill *drill, Branch branch, int depth, GString *path)
{
    const ViewRequest *request = drill->request;
    bool lacks_line_row = !depth || branch.level < LEVEL_INSTRUCTION;
    skip_single_rows(&branch, path);
    bool is_last = branch.level == LEVEL_INSTRUCTION;
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(Item));
    if (is_last)
        list_instructions(drill, branch, items);
    else
        list_names(branch, items);
    if (depth && is_last && items->len == 1 && !g_array_index(items, Item, 0).order)
        return;
    g_array_sort(items, is_last || request->sorts_by_name ? compare_names : compare_weights);
    gather(drill, items, branch.weight);
    gsize path_length = path->len;
    for (guint i = 0; i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        if (item->entries)
            extend(path, item->name);
        const Entry *quoted = branch.level == LEVEL_LINE        ? item->entries
                              : is_last && lacks_line_row && !i ? branch.entries
                                                                : NULL;
        result_add_row(drill->result, (Cell[]){{.integer = depth},
                                               cell_text(level_names[branch.level]),
                                               cell_text(item->name),
                                               cell_count(item->weight),
                                               {.real = fraction(item->weight, branch.weight)},
                                               cell_text(quoted ? source_of(drill, quoted) : ""),
                                               cell_text(path->str)});
        if (item->entries && depth + 1 != request->depth)
            add_rows(drill, (Branch){item->entries, item->count, branch.level + 1, item->weight},
                     depth + 1, path);
        g_string_truncate(path, path_length);
    }
}

static void describe(const Drill *drill, Branch top, const char *trail)
{
    Result *result = drill->result;
    const Query *query = &drill->request->query;
    g_autoptr(GString) path = g_string_new(trail);
    skip_single_rows(&top, path);
    g_autofree char *title = view_title(query, result->whole);
    result->title =
        path->len
            ? g_strdup_printf("%s, %s of it at %s", title,
                              format_share(fraction(top.weight, result->whole)).text, path->str)
            : g_steal_pointer(&title);
    if (top.level < LEVEL_INSTRUCTION)
        result_add_note(result, "Go into a row with --at '%s%sNAME', or show more with --depth.",
                        path->str, path->len ? "/" : "");
}

Result *build_drill_view(const ViewRequest *request, GError **error)
{
    const Query *query = &request->query;
    const ResultColumn columns[] = {
        {"depth", CELL_INTEGER, .look = LOOK_DEPTH},
        {"level", CELL_TEXT, .look = LOOK_HIDDEN},
        {"name", CELL_TEXT},
        {"self", CELL_INTEGER, query->metric->unit, LOOK_SHARE | LOOK_BAR},
        {"of_parent", CELL_REAL, "", LOOK_FRACTION | LOOK_BAR},
        {"source", CELL_TEXT, .look = LOOK_MINOR},
        {"path", CELL_TEXT, .look = LOOK_HIDDEN},
    };
    g_autoptr(Result) result = result_new(WITH_COUNT(columns));
    g_autoptr(SourceFinder) sources = source_finder_new(query->recordings, &request->paths);
    g_autoptr(CodeFinder) code = code_finder_new(&request->paths);
    g_autoptr(GArray) places = query_places(query, &result->whole);
    if (request->lists_unhit)
        code_finder_add_unhit(code, &query->style, places);
    g_autoptr(GArray) entries = drill_entries(places, result->text);
    g_autoptr(GString) path = g_string_new(NULL);
    Branch top = {0};
    bool may_lack_path = request->is_one_of_many || !places->len;
    if (request->at &&
        !drill_follow(entries, request->at, &top.level, path, may_lack_path ? NULL : error))
        return may_lack_path ? g_steal_pointer(&result) : NULL;
    top.entries = (const Entry *)(void *)entries->data;
    top.count = entries->len;
    for (size_t i = 0; i < top.count; i++)
        top.weight += top.entries[i].place->weight;
    Drill drill = {request, result, sources, code, result->text};
    describe(&drill, top, path->str);
    add_rows(&drill, top, 0, path);
    source_finder_warn(sources, result);
    return g_steal_pointer(&result);
}
