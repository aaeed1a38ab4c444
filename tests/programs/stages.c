/* Pipelines of known shapes. The first argument chooses one.
 * Build: cc -O2 -g -pthread stages.c $(pkg-config --cflags --libs kymo)     Run: stages SCENE ...
 * Answer: in "chain" and "serial", the stage whose number is given takes 8 ms for each frame, and
 * the others next to nothing. The other scenes report exactly what they say. */
#define _GNU_SOURCE
#include <kymo.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { STAGES = 3, FRAMES = 25, SLOW_US = 8000, SLOTS = 2 };

KYMO_KIND(own, "For series");
KYMO_EVENT(enter, own, "A span begins", (i32, step, "A signed number"));
KYMO_EVENT(leave, own, "A span ends");

static const char *const names[] = {"outside", "s0", "s1", "s2", "outside"};
static sem_t filled[STAGES], room[STAGES];
static long slow_stage;
static bool makes_requests;

static void burn_us(long microseconds)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 <
           microseconds);
}

/* It never says that it waits for room in the next queue. */
static void step(KymoComponent *component, long stage, long frame, bool is_serial)
{
    if (stage && makes_requests)
        kymo_frame_requested(component, NULL, 0, names[stage]);
    if (stage && !is_serial) {
        sem_wait(&filled[stage]);
        sem_post(&room[stage]);
    }
    if (stage)
        kymo_frame_received(component, (void *)frame, 100, names[stage]);
    if (stage == slow_stage && is_serial)
        burn_us(SLOW_US);
    else if (stage == slow_stage)
        usleep(SLOW_US);
    bool has_queue = stage + 1 < STAGES && !is_serial;
    if (has_queue)
        sem_wait(&room[stage + 1]);
    if (has_queue || is_serial)
        kymo_frame_sent(component, (void *)frame, 100, names[stage + 2]);
    if (has_queue)
        sem_post(&filled[stage + 1]);
}

static void *run_stage(void *number)
{
    KymoComponent *component = kymo_component_open(names[(long)number + 1], NULL, NULL);
    for (long frame = 1; frame <= FRAMES; frame++)
        step(component, (long)number, frame, false);
    kymo_component_close(component);
    return NULL;
}

static void chain(void)
{
    pthread_t threads[STAGES];
    for (long i = 0; i < STAGES; i++) {
        sem_init(&filled[i], 0, 0);
        sem_init(&room[i], 0, SLOTS);
    }
    for (long i = STAGES; i-- > 0;)
        pthread_create(&threads[i], NULL, run_stage, (void *)i);
    for (long i = 0; i < STAGES; i++)
        pthread_join(threads[i], NULL);
}

static void serial(void)
{
    KymoComponent *components[STAGES];
    for (long i = 0; i < STAGES; i++)
        components[i] = kymo_component_open(names[i + 1], NULL, NULL);
    for (long frame = 1; frame <= FRAMES; frame++)
        for (long i = 0; i < STAGES; i++)
            step(components[i], i, frame, true);
}

static void report_all(KymoComponent *component)
{
    kymo_phase_begin(component, KYMO_STEADY);
    kymo_frame_requested(component, NULL, 1, "a");
    kymo_frame_received(component, (void *)16, 2, "a");
    kymo_frame_sent(component, (void *)16, 3, "b");
    kymo_frame_passed(component, (void *)32, 4, "a", "b");
    kymo_frame_dropped(component, (void *)48, 5);
    kymo_buffer_requested(component, NULL, 6, NULL);
    kymo_buffer_received(component, (void *)64, 7, "b");
    kymo_buffer_sent(component, (void *)64, 8, "a");
    kymo_buffer_passed(component, (void *)80, 9, "b", "a");
    kymo_command_sent(component, "seek", -3, "a");
    kymo_command_received(component, "play", 1, "b");
    kymo_sync_point(component, 5000, 3000);
    kymo_component_thread(component, 77, "helper");
    kymo_component_value(component, "quality", 0.5, "low");
    kymo_phase_end(component);
    kymo_component_close(component);
}

/* Each word is one step of the components "a" and "b"; a number sleeps for that many 100 us. */
static void script(char **words)
{
    KymoComponent *a = kymo_component_open("a", NULL, NULL);
    KymoComponent *b = kymo_component_open("b", NULL, NULL);
    for (long sent = 0, received = 0; *words; words++) {
        const char *phases = "0123";
        if (strcmp(*words, "send") == 0)
            kymo_frame_sent(a, (void *)++sent, 1000, "b");
        else if (strcmp(*words, "request") == 0)
            kymo_frame_requested(b, NULL, 0, "a");
        else if (strcmp(*words, "receive") == 0)
            kymo_frame_received(b, (void *)++received, 1000, "a");
        else if (strncmp(*words, "phase", 5) == 0)
            kymo_phase_begin(a, (KymoPhase)(strchr(phases, (*words)[5]) - phases));
        else if (strcmp(*words, "pause") == 0)
            kymo_pause();
        else if (strcmp(*words, "resume") == 0)
            kymo_resume();
        else if (strcmp(*words, "fork") == 0 && fork() > 0)
            _exit(wait(NULL) < 0);
        else
            usleep(100 * strtoul(*words, NULL, 10));
    }
}

/* One zone is open throughout, and spans come and go in it. */
static void spans(long count)
{
    KYMO_ZONE("whole");
    for (int i = 0; i < count; i++) {
        KYMO_EMIT(enter, 10 - i);
        kymo_zone_begin("part");
        burn_us(2000);
        usleep(8000);
        kymo_zone_end();
        KYMO_EMIT(leave);
        kymo_counter("turn", i);
        usleep(15000);
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    slow_stage = strtol(argv[2], NULL, 10);
    makes_requests = argc > 3;
    if (strcmp(argv[1], "chain") == 0)
        chain();
    else if (strcmp(argv[1], "serial") == 0)
        serial();
    else if (strcmp(argv[1], "script") == 0)
        script(argv + 2);
    else if (strcmp(argv[1], "spans") == 0)
        spans(strtol(argv[2], NULL, 10));
    else
        for (int i = 2; i + 2 < argc; i += 3)
            report_all(kymo_component_open(argv[i], argv[i + 1], argv[i + 2]));
    return 0;
}
