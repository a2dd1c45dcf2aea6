"""`libcensus stacks` against eu-stack and gdb, how long it stops a thread, and its merge."""

import json
import os
import random
import re
import statistics
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Iterator

from timing import Bench, call, install_packages, print_heading, print_row

RANKS = 64
SIMULATED_RANKS = 100_000
RANKS_A_NODE = 128
ROUNDS = 5

# With an argument it spins, and then prints each gap in its time that was longer than 20 us.
RANK = r"""#include <stdio.h>
#include <time.h>
#include <unistd.h>
static double now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec / 1e9; }
__attribute__((noinline)) int wait_for(int depth) {
    return depth ? wait_for(depth - 1) + getpid() : pause(); }
int main(int count, char **words) {
    puts("ready"); fflush(stdout);
    if (count == 1) return wait_for(3);
    for (double last = now(), end = last + 3, time; (time = now()) < end; last = time)
        if (time - last > 20e-6) printf("%f\n", time - last);
}"""


@contextmanager
def ranks(program: Path, count: int, *arguments: str) -> Iterator[list["subprocess.Popen[str]"]]:
    with ExitStack() as stack:
        processes = []
        for rank in range(count):
            env = {"SLURM_JOB_ID": str(os.getpid()), "PMI_RANK": str(rank)}
            process = subprocess.Popen(
                [program, *arguments], env=env, stdout=subprocess.PIPE, text=True
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            assert process.stdout and process.stdout.readline()
            processes.append(process)
        yield processes


def seconds(*commands: list[str]) -> float:
    start = time.perf_counter()
    for command in commands:
        subprocess.run(command, check=True, capture_output=True, env={"PATH": os.environ["PATH"]})
    return time.perf_counter() - start


def compare_with_peers(bench: Bench, program: Path) -> None:
    with ranks(program, RANKS) as processes:
        pids = [str(process.pid) for process in processes]
        own = [str(bench.libcensus), "stacks", "--job", str(os.getpid()), "--local"]
        ours = statistics.median(seconds(own) for _ in range(ROUNDS))
        peers = {
            "eu-stack -s": (seconds(*(["eu-stack", "-s", "-p", pid] for pid in pids)), 5),
            "gdb": (seconds(*(["gdb", "-batch", "-ex", "bt", "-p", pid] for pid in pids)), 20),
        }
    print_heading(f"{RANKS} ranks", "time", "to `stacks`", "target")
    print_row("`libcensus stacks`", f"{ours:.2f} s", "", "")
    for name, (taken, target) in peers.items():
        print_row(f"`{name}` on each", f"{taken:.2f} s", f"{taken / ours:.0f}x", f"{target}x")
        bench.expect(taken > target * ours, f"{name}: {taken / ours:.1f}x")


def measure_stops(bench: Bench, program: Path) -> None:
    """The longest gaps that a running thread sees are its stops, or else the machine's noise."""
    samples = 100
    with ranks(program, 1, "spin") as (process,):
        options = [f"--samples={samples}", "--interval=0.01"]
        call(bench.libcensus, "stacks", str(process.pid), *options)
        gaps = sorted(map(float, process.communicate()[0].split()))[-samples:]
    median, longest = statistics.median(gaps) * 1000, gaps[-1] * 1000
    print(f"\nOf {samples} stops, the median took {median:.2f} ms, the longest {longest:.2f} ms.\n")
    bench.expect(longest < 5, f"a stop of {longest:.2f} ms")


def answer_of_node(node: int, nodes: int, chance: random.Random) -> dict[str, Any]:
    """Ranks are dealt out in turn, and each is at one of 40 places, so few of them form ranges."""
    places: dict[int, list[int]] = {}
    for rank in range(node, SIMULATED_RANKS, nodes):
        places.setdefault(min(int(chance.expovariate(0.3)), 39), []).append(rank)
    stacks = [
        {
            "ranks": ",".join(map(str, members)),
            "program": "solver",
            "is_main_thread": True,
            "state": "running",
            "samples": len(members),
            "frames": [
                {"function": f"step{depth}", "file": "a.c", "line": place // depth, "library": "a"}
                for depth in range(1, 21)
            ],
        }
        for place, members in places.items()
    ]
    count = sum(map(len, places.values()))
    return {"libcensus_stacks": 1, "process_count": count, "stacks": stacks}


def measure_merge(bench: Bench) -> None:
    """A launcher prints what the nodes would, with their lines mixed."""
    chance = random.Random(1)
    nodes = -(-SIMULATED_RANKS // RANKS_A_NODE)
    lines = []
    for node in range(nodes):
        pieces = re.findall(".{1,700}", json.dumps(answer_of_node(node, nodes, chance)))
        words = [f"|{piece}|" for piece in pieces] + ["end"]
        lines += [(i, f"libcensus-stacks n{node} 1 {word}\n") for i, word in enumerate(words)]
    answers, launcher, usage = (bench.work / name for name in ("answers", "launcher", "usage"))
    answers.write_text("".join(line for _, line in sorted(lines)))
    launcher.write_text(f"#!/bin/sh\nexec cat '{answers}'\n")
    launcher.chmod(0o755)
    command = [str(bench.libcensus), "stacks", "--job=1", f"--launcher={launcher}"]
    tree = call("time", "-o", usage, "-f", "%e %M", *command)
    assert tree.startswith(f"Processes: {SIMULATED_RANKS}\n")
    taken, kibibytes = map(float, usage.read_text().split())
    megabytes = kibibytes * 1024 / 1e6
    print(f"{SIMULATED_RANKS:,} ranks on {nodes} nodes: {taken:.2f} s and {megabytes:.0f} MB.")
    bench.expect(taken < 5 and megabytes < 200, f"the merge: {taken} s, {megabytes:.0f} MB")


def run(bench: Bench) -> None:
    install_packages("elfutils", "gdb", "libc6-dbg", "time")
    source, program = bench.work / "rank.c", bench.work / "rank"
    source.write_text(RANK)
    call("gcc", "-O2", "-g", source, "-o", program)
    compare_with_peers(bench, program)
    measure_stops(bench, program)
    measure_merge(bench)
