"""Each driver with each linker and kind of output. The linker's own map is the truth."""

import itertools
import os

import pytest
from harness import installed_tool, names, succeed
from link_maps import mapped_members
from programs import HELLO, LINKERS

SOURCES = {
    "c": '#include <stdio.h>\nint used(void); int main(void) { printf("%d\\n", used()); }',
    "cc": '#include <iostream>\nextern "C" int used(); int main(){ std::cout << used() << "\\n"; }',
    "f90": """interface
              integer function used() bind(c)
              end function
              end interface
              print '(i1)', used()
              end""",
    "rs": """extern "C" { fn used() -> i32; }
             #[no_mangle] pub extern "C" fn call() -> i32 { unsafe { used() } }
             #[allow(dead_code)] fn main() { println!("{}", call()) }""",
}
DRIVERS = {
    "gcc": "c",
    "g++": "cc",
    "gfortran": "f90",
    "clang": "c",
    "mpicc.mpich": "c",
    "musl-gcc": "c",
    "rustc": "rs",
}
KINDS = {
    "dynamic": ("-pie", ""),
    "static": ("-static", "-Ctarget-feature=+crt-static -Crelocation-model=static"),
    "static-pie": ("-static-pie", "-Ctarget-feature=+crt-static"),
    "shared": ("-shared", "--crate-type=cdylib"),
}
VERSIONS = {"bfd": "GNU ld ", "gold": "GNU gold ", "lld": "LLD ", "mold": "mold "}
VARIANTS = list(itertools.product([False, True], repeat=2))


def link_command(driver, linker, kind, collects, optimizes):
    source = f"main.{DRIVERS[driver]}"
    if driver == "rustc":
        words = [
            *KINDS[kind][1].split(),
            f"-Clink-arg=-fuse-ld={linker}",
            "-Clink-arg=-Wl,-Map=link.map",
        ]
        words += ["-Clink-dead-code"] * (not collects) + ["-Clto"] * optimizes
    else:
        words = [KINDS[kind][0], "-fPIC", f"-fuse-ld={linker}", "-Wl,-Map=link.map"]
        words += ["-Wl,--gc-sections"] * collects + ["-flto"] * optimizes
    return [driver, source, *words, "-L.", "-lused", "-lidle", "-o", "program"]


def check_link(site, driver, linker, kind, collects, optimizes):
    """Return whether this link works without us."""
    command = link_command(driver, linker, kind, collects, optimizes)
    plain = site.plain(command)
    if plain.status != 0:
        return False
    truth = mapped_members(site.dir / "link.map", collects)
    true_kind = site.stamp("program")["kind"]
    ran = kind == "shared" or site.plain(["./program"])
    if (ran is not True and ran.status != 0) or "libused.a" not in names(truth):
        return False  # lld, for one, drops gcc's objects for LTO in silence
    site.empty_spool()
    tracked = site.tracked(command)
    assert (tracked.status, tracked.stdout, bool(tracked.stderr)) == (
        0,
        plain.stdout,
        bool(plain.stderr),
    )

    stamp = site.stamp("program")
    assert stamp["has_provenance"] and VERSIONS[linker] in stamp["linker_version"], command
    assert stamp["kind"] == true_kind
    links = [record for record in site.records("link") if record["exit_status"] == 0]
    assert [record["output"]["stamp_id"] for record in links] == [stamp["stamp_id"]]
    archives = {os.path.normpath(site.dir / a["path"]): a for a in stamp["archives"]}
    assert set(archives) == set(truth), command
    grade = "inferred" if linker == "mold" else "symbols" if collects else "traced"
    used = archives[str(site.dir / "libused.a")]
    assert (used["evidence"], used["members"]) == (grade, ["used0.o"])
    assert [function["name"] for function in used["functions"]] == ["used"]
    for path, archive in archives.items():
        assert archive["evidence"] == grade
        assert collects or truth[path] <= set(archive["members"]), command
    if kind != "shared":
        assert site.tracked(["./program"]) == ran and ran.stdout == "7\n"
    if kind != "shared" and (
        driver != "musl-gcc" or true_kind.startswith("static")
    ):  # no rtld-audit
        assert site.start()["executable"]["stamp_id"] == stamp["stamp_id"]
    return True


def prepare(site, driver):
    site.archive("used", "int used(void) { return 7; }", "int spare;")
    site.archive("idle", "int idle(void) { return 2; }")
    site.write(f"main.{DRIVERS[driver]}", SOURCES[DRIVERS[driver]])


