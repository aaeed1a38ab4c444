/* A file for `kymo import`: perf.data, pprof or folded stacks. */
#include "fuzz.h"

#include "import/importer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    bool is_imported =
        import_file(file_of(data, size), fileno(nowhere()), &(ImportOptions){0}, &error);
    g_assert_true(is_imported == !error);
    return 0;
}
