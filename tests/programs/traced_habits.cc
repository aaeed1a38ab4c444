/* Things that a tracer of functions can break. Each habit checks itself, and prints how often it has called each
 * function whose name begins with t_.
 * Build: g++ -O2 -g -pthread traced_habits.cc -o traced_habits     Run: ./traced_habits HABIT... */
#include "case.h"

#include <csetjmp>
#include <csignal>
#include <cstdarg>
#include <cstring>
#include <dlfcn.h>
#include <execinfo.h>
#include <immintrin.h>
#include <pthread.h>
#include <stdexcept>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define TRACED extern "C" NOINLINE

static volatile int sink;

static void say(const char *name, int count)
{
    printf("%s %d\n", name, count);
}

struct Pair {
    long first, second;
};

TRACED Pair t_integers(long a, long b, long c, long d, long e, long f, long g, long h)
{
    return {a + 2 * b + 3 * c + 4 * d, 5 * e + 6 * f + 7 * g + 8 * h};
}

TRACED __complex__ double t_doubles(double a, double b, double c, double d, double e, double f,
                                    double g, double h)
{
    __complex__ double both;
    __real__ both = a + 2 * b + 3 * c + 4 * d;
    __imag__ both = e * f + g * h;
    return both;
}

TRACED __complex__ long double t_x87(long double a, long double b)
{
    __complex__ long double both;
    __real__ both = a * b;
    __imag__ both = a - b;
    return both;
}

TRACED double t_variadic(int count, ...)
{
    va_list list;
    va_start(list, count);
    double sum = 0;
    while (count--)
        sum += va_arg(list, double);
    va_end(list);
    return sum;
}

TRACED __attribute__((target("avx2"))) __m256i t_vectors(__m256i a, __m256i b)
{
    sink = sink + 1;
    return _mm256_add_epi64(a, b);
}

static __attribute__((target("avx2"))) bool adds_vectors(long i)
{
    __m256i sum = t_vectors(_mm256_set_epi64x(i, 2, 3, 4), _mm256_set_epi64x(1, i, 1, 1));
    return _mm256_extract_epi64(sum, 3) == i + 1 && _mm256_extract_epi64(sum, 2) == i + 2;
}

/* gcc sees which registers it leaves alone, and keeps values in those across the call. */
static __attribute__((noinline)) long t_frugal(long value)
{
    sink = sink + 1;
    return value + sink * 0;
}

/* There are enough calls to fill a ring several times, and so to take the tracer's slow path. */
static void registers()
{
    enum { ROUNDS = 40000 };
    bool has_vectors = __builtin_cpu_supports("avx2");
    for (long i = 0; i < ROUNDS; i++) {
        Pair pair = t_integers(i, 1, 2, 3, 4, 5, 6, i);
        CHECK(pair.first == i + 20 && pair.second == 92 + 8 * i);
        __complex__ double both = t_doubles(i, 1, 2, 3, 4, 5, 6, i);
        CHECK(__real__ both == i + 20 && __imag__ both == 20 + 6 * i);
        __complex__ long double wide = t_x87(i, 3);
        CHECK(__real__ wide == 3 * i && __imag__ wide == i - 3);
        CHECK(t_variadic(3, 1.0, 2.0, (double)i) == i + 3);
        CHECK(!has_vectors || adds_vectors(i));
        long a = i * 3, b = i * 5, c = i * 7, d = i * 11;
        __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
        CHECK(t_frugal(i) + a + b + c + d == i * 27);
    }
    for (const char *name : {"t_integers", "t_doubles", "t_x87", "t_variadic", "t_frugal(long)"})
        say(name, ROUNDS);
    if (has_vectors)
        say("t_vectors", ROUNDS);
}

struct Cleanup {
    int *count;
    ~Cleanup()
    {
        ++*count;
    }
};

TRACED void t_thrower(int depth, int *cleaned)
{
    Cleanup cleanup{cleaned};
    if (!depth)
        throw std::runtime_error("thrown");
    t_thrower(depth - 1, cleaned);
    NO_TAIL_CALL();
}

TRACED int t_catcher(int *cleaned)
{
    try {
        t_thrower(4, cleaned);
    } catch (const std::logic_error &) {
        return 0;
    }
    return 0;
}

static void exceptions()
{
    int cleaned = 0, caught = 0;
    for (int i = 0; i < 100; i++) {
        try {
            t_catcher(&cleaned);
        } catch (const std::runtime_error &error) {
            caught += strcmp(error.what(), "thrown") == 0;
        }
    }
    CHECK(cleaned == 500 && caught == 100);
    say("t_thrower", 500);
    say("t_catcher", 100);
}

static jmp_buf landing;

TRACED void t_leaper(int depth)
{
    if (!depth && sink >= 0)
        longjmp(landing, 1);
    if (depth)
        t_leaper(depth - 1);
    sink = sink + 1;
}

TRACED int t_lander()
{
    if (setjmp(landing))
        return 1;
    t_leaper(3);
    return 0;
}

static void jumps()
{
    for (int i = 0; i < 100; i++)
        CHECK(t_lander());
    say("t_leaper", 400);
    say("t_lander", 100);
}

TRACED int t_odd(int number);

TRACED int t_even(int number)
{
    sink = sink + 1;
    return number ? t_odd(number - 1) : 1;
}

