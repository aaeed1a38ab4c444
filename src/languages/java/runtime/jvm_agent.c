/* The runtime is its own JVMTI agent: -agentpath names the library that is already preloaded. */
#include "languages/java/launcher.h"
#include "languages/java/runtime/jvm_gc.h"
#include "languages/java/runtime/jvm_names.h"
#include "languages/java/runtime/jvm_report.h"
#include "languages/java/runtime/jvm_stack.h"
#include "languages/java/runtime/jvm_structs.h"
#include "runtime/timer/timer.h"

RUNTIME_EXPORT int32_t Agent_OnLoad(JavaInterface vm, const char *options, void *reserved);

/* The JVM's own state for a thread lies at a fixed distance from its JNI interface. */
static ptrdiff_t anchor_sp_offset;
static ptrdiff_t anchor_fp_offset;
static ptrdiff_t anchor_pc_offset;

static bool has_walker;

static void find_anchor(JavaInterface jni, JavaObject java_thread)
{
    void *field = jvm_find_field(jni, java_thread, "eetop", "J");
    const void *state = field ? (const void *)jni_get_long(jni, java_thread, field) : NULL;
    const void *anchor = jvm_field(state, "JavaThread", "_anchor");
    const char *sp = jvm_field(anchor, "JavaFrameAnchor", "_last_Java_sp");
    const char *pc = jvm_field(anchor, "JavaFrameAnchor", "_last_Java_pc");
    const char *fp = jvm_field(anchor, "JavaFrameAnchor", "_last_Java_fp");
    if (!sp || !pc || !fp)
        return;
    anchor_fp_offset = fp - (const char *)jni;
    anchor_pc_offset = pc - (const char *)jni;
    __atomic_store_n(&anchor_sp_offset, sp - (const char *)jni, __ATOMIC_RELEASE);
}

static void on_thread_start(JavaInterface jvmti, JavaInterface jni, JavaObject java_thread)
{
    ptrdiff_t sp_offset = __atomic_load_n(&anchor_sp_offset, __ATOMIC_ACQUIRE);
    jvm_thread.anchor = sp_offset ? (JvmAnchor){(void *)((char *)jni + sp_offset),
                                                (void *)((char *)jni + anchor_fp_offset),
                                                (void *)((char *)jni + anchor_pc_offset)}
                                  : (JvmAnchor){0};
    __atomic_store_n(&jvm_thread.jni, jni, __ATOMIC_SEQ_CST);
    runtime_local.before_blocking = jvm_report_blocking;
    jvm_name_thread(jvmti, jni, java_thread);
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return;
    timer_choose_thread(thread);
    runtime_leave();
}

static void on_thread_end(JavaInterface jvmti, JavaInterface jni, JavaObject java_thread)
{
    if (jvm_thread.jni)
        jvm_name_thread(jvmti, jni, java_thread);
    runtime_local.before_blocking = NULL;
    __atomic_store_n(&jvm_thread.jni, NULL, __ATOMIC_SEQ_CST);
}

static void on_init(JavaInterface jvmti, JavaInterface jni, JavaObject java_thread)
{
    if (!jvm_stack_find_code() && has_walker)
        jvm_report(RECORD_JAVA_REFUSAL, JAVA_HIDES_CODE);
    find_anchor(jni, java_thread);
    on_thread_start(jvmti, jni, java_thread);
    int32_t count = 0;
    JavaObject *types = NULL;
    jvmti_loaded_classes(jvmti, &count, &types);
    for (int32_t i = 0; i < count; i++) {
        jvm_name_class(jvmti, jni, java_thread, types[i]);
        jni_release(jni, types[i]);
    }
    jvmti_free(jvmti, types);
    jvmti_replay(jvmti, JVM_METHOD_COMPILED);
}

/* The first stubs are made before any of them runs. */
static void on_stub(JavaInterface jvmti, const char *name, const void *start, int32_t size)
{
    if (!jvm_code.size)
        jvm_stack_find_code();
    jvm_name_stub(jvmti, name, start, size);
}