PAIRS = [
    (driver, linker)
    for row, driver in enumerate(DRIVERS)
    for column, linker in enumerate(LINKERS)
    if driver in ("gcc", "clang") or (row + column) % 2 == 0
]


@pytest.mark.parametrize("driver, linker", PAIRS)
@pytest.mark.needs_packages
def test_each_kind_of_output_is_stamped(site, driver, linker):
    """Linkers, kinds, --gc-sections and LTO take turns; the slow suite tries all."""
    prepare(site, driver)
    turn = list(DRIVERS).index(driver) + LINKERS.index(linker)
    variants = VARIANTS[turn % 4 :] + VARIANTS[: turn % 4]
    tried = [
        check_link(site, driver, linker, kind, collects, optimizes and driver != "rustc")
        for kind, (collects, optimizes) in zip(KINDS, variants)
    ]
    assert any(tried)


@pytest.mark.slow
@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("driver", DRIVERS)
def test_every_combination_is_stamped(site, driver, linker, record_property):
    prepare(site, driver)
    tried = [check_link(site, driver, linker, k, *variant) for k in KINDS for variant in VARIANTS]
    record_property("combinations", sum(tried))
    assert any(tried)


@pytest.mark.uses_libc
@pytest.mark.parametrize(
    "driver, linker", [("gcc", "bfd"), ("gcc", "gold"), ("gcc", "mold"), ("clang", "lld")]
)
@pytest.mark.needs_packages
def test_members_that_lto_may_inline_are_unconfirmed(site, driver, linker):
    prepare(site, driver)
    site.write("inlined.c", "int used(void) { return 7; }")
    archiver = "gcc-ar" if driver == "gcc" else "llvm-ar"
    succeed(site.plain(f"{driver} -flto -O2 -c inlined.c && {archiver} rcs libinlined.a inlined.o"))
    site.same(f"{driver} -flto -O2 -fuse-ld={linker} main.c -L. -linlined -lidle && ./a.out")
    stamp = site.stamp("a.out")
    (archive,) = stamp["archives"]
    assert (archive["path"], archive["evidence"]) == ("libinlined.a", "unconfirmed")
    assert archive["functions"] == [{"name": "used", "callers": [], "family": None}]
    assert any(note.startswith("callers: ") for note in stamp["unread"])


@pytest.mark.uses_libc
@pytest.mark.parametrize("strip", ["", "-s"])
@pytest.mark.needs_packages
def test_what_mold_takes_is_inferred_from_more_than_names(site, strip):
    site.archive("namesake", "int helper(int a) { return a * a + 3; }")
    site.archive("whole", "int unasked;")
    site.archive("first", "int second(void); int first(void) { return second(); }")
    site.archive("second", "int second(void) { return 0; }", ar="rcsT")
    site.archive("shadowed", "int second(void) { return 1; }", "int puts(const char *s) {}")
    site.write(
        "main.c",
        """int first(void), puts(const char *);
        static int helper(void) { return puts(""); }
        int main(void) { helper(); return first(); }""",
    )
    site.same(
        f"gcc -fuse-ld=mold {strip} main.c -L. -lnamesake -Wl,--whole-archive -lwhole "
        "-Wl,--no-whole-archive -lfirst -lsecond -lc -lshadowed -Wl,-Map=link.map && ./a.out"
    )
    truth = sorted(names(mapped_members(site.dir / "link.map", False)))
    assert names(site.stamp("a.out")["archives"]) == truth
    assert {"libfirst.a", "libwhole.a"} <= set(truth) and "libnamesake.a" not in truth


def doctor(site, compiler):
    return site.libcensus("doctor", "--compiler", compiler)


@pytest.mark.needs_packages
def test_condas_gcc_is_stamped_with_its_own_linker(site):
    tools = installed_tool("gcc_linux-64")
    gcc = str(tools / "bin/x86_64-conda-linux-gnu-gcc")
    site.write("main.c", "int main(void) {}")
    site.same([gcc, "main.c", "-lnowhere"], status=1)
    site.same([gcc, "main.c"])
    assert site.stamp("a.out")["linker"].startswith(str(tools.resolve()))
    assert "are stamped" in succeed(doctor(site, gcc))


@pytest.mark.parametrize(
    "compiler", ["gfortran", "g++ -fuse-ld=mold", "clang -fuse-ld=lld", "rustc", "mpicc.mpich"]
)
@pytest.mark.needs_packages
def test_doctor_tries_a_compiler(site, compiler):
    assert "are stamped" in succeed(doctor(site, compiler))
    assert site.records() == []


