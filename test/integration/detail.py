"""Programs whose calls and points are known, and what the spool has of them."""

NEXT = """int next(int number) { return number + 1; }
          int idle(void) { return 0; }
          int twice(int number) { return next(next(number)); }"""

# Two threads in each of four processes, of which one ends in exit and two in _exit.
CALLS_IN_THREADS_AND_FORKS = """int next(int);
static void *work(void *unused) { for (int i = 0; i < 100000;) i = next(i); return unused; }
int main(void) {
    int first = fork(), second = fork();
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    pthread_join(thread, NULL);
    while (wait(NULL) > 0) continue;
    if (!second) _exit(0);
    return 0 * first;
}"""

POINTS = """#include <libcensus.h>
int main(void) {
    int size = 0;
    for (int round = 0; round < 10; round++) {
        LIBCENSUS_POINT("restart");
        LIBCENSUS_NUMBER("size", ++size);
        LIBCENSUS_TEXT("solver", round % 2 ? "gmres" : "cg");
    }
    return size != 10;
}"""


def counted(site):
    """For each record, the count of each function."""
    return [
        {f["name"]: f["count"] for library in record["libraries"] for f in library["functions"]}
        for record in site.records("detail")
    ]
