/* Functions that a jump must not be written over, and some that only look so.
 * Build: gcc -O2 -g untraceable.c -o untraceable     Run: ./untraceable */
#include "case.h"

#define FUNCTION(name, code)                                                         \
    ".globl " #name "\n.type " #name ", @function\n" #name ":\n" code ".size " #name \
    ", . - " #name "\n"

/* clang-format off */
__asm__(
    ".pushsection .text\n"
    ".p2align 4\n"
    FUNCTION(too_short, "mov %edi, %eax\nret\n")
    FUNCTION(early_loop, "xor %eax, %eax\n1: add %edi, %eax\ndec %edi\njnz 1b\nret\n")
    FUNCTION(shared_tail, "neg %edi\n2: lea 1(%rdi), %eax\nnop\nret\n")
    FUNCTION(tail_sharer, "add $10, %edi\nadd $10, %edi\njmp 2b\n")
    FUNCTION(early_branch, "test %edi, %edi\njz 3f\nmov $1, %eax\nret\n3: mov $2, %eax\nret\n")
    FUNCTION(early_load, "mov seven(%rip), %eax\nret\n")
    FUNCTION(early_call, ".cfi_startproc\npush %rbx\n.cfi_def_cfa_offset 16\ncall early_load\n"
                         "pop %rbx\n.cfi_def_cfa_offset 8\nret\n.cfi_endproc\n")
    ".popsection\n");
/* clang-format on */

const int seven = 7;
int too_short(int), early_loop(int), shared_tail(int), tail_sharer(int), early_branch(int);
int early_load(void), early_call(void);

static inline __attribute__((always_inline)) int always_inlined(int number)
{
    return early_branch(number) + 1;
}

NOINLINE void *knows_caller(void)
{
    __asm__ volatile("nop; nop; nop; nop");
    return __builtin_return_address(0);
}

int main(void)
{
    CHECK(too_short(4) == 4 && early_loop(4) == 10 && shared_tail(3) == -2);
    CHECK(tail_sharer(1) == 22 && always_inlined(0) == 3 && always_inlined(1) == 2);
    CHECK(early_call() == 7 && early_load() == 7);
    CHECK((unsigned long)((char *)knows_caller() - (char *)main) < 4096);
    puts("ok");
}
