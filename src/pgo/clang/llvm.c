/* Loads libLLVM, and wraps the calls that take several steps. */
#include "pgo/clang/llvm.h"

#include "util/failure.h"

/* The C interface never gives an opcode's number to another. */
enum { OPCODE_UNCONDITIONAL_BRANCH = 70, OPCODE_CONDITIONAL_BRANCH, LAST_KNOWN_OPCODE = 71 };

Llvm llvm;

static const char *load(const char *file)
{
    static const char *const names[] = {LLVM_FUNCTIONS(LIBRARY_NAME) NULL};
    const char *problem = library_load(file, names, &llvm);
    if (problem)
        return problem;
    /* From LLVM 19 on, debug records hang on the next instruction, and a phi must not take them. */
    library_load(file, (const char *[]){"LLVMPositionBuilderBeforeInstrAndDbgRecords", NULL},
                 &llvm.LLVMPositionBuilderBefore);
    library_load(file, (const char *[]){"LLVMGetSwitchCaseValue", NULL},
                 &llvm.LLVMGetSwitchCaseValue);
    return NULL;
}

bool llvm_load(const char *compiler, int version, GError **error)
{
    const char *chosen = g_getenv("KYMO_LIBLLVM");
    if (chosen && *chosen) {
        const char *problem = load(chosen);
        return !problem ||
               fail(error, "cannot load the libLLVM that KYMO_LIBLLVM names: %s", problem);
    }
    g_autofree char *folder = g_canonicalize_filename("../../lib", compiler);
    g_autofree char *older = g_strdup_printf("libLLVM-%d.so.1", version);
    g_autofree char *plain = g_strdup_printf("libLLVM-%d.so", version);
    g_autofree char *newer = g_strdup_printf("libLLVM.so.%d.1", version);
    const char *const names[] = {newer, older, plain};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(names); i++) {
        g_autofree char *file = g_build_filename(i < G_N_ELEMENTS(names) ? folder : "",
                                                 names[i % G_N_ELEMENTS(names)], NULL);
        if (!load(file))
            return true;
    }
    return fail(error,
                "found no libLLVM %d for %s; install it (on Debian, libllvm%d), or set "
                "KYMO_LIBLLVM to its path",
                version, compiler, version);
}

static bool fail_with_message(GError **error, const char *what, char *message)
{
    fail(error, "%s: %.*s", what, message ? (int)strcspn(message, "\n") : 0,
         message ? message : "");
    llvm.LLVMDisposeMessage(message);
    return false;
}

static LLVMModuleRef parse_buffer(LLVMMemoryBufferRef buffer, GError **error)
{
    LLVMModuleRef module = NULL;
    char *message = NULL;
    if (!llvm.LLVMParseIRInContext(llvm.LLVMGetGlobalContext(), buffer, &module, &message))
        return module;
    fail_with_message(error, "libLLVM cannot read the IR; check that it is this clang's own",
                      message);
    return NULL;
}

LLVMModuleRef ir_read(const char *path, GError **error)
{
    LLVMMemoryBufferRef buffer;
    char *message = NULL;
    if (!llvm.LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &message))
        return parse_buffer(buffer, error);
    fail_with_message(error, path, message);
    return NULL;
}

LLVMModuleRef ir_parse(const char *text, GError **error)
{
    return parse_buffer(llvm.LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "kymo"),
                        error);
}

