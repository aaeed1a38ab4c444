/* Follows the start and the end of each thread, and reuses the memory of those that are gone. */
#include "runtime/threads.h"

#include "base/page.h"
#include "base/system_call.h"
#include "runtime/process.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <threads.h>

enum {
    SIGNAL_STACK_BYTES = 256 << 10, /* the program's SA_ONSTACK handlers may come to run on it */
    WORK_STACK_BYTES = 64 << 10,    /* a JVM's walker runs on it too */
    LEAST_STACK_BYTES = 16 << 10,
    MOST_MAIN_STACK_BYTES = 1 << 30,
    KEYS_IN_DESCRIPTOR = 32, /* glibc's PTHREAD_KEY_2NDLEVEL_SIZE */
    HOME_TAKEN = 0,
    HOME_VACANT = -1,
};

typedef struct Launch {
    void *(*function)(void *);
    void *argument;
    size_t stack_bytes;
    int creator;
} Launch;

typedef struct ThreadHome {
    uint8_t guard[PAGE_BYTES];
    uint8_t signal_stack[SIGNAL_STACK_BYTES];
    uint8_t work_stack[WORK_STACK_BYTES];
    /* From here on, a fork zeroes it. */
    struct ThreadHome *next;
    int vacancy; /* HOME_TAKEN, HOME_VACANT, or the id of its thread once that is ending */
    int tid;
    int destructor_rounds;
    Launch launch;
    RuntimeThread thread;
} ThreadHome;

extern void *__libc_stack_end;

static pthread_key_t end_key;

DECLARE_NEXT(pthread_create);
DECLARE_NEXT(thrd_create);

static ThreadHome *home_of(RuntimeThread *thread)
{
    return (ThreadHome *)(void *)((char *)thread - offsetof(ThreadHome, thread));
}

stack_t thread_signal_stack(RuntimeThread *thread)
{
    return (stack_t){.ss_sp = home_of(thread)->signal_stack, .ss_size = SIGNAL_STACK_BYTES};
}

void *thread_work_stack(RuntimeThread *thread)
{
    return home_of(thread)->work_stack + WORK_STACK_BYTES;
}

/* The C library still calls free after a thread's last destructor, so only the kernel can tell
 * that a home is no longer in use. */
