/* Uses each part of kymo.h, as its first argument says. Run: own_events SCENE [ARGUMENT...] */
#include "own_events.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 8 };

static long turns;
static volatile sig_atomic_t handled;

static void burn(long ms)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (volatile int i = 0; i < 100000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < ms * 1000000);
}

static void *walk(void *who)
{
    kymo_name_thread("walker");
    for (long turn = 0; turn < turns; turn++)
        KYMO_EMIT(step, (uintptr_t)who, turn);
    return NULL;
}

static void threads(char **arguments)
{
    turns = atol(arguments[0]);
    pthread_t ids[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&ids[i], NULL, walk, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(ids[i], NULL);
}

static void killed(char **arguments)
{
    KYMO_ZONE("doomed");
    threads(arguments);
    walk((void *)THREADS);
    raise(SIGKILL);
}

static __attribute__((noinline)) void toucher(const void *block)
{
    KYMO_EMIT(touch, block);
}

static void values(char **arguments)
{
    (void)arguments;
    KYMO_EMIT(every, -128, INT64_MIN, UINT64_MAX, 0.5f, -1e300, 1, mood_None, 42, 4096, 65535);
    toucher((void *)16);
    kymo_label((void *)16, "first");
    toucher((void *)16);
    kymo_label((void *)16, "second");
    toucher((void *)16);
    kymo_label((void *)16, NULL);
    toucher((void *)16);
    kymo_counter("queue", 2.5);
    kymo_sample_resources("end");
}

static void texts(char **arguments)
{
    for (; *arguments; arguments++)
        KYMO_EMIT(say, *arguments, kymo_intern(*arguments));
    KYMO_EMIT(say, NULL, NULL);
}

static void zones(char **arguments)
{
    (void)arguments;
    KYMO_ZONE("outer");
    burn(100);
    for (int i = 0; i < 10; i++) {
        KYMO_ZONE("inner");
        kymo_mark("turn");
        burn(20);
    }
}

static void kinds(char **arguments)
{
    if (*arguments) {
        kymo_disable("net");
        kymo_enable("disk");
    }
    KYMO_EMIT(step, 0, 0);
    KYMO_EMIT(spin, 0);
    KYMO_EMIT(seek);
    kymo_mark("here");
}

static void paused(char **arguments)
{
    (void)arguments;
    KYMO_EMIT(step, 0, 1);
    kymo_pause();
    KYMO_EMIT(step, 0, 2);
    burn(200);
    kymo_resume();
    KYMO_EMIT(step, 0, 3);
}

static void on_alarm(int number)
{
    (void)number;
    KYMO_EMIT(step, 1, handled);
    handled++;
}

static void signals(char **arguments)
{
    (void)arguments;
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    long turn = 0;
    while (handled < 200)
        KYMO_EMIT(step, 0, turn++);
    signal(SIGALRM, SIG_IGN);
    printf("%ld %d\n", turn, (int)handled);
}

/* The child emits, and then runs this program again with no environment. */
static void forks(char **arguments)
{
    (void)arguments;
    KYMO_EMIT(step, 1, 0);
    if (fork() == 0) {
        KYMO_EMIT(step, 2, 0);
        execle("./own_events", "own_events", "kinds", NULL, (char *[]){NULL});
    }
    wait(NULL);
    KYMO_EMIT(step, 1, 1);
}

/* The last library stays loaded. */
static void plugins(char **paths)
{
    KYMO_EMIT(step, 0, 0);
    for (; *paths; paths++) {
        void *library = dlopen(*paths, RTLD_NOW);
        ((void (*)(void))dlsym(library, "plugin_step"))();
        if (paths[1])
            dlclose(library);
    }
}

/* Shows whether the file exists before the flush, and copies it just after. */
static void flushes(char **arguments)
{
    KYMO_EMIT(step, 0, 0);
    printf("%d\n", access(arguments[0], F_OK) == 0);
    kymo_flush();
    FILE *from = fopen(arguments[0], "r");
    FILE *to = fopen("copy.kymo", "w");
    for (int byte; from && (byte = getc(from)) != EOF;)
        putc(byte, to);
    fclose(to);
    KYMO_EMIT(step, 0, 1);
}

/* Prints what a program could notice of being recorded. */
static void looks(char **arguments)
{
    (void)arguments;
    errno = EDOM;
    KYMO_EMIT(step, 0, 0);
    kymo_mark("here");
    kymo_flush();
    int kept = errno;
    struct stat tasks;
    stat("/proc/self/task", &tasks);
    int free_fd = dup(0);
    printf("%d %d %d %d %d\n", kept, free_fd, dup(0), (int)tasks.st_nlink,
           (int)waitpid(-1, NULL, WNOHANG | __WALL));
    exit(3);
}

/* Two functions take turns at one address: mov rax, rdi; again: dec rax; jnz again; ret. */
static void generates(char **arguments)
{
    (void)arguments;
    static const unsigned char code[] = {0x48, 0x89, 0xf8, 0x48, 0xff, 0xc8, 0x75, 0xfb, 0xc3};
    static const KymoLine lines[] = {{0, 10}, {3, 11}, {8, 12}};
    void *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    for (int i = 0; i < 2; i++) {
        const char *name = i ? "second" : "first";
        KYMO_ZONE(name);
        kymo_register_code(&(KymoCode){page, sizeof code, name, "script.x", lines, 3});
        for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 10;)
            ((void (*)(long))page)(5000000);
        kymo_retire_code(page);
    }
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*play)(char **arguments);
    } scenes[] = {{"threads", threads},    {"killed", killed},   {"values", values},
                  {"texts", texts},        {"zones", zones},     {"kinds", kinds},
                  {"paused", paused},      {"signals", signals}, {"forks", forks},
                  {"plugins", plugins},    {"flushes", flushes}, {"looks", looks},
                  {"generates", generates}};
    for (size_t i = 0; count > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(scenes[i].name, arguments[1]) == 0)
            scenes[i].play(arguments + 2);
    return 0;
}
