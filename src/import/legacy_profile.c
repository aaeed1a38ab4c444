/* Knows each format by its header, as pprof's own parsers do. */
#include "import/legacy_profile.h"

#include <glib.h>

enum { HEADER_TEXT_BYTES = 1024, CPU_HEADER_LENGTH = 3 };

static const LegacyFormat pprof_format = {"in one of pprof's legacy formats", "pprof -proto"};
static const LegacyFormat jemalloc_format = {"a heap profile of jemalloc's", "jeprof --collapsed"};

/* A CPU profile starts with the words 0 and 3, and then 0 for C++ or 1 for Java. They have the size
 * and the byte order of the machine that wrote them. */
static bool has_cpu_header(Cursor bytes, size_t word_bytes)
{
    uint64_t big_endian_one = 1ULL << 8 * (word_bytes - 1);
    uint64_t count = cursor_uint(&bytes, word_bytes);
    uint64_t length = cursor_uint(&bytes, word_bytes);
    uint64_t language = cursor_uint(&bytes, word_bytes);
    uint64_t one = length == CPU_HEADER_LENGTH ? 1 : big_endian_one;
    return !bytes.failed && !count && length == CPU_HEADER_LENGTH * one &&
           (!language || language == one);
}

static bool starts_like(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_ANCHORED, 0);
}

const LegacyFormat *legacy_format_of(Cursor bytes)
{
    if (has_cpu_header(bytes, sizeof(uint64_t)) || has_cpu_header(bytes, sizeof(uint32_t)))
        return &pprof_format;
    g_autofree char *text =
        g_strndup((const char *)bytes.at, MIN(cursor_left(&bytes), HEADER_TEXT_BYTES));
    if (starts_like(text, "heap_v2/\\d+\\s"))
        return &jemalloc_format;
    return starts_like(text, "\\s*(heap profile: *\\d+:|[^\\s;]+ profile: total \\d+\\s|"
                             "--- (contentionz?|mutex|heapz|threadz|Thread)[ :])")
               ? &pprof_format
               : NULL;
}
