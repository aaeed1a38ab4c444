/* Runs much of the standard library's inline code, so that its samples have deep chains of inlined calls.
 * Build: g++ -O2 -g containers.cc     Run: ./containers
 * Answer: each address has the functions and lines that llvm-symbolizer gives it. */
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <deque>
#include <map>
#include <numeric>
#include <queue>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace
{

template <typename Item> std::size_t shuffle_and_sort(std::vector<Item> items)
{
    std::rotate(items.begin(), items.begin() + static_cast<long>(items.size() / 3), items.end());
    std::stable_sort(items.begin(), items.end(),
                     [](const Item &a, const Item &b) { return b < a; });
    std::sort(items.begin(), items.end());
    std::priority_queue<Item, std::deque<Item>> queue(items.begin(), items.end());
    std::map<Item, int> counts;
    std::unordered_map<Item, int> seen;
    for (; !queue.empty(); queue.pop())
        counts[queue.top()] += ++seen[queue.top()];
    return std::set<Item>(items.begin(), items.end()).size() + counts.size();
}

} // namespace

int main()
{
    std::size_t total = 0;
    for (unsigned round = 1; std::clock() < CLOCKS_PER_SEC / 3; round++) {
        std::vector<unsigned> numbers(20 + round % 200);
        std::iota(numbers.begin(), numbers.end(), round);
        std::vector<std::string> words;
        words.reserve(numbers.size());
        for (unsigned &number : numbers)
            words.push_back(std::to_string(number = number * 2654435761U % 1009));
        total += shuffle_and_sort(numbers) + shuffle_and_sort(words);
    }
    std::puts(total ? "ok" : "empty");
}
