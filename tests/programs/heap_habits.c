/* Ways of using the heap that a tracer can get wrong. The argument chooses one.
 * Build: gcc -O2 -g -Wall -Wextra heap_habits.c -pthread     Run: ./heap_habits HABIT
 * Answer: in the comment on each. */
#include "case.h"

#include <alloca.h>
#include <malloc.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { PAGE = 4096, TRADERS = 4, TRADES = 100000, SHELVES = 16, CROWD = 600 };

static void *volatile kept;
void *__libc_malloc(size_t size);

#define LEAKER(name, bytes)   \
    NOINLINE void name(void)  \
    {                         \
        kept = malloc(bytes); \
    }
LEAKER(leak_1, 1)
LEAKER(leak_10, 10)
LEAKER(leak_100, 100)
LEAKER(leak_1000, 1000)

static void *shelves[SHELVES];

NOINLINE void *trade(void *seed)
{
    unsigned state = (unsigned)(size_t)seed;
    for (int i = 0; i < TRADES; i++) {
        void *old =
            __atomic_exchange_n(&shelves[rand_r(&state) % SHELVES], malloc(24), __ATOMIC_ACQ_REL);
        free(old && i % 2 ? realloc(old, 2000) : old);
    }
    return NULL;
}

/* trade allocates 400,000 blocks of 24 bytes, which other threads resize and free. None leaks. */
static void trading(void)
{
    mallopt(M_ARENA_MAX, 1);
    pthread_t threads[TRADERS];
    for (size_t i = 0; i < TRADERS; i++)
        CHECK(pthread_create(&threads[i], NULL, trade, (void *)i) == 0);
    for (size_t i = 0; i < TRADERS; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < SHELVES; i++)
        free(shelves[i]);
}

static void in_child(pid_t pid, void *inherited)
{
    if (pid == 0) {
        free(inherited);
        leak_10();
        _exit(0);
    }
    int status;
    CHECK(waitpid(pid, &status, 0) == pid && status == 0);
}

/* leak_1000 leaks one block, and leak_10 one in each of three children. */
static void forking(void)
{
    leak_1000();
    in_child(fork(), kept);
    in_child(_Fork(), kept);
    in_child((pid_t)syscall(SYS_fork), kept);
}

/* leak_100 leaks one block in each of three programs, started with no descriptor or variable. */
static void spawning(void)
{
    char self[PAGE] = "";
    char command[2 * PAGE];
    CHECK(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
    snprintf(command, sizeof command, "'%s' spawned", self);
    closefrom(3);
    clearenv();
    CHECK(system(command) == 0);
    CHECK(pclose(popen(command, "r")) == 0);
    puts("ok");
    fflush(stdout);
    execl(self, self, "spawned", NULL);
}

NOINLINE char *map_pages(size_t count)
{
    char *pages = mmap(NULL, count * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    return pages;
}

NOINLINE void grow_pages(char *pages)
{
    CHECK(mremap(pages, 2 * PAGE, 50 * PAGE, MREMAP_MAYMOVE) != MAP_FAILED);
}

/* map_pages maps 16 pages and grow_pages 50. Of those, 7 and 50 are never unmapped. */
static void mapping(void)
{
    CHECK(munmap(map_pages(10) + 2 * PAGE, 3 * PAGE) == 0);
    CHECK(munmap(map_pages(4), 4 * PAGE - 1) == 0);
    grow_pages(map_pages(2));
}

NOINLINE void use_briefly(void)
{
    kept = malloc(7);
    free(kept);
}

NOINLINE void use_in_turn(void)
{
    void *volatile first = malloc(7);
    void *volatile second = malloc(7);
    kept = malloc(7);
    free(first);
    free(second);
}

/* use_briefly makes 100 temporary blocks, and use_in_turn none. One free is of an unseen block. */
static void passing(void)
{
    for (int i = 0; i < 100; i++) {
        use_briefly();
        use_in_turn();
    }
    free(__libc_malloc(5));
}

#define CALLER(name, callee)                 \
    NOINLINE void name(size_t bytes)         \
    {                                        \
        volatile char *room = alloca(bytes); \
        room[0] = 0;                         \
        callee;                              \
        NO_TAIL_CALL();                      \
    }
CALLER(inner_a, leak_1())
CALLER(inner_b, leak_1())
CALLER(outer_a, inner_a(1040 - bytes))
CALLER(outer_b, inner_b(1040 - bytes))

static void coroutine(void)
{
    leak_10();
    NO_TAIL_CALL();
}

/* leak_1 leaks 3,000 blocks under outer_a > inner_a and 1,000 under outer_b > inner_b. It is always
 * at the same depth, with old return addresses all around. leak_10 leaks under coroutine. */
static void shifting(void)
{
    static char stack[1 << 16];
    unsigned state = 1;
    for (int i = 0; i < 4000; i++)
        (i % 4 ? outer_a : outer_b)(16 + 16 * (size_t)(rand_r(&state) % 60));
    ucontext_t back;
    ucontext_t there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &back;
    makecontext(&there, coroutine, 0);
    CHECK(swapcontext(&back, &there) == 0);
}

static sigjmp_buf way_out;

static void jump_out(int number)
{
    siglongjmp(way_out, number);
}

/* Timer signals jump out of calls that are safe to leave. After them, leak_100 leaks one block. */
static void jumping(void)
{
    static volatile int jumps;
    char *page = map_pages(1);
    signal(SIGALRM, jump_out);
    sigsetjmp(way_out, 1);
    if (++jumps < 200) {
        ualarm(200, 0);
        for (;;)
            kept = mmap(page, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    }
    leak_100();
}

static void *wait_in_crowd(void *barrier)
{
    leak_1();
    pthread_barrier_wait(barrier);
    return NULL;
}

/* leak_1 leaks 6,000 blocks, each in a thread of its own, 600 at a time. */
static void crowding(void)
{
    static pthread_t threads[CROWD];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, CROWD);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < CROWD; i++)
            CHECK(pthread_create(&threads[i], &small, wait_in_crowd, &barrier) == 0);
        for (int i = 0; i < CROWD; i++)
            pthread_join(threads[i], NULL);
    }
}

/* Makes the file "started", and allocates until the file "stop" exists and a while after. */
static void lasting(void)
{
    CHECK(fclose(fopen("started", "w")) == 0);
    for (int rounds_left = 100; rounds_left; rounds_left -= access("stop", F_OK) == 0)
        for (int i = 0; i < 10000; i++)
            use_briefly();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } habits[] = {{"trading", trading}, {"forking", forking},   {"spawning", spawning},
                  {"mapping", mapping}, {"passing", passing},   {"shifting", shifting},
                  {"lasting", lasting}, {"crowding", crowding}, {"spawned", leak_100},
                  {"jumping", jumping}};
    CHECK(argc == 2);
    for (size_t i = 0; i < sizeof habits / sizeof *habits; i++)
        if (strcmp(argv[1], habits[i].name) == 0)
            habits[i].run();
    if (strcmp(argv[1], "spawned") != 0)
        puts("ok");
    return 0;
}
