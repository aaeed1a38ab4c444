/* Follows the start and the end of each thread. */
#include "runtime/threads.h"

#include "base/system_call.h"
#include "runtime/process.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <threads.h>

enum {
    LEAST_STACK_BYTES = 16 << 10,
    MOST_MAIN_STACK_BYTES = 1 << 30,
    KEYS_IN_DESCRIPTOR = 32, /* glibc's PTHREAD_KEY_2NDLEVEL_SIZE */
};

extern void *__libc_stack_end;

static pthread_key_t end_key;
static bool has_end_key;
static __thread int home_index; /* a fork keeps this copy */

DECLARE_NEXT(pthread_create);
DECLARE_NEXT(pthread_key_create);
DECLARE_NEXT(thrd_create);

bool thread_open_sender(Sender *sender, bool waits)
{
    RingOwner owner = {runtime_process->instance, runtime_process->pid,
                       home_of(runtime_local.thread)->tid, runtime.is_narrow};
    if (!ring_open(&sender->writer, runtime.channel, owner, waits))
        return false;
    sender_reset(sender);
    return true;
}

bool thread_has_stack(size_t bytes)
{
    uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
    return sp < runtime_local.stack_top && sp >= runtime_local.stack_low + bytes;
}

static void note_stack(size_t stack_bytes)
{
    /* The C library keeps a thread's descriptor at the top of its stack. */
    runtime_local.stack_top = (uintptr_t)pthread_self();
    runtime_local.stack_low = runtime_local.stack_top - stack_bytes;
}

static void await_end(ThreadHome *home)
{
    if (__atomic_load_n(&has_end_key, __ATOMIC_RELAXED))
        pthread_setspecific(end_key, home);
}

static bool move_in(ThreadHome *home)
{
    home->tid = (int)system_call(SYS_gettid);
    home->destructor_rounds = 0;
    home->timer.exists = home->timer.is_chosen = home->timer.has_been_set = false;
    home->thread.is_ready = false;
    home->thread.signals.writer.ring = NULL;
    home_index = home->index;
    runtime_local.thread = &home->thread;
    await_end(home);
    return home->tid > 0 && thread_open_sender(&home->thread.hooks, true);
}

/* If it fails, the thread stays "inside" for good, which turns its hooks off. */
static RuntimeThread *begin_thread(ThreadHome *home, bool is_first, int creator)
{
    if (!home || !move_in(home)) {
        __atomic_fetch_add(&runtime.channel->unseen_threads, 1, __ATOMIC_RELAXED);
        return NULL;
    }
    RuntimeThread *thread = &home->thread;
    thread->is_ready = true;
    if (is_first) {
        process_announce(thread);
    } else {
        StartRecord start = {creator};
        system_call(SYS_prctl, PR_GET_NAME, start.name);
        runtime_send(thread, RECORD_THREAD_START, 0, &start, sizeof start);
    }
    sources_begin_thread(thread);
    return thread;
}

RuntimeThread *runtime_adopt_thread(void)
{
    bool is_first = runtime_is_recording() && !runtime_process->instance;
    if (is_first && !process_begin())
        runtime_stand_aside();
    if (!runtime_is_recording()) {
        runtime_leave();
        return NULL;
    }
    if (!runtime_local.stack_top)
        note_stack(LEAST_STACK_BYTES);
    int saved_errno = errno;
    ThreadHome *home = runtime_local.thread ? home_take_again(home_index) : home_take();
    RuntimeThread *thread = begin_thread(home, is_first, 0);
    errno = saved_errno;
    return thread;
}

static void end_thread(void *pointer)
{
    ThreadHome *home = pointer;
    /* Setting the key again puts this after the program's own destructors. */
    if (++home->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        await_end(home);
        return;
    }
    RuntimeThread *thread = &home->thread;
    if (thread->is_ready) {
        bool was_inside = runtime_local.is_inside;
        runtime_local.is_inside = true;
        sources_end_thread(thread);
        send_end(thread, RECORD_THREAD_END);
        ring_announce_end(&thread->hooks.writer);
        if (thread->signals.writer.ring)
            ring_announce_end(&thread->signals.writer);
        runtime_local.is_inside = was_inside;
    }
    /* A fork that ran no handlers has left it zeroed, and without an owner. */
    if (home->tid)
        home_leave(home);
}

