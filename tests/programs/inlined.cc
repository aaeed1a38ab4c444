/* Inlined C++ functions, with and without linker names.
 * Build: g++ -O2 -g -Wall -Wextra inlined.cc -o inlined     Run: ./inlined
 * Answer: the time is in main > outer(long) > shapes::Box::grow(long) > squeeze, all but outer inlined. */
#include "case.h"

#define INLINE inline __attribute__((always_inline))

namespace shapes
{
static INLINE void squeeze(long ms)
{
    BURN_MS(ms);
}

struct Box {
    INLINE void grow(long ms)
    {
        squeeze(ms);
    }
};
} // namespace shapes

NOINLINE void outer(long ms)
{
    shapes::Box().grow(ms);
}

int main(int argc, char **)
{
    outer(100L * argc);
    puts("ok");
    return 0;
}
