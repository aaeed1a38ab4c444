/* Calls the C library in ways that are allowed but rare, which a hook can get wrong.
 * Build: gcc -O2 -g -Wall -Wextra rare_calls.c -pthread     Run: ./rare_calls HABIT...
 * Answer: whatever it prints unprofiled. It holds no address, process id or time. */
#include "case.h"
#include "habits.h"

#include <aio.h>
#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

/* Prints a call, its result and errno. A call that succeeds leaves EDOM there. */
#define SHOW(...)                                                               \
    do {                                                                        \
        errno = EDOM;                                                           \
        long result_ = (long)(__VA_ARGS__);                                     \
        printf("%s: %ld, %s\n", #__VA_ARGS__, result_, strerrorname_np(errno)); \
    } while (0)

static void *volatile nowhere = (void *)8;
static void *volatile kept;

static void in_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, argument) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

static struct timespec soon(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (struct timespec){now.tv_sec + 1, now.tv_nsec};
}

static void bad_file_pointers(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && write(ends[1], "ab", 2) == 2);
    SHOW(open(nowhere, O_RDONLY));
    SHOW(openat(-1, nowhere, O_RDONLY));
    SHOW(fopen(nowhere, "r") != NULL);
    SHOW(mkdir(nowhere, 0));
    SHOW(unlink(nowhere));
    SHOW(rename(nowhere, "a"));
    SHOW(rename("a", nowhere));
    SHOW(renameat2(AT_FDCWD, nowhere, AT_FDCWD, "a", ~0U));
    SHOW(read(ends[0], nowhere, 1));
    SHOW(writev(ends[1], nowhere, 1));
    SHOW(pipe(nowhere));
    SHOW(close(-1));
    SHOW(dup2(ends[0], -1));
}

static void bad_socket_pointers(void)
{
    int ends[2];
    char byte;
    struct sockaddr peer;
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends) == 0);
    SHOW(socketpair(AF_UNIX, SOCK_DGRAM, 0, nowhere));
    SHOW(connect(ends[0], nowhere, sizeof peer));
    SHOW(sendto(ends[0], "a", 1, 0, nowhere, sizeof peer));
    SHOW(sendmsg(ends[0], nowhere, 0));
    SHOW(sendmmsg(ends[0], nowhere, 1, 0));
    SHOW(recvmsg(ends[0], nowhere, 0));
    SHOW(accept(ends[0], nowhere, nowhere));
    SHOW(recvfrom(ends[0], &byte, 1, 0, &peer, nowhere));
}

static void bad_signal_pointers(void)
{
    SHOW(sigaltstack(nowhere, NULL));
    SHOW(sigaltstack(NULL, nowhere));
}

static void failing_allocations(void)
{
    volatile size_t huge = SIZE_MAX / 2;
    void *block = malloc(10);
    SHOW((kept = malloc(huge)) != NULL);
    SHOW((kept = calloc(huge, 4)) != NULL);
    SHOW((kept = realloc(block, huge)) != NULL);
    SHOW((kept = reallocarray(NULL, huge, 4)) != NULL);
    SHOW((kept = realloc(malloc(1), 0)) != NULL);
    SHOW((kept = memalign(huge + 2, 1)) != NULL);
    SHOW(posix_memalign(&block, 3, 8));
    SHOW(malloc_usable_size(kept = malloc(0)));
    SHOW(mmap(NULL, 0, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    SHOW(munmap(nowhere, 1));
    SHOW(mremap(nowhere, 1, 1, 0));
}

static void *take_and_die(void *lock)
{
    CHECK(pthread_mutex_lock(lock) == 0);
    return NULL;
}

static void *wait_for_lock(void *lock)
{
    struct timespec deadline = soon();
    SHOW(pthread_mutex_timedlock(lock, &deadline));
    return NULL;
}

static void robust_mutex(void)
{
    pthread_mutexattr_t robust;
    pthread_mutex_t lock;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&lock, &robust);
    in_thread(take_and_die, &lock);
    SHOW(pthread_mutex_lock(&lock));
    SHOW(pthread_mutex_unlock(&lock));
    SHOW(pthread_mutex_lock(&lock));
    in_thread(wait_for_lock, &lock);
}

static void misused_locks(void)
{
    pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
    struct timespec past = {0};
    struct timespec invalid = {0, -1};
    SHOW(pthread_mutex_unlock(&checked));
    SHOW(pthread_mutex_timedlock(&checked, &invalid));
    SHOW(pthread_mutex_lock(&checked));
    SHOW(pthread_mutex_clocklock(&checked, CLOCK_BOOTTIME, &past));
    SHOW(pthread_mutex_destroy(&checked));
    SHOW(pthread_rwlock_timedrdlock(&shared, &invalid));
    SHOW(pthread_rwlock_timedwrlock(&shared, &past));
    SHOW(pthread_rwlock_rdlock(&shared));
    SHOW(pthread_rwlock_wrlock(&shared));
    SHOW(pthread_join(pthread_self(), NULL));
    sem_t semaphore;
    sem_init(&semaphore, 0, 1);
    SHOW(sem_timedwait(&semaphore, &invalid));
    SHOW(sem_timedwait(&semaphore, &past));
    SHOW(sem_timedwait(&semaphore, &past));
}

static void *churn_until_cancelled(void *started)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    sem_post(started);
    for (;;)
        NO_TAIL_CALL();
    return NULL;
}

