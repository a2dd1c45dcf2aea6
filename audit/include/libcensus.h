/*
 * Named points in a program or library, for C, C++ and Fortran. A site that runs libcensus may
 * count them, or keep a summary of their values. Elsewhere each costs one predictable branch.
 * There is nothing to link, and you may copy this file into your source (MIT licence).
 *
 * In C and C++:
 *
 *     LIBCENSUS_POINT("mylib.restart");
 *     LIBCENSUS_NUMBER("mylib.matrix_size", n);
 *     LIBCENSUS_TEXT("mylib.solver", solver_name);
 *
 * In preprocessed Fortran 2003, include this file after the `contains` of a module or program:
 *
 *     call libcensus_point('mylib.restart')
 *     call libcensus_point('mylib.matrix_size', n)
 *     call libcensus_point('mylib.solver', solver_name)
 *
 * A region is timed under `libcensus run --regions`, --time or --trace. Its name is any text, and
 * is the same at both ends. Recording may be switched off and on around a phase, for all threads.
 *
 *     LIBCENSUS_BEGIN("solve");      call libcensus_begin('solve')
 *     LIBCENSUS_END("solve");        call libcensus_end('solve')
 *     LIBCENSUS_RECORDING_OFF();     call libcensus_recording_off()
 *     LIBCENSUS_RECORDING_ON();      call libcensus_recording_on()
 *
 * For these, Fortran needs `#define LIBCENSUS_REGIONS` before the include.
 *
 * A point's name is a literal. A value is evaluated once, whether or not the point is bound.
 * Names and texts are cut at 100 bytes.
 *
 * These print the calling thread's stack on stderr, under `libcensus run --backtrace` or with
 * LIBCENSUS_BACKTRACE=1. Elsewhere the first prints glibc's list of addresses, and the second
 * nothing.
 *
 *     LIBCENSUS_BACKTRACE();
 *     call libcensus_point('libcensus.backtrace')
 */

#if defined(__STDC__) || defined(__cplusplus)
#ifndef LIBCENSUS_H
#define LIBCENSUS_H

#include <stddef.h>

#if defined(__linux__) && defined(__LP64__) && defined(__GNUC__)

#include <sys/auxv.h>

/* Whether the point is bound. The auditor leaves its address in place of the kernel's few flags. */
__attribute__((cold, noinline, unused, no_instrument_function)) static int
libcensus_reach(const char *name, int is_number, double number, const char *text)
{
    const unsigned long up_to_nul = ~0UL;
    const unsigned long flags_max = 0xffff;
    int (*entry)(const char *, unsigned long, const double *, const char *, unsigned long);
    const double *given[2] = {NULL, NULL};
    static unsigned long known;
    unsigned long address = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!address) {
        address = getauxval(AT_FLAGS);
        if (address <= flags_max)
            return 0;
        __atomic_store_n(&known, address, __ATOMIC_RELAXED);
    }
    given[1] = &number;
    __builtin_memcpy(&entry, &address, sizeof entry);
    return entry(name, up_to_nul, given[is_number], text, up_to_nul);
}

#define LIBCENSUS_REACH(name, is_number, number, text)                                        \
    do {                                                                                      \
        static char libcensus_is_unbound;                                                     \
        double libcensus_number = number;                                                     \
        const char *libcensus_text = text;                                                    \
        if (__builtin_expect(!__atomic_load_n(&libcensus_is_unbound, __ATOMIC_RELAXED), 0) && \
            !libcensus_reach("" name, is_number, libcensus_number, libcensus_text))           \
            __atomic_store_n(&libcensus_is_unbound, 1, __ATOMIC_RELAXED);                     \
    } while (0)

/* From <execinfo.h>, under other names, since a program may have a `backtrace` of its own. */
int libcensus_list_frames(void **, int) __asm__("backtrace");
void libcensus_print_frames(void *const *, int, int) __asm__("backtrace_symbols_fd");

static __inline__ __attribute__((unused)) void libcensus_backtrace(void)
{
    void *frames[64];
    if (libcensus_reach("libcensus.backtrace", 0, 0, NULL))
        return;
#ifdef __GLIBC__
    libcensus_print_frames(frames, libcensus_list_frames(frames, 64), 2);
#endif
    (void)frames;
}

