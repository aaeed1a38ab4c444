/* Gives each JVM's address spaces their methods, and each Java thread its name and its timer. */
#include "languages/java/record/java_tracer.h"

#include "base/clock.h"
#include "channel/skip_reason.h"
#include "format/notes.h"
#include "languages/java/launcher.h"
#include "languages/java/record/java_code.h"
#include "languages/java/records.h"
#include "record/samplers/timer_sampler.h"

#include <fcntl.h>
#include <limits.h>

struct JavaTracer {
    Session *session;
    GHashTable *threads; /* of JavaThread, by id */
    void *command;       /* the room for its copy, or NULL */
};

typedef struct JavaThread {
    uint32_t id;
    const JavaClass *last_class;
    uint32_t blocking_stack; /* or 0 */
} JavaThread;

static JavaLauncher launcher_of(char *const *command)
{
    char found[PATH_MAX];
    const char *path =
        command ? find_program(command[0], g_getenv("PATH"), found, sizeof found) : NULL;
    return path && inspect_program(AT_FDCWD, path).skip_reason == SKIP_NONE
               ? java_launcher_at(AT_FDCWD, path)
               : LAUNCHER_NONE;
}

/* Perf cannot spare single threads. At a higher rate it would interrupt Java's, which are most of
 * a JVM's work, for samples that are thrown away. The coarse clock's step is the kernel's tick. */
int java_fitting_rate_hz(char *const *command, int rate_hz)
{
    struct timespec tick;
    if (launcher_of(command) == LAUNCHER_NONE || clock_getres(CLOCK_MONOTONIC_COARSE, &tick) != 0)
        return rate_hz;
    /* One less, so that samples do not keep step with the tick. */
    return MIN(rate_hz, (int)(NS_PER_SECOND / (uint64_t)tick.tv_nsec) - 1);
}

char **java_command(JavaTracer *tracer, const char *agent)
{
    char **command = tracer->session->options->command;
    JavaLauncher launcher = launcher_of(command);
    if (launcher == LAUNCHER_NONE)
        return command;
    tracer->command = g_malloc(java_arguments_bytes(command, agent));
    return (char **)java_add_agent(launcher, command, agent, tracer->command);
}

static JavaCode *code_of(Session *session, const RuntimeEvent *event)
{
    if (event->space->java)
        return event->space->java;
    event->space->java = java_code_new(resolver_stack_writer(session->resolver));
    /* Perf's samples and the looks at blocked threads are resolved in the other one. */
    const Thread *thread = tasks_find(session->tasks, event->tid);
    if (thread && thread->process->id == event->process && !thread->process->space->java)
        thread->process->space->java = java_code_ref(event->space->java);
    return event->space->java;
}

static void take_thread(Session *session, RuntimeEvent *event)
{
    JavaThreadRecord record;
    cursor_copy(&event->body, &record, sizeof record);
    record.kernel_name[sizeof record.kernel_name - 1] = '\0';
    g_autofree char *name = java_text_to_utf8(cursor_string(&event->body));
    Thread *thread = tasks_find(session->tasks, event->tid);
    if (!thread || thread->id != event->thread)
        return;
    thread->account.is_timed = !session->options->omits_cpu;
    if (*name)
        tasks_give_long_name(session->tasks, thread, record.kernel_name, name, event->time);
}

static void take_refusal(Session *session, RuntimeEvent *event)
{
    const Thread *thread = tasks_find(session->tasks, event->tid);
    note_warning(session->writer, "the JVM of %s %s; run it on HotSpot, as in any OpenJDK from 11",
                 thread ? thread->process->name : "a program",
                 cursor_u64(&event->body) == JAVA_LACKS_WALKER
                     ? "has no AsyncGetCallTrace, so kymo cannot see its Java frames"
                     : "lacks the JVMTI calls that kymo needs to see its Java frames and pauses");
}

