/* Lays a result out in fields, fits them to the width, and prints them. */
#include "ui/text_table.h"

#include "ui/tree_guides.h"
#include "util/printable.h"
#include "util/units.h"
#include "views/core/cell_text.h"

#include <float.h>

enum {
    GAP = 2,
    BAR_CELLS = 10,
    MINOR_WIDTH = 18, /* what a minor name is narrowed to, before the main name is touched */
    COMFORTABLE_WIDTH = 32,
    LEGIBLE_WIDTH = 16,
    LEAST_WIDTH = 8,
    MAX_PADDED_WIDTH = 72, /* with no limit on the line, a longer name just overflows */
};

typedef enum ScreenColumnKind {
    FIELD_AMOUNT,
    FIELD_BAR,
    FIELD_MINOR,
    FIELD_NUMBER,
    FIELD_NAME
} ScreenColumnKind;

/* A column of the screen. One column of the result may give three: share, amount and bar. */
typedef struct ScreenColumn {
    ScreenColumnKind kind;
    GPtrArray *lines; /* the heading, then each row */
    size_t width;
    GPtrArray *guides; /* what goes before each row's name; or NULL */
} ScreenColumn;

static void clear_field(void *field)
{
    g_ptr_array_unref(((ScreenColumn *)field)->lines);
    g_clear_pointer(&((ScreenColumn *)field)->guides, g_ptr_array_unref);
}

static ScreenColumn *add_field(GArray *fields, ScreenColumnKind kind, const char *heading)
{
    ScreenColumn field = {kind, g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(field.lines, printable(heading));
    return &g_array_index(g_array_append_val(fields, field), ScreenColumn, fields->len - 1);
}

static double share_of(const Result *result, size_t row, size_t index)
{
    const ResultColumn *column = &result->columns[index];
    Cell cell = result_row(result, row)[index];
    uint64_t whole = column->whole ? column->whole : result->whole;
    if (column->look & LOOK_FRACTION)
        return cell.real;
    return whole ? (double)cell.integer / (double)whole : 0;
}

static void add_bars(GArray *fields, const Screen *screen, const Result *result, size_t index)
{
    size_t count = result_row_count(result);
    double full = result->stretches_bars ? DBL_MIN : 1;
    for (size_t row = 0; row < count; row++)
        full = MAX(full, share_of(result, row, index));
    GPtrArray *lines = add_field(fields, FIELD_BAR, "")->lines;
    for (size_t row = 0; row < count; row++)
        g_ptr_array_add(lines, screen_bar(screen, share_of(result, row, index) / full, BAR_CELLS));
}

static void add_numbers(GArray *fields, const Screen *screen, const Result *result, size_t index)
{
    const ResultColumn *column = &result->columns[index];
    size_t count = result_row_count(result);
    bool has_share = column->look & LOOK_SHARE;
    GPtrArray *lines = add_field(fields, FIELD_NUMBER, column->name)->lines;
    for (size_t row = 0; has_share && row < count; row++) {
        double share = share_of(result, row, index);
        bool is_blank = column->look & LOOK_SPARSE && share == 0;
        g_ptr_array_add(lines, g_strdup(is_blank ? "" : format_share(share).text));
    }
    if (has_share)
        lines =
            add_field(fields, column->look & LOOK_FIRM ? FIELD_NUMBER : FIELD_AMOUNT, "")->lines;
    for (size_t row = 0; row < count; row++)
        g_ptr_array_add(lines, cell_to_text(result, row, index));
    if (column->look & LOOK_BAR)
        add_bars(fields, screen, result, index);
}

static void add_names(GArray *fields, const Result *result, size_t index, GPtrArray *guides)
{
    const ResultColumn *column = &result->columns[index];
    ScreenColumn *field =
        add_field(fields, column->look & LOOK_MINOR ? FIELD_MINOR : FIELD_NAME, column->name);
    field->guides = guides;
    for (size_t row = 0; row < result_row_count(result); row++)
        g_ptr_array_add(field->lines, cell_to_text(result, row, index));
}

static const char *guide_of(const ScreenColumn *field, guint line)
{
    return field->guides && line ? field->guides->pdata[line - 1] : "";
}

/* Names are cut all together, so that they stay different. */
static void fit_names(const Screen *screen, ScreenColumn *field)
{
    g_autofree size_t *indents = g_new(size_t, field->lines->len);
    for (guint line = 0; line < field->lines->len; line++)
        indents[line] = text_width(guide_of(field, line));
    names_fit(field->lines, indents, field->width, screen_cut_mark(screen));
}

static GArray *make_fields(const Screen *screen, const Result *result)
{
    GArray *fields = g_array_new(false, false, sizeof(ScreenColumn));
    g_array_set_clear_func(fields, clear_field);
    g_autoptr(GPtrArray) guides = NULL;
    int section = result_column_with(result, LOOK_SECTION);
    for (int place = 0; place < 3; place++) {
        for (size_t i = 0; i < result->column_count; i++) {
            const ResultColumn *column = &result->columns[i];
            int own_place = column->type == CELL_TEXT ? 2 : !(column->look & LOOK_SHARE);
            if (column->look & LOOK_IN_PLACE)
                own_place = 0;
            if (own_place != place || column->look & LOOK_HIDDEN || (int)i == section)
                continue;
            if (column->look & LOOK_DEPTH) {
                guides = tree_guides(result, i, screen->has_unicode);
            } else if (column->type == CELL_TEXT) {
                add_names(fields, result, i, g_steal_pointer(&guides));
            } else {
                add_numbers(fields, screen, result, i);
            }
        }
    }
    for (guint i = 0; i < fields->len; i++) {
        ScreenColumn *field = &g_array_index(fields, ScreenColumn, i);
        for (guint line = 0; line < field->lines->len; line++) {
            size_t width =
                text_width(guide_of(field, line)) + text_width(field->lines->pdata[line]);
            field->width = MAX(field->width, width);
        }
    }
    return fields;
}

/* Narrows fields of one kind, from the right, until the line fits. A width of 0 drops a field. */
static void narrow(GArray *fields, size_t limit, ScreenColumnKind kind, size_t least,
                   bool spares_first)
{
    size_t line_width = 0;
    guint first = fields->len;
    for (guint i = fields->len; i-- > 0;) {
        const ScreenColumn *field = &g_array_index(fields, ScreenColumn, i);
        line_width += field->width ? field->width + GAP : 0;
        first = field->kind == kind ? i : first;
    }
    for (guint i = fields->len; i-- > first + spares_first && line_width > limit + GAP;) {
        ScreenColumn *field = &g_array_index(fields, ScreenColumn, i);
        if (field->kind != kind || field->width <= least)
            continue;
        size_t cut = least ? MIN(field->width - least, line_width - limit - GAP) : field->width;
        field->width -= cut;
        line_width -= least ? cut : cut + GAP;
    }
}

static void fit(GArray *fields, size_t limit)
{
    narrow(fields, limit, FIELD_MINOR, MINOR_WIDTH, false);
    narrow(fields, limit, FIELD_AMOUNT, 0, true);
    narrow(fields, limit, FIELD_NAME, COMFORTABLE_WIDTH, false);
    narrow(fields, limit, FIELD_MINOR, LEAST_WIDTH + 4, false);
    narrow(fields, limit, FIELD_AMOUNT, 0, false);
    narrow(fields, limit, FIELD_MINOR, 0, false);
    narrow(fields, limit, FIELD_BAR, 0, false);
    narrow(fields, limit, FIELD_NAME, LEGIBLE_WIDTH, false);
    narrow(fields, limit, FIELD_NUMBER, 0, true);
    narrow(fields, limit, FIELD_NAME, LEAST_WIDTH, false);
}

static void name_dropped_numbers(const Screen *screen, const GArray *fields)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < fields->len; i++) {
        const ScreenColumn *field = &g_array_index(fields, ScreenColumn, i);
        if (field->kind == FIELD_NUMBER && !field->width && *(char *)field->lines->pdata[0])
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   (const char *)field->lines->pdata[0]);
    }
    if (names->len)
        screen_paragraph(screen, STYLE_DIM, "No room for: ", names->str);
}

