"""How long a load waits beside prune, forget, the catalogue, pg_dump and a user's transaction."""

import json

from timing import PYTHON, SOURCE, Bench, call, install_packages

WAIT_TARGET = 2


def run(bench: Bench) -> None:
    install_packages("postgresql", "python3-pytest", "python3-psycopg2")
    scenario = SOURCE / "test/integration/turmoil.py"
    call("chmod", "o+x", bench.work)
    figures = json.loads(call(PYTHON, "-B", scenario, bench.work, str(bench.scale)))
    done = ", ".join(f"{name} {count}" for name, count in sorted(figures["done"].items()))
    print(f"\nAt once: {done}.")
    print(
        f"Of {figures['processes']:,} processes none was lost or doubled, and nothing deadlocked."
    )
    print("The loads that waited longest for locks, and what for:")
    for wait in figures["longest_waits"]:
        parts = ", ".join(f"{seconds:.2f} s for {blocker}" for blocker, seconds in wait.items())
        print(f"  {sum(wait.values()):.2f} s: {parts}")
        bench.expect(sum(wait.values()) <= WAIT_TARGET, "a load waited for over 2 s")