@pytest.mark.needs_packages
def test_doctor_says_why_not(site):
    assert "cannot link here" in doctor(site, "no-such-cc").stderr
    assert "recorded but not stamped" in doctor(site, "gcc -m32").stderr


@pytest.mark.uses_libc
@pytest.mark.parametrize("linker", ["bfd", "gold"])
@pytest.mark.needs_packages
def test_a_linker_that_is_called_by_its_path_is_wrapped_in_place(site, linker):
    site.compile("main.o", HELLO, "-c")
    succeed(
        site.plain(
            f"mkdir vendor && cp /usr/bin/ld.{linker} vendor/linker && ln -s linker vendor/ld"
        )
    )
    driver = f"clang --ld-path={site.dir}/vendor/ld"
    failure = site.plain(f"{driver} main.o -lnowhere")
    status, _, advice = doctor(site, driver)
    assert status == 1 and advice.endswith(f"run: linkstamp wrap {site.dir}/vendor/linker\n")

    before = (site.dir / "vendor/linker").read_bytes()
    for _ in range(2):
        succeed(site.linkstamp("wrap", "vendor/ld"))
    assert "are stamped" in succeed(doctor(site, driver))
    assert site.plain(f"{driver} main.o -lnowhere") == failure
    for run, command in [
        (site.plain, driver),
        (site.tracked, driver),
        (site.tracked, "gcc -B vendor"),
    ]:
        site.empty_spool()
        succeed(run(f"{command} main.o && ./a.out"))
        assert site.stamp("a.out")["linker"] == str(site.dir / "vendor/linker")
        assert len(site.records("link")) == 1

    (site.dir / "vendor/linker.linkstamp").unlink()
    (site.dir / "vendor/linker.linkstamp").symlink_to("/libcensus/was/removed")
    assert succeed(site.plain(f"{driver} main.o && ./a.out")) == "hello\n"
    succeed(site.linkstamp("unwrap", "vendor/ld"))
    assert sorted(os.listdir(site.dir / "vendor")) == ["ld", "linker"]
    assert (site.dir / "vendor/linker").read_bytes() == before


def test_an_upgrade_of_a_wrapped_linker_is_not_undone(site):
    site.compile("main.o", HELLO, "-c")
    succeed(site.plain("mkdir vendor && cp /usr/bin/ld.bfd vendor/ld"))
    succeed(site.linkstamp("wrap", "vendor/ld"))
    succeed(site.plain("cp --remove-destination /usr/bin/ld.gold vendor/ld"))
    for command in ["wrap", "unwrap"]:
        succeed(site.tracked("gcc -B vendor main.o"))
        assert "gold" in site.stamp("a.out")["linker_version"]
        succeed(site.linkstamp(command, "vendor/ld"))
    assert "gold" in succeed(site.plain("vendor/ld --version"))


def test_wrap_refuses_what_it_does_not_know(site):
    site.write("ld", "#!/bin/sh\n", 0o755)
    succeed(site.plain("cp /bin/true other; cp /usr/bin/ld.bfd taken; touch taken.real"))
    causes = {"ld": "script", "other": "none of", "missing": "cannot find", "taken": "not ours"}
    for name, cause in causes.items():
        status, _, stderr = site.linkstamp("wrap", name)
        assert status == 1 and cause in stderr
    assert sorted(os.listdir(site.dir)) == ["ld", "other", "taken", "taken.real"]


@pytest.mark.needs_packages
def test_clang_keeps_its_toolchains_own_lld(site):
    site.compile("main.o", HELLO, "-c")
    succeed(
        site.plain("mkdir own && ln -s /usr/bin/clang own/clang && cp /usr/bin/ld.gold own/ld.gold")
    )
    site.same("own/clang -fuse-ld=gold main.o -lnowhere", status=1)
    site.same("own/clang -fuse-ld=gold main.o")
    assert site.stamp("a.out")["linker"] == str(site.dir / "own/ld.gold")
    succeed(site.plain("mkdir front && ln -s /usr/bin/ld.gold front/ld.lld"))
    plain = site.plain("PATH=$PWD/front:$PATH clang -fuse-ld=lld -Wl,--version").stdout
    assert site.tracked("PATH=$PWD/front:$PATH clang -fuse-ld=lld -Wl,--version").stdout == plain
    assert "LLD" in plain
