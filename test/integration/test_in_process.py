"""What a process can do to itself. Each case runs tracked and plain, and checks the record."""

import os
import signal
import struct

import pytest
from harness import JOB, NOBODY, as_user, names, succeed
from programs import HELLO, INTROSPECTS, OPENS_PLUGIN, seccomp_filter

DLOPEN_CALLS = "openat read pread64 newfstatat mmap mprotect munmap brk close exit_group".split()


def opens_plugin_after(site, statements, functions=""):
    site.library("plugin")
    return site.program(
        f"""{functions}
        int main(int argc, char **argv) {{
            {statements}; return !dlopen("libplugin.so", RTLD_NOW);
        }}"""
    )


def test_a_program_sees_itself_as_untracked(site):
    site.same([site.program(INTROSPECTS), "a b"], JOB)
    assert site.start()


def test_a_library_with_a_base_address(site):
    site.same(
        [site.program(HELLO, site.library("high", "int high;", "-Wl,-Ttext-segment=0x4000000"))]
    )
    assert site.start()["libraries"][0]["build_id"]


def test_a_library_whose_headers_lie_far_into_the_file(site):
    site.program(HELLO, site.library("moved"))
    path = site.dir / "libmoved.so"
    data = bytearray(path.read_bytes())
    (offset,), (count,) = struct.unpack_from("<Q", data, 32), struct.unpack_from("<H", data, 56)
    data += bytes(-len(data) % 4096 + 8192)
    struct.pack_into("<Q", data, 32, len(data))
    path.write_bytes(data + data[offset : offset + count * 56])
    site.same(["./program"])
    assert site.start()["libraries"][0]["build_id"]


@pytest.mark.parametrize("place, value", [(16, 1 << 40), (32, 1 << 40), (48, 3)])
def test_a_note_segment_that_lies(site, place, value):
    site.program(HELLO, site.library("odd"))
    path = site.dir / "libodd.so"
    data = bytearray(path.read_bytes())
    notes = [at for at in range(64, 64 + data[56] * 56, 56) if data[at : at + 4] == b"\4\0\0\0"]
    for at in notes:
        struct.pack_into("<Q", data, at + place, value)
    path.write_bytes(data)
    site.same(["./program"])
    assert names(site.start()["libraries"])[0] == "libodd.so"


@pytest.mark.parametrize(
    "flags",
    [
        ["-Wl,--build-id=none"],
        ["-Wl,--build-id=0x" + "ab" * 200],
        ["-fuse-ld=lld", "-Wl,-z,rodynamic"],
        ["-nostdlib", "-s", "-Wl,--hash-style=sysv"],
    ],
)
@pytest.mark.needs_packages
def test_odd_libraries(site, flags):
    site.same([site.program(HELLO, site.library("odd", "int odd;", *flags), "-no-pie")])
    assert names(site.start()["libraries"])[0] == "libodd.so"


def test_hundreds_of_libraries(site):
    site.library("many", "", "-nostdlib")
    content = (site.dir / "libmany.so").read_bytes()
    libraries = [f"many{'x' * 200}{i}" for i in range(700)]
    for name in libraries:
        (site.dir / f"lib{name}.so").write_bytes(content)
    site.same([site.program(HELLO, *("-l" + name for name in libraries))])
    site.collect()
    assert len(site.run_libraries()) == 702


@pytest.mark.parametrize(
    "limit, recorded", [("-f 0", False), ("-f 8", True), ("-s 24", True), ("-d 900", True)]
)
def test_resource_limits(site, limit, recorded):
    opens_plugin_after(site, "")
    site.same(f"ulimit {limit}; exec ./program")
    assert bool(site.starts()) == recorded


def test_a_spool_file_never_crosses_the_size_limit(site):
    site.program("int main(void) {}")
    line = "ulimit -f 4; for i in $(seq 40); do ./program & ./program & ./program; wait; done"
    site.same(line)
    limited = [path for path in site.spool.iterdir() if "-0." not in path.name]
    assert limited and all(path.stat().st_size <= 2048 for path in limited)


def test_no_free_descriptor(site):
    site.library("plugin")
    site.program(
        """int main(void) {
            setrlimit(RLIMIT_NOFILE, &(struct rlimit){4, 4});
            int loaded = dlopen("libplugin.so", RTLD_NOW) != NULL;
            setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3});
            printf("%d %d", loaded, dlopen("libm.so.6", RTLD_NOW) != NULL);
        }"""
    )
    assert site.same(["./program"]) == "1 0"
    assert site.dlopened() == ["libplugin.so"]


