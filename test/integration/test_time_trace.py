"""libcensus run --trace, and the page that draws a trace."""

import os
import signal
import subprocess

import pytest
from detail import NEXT
from harness import succeed, wait_until
from timed_runs import (
    build,
    details_of,
    entered,
    events_of,
    figures,
    mpi_named,
    run_line,
    with_header,
)

pytestmark = pytest.mark.needs_packages

PING_PONG = """#include <mpi.h>
int main(void) {
    static double ball[100];
    int rank, numbers[2], sum;
    MPI_Request requests[2];
    MPI_Comm reversed;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 4; i++)
        if (i % 2 == rank) MPI_Send(ball, i + 1, MPI_DOUBLE, !rank, i, MPI_COMM_WORLD);
        else MPI_Recv(ball, 100, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG,
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Irecv(ball, 50, MPI_DOUBLE, rank, 9, reversed, &requests[0]);
    MPI_Isend(ball + 50, 10 + rank, MPI_DOUBLE, rank, 9, reversed, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Bcast(ball, 3, MPI_DOUBLE, 1, MPI_COMM_WORLD);
    MPI_Allgather(&rank, 1, MPI_INT, numbers, 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return sum != 1;
}"""

# A callback frees a communicator, whose handle MPI then uses again; and two messages wait, matched.
HANDLES = """#include <mpi.h>
static MPI_Comm inner;
static int drop(MPI_Comm outer, int key, void *value, void *state) { return MPI_Comm_free(&inner); }
int main(void) {
    int rank, key, number = 0;
    MPI_Comm outer, alone, reversed;
    MPI_Message first, second;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &outer);
    MPI_Comm_dup(outer, &inner);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, drop, &key, 0);
    MPI_Comm_set_attr(outer, key, 0);
    MPI_Barrier(inner);
    MPI_Comm_free(&outer);
    for (int i = 0; i < 4; i++) {
        MPI_Comm_dup(MPI_COMM_SELF, &alone);
        MPI_Allgather(&rank, 1, MPI_INT, &number, 1, MPI_INT, alone);
    }
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    if (rank == 1) {
        MPI_Send(&rank, 1, MPI_INT, 0, 1, MPI_COMM_WORLD);
        MPI_Send(&rank, 1, MPI_INT, 1, 2, reversed);
    } else {
        MPI_Mprobe(1, 1, MPI_COMM_WORLD, &first, MPI_STATUS_IGNORE);
        MPI_Mprobe(0, 2, reversed, &second, MPI_STATUS_IGNORE);
        MPI_Mrecv(&number, 1, MPI_INT, &first, MPI_STATUS_IGNORE);
        MPI_Mrecv(&number, 1, MPI_INT, &second, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}"""

FILES_AND_THREADS = """#include <libcensus.h>
static void *work(void *unused) {
    LIBCENSUS_BEGIN("<b>work");
    usleep(30000);
    LIBCENSUS_END("<b>work");
}
int main(void) {
    char bytes[100] = "";
    int file = open("data", O_RDWR | O_CREAT, 0600);
    write(file, bytes, 40);
    pread(file, bytes, 100, 10);
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    return pthread_join(thread, NULL);
}"""

DIVIDES = """volatile double zero;
int next(int);
int main(void) { next(0); zero = 1 / zero; return next(-1); }"""

# It makes as many calls as its first word says, and then ends as its second says.
LOOP = """int next(int);
int main(int count, char **words) {
    for (int i = 0, calls = atoi(words[1]); i < calls;) i = next(i);
    FILE *result = fopen("result", "w");
    if (fputs("done", result) < 0 || fclose(result)) return 1;
    if (count > 2) *words[2] == 'k' ? raise(SIGKILL) : pause();
    return 4;
}"""


@pytest.fixture
def loop(site):
    site.program(LOOP, site.library("next", NEXT))


def traced(site, line):
    return site.plain(run_line(site, "--trace trace " + line))