static void print_line(const Screen *screen, const GArray *fields, guint line)
{
    static const Style styles[] = {[FIELD_AMOUNT] = STYLE_DIM,
                                   [FIELD_BAR] = STYLE_BAR,
                                   [FIELD_MINOR] = STYLE_DIM,
                                   [FIELD_NUMBER] = STYLE_PLAIN,
                                   [FIELD_NAME] = STYLE_PLAIN};
    size_t owed_spaces = 0;
    for (guint i = 0; i < fields->len; i++) {
        const ScreenColumn *field = &g_array_index(fields, ScreenColumn, i);
        if (!field->width)
            continue;
        g_autofree char *whole =
            g_strconcat(guide_of(field, line), field->lines->pdata[line], NULL);
        g_autofree char *text = screen_fit(screen, whole, field->width);
        size_t padded_width = screen->width ? field->width : MIN(field->width, MAX_PADDED_WIDTH);
        size_t padding = padded_width - MIN(padded_width, text_width(text));
        bool is_number = field->kind == FIELD_NUMBER || field->kind == FIELD_AMOUNT;
        owed_spaces += is_number ? padding : 0;
        if (*text) {
            fprintf(screen->out, "%*s", (int)owed_spaces, "");
            screen_put(screen, line ? styles[field->kind] : STYLE_BOLD, text);
            owed_spaces = 0;
        }
        owed_spaces += GAP + (is_number ? 0 : padding);
    }
    fputc('\n', screen->out);
}

void text_table_print(const Screen *screen, const Result *result)
{
    g_autoptr(GArray) fields = make_fields(screen, result);
    if (screen->width)
        fit(fields, screen->width);
    for (guint i = 0; screen->width && i < fields->len; i++) {
        ScreenColumn *field = &g_array_index(fields, ScreenColumn, i);
        if (field->width && (field->kind == FIELD_NAME || field->kind == FIELD_MINOR))
            fit_names(screen, field);
    }
    print_line(screen, fields, 0);
    int section = result_column_with(result, LOOK_SECTION);
    const char *heading = NULL;
    for (guint row = 0; row < result_row_count(result); row++) {
        if (section >= 0 && g_strcmp0(heading, result_row(result, row)[section].text) != 0) {
            heading = result_row(result, row)[section].text;
            fputc('\n', screen->out);
            screen_line(screen, STYLE_BOLD, heading);
        }
        print_line(screen, fields, row + 1);
    }
    name_dropped_numbers(screen, fields);
}
