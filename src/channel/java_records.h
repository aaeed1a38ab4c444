/* The bodies of the records about Java. */
#pragma once

#include "base/java_frames.h"
#include "channel/records.h"

typedef enum JavaRefusal { JAVA_LACKS_JVMTI, JAVA_LACKS_WALKER } JavaRefusal;

/* The thread's name in Java follows. */
typedef struct JavaThreadRecord {
    char kernel_name[RECORD_NAME_BYTES];
} JavaThreadRecord;
