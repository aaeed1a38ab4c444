/* What the rules share. */
#include "analysis/findings/survey.h"

#include "analysis/program_frames.h"
#include "base/search.h"

enum { TOP_SITES = 3 };

static bool is_allocator(const char *name)
{
    static const char *const names[] = {"malloc",        "calloc",         "realloc",
                                        "free",          "cfree",          "memalign",
                                        "aligned_alloc", "posix_memalign", NULL};
    const char *last_word = g_str_has_prefix(name, "__") ? strrchr(name, '_') + 1 : name;
    return g_strv_contains(names, last_word) || g_str_has_prefix(name, "operator new") ||
           g_str_has_prefix(name, "operator delete") || g_str_has_prefix(name, "_int_");
}

CodeSite survey_site(const RunSurvey *survey, uint64_t stack)
{
    const FrameStyle *style = &survey->query.style;
    const StackDictionary *dictionary = recording_stacks(survey->recording);
    CodeSite site = {"", "", ""};
    for (uint64_t at = stack; at; at = dictionary_stack(dictionary, at)->parent) {
        FrameName name =
            frame_name(style, survey->recording, dictionary_stack(dictionary, at)->frame, 0);
        site.is_overhead = g_str_equal(name.function, NAME_RUNTIME);
        if (!frame_is_kernels(&name))
            break;
        site.is_in_kernel = true;
    }
    ProgramFrames frames;
    program_frames_find(style, survey->recording, stack, &frames);
    size_t own = frames.first_own;
    for (size_t i = 0; i < frames.count && i <= own; i++) {
        bool is_found = is_allocator(frames.names[i].function);
        site.is_in_allocator |= is_found;
        own += is_found && i == own;
    }
    site.is_in_lock = program_frames_take_lock(&frames);
    if (frames.count) {
        const FrameName *name = &frames.names[MIN(own, frames.count - 1)];
        site.function = name->function;
        site.file = name->file;
        site.line = name->line;
        site.call = own && own < frames.count ? frames.names[own - 1].function : "";
    }
    site.is_overhead |= !*site.function ||
                        (*site.function == '[' && !g_str_equal(site.function, NAME_GENERATED)) ||
                        g_str_has_prefix(site.function, "_dl_");
    return site;
}

char *site_place(const CodeSite *site)
{
    return *site->file && site->line ? g_strdup_printf("%s:%u", site->file, site->line)
                                     : g_strdup("");
}

static bool stack_has(const RunSurvey *survey, uint64_t stack, const char *function)
{
    const StackDictionary *dictionary = recording_stacks(survey->recording);
    const FrameStyle plain = {0};
    for (; stack; stack = dictionary_stack(dictionary, stack)->parent) {
        uint32_t frame = dictionary_stack(dictionary, stack)->frame;
        for (size_t depth = frame_name_count(&plain, survey->recording, frame); depth-- > 0;)
            if (g_str_equal(frame_name(&plain, survey->recording, frame, depth).function, function))
                return true;
    }
    return false;
}

void survey_claim_waits(RunSurvey *survey, const char *function)
{
    for (guint i = 0; i < survey->shares->len; i++) {
        PathShare *share = &g_array_index(survey->shares, PathShare, i);
        if (share->state != PATH_COMPUTING &&
            (!function || stack_has(survey, share->stack, function)))
            share->ns = 0;
    }
}

void survey_hint(RunSurvey *survey, const Table *table, const char *hint)
{
    if ((!table || !recording_has_table(survey->recording, table)) &&
        !g_ptr_array_find(survey->findings->hints, hint, NULL))
        g_ptr_array_add(survey->findings->hints, (void *)hint);
}

char *options_for_function(const char *options, const char *function)
{
    g_autoptr(GString) filter = g_string_new("has(\"");
    for (const char *at = function; *at; at++)
        g_string_append_printf(filter, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    g_autofree char *quoted = g_shell_quote(g_string_append(filter, "\")")->str);
    return g_strconcat(options, " --where ", quoted, NULL);
}

GHashTable *site_sums_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
}

SiteSum *site_sums_add(GHashTable *sums, const char *name, const CodeSite *site, uint64_t ns)
{
    SiteSum *sum = g_hash_table_lookup(sums, name);
    if (!sum)
        g_hash_table_insert(sums, (void *)name,
                            sum = g_memdup2(&(SiteSum){.site = *site, name}, sizeof *sum));
    sum->site = ns > sum->largest_ns ? *site : sum->site;
    sum->largest_ns = MAX(sum->largest_ns, ns);
    sum->ns += ns;
    return sum;
}

static int compare_sums(const void *left, const void *right)
{
    int order = compare_leading_key(right, left);
    return order ? order : strcmp(((const SiteSum *)left)->name, ((const SiteSum *)right)->name);
}

GArray *site_sums_top(GHashTable *sums)
{
    GArray *top = g_array_new(false, false, sizeof(SiteSum));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sums);
    for (void *sum; g_hash_table_iter_next(&iterator, NULL, &sum);)
        g_array_append_vals(top, sum, 1);
    g_array_sort(top, compare_sums);
    return g_array_set_size(top, MIN(top->len, TOP_SITES));
}
