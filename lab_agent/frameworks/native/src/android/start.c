// The program's entry on Android, in place of the NDK's crtbegin_dynamic.o.
#include "libc.h"

int main(int count, char **arguments);

// `stack` is where the kernel has left the arguments and the environment.
__attribute__((used)) static void enter(void *stack) {
    // Bionic looks here for the program's constructors and destructors. It has none.
    static void *arrays[6];
    __libc_init(stack, NULL, main, arrays);
}

__asm__(".text\n"
        ".globl _start\n"
        ".type _start, %function\n"
        "_start:\n"
#if defined(__aarch64__)
        "mov x29, #0\n"
        "mov x30, #0\n"
        "mov x0, sp\n"
        "b enter\n"
#elif defined(__arm__)
        "mov r0, sp\n"
        "bl enter\n"
#else
        "xor %ebp, %ebp\n"
        "mov %rsp, %rdi\n"
        "and $-16, %rsp\n"
        "call enter\n"
#endif
);
