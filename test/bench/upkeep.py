"""How long a load waits while prune, forget, the catalogue, pg_dump and a user all use the database."""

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
    print(f"The longest that a load waited for locks was {figures['longest_wait']:.2f} s.")
    bench.expect(figures["longest_wait"] <= WAIT_TARGET, "a load waited for over 2 s")
