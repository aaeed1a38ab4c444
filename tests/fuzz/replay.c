/* Stands in for libFuzzer: gives a target each file that is named. */
#include "fuzz.h"

int main(int count, char **paths)
{
    for (int i = 1; i < count; i++) {
        g_autofree char *text = NULL;
        gsize size;
        g_assert_true(g_file_get_contents(paths[i], &text, &size, NULL));
        /* Without the NUL that follows, so that a read past the end is caught. */
        g_autofree uint8_t *bytes = g_memdup2(text, size);
        LLVMFuzzerTestOneInput(bytes, size);
    }
    return 0;
}
