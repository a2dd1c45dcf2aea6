"""Links that the wrapper must leave as they are. Each runs beside a plain one."""

import os
import re
import signal
import subprocess

import pytest
from harness import names, succeed, wait_until
from programs import HELLO, INTROSPECTS, LINKERS

pytestmark = pytest.mark.uses_libc


@pytest.fixture
def site(site):
    site.compile("main.o", HELLO, "-c")
    return site


def is_stamped(site, name="a.out"):
    return site.stamp(name)["has_provenance"]


@pytest.mark.parametrize(
    "command",
    [
        "ld --version",
        "ld -v",
        "ld.bfd --verbose",
        "gcc -Wl,--version 2>/dev/null",
        "gcc main.o -o /dev/null",
        "gcc main.o -o /dev/stdout >out && cksum out",
        "ld -r main.o -o part.o && cksum part.o",
        "gcc main.o -o conftest && cksum conftest",
        "gcc main.o -o cmTC_1a2b && cksum cmTC_1a2b",
        "touch confdefs.h config.log; gcc main.o && cksum a.out",
        "gcc -fuse-ld=mold -Wl,--version 2>/dev/null",
        "gcc -fuse-ld=lld -r main.o -o part.o && cksum part.o",
        "printf '#!/bin/sh\\necho unknown' >ld; chmod +x ld; gcc -B. main.o",
    ],
)
@pytest.mark.needs_packages
def test_what_is_no_link_of_a_program_is_passed_through(site, command):
    site.same(command)
    assert site.records("link") == []


@pytest.mark.parametrize(
    "command",
    [
        "ld --verbose | sed -n '/^====/,/^====/{/^====/!p}' >own.ld; gcc -no-pie main.o -T own.ld",
        "gcc -m32 -xc /dev/null -shared",
        "aarch64-linux-gnu-gcc -xc /dev/null -shared",
        "clang --target=aarch64-linux-gnu -xc /dev/null -shared",
        "gcc -nostdlib -e main main.o -lc",
        "gcc main.o -Wl,--orphan-handling=warn",
        "gcc main.o -Wl,--gc-sec",
        "gcc main.o -fuse-ld=lld -Wl,--verbose",
        "gcc main.o -fuse-ld=gold -Wl,--verbose 2>/dev/null",
        "gcc main.o -Wl,-M,-t",
        "gcc main.o -Wl,--dependency-file=/dev/stdout | cat",
        "printf '*link:\\n-shared\\n' >own; aarch64-linux-gnu-gcc -specs own -xc /dev/null -shared",
        "echo --target=aarch64-linux-gnu >rsp; COLLECT_GCC=x clang @rsp -xc /dev/null -shared",
        "ulimit -f 1000; gcc main.o",
    ],
)
@pytest.mark.needs_packages
def test_unusual_links_are_recorded_and_their_output_left_alone(site, command):
    site.same(f"{command} && cksum a.out")
    assert [record["exit_status"] for record in site.records("link")] == [0]


@pytest.mark.parametrize(
    "linker, flags",
    [
        ("bfd", "--verbose"),
        ("bfd", "-t,-t"),
        ("mold", "--trace,--no-threads"),
    ]
    + [(linker, "-t") for linker in LINKERS[:3]]
    + [
        (linker, flags)
        for linker in LINKERS
        for flags in [
            "-v",
            "--dependency-file=deps",
            "-y,puts,--no-threads" if linker == "mold" else "-y,puts",
        ]
    ],
)
@pytest.mark.needs_packages
def test_the_users_own_linker_output_arrives(site, linker, flags):
    site.write("deps", "")
    line = f"gcc -static -fuse-ld={linker} main.o -Wl,{flags} 2>errors && cat deps"
    assert site.same(line + " && sed '/^collect2\\|resolution=/d' errors")
    assert "libc.a" in names(site.stamp("a.out")["archives"])


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("flag", ["-M", "-Map=link.map"])
@pytest.mark.needs_packages
def test_a_map_arrives_whole(site, linker, flag):
    """It may show our objects, and so other addresses."""
    line = f"rm -f link.map; gcc -static -fuse-ld={linker} main.o -Wl,{flag} && cat link.map"
    plain, tracked = (
        set(re.findall(r"\S+\.a\(\S+?\)|^\w.*[a-z]$", run(line).stdout, re.MULTILINE))
        for run in [site.plain, site.tracked]
    )
    assert (
        len(plain) > 100 and {line for line in plain ^ tracked if "libcensus" not in line} == set()
    )
    stamp = site.stamp("a.out")
    assert "libc.a" in names(stamp["archives"]) and stamp["linker_version"]


