/* Each worker claims the target that is due first, sleeps until then, and tries to stop it. A stop can
 * take long to come, so there is a worker for each target, up to a limit. */
#include "record/stops/stop_pool.h"

#include "base/clock.h"
#include "record/cpu/sampling_period.h"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LONGEST_WAIT_NS (2 * NS_PER_SECOND)
#define SHORT_SLICE_NS (100 * NS_PER_US)

enum { MAX_WORKERS = 16, WORKER_STACK_BYTES = 256 << 10, TRIES_IN_STRETCH = 64, MAX_QUEUED = 4096 };

struct StopTarget {
    StopSubject subject; /* for the worker that has claimed it */
    uint32_t thread;
    StopOrder order;
    uint64_t period_ns;  /* near that of the order */
    uint64_t ordered_ns; /* what that was then */
    unsigned tries_left; /* at that period */
    uint64_t due_time;
    bool is_listed;
    bool is_claimed;
    bool is_removed;
};

struct StopPool {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t has_let_go;
    GPtrArray *waiting; /* the targets that have an order and no worker */
    GQueue stops;       /* by time */
    GRand *random;
    StopCosts costs;
    unsigned workers;
    unsigned idle_workers;
    unsigned holding_workers;
    bool is_suspended;
    bool is_closed;
};

typedef struct StopWorker {
    cpu_set_t usual_cpus;
    int cpu; /* to which it keeps; or -1 */
} StopWorker;

static struct timespec timespec_at(uint64_t time)
{
    return (struct timespec){(time_t)(time / NS_PER_SECOND), (long)(time % NS_PER_SECOND)};
}

static void clear_pool(void *pointer)
{
    StopPool *pool = pointer;
    g_ptr_array_unref(pool->waiting);
    g_queue_clear_full(&pool->stops, g_free);
    g_rand_free(pool->random);
}

static void free_target(StopTarget *target)
{
    stop_subject_close(&target->subject);
    g_free(target);
}

/* On a full machine a worker would otherwise get its processor at the next tick, and so keep step with
 * that. From Linux 6.12, a thread that asks for a short slice preempts at once. */
static void wake_promptly(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    prctl(PR_SET_TIMERSLACK, 1);
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = SHORT_SLICE_NS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void move_to(StopWorker *worker, int cpu)
{
    cpu = cpu < CPU_SETSIZE ? cpu : -1;
    if (cpu == worker->cpu)
        return;
    cpu_set_t one = {0};
    CPU_SET((size_t)MAX(cpu, 0), &one);
    worker->cpu = cpu >= 0 && sched_setaffinity(0, sizeof one, &one) == 0 ? cpu : -1;
    if (worker->cpu < 0)
        sched_setaffinity(0, sizeof worker->usual_cpus, &worker->usual_cpus);
}

/* Tries come at an even pace, which covers a loop better than chance would. Each stretch has another
 * period, so that none can keep step for long. */
static void advance(StopPool *pool, StopTarget *target, uint64_t now)
{
    uint64_t ordered_ns = target->order.period_ns;
    bool has_changed =
        ordered_ns > target->ordered_ns / 4 * 5 || ordered_ns < target->ordered_ns / 5 * 4;
    if (!target->tries_left-- || has_changed) {
        target->ordered_ns = ordered_ns;
        target->period_ns = sampling_period_near(ordered_ns, pool->random);
        target->tries_left = TRIES_IN_STRETCH;
    }
    uint64_t missed = (now - MIN(now, target->due_time)) / target->period_ns;
    target->due_time += (missed + 1) * target->period_ns;
}

static StopTarget *claim(StopPool *pool)
{
    guint first = 0;
    StopTarget **targets = (void *)pool->waiting->pdata;
    for (guint i = 1; i < pool->waiting->len; i++)
        first = targets[i]->due_time < targets[first]->due_time ? i : first;
    StopTarget *target = g_ptr_array_steal_index_fast(pool->waiting, first);
    target->is_listed = false;
    target->is_claimed = true;
    uint64_t now = clock_now_ns();
    if (target->due_time < now)
        advance(pool, target, now);
    return target;
}

static void release(StopPool *pool, StopTarget *target)
{
    target->is_claimed = false;
    target->is_listed = target->order.count && !target->is_removed;
    if (target->is_listed)
        g_ptr_array_add(pool->waiting, target);
    if (target->is_removed)
        free_target(target);
}

static void deliver(StopPool *pool, StopTarget *target, Stop *stop)
{
    stop->tid = target->subject.tid;
    stop->thread = target->thread;
    stop->weight_ns = (1 + stop->late_ns / target->period_ns) * target->period_ns;
    target->order.count = stop->refusal ? 0 : target->order.count - (target->order.count > 0);
    GList *earlier = pool->stops.tail;
    while (earlier && ((Stop *)earlier->data)->time > stop->time)
        earlier = earlier->prev;
    g_queue_insert_after(&pool->stops, earlier, stop);
}

/* It is called with the lock, and lets go of it meanwhile. Returns whether the worker may go on. */
static bool serve(StopPool *pool, StopWorker *worker, StopTarget *target)
{
    target->subject.seems_calm = target->order.seems_calm;
    int cpu = target->order.is_idle ? -1 : stop_subject_cpu(&target->subject);
    pthread_mutex_unlock(&pool->lock);
    move_to(worker, cpu);
    struct timespec due = timespec_at(target->due_time);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) != 0)
        continue;
    pthread_mutex_lock(&pool->lock);
    if (!target->order.count || pool->is_suspended || pool->stops.length >= MAX_QUEUED)
        return true;
    StopRequest request = {target->due_time,
                           target->order.copy_bytes,
                           target->order.spares_real_time,
                           target->order.spares_fragile_calls,
                           worker->cpu >= 0,
                           target->order.windows,
                           &pool->is_suspended};
    pool->holding_workers++;
    pthread_mutex_unlock(&pool->lock);
    bool is_entangled = false;
    Stop *stop = thread_stop(&target->subject, request, &is_entangled);
    pthread_mutex_lock(&pool->lock);
    pool->costs.tries++;
    if (!--pool->holding_workers && pool->is_suspended)
        pthread_cond_signal(&pool->has_let_go);
    if (stop)
        deliver(pool, target, stop);
    return !is_entangled;
}