static JavaThread *thread_of(JavaTracer *tracer, const RuntimeEvent *event)
{
    if (!*event->thread_state) {
        *event->thread_state = g_memdup2(&(JavaThread){event->thread}, sizeof(JavaThread));
        g_hash_table_insert(tracer->threads, GUINT_TO_POINTER(event->thread), *event->thread_state);
    }
    return *event->thread_state;
}

static void take(void *state, RuntimeEvent *event)
{
    JavaTracer *tracer = state;
    Session *session = tracer->session;
    JavaCode *code = code_of(session, event);
    Cursor *body = &event->body;
    if (event->kind == RECORD_JAVA_SAMPLE) {
        timer_sampler_take(session, event);
    } else if (event->kind == RECORD_JAVA_METHOD && thread_of(tracer, event)->last_class) {
        java_code_add_method(code, thread_of(tracer, event)->last_class, *body);
    } else if (event->kind == RECORD_JAVA_CLASS) {
        const char *signature = cursor_string(body);
        thread_of(tracer, event)->last_class =
            java_code_add_class(code, signature, cursor_string(body));
    } else if (event->kind == RECORD_JAVA_CODE) {
        JavaCodeRecord range;
        cursor_copy(body, &range, sizeof range);
        java_code_add_range(code, range, cursor_string(body));
    } else if (event->kind == RECORD_JAVA_BLOCKING) {
        thread_of(tracer, event)->blocking_stack = event->stack;
        stack_writer_hold(resolver_stack_writer(session->resolver), event->stack);
    } else if (event->kind == RECORD_JAVA_THREAD) {
        take_thread(session, event);
    } else if (event->kind == RECORD_JAVA_REFUSAL) {
        take_refusal(session, event);
    }
}

/* The two stacks are joined where they have the same call, made by the outermost native frame. */
uint32_t java_complete_wait(JavaTracer *tracer, uint32_t thread_id, uint32_t stack)
{
    const JavaThread *thread = g_hash_table_lookup(tracer->threads, GUINT_TO_POINTER(thread_id));
    if (!thread || !thread->blocking_stack)
        return stack;
    StackWriter *stacks = resolver_stack_writer(tracer->session->resolver);
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t rest = stack; rest;)
        g_array_append_vals(frames, &(uint32_t){stack_writer_pop(stacks, &rest)}, 1);
    const uint32_t *ids = (const void *)frames->data;
    if (frames->len < 2 || ids[frames->len - 1] != stack_writer_label(stacks, NAME_JAVA))
        return stack;
    for (uint32_t joined = thread->blocking_stack; joined;) {
        if (stack_writer_pop(stacks, &joined) != ids[frames->len - 2])
            continue;
        for (guint i = frames->len - 1; i-- > 0;)
            joined = stack_writer_push(stacks, joined, ids[i]);
        return joined;
    }
    return stack;
}

static void forget_thread(void *state, void *thread_state)
{
    const JavaThread *thread = thread_state;
    g_hash_table_remove(((JavaTracer *)state)->threads, GUINT_TO_POINTER(thread->id));
    g_free(thread_state);
}

static bool is_wanted(const Session *session)
{
    return session->options->traces_gc || launcher_of(session->options->command) != LAUNCHER_NONE;
}

static void *open_tracer(Session *session, ChannelSettings *settings)
{
    const RecordOptions *options = session->options;
    settings->follows_java = true;
    settings->java_period_ns = options->omits_cpu ? 0 : NS_PER_SECOND / (uint64_t)options->rate_hz;
    JavaTracer *tracer = g_new(JavaTracer, 1);
    *tracer = (JavaTracer){session, g_hash_table_new(NULL, NULL)};
    return session->java = tracer;
}

static void close_tracer(void *state)
{
    JavaTracer *tracer = state;
    tracer->session->java = NULL;
    g_hash_table_unref(tracer->threads);
    g_free(tracer->command);
    g_free(tracer);
}

const RuntimeHandler java_tracer_handler = {
    "Java frames",      RECORD_JAVA_START,
    RECORD_JAVA_SAMPLE, is_wanted,
    open_tracer,        take,
    close_tracer,       .forget_thread = forget_thread,
};
