/* A flame graph as an SVG picture. It has no script, so it can stand in any document. */
#include "export/core/exporter.h"
#include "query/call_tree.h"
#include "query/scan/run_facts.h"
#include "util/name_fit.h"
#include "util/printable.h"
#include "util/units.h"

enum { WIDTH = 1200, MARGIN = 10, ROW_HEIGHT = 17, HEADING_HEIGHT = 40, MAX_DEPTH = 1000 };
#define LEAST_BOX_WIDTH 0.1
#define CHARACTER_WIDTH 7.3 /* of a monospace font at 12 pixels */

/* Tints of Okabe and Ito's colours, which the colour-blind can tell apart. */
static const char *const tints[] = {"#f2c266", "#8fcbf0", "#6fcbb0", "#e2b0cc",
                                    "#e8dc68", "#eb9f73", "#b4b8ea"};
#define NEUTRAL "#c3c8cf"

typedef struct Box {
    uint32_t node;
    int depth;
    uint64_t offset; /* the weight to its left */
} Box;

typedef struct Picture {
    FILE *out;
    const CallTree *tree;
    const char *unit;
    double scale; /* pixels for each unit of weight */
    int bottom;
    GHashTable *colours; /* by image */
} Picture;

static GArray *lay_out(const CallTree *tree, double scale, bool *is_cut)
{
    GArray *boxes = g_array_append_vals(g_array_new(false, false, sizeof(Box)), &(Box){0}, 1);
    for (guint i = 0; i < boxes->len; i++) {
        Box box = g_array_index(boxes, Box, i);
        box.depth++;
        for (box.node = tree->nodes[box.node].first_child;
             box.node && (double)tree->nodes[box.node].total * scale >= LEAST_BOX_WIDTH;
             box.node = tree->nodes[box.node].next_sibling) {
            *is_cut |= box.depth > MAX_DEPTH;
            if (box.depth <= MAX_DEPTH)
                g_array_append_val(boxes, box);
            box.offset += tree->nodes[box.node].total;
        }
    }
    return boxes;
}

/* Returns as much as fits in `room` pixels, escaped. Free it with g_free. */
static char *markup_of(const char *text, double room)
{
    g_autofree char *safe = printable(text);
    g_autoptr(GString) shown = g_string_new(NULL);
    double used = 0;
    gsize cut = 0;
    for (const char *at = safe; *at && used <= room; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        /* XML has no way to write these two. */
        g_string_append_unichar(shown, (character | 1) == 0xffff ? 0xfffd : character);
        used += CHARACTER_WIDTH * (1 + g_unichar_iswide(character));
        cut = used + CHARACTER_WIDTH <= room ? shown->len : cut;
    }
    if (used > room)
        g_string_append(g_string_truncate(shown, cut > 1 ? cut : 0), cut > 1 ? "…" : "");
    return g_markup_escape_text(shown->str, -1);
}

static const char *colour_of(const Picture *picture, const char *image)
{
    guint count = g_hash_table_size(picture->colours);
    if (*image && !g_hash_table_contains(picture->colours, image))
        g_hash_table_insert(picture->colours, (void *)image,
                            (void *)tints[count % G_N_ELEMENTS(tints)]);
    return *image ? g_hash_table_lookup(picture->colours, image) : NEUTRAL;
}

static void print_box(const Picture *picture, Box box)
{
    const CallTree *tree = picture->tree;
    const CallNode *node = &tree->nodes[box.node];
    const Function *function =
        box.node ? function_set_get(tree->functions, node->function) : &(Function){"all", ""};
    double x = MARGIN + (double)box.offset * picture->scale;
    double width = (double)node->total * picture->scale;
    int y = picture->bottom - (box.depth + 1) * ROW_HEIGHT;
    g_autofree char *name = markup_of(function->name, G_MAXDOUBLE);
    g_autofree char *safe = printable(function->name);
    g_autofree char *brief = name_fit(safe, (size_t)(MAX(width - 6, 0) / CHARACTER_WIDTH), "…");
    g_autofree char *label = markup_of(text_width(brief) > 2 ? brief : safe, width - 6);
    fprintf(picture->out,
            "<g><title>%s (%s, %s)</title>"
            "<rect x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" fill=\"%s\"/>",
            name, format_amount((double)node->total, picture->unit).text,
            format_share((double)node->total / (double)tree->nodes[0].total).text, x, y,
            width - MIN(width / 3, 0.7), ROW_HEIGHT - 1, colour_of(picture, function->image));
    if (*label)
        fprintf(picture->out, "<text x=\"%.2f\" y=\"%d\">%s</text>", x + 3, y + 12, label);
    fputs("</g>\n", picture->out);
}

static char *heading_of(const Query *query, uint64_t whole, bool is_cut)
{
    Recording *first = query->recordings->pdata[0];
    const char *command = recording_setting(first, "command");
    g_autofree char *count = g_strdup_printf("%u recordings", query->recordings->len);
    g_autofree char *cut = g_strdup_printf(" (the first %d levels)", MAX_DEPTH);
    const char *subject = command ? command : first->path;
    g_autofree char *text = g_strdup_printf("%s%s: %s in %s", query->metric->doc, is_cut ? cut : "",
                                            format_amount((double)whole, query->metric->unit).text,
                                            query->recordings->len > 1 ? count : subject);
    return markup_of(text, WIDTH - 2 * MARGIN);
}

bool export_svg(const Query *query, FILE *out, GError **error)
{
    g_autoptr(CallTree) tree = call_tree_build_by_program(query);
    if (!query_succeeded(query, error))
        return false;
    uint64_t whole = tree->nodes[0].total;
    double scale = whole ? (WIDTH - 2 * MARGIN) / (double)whole : 0;
    bool is_cut = false;
    g_autoptr(GArray) boxes = lay_out(tree, scale, &is_cut);
    int bottom =
        HEADING_HEIGHT + (g_array_index(boxes, Box, boxes->len - 1).depth + 1) * ROW_HEIGHT;
    g_autofree char *heading = heading_of(query, whole, is_cut);
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" font-family=\"monospace\" font-size=\"12\" fill=\"#14181d\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
            "<text x=\"%d\" y=\"22\" font-weight=\"bold\">%s</text>\n",
            WIDTH, bottom + MARGIN, WIDTH, bottom + MARGIN, MARGIN, heading);
    g_autoptr(GHashTable) colours = g_hash_table_new(g_str_hash, g_str_equal);
    Picture picture = {out, tree, query->metric->unit, scale, bottom, colours};
    for (guint i = 0; whole && i < boxes->len; i++)
        print_box(&picture, g_array_index(boxes, Box, i));
    if (!whole)
        fprintf(out, "<text x=\"%d\" y=\"%d\">There are no events to draw.</text>\n", MARGIN,
                bottom);
    fputs("</svg>\n", out);
    return true;
}
