/* A busy function that also holds, but jumps over, AVX-512 instructions of every shape.
 * Build: cc -O2 -g vector_code.c     Run: vector_code */
#include "case.h"

NOINLINE static void busy(void)
{
    __asm__ volatile("jmp 1f\n"
                     "vpcmpneqb (%rdi), %ymm17, %k1\n"
                     "kmovd %k1, %eax\n"
                     "vptestnmb %ymm18, %ymm18, %k2\n"
                     "vpternlogd $0xde, 0x1001(%rdi,%rsi,2), %ymm1, %ymm20\n"
                     "vpcmpub $1, 32(%rsp), %ymm17, %k1\n"
                     "vpshufd $3, 16(,%rax,4), %zmm21\n"
                     "vpminub 4(%rip), %ymm17, %ymm19\n"
                     "kortestd %k1, %k2\n"
                     "vzeroupper\n"
                     "1:");
    BURN_MS(60);
}

int main(void)
{
    busy();
    puts("ok");
    return 0;
}
