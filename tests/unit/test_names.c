/* Demangling, perf maps, and how numbers and untrusted text are shown. */
#include "unit.h"

#include "base/clock.h"
#include "symbols/demangle.h"
#include "symbols/perf_map.h"
#include "util/printable.h"
#include "util/units.h"

#include <string.h>
#include <unistd.h>

TEST(linker_names_become_what_the_programmer_wrote)
{
    static const char *const pairs[][2] = {
        {"_ZN3geo4areaEi.cold", "geo::area(int)"},
        {"_Z3maxIiET_S0_S0_", "max<int>(int, int)"},
        {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write"},
        {"_RNvCs1234_4demo4spin", "demo::spin"},
        {"parse.constprop.0.isra.0", "parse"},
        {"__solver_MOD_relax._omp_fn.0", "solver::relax._omp_fn.0"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"main._omp_fn.0", "main._omp_fn.0"},
        {"main.coldStart", "main.coldStart"},
        {"_Znonsense", "_Znonsense"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autofree char *name = demangle(pairs[i][0]);
        assert_string_equal(name, pairs[i][1]);
    }
}

TEST(a_name_that_doubles_with_each_argument_is_cut)
{
    g_autoptr(GString) name = g_string_new("_Z1f1A1BIS_S_E");
    for (const char *last = "123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *last; last++)
        g_string_append_printf(name, "S0_IS%c_S%c_E", *last, *last);
    g_autofree char *demangled = demangle(name->str);
    assert_true(g_str_has_prefix(demangled, "f(A, B<A, A>, B<B<A, A>, B<A, A> >"));
    assert_in_range(strlen(demangled), 1 << 16, 1 << 18);
}

static void append(int fd, const char *text)
{
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
}

TEST(a_perf_map_is_followed_as_it_grows)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp(NULL, &path, NULL);
    PerfMap *map = perf_map_new(path, geteuid(), 0);
    append(fd, "\xef\xbb\xbf"
               "1000 100 old code\r\n\r\nrubbish\n0X2A00\t10  spaced \n1080 10 ne");
    assert_true(perf_map_refresh(map, false));
    assert_string_equal(perf_map_find(map, 0x1085)->name, "old code");
    assert_string_equal(perf_map_find(map, 0x2a0f)->name, "spaced");
    assert_null(perf_map_find(map, 0x2a10));
    assert_false(perf_map_refresh(map, false));
    append(fd, "w code");
    assert_true(perf_map_refresh(map, true));
    assert_string_equal(perf_map_find(map, 0x1085)->name, "new code");
    assert_null(perf_map_find(map, 0x1000));
    perf_map_free(map);

    map = perf_map_new(path, geteuid(), clock_read_ns(CLOCK_REALTIME) + NS_PER_SECOND);
    assert_false(perf_map_refresh(map, true));
    perf_map_free(map);
    assert_true(geteuid() != 0 || fchown(fd, 12345, 0) == 0);
    map = perf_map_new(path, geteuid() + 1, 0);
    assert_false(perf_map_refresh(map, true));
    perf_map_free(map);
    unlink(path);
    close(fd);
}

#define assert_amount(amount, expected)            \
    do {                                           \
        Amount found = amount;                     \
        assert_string_equal(found.text, expected); \
    } while (0)

TEST(amounts_have_three_digits_and_a_share_above_zero_is_not_zero)
{
    assert_amount(format_amount(999, "ns"), "999 ns");
    assert_amount(format_amount(999600, "ns"), "1.00 ms");
    assert_amount(format_amount(12345e9, "ns"), "12345 s");
    assert_amount(format_amount(64 << 20, "bytes"), "64.0 MiB");
    assert_amount(format_amount(-1234567, ""), "-1,234,567");
    assert_amount(format_share(1e-9), "<0.1%");
    assert_amount(format_share(0), "0.0%");
}

TEST(any_bytes_become_one_line_of_plain_text)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 5000; round++) {
        char bytes[12] = {0};
        for (size_t i = 0; i + 1 < sizeof bytes; i++)
            bytes[i] = (char)g_rand_int_range(random, 1, 256);
        g_autofree char *text = printable(bytes);
        assert_true(g_utf8_validate(text, -1, NULL));
        for (const char *at = text; *at; at = g_utf8_next_char(at))
            assert_false(g_unichar_iscntrl(g_utf8_get_char(at)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linker_names_become_what_the_programmer_wrote),
        cmocka_unit_test(a_name_that_doubles_with_each_argument_is_cut),
        cmocka_unit_test(a_perf_map_is_followed_as_it_grows),
        cmocka_unit_test(amounts_have_three_digits_and_a_share_above_zero_is_not_zero),
        cmocka_unit_test(any_bytes_become_one_line_of_plain_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
