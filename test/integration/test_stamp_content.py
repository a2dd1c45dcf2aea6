"""What a stamp says of compilers and archives, and what `show` says of a file without one."""

import json
import random

import pytest
from harness import JOB, SOURCE, installed_tool, run, succeed
from programs import HELLO, LINKERS

pytestmark = pytest.mark.uses_libc


def units(site, name="program"):
    return [(u["compiler"], u["language"], u["count"]) for u in site.stamp(name)["units"]]


def compile_three_languages(site, *flags):
    site.compile("main.o", HELLO, "-c", "-O2", *flags)
    site.compile("other.o", "int other;", "-c", "-O2", *flags)
    site.write("part.cc", "int part() { return 1; }")
    site.write("sub.f90", "subroutine sub\nend")
    succeed(site.plain(["clang++", "-c", "part.cc", *flags]))
    succeed(site.plain(["gfortran", "-c", "sub.f90", "-O1", *flags]))
    return ["main.o", "other.o", "part.o", "sub.o"]


THREE_LANGUAGES = [("Debian clang", "C++", 1), ("GCC", "C", 2), ("GCC", "Fortran", 1)]


@pytest.mark.parametrize(
    "flag, linker, packing",
    [
        ("-gdwarf-4", "bfd", "none"),
        ("-gdwarf-5", "bfd", "zlib"),
        ("-gdwarf-4", "gold", "zlib-gnu"),
        ("-gdwarf-5", "lld", "none"),
        ("-gdwarf-5", "mold", "zlib"),
    ],
)
@pytest.mark.needs_packages
def test_units_are_summed_up(site, flag, linker, packing):
    objects = compile_three_languages(site, flag)
    options = [f"-fuse-ld={linker}", f"-Wl,--compress-debug-sections={packing}"]
    succeed(site.plain(["gcc", *objects, *options, "-o", "plain"]))
    site.same(["gcc", *objects, *options, "-o", "program"])
    assert sorted(units(site)) == sorted(units(site, "plain")) == THREE_LANGUAGES
    stamp = site.stamp("program")
    first = stamp["units"][0]
    assert first["version"] == succeed(site.plain("gcc -dumpfullversion")).strip()
    assert {"-O2", flag} <= set(first["flags"].split()) and "/" not in str(stamp["units"])
    assert stamp["unread"] == [] and not any("LLD" in c or "mold" in c for c in stamp["compilers"])
    site.collect()
    rows = site.query("SELECT compiler, language, units FROM census.link_compilers")
    assert sorted(rows) == THREE_LANGUAGES


def test_more_units_than_are_read_at_once(site):
    site.compile("unit.o", "static int __attribute__((used)) own;", "-c", "-g")
    site.program(HELLO, *["unit.o"] * 300, tracked=True)
    assert units(site) == [("GCC", "C", 300)]


@pytest.mark.needs_packages
def test_without_dwarf_the_comment_names_the_compilers(site):
    succeed(site.tracked(["gcc", *compile_three_languages(site), "-o", "program"]))
    assert units(site) == []
    site.collect()
    rows = site.query("SELECT compiler, version, units FROM census.link_compilers ORDER BY 1")
    versions = succeed(site.plain("clang -dumpversion; gcc -dumpfullversion")).split()
    assert rows == [("Debian clang", versions[0], None), ("GCC", versions[1], None)]


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_split_debug_information_is_named_as_unread(site, version):
    site.compile("main.o", HELLO, "-c", version, "-gsplit-dwarf")
    site.compile("whole.o", "int whole;", "-c", version)
    site.same("gcc main.o whole.o -o program")
    assert units(site) == [("GCC", "C", 1)]
    site.collect()
    assert site.query("SELECT unread FROM census.links") == [
        (["debug information: it is split into .dwo files"],)
    ]


def test_other_debug_information_that_cannot_be_read(site):
    site.program(HELLO, "-g")
    succeed(
        site.plain(
            "objcopy --only-keep-debug program debug &&"
            "objcopy -g --add-gnu-debuglink=debug program lean"
        )
    )
    assert site.stamp("lean")["unread"] == ["debug information: it is in a separate file"]
    assert units(site, "debug") == [("GCC", "C", 1)]
    site.write("junk", "\x10\0\0\0\5\0\1\x08" + "junk" * 3)
    succeed(site.plain("objcopy --update-section .debug_info=junk program broken"))
    assert site.stamp("broken")["unread"] == ["debug information: libdwarf cannot read all of it"]
    site.program(HELLO, "-g", "-Wl,--compress-debug-sections=zstd", tracked=True)
    assert units(site) or site.stamp("program")["unread"] == [
        "debug information: this libelf cannot unpack it"
    ]


