/* The instructions view, the heaviest first; and disasm, whole functions with their source. */
#include "base/search.h"
#include "views/code/code_finder.h"
#include "views/core/view.h"

/* A real function, and the places in it. */
typedef struct Body {
    uint64_t weight;
    const GArray *listing; /* or NULL */
    GPtrArray *places;
} Body;

/* Leaves only the places in the function that was asked for, inlined or real. */
static GArray *chosen_places(const ViewRequest *request, Result *result, GError **error)
{
    g_autoptr(GArray) places = query_places(&request->query, &result->whole);
    if (!request->functions)
        return g_steal_pointer(&places);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    guint kept = 0;
    for (guint i = 0; i < places->len; i++) {
        Place place = g_array_index(places, Place, i);
        g_ptr_array_add(known, (void *)place.name.function);
        g_ptr_array_add(known, (void *)place.real_name.function);
        if (view_wants_function(request, &place.name) ||
            view_wants_function(request, &place.real_name))
            g_array_index(places, Place, kept++) = place;
    }
    if (!kept && places->len && !request->is_one_of_many)
        return view_fail_function(request->functions->pdata[0], "self weight", known, error);
    return g_array_set_size(g_steal_pointer(&places), kept);
}

static Result *build_instructions(const ViewRequest *request, GError **error)
{
    const ResultColumn columns[] = {
        {"address", CELL_INTEGER, .look = LOOK_HEX | LOOK_SPARSE},
        {"instruction", CELL_TEXT},
        {"function", CELL_TEXT},
        {"image", CELL_TEXT, .look = LOOK_MINOR},
        {"file", CELL_TEXT, .look = LOOK_HIDDEN},
        {"line", CELL_INTEGER, .look = LOOK_SPARSE},
        {"self", CELL_INTEGER, request->query.metric->unit, LOOK_SHARE | LOOK_BAR},
    };
    g_autoptr(Result) result = result_new(WITH_COUNT(columns));
    g_autoptr(GArray) places = chosen_places(request, result, error);
    if (!places)
        return NULL;
    g_autoptr(CodeFinder) code = code_finder_new(&request->paths);
    for (guint i = 0; i < places->len; i++) {
        const Place *place = &g_array_index(places, Place, i);
        bool will_be_cut = request->max_rows && i >= request->max_rows && !request->sorts_by_name;
        const GArray *listing = will_be_cut ? NULL : code_finder_listing(code, place);
        uint64_t address = place->has_address ? place->frame->offset : 0;
        const Instruction *hit = listing ? listing_find(listing, address) : NULL;
        result_add_row(result, (Cell[]){cell_count(hit ? hit->address : address),
                                        cell_text(hit ? hit->text : place_no_instruction(place)),
                                        cell_text(place->name.function),
                                        cell_text(place->name.image), cell_text(place->name.file),
                                        cell_count(place->name.line), cell_count(place->weight)});
    }
    return g_steal_pointer(&result);
}

static void free_body(void *pointer)
{
    g_ptr_array_unref(((Body *)pointer)->places);
    g_free(pointer);
}

static int compare_bodies(const void *left, const void *right)
{
    return compare_u64((*(Body *const *)right)->weight, (*(Body *const *)left)->weight);
}

/* One name may have several bodies: clones, and cold parts. Without `code`, they are not told apart. */
static GPtrArray *split_bodies(const GPtrArray *places, CodeFinder *code)
{
    GPtrArray *bodies = g_ptr_array_new_with_free_func(free_body);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < places->len; i++) {
        const Place *place = places->pdata[i];
        const GArray *listing = code ? code_finder_listing(code, place) : NULL;
        g_autofree char *key = g_strdup_printf("%p %s/%s", (const void *)listing,
                                               place->name.image_path, place->real_name.function);
        Body *body = g_hash_table_lookup(by_key, key);
        if (!body) {
            body = g_memdup2(&(Body){0, listing, g_ptr_array_new()}, sizeof *body);
            g_hash_table_insert(by_key, g_steal_pointer(&key), body);
            g_ptr_array_add(bodies, body);
        }
        body->weight += place->weight;
        g_ptr_array_add(body->places, (void *)place);
    }
    g_ptr_array_sort(bodies, compare_bodies);
    return bodies;
}