static void *work(void *pointer)
{
    StopPool *pool = pointer;
    prctl(PR_SET_NAME, "kymo-ptrace");
    wake_promptly();
    StopWorker worker = {.cpu = -1};
    sched_getaffinity(0, sizeof worker.usual_cpus, &worker.usual_cpus);
    uint64_t counted_ns = 0;
    pthread_mutex_lock(&pool->lock);
    for (bool goes_on = true; goes_on && !pool->is_closed;) {
        if (!pool->waiting->len) {
            pthread_cond_wait(&pool->has_work, &pool->lock);
            continue;
        }
        pool->idle_workers--;
        StopTarget *target = claim(pool);
        goes_on = serve(pool, &worker, target);
        release(pool, target);
        pool->idle_workers++;
        uint64_t used_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        pool->costs.cpu_ns += used_ns - counted_ns;
        counted_ns = used_ns;
    }
    pool->workers--;
    pool->idle_workers--;
    pthread_mutex_unlock(&pool->lock);
    g_atomic_rc_box_release_full(pool, clear_pool);
    return NULL;
}

static void find_worker(StopPool *pool)
{
    pthread_cond_signal(&pool->has_work);
    if (pool->idle_workers >= pool->waiting->len || pool->workers == MAX_WORKERS)
        return;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    pthread_t worker;
    if (pthread_create(&worker, &attributes, work, pool) == 0) {
        (void)g_atomic_rc_box_acquire(pool);
        pool->workers++;
        pool->idle_workers++;
    }
    pthread_attr_destroy(&attributes);
}

StopPool *stop_pool_new(void)
{
    StopPool *pool = g_atomic_rc_box_new0(StopPool);
    *pool = (StopPool){PTHREAD_MUTEX_INITIALIZER, .waiting = g_ptr_array_new(),
                       .random = g_rand_new_with_seed((guint32)clock_now_ns())};
    pthread_cond_init(&pool->has_work, NULL);
    pthread_cond_init(&pool->has_let_go, NULL);
    return pool;
}

void stop_pool_suspend(StopPool *pool, bool is_suspended)
{
    struct timespec limit = timespec_at(clock_now_ns() + LONGEST_WAIT_NS);
    pthread_mutex_lock(&pool->lock);
    __atomic_store_n(&pool->is_suspended, is_suspended, __ATOMIC_RELEASE);
    while (is_suspended && pool->holding_workers &&
           pthread_cond_clockwait(&pool->has_let_go, &pool->lock, CLOCK_MONOTONIC, &limit) == 0)
        continue;
    pthread_mutex_unlock(&pool->lock);
}

void stop_pool_free(StopPool *pool)
{
    stop_pool_suspend(pool, true);
    pthread_mutex_lock(&pool->lock);
    pool->is_closed = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    g_atomic_rc_box_release_full(pool, clear_pool);
}

StopTarget *stop_target_new(pid_t pid, pid_t tid, uint32_t thread)
{
    return g_memdup2(&(StopTarget){{pid, tid}, thread}, sizeof(StopTarget));
}

void stop_pool_order(StopPool *pool, StopTarget *target, StopOrder order)
{
    pthread_mutex_lock(&pool->lock);
    target->order = order;
    if (target->is_listed && !order.count)
        target->is_listed = !g_ptr_array_remove_fast(pool->waiting, target);
    if (order.count && !target->is_listed && !target->is_claimed) {
        target->due_time = clock_now_ns();
        advance(pool, target, 0);
        target->due_time -= (uint64_t)(g_rand_double(pool->random) * (double)target->period_ns);
        release(pool, target);
    }
    if (target->is_listed)
        find_worker(pool);
    pthread_mutex_unlock(&pool->lock);
}

void stop_pool_remove(StopPool *pool, StopTarget *target)
{
    stop_pool_order(pool, target, (StopOrder){target->order.period_ns});
    pthread_mutex_lock(&pool->lock);
    target->is_removed = true;
    if (!target->is_claimed)
        free_target(target);
    pthread_mutex_unlock(&pool->lock);
}

Stop *stop_pool_take(StopPool *pool, uint64_t time)
{
    pthread_mutex_lock(&pool->lock);
    const Stop *first = g_queue_peek_head(&pool->stops);
    Stop *stop = first && first->time <= time ? g_queue_pop_head(&pool->stops) : NULL;
    pthread_mutex_unlock(&pool->lock);
    return stop;
}

StopCosts stop_pool_costs(StopPool *pool)
{
    pthread_mutex_lock(&pool->lock);
    StopCosts costs = pool->costs;
    pthread_mutex_unlock(&pool->lock);
    return costs;
}
