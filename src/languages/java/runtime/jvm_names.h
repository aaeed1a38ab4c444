/* Tells the recorder the names of Java's methods, code, threads and monitors. The parameters are
 * those of JVMTI's callbacks. */
#pragma once

#include "languages/java/runtime/jvm_interface.h"

/* Returns the id of a field of an object, or NULL. */
void *jvm_find_field(JavaInterface jni, JavaObject object, const char *name, const char *type_name);

void jvm_name_class(JavaInterface jvmti, JavaInterface jni, JavaObject thread, JavaObject type);
void jvm_name_compiled_method(JavaInterface jvmti, JavaMethod method, int32_t size,
                              const void *start);
void jvm_name_stub(JavaInterface jvmti, const char *name, const void *start, int32_t size);
void jvm_name_thread(JavaInterface jvmti, JavaInterface jni, JavaObject thread);

void jvm_monitor_asked(JavaInterface jvmti, JavaInterface jni, JavaObject thread,
                       JavaObject monitor);
void jvm_monitor_entered(void);
