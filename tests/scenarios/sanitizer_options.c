/* Has each sanitized program of kymo read its options from the top of the tree that it runs from.
 * A variable would reach the programs that it records, and be lost where they clear theirs. */
#define OPTIONS "include_if_exists=%d/../sanitizer.options"

const char *__asan_default_options(void);
const char *__ubsan_default_options(void);

const char *__asan_default_options(void)
{
    return OPTIONS;
}

const char *__ubsan_default_options(void)
{
    return OPTIONS;
}
