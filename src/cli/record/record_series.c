/* Parses tags, checks --rotate and --last, and tells of each file. */
#include "cli/record/record_series.h"

#include "util/failure.h"
#include "util/printable.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum { MAX_TAGS = 64, MAX_TAG_BYTES = 1024, DEFAULT_WINDOW_MIB = 256 };

bool parse_tag(const Option *option, const char *text, GError **error)
{
    const GPtrArray *tags = *(GPtrArray **)option->target;
    if (!g_regex_match_simple("^[A-Za-z0-9_.-]+=.", text, G_REGEX_RAW | G_REGEX_DOTALL, 0))
        return fail_as(error, FAILURE_MISUSE,
                       "--tag takes KEY=VALUE, such as service=api, with a KEY of letters, digits "
                       "and _.- alone; not '%s'",
                       text);
    if (strlen(text) > MAX_TAG_BYTES || (tags && tags->len == MAX_TAGS))
        return fail_as(error, FAILURE_MISUSE, "there may be %d tags, each of up to %d bytes",
                       MAX_TAGS, MAX_TAG_BYTES);
    return parse_texts(option, text, error);
}

bool record_series_check(RecordOptions *options, GError **error)
{
    const char *problem = NULL;
    if (options->rotate_ns && options->last_ns)
        problem = "give either --rotate or --last, not both";
    else if (options->keep_count && !options->rotate_ns && !options->last_ns)
        problem = "--keep needs --rotate or --last, as there is otherwise only one file";
    else if (options->last_bytes && !options->last_ns)
        problem = "--last-size needs --last";
    else if (options->dump_signal && !options->last_ns)
        problem = "--dump-signal needs --last";
    if (options->last_ns && !options->dump_signal)
        options->dump_signal = SIGUSR2;
    if (!problem && options->dump_signal && options->dump_signal == options->toggle_signal)
        problem = "one signal cannot both pause and dump; give --dump-signal or --toggle-signal "
                  "another, such as USR1";
    if (!options->last_bytes)
        options->last_bytes = (uint64_t)DEFAULT_WINDOW_MIB << 20;
    options->rank = rank_from_environment();
    return !problem || fail_as(error, FAILURE_MISUSE, "%s", problem);
}

/* While the program runs, a full pipe must not hold up the recorder. */
static bool can_print_now(void)
{
    return poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, 0) == 1;
}

void print_diversion(const char *line)
{
    g_autofree char *text = printable(line);
    if (can_print_now())
        fprintf(stderr, "kymo: %s\n", text);
}

void print_file_news(const RecordOptions *options, const FileNews *news)
{
    if (!news->is_last && !can_print_now())
        return;
    g_autofree char *text = printable(news->problem ? news->problem : news->path);
    g_autofree char *glob = printable(news->glob);
    if (news->problem)
        fprintf(stderr, "kymo: %s\n", text);
    else if (news->is_last && !options->rank.index)
        fprintf(stderr, "kymo: wrote %s. Next: kymo report %s\n", text, glob);
    else
        fprintf(stderr, "kymo: wrote %s\n", text);
}
