/* LLVM's C interface, from the libLLVM of the user's own clang. All IR is in the global context. */
#pragma once

#include "pgo/clang/llvm_functions.h"
#include "util/library.h"

#include <glib.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Transforms/PassBuilder.h>

typedef struct Llvm {
    LLVM_FUNCTIONS(LIBRARY_POINTER)
    LLVMValueRef (*LLVMGetSwitchCaseValue)(LLVMValueRef, unsigned); /* NULL before LLVM 22 */
} Llvm;

extern Llvm llvm;

/* `compiler` is the real path of clang, and `version` its major one. */
bool llvm_load(const char *compiler, int version, GError **error);

#define FOR_EACH_FUNCTION(function, module)                                   \
    for (LLVMValueRef function = llvm.LLVMGetFirstFunction(module); function; \
         (function) = llvm.LLVMGetNextFunction(function))

#define FOR_EACH_INSTRUCTION(instruction, block)                                      \
    for (LLVMValueRef instruction = llvm.LLVMGetFirstInstruction(block); instruction; \
         (instruction) = llvm.LLVMGetNextInstruction(instruction))

/* These two return NULL on failure. */
LLVMModuleRef ir_read(const char *path, GError **error);
LLVMModuleRef ir_parse(const char *text, GError **error);

/* Verifies the module first. */
bool ir_write(LLVMModuleRef module, const char *path, GError **error);

bool ir_run_passes(LLVMModuleRef module, const char *passes, GError **error);

/* LLVMBr. LLVM 23 has two opcodes in its place, and its headers lack the name. */
#define IR_BRANCH ((LLVMOpcode)2)

/* Returns IR_BRANCH for both sorts of branch, and 0 for a value that is no instruction. */
LLVMOpcode ir_opcode(LLVMValueRef value);

/* Whether the value is an instruction of this sort. */
bool ir_is(LLVMValueRef value, LLVMOpcode opcode);

/* Returns the value that leads a switch to a successor other than its first, the default. */
LLVMValueRef ir_case_value(LLVMValueRef instruction, unsigned successor);

/* Fails if an instruction has a form that kymo does not know, and would so leave uncounted. */
bool ir_check_known(LLVMModuleRef module, GError **error);

const char *ir_name(LLVMValueRef value);
LLVMValueRef ir_strip_casts(LLVMValueRef value);

/* Returns "" unless the value is a direct call. */
const char *ir_callee_name(LLVMValueRef value);

/* Returns the absolute path of a function's or an instruction's source, or "". Free it with g_free. */
char *ir_file(LLVMValueRef value);

/* Gives new instructions the line on which the function begins. */
void ir_locate_at_function(LLVMBuilderRef builder, LLVMValueRef function);

/* Returns 0 for an attribute that this LLVM lacks. */
unsigned ir_attribute_kind(const char *name);
bool ir_has_attribute(LLVMValueRef function, const char *name);
void ir_add_attribute(LLVMValueRef function, const char *name);

unsigned ir_metadata_kind(const char *name);
LLVMValueRef ir_string(const char *text);

/* A metadata node of constants, strings and other nodes. */
#define IR_NODE(...)                               \
    llvm.LLVMMDNode((LLVMValueRef[]){__VA_ARGS__}, \
                    sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(LLVMValueRef))
