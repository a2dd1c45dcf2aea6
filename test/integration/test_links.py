"""What a link records and stamps, and how runs find it."""

import os
import shutil

import pytest
from harness import JOB, SOURCE, names, succeed
from programs import CALLS_USED, HELLO, LINKERS, OPENS_PLUGIN

pytestmark = pytest.mark.uses_libc


@pytest.fixture
def archives(site):
    used = site.archive("used", "int used(void) { return 0; }", "int spare(void) { return 1; }")
    return used, site.archive("idle", "int idle(void) { return 2; }")


def stamped_archives(site, name="program"):
    archives = site.stamp(name)["archives"]
    return {os.path.basename(archive["path"]): archive for archive in archives}


@pytest.mark.parametrize(
    "flag, kind",
    [
        ("-pie", "dynamic"),
        ("-no-pie", "dynamic"),
        ("-static", "static"),
        ("-static-pie", "static-pie"),
    ],
)
def test_an_archive_that_contributed_nothing_is_absent(site, archives, flag, kind):
    site.program(CALLS_USED, *archives, flag, tracked=True)
    site.same(["./program"])
    assert site.stamp("program")["kind"] == kind
    stamped = stamped_archives(site)
    used = stamped["libused.a"]
    assert (used["path"], used["evidence"], used["members"]) == ("libused.a", "traced", ["used0.o"])
    assert "libidle.a" not in stamped
    assert ("libc.a" in stamped) == kind.startswith("static")

    site.collect()
    (link,) = site.query("SELECT * FROM census.links")
    assert (link.output, link.exit_status, link.kind) == (str(site.dir / "program"), 0, kind)
    assert link.linker == os.path.realpath("/usr/bin/ld") and link.compiler.startswith("GCC: ")
    linked = {row.library: row.linkage for row in site.query("SELECT * FROM census.link_libraries")}
    assert linked[str(site.dir / "libused.a")] == "static"
    assert "libidle.a" not in names(linked)
    assert [run.link_id for run in site.runs()] == [link.link_id]
    used = site.run_libraries()
    assert used["libused.a"] == "static" and "libidle.a" not in used
    assert used.get("libc.so.6") == ("shared" if kind == "dynamic" else None)


@pytest.mark.needs_packages
def test_the_archives_are_those_of_the_linkers_own_map(site):
    source = SOURCE / "contrib/examples/solve.f90"
    command = ["gfortran", "-static", source, "-lfftw3", "-llapack", "-lblas", "-o", "program"]
    succeed(site.plain([*command, "-Wl,-Map=plain.map"]))
    succeed(site.tracked(command))
    included = (site.dir / "plain.map").read_text().split("\n\n")[1]
    truth = {
        (os.path.realpath(line.partition("(")[0]), line.partition("(")[2].partition(")")[0])
        for line in included.splitlines()
        if line.startswith("/")
    }
    archives = site.stamp("program")["archives"]
    assert {(a["path"], member) for a in archives for member in a["members"]} == truth
    assert "dgesv.o" in {member for _, member in truth}
    assert site.same(["./program"]) == "solution:  1.00  2.00\n"


def test_only_needed_shared_libraries_count(site):
    site.library("real", "int used(void) { return 0; }", "-Wl,-soname,libother.so.1")
    (site.dir / "libother.so.1").symlink_to("libreal.so")
    site.program(CALLS_USED, "-Wl,--as-needed", "-lreal", site.library("idle"), "-lm", tracked=True)
    needed = site.stamp("program")["shared_objects"]
    assert [(os.path.basename(n["path"]), n["soname"]) for n in needed] == [
        ("libc.so.6", "libc.so.6"),
        ("libreal.so", "libother.so.1"),
    ]
    site.same(["./program"])
    site.collect()
    report = site.query("SELECT * FROM census.report_libraries WHERE library LIKE '%/libreal.so'")
    assert [(row.linkage, row.links, row.processes) for row in report] == [("shared", 1, 1)]


