"""Programs that any auditor would break, were it not for the guard."""

import shutil

import pytest
from harness import LOADER, names, succeed
from programs import HELLO, INTROSPECTS, OPENS_PLUGIN, tls_library


def restarts(site, command):
    """How often the program was started again."""
    auditor = "LD_AUDIT=" + site.env["LD_AUDIT"]
    trace = site.plain(["strace", "-e", "trace=execve", "-E", auditor, command])
    return trace.stderr.count("execve(") - 1


def test_an_empty_auditor_would_break_such_a_program(site):
    site.library("empty", "unsigned la_version(unsigned v) { return v; }", "-nostdlib")
    site.program(HELLO, tls_library(site, "large", 4096))
    outcome = site.plain(["./program"], {"LD_AUDIT": str(site.dir / "libempty.so")})
    assert "cannot allocate memory in static TLS block" in outcome.stderr


@pytest.mark.parametrize("size", [4096, 1 << 20])
@pytest.mark.needs_packages
def test_large_initial_exec_tls(site, size):
    site.program(INTROSPECTS, tls_library(site, "large", size))
    site.same(["./program", "a b", ""])
    assert "liblarge.so" in names(site.start()["libraries"])
    assert not site.start()["is_partial"]
    assert restarts(site, "./program") == 1


@pytest.mark.needs_packages
def test_ordinary_programs_are_not_restarted(site):
    lazy = tls_library(site, "lazy", 1 << 16, 16, "global-dynamic")
    site.same([site.program(HELLO, lazy, "-lm", "-lresolv", "-lstdc++", "-fopenmp")])
    assert restarts(site, "./program") == 0
    assert site.starts()


def test_tls_that_just_fits_leaves_room_for_a_later_library(site):
    tls_library(site, "plugin", 1400)
    site.same([site.program(OPENS_PLUGIN, tls_library(site, "early", 1000))])
    assert site.dlopened() == ["libplugin.so"]


@pytest.mark.parametrize("hash_style", ["gnu", "sysv"])
def test_the_program_reaches_a_library_variable_by_offset(site, hash_style):
    lazy = tls_library(
        site, "lazy", 1 << 16, 16, "global-dynamic", f"-Wl,--hash-style={hash_style}"
    )
    site.same(
        [site.program("extern __thread char lazy[]; int main(void) { return lazy[0] - 42; }", lazy)]
    )
    assert not site.start()["is_partial"]


def test_a_later_library_reaches_an_earlier_one_by_offset(site):
    lazy = tls_library(site, "lazy", 1 << 16, 16, "global-dynamic")
    source = "extern __thread char lazy[]; int get(void) { return lazy[0]; }"
    user = site.library("user", source, "-ftls-model=initial-exec", lazy)
    site.same([site.program("int main(void) { return get() - 42; }", lazy, user)])
    assert not site.start()["is_partial"]


def test_tls_descriptors_do_not_take_the_added_room(site):
    large = tls_library(site, "large", 8000)
    greedy = tls_library(site, "greedy", 7000, 16, "global-dynamic", "-mtls-dialect=gnu2")
    site.same([site.program(HELLO, large, greedy)])
    assert not site.start()["is_partial"]


def test_more_large_libraries_than_restarts(site):
    libraries = [tls_library(site, f"large{i}", 2048) for i in range(20)]
    site.same([site.program(INTROSPECTS, *libraries)])
    assert len(site.start()["libraries"]) == 22


def test_over_aligned_tls(site):
    site.same([site.program(INTROSPECTS, tls_library(site, "wide", 8, 256), site.library("last"))])
    record = site.start()
    assert record["is_partial"]
    assert names(record["libraries"])[:3] == ["libwide.so", "liblast.so", "libc.so.6"]


def test_children_of_a_program_without_auditor_are_tracked(site):
    site.library("preloaded")
    site.program(
        'int main(void) { return system("echo $LD_PRELOAD; /bin/true"); }',
        tls_library(site, "wide", 8, 256),
    )
    assert site.same(["./program"], {"LD_PRELOAD": "./libpreloaded.so"}) == "./libpreloaded.so\n"
    assert "libpreloaded.so" in names(site.start()["libraries"])
    assert not site.start("true")["is_partial"]


def test_a_malloc_with_dynamic_tls(site):
    source = """__thread long calls; void *__libc_malloc(size_t);
                void *malloc(size_t size) { calls++; return __libc_malloc(size); }"""
    site.same([site.program(HELLO, site.library("counting", source))])
    assert "libcounting.so" in names(site.start()["libraries"])