static void *read_until_cancelled(void *started)
{
    int fd = open("/dev/zero", O_RDONLY);
    sem_post(started);
    for (char byte; read(fd, &byte, 1) == 1;)
        continue;
    return NULL;
}

static void cancellation(void)
{
    sem_t started;
    sem_init(&started, 0, 0);
    for (int i = 0; i < 10; i++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, i % 2 ? churn_until_cancelled : read_until_cancelled,
                       &started);
        sem_wait(&started);
        BURN_MS(2);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        SHOW(result == PTHREAD_CANCELED);
    }
}

static void on_notice(union sigval semaphore)
{
    free(kept = malloc(1));
    BURN_MS(5);
    sem_post(semaphore.sival_ptr);
}

/* The C library starts these threads itself, and wakes the timers' with the signal of cancellation. */
static void library_threads(void)
{
    static sem_t noticed;
    sem_init(&noticed, 0, 0);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = on_notice,
                             .sigev_value.sival_ptr = &noticed};
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    char byte;
    for (int i = 0; i < 3; i++) {
        CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000}, NULL) == 0);
        SHOW(sem_wait(&noticed));
        struct aiocb request = {.aio_fildes = open("/dev/zero", O_RDONLY),
                                .aio_buf = &byte,
                                .aio_nbytes = 1,
                                .aio_sigevent = event};
        CHECK(aio_read(&request) == 0 && sem_wait(&noticed) == 0);
        SHOW(aio_return(&request));
    }
}

/* The kernel cuts each of these short if a signal is pending. */
static void long_transfers(void)
{
    enum { ROOM_BYTES = 16 << 20 };
    char *room = kept = malloc(ROOM_BYTES);
    int zero = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < 3; i++) {
        SHOW(read(zero, room, ROOM_BYTES));
        SHOW(getrandom(room, ROOM_BYTES / 4, 0));
    }
}

static void *use_hooks(void *unused)
{
    free(kept = malloc(100));
    close(open("/", O_RDONLY));
    BURN_MS(10);
    return unused;
}

static void *use_most_of_stack(void *unused)
{
    volatile char room[9 << 10];
    for (size_t i = sizeof room; i > 0; i -= 256)
        room[i - 1] = 1;
    use_hooks(NULL);
    NO_TAIL_CALL();
    return unused;
}

static void least_stack(void)
{
    pthread_attr_t least;
    pthread_t thread;
    use_hooks(NULL);
    pthread_attr_init(&least);
    SHOW(pthread_attr_setstacksize(&least, (size_t)PTHREAD_STACK_MIN));
    SHOW(pthread_create(&thread, &least, use_most_of_stack, NULL));
    SHOW(pthread_join(thread, NULL));
}

static void *outlive_main(void *main_thread)
{
    SHOW(pthread_join(*(pthread_t *)main_thread, NULL));
    return use_hooks(NULL);
}

