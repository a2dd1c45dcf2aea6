"""libcensus status."""

import json
import os
import re
import time

import pytest
import spool_format as spool
from harness import succeed

pytestmark = pytest.mark.of_the_command


def status(site, *arguments):
    return json.loads(succeed(site.with_database("status", "--format=json", *arguments)))


def metrics(site, **options):
    lines = succeed(site.with_database("status", "--format=prometheus", **options)).splitlines()
    described = {line.split()[2] for line in lines if line.startswith("# TYPE")}
    samples = [re.fullmatch(r"(\w+)(\{.*\})? (\d+)", line) for line in lines if line[0] != "#"]
    assert {sample[1] for sample in samples} == described
    return {sample[1] + (sample[2] or ""): int(sample[3]) for sample in samples}


def test_backlog_lag_and_records_set_aside(site):
    path = spool.append(site, spool.start(), b"junk", spool.start(version=2))
    os.utime(path, (0, time.time() - 600))
    waiting = status(site)["spool"]
    assert (waiting["files"], waiting["backlog_bytes"]) == (1, path.stat().st_size)
    assert 600 <= waiting["lag_seconds"] < 700
    site.collect()
    figures = {name.removeprefix("libcensus_"): n for name, n in metrics(site).items() if n}
    assert figures == dict.fromkeys(
        ["spool_up", "database_up", "nodes", "set_aside_records", "too_new_records"], 1
    )
    assert "Records set aside: 1\n" in succeed(site.with_database("status"))


def test_a_silent_node_is_named_safely(site):
    site.collect()
    assert status(site)["database"]["silent_nodes"] == []
    site.query(
        """UPDATE census_private.collector
           SET heard_at = now() - interval '1 hour', cluster = 'alpha', host = %s""",
        'n"1\\\n\x1b',
    )
    name = 'libcensus_node_silent_seconds{cluster="alpha",host="n\\"1\\\\\\n\x1b"}'
    assert metrics(site)[name] >= 3600
    text = succeed(site.with_database("status"))
    assert "for 60 minutes" in text and "\x1b" not in text
    assert status(site, "--silent-after", "7200")["database"]["silent_nodes"] == []


def test_either_half_is_shown_without_the_other(site):
    away = {"LIBCENSUS_DB": f"host={site.root}"}
    missing = {"LIBCENSUS_SPOOL": str(site.root / "missing")}
    for env, up in [(away, (1, 0)), (missing, (0, 1))]:
        figures = metrics(site, env=env)
        assert (figures["libcensus_spool_up"], figures["libcensus_database_up"]) == up
    assert site.with_database("status", env=away | missing).status == 1


@pytest.mark.needs_root
def test_a_user_at_the_limit_shows_now_and_after_the_load(site):
    full = site.spool / "7001-7.records"
    full.touch()
    os.truncate(full, (128 << 20) - 10)
    os.chown(full, 7001, -1)
    os.mkfifo(site.spool / "7002-7.records")
    now = {drop["uid"]: drop["reason"] for drop in status(site)["spool"]["drops"]}
    assert "full" in now[7001] and "taken" in now[7002]
    site.collect()
    later = status(site)
    assert later["spool"]["drops"] == []
    assert sorted(drop["uid"] for drop in later["database"]["drops"]) == [7001, 7002]


@pytest.mark.needs_root
def test_a_user_is_not_told_that_all_is_well(site):
    env = {"LIBCENSUS_DB": site.login("someone", "census_user")}
    assert metrics(site, env=env)["libcensus_database_up"] == 0