@pytest.mark.parametrize(
    "flags, library",
    [
        (["-l:libjemalloc.so.2"], "libjemalloc"),
        (["-fsanitize=leak"], "liblsan"),
        (["-fsanitize=thread"], "libtsan"),
        (["-fsanitize=address"], "libasan"),
        (["-fsanitize=address", "-lwide"], "libasan"),
    ],
)
@pytest.mark.needs_packages
def test_allocators_and_sanitizers(site, flags, library):
    tls_library(site, "wide", 8, 256)
    site.same(["setarch", "--addr-no-randomize", site.program(HELLO, *flags)])  # as TSan needs
    assert any(name.startswith(library) for name in names(site.start()["libraries"]))


@pytest.mark.parametrize("align", [16, 256])
@pytest.mark.parametrize(
    "command",
    [
        ["./script", "x"],
        [LOADER, "--library-path", "/nowhere", "--argv0", "other", "./program", "--list"],
        ["bash", "-c", "exec -a other ./program"],
        [LOADER, "./program"],
    ],
)
def test_a_restart_keeps_how_the_program_was_started(site, command, align):
    site.program(INTROSPECTS, tls_library(site, "large", 4096, align))
    site.write("script", f"#!{site.dir}/program -x\n", 0o755)
    assert site.same(command).count("pages of") == 1
    assert bool(site.start()["script"]) == (command[0] == "./script")


def test_the_users_own_tunables_still_count(site):
    tls_library(site, "plugin", 30000)
    site.program(
        INTROSPECTS.replace("int main", "int show") + OPENS_PLUGIN, tls_library(site, "large", 4096)
    )
    tunables = {"GLIBC_TUNABLES": "glibc.malloc.check=0:glibc.rtld.optional_static_tls=0x8000"}
    site.same(["./program"], tunables)
    assert site.dlopened() == ["libplugin.so"]
    site.same([site.program(INTROSPECTS, "-llarge")], tunables)


def test_no_tunable_is_set_for_the_site_so_small_thread_stacks_work(site):
    source = """static void *nothing(void *p) { return p; }
        int main(void) {
            pthread_attr_t attributes; pthread_t thread;
            pthread_attr_init(&attributes); pthread_attr_setstacksize(&attributes, 16384);
            return pthread_create(&thread, &attributes, nothing, 0) || pthread_join(thread, 0);
        }"""
    assert "GLIBC_TUNABLES" not in site.env
    site.same([site.program(source)])
    assert site.start()


@pytest.mark.parametrize("size, align", [(8, 16), (4096, 16), (8, 256)])
def test_an_auditor_listed_twice_records_once(site, size, align):
    site.program(INTROSPECTS, tls_library(site, "some", size, align))
    site.env["LD_AUDIT"] += f":{site.auditor}"
    site.same(["./program"])
    assert site.start()


@pytest.mark.parametrize("order", ["{ours}:{other}", "{other}:{ours}"])
def test_beside_another_auditor(site, order):
    other = site.dir / "libother.so"
    site.library("other", 'unsigned la_version(unsigned v) { write(1, "!", 0); return v; }', "-lm")
    site.library("plugin")
    site.program(OPENS_PLUGIN, tls_library(site, "large", 4096))
    site.env["LD_AUDIT"] = order.format(ours=site.env["LD_AUDIT"], other=other)
    site.same(["./program"])
    assert "libm.so.6" not in names(site.start()["libraries"])
    assert site.dlopened() == ["libplugin.so"]


@pytest.mark.parametrize("lister", ["ldd", f"{LOADER} --list", "ldd -r"])
def test_ldd_lists_nothing_of_ours(site, lister):
    site.program(HELLO, tls_library(site, "some", 4096, 16 if "-r" in lister else 256))
    assert "libsome.so" in site.same(f"{lister} ./program | sed 's/(0x.*//'")
    assert not site.starts()


def test_an_installation_whose_path_has_a_blank(site):
    moved = shutil.copytree(site.prefix, site.root / "my apps", symlinks=True)
    site.env = site.environment_of(moved)
    site.same([site.program(INTROSPECTS, tls_library(site, "wide", 8, 256), tracked=True)])
    assert site.start()["executable"]["stamp_id"]


@pytest.mark.needs_root
@pytest.mark.parametrize("align", [16, 256])
def test_without_proc(site, align):
    site.program(INTROSPECTS, tls_library(site, "large", 4096, align), f"-Wl,-rpath,{site.dir}")
    site.write("script", f"#!{site.dir}/program\n", 0o755)
    site.same(["unshare", "--mount", "sh", "-c", "umount -l /proc && ./program && ./script"])
    assert site.starts()


def test_the_guard_stays_when_tracking_is_off(site):
    site.program(INTROSPECTS, tls_library(site, "large", 4096))
    site.configure("tracking = off")
    site.same(["./program"])
    site.configure("")
    succeed(site.libcensus("spool", "off"))
    site.same(["./program"])
    assert site.records() == []
