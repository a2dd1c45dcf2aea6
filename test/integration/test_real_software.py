"""Software that nobody here wrote behaves the same, tracked and plain."""

import os
import re
import shutil
from xml.etree import ElementTree

import pytest
from harness import JOB, PYTHON, names
from programs import HELLO, tls_library

# Packages whose programs all answer --version and --help, and do nothing else then.
SWEPT_PACKAGES = """coreutils findutils diffutils grep sed tar gzip xz-utils util-linux bsdutils
    binutils-x86-64-linux-gnu libc-bin dpkg make man-db systemd mount
    postgresql-client-15""".split()
NOT_SWEPT = re.compile(
    r"^(login|su|runuser|.*getty|.*sulogin|systemd-(tty-ask.*|stdio.*)|systemd|gp-.*)$"
)


def cpython_results(site, runner, module, *options):
    command = [
        PYTHON,
        "-m",
        "test",
        "--junit-xml",
        "results.xml",
        "--tempdir",
        "temporary",
        module,
        *options,
    ]
    runner(command, JOB, timeout=1500)
    cases = ElementTree.parse(site.dir / "results.xml").iter("testcase")
    verdicts = ("failure", "error", "skipped")
    return {
        case.get("name"): [child.tag for child in case if child.tag in verdicts] for case in cases
    }


@pytest.mark.parametrize(
    "module, options",
    [
        ("test_ctypes", []),
        ("test_os", []),
        (
            "test_subprocess",
            [
                "-m",
                "test_env*",
                "-m",
                "test_close_fds*",
                "-m",
                "test_executable*",
                "-m",
                "test_pre*",
            ],
        ),
        ("test_signal", ["-m", "PosixTests", "-m", "RaiseSignalTest", "-m", "WakeupFDTests"]),
        (
            "test_threading",
            ["-m", "*fork*", "-m", "test_various_ops*", "-m", "ThreadingExceptionTests"],
        ),
        *(
            pytest.param(module, [], marks=pytest.mark.slow)
            for module in ("test_subprocess", "test_signal", "test_threading", "test_posix")
        ),
    ],
)
@pytest.mark.needs_packages
def test_cpythons_own_tests(site, module, options):
    plain = cpython_results(site, site.plain, module, *options)
    assert sum(not verdict for verdict in plain.values()) >= 10
    assert cpython_results(site, site.tracked, module, *options) == plain
    assert site.starts(os.path.basename(os.path.realpath(PYTHON)))


@pytest.mark.needs_packages
def test_java(site):
    site.write(
        "Main.java",
        """class Main { public static void main(String[] words) throws Exception {
            Thread thread = new Thread(
                () -> System.out.println(new java.util.zip.Deflater().getAdler()));
            thread.start(); thread.join();
            System.exit(new ProcessBuilder("true").start().waitFor() + 3);
        } }""",
    )
    assert site.same("javac Main.java && java Main", status=3) == "1\n"
    assert "libjvm.so" in site.dlopened("java")


@pytest.mark.needs_packages
def test_node(site):
    script = """new (require("worker_threads").Worker)("console.log(6 * 7)", {eval: true});
                console.log(require("child_process").execSync("echo child").toString())"""
    assert site.same(["node", "-e", script]).split() == ["child", "42"]
    assert site.starts("node")


@pytest.mark.needs_packages
def test_rustc(site):
    site.write("main.rs", 'fn main() { std::thread::spawn(|| println!("hi")).join().unwrap(); }')
    assert site.same("rustc main.rs && ./main") == "hi\n"
    loaded = [name for record in site.starts("rustc") for name in names(record["libraries"])]
    assert any(name.startswith("librustc_driver") for name in loaded)
    assert site.start("main")


@pytest.mark.needs_packages
def test_an_mpi_program(site):
    site.write(
        "ranks.c",
        """#include <mpi.h>
        #include <stdio.h>
        int main(void) {
            int rank, sum;
            MPI_Init(NULL, NULL);
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
            if (rank == 0) printf("%d\\n", sum);
            return MPI_Finalize();
        }""",
    )
    line = (
        "mpicc.mpich ranks.c -o ranks && mpiexec.mpich -launcher fork -hosts 127.0.0.1 -n 3 ./ranks"
    )
    assert site.same(line, {"UCX_TLS": "self,sm"}) == "3\n"
    site.collect()
    (run,) = site.runs("ranks")
    assert (run.processes, run.launches) == (3, 1) and run.link_id
    assert any(name.startswith("libmpich") for name in site.run_libraries("ranks"))


@pytest.mark.parametrize("size", [8, 4096])
@pytest.mark.needs_packages
def test_gdb(site, size):
    site.program(HELLO, "-g", tls_library(site, "some", size))
    session = "-ex 'break main' -ex run -ex 'print read_some()' -ex bt -ex continue"
    shown = site.same(
        f"gdb -nx -batch {session} ./program 2>&1 | grep -E '^(hello|\\$1|#0|Breakpoint 1,)'"
    )
    assert "hello" in shown and "#0  main" in shown
    assert site.start()


@pytest.mark.needs_packages
def test_valgrind_runs_its_client_without_the_auditor(site):
    site.program(HELLO, tls_library(site, "large", 4096))
    site.same(["valgrind", "-q", "--leak-check=full", "--error-exitcode=9", "./program"])
    assert site.starts("valgrind.bin") and site.starts() == []


@pytest.mark.needs_packages
def test_strace(site):
    line = f"strace -f -qq -e trace=write,exit_group -P /dev/null {site.program(HELLO)} >/dev/null"
    site.same(line)
    assert site.start()


@pytest.mark.needs_packages
def test_perf(site):
    site.program("int main(void) { for (volatile long i = 0; i < 100000000; i++) continue; }")
    line = """perf record -q -N -e cpu-clock:u -o data ./program &&
              perf report -i data --stdio -q -F comm,dso,sym --percent-limit 50 |
              grep -o 'program.*main' | tr -s ' '"""  # a stray sample may widen a column
    assert "main" in site.same(line)
    assert site.start()


def system_commands(site):
    listed = site.plain(["dpkg-query", "-L", *SWEPT_PACKAGES]).stdout.splitlines()
    programs = [path for path in listed if re.search(r"/s?bin/[^/]+$", path) and shutil.which(path)]
    real = {os.path.basename(path): path for path in programs if not os.path.islink(path)}
    return [path for name, path in sorted(real.items()) if not NOT_SWEPT.match(name)]


@pytest.mark.parametrize("option", ["--version", pytest.param("--help", marks=pytest.mark.slow)])
def test_a_sweep_of_system_commands(site, option):
    commands = system_commands(site)
    assert len(commands) >= 250
    differing = [
        c for c in commands if site.tracked([c, option], JOB) != site.plain([c, option], JOB)
    ]
    assert differing == []
    recorded = {r["script"] or r["executable"]["path"] for r in site.records("start")}
    missed = set(names(commands)) - set(names(recorded))
    assert missed <= {"ldconfig"}  # which is static, and was not linked here
