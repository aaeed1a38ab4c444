/* A three-stage video pipeline, whose decoder is too slow for its camera.
 *
 *     cc -O2 -g -pthread pipeline.c $(pkg-config --cflags --libs kymo) -o pipeline
 *     kymo watch -- ./pipeline
 *     kymo report --view pipeline
 *
 * The camera makes 50 frames a second, and the decoder manages 40. So 40 reach the display, and the
 * camera drops 10 for want of a buffer. An argument gives the length of the run in seconds. */
#include <kymo.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MS ((int64_t)1000000)
#define CAMERA_PERIOD_NS (20 * MS)
#define DECODE_NS (25 * MS)
#define PARSE_NS (5 * MS) /* the part of decoding that the processor does */
#define DISPLAY_NS (2 * MS)

enum { POOL_FRAMES = 6, QUEUE_SLOTS = POOL_FRAMES + 1, FRAME_BYTES = 640 * 480 };

typedef struct Frame {
    int64_t capture_time;
    unsigned char pixels[FRAME_BYTES];
} Frame;

/* One thread puts, and one takes. It has room for the whole pool, and for the NULL that ends it. */
typedef struct Queue {
    sem_t filled;
    Frame *slots[QUEUE_SLOTS];
    unsigned put_count;
    unsigned take_count;
} Queue;

static Frame pool[POOL_FRAMES];
static Queue empty, captured, decoded;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static void sleep_until(int64_t deadline)
{
    struct timespec time = {deadline / (1000 * MS), deadline % (1000 * MS)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) != 0)
        continue;
}

static void put(Queue *queue, Frame *frame)
{
    queue->slots[queue->put_count++ % QUEUE_SLOTS] = frame;
    sem_post(&queue->filled);
}

static Frame *take(Queue *queue)
{
    while (sem_wait(&queue->filled) != 0)
        continue;
    return queue->slots[queue->take_count++ % QUEUE_SLOTS];
}

static Frame *take_if_ready(Queue *queue)
{
    return sem_trywait(&queue->filled) ? NULL : queue->slots[queue->take_count++ % QUEUE_SLOTS];
}

static KymoComponent *begin_stage(const char *name, const char *type, const char *domains)
{
    kymo_name_thread(name);
    KymoComponent *stage = kymo_component_open(name, type, domains);
    kymo_phase_begin(stage, KYMO_SETUP);
    kymo_component_thread(stage, 0, name);
    return stage;
}

/* Returns NULL once the peer has stopped. */
static Frame *next_frame(KymoComponent *stage, Queue *queue, const char *peer)
{
    kymo_frame_requested(stage, NULL, FRAME_BYTES, peer);
    Frame *frame = take(queue);
    if (frame) {
        kymo_frame_received(stage, frame, FRAME_BYTES, peer);
    } else {
        kymo_command_received(stage, "stop", 0, peer);
        kymo_phase_begin(stage, KYMO_CLEANUP);
    }
    return frame;
}

static __attribute__((noinline)) void work_on(Frame *frame, int64_t deadline)
{
    while (now() < deadline)
        for (size_t i = 1; i < FRAME_BYTES / 8; i++)
            frame->pixels[i] += frame->pixels[i - 1];
}

static void *decode(void *unused)
{
    KymoComponent *stage = begin_stage("decode", "decoder", "video");
    kymo_component_value(stage, "codec", 1, "example");
    kymo_phase_begin(stage, KYMO_STEADY);
    /* It stands for a chip, which takes DECODE_NS over each frame, one after another. */
    int64_t done_time = 0;
    for (Frame *frame; (frame = next_frame(stage, &captured, "camera"));) {
        KYMO_ZONE("decode");
        int64_t start = frame->capture_time > done_time ? frame->capture_time : done_time;
        work_on(frame, start + PARSE_NS);
        sleep_until(done_time = start + DECODE_NS);
        kymo_frame_sent(stage, frame, FRAME_BYTES, "display");
        put(&decoded, frame);
    }
    kymo_command_sent(stage, "stop", 0, "display");
    put(&decoded, NULL);
    kymo_component_close(stage);
    return unused;
}

static void *display(void *unused)
{
    KymoComponent *stage = begin_stage("display", "sink", "audio,video");
    kymo_phase_begin(stage, KYMO_STEADY);
    for (Frame *frame; (frame = next_frame(stage, &decoded, "decode"));) {
        KYMO_ZONE("display");
        int64_t time = now();
        kymo_sync_point(stage, time, frame->capture_time); /* the sound is played live */
        work_on(frame, time + DISPLAY_NS);
        kymo_buffer_sent(stage, frame, FRAME_BYTES, "camera");
        put(&empty, frame);
    }
    kymo_component_close(stage);
    return unused;
}

/* Returns how many frames it dropped. */
static int capture(KymoComponent *stage, int count)
{
    int dropped = 0;
    int64_t time = now();
    for (int i = 0; i < count; i++) {
        kymo_frame_requested(stage, NULL, FRAME_BYTES, "sensor");
        sleep_until(time += CAMERA_PERIOD_NS);
        kymo_frame_received(stage, NULL, FRAME_BYTES, "sensor");
        Frame *frame = take_if_ready(&empty);
        if (!frame) {
            kymo_frame_dropped(stage, NULL, FRAME_BYTES);
            kymo_counter("dropped", ++dropped);
            continue;
        }
        kymo_buffer_received(stage, frame, FRAME_BYTES, "display");
        frame->capture_time = time;
        kymo_frame_sent(stage, frame, FRAME_BYTES, "decode");
        put(&captured, frame);
    }
    return dropped;
}

int main(int argc, char **argv)
{
    int count = (int)((argc > 1 ? strtod(argv[1], NULL) : 5) * 1000 * MS / CAMERA_PERIOD_NS);
    KymoComponent *stage = begin_stage("camera", "source", "video");
    sem_init(&empty.filled, 0, 0);
    sem_init(&captured.filled, 0, 0);
    sem_init(&decoded.filled, 0, 0);
    for (int i = 0; i < POOL_FRAMES; i++) {
        char label[16];
        snprintf(label, sizeof label, "frame %d", i);
        kymo_label(&pool[i], label);
        put(&empty, &pool[i]);
    }
    pthread_t decoder, screen;
    if (pthread_create(&decoder, NULL, decode, NULL) ||
        pthread_create(&screen, NULL, display, NULL))
        return 1;

    kymo_phase_begin(stage, KYMO_STEADY);
    int dropped = capture(stage, count);

    kymo_phase_begin(stage, KYMO_CLEANUP);
    kymo_command_sent(stage, "stop", 0, "decode");
    put(&captured, NULL);
    pthread_join(decoder, NULL);
    pthread_join(screen, NULL);
    kymo_component_close(stage);
    fprintf(stderr, "%d of %d frames were dropped\n", dropped, count);
    return 0;
}
