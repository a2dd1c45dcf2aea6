"""`catalog advisories`: OSV records as flags, with each ecosystem's order of versions."""

import json
import random
import zipfile

import pytest
import spool_format as spool
from harness import run, succeed


def advisory(id, ecosystem, name, *events, versions=(), **more):
    """Events are written as +1.0 for introduced, -1.1 for fixed and =1.1 for last_affected."""
    kinds = {"+": "introduced", "-": "fixed", "=": "last_affected", "<": "limit"}
    ranges = [{"type": "ECOSYSTEM", "events": [{kinds[e[0]]: e[1:]} for e in events]}]
    package = {"ecosystem": ecosystem, "name": name}
    affected = {"package": package, "ranges": ranges if events else [], "versions": versions}
    return {"id": id, "modified": "2024-01-01T00:00:00Z", "affected": [affected]} | more


def load(site, *records, options=()):
    return site.catalog("advisories", site.write("osv.json", json.dumps(records)), *options)


def reported(site, options=""):
    return set(site.report(f"flagged {options}", "advisory version"))


def use_zlib(site, *versions):
    for version in versions:
        library = spool.objects(f"/sw/software/zlib/{version}/lib/libz.so.1")
        spool.append(
            site, spool.start(f"/apps/{version}", library, key=spool.murmur64a(version.encode()))
        )
    site.collect()


def sorted_by_key(site, scheme, versions):
    """Each with a rank, which versions that are equal share."""
    return dict(
        site.query(
            """SELECT version,
                   dense_rank() OVER (ORDER BY census_private.scheme_key(%s, version) COLLATE "C")
               FROM unnest(%s) AS version""",
            scheme,
            versions,
        )
    )


def random_versions(seed, parts, count):
    chance = random.Random(seed)
    return sorted({"".join(chance.choice(part) for part in parts) for _ in range(count)})


def assert_same_order(ranks, compare):
    ordered = sorted(ranks, key=ranks.get)
    for one, other in zip(ordered, ordered[1:]):
        assert compare(one, other) == (0 if ranks[one] == ranks[other] else -1), (one, other)


NUMBERS = ["0", "1", "01", "2", "10"]


def test_the_order_is_dpkgs(site):
    def compare(one, other):
        holds = (
            run(["dpkg", "--compare-versions", one, test, other]).status == 0
            for test in ("lt", "eq", "gt")
        )
        return next(result for result, is_true in zip((-1, 0, 1), holds) if is_true)

    signs = ["", ".", "~", "+", "a", "~rc", ".dfsg", "Z", "~~"]
    revisions = ["", "-0", "-1", "-1+deb12u1", "-1~bpo", "-1-2", "-1.1"]
    versions = random_versions(
        1, [["", "", "1:"], NUMBERS[:3], signs, NUMBERS + [""], revisions], 400
    )
    assert_same_order(sorted_by_key(site, "dpkg", versions), compare)


@pytest.mark.needs_packages
def test_the_order_is_rpms(site):
    def compare(one, other):
        return int(
            succeed(run(["rpm", "--eval", f'%{{lua:print(rpm.vercmp("{one}", "{other}"))}}']))
        )

    signs = [".", "~", "^", "a", "~rc", "_", ".B", "ab"]
    releases = ["-1", "-1.el9", "-1.el9_2", "-10.el9", "-1.el9_2.1"]
    versions = random_versions(2, [NUMBERS[:3], signs, NUMBERS + [""], releases], 150)
    assert_same_order(sorted_by_key(site, "rpm", versions), compare)


@pytest.mark.needs_packages
def test_the_order_is_pep_440s(site):
    from packaging.version import Version

    def compare(one, other):
        return (Version(one) > Version(other)) - (Version(one) < Version(other))

    parts = [
        ["", "", "1!", "v"],
        ["1", "1.0", "1.0.1", "1.10", "0"],
        ["", "", "a1", "b", "rc1", ".c2", "-alpha.2", "pre1"],
        ["", "", ".post1", "-2", ".rev"],
        ["", "", ".dev0", "dev3"],
    ]
    assert_same_order(sorted_by_key(site, "python", random_versions(3, parts, 900)), compare)