@pytest.mark.needs_packages
def test_the_newer_libdwarf_reads_the_same(site):
    tools = installed_tool("libdwarf-dev")
    site.write(
        "main.c",
        """#include "linkstamp/elf/dwarf_units.h"
        static void print(void *context, const char *producer, const char *language) {
            puts(language);
        }
        int main(int count, char **words) {
            struct binary binary; struct error error; struct effort effort = {0};
            binary_open(&binary, words[1], ELF_C_READ, &error);
            dwarf_units_visit(&binary, &effort, print, NULL);
            return effort.unread.count; }""",
    )
    files = """elf/dwarf_units elf/debug_sections elf/binary elf/effort base/memory base/path
               base/error base/text"""
    sources = [SOURCE / f"linkstamp/{name}.c" for name in files.split()]
    sources += [SOURCE / f"audit/record/{name}.c" for name in ["notes", "hash", "writer"]]
    library = tools / "lib/libdwarf.so"
    options = [
        "-Wall",
        "-Werror",
        "-D_GNU_SOURCE",
        f"-I{SOURCE}",
        f"-I{tools}/include",
        f"-Wl,-rpath,{tools}/lib",
    ]
    succeed(site.plain(["gcc", "main.c", *sources, *options, library, "-lelf", "-o", "reader"]))
    succeed(site.plain(["gcc", *compile_three_languages(site, "-g"), "-o", "program"]))
    assert succeed(site.plain("./reader program")).split() == ["C", "C", "C++", "Fortran"]


def test_what_the_time_budget_cuts_short_is_marked(site):
    site.configure("link_budget = 0")
    site.program(HELLO, "-g", "-static", tracked=True)
    site.same(["./program"])
    site.collect()
    (link,) = site.query("SELECT unread FROM census.links")
    assert link.unread == [
        f"{part}: the time budget ran out"
        for part in ["content ids", "debug information", "functions", "places of code"]
    ]
    assert site.run_libraries()["libc.a"] == "static"


@pytest.mark.parametrize("size, ar", [(10, "rcsU"), (3 << 20, "rcsU"), (10, "rcsT")])
def test_an_archives_content_id_follows_its_members_and_not_its_dates(site, size, ar):
    ids = []
    for value, date in [(1, "2020-01-01"), (1, "2021-01-01"), (2, "2020-01-01")]:
        site.compile(
            "used.o", f"int used(void) {{ return {value}; }} char data[{size}] = {{1}};", "-c"
        )
        succeed(site.plain(f"touch -d {date} used.o; rm -f libused.a; ar {ar} libused.a used.o"))
        site.program("int used(void); int main(void) { used(); }", "-lused", tracked=True)
        ids.append(site.stamp("program")["archives"][0]["content_id"])
    assert ids[0] == ids[1] != ids[2]
    site.collect()
    rows = site.query(
        "SELECT content_id, build_id FROM census.link_libraries WHERE linkage = 'static'"
    )
    assert sorted(rows) == sorted((content_id, None) for content_id in ids)


@pytest.mark.parametrize("driver", ["gcc", "clang"])
@pytest.mark.needs_packages
def test_the_record_has_the_drivers_command_folder_and_modules(site, driver):
    site.compile("main.o", HELLO, "-c")
    command = [driver, "main.o", "-o", "my program", "-Wno-error", "-DAPI_TOKEN=hunter2"]
    succeed(site.tracked(command, {"LOADEDMODULES": "gcc/12:fftw/3"}))
    succeed(site.tracked("ld -e main main.o -lc -o direct"))
    site.configure("arguments = none")
    succeed(site.tracked([driver, "main.o"], JOB))
    site.collect()
    first, direct, unkept = site.query("SELECT * FROM census.links ORDER BY linked_at")
    assert first.command == f"{driver} main.o -o 'my program' -Wno-error '-DAPI_TOKEN=[redacted]'"
    assert driver in first.driver and first.linker_version.startswith("GNU ld")
    assert (first.directory, first.modules) == (str(site.dir), ["gcc/12", "fftw/3"])
    assert (direct.driver, direct.command) == (None, "ld -e main main.o -lc -o direct")
    assert unkept.command is None
    assert b"Wno-error" not in (site.dir / "my program").read_bytes()


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize(
    "config, env",
    [
        ("stamp = no", {}),
        ("[rule]\nexecutable = a.out\nstamp = no", {}),
        ("", {"LIBCENSUS_STAMP": "no"}),
    ],
)
@pytest.mark.needs_packages
def test_a_link_that_is_only_recorded_gives_the_plain_output(site, linker, config, env):
    site.configure(config)
    site.compile("main.o", HELLO, "-c")
    site.same(f"gcc -static -fuse-ld={linker} main.o && cksum a.out", env)
    (record,) = site.records("link")
    assert any(archive["path"].endswith("/libc.a") for archive in record["archives"])


