"""What tracking adds to the configuring and building of a real project."""

import subprocess
import sys

from timing import SOURCE, Bench, Case

SYSTEMS = {"meson": "FriBidi", "cmake": "cJSON", "autotools": "LibYAML", "cargo": "semver"}
PROJECTS = str(SOURCE / "test/projects")
# No build runs nice, so there is one record of it for each round.
QUIETLY = 'exec nice -n 0 "$0" "$@" >build.log 2>&1'


def run(bench: Bench) -> None:
    folder = bench.work / "projects"
    subprocess.run([PROJECTS, "fetch", folder], check=True, stdout=sys.stderr)
    cases = [
        Case(
            f"{project} with {system}",
            ["/bin/sh", "-c", QUIETLY, PROJECTS, "build", str(folder), system],
            21,
            1.05,
            path="/usr/bin/nice",
        )
        for system, project in SYSTEMS.items()
    ]
    bench.compare(cases, {"libcensus": bench.tracked("builds")})
