/* Loads kymo's agent into JVMs, takes what it tells of methods and threads, and provides their frames. */
#include "base/clock.h"
#include "channel/skip_reason.h"
#include "format/notes.h"
#include "languages/java/launcher.h"
#include "languages/java/names.h"
#include "languages/java/record/java_code.h"
#include "languages/java/records.h"
#include "record/link/handler_options.h"
#include "record/link/runtime_handler.h"

#include <fcntl.h>
#include <limits.h>

typedef struct JavaTracer {
    Session *session;
    GHashTable *threads; /* of JavaThread, by id */
    void *command;       /* the room for its copy, or NULL */
} JavaTracer;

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

static int limit_rate_hz(char *const *command, int rate_hz)
{
    return launcher_of(command) == LAUNCHER_NONE ? rate_hz : rate_for_timed_threads(rate_hz);
}

static char **edit_command(void *state, const char *agent)
{
    JavaTracer *tracer = state;
    char **command = tracer->session->options->target.command;
    JavaLauncher launcher = launcher_of(command);
    if (launcher == LAUNCHER_NONE)
        return NULL;
    tracer->command = g_malloc(java_arguments_bytes(command, agent));
    return (char **)java_add_agent(launcher, command, agent, tracer->command);
}

/* Only the JVM can walk its frames, so from outside they are one label. */
static bool claims(void *code, uint64_t address, bool is_in_image)
{
    (void)code, (void)address;
    return !is_in_image;
}

static bool edit(void *code, StackWalk *walk)
{
    (void)code;
    if (walk->claimed.address) {
        walk->stack.frames[walk->stack.count - 1] = java_frame(JAVA_UNSEEN, 0, 0);
        walk->stack.end = STACK_WHOLE;
    }
    return false;
}

static uint32_t push(void *state, void *code, uint32_t stack, const RawFrame *frame,
                     const RawFrame *caller)
{
    return code ? java_code_push(code, stack, frame, caller)
                : resolver_label(((JavaTracer *)state)->session->resolver, stack, NAME_JAVA);
}

/* Gives a blocked thread's stack the Java frames that the thread sent before it blocked. The two
 * stacks are joined where they have the same call, made by the outermost native frame. */
static uint32_t place(void *state, void *code, const StackOrigin *origin, uint32_t stack)
{
    (void)code;
    JavaTracer *tracer = state;
    if (origin->moment != WALK_STILL_THREAD)
        return stack;
    const JavaThread *thread =
        g_hash_table_lookup(tracer->threads, GUINT_TO_POINTER(origin->thread));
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

static void detach(void *code)
{
    java_code_free(code);
}

/* It recognises no image, since a JVM without the agent is walked as any generated code is. */
static const FrameProvider provider = {
    .language = LANGUAGE_JAVA,
    .detach = detach,
    .editor = {.claims = claims, .edit = edit},
    .push = push,
    .place = place,
};

static JavaCode *code_of(Session *session, const RuntimeEvent *event)
{
    Attachments *attachments = event->space->attachments;
    JavaCode *code = attachments_find(attachments, &provider);
    if (code)
        return code;
    code = java_code_new(resolver_stack_writer(session->resolver));
    provider_set_attach(resolver_providers(session->resolver), attachments, &provider, code);
    return code;
}

static void take_thread(Session *session, RuntimeEvent *event)
{
    JavaThreadRecord record;
    cursor_copy(&event->body, &record, sizeof record);
    record.kernel_name[sizeof record.kernel_name - 1] = '\0';
    g_autofree char *name = java_text_to_utf8(g_strdup(cursor_string(&event->body)));
    Thread *thread = tasks_find(session->tasks, event->tid);
    if (!thread || thread->id != event->thread)
        return;
    thread->account.is_timed = !session->options->omits_cpu;
    if (*name)
        tasks_give_long_name(session->tasks, thread, record.kernel_name, name, event->time);
}

static void take_refusal(Session *session, RuntimeEvent *event)
{
    static const char *const causes[JAVA_REFUSAL_COUNT] = {
        [JAVA_LACKS_JVMTI] =
            "lacks the JVMTI calls that kymo needs to see its Java frames and pauses",
        [JAVA_LACKS_WALKER] = "has no AsyncGetCallTrace, so kymo cannot see its Java frames",
        [JAVA_HIDES_CODE] = "does not say where its code is, so kymo cannot see its Java frames",
        [JAVA_HIDES_CLEANUP] = "does not tell of G1's cleanup pauses, so they are left out",
    };
    const Thread *thread = tasks_find(session->tasks, event->tid);
    uint64_t refusal = cursor_u64(&event->body);
    if (refusal < JAVA_REFUSAL_COUNT)
        note_warning(session->writer, "the JVM of %s %s; run it on %s",
                     thread ? thread->process->name : "a program", causes[refusal],
                     refusal == JAVA_HIDES_CLEANUP ? "JDK 11 or newer"
                                                   : "HotSpot, as in any OpenJDK from 8");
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
    if (event->kind == RECORD_JAVA_METHOD && thread_of(tracer, event)->last_class) {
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

static void forget_thread(void *state, void *thread_state)
{
    const JavaThread *thread = thread_state;
    g_hash_table_remove(((JavaTracer *)state)->threads, GUINT_TO_POINTER(thread->id));
    g_free(thread_state);
}

static SourceNeed need(const Session *session)
{
    const Target *target = &session->options->target;
    if (!target->command)
        return NEED_NOTHING;
    if (session_has_flag(session, "gc") || launcher_of(target->command) != LAUNCHER_NONE)
        return NEED_PRELOAD;
    /* Any program may start a JVM. But a sampler that works from outside, asked for by name, loads
     * nothing into it. */
    int sampler = session->options->sampler;
    return sampler == SAMPLER_AUTO || sampler == SAMPLER_TIMER ? NEED_PRELOAD_IF_ABLE
                                                               : NEED_NOTHING;
}

static void *open_tracer(Session *session, ChannelSettings *settings)
{
    const RecordOptions *options = session->options;
    settings->chosen_period_ns =
        options->omits_cpu ? 0 : NS_PER_SECOND / (uint64_t)options->rate_hz;
    JavaTracer *tracer = g_new(JavaTracer, 1);
    *tracer = (JavaTracer){session, g_hash_table_new(NULL, NULL)};
    provider_set_add(resolver_providers(session->resolver), &provider, tracer);
    return tracer;
}

static void close_tracer(void *state)
{
    JavaTracer *tracer = state;
    provider_set_remove(resolver_providers(tracer->session->resolver), &provider);
    g_hash_table_unref(tracer->threads);
    g_free(tracer->command);
    g_free(tracer);
}

const RuntimeHandler java_tracer_handler = {
    .subject = "Java frames",
    .first_kind = RECORD_JAVA_START,
    .last_kind = RECORD_JAVA_BLOCKING,
    .need = need,
    .option = "Java's agent",
    .open = open_tracer,
    .take = take,
    .close = close_tracer,
    .forget_thread = forget_thread,
    .edit_command = edit_command,
    .limit_rate_hz = limit_rate_hz,
    .provides_frames = true,
};