/* The walker works only while this event is on. */
static void on_class_load(void)
{
}

/* Returns false if the JVM refuses. */
static bool follow(JavaInterface jvmti)
{
    bool traces_locks = runtime_wants(RECORD_LOCK_WAIT);
    bool traces_gc = runtime_wants(RECORD_GC_BEGIN);
    void *callbacks[JVM_EVENT_LIMIT] = {
        [JVM_INIT] = on_init,
        [JVM_THREAD_START] = on_thread_start,
        [JVM_THREAD_END] = on_thread_end,
        [JVM_CLASS_LOAD] = on_class_load,
        [JVM_CLASS_PREPARE] = jvm_name_class,
        [JVM_METHOD_COMPILED] = jvm_name_compiled_method,
        [JVM_STUB_GENERATED] = on_stub,
        [JVM_MONITOR_ASKED] = traces_locks ? jvm_monitor_asked : NULL,
        [JVM_MONITOR_ENTERED] = traces_locks ? jvm_monitor_entered : NULL,
        [JVM_GC_START] = traces_gc ? jvm_gc_start : NULL,
        [JVM_GC_FINISH] = traces_gc ? jvm_gc_finish : NULL,
    };
    /* Following the compiler also has it keep lines and inlined calls between safepoints. */
    uint64_t wanted = 1ULL << CAN_GET_SOURCE_FILE | 1ULL << CAN_GET_LINES |
                      1ULL << CAN_SEE_COMPILING | 1ULL << CAN_SEE_GC |
                      (uint64_t)traces_locks << CAN_SEE_MONITORS;
    if (jvmti_add_capabilities(jvmti, (uint64_t[2]){wanted}) != 0 ||
        jvmti_set_callbacks(jvmti, callbacks + JVM_INIT,
                            (JVM_EVENT_LIMIT - JVM_INIT) * sizeof *callbacks) != 0)
        return false;
    /* Without it, the threads that start first, such as the finalizer's, are not announced. */
    jvmti_add_capabilities(jvmti, (uint64_t[2]){1ULL << CAN_START_EARLY});
    for (int event = JVM_INIT; event < JVM_EVENT_LIMIT; event++)
        if (callbacks[event] && jvmti_enable(jvmti, event) != 0)
            return false;
    return true;
}

/* Any result but 0 would stop the JVM. */
int32_t Agent_OnLoad(JavaInterface vm, const char *options, void *reserved)
{
    (void)options, (void)reserved;
    static bool has_loaded;
    if (has_loaded || !runtime_wants(RECORD_JAVA_START))
        return 0;
    has_loaded = true;
    const struct link_map *library = object_at(*vm);
    jvm_structs_open(library);
    has_walker = jvm_stack_open(library);
    JavaInterface jvmti = NULL;
    if (vm_get_env(vm, &jvmti, JVMTI_VERSION) != 0 || !follow(jvmti))
        jvm_report(RECORD_JAVA_REFUSAL, JAVA_LACKS_JVMTI);
    else if (!has_walker)
        jvm_report(RECORD_JAVA_REFUSAL, JAVA_LACKS_WALKER);
    else
        jvm_report(RECORD_JAVA_START, 0);
    return 0;
}

static int choose_launcher(int folder_fd, const char *path)
{
    return runtime_wants(RECORD_JAVA_START) ? (int)java_launcher_at(folder_fd, path)
                                            : LAUNCHER_NONE;
}

static size_t agent_room_bytes(char *const *arguments)
{
    return java_arguments_bytes(arguments, runtime.channel->runtime_path);
}

static char *const *add_agent(int launcher, char *const *arguments, void *room)
{
    return java_add_agent((JavaLauncher)launcher, arguments, runtime.channel->runtime_path, room);
}

static const ArgumentEditor agent_option = {.library = LAUNCHER_LIBRARY,
                                            .choose = choose_launcher,
                                            .room_bytes = agent_room_bytes,
                                            .edit = add_agent};
RUNTIME_SOURCE(.arguments = &agent_option);
