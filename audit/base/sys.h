/*
 * System calls without libc. Each returns the kernel's result: a negated errno on failure.
 * glibc's headers supply the numbers and layouts; none of its code is used.
 */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>

#include "audit/base/span.h"

#if defined(__x86_64__)

static inline long sys_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#elif defined(__aarch64__)

static inline long sys_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

#elif defined(__i386__)

static inline long sys_call(long number, long a, long b, long c, long d, long e, long f)
{
    if (number == SYS_mmap) { /* the one call with six arguments takes them in memory */
        long arguments[] = {a, b, c, d, e, f};
        __asm__ volatile("int $0x80" : "+a"(number) : "b"(arguments) : "memory");
        return number;
    }
    __asm__ volatile("int $0x80"
                     : "+a"(number)
                     : "b"(a), "c"(b), "d"(c), "S"(d), "D"(e)
                     : "memory");
    return number;
}

#else
#error "libcensus runs on x86-64 and aarch64"
#endif

#ifdef __i386__
#define SYS_NUMBER_FSTAT SYS_fstat64
#define SYS_NUMBER_FSTATAT SYS_fstatat64
#define SYS_NUMBER_GETEUID SYS_geteuid32
#define SYS_NUMBER_GETGROUPS SYS_getgroups32
#define SYS_OPEN_LARGE_FILE 0100000
#else
#define SYS_NUMBER_FSTAT SYS_fstat
#define SYS_NUMBER_FSTATAT SYS_newfstatat
#define SYS_NUMBER_GETEUID SYS_geteuid
#define SYS_NUMBER_GETGROUPS SYS_getgroups
#define SYS_OPEN_LARGE_FILE 0
#endif

/* SYS_CALL(number, up to six arguments) */
#ifdef __clang_analyzer__
long SYS_CALL(long number, ...); /* so that it sees buffers being filled */
#else
#define SYS_CALL_PADDED(number, a, b, c, d, e, f, ...) \
    sys_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define SYS_CALL(...) SYS_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#endif

#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)

enum {
    SYS_PATH_MAX = 4096,
    SYS_ERRNO_MAX = 4095,
    SYS_MADV_POPULATE_WRITE = 23, /* since Linux 5.14 */
};

/* Never waits for a FIFO, never gains a terminal, and leaks to no child. */
static inline int sys_open(const char *path, int flags, mode_t mode)
{
    flags |= O_CLOEXEC | O_NONBLOCK | O_NOCTTY | SYS_OPEN_LARGE_FILE;
    return (int)SYS_CALL(SYS_openat, AT_FDCWD, path, flags, mode);
}

static inline long sys_read(int fd, void *buffer, size_t size)
{
    return SYS_CALL(SYS_read, fd, buffer, size);
}

static inline void sys_close(int fd)
{
    SYS_CALL(SYS_close, fd);
}

/* One read from the start of a file: all of it, if the result is less than `size`. */
static inline long sys_read_file(const char *path, void *buffer, size_t size)
{
    int fd = sys_open(path, O_RDONLY, 0);
    if (fd < 0)
        return fd;
    long got = sys_read(fd, buffer, size);
    sys_close(fd);
    return got;
}

static inline long sys_stat(const char *path, struct stat64 *status, int flags)
{
    return SYS_CALL(SYS_NUMBER_FSTATAT, AT_FDCWD, path, status, flags);
}

static inline uid_t sys_geteuid(void)
{
    return (uid_t)SYS_CALL(SYS_NUMBER_GETEUID);
}

static inline unsigned long sys_getpid(void)
{
    return (unsigned long)SYS_CALL(SYS_getpid);
}

/* Nanoseconds on a clock; for CLOCK_REALTIME, since 1970. */
static inline uint64_t sys_clock(clockid_t clock)
{
    struct {
        unsigned long seconds;
        unsigned long nanoseconds;
    } now = {0, 0};
    SYS_CALL(SYS_clock_gettime, clock, &now);
    return now.seconds * NANOSECONDS_PER_SECOND + now.nanoseconds;
}

/* The current folder, in a buffer of SYS_PATH_MAX bytes; empty if it has no absolute path. */
static inline struct span sys_getcwd(char *buffer)
{
    buffer[0] = '\0';
    long size = SYS_CALL(SYS_getcwd, buffer, SYS_PATH_MAX);
    return size > 0 && buffer[0] == '/' ? (struct span){buffer, (size_t)size - 1} : NO_SPAN;
}

/* The file that the kernel is running, in a buffer of SYS_PATH_MAX bytes; empty without /proc. */
static inline struct span sys_own_executable(char *buffer)
{
    long size = SYS_CALL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", buffer, SYS_PATH_MAX);
    struct span path = {buffer, size > 0 ? (size_t)size : 0};
    struct span deleted = SPAN(" (deleted)");
    return span_ends_with(path, deleted) ? span_head(path, path.size - deleted.size) : path;
}

static inline void *sys_map_as(size_t size, int sharing)
{
    long address = SYS_CALL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                            sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return address < 0 && address >= -SYS_ERRNO_MAX ? NULL : (void *)address;
}

/* Zeroed memory of which only the touched pages cost anything, or NULL. */
static inline void *sys_map(size_t size)
{
    return sys_map_as(size, MAP_PRIVATE);
}

/* The same, shared with forked children. A core would get all of it, so it is left out of those. */
static inline void *sys_map_shared(size_t size)
{
    void *memory = sys_map_as(size, MAP_SHARED);
    if (memory)
        SYS_CALL(SYS_madvise, memory, size, MADV_DONTDUMP);
    return memory;
}

static inline void sys_unmap(void *address, size_t size)
{
    SYS_CALL(SYS_munmap, address, size);
}
