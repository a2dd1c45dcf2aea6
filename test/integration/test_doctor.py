"""libcensus doctor says yes on a sound node, and what to do on a faulty one."""

import shutil

import pytest
from harness import succeed, sysroot

pytestmark = pytest.mark.of_the_command


def failures(outcome):
    lines = [line for line in outcome.stdout.splitlines() if line.startswith("FAIL")]
    assert outcome.status == (1 if lines else 0), outcome
    return {line[6:21].strip(): line[23:] for line in lines}


def test_a_sound_node_passes_and_its_statistics_are_untouched(site):
    env = {"LIBCENSUS_DB": site.address, "TMPDIR": str(site.dir)}
    outcome = site.tracked([site.prefix / "bin/libcensus", "doctor"], env)
    assert failures(outcome) == {} and "stamped and recorded" in outcome.stdout
    assert site.records() == [site.start("libcensus")]
    for table in ("run", "link", "file", "set_member", "segment"):
        assert site.query(f"SELECT 1 FROM census_private.{table}") == []
    assert list(site.dir.iterdir()) == [] and len(list(site.spool.iterdir())) == 1


@pytest.mark.parametrize(
    "fault, check, advice",
    [
        ("echo 'level = loud' >$CONFIG", "configuration", ":1: "),
        ("echo 'tracking = off' >$CONFIG", "configuration", "set it to on"),
        ("chmod 600 $CONFIG", "configuration", "chmod o+rX"),
        ("rmdir $SPOOL", "spool", "spool create"),
        ("chmod 777 $SPOOL", "spool", "chmod 3733"),
        ("touch $SPOOL/tracking-off", "spool", "spool on"),
        ("chmod 700 $LIB", "installation", "chmod o+rX"),
        ("rm $LIB/id-note.o", "link", "not stamped"),
        ("rm $LIB/lib/x86_64-linux-gnu/*", "auditor", "$LIB"),
        ("rm $LIB/lib32/*", "32-bit programs", "-m32"),
        (
            "echo 'int la_version(int v) { return v; }' |"
            "gcc -xc - -shared -nostdlib -o $LIB/lib/x86_64-linux-gnu/*.so",
            "TLS guard",
            "do not set LD_AUDIT",
        ),
        ("objcopy -R .note.gnu.build-id $LIB/doctor/*plain.so", "link map", "do not set LD_AUDIT"),
        ("touch passwords; chmod 644 passwords", "credentials", "chmod 600"),
        ("rm passwords", "credentials", "create it"),
    ],
)
@pytest.mark.needs_packages
def test_each_fault_is_found_with_what_to_do(site, fault, check, advice):
    site.prefix = shutil.copytree(site.prefix, site.root / "copy", symlinks=True)
    site.write("passwords", "", 0o600)
    paths = {"CONFIG": site.config, "SPOOL": site.spool, "LIB": site.prefix / "lib/libcensus"}
    succeed(site.plain(fault, {name: str(path) for name, path in paths.items()}))
    database = f"{site.address} passfile={site.dir}/passwords"
    assert advice in failures(site.libcensus("doctor", env={"LIBCENSUS_DB": database}))[check]


def test_a_database_that_is_down_or_has_no_schema(site):
    assert "db start" in failures(site.libcensus("doctor"))["database"]
    empty = {"LIBCENSUS_DB": site.server.new_database("template0")}
    assert "db migrate" in failures(site.libcensus("doctor", env=empty))["database"]


def test_views_that_lose_the_record(site):
    site.query("ALTER VIEW census.runs RENAME TO all_runs")
    site.query("CREATE VIEW census.runs AS SELECT * FROM census.all_runs WHERE false")
    assert list(failures(site.with_database("doctor"))) == ["record"]


@pytest.mark.needs_packages
def test_it_says_no_on_glibc_2_17(site):
    loader = sysroot("2.17") / "lib64/ld-linux-x86-64.so.2"
    found = failures(site.with_database("doctor", "--loader", loader))
    assert list(found) == ["call speed"] and "do not set LD_AUDIT" in found["call speed"]
