/* As much of JNI and JVMTI as the agent uses, so that building needs no JDK. Their specifications
 * fix the numbers: each interface is a pointer to a table of functions. */
#pragma once

#include <stdint.h>

typedef void *const *const *JavaInterface;
typedef void *JavaObject;
typedef void *JavaMethod;

/* Calls the function at an index. It is given the interface, and then the other arguments. */
#define JAVA_CALL(Result, interface, index, types, ...) \
    ((Result(*) types)(*(interface))[index])(interface, __VA_ARGS__)

enum { JVMTI_VERSION = 0x30010200 };

typedef enum JvmEvent {
    JVM_INIT = 50, /* also the first of the callbacks */
    JVM_THREAD_START = 52,
    JVM_THREAD_END = 53,
    JVM_CLASS_LOAD = 55,
    JVM_CLASS_PREPARE = 56,
    JVM_METHOD_COMPILED = 68,
    JVM_STUB_GENERATED = 70,
    JVM_MONITOR_ASKED = 75,
    JVM_MONITOR_ENTERED = 76,
    JVM_GC_START = 81,
    JVM_GC_FINISH = 82,
    JVM_EVENT_LIMIT,
} JvmEvent;

/* Bits in the first word of the capabilities. */
enum {
    CAN_GET_SOURCE_FILE = 11,
    CAN_GET_LINES = 12,
    CAN_SEE_COMPILING = 27,
    CAN_SEE_MONITORS = 28,
    CAN_SEE_GC = 31,
    CAN_START_EARLY = 41,
};

typedef struct JvmLine {
    int64_t index;
    int32_t line;
} JvmLine;

typedef struct JvmThreadInfo {
    char *name;
    int32_t priority;
    uint8_t is_daemon;
    JavaObject group;
    JavaObject loader;
} JvmThreadInfo;

/* Those that return an int return 0 on success. JVMTI numbers its functions from 1. */
/* clang-format off */
#define JVMTI_CALL(jvmti, number, types, ...) JAVA_CALL(int, jvmti, (number) - 1, types, __VA_ARGS__)

#define vm_get_env(vm, ...) JAVA_CALL(int, vm, 6, (JavaInterface, JavaInterface *, int), __VA_ARGS__)

#define jni_clear_exception(jni) ((void (*)(JavaInterface))(*(jni))[17])(jni)
#define jni_release(jni, ...) JAVA_CALL(void, jni, 23, (JavaInterface, JavaObject), __VA_ARGS__)
#define jni_class_of(jni, ...) JAVA_CALL(JavaObject, jni, 31, (JavaInterface, JavaObject), __VA_ARGS__)
#define jni_find_field(jni, ...) JAVA_CALL(void *, jni, 94, (JavaInterface, JavaObject, const char *, const char *), __VA_ARGS__)
#define jni_get_object(jni, ...) JAVA_CALL(JavaObject, jni, 95, (JavaInterface, JavaObject, void *), __VA_ARGS__)
#define jni_get_long(jni, ...) JAVA_CALL(int64_t, jni, 101, (JavaInterface, JavaObject, void *), __VA_ARGS__)
#define jni_text_of(jni, ...) JAVA_CALL(const char *, jni, 169, (JavaInterface, JavaObject, void *), __VA_ARGS__, NULL)
#define jni_release_text(jni, ...) JAVA_CALL(void, jni, 170, (JavaInterface, JavaObject, const char *), __VA_ARGS__)

#define jvmti_enable(jvmti, event) JVMTI_CALL(jvmti, 2, (JavaInterface, int, int, JavaObject, ...), 1, event, NULL)
#define jvmti_thread_info(jvmti, ...) JVMTI_CALL(jvmti, 9, (JavaInterface, JavaObject, JvmThreadInfo *), __VA_ARGS__)
#define jvmti_free(jvmti, ...) JVMTI_CALL(jvmti, 47, (JavaInterface, void *), __VA_ARGS__)
#define jvmti_class_signature(jvmti, ...) JVMTI_CALL(jvmti, 48, (JavaInterface, JavaObject, char **, char **), __VA_ARGS__, NULL)
#define jvmti_source_file(jvmti, ...) JVMTI_CALL(jvmti, 50, (JavaInterface, JavaObject, char **), __VA_ARGS__)
#define jvmti_class_methods(jvmti, ...) JVMTI_CALL(jvmti, 52, (JavaInterface, JavaObject, int32_t *, JavaMethod **), __VA_ARGS__)
#define jvmti_method_name(jvmti, ...) JVMTI_CALL(jvmti, 64, (JavaInterface, JavaMethod, char **, char **, char **), __VA_ARGS__, NULL)
#define jvmti_method_lines(jvmti, ...) JVMTI_CALL(jvmti, 70, (JavaInterface, JavaMethod, int32_t *, JvmLine **), __VA_ARGS__)
#define jvmti_loaded_classes(jvmti, ...) JVMTI_CALL(jvmti, 78, (JavaInterface, int32_t *, JavaObject **), __VA_ARGS__)
#define jvmti_set_callbacks(jvmti, ...) JVMTI_CALL(jvmti, 122, (JavaInterface, void *const *, int32_t), __VA_ARGS__)
#define jvmti_replay(jvmti, ...) JVMTI_CALL(jvmti, 123, (JavaInterface, int), __VA_ARGS__)
#define jvmti_add_capabilities(jvmti, ...) JVMTI_CALL(jvmti, 142, (JavaInterface, const uint64_t *), __VA_ARGS__)
/* clang-format on */