@pytest.mark.parametrize(
    "scheme, ordered",
    [
        ("r", "0.9-12 1.0 1.0-1=1.0.1 1.0-10 1.2"),
        (
            "upstream",
            "1.1.0 1.1.1-dev 1.1.1-beta2 1.1.1rc1 1.1.1=v1.1.1=1.1.1-GCC-12.2 "
            "1.1.1a 1.1.1z 1.1.1za 1.1.10",
        ),
    ],
)
def test_the_other_orders(site, scheme, ordered):
    expected = {v: rank for rank, equal in enumerate(ordered.split(), 1) for v in equal.split("=")}
    assert sorted_by_key(site, scheme, list(expected)) == expected


def test_events_in_any_order_lists_and_tags(site):
    use_zlib(site, "1.1", "1.2.11-GCC-12", "1.2.12", "1.3")
    git = {"ranges": [{"type": "GIT", "repo": "https://example.org/zlib.git", "events": []}]}
    load(
        site,
        advisory("A", "ConanCenter", "zlib", "-1.2.12", "+1.3", "+1.2"),
        advisory("B", "ConanCenter", "ZLib", "+0", "=1.2.12"),
        advisory("C", "ConanCenter", "zlib", "+1.2.12", "=1.2.12", versions=["1.1"]),
        advisory("D", "ConanCenter", "zlib", "+0", "<1.2"),
        {"id": "E", "affected": [git | {"versions": ["v1.2.11"]}], "aliases": ["CVE-1"]},
        advisory("F", "npm", "zlib", "+0"),
        advisory("G", "PyPI", "zlib", "+0"),
    )
    expected = {
        "A": "1.2.11-GCC-12 1.3",
        "B": "1.1 1.2.11-GCC-12 1.2.12",
        "C": "1.1 1.2.12",
        "D": "1.1",
    }
    expected["E"] = "1.2.11-GCC-12"
    assert reported(site) == {
        (id, v) for id, versions in expected.items() for v in versions.split()
    }
    assert reported(site, "--flag cve-1") == {("E", "1.2.11-GCC-12")}
    assert site.report("flagged --flag A", "flag status")[0] == (
        "A zlib >=1.2,<1.2.12 or >=1.3",
        "faulty",
    )
    assert (
        "no flag or loaded advisory" in site.with_database("report", "flagged", "--flag=F").stderr
    )
    assert site.with_database("report", "flagged", "--flag=G").stderr == ""
    use_zlib(site, "1.0")  # which came after the advisories
    assert {id for id, version in reported(site) if version == "1.0"} == {"B", "D"}


def test_a_backported_fix_is_not_reported(site):
    succeed(site.tracked([site.program("int main(void) {}")]))
    site.collect()
    version = succeed(run(["dpkg-query", "--show", "--showformat=${Version}", "libc6:amd64"]))
    said = load(
        site,
        advisory("FIXED", "Debian:12", "glibc", "+0", f"-{version}"),
        advisory("OPEN", "Debian:12", "glibc", "+0", f"-{version}+u1"),
        advisory("NEXT-RELEASE", "Debian:13", "glibc", "+0", "-99"),
        advisory("OTHER", "Ubuntu:22.04:LTS", "glibc", "+0", "-99"),
        advisory("UPSTREAM", "ConanCenter", "glibc", "+0", "-99"),
        options=["--system", "debian:12"],
    )
    assert reported(site) == {("OPEN", version)}
    assert "Advisories: 5. Loaded as flags: 3. Withdrawn: 0. Cannot be matched: 2." in said
    assert "Debian:13 (1), Ubuntu:22.04:LTS (1)." in said and "installation: 1." in said


def test_pypi_is_not_held_against_a_distributions_package(site):
    for folder in ("venv/lib/python3.11/site-packages", "usr/lib/python3/dist-packages"):
        site.write(
            f"{folder}/Py_Thing-1.0rc1.dist-info/METADATA", "Name: Py_Thing\nVersion: 1.0rc1\n"
        )
        site.write(f"{folder}/Py_Thing-1.0rc1.dist-info/RECORD", "thing/_c.so,,\n")
        site.library("x", f'char folder[] = "{folder}";')
        (site.dir / folder / "thing").mkdir()
        (site.dir / "libx.so").rename(site.dir / folder / "thing/_c.so")
        succeed(
            site.tracked(
                [
                    site.compile(
                        folder[:3] + "-user", "int main(void) {}", site.dir / folder / "thing/_c.so"
                    )
                ]
            )
        )
    site.collect()
    load(site, advisory("P", "PyPI", "py.thing", "+0", "-1.0"))
    assert site.report("flagged", "executable is_certain") == [(f"{site.dir}/ven-user", True)]