/* The empty statement keeps the caller on the stack, where the compiler would end it in a jump. */
#define LIBCENSUS_BACKTRACE()     \
    do {                          \
        libcensus_backtrace();    \
        __asm__ __volatile__(""); \
    } while (0)

#else
#define LIBCENSUS_BACKTRACE() ((void)0)
#define LIBCENSUS_REACH(name, is_number, number, text) ((void)(number), (void)(text))
#endif

#ifdef __cplusplus
#define LIBCENSUS_NUMBER(name, value) LIBCENSUS_REACH(name, 1, static_cast<double>(value), NULL)
#else
#define LIBCENSUS_NUMBER(name, value) LIBCENSUS_REACH(name, 1, (double)(value), NULL)
#endif
#define LIBCENSUS_TEXT(name, value) LIBCENSUS_REACH(name, 0, 0, value)
#define LIBCENSUS_POINT(name) LIBCENSUS_REACH(name, 0, 0, NULL)

#define LIBCENSUS_BEGIN(region) LIBCENSUS_TEXT("libcensus.begin", region)
#define LIBCENSUS_END(region) LIBCENSUS_TEXT("libcensus.end", region)
#define LIBCENSUS_RECORDING_OFF() LIBCENSUS_POINT("libcensus.off")
#define LIBCENSUS_RECORDING_ON() LIBCENSUS_POINT("libcensus.on")

#endif
#else
/* These lines suit both the fixed and the free form. */
/* clang-format off */
      subroutine libcensus_point(name, value)
        use, intrinsic :: iso_c_binding
        character(*), intent(in) :: name
        class(*), intent(in), optional :: value
        interface
          function getauxval(which) bind(c)
            import
            integer(c_long), value :: which
            integer(c_long) :: getauxval
          end function
        end interface
        abstract interface
          function reach(name, m, number, text, n) bind(c)
            import
            character(kind=c_char) :: name(*), text(*)
            integer(c_size_t), value :: m, n
            type(c_ptr), value :: number
            integer(c_int) :: reach
          end function
        end interface
        integer(c_long), parameter :: at_flags = 8, flags_max = 65535
        integer(c_long), save :: address = -1
        procedure(reach), pointer :: auditor
        real(c_double), target :: number
        type(c_ptr) :: given
        integer(c_size_t) :: m, n
        integer(c_int) :: is_bound

        if (address == 0) return
        if (address == -1) then
          m = getauxval(at_flags)
          address = merge(m, 0_c_long, m > flags_max)
          if (address == 0) return
        end if
        call c_f_procpointer(transfer(address, c_null_funptr), auditor)
        m = len(name)
        n = 0
        given = c_null_ptr
        if (present(value)) then
          given = c_loc(number)
          select type (value)
          type is (character(*))
            n = len(value)
            is_bound = auditor(name, m, c_null_ptr, value, n)
            return
          type is (integer(c_int32_t))
            number = real(value, c_double)
          type is (integer(c_int64_t))
            number = real(value, c_double)
          type is (real(c_float))
            number = real(value, c_double)
          type is (real(c_double))
            number = value
          class default
            given = c_null_ptr
          end select
        end if
        is_bound = auditor(name, m, given, name, n)
      end subroutine
#ifdef LIBCENSUS_REGIONS
      subroutine libcensus_reach(name, text, is_unbound)
        use, intrinsic :: iso_c_binding
        character(*), intent(in) :: name, text
        logical, intent(inout) :: is_unbound
        interface
          function getauxval(which) bind(c)
            import
            integer(c_long), value :: which
            integer(c_long) :: getauxval
          end function
        end interface
        integer(c_long), parameter :: at_flags = 8, flags_max = 65535

        if (getauxval(at_flags) > flags_max) then
          call libcensus_point(name, text)
        else
          is_unbound = .true.
        end if
      end subroutine

      subroutine libcensus_begin(region)
        character(*), intent(in) :: region
        logical, save :: unbound = .false.
        if (unbound) return
        call libcensus_reach('libcensus.begin', region, unbound)
      end subroutine

      subroutine libcensus_end(region)
        character(*), intent(in) :: region
        logical, save :: unbound = .false.
        if (unbound) return
        call libcensus_reach('libcensus.end', region, unbound)
      end subroutine

      subroutine libcensus_recording_off()
        call libcensus_point('libcensus.off')
      end subroutine

      subroutine libcensus_recording_on()
        call libcensus_point('libcensus.on')
      end subroutine
#endif
/* clang-format on */
#endif
