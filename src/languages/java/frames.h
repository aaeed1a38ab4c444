/* The words that stand for Java's frames in a stack, and the descriptions that name them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* No address in a program has either of the top two bits.
 * A method's word has its jmethodID, and above that the index of a bytecode. */
#define JAVA_WORD_METHOD (1ULL << 63)
/* The address of the JVM's own code, which is a frame only if it is in a stub. */
#define JAVA_WORD_CODE (1ULL << 62)
/* With the last: it is in no frame that the JVM gave, and so is a frame in any case. */
#define JAVA_WORD_UNFRAMED (1ULL << 61)

enum { JAVA_ID_BITS = 47, JAVA_NO_INDEX = 0xffff };

/* In place of a jmethodID. */
typedef enum JavaLabel {
    JAVA_UNKNOWN,  /* a method with no id, or native frames that could not be walked */
    JAVA_UNWALKED, /* the JVM could not walk its frames */
    JAVA_UNSEEN,   /* it was not asked to */
    JAVA_LABEL_COUNT,
} JavaLabel;

static inline uint64_t java_word(uint64_t method, uint64_t index)
{
    return JAVA_WORD_METHOD | index << JAVA_ID_BITS | method;
}

static inline bool is_java_word(uint64_t word)
{
    return word & (JAVA_WORD_METHOD | JAVA_WORD_CODE);
}

static inline uint64_t java_word_id(uint64_t word)
{
    return word & ((1ULL << JAVA_ID_BITS) - 1);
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
