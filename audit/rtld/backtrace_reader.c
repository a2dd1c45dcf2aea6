/*
 * Starts the stack reader. Nothing is copied, however large the process is. The reader is a
 * grandchild, so the program gets no SIGCHLD, and its own waits find no child.
 */
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "audit/rtld/backtrace_state.h"

enum {
    DESCRIPTORS_FREED = 8, /* for the reader's loader, should the process have used up all */
};

typedef int child_function(struct reading *reading);

/* As vfork, on another stack. The child ends with the function's result. */
RARE static long start_child(long exit_signal, char *stack_end, child_function *function,
                             struct reading *reading)
{
    long flags = CLONE_VM | CLONE_VFORK | exit_signal;
#ifdef __x86_64__
    long result = SYS_clone;
    __asm__ volatile(
        "syscall; test %%rax, %%rax; jnz 1f;"
        "mov %[reading], %%rdi; call *%[function];"
        "mov %%eax, %%edi; mov %[exit], %%eax; syscall; 1:"
        : "+&a"(result)
        : "D"(flags),
          "S"(stack_end), [function] "b"(function), [reading] "d"(reading), [exit] "i"(SYS_exit)
        : "rcx", "r11", "memory", "cc");
#else
    register long result __asm__("x0") = flags;
    register char *stack __asm__("x1") = stack_end;
    register long number __asm__("x8") = SYS_clone;
    __asm__ volatile(
        "svc 0; cbnz x0, 1f;"
        "mov x0, %[reading]; blr %[function]; mov x8, %[exit]; svc 0; 1:"
        : "+&r"(result)
        : "r"(stack),
          "r"(number), [function] "r"(function), [reading] "r"(reading), [exit] "i"(SYS_exit)
        : "memory");
#endif
    return result;
}

RARE static bool has_succeeded(long child)
{
    int status = 1;
    return child > 0 && SYS_CALL(SYS_wait4, child, &status, __WALL, NULL) == child && status == 0;
}

RARE uint64_t stderr_identity(void)
{
    struct stat64 status = {0};
    SYS_CALL(SYS_NUMBER_FSTAT, STDERR_FILENO, &status);
    return status.st_ino ^ status.st_dev << 32;
}

RARE static void open_as(int fd, const char *path, int flags)
{
    sys_close(fd);
    long opened = SYS_CALL(SYS_openat, AT_FDCWD, path, flags);
    if (opened != fd)
        SYS_CALL(SYS_dup3, opened, fd, 0);
}

/* Until the exec, this process's memory is the program's. So the reader needs no right to that. */
RARE static int become_reader(struct reading *reading)
{
    for (int fd = 0; fd < DESCRIPTORS_FREED; fd++)
        sys_close(STACK_REQUEST_MEMORY_FD + fd);
    if (reading->request.signal && stderr_identity() != backtrace_state->first_stderr)
        open_as(STDERR_FILENO, "/dev/null", O_WRONLY);
    open_as(STACK_REQUEST_MEMORY_FD, "/proc/self/mem", O_RDONLY);
    char address[DECIMAL_DIGITS_MAX + 1];
    *write_decimal(address, (uintptr_t)&reading->request) = '\0';
    const char *arguments[] = {backtrace_state->reader, STACK_REQUEST_OPTION, address, NULL};
    const char *environment[] = {NULL};
    SYS_CALL(SYS_execve, arguments[0], arguments, environment);
    return 1;
}

/* The program may ignore SIGCHLD, and then no wait would succeed. */
RARE static int run_grandchild(struct reading *reading)
{
    const uint64_t default_action[4] = {0};
    SYS_CALL(SYS_rt_sigaction, SIGCHLD, default_action, NULL, sizeof(uint64_t));
    char *stack_end = reading->stacks[1] + SPAWN_STACK_SIZE;
    return !has_succeeded(start_child(SIGCHLD, stack_end, become_reader, reading));
}

RARE bool reader_run(struct reading *reading)
{
    reading->request.version = STACK_REQUEST_VERSION;
    reading->request.pid = (uint32_t)sys_getpid();
    char *stack_end = reading->stacks[0] + SPAWN_STACK_SIZE;
    return has_succeeded(start_child(0, stack_end, run_grandchild, reading));
}
