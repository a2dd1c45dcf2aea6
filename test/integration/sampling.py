"""Programs whose shares of time are known, and the sampling service."""

import signal
import subprocess
from contextlib import contextmanager

# Spins for so many milliseconds of its thread's CPU time, however busy the machine is.
SPIN = """#include <time.h>
static inline __attribute__((always_inline)) long spent(void) { struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t); return t.tv_sec * 1000 + t.tv_nsec / 1000000; }
#define SPIN(milliseconds, work) for (long end = spent() + (milliseconds); spent() < end;) \\
    for (volatile int turn = 0; turn < 300000; turn++) { work; }
"""


def spinner(name, work=""):
    """Its work is in a local function, which comes before the only global one."""
    return f"""{SPIN}
        static __attribute__((noinline)) void inner_{name}(int time) {{ SPIN(time, {work}) }}
        void {name}(int time) {{ inner_{name}(time); __asm__(""); }}"""


@contextmanager
def sampler(site, rate=500, before=(), env=None, **options):
    """`libcensus profile`, which must stop cleanly."""
    command = [*before, site.prefix / "bin/libcensus", "profile", f"--rate={rate}"]
    env = site.plain_env | (env or {})
    with subprocess.Popen(
        command, env=env, stderr=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            assert "sampling" in process.stderr.readline()
            yield process
        finally:
            process.send_signal(signal.SIGTERM)
        assert (process.stderr.read(), process.wait()) == ("", 0)