@pytest.mark.parametrize("name", ["mpich", "open-mpi"])
def test_a_ping_pong_has_its_messages_and_collectives(site, name):
    mpi = mpi_named(name)
    build(site, mpi.c, "a.c", PING_PONG)
    succeed(traced(site, f"{mpi.launcher} ./program"))
    events = events_of(site)
    world = 'Communicator: "MPI_COMM_WORLD"'
    for rank, peer in [(0, 1), (1, 0)]:
        sent = [f"{world}, Tag: {tag}, Length: {8 * (tag + 1)}" for tag in (rank, rank + 2)]
        assert details_of(events, "MPI_SEND", rank) == [
            f'Receiver: {peer} ("Thread 0"), {rest}' for rest in sent
        ]
        assert details_of(events, "MPI_RECV", peer) == [
            f'Sender: {rank} ("Thread 0"), {rest}' for rest in sent
        ]
        (send,) = details_of(events, "MPI_ISEND", rank)
        (receive,) = details_of(events, "MPI_IRECV", peer)
        assert send.startswith(f"Receiver: {rank} ") and receive.startswith(f"Sender: {peer} ")
        assert all(f"Tag: 9, Length: {80 + 8 * rank}," in text for text in (send, receive))
        assert send.endswith(*details_of(events, "MPI_ISEND_COMPLETE", rank))
        assert receive.endswith(*details_of(events, "MPI_IRECV_REQUEST", peer))
        bcast, allgather = details_of(events, "MPI_COLLECTIVE_END", rank)
        assert "BCAST" in bcast and "Root: 1 " in bcast
        assert bcast.endswith(f"Sent: {24 * rank}, Received: {24 * peer}")
        assert "ALLGATHER" in allgather and allgather.endswith("Sent: 4, Received: 8")
        assert "ALLREDUCE" in details_of(events, "NON_BLOCKING_COLLECTIVE_COMPLETE", rank)[0]
    balls = [event for event in events if event.kind in ("MPI_SEND", "MPI_RECV")]
    assert [event.location for event in balls] == [0, 1, 1, 0] * 2


@pytest.mark.parametrize("name", ["mpich", "open-mpi"])
def test_each_event_has_its_own_communicator(site, name):
    mpi = mpi_named(name)
    build(site, mpi.c, "a.c", HANDLES)
    succeed(traced(site, f"{mpi.launcher} ./program"))
    events = events_of(site)
    in_world = ["MPI_COMM_WORLD" in text for text in details_of(events, "MPI_COLLECTIVE_END")]
    assert in_world == [True] + [False] * 4
    assert ["MPI_COMM_WORLD" in text for text in details_of(events, "MPI_RECV")] == [True, False]


@pytest.mark.parametrize("calls", ["-fplt", "-fno-plt"])
def test_files_threads_and_counters(site, calls):
    site.program(FILES_AND_THREADS, calls, with_header(site))
    succeed(traced(site, "--counters context-switches ./program"))
    events = events_of(site)
    assert (entered(events), entered(events, 1)) == (["write", "pread"], ["<b>work"])
    handle = f'Handle: "{site.dir}/data"'
    assert [
        text.partition(", Matching")[0] for text in details_of(events, "IO_OPERATION_COMPLETE")
    ] == [f"{handle}, Bytes Result: {size}" for size in (40, 30)]
    before, after = (int(text.split()[-1][:-1]) for text in details_of(events, "METRIC", 1))
    assert after > before
    assert sorted(os.listdir(site.dir / "trace")) == ["traces", "traces.def", "traces.otf2"]
    assert "holds a trace already" in traced(site, "true").stderr


@pytest.mark.parametrize(
    "option, status, names",
    [
        ("", 0, ["next", "floating-point flag: division by zero", "next"]),
        (
            "--fpe",
            -signal.SIGFPE,
            [
                "next",
                "floating-point trap (SIGFPE): division by zero",
                "trace ends: the process was killed, or did not call exit",
            ],
        ),
    ],
)
def test_a_floating_point_error_is_marked(site, option, status, names):
    site.program(DIVIDES, site.library("next", NEXT))
    assert traced(site, f"--time next {option} ./program").status == status
    assert entered(events_of(site)) == names


def test_trace_add_ties_it_to_its_run(site, traces, loop):
    assert site.tracked(run_line(site, "--time next --trace trace ./program 100")).status == 4
    site.collect()
    traces.do("add trace --statistics")
    (run,) = site.runs()
    assert site.query("SELECT run_id, events FROM census.traces") == [(run.run_id, 202)]
    assert traces.found("--function next") == [1]
    assert "Timeline" in traces.do("show 1 --html -")


