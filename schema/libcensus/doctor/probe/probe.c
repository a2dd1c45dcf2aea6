/*
 * Prints the nanoseconds that some calls through the PLT take. It has no libc, so that it runs
 * under any loader.
 */
#include "audit/base/sys.h"

enum {
    CALLS = 200000,
    ROUNDS = 5,
};

int probe_call(void);
_Noreturn void probe_start(void);

#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
void probe_start(void)
{
    uint64_t best = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = sys_clock(CLOCK_MONOTONIC);
        for (int call = 0; call < CALLS; call++)
            probe_call();
        uint64_t took = sys_clock(CLOCK_MONOTONIC) - start;
        best = took < best ? took : best;
    }
    char digits[DECIMAL_DIGITS_MAX];
    SYS_CALL(SYS_write, 1, digits, write_decimal(digits, best) - digits);
    for (;;)
        SYS_CALL(SYS_exit_group, 0);
}