MARKS = r"""
.section .altd
.asciz "ALTD_Link_Info"
.byte 0, 0, 0
.asciz "Version:0.7:", "Machine:alpha\033[2J:", "Tag_id:38:", "ALTD_Link_Info_End"
.section .note.xalt.info, "a", @note
.p2align 2
.long 5, 2f - 1f, 0x746c6158
.asciz "XALT"
.p2align 2
1: .byte 2
.asciz "XALT_Link_Info", "<Build_OS>%%Linux_%_%_6%%", "<Build_UUID>%%1-2-3%%", "XALT_Link_Info_End"
2: .p2align 2
.section .note.GNU-stack, ""
"""


def test_show_reads_other_tools_marks(site):
    site.write("marks.s", MARKS)
    package = {"type": "deb", "name": "solver", "version": "1.2"}
    site.program(HELLO, "marks.s", "-Xlinker", f"--package-metadata={json.dumps(package)}")
    shown = site.stamp("program")
    assert shown["altd"] == {"Version": "0.7", "Machine": "alpha\033[2J", "Tag_id": "38"}
    assert shown["xalt"] == {"Build_OS": "Linux 6", "Build_UUID": "1-2-3"}
    assert shown["package"] == package
    text = succeed(site.linkstamp("show", "program"))
    assert all(
        part in text for part in ["Tag_id: 38", "Build_UUID: 1-2-3", "name: solver", r"\x1b[2J"]
    )


@pytest.mark.parametrize("command", ["gcc -m32 -g", "aarch64-linux-gnu-gcc -g"])
@pytest.mark.needs_packages
def test_show_reads_another_machines_file(site, command):
    site.write("main.c", "int main(void) {}")
    succeed(site.plain(f"{command} main.c -o program"))
    assert units(site) == [("GCC", "C", 1)]
    assert [needed["soname"] for needed in site.stamp("program")["shared_objects"]] == ["libc.so.6"]


def damage(generator, whole):
    data = bytearray(whole)
    for _ in range(generator.randint(1, 12)):
        near_an_end = generator.randrange(min(3000, len(data))) * generator.choice([1, -1])
        data[generator.choice([near_an_end, generator.randrange(len(data))])] = generator.choice(
            [0, 255, generator.randrange(256)]
        )
    return bytes(data[: generator.choice([len(data)] * 4 + [generator.randrange(len(data))])])


def test_show_of_a_damaged_file_works_or_gives_one_line(site):
    whole = (site.dir / site.program(HELLO, "-g", tracked=True)).read_bytes()
    plain = (site.dir / site.program(HELLO, "-g")).read_bytes()
    generator = random.Random(4)
    statuses = set()
    for original in [whole, plain] * 60:
        (site.dir / "bad").write_bytes(damage(generator, original))
        status, _, stderr = site.linkstamp("show", "bad")
        assert (status, stderr.count("\n")) in [(0, 0), (1, 1)], stderr
        statuses.add(status)
    assert statuses == {0, 1}


def test_a_damaged_archive_or_object_never_harms_a_link(site):
    site.archive("used", 'int used(void) { return puts(""); }', "int spare;")
    site.compile("main.o", "int used(void); int main(void) { used(); }", "-c")
    generator = random.Random(5)
    for name in ["libused.a", "main.o"] * 12:
        whole = (site.dir / name).read_bytes()
        (site.dir / name).write_bytes(damage(generator, whole))
        command = ["gcc", "main.o", "libused.a", "-Wl,--gc-sections"]
        plain = run(command, site.plain_env, site.dir)
        site.empty_spool()
        tracked = site.tracked(command)
        assert (tracked.status, tracked.stdout) == (plain.status, plain.stdout)
        assert len(site.records("link")) == 1
        (site.dir / name).write_bytes(whole)
    status, _, stderr = site.linkstamp("show", "libused.a")
    assert (status, stderr.count("\n")) == (1, 1) and "archive" in stderr
