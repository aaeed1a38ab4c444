/* A signal handler cannot ask the JVM for a name, and a class may be gone by the time that anything
 * else could. So each method is described as its class is loaded. */
#include "languages/java/runtime/jvm_names.h"

#include "base/system_call.h"
#include "channel/lock_records.h"
#include "languages/java/names.h"
#include "languages/java/records.h"
#include "runtime/runtime.h"

#include <sys/prctl.h>

static __thread uint64_t awaited_monitor;

static size_t length_of(const char *text)
{
    return text ? strnlen(text, MAX_JAVA_TEXT_BYTES) : 0;
}

static char *put(char *out, const char *text)
{
    out = text ? mempcpy(out, text, length_of(text)) : out;
    *out = '\0';
    return out + 1;
}

/* Reserves a record of `head_bytes` and two strings, and returns its start or NULL. */
static void *reserve(RuntimeThread *thread, RecordKind kind, size_t head_bytes, const char *first,
                     const char *second)
{
    char *room =
        runtime_reserve(thread, kind, 0, head_bytes + length_of(first) + length_of(second) + 2);
    if (room)
        put(put(room + head_bytes, first), second);
    return room;
}

static void send(RuntimeThread *thread, RecordKind kind, const void *head, size_t head_bytes,
                 const char *first, const char *second)
{
    void *room = reserve(thread, kind, head_bytes, first, second);
    if (!room)
        return;
    memcpy(room, head, head_bytes);
    runtime_commit(thread);
}

static void name_method(RuntimeThread *thread, JavaInterface jvmti, JavaMethod method)
{
    char *name = NULL;
    char *signature = NULL;
    int32_t line_count = 0;
    JvmLine *lines = NULL;
    if (jvmti_method_name(jvmti, method, &name, &signature) != 0)
        return;
    jvmti_method_lines(jvmti, method, &line_count, &lines);
    size_t count = line_count < MAX_JAVA_LINES ? (size_t)line_count : 0;
    JavaMethodRecord *record = reserve(thread, RECORD_JAVA_METHOD,
                                       sizeof *record + count * sizeof(JavaLine), name, signature);
    if (record) {
        *record = (JavaMethodRecord){(uintptr_t)method, count};
        JavaLine *out = (JavaLine *)(record + 1);
        for (size_t i = 0; i < count; i++)
            out[i] = (JavaLine){(uint16_t)lines[i].index, (uint16_t)lines[i].line};
        runtime_commit(thread);
    }
    jvmti_free(jvmti, lines);
    jvmti_free(jvmti, signature);
    jvmti_free(jvmti, name);
}

/* Asking for the methods also makes their ids, without which the walker cannot tell them apart.
 * It stays inside the runtime, so that what the JVM allocates for it is not the program's. */
void jvm_name_class(JavaInterface jvmti, JavaInterface jni, JavaObject java_thread, JavaObject type)
{
    (void)jni, (void)java_thread;
    RuntimeThread *thread = runtime_wants(RECORD_JAVA_START) ? runtime_enter() : NULL;
    if (!thread)
        return;
    int32_t count = 0;
    JavaMethod *methods = NULL;
    char *signature = NULL;
    char *file = NULL;
    if (jvmti_class_methods(jvmti, type, &count, &methods) == 0 && count &&
        jvmti_class_signature(jvmti, type, &signature) == 0) {
        jvmti_source_file(jvmti, type, &file);
        send(thread, RECORD_JAVA_CLASS, "", 0, signature, file);
        for (int32_t i = 0; i < count; i++)
            name_method(thread, jvmti, methods[i]);
    }
    jvmti_free(jvmti, file);
    jvmti_free(jvmti, signature);
    jvmti_free(jvmti, methods);
    runtime_leave();
}

static void name_code(JavaCodeRecord record, const char *name)
{
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return;
    send(thread, RECORD_JAVA_CODE, &record, sizeof record, name, NULL);
    runtime_leave();
}

