// Code that never runs, within and between code that does.
// Build: c++ -O0 -g partly_covered.cc     Run: partly_covered
// Answer: next_number is entered 3 times, and main and always_throws once. These are never entered:
// never_called, both named unused, and two of the three lambdas. The branch on always_throws is never
// reached.
#include <cstdio>

static int next_number()
{
    static int number;
    return ++number;
}

int never_called(int x)
{
    return x > 0 ? x : next_number();
}

static int first = next_number();

struct Base {
    virtual ~Base() = default;
    int second = next_number();
};

struct Derived : Base {
};

static Derived derived;

static bool always_throws()
{
    throw 1;
}

// clang-format off
int main(int argc, char **)
{
    int sum = first + derived.second;
    auto on_one_line = [&] { return sum + 1; };
    auto on_many_lines = [&] {
        sum += 2;
        return sum;
    };
    auto called = [&] { return sum + next_number(); };
    struct Local {
        static int unused(int x)
        {
            return x + 1;
        }
    };
    sum = called();
    struct Tiny { static int unused() { return 1; } }; sum += 1;
    if (argc > 5)
        return on_one_line() + on_many_lines() + Local::unused(sum) + Tiny::unused();
    try {
        if (always_throws())
            sum = 0;
    } catch (int) {
        sum += 1;
    }
    std::puts(sum == 8 ? "ok" : "wrong");
}