/* It takes the last key whose value needs no allocation, so the program's are numbered as usual. */
static bool create_end_key(void)
{
    pthread_key_t keys[KEYS_IN_DESCRIPTOR];
    size_t count = 0;
    while ((!count || keys[count - 1] < KEYS_IN_DESCRIPTOR - 1) &&
           NEXT(pthread_key_create)(&keys[count], end_thread) == 0)
        count++;
    if (!count)
        return false;
    end_key = keys[--count];
    while (count)
        pthread_key_delete(keys[--count]);
    return has_end_key = true;
}

bool threads_prepare(void)
{
    struct rlimit limit = {0};
    system_call(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit);
    runtime_local.stack_top = (uintptr_t)__libc_stack_end;
    runtime_local.stack_low =
        runtime_local.stack_top -
        (limit.rlim_cur < MOST_MAIN_STACK_BYTES ? limit.rlim_cur : MOST_MAIN_STACK_BYTES);
    return create_end_key();
}

static __attribute__((noinline)) void arrive(ThreadHome *home)
{
    note_stack(home->launch.stack_bytes);
    bool was_inside = __atomic_exchange_n(&runtime_local.is_inside, true, __ATOMIC_SEQ_CST);
    /* A signal handler may have reached a hook first. */
    if (was_inside || runtime_local.thread || !runtime_is_recording()) {
        runtime_local.is_inside = was_inside;
        home_release(home);
    } else if (begin_thread(home, false, home->launch.creator)) {
        runtime_leave();
    }
}

const void *runtime_thread_function(RuntimeThread *thread)
{
    return home_of(thread)->launch.function;
}

/* It ends in a tail call, and so leaves no frame. */
static void *run_thread(void *pointer)
{
    ThreadHome *home = pointer;
    void *(*function)(void *) = home->launch.function;
    void *argument = home->launch.argument;
    arrive(home);
    return function(argument);
}

/* Returns NULL if the new thread is to start as it would alone. */
static ThreadHome *prepare_launch(const pthread_attr_t *attributes, void *function, void *argument)
{
    runtime_settings();
    RuntimeThread *creator = runtime_enter();
    if (!creator)
        return NULL;
    ThreadHome *home = channel_is_open(runtime.channel) ? home_take() : NULL;
    if (home) {
        pthread_attr_t defaults;
        pthread_attr_init(&defaults);
        home->launch = (ThreadLaunch){function, argument, .creator = home_of(creator)->tid};
        pthread_attr_getstacksize(attributes ? attributes : &defaults, &home->launch.stack_bytes);
    } else {
        __atomic_fetch_add(&runtime.channel->homeless_threads, 1, __ATOMIC_RELAXED);
    }
    runtime_leave();
    return home;
}

static int settle_launch(ThreadHome *home, int error)
{
    if (error)
        home_release(home);
    return error;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT int pthread_create(pthread_t *id, const pthread_attr_t *attributes,
                                  void *(*function)(void *), void *argument)
{
    ThreadHome *home = prepare_launch(attributes, function, argument);
    return home ? settle_launch(home, NEXT(pthread_create)(id, attributes, run_thread, home))
                : NEXT(pthread_create)(id, attributes, function, argument);
}

/* The two kinds of thread function differ only in the width of the register that they return. */
RUNTIME_EXPORT int thrd_create(thrd_t *id, thrd_start_t function, void *argument)
{
    ThreadHome *home = prepare_launch(NULL, function, argument);
    return home ? settle_launch(home, NEXT(thrd_create)(id, (void *)run_thread, home))
                : NEXT(thrd_create)(id, function, argument);
}

/* A program that needs every key gets the runtime's too. Its threads then end with the process. */
RUNTIME_EXPORT int pthread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    int error = NEXT(pthread_key_create)(key, destructor);
    if (error != EAGAIN || !__atomic_exchange_n(&has_end_key, false, __ATOMIC_RELAXED))
        return error;
    pthread_key_delete(end_key);
    return NEXT(pthread_key_create)(key, destructor);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
