/* Uses every form of new and delete, and survives bad_alloc. It is also a plug-in of a C program,
 * with an operator new of its own.
 * Build: g++ -O2 -g -Wall -Wextra new_forms.cc     Run: ./new_forms
 * Answer: pair_up makes 12 allocations of 128 bytes and leaks none; after_failure leaks 77 bytes. */
#include "case.h"

#include <cstdint>
#include <new>

#ifdef PLUGIN
static int own_calls;

void *operator new(size_t size)
{
    own_calls++;
    return malloc(size);
}

extern "C" int plugin_entry()
{
    int before = own_calls;
    void *(*volatile allocate)(size_t) = operator new;
    free(allocate(1));
    return own_calls - before;
}
#else
static void *volatile kept;
static volatile size_t too_big = SIZE_MAX / 2;
static int handler_calls;

extern "C" NOINLINE void pair_up()
{
    const size_t size = 128;
    const std::align_val_t wide{64};
    operator delete(kept = operator new(size));
    operator delete[](kept = operator new[](size));
    operator delete(kept = operator new(size), size);
    operator delete[](kept = operator new[](size), size);
    operator delete(kept = operator new(size, std::nothrow), std::nothrow);
    operator delete[](kept = operator new[](size, std::nothrow), std::nothrow);
    operator delete(kept = operator new(size, wide), wide);
    operator delete[](kept = operator new[](size, wide), wide);
    operator delete(kept = operator new(size, wide), size, wide);
    operator delete[](kept = operator new[](size, wide), size, wide);
    operator delete(kept = operator new(size, wide, std::nothrow), wide, std::nothrow);
    operator delete[](kept = operator new[](size, wide, std::nothrow), wide, std::nothrow);
    NO_TAIL_CALL();
}

extern "C" NOINLINE void after_failure()
{
    kept = operator new(77);
}

static void give_up()
{
    handler_calls++;
    std::set_new_handler(nullptr);
}

int main()
{
    pair_up();
    std::set_new_handler(give_up);
    try {
        kept = operator new(too_big);
    } catch (const std::bad_alloc &) {
        after_failure();
    }
    CHECK(handler_calls == 1);
    puts("ok");
    return 0;
}
#endif