bool ir_write(LLVMModuleRef module, const char *path, GError **error)
{
    char *message = NULL;
    if (llvm.LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
        return fail_with_message(error, "kymo has made invalid IR; compile this file without it",
                                 message);
    llvm.LLVMDisposeMessage(message);
    return llvm.LLVMWriteBitcodeToFile(module, path) == 0 || fail(error, "cannot write %s", path);
}

bool ir_run_passes(LLVMModuleRef module, const char *passes, GError **error)
{
    LLVMPassBuilderOptionsRef options = llvm.LLVMCreatePassBuilderOptions();
    LLVMErrorRef failure = llvm.LLVMRunPasses(module, passes, NULL, options);
    llvm.LLVMDisposePassBuilderOptions(options);
    return !failure ||
           fail(error, "libLLVM cannot run %s: %s", passes, llvm.LLVMGetErrorMessage(failure));
}

LLVMOpcode ir_opcode(LLVMValueRef value)
{
    unsigned opcode = llvm.LLVMGetInstructionOpcode(value);
    return opcode == OPCODE_UNCONDITIONAL_BRANCH || opcode == OPCODE_CONDITIONAL_BRANCH
               ? IR_BRANCH
               : (LLVMOpcode)opcode;
}

bool ir_is(LLVMValueRef value, LLVMOpcode opcode)
{
    return ir_opcode(value) == opcode;
}

/* Before LLVM 22, a switch's operands are pairs of a value and a block. */
LLVMValueRef ir_case_value(LLVMValueRef instruction, unsigned successor)
{
    return llvm.LLVMGetSwitchCaseValue ? llvm.LLVMGetSwitchCaseValue(instruction, successor)
                                       : llvm.LLVMGetOperand(instruction, 2 * successor);
}

static bool is_known(LLVMValueRef instruction)
{
    unsigned opcode = ir_opcode(instruction);
    if (opcode == LLVMSwitch && !llvm.LLVMGetSwitchCaseValue)
        return (unsigned)llvm.LLVMGetNumOperands(instruction) ==
               2 * llvm.LLVMGetNumSuccessors(instruction);
    return opcode && opcode <= LAST_KNOWN_OPCODE;
}

static bool fail_unknown_instruction(LLVMValueRef function, LLVMValueRef instruction,
                                     GError **error)
{
    char *text = llvm.LLVMPrintValueToString(instruction);
    const char *start = text + strspn(text, " ");
    fail(error,
         "%s: this clang's IR has an instruction that kymo does not know, '%.*s'; upgrade kymo, "
         "or use an older clang",
         ir_name(function), (int)strcspn(start, ",\n"), start);
    llvm.LLVMDisposeMessage(text);
    return false;
}

bool ir_check_known(LLVMModuleRef module, GError **error)
{
    FOR_EACH_FUNCTION(function, module)
    {
        for (LLVMBasicBlockRef block = llvm.LLVMGetFirstBasicBlock(function); block;
             block = llvm.LLVMGetNextBasicBlock(block)) {
            FOR_EACH_INSTRUCTION(instruction, block)
            {
                if (!is_known(instruction))
                    return fail_unknown_instruction(function, instruction, error);
            }
        }
    }
    return true;
}

/* A first byte of 1 tells LLVM to take the rest as it is. */
const char *ir_name(LLVMValueRef value)
{
    const char *name = llvm.LLVMGetValueName2(value, &(size_t){0});
    return name ? name + (*name == 1) : "";
}

LLVMValueRef ir_strip_casts(LLVMValueRef value)
{
    while (llvm.LLVMIsAConstantExpr(value))
        value = llvm.LLVMGetOperand(value, 0);
    return value;
}

const char *ir_callee_name(LLVMValueRef value)
{
    if (!ir_is(value, LLVMCall) && !ir_is(value, LLVMInvoke))
        return "";
    LLVMValueRef callee = llvm.LLVMGetCalledValue(value);
    return llvm.LLVMIsConstant(callee) ? ir_name(ir_strip_casts(callee)) : "";
}

char *ir_file(LLVMValueRef value)
{
    unsigned length = 0;
    const char *text = llvm.LLVMGetDebugLocFilename(value, &length);
    if (!length)
        return g_strdup("");
    g_autofree char *name = g_strndup(text, length);
    text = llvm.LLVMGetDebugLocDirectory(value, &length);
    g_autofree char *folder = g_strndup(length ? text : "", length);
    return g_canonicalize_filename(name, g_path_is_absolute(folder) ? folder : NULL);
}

void ir_locate_at_function(LLVMBuilderRef builder, LLVMValueRef function)
{
    LLVMMetadataRef scope = llvm.LLVMGetSubprogram(function);
    llvm.LLVMSetCurrentDebugLocation2(
        builder, scope ? llvm.LLVMDIBuilderCreateDebugLocation(llvm.LLVMGetGlobalContext(),
                                                               llvm.LLVMGetDebugLocLine(function),
                                                               0, scope, NULL)
                       : NULL);
}

unsigned ir_attribute_kind(const char *name)
{
    return llvm.LLVMGetEnumAttributeKindForName(name, strlen(name));
}

bool ir_has_attribute(LLVMValueRef function, const char *name)
{
    unsigned kind = ir_attribute_kind(name);
    return kind && llvm.LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind);
}

void ir_add_attribute(LLVMValueRef function, const char *name)
{
    llvm.LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        llvm.LLVMCreateEnumAttribute(llvm.LLVMGetGlobalContext(), ir_attribute_kind(name), 0));
}

unsigned ir_metadata_kind(const char *name)
{
    return llvm.LLVMGetMDKindID(name, (unsigned)strlen(name));
}

LLVMValueRef ir_string(const char *text)
{
    return llvm.LLVMMDString(text, (unsigned)strlen(text));
}
