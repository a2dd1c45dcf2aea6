"""libcensus import xalt, on records in the format of XALT 3."""

import binascii
import json

import pytest
from harness import PYTHON, succeed

pytestmark = pytest.mark.of_the_command

NOON = 1_700_049_600
FFTW = "/eb/software/FFTW/3.3.10/lib/libfftw3.a"
PLUGIN = "/eb/software/plug/1.0/lib/libplug.so"


def write(site, name, record):
    line = (
        b'{"crc":"0xFFFF",'
        + json.dumps(record, ensure_ascii=False).encode(errors="surrogateescape")[1:]
    )
    path = site.write(f"xalt/001/{name}.json", "")
    path.write_bytes(line.replace(b"FFFF", b"%04X" % binascii.crc_hqx(line, 0xFFFF), 1) + b"\n")
    return path


def write_link(site):
    libraries = [FFTW, "/gone/libc.so", "/gone/libc.so.6", FFTW, "/gone/crt1.o"]
    result = dict(uuid="L", link_program="gcc", link_path="/usr/bin/gcc", build_user="ann")
    result |= dict(build_epoch=f"{NOON - 60}.5", exec_path="/home/ann/app", build_syshost="old")
    record = dict(
        resultT=result, linkA=[[path, "0"] for path in libraries], function=["fftw_execute"]
    )
    return write(site, "link.old.2023.ann.L", record | {"link_line": ["gcc", "-DTOKEN=x"]})


def write_run(site, uuid, ended=True, libraries=(), user=(), numbers=(), mark=()):
    record = {
        "cmdlineA": ["./app", "--password=x", "a\0b"],
        "libA": [[path, "0"] for path in ["/gone/libc.so.6", *libraries]],
        "envT": {"LOADEDMODULES": "gcc/12:plug/1.0", "SECRET": "x"},
        "userT": dict(run_uuid=uuid, syshost="old", user="bob", exec_path="/home/ann/app")
        | dict(job_id="42", account="unknown", queue="normal")
        | dict(user),
        "userDT": dict(start_time=NOON, end_time=ended * (NOON + 1800), run_time=ended * 1800)
        | dict(probability=1.0, num_tasks=4.0, num_cores=8.0)
        | dict(numbers),
        "xaltLinkT": dict(mark),
    }
    return write(site, f"run.old.2023.bob.{'zzz' if ended else 'aaa'}.{uuid}", record)


def load(site):
    return site.with_database("import", "xalt", "xalt")


@pytest.mark.parametrize("key", ["Build_UUID", "Build.UUID"])
def test_a_run_joins_its_link_and_loads_once(site, key):
    write_link(site)
    write_run(site, "R", ended=False, mark={key: "L"})
    write_run(site, "R", libraries=[PLUGIN], mark={key: "L"})
    assert "Links: 1. Runs: 1." in succeed(load(site))
    succeed(site.plain("cp -r xalt/001 xalt/copy"))
    assert "Links: 0. Runs: 0. Package records: 0. Loaded before: 6." in succeed(load(site))

    (run,) = site.runs("app")
    (link,) = site.query("SELECT * FROM census.links")
    assert (run.cluster, run.username, run.uid, run.job_id, run.account) == (
        "old",
        "bob",
        None,
        "42",
        None,
    )
    assert (run.processes, run.launches, run.seconds, run.core_hours) == (4, 1, 7200, 4)
    assert (run.link_id, run.modules, run.variables) == (link.link_id, ["gcc/12", "plug/1.0"], None)
    assert "[redacted]" in run.command and "[redacted]" in link.command
    assert (link.username, link.linked_at.timestamp()) == ("ann", NOON - 59.5)
    assert site.run_libraries("app") == {
        "libc.so.6": "shared",
        "libplug.so": "dlopen",
        "libfftw3.a": "static",
    }
    assert site.query("SELECT library, evidence FROM census.link_libraries ORDER BY 1") == [
        (FFTW, "unconfirmed"),
        ("/gone/libc.so.6", "listed"),
    ]
    assert site.report("functions", "family launches") == [("FFTW", 1)]
    assert site.report("packages", "package launches jobs core_hours") == [
        ("FFTW", 1, 1, 4),
        ("plug", 1, 1, 4),
    ]


@pytest.mark.parametrize("order", [(False, True), (True, False)])
def test_start_and_end_may_come_in_separate_imports(site, order):
    for ended in order:
        write_run(site, "R", ended, [PLUGIN] * ended)
        succeed(load(site))
    assert site.report("executables", "processes launches jobs core_hours") == [(4, 1, 1, 4)]
    assert set(site.run_libraries("app")) == {"libc.so.6", "libplug.so"}


def test_sampled_runs_are_weighted(site):
    for number in range(300):
        write_run(site, str(number), numbers={"probability": 0.4})
    write_run(site, "rare", user={"exec_path": "/rare"}, numbers={"probability": 0.0001})
    succeed(load(site))
    rare, common = site.report("executables", "launches core_hours")
    assert rare == (10000, 40000) and 720 < common[0] < 780


@pytest.mark.needs_packages
def test_a_package_record_waits_for_its_run_and_gets_the_packages_own_version(site):
    program = "import numpy; print(numpy.__file__, numpy.__version__)"
    path, version = succeed(site.plain([PYTHON, "-c", program])).split()
    record = dict(
        xalt_run_uuid="R", package_name="numpy", package_version="3.11.2", package_path=path
    )
    write(site, "pkg.old.2023.bob.R.0123", record)
    assert "run is missing: 1" in succeed(load(site))
    write_run(site, "R", numbers={"start_time": 4e9})
    assert "Package records: 1." in succeed(load(site))
    assert site.report("libraries --package numpy", "version linkage launches") == [
        (version, "import", 1)
    ]


def test_odd_bytes_in_paths(site):
    write_run(site, "1", user={"exec_path": '/a \\"b\\" \\u00e9'})
    write_run(site, "2", libraries=["/lib\udcffé.so", "/lib\0.so"])
    assert load(site).stderr == ""
    assert site.runs('a "b" é') and "lib\\xffé.so" in site.run_libraries("app")


def test_a_bad_file_is_named_and_passed_over(site):
    good = write_run(site, "good").read_bytes()
    causes = {
        "cut": (good[:99], "cut short"),
        "edited": (good.replace(b"bob", b"eve"), "checksum"),
        "empty": (b"", "no JSON"),
        "foreign": (b'{"name": 1}', "no link, run or package record"),
        "timeless": (b'{"userT": {"run_uuid": "x", "exec_path": "/x"}}', "no time"),
    }
    for name, (content, _) in causes.items():
        (site.dir / f"xalt/{name}.json").write_bytes(content)
    status, stdout, stderr = load(site)
    assert status == 0 and "Runs: 1." in stdout and "Passed over: 5." in stdout
    for line, (name, (_, cause)) in zip(stderr.splitlines(), causes.items(), strict=True):
        assert f"{name}.json" in line and cause in line


def test_policy_applies(site):
    site.configure("[rule]\nuser = bob\nlevel = off")
    write_run(site, "1")
    write_run(site, "2", user={"user": "ann"})
    assert "left out 1" in succeed(load(site))
    assert [run.username for run in site.runs("app")] == ["ann"]


def test_a_folder_without_records(site):
    assert "cannot read xalt" in load(site).stderr
    (site.dir / "xalt").mkdir()
    assert "no .json files" in load(site).stderr