void jvm_name_compiled_method(JavaInterface jvmti, JavaMethod method, int32_t size,
                              const void *start)
{
    (void)jvmti;
    name_code((JavaCodeRecord){(uintptr_t)start, (uint64_t)size, (uintptr_t)method}, NULL);
}

void jvm_name_stub(JavaInterface jvmti, const char *name, const void *start, int32_t size)
{
    (void)jvmti;
    name_code((JavaCodeRecord){(uintptr_t)start, (uint64_t)size}, name);
}

void *jvm_find_field(JavaInterface jni, JavaObject object, const char *name, const char *type_name)
{
    JavaObject type = jni_class_of(jni, object);
    void *field = jni_find_field(jni, type, name, type_name);
    if (!field)
        jni_clear_exception(jni);
    jni_release(jni, type);
    return field;
}

static void send_thread_name(RuntimeThread *thread, const char *name)
{
    JavaThreadRecord record = {0};
    system_call(SYS_prctl, PR_GET_NAME, record.kernel_name);
    /* The main thread comes back under this name to shut the JVM down. */
    bool is_named = name && strcmp(name, "DestroyJavaVM") != 0;
    send(thread, RECORD_JAVA_THREAD, &record, sizeof record, is_named ? name : NULL, NULL);
}

/* JVMTI answers only once the JVM is up, and a few of the JDK's own threads start before. */
static void name_early_thread(RuntimeThread *thread, JavaInterface jni, JavaObject java_thread)
{
    void *field = jvm_find_field(jni, java_thread, "name", "Ljava/lang/String;");
    JavaObject string = field ? jni_get_object(jni, java_thread, field) : NULL;
    const char *name = string ? jni_text_of(jni, string) : NULL;
    send_thread_name(thread, name);
    if (name)
        jni_release_text(jni, string, name);
}

void jvm_name_thread(JavaInterface jvmti, JavaInterface jni, JavaObject java_thread)
{
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return;
    JvmThreadInfo info = {0};
    if (jvmti_thread_info(jvmti, java_thread, &info) == 0) {
        send_thread_name(thread, info.name);
        jvmti_free(jvmti, info.name);
    } else {
        name_early_thread(thread, jni, java_thread);
    }
    runtime_leave();
}

static char *class_name_of(JavaInterface jvmti, JavaInterface jni, JavaObject object)
{
    char *signature = NULL;
    JavaObject type = jni_class_of(jni, object);
    jvmti_class_signature(jvmti, type, &signature);
    /* A static method locks its class, whose own name says more. */
    if (signature && strcmp(signature, "Ljava/lang/Class;") == 0) {
        jvmti_free(jvmti, signature);
        signature = NULL;
        jvmti_class_signature(jvmti, object, &signature);
    }
    jni_release(jni, type);
    return signature;
}

/* An object's address may change, but asking for its hash would change the hashes of others. */
void jvm_monitor_asked(JavaInterface jvmti, JavaInterface jni, JavaObject java_thread,
                       JavaObject monitor)
{
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return;
    char *waiter = class_name_of(jvmti, jni, java_thread);
    /* A virtual thread may get its monitor on another carrier. */
    if (waiter && strcmp(waiter, "Ljava/lang/VirtualThread;") != 0) {
        char *name = class_name_of(jvmti, jni, monitor);
        awaited_monitor = *(const uint64_t *)monitor;
        LockRecord record = {awaited_monitor, KIND_MONITOR};
        send(thread, RECORD_LOCK_NAME, &record, sizeof record, name ? java_class_name(name) : NULL,
             NULL);
        runtime_send(thread, RECORD_LOCK_WAIT, runtime_stack(thread), &record, sizeof record);
        jvmti_free(jvmti, name);
    }
    jvmti_free(jvmti, waiter);
    runtime_leave();
}

void jvm_monitor_entered(void)
{
    RuntimeThread *thread = awaited_monitor ? runtime_enter() : NULL;
    if (!thread)
        return;
    runtime_send(thread, RECORD_LOCK_WAIT_END, 0, &(LockRecord){awaited_monitor, KIND_MONITOR},
                 sizeof(LockRecord));
    awaited_monitor = 0;
    runtime_leave();
}
