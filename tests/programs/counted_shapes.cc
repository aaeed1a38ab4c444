// Virtual calls, templates and exceptions, with counts known in advance.
// Build: c++ -O2 -g counted_shapes.cc     Run: counted_shapes
// Answer: measure calls Square::area 70 times and Strip::area 30; twice<int> is entered 100 times
// and twice<double> 40; in attempt, check is entered 100 times and returns 80.
#include <cstdio>
#include <stdexcept>

struct Shape {
    virtual ~Shape() = default;
    virtual int area() const = 0;
};

struct Square : Shape {
    int area() const override
    {
        return 4;
    }
};

struct Strip : Shape {
    int area() const override
    {
        return 1;
    }
};

template <typename Number> Number twice(Number value)
{
    return value + value;
}

int measure(const Shape &shape)
{
    return shape.area();
}

void check(int i)
{
    if (i % 5 == 0)
        throw std::runtime_error("a multiple of five");
}

int attempt(int i)
{
    try {
        check(i);
    } catch (const std::exception &) {
        return 0;
    }
    return 1;
}

int main()
{
    const Square square;
    const Strip strip;
    long sum = 0;
    for (int i = 0; i < 100; i++) {
        sum += twice(i < 70 ? measure(square) : measure(strip)) + attempt(i);
        sum += i < 40 ? static_cast<long>(twice(0.5)) : 0;
    }
    std::puts(sum == 740 ? "ok" : "wrong");
}