def test_umask_777_still_leaves_a_readable_file(site):
    succeed(site.tracked([site.program(HELLO)], umask=0o777))
    assert [path.stat().st_mode & 0o777 for path in site.spool.iterdir()] == [0o640]


def test_closed_descriptors_stay_closed(site):
    site.library("plugin")
    site.program(
        'int main(void) { dlopen("libplugin.so", RTLD_NOW); return open("/", 0) + dup(0); }'
    )
    site.same("exec ./program <&- >&- 2>&-", status=1)
    assert site.dlopened() == ["libplugin.so"]


def test_descriptors_that_are_closed_and_reused(site):
    reuse = 'for (int fd = 3; fd < 64; fd++) dup2(open("mine", O_WRONLY | O_CREAT, 0600), fd)'
    site.same([opens_plugin_after(site, reuse)])
    assert (site.dir / "mine").read_bytes() == b""
    assert site.dlopened() == ["libplugin.so"]


@pytest.mark.parametrize(
    "statements",
    [
        "clearenv()",
        "for (char **e = environ; *e; e++) { memset(*e, 1, strlen(*e) + 1); *e = (char *)1; }"
        "environ = NULL; argv[0] = (char *)1",
        'chdir("/")',
        "for (int s = 1; s < 32; s++) signal(s, (void *)abort); signal(SIGABRT, SIG_DFL)",
        "mlockall(MCL_FUTURE)",
    ],
)
def test_a_program_that_rearranges_itself(site, statements):
    site.same([opens_plugin_after(site, statements)], JOB)
    assert site.dlopened() == ["libplugin.so"]


def test_a_program_with_its_own_libc_functions(site):
    functions = "".join(
        f'void own_{name}(void) __asm__("{name}"); void own_{name}(void) {{ abort(); }}'
        for name in "random connect crc32 write open flock getenv getpid memcpy memset".split()
    )
    site.library("plugin", "", "-nostdlib")
    site.same([site.program(functions + OPENS_PLUGIN, "-rdynamic")])
    assert site.dlopened() == ["libplugin.so"]


def test_an_empty_environment_and_no_arguments(site):
    site.program("int main(int argc, char **argv, char **envp) { return 0; }")
    site.compile(
        "launcher",
        """int main(void) {
            char *kept[3] = {0}, **next = kept;
            for (char **e = environ; *e; e++)
                if (!strncmp(*e, "LD_AUDIT=", 9) || !strncmp(*e, "LIBCENSUS_SPOOL=", 16))
                    *next++ = *e;
            return syscall(SYS_execve, "./program", NULL, kept);
        }""",
    )
    site.same(["./launcher"])
    assert site.start()


def test_arguments_near_the_limit_are_cut_and_marked(site):
    site.same([site.program(HELLO), *["x" * 100_000] * 15, *map(str, range(20_000))], JOB)
    assert site.start()["arguments_cut"]
    site.collect()
    (run,) = site.runs()
    assert run.command.endswith("x [cut]") and len(run.command) < 4200


def test_huge_job_variables_are_cut(site):
    variables = ["SLURM_JOB_ID", "SLURM_JOB_ACCOUNT", "LOADEDMODULES", "PBS_QUEUE", "PMI_RANK"]
    site.same([site.program(HELLO)], dict.fromkeys(variables, "9" * 120_000))
    assert len(site.start()["account"]) == 32768


def test_a_working_folder_that_is_gone(site):
    site.program(HELLO)
    site.same(f"mkdir gone && cd gone && rmdir ../gone && exec {site.dir}/program")
    assert site.start()["directory"] is None


def test_a_program_and_library_in_memory_files(site):
    site.library("plugin")
    site.program("int main(int n, char **words) { return !dlopen(words[1], RTLD_NOW); }")
    copy = "m = os.memfd_create('{0}', 0); os.write(m, open('{0}', 'rb').read())"
    script = f"""import os; {copy.format('libplugin.so')}; library = f'/proc/self/fd/{{m}}'
{copy.format('program')}; os.execve(m, ['program', library], os.environ)"""
    site.same(["python3", "-c", script])
    site.collect()
    assert "dlopen" in site.run_libraries("memfd:program").values()


def test_a_forked_child_that_loads_a_library(site):
    site.same([opens_plugin_after(site, "int status; if (fork()) return wait(&status), status")])
    site.collect()
    assert site.run_libraries()["libplugin.so"] == "dlopen"
    assert [run.processes for run in site.runs()] == [1]


