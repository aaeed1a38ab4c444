/* OpenMP constructs, one for each argument. Work is sleep, so load on the machine hardly matters.
 * Build: gcc -O2 -g -fopenmp omp_shapes.c     Run: ./omp_shapes SHAPE
 * Answer: see each function. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")
#define CHECK(condition) ((condition) ? (void)0 : (printf("FAIL line %d\n", __LINE__), exit(1)))

NOINLINE static void work_ms(int ms)
{
    usleep(1000 * ms);
    NO_TAIL_CALL();
}

NOINLINE static void inner(void)
{
#pragma omp parallel num_threads(3)
    work_ms(omp_get_thread_num() ? 10 : 60);
    NO_TAIL_CALL();
}

/* One region of 2 threads holds two of 3, which work 160 ms and wait 200 ms in all. */
NOINLINE static void nested(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    inner();
    NO_TAIL_CALL();
}

NOINLINE static void spawn_leaves(void)
{
    for (int i = 0; i < 3; i++) {
#pragma omp task
        work_ms(10);
    }
#pragma omp taskwait
    NO_TAIL_CALL();
}

/* 4 tasks each make 3 more, which work 120 ms in all. */
NOINLINE static void tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 4; i++) {
#pragma omp task
        spawn_leaves();
    }
    NO_TAIL_CALL();
}

/* Each works 200 ms. Split in halves, one thread has 180 of them, and balance would save 80. */
NOINLINE static void halves(void)
{
#pragma omp parallel for num_threads(2) schedule(static)
    for (int i = 0; i < 20; i++)
        work_ms(i < 10 ? 18 : 2);
    NO_TAIL_CALL();
}

NOINLINE static void dealt(void)
{
#pragma omp parallel for num_threads(2) schedule(dynamic)
    for (int i = 0; i < 20; i++)
        work_ms(i < 10 ? 18 : 2);
    NO_TAIL_CALL();
}

static void loops(void)
{
    halves();
    dealt();
}

/* Both threads work 60 ms, but by turns: balance would save 60 ms. */
NOINLINE static void turns(void)
{
#pragma omp parallel num_threads(2)
    for (int turn = 0; turn < 2; turn++) {
        if (omp_get_thread_num() == turn)
            work_ms(60);
#pragma omp barrier
    }
    NO_TAIL_CALL();
}

/* One thread waits 80 ms for the critical section, and one 50 ms for the lock. */
NOINLINE static void locks(void)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
#pragma omp critical
        work_ms(80);
#pragma omp barrier
        omp_set_lock(&lock);
        work_ms(50);
        omp_unset_lock(&lock);
    }
    omp_destroy_lock(&lock);
}

/* The first round works 40 ms. The second skips its block, and waits that long for its turn. */
static void run_round(int is_first)
{
    work_ms(is_first ? 40 : 1);
    if (is_first) {
#pragma omp ordered
        NO_TAIL_CALL();
    }
}

/* Three such loops work 123 ms, and wait 117 ms in `ordered`. */
NOINLINE static void skips(void)
{
    static volatile unsigned long long count = 2;
    unsigned long long rounds = count;
#pragma omp parallel num_threads(2)
    {
#pragma omp for ordered schedule(static, 1)
        for (int i = 0; i < 2; i++)
            run_round(i == 0);
#pragma omp for ordered schedule(dynamic)
        for (unsigned i = 0; i < 2; i++)
            run_round(i == 0);
#pragma omp for ordered schedule(runtime)
        for (unsigned long long i = 0; i < rounds; i++)
            run_round(i == 0);
    }
    NO_TAIL_CALL();
}

static int fibonacci(int n)
{
    int first = 0;
    int second = 0;
    if (n < 2)
        return n;
#pragma omp task shared(first) untied
    first = fibonacci(n - 1);
#pragma omp task shared(second) if (n > 5)
    second = fibonacci(n - 2);
#pragma omp taskwait
    return first + second;
}

/* fibonacci(15) makes 1,972 tasks. */
NOINLINE static void recursion(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    CHECK(fibonacci(15) == 610);
}

typedef struct Wide {
    _Alignas(128) long values[300];
} Wide;

static void carry_data(void)
{
    Wide wide = {{[299] = 7}};
    _Alignas(64) char small = 3;
    long sum = 0;
#pragma omp task firstprivate(wide) shared(sum) depend(out : sum)
    sum += wide.values[299];
#pragma omp task firstprivate(small) shared(sum) depend(inout : sum)
    sum *= small;
#pragma omp taskwait
    CHECK(sum == 21);
#pragma omp taskloop num_tasks(5) reduction(+ : sum)
    for (int i = 0; i < 100; i++)
        sum += i;
#pragma omp taskloop num_tasks(4) firstprivate(wide) shared(sum)
    for (unsigned long long i = 0; i < 8; i++) {
#pragma omp atomic
        sum += wide.values[299];
    }
    CHECK(sum == 21 + 4950 + 56);
    omp_event_handle_t event = 0;
#pragma omp task detach(event) shared(sum)
    {
        sum = 0;
        omp_fulfill_event(event);
    }
#pragma omp taskwait
    CHECK(sum == 0);
}

/* Every construct gives its usual result: 3 regions, and 14 tasks. */
NOINLINE static void results(void)
{
#pragma omp parallel num_threads(2)
    {
        int shared = 0;
#pragma omp single copyprivate(shared)
        {
            carry_data();
            shared = 9;
        }
        CHECK(shared == 9);
    }
    int sum = 0;
#pragma omp parallel num_threads(2) reduction(task, + : sum)
    {
#pragma omp task in_reduction(+ : sum)
        sum += 2;
    }
#pragma omp parallel sections num_threads(2) reduction(+ : sum)
    {
#pragma omp section
        sum += 10;
#pragma omp section
        sum += 100;
    }
    CHECK(sum == 114);
}

/* The process dies 100 ms into a region, for all of which one thread has waited. */
NOINLINE static void dies(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num()) {
        work_ms(100);
        abort();
    }
    NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } shapes[] = {{"nested", nested}, {"tasks", tasks},         {"loops", loops},
                  {"turns", turns},   {"recursion", recursion}, {"results", results},
                  {"locks", locks},   {"dies", dies},           {"skips", skips}};
    for (size_t i = 0; argc > 1 && i < sizeof shapes / sizeof *shapes; i++)
        if (strcmp(argv[1], shapes[i].name) == 0)
            shapes[i].run();
    puts("ok");
    return 0;
}
