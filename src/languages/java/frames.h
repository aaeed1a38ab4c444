/* Java's frames in a RawStack, and the descriptions that name them. */
#pragma once

#include "languages/languages.h"

typedef enum JavaFrameKind {
    JAVA_METHOD,        /* the address is a jmethodID, and the detail the index of a bytecode */
    JAVA_CODE,          /* an address in the JVM's own code, which is a frame only in a stub */
    JAVA_UNFRAMED_CODE, /* likewise, but in no frame that the JVM gave, so a frame in any case */
    JAVA_UNKNOWN,       /* native frames that could not be walked */
    JAVA_UNWALKED,      /* the JVM could not walk its frames */
    JAVA_UNSEEN,        /* it was not asked to */
} JavaFrameKind;

#define JAVA_NO_INDEX UINT32_MAX

static inline RawFrame java_frame(JavaFrameKind kind, uint64_t address, uint32_t index)
{
    return (RawFrame){address, index, kind, LANGUAGE_JAVA};
}

typedef struct JavaLine {
    uint16_t index; /* of the first bytecode */
    uint16_t line;
} JavaLine;

enum { MAX_JAVA_LINES = 1500, MAX_JAVA_TEXT_BYTES = 900 };

/* Its lines follow, and then its name and its signature. It is of the thread's last class. */
typedef struct JavaMethodRecord {
    uint64_t method;
    uint64_t line_count;
} JavaMethodRecord;

/* A name follows, which is empty for a compiled method. */
typedef struct JavaCodeRecord {
    uint64_t start;
    uint64_t size;
    uint64_t method;
} JavaCodeRecord;