@pytest.mark.parametrize("linker", LINKERS[:3])
@pytest.mark.needs_packages
def test_a_cross_reference_arrives_whole(site, linker):
    assert "Cross Reference Table" in site.same(f"gcc -fuse-ld={linker} main.o -Wl,--cref")
    assert is_stamped(site)


def test_temporary_objects_of_a_plugin_do_not_show(site):
    (site.dir / "two  blanks").mkdir()
    site.same("gcc -flto -g main.o.c", {"TMPDIR": "two  blanks"})
    assert is_stamped(site)


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.needs_packages
def test_response_files_and_odd_paths(site, linker):
    site.archive("used", "int used;")
    odd = site.dir / "a (b): 'c'"
    odd.mkdir()
    (site.dir / "libused.a").rename(odd / "lib (1).a")
    site.write("options", f'main.o -u used "{odd.name}/lib (1).a"\n-o "out put"\n')
    site.same(f"gcc -fuse-ld={linker} @options")
    assert [a["path"] for a in site.stamp("out put")["archives"]] == [f"{odd.name}/lib (1).a"]


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.needs_packages
def test_thousands_of_objects(site, linker):
    site.compile("part.o", "static void __attribute__((used)) part(void) { abort(); }", "-c")
    for number in range(3000):
        os.link(site.dir / "part.o", site.dir / f"part-{number}.o")
    site.write("objects", "\n".join(f"part-{number}.o" for number in range(3000)))
    site.same(f"gcc -fuse-ld={linker} main.o @objects && ./a.out")
    assert "abort" in str(site.stamp("a.out")["shared_objects"])


@pytest.mark.parametrize("content", ["@options", "'main.o", "main.o\0junk", "\ufeffmain.o", ""])
def test_a_broken_response_file_is_the_linkers_to_judge(site, content):
    site.write("options", content)
    assert site.tracked("gcc -Wl,@options") == site.plain("gcc -Wl,@options")


def test_trailing_binary_input(site):
    site.write("data", "some data")
    site.same("gcc main.o -Wl,-z,noexecstack,-b,binary,data,-b,elf64-x86-64 && ./a.out")
    assert is_stamped(site)


@pytest.mark.parametrize(
    "flags",
    ["", "-static", "-static -Wl,-z,execstack", "-Wl,-z,ibt,-z,shstk"]
    + [f"-static -fuse-ld={linker}" for linker in LINKERS[1:]],
)
@pytest.mark.needs_packages
def test_protection_is_that_of_a_plain_link(site, flags):
    line = f"gcc main.o {flags} && readelf -lnW a.out | grep -E 'GNU_STACK|x86'"
    line += " | sed 's/0x[0-9a-f]*//g'"
    assert "GNU_STACK" in site.same(line)
    assert is_stamped(site)


def test_our_objects_carry_the_protection_marks_and_no_global_symbol(site):
    for name in ["id-note.o", "start-hook.o"]:
        path = site.prefix / "lib/libcensus" / name
        assert "IBT, SHSTK" in succeed(site.plain(["readelf", "-n", path]))
        assert site.plain(["nm", "--extern-only", "--defined-only", path]).stdout == ""
        assert not re.search(r"\.comment|\.debug", succeed(site.plain(["readelf", "-SW", path])))


def test_a_foreign_library_path_does_not_stop_the_wrapper(site):
    for name in ["libelf.so.1", "libdwarf.so.1", "libmd.so.0", "libdw.so.1"]:
        site.write(f"foreign/{name}", "not a library")
    site.same(["gcc", "main.o"], {"LD_LIBRARY_PATH": str(site.dir / "foreign")})
    assert is_stamped(site)


