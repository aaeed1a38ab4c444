/* Changes of the question: its metric, file, filter and time. And marks. */
#include "query/recorded_metrics.h"
#include "query/scan/run_facts.h"
#include "tables/events.h"
#include "ui/browse/browser.h"
#include "util/failure.h"
#include "util/units.h"

enum { MAX_PROGRAM_MARKS = 1000 };

static GArray *new_choices(void)
{
    return g_array_new(false, false, sizeof(Choice));
}

static void add_choice(GArray *choices, const char *name, const char *doc, const void *value)
{
    g_array_append_vals(choices, &(Choice){name, doc ? doc : "", value}, 1);
}

static void print_failure(const Screen *screen, const void *context)
{
    const GError *failure = context;
    if (failure->code == FAILURE_EXPRESSION)
        fputs(failure->message, screen->out);
    else
        screen_paragraph(screen, STYLE_PLAIN, "", failure->message);
}

void show_failure(const GError *failure)
{
    dialog_page("That did not work", print_failure, failure);
}

static bool ask(Browser *browser, Question question)
{
    g_autoptr(GError) failure = NULL;
    draw_busy();
    if (!browser_ask(browser, question, &failure))
        show_failure(failure);
    browser_refresh(browser);
    return !failure;
}

void choose_metric(Browser *browser)
{
    Question question = browser->question;
    const GPtrArray *recordings = browser->request.query.recordings;
    g_autoptr(GArray) choices = new_choices();
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    guint first = 0;
    for (guint i = 0; i < recordings->len; i++) {
        const GPtrArray *metrics = recording_metrics(recordings->pdata[i]);
        for (guint j = 0; j < metrics->len; j++) {
            const Metric *metric = metrics->pdata[j];
            if (!g_hash_table_add(listed, (void *)metric->name))
                continue;
            first = g_str_equal(metric->name, question.metric->name) ? choices->len : first;
            add_choice(choices, metric->name, metric->doc, metric);
        }
    }
    int index = dialog_choose("Metric", choices, first);
    if (index < 0)
        return;
    question.metric = g_array_index(choices, Choice, index).value;
    ask(browser, question);
}

void choose_file(Browser *browser)
{
    Question question = browser->question;
    GPtrArray *recordings = browser->given->view.query.recordings;
    g_autoptr(GArray) choices = new_choices();
    add_choice(choices, "all", "their sum", NULL);
    guint first = 0;
    for (guint i = 0; i < recordings->len; i++) {
        Recording *recording = recordings->pdata[i];
        first = recording == question.only ? choices->len : first;
        add_choice(choices, recording->origin, recording_setting(recording, "command"), recording);
    }
    int index = dialog_choose("File", choices, first);
    if (index < 0)
        return;
    question.only = index ? recordings->pdata[index - 1] : NULL;
    ask(browser, question);
}

void choose_filter(Browser *browser)
{
    Question question = browser->question;
    g_autofree char *text = g_strdup(question.where);
    /* A filter that is refused comes back to be mended. */
    do {
        g_autofree char *earlier = text;
        text = dialog_prompt("where: ", earlier, browser_draw, browser);
        question.where = text;
    } while (text && !ask(browser, question));
}

void toggle_mark(Browser *browser)
{
    Topic *topic = browser_spot(browser)->selected;
    if (!topic)
        return;
    if (g_ptr_array_remove(browser->marks, g_hash_table_lookup(browser->marked, topic))) {
        browser_say(browser, "Took the mark off %s", topic->name);
        return;
    }
    Mark mark = {browser->panel, topic_path(topic), g_strdup(topic->name),
                 g_strdup_printf("%s, under %s", panel_names[browser->panel],
                                 topic->parent ? topic->parent->name : "nothing")};
    g_ptr_array_add(browser->marks, g_memdup2(&mark, sizeof mark));
    browser_say(browser, "Marked %s; ' lists the marks", topic->name);
}

static void go_to_mark(Browser *browser, const Mark *mark)
{
    browser_show_panel(browser, mark->panel);
    bool is_reached;
    Topic *topic = outline_follow(browser_spot(browser)->outline, mark->path, &is_reached);
    if (!is_reached)
        browser_say(browser, "%s has no weight under this metric and filter", mark->name);
    browser_reveal(browser, topic);
}

static void add_stretch(Browser *browser, GArray *choices, const char *name, uint64_t start,
                        uint64_t end)
{
    g_autofree char *doc = g_strdup_printf("only the %s from this mark of the program's, at %s",
                                           format_amount((double)(end - start), "ns").text,
                                           format_amount((double)start, "ns").text);
    g_autofree char *range =
        g_strdup_printf("%" G_GUINT64_FORMAT "ns..%" G_GUINT64_FORMAT "ns", start, end);
    if (end > start)
        add_choice(choices, name, g_string_chunk_insert_const(browser->text, doc),
                   g_string_chunk_insert_const(browser->text, range));
}

/* Each of the program's own marks stands for the time up to the next. */
static void add_program_marks(Browser *browser, GArray *choices, Recording *recording)
{
    const char *name = NULL;
    uint64_t start = 0;
    g_autoptr(Scan) scan = scan_open(recording, &marks_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        uint64_t time =
            row[EVENT_TIME_COLUMN] - MIN(row[EVENT_TIME_COLUMN], recording_start(recording));
        if (name)
            add_stretch(browser, choices, name, start, time);
        if (choices->len >= browser->marks->len + MAX_PROGRAM_MARKS)
            return;
        name = recording_string(recording, row[MARK_NAME]);
        start = time;
    }
    if (name)
        add_stretch(browser, choices, name, start,
                    recording->end_time - recording_start(recording) + 1);
}

void choose_mark(Browser *browser)
{
    Question question = browser->question;
    g_autoptr(GArray) choices = new_choices();
    for (guint i = 0; i < browser->marks->len; i++) {
        const Mark *mark = browser->marks->pdata[i];
        add_choice(choices, mark->name, mark->place, mark);
    }
    if (*question.range)
        add_choice(choices, "the whole run", "all of its time again", "");
    const GPtrArray *recordings = browser->request.query.recordings;
    for (guint i = 0; i < recordings->len; i++)
        add_program_marks(browser, choices, recordings->pdata[i]);
    if (!choices->len) {
        browser_say(browser, "There are no marks; m marks the selected row");
        return;
    }
    int index = dialog_choose("Marks", choices, 0);
    if (index < 0)
        return;
    const void *value = g_array_index(choices, Choice, index).value;
    if ((guint)index < browser->marks->len) {
        go_to_mark(browser, value);
        return;
    }
    question.range = value;
    ask(browser, question);
}
