/* Hot functions have a C++ template operator name, a name of over 5000 characters, and Rust legacy and v0 mangled names.
 * Build: g++ -O2 -g -Wall -Wextra mangled_names.cc -o mangled_names     Run: ./mangled_names
 * Answer: four functions with 20-30% self time each, all under main, each leaking 100000 bytes: geo::Grid<int, 3>::operator()(long) const, long_name_spin<...>, demo::legacy::spin and demo::modern::spin; none is shown mangled. */
#include "case.h"

#include <utility>

static void *volatile kept;

namespace geo
{
template <class T, int N> struct Grid {
    NOINLINE void operator()(long ms) const
    {
        kept = malloc(100000);
        BURN_MS(ms);
    }
};
} // namespace geo

template <class T> NOINLINE void long_name_spin()
{
    kept = malloc(100000);
    BURN_MS(150);
}

void rust_legacy() __asm__("_ZN4demo6legacy4spin17h0123456789abcdefE");
void rust_v0() __asm__("_RNvNtCs1234_4demo6modern4spin");
NOINLINE void rust_legacy()
{
    kept = malloc(100000);
    BURN_MS(150);
}
NOINLINE void rust_v0()
{
    kept = malloc(100000);
    BURN_MS(150);
}

int main()
{
    geo::Grid<int, 3>()(150);
    long_name_spin<std::make_integer_sequence<int, 1000>>();
    rust_legacy();
    rust_v0();
    puts("ok");
    return 0;
}