def test_threads_on_small_stacks_that_load_while_another_forks(site):
    site.library("plugin")
    for i in range(8):
        (site.dir / f"libcopy{i}.so").write_bytes((site.dir / "libplugin.so").read_bytes())
    site.program(
        """static void *load(void *name) {
            for (int i = 0; i < 50; i++) if (dlclose(dlopen(name, RTLD_NOW))) abort();
            return NULL;
        }
        int main(void) {
            pthread_attr_t small; pthread_t threads[8]; static char names[8][16];
            pthread_attr_init(&small); pthread_attr_setstacksize(&small, 16384);
            for (int i = 0; i < 8; i++) {
                sprintf(names[i], "libcopy%d.so", i);
                if (pthread_create(&threads[i], &small, load, names[i])) return 1;
            }
            for (int i = 0; i < 50; i++) if (fork()) wait(NULL); else _exit(0);
            for (int i = 0; i < 8; i++) pthread_join(threads[i], NULL);
        }""",
        "-Wl,-z,now",
    )
    site.same(["./program"])
    assert set(site.dlopened()) == {f"libcopy{i}.so" for i in range(8)}


def test_a_constructor_that_loads_a_library(site):
    site.library("plugin")
    early = '__attribute__((constructor)) void early(void) { dlopen("libplugin.so", RTLD_NOW); }'
    site.same([site.program(HELLO, site.library("early", early))])
    assert site.dlopened() == ["libplugin.so"]


def test_dlmopen(site):
    site.library("plugin")
    source = """int main(void) {
        void *first = dlmopen(LM_ID_NEWLM, "libplugin.so", RTLD_NOW);
        return !first || !dlmopen(LM_ID_NEWLM, "libm.so.6", RTLD_NOW) || dlclose(first);
    }"""
    site.same([site.program(source)])
    assert {"libplugin.so", "libm.so.6"} <= set(site.dlopened())
    site.collect()
    assert site.run_libraries()["libc.so.6"] == "shared"


def test_dlopen_after_a_seccomp_filter_is_not_recorded(site):
    site.same([opens_plugin_after(site, "confine()", seccomp_filter(*DLOPEN_CALLS))])
    assert site.start() and site.dlopened() == []


def test_a_filter_on_one_thread_only(site):
    functions = (
        seccomp_filter(*DLOPEN_CALLS)
        + """
        static void *work(void *unused) { confine(); _exit(!dlopen("libplugin.so", RTLD_NOW)); }"""
    )
    start = "pthread_t t; mallopt(-8, 1); pthread_create(&t, 0, work, 0); pause()"
    site.same([opens_plugin_after(site, start, functions)])
    assert site.start() and site.dlopened() == []


def test_a_filter_that_was_there_from_the_start_hides_nothing(site):
    opens_plugin_after(site, "")
    site.compile(
        "parent",
        seccomp_filter() + 'int main(void) { confine(); execl("./program", "program", NULL); }',
    )
    site.same(["./parent"])
    assert site.dlopened() == ["libplugin.so"]


def test_a_program_that_allows_itself_only_to_exit(site):
    site.same(
        [site.program(seccomp_filter("exit_group") + "int main(void) { confine(); return 5; }")],
        status=5,
    )
    assert [record["record"] for record in site.records()] == ["start"]


def test_a_crash_is_the_same_crash(site):
    site.same([site.program("int main(void) { raise(SIGSEGV); }")], status=-signal.SIGSEGV)
    assert site.start()


def test_a_program_whose_library_is_missing(site):
    site.program(HELLO, site.library("gone"))
    (site.dir / "libgone.so").unlink()
    site.same(["./program"], status=127)
    assert site.records() == []


@pytest.mark.needs_root
@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_a_setuid_program_is_left_alone(site, flags):
    site.program(
        'int main(void) { printf("%d %lu", geteuid(), getauxval(AT_SECURE)); }',
        *flags,
        tracked=True,
    )
    os.chmod(site.dir / "program", 0o4755)
    site.empty_spool()
    assert site.same(["./program"], **as_user(NOBODY)) == "0 1"
    assert list(site.spool.iterdir()) == []


@pytest.mark.needs_root
def test_a_program_that_drops_its_privileges(site):
    site.same([opens_plugin_after(site, f"if (setuid({NOBODY})) return 1")])
    site.collect()
    assert [run.username for run in site.runs()] == ["root"]
