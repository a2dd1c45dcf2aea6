"""Collectors, prune, forget, catalogue changes, pg_dump and a user's open transaction, all at once.

usage: turmoil.py PREFIX SCALE, for the long form that test/bench/run calls. It prints JSON.
"""

import json
import os
import random
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg2
import spool_format as spool
from centre import DAY
from harness import Server, Site, succeed

NODES = 3
USERS = [7001, 7002, 7003]
FORGOTTEN = 7003
KEPT_DAYS = [0, 1, 20]
PRUNED_DAYS = [-90, -40, -1]  # two whole months, and a part of one
PRUNE = "db prune --before 2023-11-15 --arguments-before 2023-11-16 --yes"

WAITING_LOADS = """SELECT pid, xact_start, (
        SELECT min(CASE WHEN usename = 'node' THEN 'a load'
            ELSE btrim(regexp_replace(query, '[(].*', ''), chr(10)) END)
        FROM pg_stat_activity WHERE pid = ANY (pg_blocking_pids(load.pid)))
    FROM pg_stat_activity AS load
    WHERE usename = 'node' AND datname = current_database() AND wait_event_type = 'Lock'"""
DEADLOCKS = "SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()"


class Turmoil:
    """The records and each actor's choices follow from the seed. Their timing does not."""

    def __init__(self, site, seed, rounds, runs_per_round):
        self.site = site
        self.seed = seed
        self.passes = [[{uid: [] for uid in USERS} for _ in range(rounds)] for _ in range(NODES)]
        self.processes = Counter()  # by program
        self.plugins = Counter()  # the same, of kept runs that loaded a plugin
        self.seconds = Counter()
        self.done = Counter()
        self.waits = defaultdict(Counter)  # by load, and then by what it waited for
        self.is_over = threading.Event()
        chance = random.Random(seed)
        for key in range(rounds * runs_per_round):
            self.plan_run(chance, key, key // runs_per_round)

    def plan_run(self, chance, key, round_number):
        """The parts of a run go to any nodes in one round, so that they race each other."""
        uid, day = chance.choice(USERS), chance.choice(KEPT_DAYS + PRUNED_DAYS)
        is_kept = uid != FORGOTTEN and day in KEPT_DAYS
        at = {"key": key, "time": spool.NOON + day * DAY}
        program = f"/sw/app{key % 7}/1/bin/{'kept' if is_kept else 'gone'}"
        fields = [
            spool.objects(f"/sw/lib{key // 3}/2/lib.so", f"/home/{uid}/lib{key % 50}.so"),
            spool.variables(SLURM_JOB_ID=key // 4, LOADEDMODULES=f"m/{key // 5}"),
            spool.field(spool.ARGUMENT, f"/home/{FORGOTTEN}/input"),
        ]
        starts = chance.randint(1, 3)
        parts = [(uid, spool.start(program, *fields, **at))] * starts
        parts += [(uid, spool.dlopen("/sw/plugin/3/plugin.so", **at))]
        parts += [(0, spool.watched(uid, 36, **at))]
        for writer, record in parts:
            chance.choice(self.passes)[round_number].setdefault(writer, []).append(record)
        self.processes[program] += starts
        if is_kept:
            self.plugins[program] += starts
            self.seconds[program] += 36

    def load(self, node):
        folder = self.site.root / f"node{node}"
        folder.mkdir()
        env = {"LIBCENSUS_SPOOL": str(folder), "LIBCENSUS_DB": self.node_address}
        for records in self.passes[node]:
            for uid, parts in records.items():
                (folder / f"{uid}-0.records").write_bytes(b"".join(parts))
                os.chown(folder / f"{uid}-0.records", uid, -1)
            outcome = self.site.libcensus("collect", "--once", env=env, timeout=600)
            assert (outcome.status, outcome.stderr) == (0, ""), outcome
            self.done["passes"] += 1

    def command(self, line, *excuses):
        outcome = self.site.with_database(*line.split(), timeout=1200)
        assert outcome.status == 0 or any(text in outcome.stderr for text in excuses), outcome
        self.done[" ".join(line.split()[:2]) + ("" if outcome.status == 0 else ", unfinished")] += 1

    def prune(self, chance):
        self.command(PRUNE, "gave way")

    def forget(self, chance):
        self.command(f"db forget {FORGOTTEN} --yes", "gave way", "holds nothing", "meanwhile")

    def change_catalog(self, chance):
        lines = ["patterns patterns", "patterns other", "staff staff", "families families"]
        self.command("catalog " + chance.choice(lines + ["lmod map", "flag lib1"]), "gave way")

    def dump(self, chance):
        outcome = self.site.plain(["pg_dump", "-f", os.devnull, self.site.address], timeout=1200)
        # A month that is dropped between its list of tables and its locks ends a dump.
        assert outcome.status == 0 or "does not exist" in outcome.stderr, outcome
        self.done["pg_dump" + ("" if outcome.status == 0 else ", unfinished")] += 1
        self.is_over.wait(chance.uniform(0, 2))

    def read(self, chance):
        with closing(psycopg2.connect(self.user_address)) as connection:
            cursor = connection.cursor()
            for name in ("load", "traces", "migration"):
                cursor.execute("SELECT pg_advisory_lock(hashtext(%s))", ("libcensus " + name,))
            cursor.execute("SELECT count(*) FROM census.runs")
            self.is_over.wait(chance.uniform(0, 3))
        self.done["open transactions"] += 1
        self.is_over.wait(chance.uniform(0, 2))

    def repeat(self, action):
        chance = random.Random(f"{self.seed} {action.__name__}")
        while True:
            action(chance)
            if self.is_over.wait(chance.uniform(0, 0.3)):
                return

    def time_waits(self):
        with closing(psycopg2.connect(self.site.address)) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            last = time.monotonic()
            while not self.is_over.wait(0.02):
                cursor.execute(WAITING_LOADS)
                now = time.monotonic()
                for pid, began, blocker in cursor.fetchall():
                    self.waits[pid, began][blocker] += now - last
                last = now

    def run(self):
        site = self.site
        self.node_address = site.login("node", "census_collector")
        self.user_address = site.login("7001", "census_user")
        site.write("patterns", "/sw/{package}/{version}")
        site.write("other", "/sw/{package}")
        site.write("staff", "root")
        site.write("families", "Solvers: solve_*")
        site.write("map", json.dumps({"reverseMapT": {"/sw/app1/1/bin": "app1/1"}}))
        actions = [self.prune, self.forget, self.change_catalog, self.dump, self.read]
        with ThreadPoolExecutor(NODES + len(actions) + 1) as pool:
            others = [pool.submit(self.repeat, action) for action in actions]
            others.append(pool.submit(self.time_waits))
            try:
                list(pool.map(self.load, range(NODES)))
            finally:
                self.is_over.set()
            for other in others:
                other.result()
        self.check_names()
        self.command(PRUNE)
        self.command(f"db forget {FORGOTTEN} --yes", "holds nothing")
        self.check_counts()

    def check_names(self):
        """Each file has the name that the last catalogue gives, whenever it was loaded."""
        names = "SELECT file_id, package, version FROM census_private.file_name ORDER BY 1"
        before = self.site.query(names)
        self.command("catalog staff staff")
        assert self.site.query(names) == before

    def check_counts(self):
        site = self.site
        assert site.query(DEADLOCKS) == [(0,)]
        ours = "executable LIKE '/sw/app%%'"
        sums = f"SELECT executable, processes FROM census.report_executables WHERE {ours}"
        assert dict(site.query(sums)) == self.processes
        runs = f"SELECT executable, sum({{}})::bigint AS n FROM census.runs WHERE {ours} GROUP BY 1"
        assert dict(site.query(runs.format("processes"))) == self.plugins
        assert dict(site.query(runs.format("seconds"))) == self.seconds
        site.catalog("patterns", "patterns")
        with_plugin = dict(site.report("executables --package plugin", "executable processes"))
        assert self.plugins.items() <= with_plugin.items()
        hours = dict(site.report("executables", "executable core_hours"))
        assert all(round(100 * hours[name]) == total // 36 for name, total in self.seconds.items())
        text = succeed(site.plain(["pg_dump", "--data-only", site.address], timeout=1200))
        assert f"/{FORGOTTEN}/" not in text


def main(prefix, scale):
    with tempfile.TemporaryDirectory(prefix="census-") as folder:
        base = Path(folder)
        base.chmod(0o755)
        (base / "site").mkdir()
        server = Server(Path(prefix), base / "state")
        try:
            site = Site(Path(prefix), server, base / "site")
            sample = ["--runs", str(round(500_000 * float(scale))), "--until", "2024-05-01"]
            succeed(site.with_database("db", "sample", *sample, timeout=1200))
            turmoil = Turmoil(site, 1, max(2, round(100 * float(scale))), 2000)
            turmoil.run()
        finally:
            server.stop()
    figures = {"processes": sum(turmoil.processes.values()), "done": turmoil.done}
    waits = sorted(turmoil.waits.values(), key=Counter.total, reverse=True)
    print(json.dumps(figures | {"longest_waits": waits[:5]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
