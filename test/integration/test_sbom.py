"""`libcensus sbom`, as the standards' own validators and syft read it."""

import hashlib
import json
import shutil

import pytest
import spool_format as spool
from harness import JOB, installed_tool, run, succeed

VALIDATES_CYCLONEDX = """import sys
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
sys.exit(JsonStrictValidator(SchemaVersion.V1_5).validate_str(open(sys.argv[1]).read()))"""
BANNER = 'const char banner[] = " inflate 1.2.11 Copyright 1995-2017 Mark Adler ";'


def in_conda(site, package, version, *files):
    record = {"name": package, "version": version, "build": "0", "files": files}
    site.write(f"env/conda-meta/{package}-{version}-0.json", json.dumps(record))


@pytest.fixture
def built(site):
    """A program with an archive, a shared library that needs another, and zlib's code."""
    deep = site.install("env/lib", "deep", "int deep;")
    shared = site.install("env/lib", "fft", "int fft;", *deep)
    site.archive("mesh", "int mesh(void) { return 0; }")
    shutil.move(site.dir / "libmesh.a", site.dir / "env/lib")
    in_conda(site, "fft", "3.3+é", "lib/libfft.so")
    in_conda(site, "mesh", "2.0", "lib/libmesh.a")
    source = BANNER + "int mesh(void); int main(void) { return mesh(); }"
    site.program(source, *shared, "-lmesh", tracked=True)
    succeed(site.tracked(["./program"], JOB))
    return site


def parts_of(text):
    """By the names of their files."""
    document = json.loads(text)
    parts = {}
    for part in [document["metadata"]["component"], *document["components"]]:
        its = {p["name"].removeprefix("libcensus:"): p["value"] for p in part.get("properties", [])}
        hashes = [each["content"] for each in part.get("hashes", [])]
        parts[its.get("path", "").split("/")[-1]] = part | its | {"hashes": hashes}
    return parts


def assert_is_whole(site, parts):
    for name in ("program", "env/lib/libfft.so", "env/lib/libdeep.so", "env/lib/libmesh.a"):
        content = (site.dir / name).read_bytes()
        assert parts[name.split("/")[-1]]["hashes"] == [hashlib.sha256(content).hexdigest()]
    assert (parts["libmesh.a"]["purl"], parts["libmesh.a"]["linkage"]) == (
        "pkg:conda/mesh@2.0",
        "static",
    )
    assert parts["libfft.so"]["purl"] == "pkg:conda/fft@3.3%2B%C3%A9"
    assert parts["libc.so.6"]["purl"].startswith("pkg:deb/debian/libc6@")
    assert parts["libz.a"]["version"] == "1.2.11" and "inferred" in parts["libz.a"]["doubt"]


def test_of_a_file_without_a_database(built):
    assert_is_whole(built, parts_of(succeed(built.libcensus("sbom", "program"))))
    (built.dir / "env/lib/libfft.so").unlink()
    built.write("env/lib/libmesh.a", "!<arch>\n")
    parts = parts_of(succeed(built.libcensus("sbom", "program")))
    assert "not found" in parts["libfft.so"]["doubt"]
    assert parts["libmesh.a"]["hashes"] == [] and "version" not in parts["libmesh.a"]


def test_of_a_job_it_tells_what_ran_and_not_what_is_there_now(built):
    built.collect()
    built.catalog("scan", "program")
    assert_is_whole(built, parts_of(succeed(built.with_database("sbom", "--job", "77"))))
    built.install("env/lib", "fft", "int another;")
    part = parts_of(succeed(built.with_database("sbom", "--job", "77")))["libfft.so"]
    assert (part["version"], part["hashes"]) == ("3.3+é", []) and "changed" in part["doubt"]


@pytest.mark.needs_packages
@pytest.mark.parametrize("subject", ["program", "--job=77"])
def test_the_validators_and_syft_read_it(built, subject):
    tools = installed_tool("sbom-readers") / "bin"
    built.collect()
    validators = {
        "cyclonedx": [tools / "python", "-c", VALIDATES_CYCLONEDX],
        "spdx": [tools / "pyspdxtools", "-i"],
    }
    for standard, validator in validators.items():
        text = succeed(built.with_database("sbom", subject, "--format", standard))
        path = built.write(f"bill.{standard}.json", text)
        succeed(run([*validator, path]))
        offline = {"SYFT_CHECK_FOR_APP_UPDATE": "false", "HOME": str(built.dir)}
        read = json.loads(
            succeed(run([tools / "syft", "convert", path, "-o", "syft-json"], offline))
        )
        found = {(part["name"], part["version"], part["purl"]) for part in read["artifacts"]}
        assert ("mesh", "2.0", "pkg:conda/mesh@2.0") in found
        assert "libc6" in {name for name, *_ in found}


@pytest.mark.needs_root
def test_a_user_gets_only_their_own_jobs(site):
    for uid in (7001, 7002):
        spool.append(site, spool.start("/apps/solver", spool.variables(SLURM_JOB_ID=uid)), uid=uid)
    site.collect()
    own = {"LIBCENSUS_DB": site.login("7001", "census_user")}
    assert "solver" in parts_of(succeed(site.with_database("sbom", "--job=7001", env=own)))
    assert "no run of job 7002" in site.with_database("sbom", "--job=7002", env=own).stderr


def test_what_is_no_binary_is_refused(site):
    outcome = site.libcensus("sbom", site.write("notes", "text"))
    assert outcome.status == 1 and "notes" in outcome.stderr and outcome.stdout == ""
    assert site.libcensus("sbom").status == 2


def test_a_file_without_a_build_id_has_a_hash_until_it_changes(site):
    site.program("int main(void) {}", site.library("bare", "", "-Wl,--build-id=none"))
    succeed(site.tracked(["./program"], JOB))
    site.collect()
    assert parts_of(succeed(site.with_database("sbom", "--job=77")))["libbare.so"]["hashes"]
    site.library("bare", "int more;", "-Wl,--build-id=none")
    part = parts_of(succeed(site.with_database("sbom", "--job=77")))["libbare.so"]
    assert part["hashes"] == [] and "changed" in part["doubt"]
