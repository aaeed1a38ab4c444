/* Makes libLLVM 19's C interface answer as a later one does, for KYMO_LIBLLVM.
 * A branch has the opcode BRANCH_OPCODE, or the next if it has a condition; LLVM 23 has 70. A switch's
 * operands are its subject and its blocks, as from LLVM 22 on. With NO_CASE_VALUES, nothing gives
 * its cases. */
#define _GNU_SOURCE
#include <dlfcn.h>

#ifndef BRANCH_OPCODE
#define BRANCH_OPCODE 70
#endif

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

enum { BRANCH = 2, SWITCH = 3 };

unsigned LLVMGetNumSuccessors(void *instruction);

unsigned LLVMGetInstructionOpcode(void *value)
{
    unsigned opcode = REAL(LLVMGetInstructionOpcode)(value);
    return opcode == BRANCH ? BRANCH_OPCODE + LLVMGetNumSuccessors(value) - 1 : opcode;
}

int LLVMGetNumOperands(void *value)
{
    return LLVMGetInstructionOpcode(value) == SWITCH ? 1 + (int)LLVMGetNumSuccessors(value)
                                                     : REAL(LLVMGetNumOperands)(value);
}

void *LLVMGetOperand(void *value, unsigned index)
{
    int is_block = index && LLVMGetInstructionOpcode(value) == SWITCH;
    return REAL(LLVMGetOperand)(value, is_block ? 2 * index - 1 : index);
}

#ifndef NO_CASE_VALUES
void *LLVMGetSwitchCaseValue(void *instruction, unsigned successor)
{
    return REAL(LLVMGetOperand)(instruction, 2 * successor);
}
#endif
