"""How long each view of `libcensus serve` takes until all its tables are there."""

import json
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from timing import Bench, Environment, print_heading, print_row

SECONDS_TARGET = 1
OVERVIEW = """totals applications flags flagged coverage unused crashed_programs top adoption
              packages executables hours hardware"""
PACKAGE = "versions users programs crashes impact unused"


def run(bench: Bench, env: Environment) -> None:
    command = [str(bench.libcensus), "serve"]
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=env, text=True, **pipes) as server:
        assert server.stdout
        try:
            measure(bench, *server.stdout.readline().strip().split("?"))
        finally:
            server.terminate()


def measure(bench: Bench, base: str, token: str) -> None:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def rows(name: str, arguments: str) -> Any:
        with opener.open(f"{base}tables/{name}.json?{token}&count=10&{arguments}") as response:
            return json.load(response)["rows"]

    def seconds(names: str, arguments: str) -> float:
        """As the page asks: first for the clusters, and then for all else at once."""
        start = time.perf_counter()
        rows("clusters", "")
        with ThreadPoolExecutor(6) as pool:
            for answer in [pool.submit(rows, name, arguments) for name in names.split()]:
                answer.result()
        return time.perf_counter() - start

    started = seconds(OVERVIEW + " application_use package_names usernames", "")
    job = rows("jobs", "username=3000001")[0]
    of_job = f"job_id={job['job_id']}"
    views = {
        "the overview": (OVERVIEW, ""),
        "the overview of one month": (OVERVIEW, "since=30days"),
        "an application": ("application_use " * 3, "is.application=A0&is.kind=user"),
        "a package": (PACKAGE, "package=package300"),
        "the most used package": (PACKAGE, "package=package0"),
        "a user": ("programs jobs jobs_note packages", "username=3000001"),
        "a binary": ("jobs jobs_note program_users", f"program={job['executable']}"),
        "a job": ("job earlier_job", of_job),
        "two jobs": ("found_jobs differences", f"{of_job}&before_job_id=1000000"),
        "a search": ("applications package_names usernames", "words=solver7"),
        "a search, its binaries": ("found_programs", "search=tool300"),
    }
    print_heading("view", "first visit", "again")
    for view, (names, arguments) in views.items():
        first, again = seconds(names, arguments), seconds(names, arguments)
        print_row(view, f"{first:.2f} s", f"{again:.2f} s")
        bench.expect(first < SECONDS_TARGET, f"{view}: {first:.2f} s")
    print(f"\nThe server's start took {started:.0f} s.")