def test_an_archive_inside_a_shared_object_counts_when_that_is_loaded(site, archives):
    site.library(
        "plugin", "int used(void); int call(void) { return used(); }", *archives, tracked=True
    )
    site.same([site.program(OPENS_PLUGIN)])
    site.same([site.compile("direct", HELLO, "-lplugin")])
    site.same([site.compile("other", HELLO)])
    site.collect()
    assert (
        site.run_libraries()["libused.a"] == site.run_libraries("direct")["libused.a"] == "static"
    )
    assert "libused.a" not in site.run_libraries("other")
    rows = site.query("SELECT DISTINCT inside FROM census.run_libraries WHERE linkage = 'static'")
    assert [row.inside for row in rows] == [str(site.dir / "libplugin.so")]


@pytest.mark.parametrize("kind", ["-pie", "-static"])
@pytest.mark.parametrize(
    "flags, before, after",
    [
        ([], "cp built program", ""),
        ([], "strip -o program built", ""),
        (["-fuse-ld=lld"], "llvm-strip -o program built", ""),
        (["-fuse-ld=mold"], "cp built program", ""),
        ([], "objcopy --remove-section=.note.libcensus built program", ""),
        (["-Wl,--build-id=none"], "cp built program", ""),
        (["-s", "-Wl,--gc-sections"], "mv built program", "rm program"),
    ],
    ids=[
        "copied",
        "stripped",
        "llvm-strip",
        "mold",
        "provenance removed",
        "no build-id",
        "deleted",
    ],
)
@pytest.mark.needs_packages
def test_a_binary_is_tied_to_its_link(site, archives, kind, flags, before, after):
    site.compile(
        "decoy", "int idle(void); int main(void) { idle(); }", *archives, kind, *flags, tracked=True
    )
    site.compile("built", CALLS_USED, *archives, kind, *flags, tracked=True)
    succeed(site.plain(before))
    site.same(["./program"])
    succeed(site.plain(after))
    site.collect()
    (link,) = site.query("SELECT link_id FROM census.links WHERE output LIKE '%/built'")
    assert [run.link_id for run in site.runs()] == [link.link_id]
    assert {"libused.a", "libidle.a"} & set(site.run_libraries()) == {"libused.a"}


def test_without_build_id_other_code_gives_another_stamp(site):
    for status in "01":
        site.program(f"int main(void) {{ return {status}; }}", "-Wl,--build-id=none", tracked=True)
    assert len({record["output"]["stamp_id"] for record in site.records("link")}) == 2


@pytest.mark.parametrize(
    "flags",
    [[], ["-static"], ["-shared"], ["-Wl,--build-id=none"], ["-flto"]]
    + [["-static", f"-fuse-ld={linker}"] for linker in LINKERS[1:]],
)
@pytest.mark.needs_packages
def test_identical_links_give_identical_bytes_wherever_they_are_made(site, archives, flags):
    site.compile("main.o", CALLS_USED, "-c", "-fPIC", *set(flags) & {"-flto"})
    elsewhere = shutil.copytree(site.dir, site.root / "deeper/elsewhere")
    for folder, env in [
        (site.dir, {}),
        (elsewhere, JOB | {"LOGNAME": "other", "TZ": "Asia/Tokyo"}),
    ]:
        succeed(site.tracked(["gcc", "main.o", f"-L{folder}", *archives, *flags], env, cwd=folder))
    assert (site.dir / "a.out").read_bytes() == (elsewhere / "a.out").read_bytes()
    site.collect()
    links = site.query("SELECT stamp_id FROM census.links")
    assert [link.stamp_id for link in links] == [site.stamp("a.out")["stamp_id"]] * 2
    rows = site.query("SELECT library FROM census.link_libraries WHERE library LIKE '%/libused.a'")
    assert {row.library for row in rows} == {f"{site.dir}/libused.a", f"{elsewhere}/libused.a"}