static void add_line(Result *result, const Place *place, const char *kind, const Instruction *code,
                     const CodeLine *line, uint64_t weight)
{
    result_add_row(result,
                   (Cell[]){cell_text(place->real_name.function), cell_text(place->name.image),
                            cell_text(kind), cell_count(code->address), cell_text(line->file),
                            cell_count(line->line), cell_count(weight),
                            cell_count(view_is_hot(result, weight)), cell_text(code->text)});
}

static void add_body(const ViewRequest *request, Result *result, SourceFinder *sources,
                     const Body *body)
{
    const Place *first = body->places->pdata[0];
    const GArray *listing = body->listing;
    if (!listing) {
        add_line(result, first, "instruction", &(Instruction){.text = place_no_instruction(first)},
                 &(CodeLine){"", ""}, body->weight);
        return;
    }
    const Instruction *code = (const Instruction *)(void *)listing->data;
    g_autofree uint64_t *weights = g_new0(uint64_t, listing->len);
    for (guint i = 0; i < body->places->len; i++) {
        const Place *place = body->places->pdata[i];
        weights[listing_find(listing, place->frame->offset) - code] += place->weight;
    }
    const CodeLine *last = &(CodeLine){"", ""};
    for (guint i = 0; i < listing->len; i++) {
        const CodeLine *line = instruction_line(&code[i], &request->query.style);
        if (line->line && (line->line != last->line || !g_str_equal(line->file, last->file))) {
            const char *source = source_finder_line(sources, line->file, line->line);
            g_autofree char *text =
                g_strdup_printf("; %s:%u%s%s", path_tail(line->file), line->line,
                                source ? "  " : "", source ? source + strspn(source, " ") : "");
            add_line(result, first, "source", &(Instruction){.text = text}, line, 0);
        }
        add_line(result, first, "instruction", &code[i], line, weights[i]);
        last = line;
    }
}

static Result *build_disasm(const ViewRequest *request, GError **error)
{
    const ResultColumn columns[] = {
        {"function", CELL_TEXT, .look = LOOK_SECTION},
        {"image", CELL_TEXT, .look = LOOK_HIDDEN},
        {"kind", CELL_TEXT, .look = LOOK_HIDDEN},
        {"address", CELL_INTEGER, .look = LOOK_HEX | LOOK_SPARSE},
        {"file", CELL_TEXT, .look = LOOK_HIDDEN},
        {"line", CELL_INTEGER, .look = LOOK_HIDDEN},
        {"self", CELL_INTEGER, request->query.metric->unit, LOOK_SHARE | LOOK_SPARSE},
        {"hot", CELL_BOOL, "", LOOK_SPARSE | LOOK_IN_PLACE},
        {"text", CELL_TEXT},
    };
    g_autoptr(Result) result = result_new(WITH_COUNT(columns));
    g_autoptr(GArray) places = chosen_places(request, result, error);
    if (!places)
        return NULL;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < places->len; i++)
        g_ptr_array_add(all, &g_array_index(places, Place, i));
    g_autoptr(CodeFinder) code = code_finder_new(&request->paths);
    g_autoptr(SourceFinder) sources = source_finder_new(request->query.recordings, &request->paths);
    g_autoptr(GPtrArray) functions = split_bodies(all, NULL);
    bool has_pruned = false;
    for (guint i = 0; i < functions->len; i++) {
        const Body *function = functions->pdata[i];
        if (!request->functions && view_prunes(request, result, function->weight, &has_pruned))
            break;
        g_autoptr(GPtrArray) bodies = split_bodies(function->places, code);
        for (guint j = 0; j < bodies->len; j++)
            add_body(request, result, sources, bodies->pdata[j]);
    }
    source_finder_warn(sources, result);
    return g_steal_pointer(&result);
}

const View instructions_view = {
    .name = "instructions",
    .doc = "the heaviest instructions",
    .build = build_instructions,
    .options = TAKES_FUNCTION,
    .roles = BUILT_INTO_PAGE,
};

const View disasm_view = {
    .name = "disasm",
    .doc = "functions' instructions, with their source between them",
    .build = build_disasm,
    .is_tree = true,
    .options = TAKES_FUNCTION,
    .roles = BUILT_INTO_PAGE,
};