def test_a_new_record_replaces_the_old_and_a_withdrawn_one_goes(site):
    use_zlib(site, "1.1", "1.2")
    site.catalog("flag", "zlib/1.1")
    old = advisory("A", "ConanCenter", "zlib", "+0")
    load(site, old, advisory("B", "ConanCenter", "zlib", "+1.2"))
    numbers = dict(site.query("SELECT advisory, flag_id FROM census.flags"))
    new = advisory("A", "ConanCenter", "zlib", "+0", "-1.2", modified="2025-01-01T00:00:00Z")
    assert "Withdrawn: 1." in load(site, new, old, {"id": "B", "withdrawn": "2025-01-01T00:00:00Z"})
    assert reported(site) == {("A", "1.1"), (None, "1.1")}
    del numbers["B"]
    assert "a later form is stored: 1." in load(site, old)
    assert reported(site) == {("A", "1.1"), (None, "1.1")}
    assert dict(site.query("SELECT advisory, flag_id FROM census.flags")) == numbers


def write_zip(site, name, files):
    with zipfile.ZipFile(site.dir / name, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return site.dir / name


@pytest.mark.needs_packages
def test_files_directories_and_archives(site):
    def record(id):
        return json.dumps(advisory(id, "ConanCenter", "zlib", "+0"))

    use_zlib(site, "1.1")
    site.write("osv/deep/A.json", "\ufeff" + record("A"))
    site.write("osv/README.md", "no record")
    write_zip(
        site, "osv/all.zip", {"B.json": record("B"), "__MACOSX/._B.json": "\0", "LICENSE": ""}
    )
    site.catalog("advisories", "osv", site.write("answer", f'{{"vulns": [{record("C")}]}}'))
    assert reported(site) == {(id, "1.1") for id in "ABC"}

    whole = write_zip(site, "whole.zip", {"D.json": record("D")}).read_bytes()
    (site.dir / "cut.zip").write_bytes(whole[:-30])
    write_zip(site, "bad.zip", {"D.json": record("D"), "E.json": "{"})
    for path, message in [
        ("cut.zip", "cut.zip as a whole zip"),
        ("bad.zip", "bad.zip: E.json: line 1"),
    ]:
        outcome = site.with_database("catalog", "advisories", path)
        assert outcome.status == 1 and message in outcome.stderr
    assert len(reported(site)) == 3


@pytest.mark.parametrize(
    "text, message",
    [
        ('{"id": "X", "affected": [', "is not JSON"),
        ("", "is not JSON"),
        ('{"name": "package.json"}', 'has no "id"'),
        ('{"id": "X", "affected": {}}', '"affected" is no list'),
        (json.dumps(advisory("X", "PyPI", "x", "+0")).replace('"0"', "0"), "an event must be"),
    ],
)
def test_a_broken_file_is_named_and_changes_nothing(site, text, message):
    site.write("osv/a.json", json.dumps(advisory("A", "PyPI", "x", "+0")))
    site.write("osv/b.json", text)
    outcome = site.with_database("catalog", "advisories", "osv")
    assert outcome.status == 1 and "osv/b.json: " in outcome.stderr and message in outcome.stderr
    assert site.query("TABLE census.flags") == []


def test_a_distributions_advisory_reaches_inferred_libraries_as_unsure(site):
    for version in ("1.2.11", "1.2.13", "1.3"):
        banner = f" inflate {version} Copyright 1995-2017 Mark Adler "
        site.compile(f"bin/{version}", f'int main(void) {{ puts("{banner}"); }}', "-s")
    site.catalog("scan", "bin")
    load(
        site,
        advisory("BACKPORT", "Debian:12", "zlib", "+0", "-1:1.2.13.dfsg-1+deb12u1"),
        advisory("NEW", "Debian:12", "zlib", "+0", "-1:1.2.13.dfsg-1"),
        options=["--system=Debian:12"],
    )
    assert sorted(site.report("flagged --anonymize", "advisory version is_certain")) == [
        ("BACKPORT", "1.2.11", False),
        ("BACKPORT", "1.2.13", False),
        ("NEW", "1.2.11", False),
    ]
