/* The bodies of the records about Java. */
#pragma once

#include "channel/records.h"
#include "languages/java/frames.h"

typedef enum JavaRefusal {
    JAVA_LACKS_JVMTI,
    JAVA_LACKS_WALKER,
    JAVA_HIDES_CODE,
    JAVA_HIDES_CLEANUP,
    JAVA_REFUSAL_COUNT
} JavaRefusal;

/* The thread's name in Java follows. */
typedef struct JavaThreadRecord {
    char kernel_name[RECORD_NAME_BYTES];
} JavaThreadRecord;