static bool take_if_vacant(ThreadHome *home)
{
    int vacancy = __atomic_load_n(&home->vacancy, __ATOMIC_ACQUIRE);
    return vacancy != HOME_TAKEN &&
           (vacancy == HOME_VACANT ||
            system_call(SYS_tgkill, runtime_process->pid, vacancy, 0) == -ESRCH) &&
           __atomic_compare_exchange_n(&home->vacancy, &vacancy, HOME_TAKEN, false,
                                       __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static ThreadHome *take_home(void)
{
    ThreadHome **homes = &runtime_process->homes;
    ThreadHome *home = __atomic_load_n(homes, __ATOMIC_ACQUIRE);
    for (; home; home = home->next)
        if (take_if_vacant(home))
            return home;
    home = runtime_map(sizeof *home);
    if (!home)
        return NULL;
    system_call(SYS_mprotect, home->guard, sizeof home->guard, PROT_NONE);
    system_call(SYS_madvise, &home->next, sizeof *home - offsetof(ThreadHome, next),
                MADV_WIPEONFORK);
    while (!__atomic_compare_exchange_n(homes, &home->next, home, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return home;
}

bool thread_open_lane(Lane *lane, bool waits)
{
    if (!ring_open(&lane->writer, runtime.channel, runtime_process->instance, runtime_process->pid,
                   home_of(runtime_local.thread)->tid, waits))
        return false;
    lane_reset(lane);
    return true;
}

static void note_stack(size_t stack_bytes)
{
    /* The C library keeps a thread's descriptor at the top of its stack. */
    runtime_local.stack_top = (uintptr_t)pthread_self();
    runtime_local.stack_low = runtime_local.stack_top - stack_bytes;
}

/* If it fails, the thread stays "inside" for good, which turns its hooks off. */
static RuntimeThread *begin_thread(ThreadHome *home, bool is_first, int creator)
{
    if (home) {
        home->tid = (int)system_call(SYS_gettid);
        home->destructor_rounds = 0;
        home->thread.signals.writer.ring = NULL;
        runtime_local.thread = &home->thread;
        pthread_setspecific(end_key, home);
    }
    if (!home || !thread_open_lane(&home->thread.hooks, true)) {
        if (home)
            home->thread.is_ready = false;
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
    if (!runtime.channel) {
        runtime_leave();
        return NULL;
    }
    bool is_first = !runtime_process->instance;
    if (is_first && !process_begin()) {
        runtime_switch_off();
        runtime.channel = NULL;
        runtime_leave();
        return NULL;
    }
    if (!runtime_local.stack_top)
        note_stack(LEAST_STACK_BYTES);
    int saved_errno = errno;
    ThreadHome *home = runtime_local.thread ? home_of(runtime_local.thread) : take_home();
    RuntimeThread *thread = begin_thread(home, is_first, 0);
    errno = saved_errno;
    return thread;
}

static void end_thread(void *pointer)
{
    ThreadHome *home = pointer;
    /* Setting the key again puts this after the program's own destructors. */
    if (++home->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(end_key, home);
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
    __atomic_store_n(&home->vacancy, home->tid, __ATOMIC_RELEASE);
}

/* It takes the last key whose value needs no allocation, so the program's are numbered as usual. */
static bool create_end_key(void)
{
    pthread_key_t keys[KEYS_IN_DESCRIPTOR];
    size_t count = 0;
    while ((!count || keys[count - 1] < KEYS_IN_DESCRIPTOR - 1) &&
           pthread_key_create(&keys[count], end_thread) == 0)
        count++;
    if (!count)
        return false;
    end_key = keys[--count];
    while (count)
        pthread_key_delete(keys[--count]);
    return true;
}

bool threads_prepare(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_STACK, &limit);
    runtime_local.stack_top = (uintptr_t)__libc_stack_end;
    runtime_local.stack_low =
        runtime_local.stack_top -
        (limit.rlim_cur < MOST_MAIN_STACK_BYTES ? limit.rlim_cur : MOST_MAIN_STACK_BYTES);
    return create_end_key();
}

static __attribute__((noinline)) void move_in(ThreadHome *home)
{
    note_stack(home->launch.stack_bytes);
    /* A signal handler may have reached a hook first. */
    if (runtime_local.thread) {
        __atomic_store_n(&home->vacancy, HOME_VACANT, __ATOMIC_RELEASE);
        return;
    }
    runtime_local.is_inside = true;
    if (begin_thread(home, false, home->launch.creator))
        runtime_leave();
}

/* It ends in a tail call, and so leaves no frame. */
static void *run_thread(void *pointer)
{
    ThreadHome *home = pointer;
    void *(*function)(void *) = home->launch.function;
    void *argument = home->launch.argument;
    move_in(home);
    return function(argument);
}

/* Returns NULL if the new thread is to start as it would alone. */
static ThreadHome *prepare_launch(const pthread_attr_t *attributes, void *function, void *argument)
{
    runtime_settings();
    RuntimeThread *creator = runtime_enter();
    if (!creator)
        return NULL;
    ThreadHome *home = channel_is_open(runtime.channel) ? take_home() : NULL;
    if (home) {
        pthread_attr_t defaults;
        pthread_attr_init(&defaults);
        home->launch = (Launch){function, argument, .creator = home_of(creator)->tid};
        pthread_attr_getstacksize(attributes ? attributes : &defaults, &home->launch.stack_bytes);
    }
    runtime_leave();
    return home;
}

static int settle_launch(ThreadHome *home, int error)
{
    if (error)
        __atomic_store_n(&home->vacancy, HOME_VACANT, __ATOMIC_RELEASE);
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
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
