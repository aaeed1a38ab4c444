/* Frames that compact rules cannot describe, or that have no CFI at all (x86-64).
 * Build: gcc -O2 -g -Wall -Wextra odd_frames.c -o odd_frames     Run: ./odd_frames
 * Answer: each of these has its time under the callers named: main > by_rbx > under_rbx_spin,
 * main > realigned > under_realigned_spin, main > call_bare > bare_leaf (no CFI, no frame),
 * main > call_bare > framed_leaf and late_frame_leaf (no CFI, frame pointer),
 * coroutine > coroutine_spin (whole).
 * opaque_leaf (no CFI, pushes, no frame pointer, indirect jumps) is under [truncated], never straight under main. */
#include "case.h"

#include <alloca.h>
#include <ucontext.h>

void by_rbx(void);
void bare_leaf(long turns);
void framed_leaf(long turns);
void late_frame_leaf(long turns);
void opaque_leaf(long turns);

#define FUNCTION(name, body)                                                                       \
    __asm__(".text\n.globl " #name "\n.type " #name ",@function\n" #name ":\n" body ".size " #name \
            ",.-" #name "\n")

FUNCTION(by_rbx, ".cfi_startproc\n push %rbx\n .cfi_def_cfa_offset 16\n .cfi_offset rbx,-16\n"
                 "mov %rsp,%rbx\n .cfi_def_cfa_register rbx\n sub $256,%rsp\n and $-64,%rsp\n"
                 "call under_rbx_spin\n mov %rbx,%rsp\n .cfi_def_cfa_register rsp\n"
                 "pop %rbx\n .cfi_def_cfa_offset 8\n ret\n .cfi_endproc\n");
FUNCTION(bare_leaf, "1: dec %rdi\n jnz 1b\n ret\n");
FUNCTION(framed_leaf, "push %rbp\n mov %rsp,%rbp\n push $1\n 1: dec %rdi\n jnz 1b\n leave\n ret\n");
FUNCTION(late_frame_leaf, ".fill 64,1,0x90\n push %rbp\n mov %rsp,%rbp\n push $1\n"
                          "1: dec %rdi\n jnz 1b\n leave\n ret\n");
FUNCTION(opaque_leaf, "push $1\n lea 1f(%rip),%rax\n jmp *%rax\n 1: dec %rdi\n jnz 1b\n"
                      "lea 2f(%rip),%rax\n jmp *%rax\n 2: pop %rax\n ret\n");

NOINLINE void under_rbx_spin(void)
{
    BURN_MS(60);
}
NOINLINE void under_realigned_spin(void *first, void *second)
{
    BURN_MS(60);
    CHECK(first != second);
}
NOINLINE void coroutine_spin(void)
{
    BURN_MS(60);
}
NOINLINE void coroutine(void)
{
    coroutine_spin();
    NO_TAIL_CALL();
}

NOINLINE void realigned(size_t size)
{
    _Alignas(128) char wide[128];
    under_realigned_spin(wide, alloca(size));
}

NOINLINE void call_bare(void (*leaf)(long))
{
    for (long end = cpu_us() + 60000; cpu_us() < end;)
        leaf(500000);
}

int main(void)
{
    static char stack[1 << 16];
    static ucontext_t outer, inner;
    by_rbx();
    realigned(100);
    call_bare(bare_leaf);
    call_bare(framed_leaf);
    call_bare(late_frame_leaf);
    call_bare(opaque_leaf);
    CHECK(getcontext(&inner) == 0);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, coroutine, 0);
    CHECK(swapcontext(&outer, &inner) == 0);
    puts("ok");
    return 0;
}
