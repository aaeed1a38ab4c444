/* The methods and the generated code of one JVM, and their frames. */
#pragma once

#include "format/stack_writer.h"
#include "languages/java/frames.h"

#define NAME_JAVA "[java]"
#define NAME_JAVA_UNWALKED "[java unwalked]"

typedef struct JavaCode JavaCode;

JavaCode *java_code_new(StackWriter *stacks);
void java_code_free(JavaCode *code);

typedef struct JavaClass JavaClass;

/* The class lives as long as `code`. `file` may be empty. */
const JavaClass *java_code_add_class(JavaCode *code, const char *signature, const char *file);

/* `body` is that of a RECORD_JAVA_METHOD. */
void java_code_add_method(JavaCode *code, const JavaClass *owner, Cursor body);

/* Takes the place of any code that it overlaps. */
void java_code_add_range(JavaCode *code, JavaCodeRecord range, const char *name);

/* As FrameProvider's `push`. */
uint32_t java_code_push(JavaCode *code, uint32_t stack, const RawFrame *frame,
                        const RawFrame *caller);
