/* The methods and the generated code of one JVM, and their frames. */
#pragma once

#include "format/stack_writer.h"
#include "languages/java/frames.h"

#define NAME_JAVA "[java]"
#define NAME_JAVA_UNWALKED "[java unwalked]"

typedef struct JavaCode JavaCode;

JavaCode *java_code_new(StackWriter *stacks);
JavaCode *java_code_ref(JavaCode *code);
void java_code_unref(JavaCode *code);

/* Turns "Ljava/util/Map$Entry;" into "java.util.Map$Entry". Free it with g_free. */
char *java_class_name(const char *signature);

/* The JVM's text has surrogate pairs where UTF-8 has four bytes. Free the result with g_free. */
char *java_text_to_utf8(const char *text);

typedef struct JavaClass JavaClass;

/* The class lives as long as `code`. `file` may be empty. */
const JavaClass *java_code_add_class(JavaCode *code, const char *signature, const char *file);

/* `body` is that of a RECORD_JAVA_METHOD. */
void java_code_add_method(JavaCode *code, const JavaClass *owner, Cursor body);

/* Takes the place of any code that it overlaps. */
void java_code_add_range(JavaCode *code, JavaCodeRecord range, const char *name);

/* Returns the frame that a word of a stack stands for, or 0 if it stands for none. */
uint32_t java_code_frame(JavaCode *code, uint64_t word);

/* Whether frames are missing between two words. A virtual thread that has blocked gets its frames
 * back from the heap only as it returns to them. */
bool java_code_has_gap(const JavaCode *code, uint64_t caller, uint64_t callee);
