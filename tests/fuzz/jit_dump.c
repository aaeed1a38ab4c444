/* A jitdump file. */
#include "fuzz.h"

#include "stacks/jit_dump.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    JitDump *dump = jit_dump_open(file_of(data, size), geteuid());
    for (JitChange change; jit_dump_next(dump, UINT64_MAX, &change);) {
        g_assert_true(change.moved_from || strlen(change.names.function) < size);
        for (guint i = 0; change.names.lines && i < change.names.lines->len; i++) {
            const char *file = g_array_index(change.names.lines, LineStart, i).file;
            g_assert_true(!file || strlen(file) < size);
        }
    }
    jit_dump_free(dump);
    return 0;
}
