"""How long applications, removals, jobs, advisories and the live page take on a varied centre."""

import json
import random
import statistics
import time
import zipfile
from pathlib import Path

import live_page
from timing import Bench, Environment, call, install_packages, print_heading, print_row

USERS = 3000
ADVISORIES = 100_000
YARDSTICK = "report accounts"

# Each command, and the seconds that it should take at most.
COMMANDS = {
    YARDSTICK: None,
    "report applications": 2,
    "report applications --user 3000001": 0.3,
    "report impact --package package40/1.0": 2,
    "report impact --package package300": 0.3,
    "report jobs": 2,
    "report jobs --user 3000001": 0.3,
    "report job JOB": 0.3,
    "report packages --job JOB": 0.3,
    "diff OTHER JOB": 0.3,
    "sbom --job JOB": 0.3,
    "report drift": 2,
    "report flagged": 2,
}


def write_rules(path: Path) -> Path:
    """Some of the most used packages become applications, by each kind of evidence."""
    rules = [f"[A{n}]\npackage = package{n}" for n in range(0, 60, 2)]
    rules += [f"[B{n}]\nlibrary = libpackage{n}" for n in range(20, 40)]
    rules += [f"[C{n}]\nrole = framework\npackage = wheel{n}" for n in range(30, 44)]
    path.write_text("\n".join(rules))
    return path


def write_advisories(path: Path, count: int) -> Path:
    """One in 2,500 names a package of the centre."""
    chance = random.Random(1)
    endings = {"PyPI": "rc1", "Debian": "-1+deb12u1", "ConanCenter": "", "CRAN": "", "npm": ""}

    def version(ecosystem: str) -> str:
        return ".".join(str(chance.randrange(n)) for n in (9, 40, 20)) + endings[ecosystem]

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(count):
            ecosystem = chance.choice(list(endings))
            name = (
                f"name{chance.randrange(20000)}"
                if number % 2500
                else f"package{300 + number // 2500}"
            )
            events = [{"introduced": "0"}, {"fixed": version(ecosystem)}]
            affected = {
                "package": {"ecosystem": ecosystem, "name": name},
                "ranges": [{"type": "ECOSYSTEM", "events": events}],
                "versions": [version(ecosystem) for _ in range(20)],
            }
            record = {"id": f"T-{number}", "details": "text " * 200, "affected": [affected]}
            archive.writestr(f"{number}.json", json.dumps(record))
    return path


def seconds(bench: Bench, line: str, env: Environment) -> float:
    start = time.perf_counter()
    call("sh", "-c", 'exec "$@" 2>/dev/null', "sh", bench.libcensus, *line.split(), env=env)
    return time.perf_counter() - start


def run(bench: Bench) -> None:
    install_packages("postgresql")
    users = round(USERS * bench.scale)
    with bench.server() as new_database:
        env = new_database()
        call(bench.libcensus, "db", "sample", "--users", str(users), env=env)
        call(bench.libcensus, "catalog", "applications", write_rules(bench.work / "rules"), env=env)
        archive = write_advisories(bench.work / "all.zip", ADVISORIES)
        load = seconds(bench, f"catalog advisories {archive}", env)
        call("psql", env["LIBCENSUS_DB"], "-c", "VACUUM ANALYZE", "-c", "CHECKPOINT")
        listed = call(bench.libcensus, "report", "jobs", "--top=2", "--format=json", env=env)
        job, other = (row["job_id"] for row in json.loads(listed))
        lines = [line.replace("JOB", job).replace("OTHER", other) for line in COMMANDS]
        rounds = [[seconds(bench, line, env) for line in lines] for _ in range(5)]
        medians = {line: statistics.median(r[i] for r in rounds) for i, line in enumerate(COMMANDS)}
        live_page.run(bench, env)
    print_heading(f"{users:,} users", "time", f"to `{YARDSTICK}`", "target")
    for line, target in (COMMANDS | {"catalog advisories": 60}).items():
        taken = medians.get(line, load)
        ratio = f"{taken / medians[YARDSTICK]:.2f}x"
        print_row(f"`{line}`", f"{taken:.2f} s", ratio, f"{target} s" if target else "")
        bench.expect(not target or taken < target, f"{line}: {taken:.2f} s")
