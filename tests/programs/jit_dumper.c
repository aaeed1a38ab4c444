/* Generates a loop, and tells of it in a jitdump file. It runs for equal times as "first", as that
 * again after a move, and as "second" at the first one's old address.
 * Build: cc -O2 -g jit_dumper.c     Run: jit_dumper MILLISECONDS_EACH
 * Answer: first has 2/3 of the time, on line 11 of loop.toy; second has 1/3, and no line. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* push rbp; mov rbp, rsp; again: dec rdi; jnz again; pop rbp; ret */
static const uint8_t loop[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
static FILE *dump;

#define PUT(type, ...) fwrite((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), 1, dump)

static uint64_t now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void begin_record(uint32_t kind, size_t body_bytes)
{
    PUT(uint32_t, kind, 16 + body_bytes);
    PUT(uint64_t, now_ns(CLOCK_MONOTONIC));
}

static void load(uint8_t *at, const char *name)
{
    memcpy(at, loop, sizeof loop);
    begin_record(0, 40 + strlen(name) + 1 + sizeof loop);
    PUT(uint32_t, getpid(), getpid());
    PUT(uint64_t, (uintptr_t)at, (uintptr_t)at, sizeof loop, name[0]);
    fwrite(name, strlen(name) + 1, 1, dump);
    fwrite(loop, sizeof loop, 1, dump);
}

static void tell_lines(const uint8_t *at)
{
    static const char file[] = "loop.toy";
    begin_record(2, 16 + 2 * (16 + sizeof file));
    PUT(uint64_t, (uintptr_t)at, 2);
    for (size_t i = 0; i < 2; i++) {
        PUT(uint64_t, (uintptr_t)at + 4 * i);
        PUT(uint32_t, 10 + i, 0);
        fwrite(file, sizeof file, 1, dump);
    }
}

static void move(uint8_t *to, const uint8_t *from)
{
    memcpy(to, from, sizeof loop);
    begin_record(1, 48);
    PUT(uint32_t, getpid(), getpid());
    PUT(uint64_t, (uintptr_t)to, (uintptr_t)from, (uintptr_t)to, sizeof loop, 'f');
}

static __attribute__((noinline)) void run(const uint8_t *code, long milliseconds)
{
    fflush(dump);
    uint64_t end = now_ns(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000;
    while (now_ns(CLOCK_THREAD_CPUTIME_ID) < end)
        ((void (*)(long))code)(3000000);
}

int main(int count, char **words)
{
    long milliseconds = count > 1 ? atol(words[1]) : 200;
    char path[32];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    dump = fopen(path, "w+");
    uint8_t *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!dump ||
        mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
        return 1;
    PUT(uint32_t, 0x4a695444, 1, 40, 62, 0, getpid());
    PUT(uint64_t, now_ns(CLOCK_MONOTONIC), 0);
    tell_lines(code);
    load(code, "first");
    run(code, milliseconds);
    move(code + 256, code);
    run(code + 256, milliseconds);
    load(code, "second");
    run(code, milliseconds);
    puts("ok");
    return 0;
}