def test_a_killed_program_leaves_all_its_events_and_a_mark(site, loop):
    status, _, stderr = traced(site, "--time next ./program 50000 kill")
    assert status == -signal.SIGKILL and "the trace ends early" in stderr
    assert entered(events_of(site)) == ["next"] * 50000 + [
        "trace ends: the process was killed, or did not call exit"
    ]


def test_a_run_that_is_killed_whole_can_be_finished(site, loop):
    line = run_line(site, "--trace trace --time next ./program 1000 pause")
    with subprocess.Popen(line, env=site.plain_env, cwd=site.dir, start_new_session=True) as run:
        reports = "state/libcensus/runs/*/*.running"
        wait_until(lambda: any('"next"' in path.read_text() for path in site.root.glob(reports)))
        wait_until(
            lambda: sum(p.stat().st_size for p in site.dir.glob("trace/.events/*.1.0")) > 32000
        )
        os.killpg(run.pid, signal.SIGKILL)
    assert "trace finish" in traced(site, "true").stderr
    assert "its recorder was killed" in site.libcensus("trace", "finish", "trace").stderr
    assert entered(events_of(site)) == ["next"] * 1000 + ["trace ends: its recorder was killed"]


@pytest.mark.parametrize(
    "limit, cause",
    [
        pytest.param(
            "mount -t tmpfs -o size=3m none small", "the disk is full", marks=pytest.mark.needs_root
        ),
        ("ulimit -f 2000", "the limit on a file's size is reached"),
    ],
)
def test_without_room_the_trace_says_where_it_ends_and_the_program_goes_on(
    site, loop, limit, cause
):
    (site.dir / "small").mkdir()
    script = f"""{limit} && cd small
        {site.prefix}/bin/libcensus run --trace trace --time next ../program 2000000
        echo $?; cat result; cp -r trace .."""
    apart = ["unshare", "--mount"] if "mount" in limit else []
    _, stdout, stderr = site.plain([*apart, "sh", "-c", script])
    assert stdout == "4\ndone" and cause in stderr and " 2000000 " in stderr
    names = entered(events_of(site))
    assert (
        len(names) > 10000 and set(names[:-1]) == {"next"} and names[-1] == "trace ends: " + cause
    )


def test_the_memory_does_not_grow_with_the_events(site, loop):
    peaks = []
    for calls in (300_000, 3_000_000):
        line = run_line(site, f"--trace {calls} --time next ./program {calls}")
        run = subprocess.Popen(line, env=site.plain_env, cwd=site.dir, stderr=subprocess.DEVNULL)
        peaks.append(os.wait4(run.pid, 0)[2].ru_maxrss)
    assert peaks[1] < peaks[0] + 8000


def test_the_page_has_a_timeline_and_a_profile(site, browser):
    site.program(FILES_AND_THREADS, with_header(site))
    work = figures(site, "--trace trace ./program")["<b>work"]
    assert site.libcensus("trace", "show", "trace", "--html", "page.html") == (0, "", "")
    browser.open(f"file://{site.dir}/page.html")
    assert [name[-8:] for name in browser.texts("#timeline .names div")] == ["Thread 0", "Thread 1"]
    name, calls, seconds = browser.texts("#profile td")[:3]
    assert (name, calls, float(seconds)) == ("<b>work", "1", pytest.approx(work["seconds"], 0.01))
    drawn = browser.evaluate("rows[1].cells.filter((cell) => cell.length).length * binSeconds")
    assert drawn == pytest.approx(work["seconds"], 0.01)
    painted = "document.querySelector('canvas').getContext('2d').getImageData(0, 100, 2000, 1).data"
    assert browser.evaluate(painted + ".some(Boolean)") and browser.errors() == []


def test_the_page_of_any_trace_has_a_bounded_size(site, traces):
    traces.write("wide", 600, 50)
    page = succeed(site.libcensus("trace", "show", "wide", "--html", "-"))
    assert '"stride":3' in page and len(page) < 4_000_000
    assert "add --html" in site.libcensus("trace", "show", "wide").stderr
    assert "one trace" in site.libcensus("trace", "show", "1", "2", "--html", "-").stderr
