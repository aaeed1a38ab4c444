/* Does a little of everything that kymo records. It stands in for each program that the manual
 * names, and fills every table of the recording that is kept.
 * Build: cc -O2 -g -fopenmp tour.c -lz $(pkg-config --cflags --libs kymo)     Run: tour [ROUNDS [linger]] */
#include <fcntl.h>
#include <kymo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#define NOINLINE __attribute__((noinline))

KYMO_KIND(cache, "Cache activity");
KYMO_ENUM(outcome, (hit, "The key was there"), (miss, "The key was not there"));
KYMO_EVENT(lookup, cache, "One lookup", (u64, key, "Its key"), (outcome, result, "How it ended"));
KYMO_STACK_EVENT(take, cache, "A block was taken", (address, pool, "Its pool"),
                 (bytes, size, "Its size"));

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static void *volatile kept;
static volatile unsigned long sink;

static NOINLINE void next_token(long steps)
{
    for (long i = 0; i < steps; i++)
        if (i & 1)
            sink = sink * 31 + (unsigned long)i;
}

static NOINLINE void parse(void)
{
    static unsigned char text[1 << 18];
    static unsigned char packed[sizeof text * 2];
    KYMO_ZONE("fill");
    next_token(4000000);
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (unsigned char)(i * i >> 7 & 15);
    /* The first round spans several ticks, so that the timer is sure to find zlib. */
    static clock_t end;
    end = end ? end : clock() + CLOCKS_PER_SEC / 25;
    do
        compress(packed, &(uLongf){sizeof packed}, text, sizeof text);
    while (clock() < end);
}

static void *hold_lock(void *unused)
{
    pthread_mutex_lock(&pool_lock);
    usleep(3000);
    pthread_mutex_unlock(&pool_lock);
    return unused;
}

static NOINLINE void use_resources(int round)
{
    pthread_t other;
    pthread_mutex_lock(&pool_lock);
    pthread_create(&other, NULL, hold_lock, NULL);
    usleep(2000);
    pthread_mutex_unlock(&pool_lock);
    pthread_join(other, NULL);
    kept = malloc(8192);
    free(kept);
    kept = malloc(4096);
    munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
    KYMO_EMIT(take, &pool_lock, 4096);
    KYMO_EMIT(lookup, 10 + round, round % 4 ? outcome_hit : outcome_miss);
    int fd = open("/dev/zero", O_RDWR);
    if (read(fd, kept, 4096) != write(fd, kept, 4096) || open("/absent", O_RDONLY) >= 0)
        abort();
    close(fd);
}

static NOINLINE void share_work(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp task
    next_token(2000000);
}

static NOINLINE void collect(int round)
{
    kymo_gc_begin("toy", "full", round % 2, 8192);
    kymo_gc_phase("mark");
    next_token(3000000);
    kymo_gc_end(4096);
}

static void report_frame(KymoComponent *stage, int round)
{
    kymo_frame_requested(stage, NULL, 4096, "source");
    kymo_frame_received(stage, kept, 4096, "source");
    kymo_frame_sent(stage, kept, 4096, "sink");
    kymo_command_sent(stage, "seek", round, "source");
    kymo_sync_point(stage, round, round);
    kymo_component_value(stage, "round", round, NULL);
}

int main(int count, char **words)
{
    int rounds = count > 1 && atoi(words[1]) ? atoi(words[1]) : 10;
    KymoComponent *stage = kymo_component_open("decode", "decoder", "video");
    kymo_component_thread(stage, getpid(), "main");
    kymo_phase_begin(stage, KYMO_STEADY);
    kymo_label(&pool_lock, "pool");
    kymo_mark("start");
    kymo_zone_begin("never ended");
    for (int round = 0; round < rounds; round++) {
        parse();
        use_resources(round);
        share_work();
        collect(round);
        report_frame(stage, round);
        kymo_counter("round", round);
    }
    if (count > 2)
        usleep(700000); /* so that the zone is a long one */
    kymo_pause();
    kymo_resume();
    kymo_sample_resources("end");
    kymo_component_close(stage);
    puts("ok");
    return 0;
}