@pytest.mark.parametrize(
    "flags",
    ["", "-static", "-lnowhere", "-Wl,--no-such-option", "main.o", "-o no/folder"]
    + [f"-fuse-ld={linker}" for linker in LINKERS[1:]],
)
@pytest.mark.needs_packages
def test_a_failing_link_fails_as_it_would_and_is_recorded(site, flags):
    site.compile("main.o", CALLS_USED, "-c")
    site.same(f"gcc main.o {flags}", status=1)
    assert not (site.dir / "a.out").exists()
    site.collect()
    (link,) = site.query("SELECT * FROM census.links")
    assert (link.exit_status, link.stamp_id) == (1, None)
    assert site.query("SELECT * FROM census.link_libraries") == []


def test_the_linker_runs_once(site):
    site.compile("main.o", HELLO, "-c")
    succeed(site.tracked(["gcc", "main.o"]))
    assert len(site.starts(os.path.basename(os.path.realpath("/usr/bin/ld")))) == 1


@pytest.mark.parametrize("ar", ["rcs", "rcsT"])
def test_what_gc_sections_drops_again_is_absent(site, ar):
    libraries = [
        site.archive("used", "int used(void) { return 0; }", ar=ar),
        site.archive("dropped", "int dropped(void) { return 1; }", ar=ar),
        "-Wl,--whole-archive",
        site.archive("registers", "__attribute__((constructor)) static void own(void) {}", ar=ar),
        "-Wl,--no-whole-archive",
    ]
    source = CALLS_USED + "int dropped(void); int dead(void) { return dropped(); }"
    site.program(source, *libraries, "-ffunction-sections", "-Wl,--gc-sections", tracked=True)
    assert {name: a["evidence"] for name, a in stamped_archives(site).items()} == {
        "libused.a": "symbols",
        "libregisters.a": "symbols",
    }
    site.program(source, *libraries, "-ffunction-sections", "-Wl,--gc-sections", "-s", tracked=True)
    assert stamped_archives(site)["libdropped.a"]["evidence"] == "unconfirmed"


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.needs_packages
def test_thin_archives_and_linker_scripts(site, linker):
    site.archive("thin", "int used(void) { return 0; }", "int spare;", ar="rcsT")
    site.archive("idle", "int idle;", ar="rcsT")
    site.write("libscript.a", "GROUP(-lthin -lidle)")
    site.program(CALLS_USED, "-lscript", f"-fuse-ld={linker}", tracked=True)
    assert {name: a["members"] for name, a in stamped_archives(site).items()} == {
        "libthin.a": ["thin0.o"]
    }


def test_show_as_text(site, archives):
    site.program(CALLS_USED, *archives, tracked=True)
    text = succeed(site.linkstamp("show", "program"))
    for expected in [site.stamp("program")["stamp_id"], "libused.a", "libc.so.6", "GCC: "]:
        assert expected in text
    assert "used0.o" not in text and "used0.o" in succeed(
        site.linkstamp("show", "--members", "program")
    )


def test_show_without_a_stamp(site):
    site.program(HELLO)
    assert "no stamp" in succeed(site.linkstamp("show", "program"))
    shown = site.stamp("program")
    assert (shown["stamp_id"], shown["has_provenance"]) == (None, False)
    assert [needed["soname"] for needed in shown["shared_objects"]] == ["libc.so.6"]


def test_show_names_what_is_wrong_with_a_file(site):
    whole = (site.dir / site.program(HELLO, tracked=True)).read_bytes()
    header = whole.rindex(b"\2\0CLlibcensus\0") + 16
    cases = {
        "not an ELF": b"#!/bin/sh\n",
        "cut short": whole[:-100],
        "newer linkstamp": whole[:header] + b"\x09" + whole[header + 1 :],
        "past the limit": whole[: header + 7] + b"\x7f" + whole[header + 8 :],
        "damaged": whole[: header + 20] + b"junk" + whole[header + 24 :],
    }
    for cause, content in cases.items():
        (site.dir / "bad").write_bytes(content)
        status, stdout, stderr = site.linkstamp("show", "bad")
        assert (status, stdout, stderr.count("\n")) == (1, "", 1)
        assert cause in stderr and "bad" in stderr
    os.mkfifo(site.dir / "fifo")
    assert "not a regular file" in site.linkstamp("show", "fifo").stderr