def test_a_foreign_preload_does_not_stop_the_wrapper(site):
    site.library("own", "void *elf_begin(void) { abort(); } int deflateInit2_(void) { abort(); }")
    env = {"LD_PRELOAD": str(site.dir / "libown.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    site.same("gcc main.o && ./a.out", env)
    assert len(site.starts("a.out")) == 1


def test_a_second_wrapper_on_the_path_makes_no_loop(site):
    script = '#!/bin/sh\necho wrapped >&2\nPATH=${PATH#*other:} exec ld "$@"\n'
    site.write("other/ld", script, 0o755)
    site.same("PATH=$PWD/other:$PATH gcc main.o")
    assert is_stamped(site) and len(site.records("link")) == 1


@pytest.mark.needs_packages
def test_another_linker_in_front_of_the_path_is_the_one_that_runs(site):
    (site.dir / "binutils").mkdir()
    succeed(site.plain("cp /usr/bin/ld binutils/ld"))
    site.same("PATH=$PWD/binutils:$PATH gcc main.o -lnowhere", status=1)
    site.same("PATH=$PWD/binutils:$PATH gcc main.o")
    assert site.stamp("a.out")["linker"] == str(site.dir / "binutils/ld")
    site.same("PATH=$PWD/binutils:$PATH clang main.o")
    assert site.stamp("a.out")["linker"] == os.path.realpath("/usr/bin/ld")


def test_a_stale_output_is_left_alone(site):
    succeed(site.tracked(["gcc", "main.o"]))
    site.compile("ld.bfd", "int main(void) {}")
    (site.dir / "ld").symlink_to("ld.bfd")
    before = (site.dir / "a.out").read_bytes()
    site.empty_spool()
    site.same("PATH=$PWD:$PATH gcc main.o")
    assert (site.dir / "a.out").read_bytes() == before
    assert [record["output"]["stamp_id"] for record in site.records("link")] == [None]


def test_the_linker_gets_the_same_descriptors_signals_and_environment(site):
    site.compile("ld.bfd", INTROSPECTS.replace('printf("[%s]", argv[i])', ""))
    (site.dir / "ld").symlink_to("ld.bfd")
    site.same("trap '' CHLD HUP; PATH=$PATH:$PWD; PATH=${PATH%%/usr/bin*}$PWD exec ld main.o")
    assert len(site.records("link")) == 1


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_signal_reaches_the_linker_and_ends_the_wrapper(site, number):
    os.mkfifo(site.dir / "never.o")
    # A shell's background jobs inherit SIGINT as ignored.
    wrapper = subprocess.Popen(
        ["env", "--default-signal", "ld", "never.o"], cwd=site.dir, env=site.env
    )
    linker = os.path.basename(os.path.realpath("/usr/bin/ld"))
    wait_until(lambda: site.starts(linker))
    wrapper.send_signal(number)
    assert wrapper.wait(60) == -number

    def has_ended():
        state = site.plain(["cat", f"/proc/{site.start(linker)['pid']}/stat"]).stdout
        return not state or " Z " in state

    wait_until(has_ended)
    statuses = [record["exit_status"] for record in site.records("link")]
    assert statuses == ([] if number == signal.SIGKILL else [128 + number])


@pytest.mark.needs_packages
def test_a_crash_after_the_link_changes_nothing(site):
    """strace makes the child that writes the stamp die at its first pwrite."""
    crash = "strace -f -o /dev/null -e trace=pwrite64 -e inject=pwrite64:signal=SEGV"
    site.same(f"{crash} gcc main.o && ./a.out")
    assert site.stamp("a.out")["stamp_id"] is None


@pytest.mark.needs_root
def test_a_disk_with_no_room_for_the_stamp_keeps_a_whole_file(site):
    line = """mount -t tmpfs -o size=16k none out && gcc main.o -o out/a.out && out/a.out &&
              readelf -a out/a.out >/dev/null && cp out/a.out ."""
    (site.dir / "out").mkdir()
    site.same(["unshare", "--mount", "sh", "-c", line])
    assert site.stamp("a.out")["stamp_id"] and not is_stamped(site)
