/* Folded stacks: "root;...;leaf WEIGHT", a line for each. */
#include "base/clock.h"
#include "format/notes.h"
#include "import/import.h"
#include "util/failure.h"
#include "util/id_map.h"

#include <inttypes.h>
#include <math.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"

/* No real profile has less CPU time than this, so smaller numbers are likely counts of samples. */
#define LEAST_LIKELY_NS (10 * NS_PER_MS)

enum { MAX_LINE_BYTES = 64 << 20 };

typedef struct Folded {
    Import *import;
    TableWriter *rows;
    IdMap frames; /* by the id of the name */
    size_t line_number;
    uint64_t total;
    size_t stack_count;
    size_t pair_count; /* lines that end in two numbers */
    bool has_rounded;
} Folded;

/* Cuts the last word off the line if it is a number, and returns that word; or else NULL. */
static const char *cut_number(char *line)
{
    char *word = line + strlen(line);
    while (word > line && !strchr(BLANKS, word[-1]))
        word--;
    char *end;
    g_ascii_strtod(word, &end);
    if (word == line || *end || !strpbrk(word, G_CSET_DIGITS) ||
        word[strspn(word, G_CSET_DIGITS ".eE+-")])
        return NULL;
    word[-1] = '\0';
    g_strchomp(line);
    return word;
}

static bool read_weight(Folded *folded, const char *word, uint64_t *weight)
{
    int rate_hz = folded->import->options->rate_hz;
    if (!rate_hz && g_ascii_string_to_unsigned(word, 10, 0, INT64_MAX, weight, NULL))
        return true;
    double real = g_ascii_strtod(word, NULL) * (rate_hz ? (double)NS_PER_SECOND / rate_hz : 1);
    if (!(real >= 0 && real < 0x1p63))
        return false;
    *weight = (uint64_t)round(real);
    folded->has_rounded |= !rate_hz && round(real) != real;
    return true;
}

static uint32_t intern_stack(Folded *folded, char *names)
{
    Import *import = folded->import;
    uint32_t stack = 0;
    for (size_t depth = 0; names; depth++) {
        if (depth > MAX_STACK_DEPTH)
            return 0;
        const char *name = strsep(&names, ";");
        name = *name ? name : NAME_UNKNOWN;
        uint32_t *frame = id_map_slot(&folded->frames, writer_string(import->writer, name), 0);
        *frame = *frame ? *frame : import_named_frame(import, name);
        stack = stack_writer_push(import->stacks, stack, *frame);
    }
    return stack;
}

/* Returns NULL, or else what is wrong with the line. */
static const char *take_line(Folded *folded, char *line)
{
    const char *word = cut_number(line);
    if (!word)
        return "does not end in a space and a number";
    uint64_t weight;
    if (!read_weight(folded, word, &weight) || weight > INT64_MAX - folded->total)
        return "has a number that is negative, or takes the total past 2^63";
    folded->total += weight;
    const char *last_word = strrchr(line, ' ');
    folded->pair_count += last_word && !last_word[1 + strspn(last_word + 1, G_CSET_DIGITS)];
    folded->stack_count++;
    const uint64_t row[FIRST_EXTRA_COLUMN] = {
        [SAMPLE_TIME] = folded->import->start_time,
        [SAMPLE_CPU] = UINT64_MAX,
        [SAMPLE_STACK] = intern_stack(folded, g_strchug(line)),
        [SAMPLE_WEIGHT] = weight,
    };
    table_writer_append(folded->rows, row);
    return row[SAMPLE_STACK] ? NULL : "has more than 65536 frames";
}

/* Takes a line, and its end: LF, CRLF or CR. The last line may have none. */
static Cursor next_line(Cursor *rest, bool *has_end)
{
    size_t size = 0;
    while (size < cursor_left(rest) && rest->at[size] != '\n' && rest->at[size] != '\r')
        size++;
    Cursor line = cursor_slice(rest, size);
    *has_end = cursor_left(rest);
    if (*has_end)
        cursor_take(rest, cursor_left(rest) > 1 && memcmp(rest->at, "\r\n", 2) == 0 ? 2 : 1);
    return line;
}

static bool take_lines(Folded *folded, GError **error)
{
    Import *import = folded->import;
    Cursor rest = import->input.bytes;
    g_autoptr(GString) line = g_string_new(NULL);
    while (cursor_left(&rest)) {
        bool has_end;
        Cursor bytes = next_line(&rest, &has_end);
        size_t size = cursor_left(&bytes);
        folded->line_number++;
        if (size > MAX_LINE_BYTES)
            return fail(error, "%s:%zu: is longer than 64 MiB", import->input.name,
                        folded->line_number);
        if (memchr(bytes.at, '\0', size))
            return fail(error, "%s:%zu: has a NUL byte, so the file is damaged or is not text",
                        import->input.name, folded->line_number);
        g_string_append_len(g_string_truncate(line, 0), (const char *)bytes.at, (gssize)size);
        input_release(&import->input, rest.at);
        char *text = g_strchomp(line->str);
        text += g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        if (!*text || g_str_has_prefix(text, "# ") || (!has_end && import->input.is_cut))
            continue;
        g_autofree char *start = g_strndup(text, 60);
        const char *problem = take_line(folded, text);
        if (problem && !has_end && folded->stack_count && !strpbrk(text, BLANKS))
            import->input.is_cut = true;
        else if (problem && *text != '#')
            return fail(error,
                        "%s:%zu: '%s' %s; kymo imports perf.data, pprof, and folded stacks "
                        "such as 'main;work 42'",
                        import->input.name, folded->line_number, start, problem);
    }
    return true;
}

bool import_folded(Import *import, GError **error)
{
    const ImportOptions *options = import->options;
    const char *name = import->input.name;
    import_begin(import, "folded", NULL, import->input.modified_ns);
    Folded folded = {import, import_add_metric(import, options->metric ? options->metric : "cpu",
                                               options->metric ? options->unit : "ns", NULL, 0)
                                 ->rows};
    bool is_read = take_lines(&folded, error);
    id_map_clear(&folded.frames);
    if (!is_read)
        return false;
    if (!folded.stack_count)
        return fail(error, "%s: has no stacks", name);
    if (folded.stack_count > 1 && folded.pair_count == folded.stack_count)
        return fail(
            error, "%s: has two numbers on each line, as a comparison has; import each side", name);
    if (options->rate_hz)
        note_setting(import->writer, "rate_hz", "%d", options->rate_hz);
    if (import->input.is_cut)
        note_warning(import->writer, "%s was cut short, so stacks are missing; copy it again",
                     name);
    if (folded.has_rounded)
        note_warning(import->writer, "%s has fractions, which were rounded; scale its numbers up",
                     name);
    if (!options->metric && !options->rate_hz && folded.total < LEAST_LIKELY_NS)
        note_warning(import->writer,
                     "the numbers of %s were taken for nanoseconds of CPU time; if they count "
                     "samples, import it with --rate HZ or --metric samples",
                     name);
    return true;
}