TRACED int t_odd(int number)
{
    sink = sink + 1;
    return number ? t_even(number - 1) : 0;
}

static void tail_calls()
{
    CHECK(t_even(10000) && !t_even(1));
    say("t_even", 5002);
    say("t_odd", 5001);
}

TRACED int t_descend(int depth)
{
    int below = depth ? t_descend(depth - 1) : 0;
    NO_TAIL_CALL();
    return below + 1;
}

static void recursion()
{
    CHECK(t_descend(49999) == 50000);
    say("t_descend", 50000);
}

TRACED void t_sleeper(void *cleaned)
{
    Cleanup cleanup{(int *)cleaned};
    for (;;)
        pause();
}

TRACED void t_quitter(int *cleaned)
{
    Cleanup cleanup{cleaned};
    pthread_exit(cleaned);
}

static void cancellation()
{
    int cleaned = 0;
    pthread_t thread;
    void *result;
    pthread_create(
        &thread, NULL, [](void *count) { return t_sleeper(count), count; }, &cleaned);
    pthread_cancel(thread);
    CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    pthread_create(
        &thread, NULL, [](void *count) { return t_quitter((int *)count), count; }, &cleaned);
    CHECK(pthread_join(thread, &result) == 0 && cleaned == 2);
    say("t_sleeper", 1);
    say("t_quitter", 1);
}

TRACED void t_handler(int)
{
    sink = sink + 1;
}

TRACED void t_raiser()
{
    raise(SIGUSR1);
    NO_TAIL_CALL();
}

static void signals()
{
    static char room[1 << 16];
    stack_t stack = {room, 0, sizeof room};
    sigaltstack(&stack, NULL);
    struct sigaction action = {};
    action.sa_handler = t_handler;
    for (int i = 0; i < 100; i++) {
        action.sa_flags = i % 2 ? SA_ONSTACK : 0;
        sigaction(SIGUSR1, &action, NULL);
        t_raiser();
    }
    say("t_handler", 100);
    say("t_raiser", 100);
}

TRACED void t_in_child()
{
    sink = sink + 1;
}

TRACED pid_t t_forker()
{
    fflush(stdout);
    pid_t child = fork();
    NO_TAIL_CALL();
    return child;
}

static void children()
{
    for (int i = 0; i < 4; i++) {
        pid_t child = t_forker();
        if (!child) {
            t_in_child();
            if (i % 2)
                execl("/proc/self/exe", "traced_habits", "after_exec", NULL);
            _exit(0);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    say("t_forker", 4);
    say("t_in_child", 6);
}

static ucontext_t scheduler, coroutine;

TRACED int t_yielder(int value)
{
    swapcontext(&coroutine, &scheduler);
    return value + 1;
}

TRACED void t_resumer()
{
    swapcontext(&scheduler, &coroutine);
    NO_TAIL_CALL();
}

/* The coroutine ends in another thread than it began in. */
static void switched_stacks()
{
    static char room[1 << 16];
    static int total;
    getcontext(&coroutine);
    coroutine.uc_stack = {room, 0, sizeof room};
    coroutine.uc_link = &scheduler;
    makecontext(
        &coroutine,
        [] {
            for (int i = 0; i < 50; i++)
                total = t_yielder(total);
        },
        0);
    for (int i = 0; i < 50; i++)
        t_resumer();
    pthread_t thread;
    pthread_create(
        &thread, NULL, [](void *none) { return t_resumer(), none; }, NULL);
    CHECK(pthread_join(thread, NULL) == 0 && total == 50);
    say("t_yielder", 50);
    say("t_resumer", 51);
}

TRACED void t_looker(int depth)
{
    void *addresses[32];
    int count = depth ? (t_looker(depth - 1), 0) : backtrace(addresses, 32);
    Dl_info object;
    for (int i = 0; i < count && dladdr(addresses[i], &object); i++)
        printf("# %tx\n", (char *)addresses[i] - (char *)object.dli_fbase);
    NO_TAIL_CALL();
}

static void backtraces()
{
    t_looker(3);
    say("t_looker", 4);
}

TRACED void t_burner()
{
    for (unsigned long i = 0, x = 1; i < 200; i++) {
        x = x * 6364136223846793005UL + 1;
        __asm__ volatile("" : "+r"(x));
    }
}

TRACED void *t_worker()
{
    for (int i = 0; i < 400000; i++)
        t_burner();
    usleep(60000);
    return malloc(1 << 20);
}

TRACED void t_outer()
{
    sink = t_worker() != NULL;
}

static void work()
{
    t_outer();
    say("t_outer", 1);
    say("t_worker", 1);
    say("t_burner", 400000);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)();
    } habits[] = {
        {"registers", registers},   {"exceptions", exceptions},
        {"jumps", jumps},           {"tail_calls", tail_calls},
        {"recursion", recursion},   {"cancellation", cancellation},
        {"signals", signals},       {"children", children},
        {"after_exec", t_in_child}, {"switched_stacks", switched_stacks},
        {"backtraces", backtraces}, {"work", work},
    };
    for (int i = 1; i < argc; i++)
        for (auto habit : habits)
            if (strcmp(habit.name, argv[i]) == 0)
                habit.run();
}
