"""A million real processes, while the collector, the database and the spool are mistreated."""

import os
import random
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import upkeep
from backlogs import ask
from timing import Bench, Environment, call, install_packages

PROCESSES = 1_000_000
PER_JOB = 100
SOURCES = {
    "static": "int main(void) { return 7; }",
    "dynamic": 'void *dlopen(); int main(void) { return dlopen("libm.so.6", 2) ? 7 : 1; }',
}
# Anything that it prints is harm.
STREAM = f"""for job in $(seq $2); do
    export SLURM_JOB_ID=$job
    for i in $(seq {PER_JOB}); do ./$1; [ $? = 7 ] || echo wrong status; done
done"""
COUNTS = """SELECT count(DISTINCT job_id), sum(processes), count(*) FILTER (WHERE opened)
    FROM (
        SELECT job_id, sum(processes) AS processes, bool_or(EXISTS (
            SELECT FROM census_private.run_dlopen WHERE run_id = runs.run_id)) AS opened
        FROM census.runs WHERE executable LIKE '%/{}' GROUP BY job_id HAVING sum(processes) = {}
    ) AS job"""


class Faults:
    def __init__(self, bench: Bench, env: Environment) -> None:
        self.bench = bench
        self.env = env
        self.spool = Path(env["LIBCENSUS_SPOOL"])
        self.chance = random.Random(1)
        self.collectors = [self.start(), self.start()]

    def start(self) -> subprocess.Popen[bytes]:
        command = [str(self.bench.libcensus), "collect", "--interval", "1"]
        return subprocess.Popen(command, env=self.env, stderr=subprocess.DEVNULL)

    def kill_collector(self) -> None:
        victim = self.collectors.pop(self.chance.randrange(2))
        victim.kill()
        victim.wait()
        self.collectors.append(self.start())

    def crash_database(self) -> None:
        pid_file = self.bench.work / "state/libcensus/server/data/postmaster.pid"
        os.kill(int(pid_file.read_text().split()[0]), signal.SIGQUIT)
        while pid_file.exists():
            time.sleep(0.05)
        call(self.bench.libcensus, "db", "start", env=self.env)

    def cut_connections(self) -> None:
        ask(
            self.env,
            """SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
               WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()""",
        )

    def tear_record(self) -> None:
        with suppress(OSError):
            path = self.spool / f"{os.getuid()}-0.records"
            descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_NONBLOCK)
            with open(descriptor, "r+b", buffering=0) as file:
                file.write(os.pread(descriptor, 40, 0) + self.chance.randbytes(30))

    def plant_fifo(self) -> None:
        with suppress(FileExistsError):
            os.mkfifo(self.spool / f"{os.getuid()}-{self.chance.randrange(3)}.records")

    def cause_one(self) -> str:
        often = [self.kill_collector] * 10 + [self.cut_connections, self.tear_record] * 4
        fault = self.chance.choice(often + [self.plant_fifo] * 4 + [self.crash_database])
        time.sleep(self.chance.uniform(0, 2))
        fault()
        return fault.__name__.replace("_", " ")

    def end(self) -> None:
        for collector in self.collectors:
            collector.terminate()
            collector.wait()


def run(bench: Bench) -> None:
    install_packages("postgresql")
    tracked = bench.tracked("soak")
    for name, source in SOURCES.items():
        flags = ["-static"] if name == "static" else []
        call("gcc", "-xc", "-", "-o", name, *flags, stdin=source, env=tracked)
    jobs = max(1, round(PROCESSES * bench.scale) // PER_JOB // len(SOURCES))
    caused: Counter[str] = Counter()
    with bench.server() as new_database, open("harm", "w") as harm:
        env = new_database() | {"LIBCENSUS_SPOOL": tracked["LIBCENSUS_SPOOL"]}
        faults = Faults(bench, env)
        commands = [["sh", "-c", STREAM, "sh", name, str(jobs)] for name in SOURCES]
        streams = [subprocess.Popen(c, env=tracked, stdout=harm, stderr=harm) for c in commands]
        try:
            while any(stream.poll() is None for stream in streams):
                caused[faults.cause_one()] += 1
        finally:
            faults.end()
        call(bench.libcensus, "collect", "--once", env=env)
        counts = {name: ask(env, COUNTS.format(name, PER_JOB)) for name in SOURCES}
    harmed = Path("harm").read_text().count("\n") + sum(stream.wait() != 0 for stream in streams)
    exact = sum(int(count.split("|")[1] or 0) for count in counts.values())
    print("\nFaults: " + ", ".join(f"{name} {count}" for name, count in caused.most_common()))
    print(f"Of {2 * jobs * PER_JOB:,} processes, {harmed} were harmed,", end=" ")
    print(f"and {exact:,} are in jobs with the exact count.")
    bench.expect(not harmed, f"the soak harmed {harmed} processes")
    for name, count in counts.items():
        expected = f"{jobs}|{jobs * PER_JOB}|{jobs if name == 'dynamic' else 0}"
        bench.expect(count == expected, f"{name}: jobs, processes, dlopen: {count}, not {expected}")
    upkeep.run(bench)