static void main_thread_exits(void)
{
    static pthread_t self;
    pthread_t thread;
    self = pthread_self();
    CHECK(pthread_create(&thread, NULL, outlive_main, &self) == 0);
    pthread_exit(NULL);
}

static void no_descriptors_left(void)
{
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}) == 0);
    SHOW(open("/", O_RDONLY));
    in_thread(use_hooks, NULL);
}

#if defined(__x86_64__)
__asm__(".symver old_wait, pthread_cond_wait@GLIBC_2.2.5");
__asm__(".symver old_signal, pthread_cond_signal@GLIBC_2.2.5");
int old_wait(pthread_cond_t *condition, pthread_mutex_t *lock);
int old_signal(pthread_cond_t *condition);

static pthread_mutex_t old_lock = PTHREAD_MUTEX_INITIALIZER;

static void *signal_in_the_old_way(void *condition)
{
    pthread_mutex_lock(&old_lock);
    old_signal(condition);
    pthread_mutex_unlock(&old_lock);
    return NULL;
}

/* The first version of these functions keeps only a pointer in the condition. */
static void old_condition(void)
{
    static pthread_cond_t condition;
    pthread_t thread;
    pthread_mutex_lock(&old_lock);
    CHECK(pthread_create(&thread, NULL, signal_in_the_old_way, &condition) == 0);
    SHOW(old_wait(&condition, &old_lock));
}
#else
static void old_condition(void)
{
    unsupported("a C library with two versions of pthread_cond_wait");
}
#endif

static ucontext_t scheduler;
static ucontext_t task;

static void preempt(int number)
{
    volatile char frame[4000];
    for (size_t i = 0; i < sizeof frame; i++)
        frame[i] = (char)number;
    swapcontext(&task, &scheduler);
    for (size_t i = 0; i < sizeof frame; i++)
        CHECK(frame[i] == number);
}

static void run_task(void)
{
    SHOW(raise(SIGUSR1));
}

/* With no alternate stack, the handler's frames are on the task's stack, and can wait there. */
static void handler_switches_context(void)
{
    static char stack[128 << 10];
    struct sigaction action = {.sa_handler = preempt, .sa_flags = SA_ONSTACK};
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && getcontext(&task) == 0);
    task.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    task.uc_link = &scheduler;
    makecontext(&task, run_task, 0);
    CHECK(swapcontext(&scheduler, &task) == 0);
    BURN_MS(30);
    CHECK(swapcontext(&scheduler, &task) == 0);
}

static void *overflow(void *unused)
{
    for (;;) {
        volatile char *room = alloca(1024);
        *room = 1;
        kept = (void *)room;
    }
    return unused;
}

static void overflow_with_no_alternate_stack(void)
{
    struct sigaction action = {.sa_handler = _exit, .sa_flags = SA_ONSTACK};
    CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0);
    if (fork() == 0)
        in_thread(overflow, NULL);
    int status;
    CHECK(wait(&status) > 0);
    SHOW(WIFSIGNALED(status));
}

static void lowered_address_space(void)
{
    SHOW(setrlimit(RLIMIT_AS, &(struct rlimit){32 << 20, 32 << 20}));
    SHOW((kept = malloc(8 << 20)) != NULL);
}

static void lowered_data_size(void)
{
    SHOW(setrlimit(RLIMIT_DATA, &(struct rlimit){4 << 20, 4 << 20}));
    SHOW((kept = malloc(2 << 20)) != NULL);
}

int main(int argc, char **argv)
{
    static const Habit habits[] = {
        HABIT(bad_file_pointers),
        HABIT(bad_socket_pointers),
        HABIT(bad_signal_pointers),
        HABIT(failing_allocations),
        HABIT(robust_mutex),
        HABIT(misused_locks),
        HABIT(cancellation),
        HABIT(library_threads),
        HABIT(long_transfers),
        HABIT(least_stack),
        HABIT(main_thread_exits),
        HABIT(no_descriptors_left),
        HABIT(old_condition),
        HABIT(handler_switches_context),
        HABIT(overflow_with_no_alternate_stack),
        HABIT(lowered_address_space),
        HABIT(lowered_data_size),
        {0},
    };
    CHECK(argc > 1);
    return run_habits(habits, argv);
}
