"""`libcensus profile` samples real processes, and the reports tell where their time went."""

import os
import shutil
import struct
import subprocess

import pytest
from harness import JOB, NOBODY, as_user, query, succeed, wait_until
from sampling import SPIN, sampler, spinner
from services import service

pytestmark = [pytest.mark.of_the_command, pytest.mark.needs_root, pytest.mark.needs_packages]

MIX = """#include <sys/mman.h>
void dgemm_(int), solve(int), fftw_execute(int);
int main(int count, char **words) {
    int unit = atoi(words[1]);
    dgemm_(4 * unit); solve(3 * unit); fftw_execute(2 * unit);
    SPIN(unit, )
}"""


def shares(site, name="program"):
    rows = site.query(
        """SELECT library, sum(t.cpu_seconds) AS seconds FROM census.run_time AS t
           JOIN census.runs USING (run_id) WHERE executable LIKE %s GROUP BY 1""",
        "%/" + name,
    )
    return {os.path.basename(row.library): row.seconds for row in rows}


def about(seconds):
    return pytest.approx(seconds, rel=0.25, abs=0.03)


def mix(site, *flags):
    """BLAS is a shared library, the other two are archives, and one more is only loaded."""
    libraries = site.install("apps/blas/1.0/lib", "blas", spinner("dgemm_"), "-O2")
    libraries += site.install("apps/spare/2.0/lib", "spare", "void spare(void) {}")
    libraries += [site.archive("solver", spinner("solve"), flags=["-O1"])]
    libraries += [site.archive("fft", spinner("fftw_execute"), flags=["-O1"])]
    return site.program(SPIN + MIX, *libraries, *flags, tracked=True)


@pytest.mark.parametrize("flags", [[], ["-fuse-ld=lld", "-Wl,--gc-sections"], ["-no-pie"]])
def test_time_goes_to_shared_and_static_libraries_of_a_stripped_program(site, flags):
    program = mix(site, *flags)
    succeed(site.plain(["strip", program]))
    with sampler(site):
        succeed(site.tracked([program, "100"], JOB))
    site.collect()
    site.collect()
    found = shares(site)
    truth = {"libblas.so": 0.4, "libsolver.a": 0.3, "libfft.a": 0.2, "program": 0.1}
    assert {name: found[name] for name in truth} == {n: about(s) for n, s in truth.items()}
    assert len(site.records()) == 0 and sum(found.values()) == about(1)


def test_the_reports_on_hours(site):
    program = mix(site)
    with sampler(site):
        succeed(site.tracked([program, "100"], JOB))
        succeed(site.tracked([site.compile("other", SPIN + "int main(void) { SPIN(500, ) }")]))
        site.compile("program", SPIN + "int main(void) { SPIN(500, ) }")
        succeed(site.tracked([program], {"SLURM_JOB_ID": "78"}))
    site.collect()
    site.catalog("patterns", site.write("patterns", f"{site.dir}/apps/{{name}}/{{version}}\n"))
    rows = {row["name"]: row for row in site.report("hours --job 77")}
    assert rows["blas"]["percent"] == pytest.approx(40, abs=8) and rows["blas"]["version"] == "1.0"
    assert rows["blas"]["samples"] == pytest.approx(rows["blas"]["cpu_seconds"] * 500, abs=3)
    assert sum(row["percent"] for row in rows.values()) == pytest.approx(100, abs=0.1)
    assert (rows["spare"]["samples"], rows["spare"]["remark"][:6]) == (0, "loaded")
    assert site.report("hours --package blas", "name percent") == [
        ("blas", pytest.approx(20, abs=5))
    ]
    families = dict(site.report("hours --job 77 --by-family", "name percent"))
    assert (families["BLAS"], families["FFTW"]) == pytest.approx((40, 20), abs=8)
    assert site.report("hours --job 77 --by-library", "library")[0][0].endswith("/libblas.so")

    site.catalog("applications", site.write("rules", "[Mixer]\nlibrary = libspare\n"))
    assert site.report("hours --application Mixer") == site.report("hours --job 77")
    assert site.report("job 77", "time_by_package")[0][0].startswith("blas ")
    assert "share" in succeed(site.with_database("diff", "77", "78"))
    assert "program" not in succeed(site.with_database("report", "hours", "--anonymize"))
    stranger = {"LIBCENSUS_DB": site.login("stranger", "census_user")}
    assert site.report("hours", env=stranger) == site.report("hardware", env=stranger) == []
    assert query(stranger["LIBCENSUS_DB"], "SELECT 1 FROM census.run_time") == []

    succeed(site.with_database("db", "forget", "--yes", "root"))
    assert site.query("SELECT 1 FROM census_private.run_sample") == []


def test_the_inner_functions_of_a_large_library_have_its_families(site):
    """As in OpenBLAS, most names are those of kernels."""
    names = [f"cblas_{n}" for n in range(200)] + [f"LAPACKE_{n}" for n in range(900)]
    names += [f"kernel_{n}" for n in range(4000)]
    others = "".join(f'__asm__(".globl {n}; .type {n}, @function; {n}: ret");' for n in names)
    library = site.library("open", spinner("kernel") + others)
    program = site.program("int main(void) { kernel(100); }", library)
    with sampler(site):
        succeed(site.tracked([program]))
    site.collect()
    assert site.report("hours --by-family", "name")[0] == ("BLAS or LAPACK",)


ELSEWHERE = r"""#include <sys/mman.h>
#include <sys/wait.h>
int main(void) {
    /* mov ecx, 300000; dec ecx; jnz -4; ret */
    static const char code[] = "\xb9\xe0\x93\x04\x00\xff\xc9\x75\xfc\xc3";
    void (*made)(void) = memcpy(mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), code, 10);
    for (long end = spent() + 300; spent() < end;) made();
    static char zeros[1 << 20];
    int device = open("/dev/zero", O_RDONLY);
    for (long end = spent() + 300; spent() < end;) read(device, zeros, sizeof zeros);
    if (!fork()) { SPIN(300, ) _exit(0); }
    wait(0);
}"""


def test_the_kernel_jit_code_and_forked_children_count(site):
    program = site.program(SPIN + ELSEWHERE)
    with sampler(site):
        succeed(site.tracked([program]))
    site.collect()
    found = shares(site)
    assert [found[name] for name in ("[JIT]", "[kernel]", "program")] == [about(0.3)] * 3


def test_policy_and_opt_out_apply(site):
    source = SPIN + "int main(void) { SPIN(100, ) }"
    site.configure(f"opt_out = yes\n[rule]\nexecutable = {site.dir}/secret*\nlevel = off\n")
    for name in ("program", "secret", "quiet"):
        site.compile(name, source)
    site.compile("secret-static", source, "-static", tracked=True)
    with sampler(site):
        succeed(site.tracked("./secret; ./secret-static; LIBCENSUS_OPT_OUT=1 ./quiet; ./program"))
        succeed(site.plain("./quiet"))
    sampled = [
        os.path.basename(s["library"] or "") for r in site.records("samples") for s in r["samples"]
    ]
    assert "program" in sampled and not {"secret", "secret-static", "quiet"} & set(sampled)


def test_it_needs_only_cap_perfmon_and_says_so(site):
    os.chown(site.spool, NOBODY, NOBODY)
    if int(open("/proc/sys/kernel/perf_event_paranoid").read()) > 0:
        outcome = site.libcensus("profile", **as_user(NOBODY))
        assert outcome.status == 1 and "grant CAP_PERFMON" in outcome.stderr
    setpriv = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups".split()
    setpriv += ["--inh-caps=+perfmon", "--ambient-caps=+perfmon"]
    source = SPIN + "int main(void) { SPIN(300, ) }"
    site.compile("closed/program", source, "-g", "-mavx2", tracked=True)
    (site.dir / "closed").chmod(0o700)
    with sampler(site, before=setpriv):
        assert "another libcensus profile" in site.libcensus("profile").stderr
        succeed(site.tracked(["closed/program"]))
    site.collect()
    assert shares(site)["program"] == about(0.3)
    assert site.report("hours", "remark")[0] == ("may hold archives",)
    assert site.report("hardware", "value basis")[0] == ("AVX2", "built for")


def test_a_user_cannot_write_samples(site):
    os.chown(site.spool, NOBODY, NOBODY)
    with sampler(site):
        succeed(site.tracked([site.program(SPIN + "int main(void) { SPIN(100, ) }")]))
    for file in site.spool.glob("0-*"):
        os.chown(file, 7001, NOBODY)
    site.with_database("collect", "--once")
    assert site.query("SELECT 1 FROM census.run_time") == []


def test_a_running_job_is_taken_up_and_its_idle_cores_show(site):
    source = 'int main(void) { puts(""); fflush(stdout); getchar(); SPIN(1000, ) }'
    program = site.program(SPIN + source)
    env = site.env | JOB | {"SLURM_CPUS_PER_TASK": "4", "SLURM_PROCID": "0"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with service(site), subprocess.Popen([program], env=env, cwd=site.dir, **pipes) as process:
        wait_until(lambda: site.runs() and (site.spool / "watched").exists())
        with sampler(site):
            process.communicate()
    site.collect()
    assert shares(site)["program"] == about(1)
    (idle,) = [row for row in site.report("hours") if row["name"] == "[idle]"]
    assert 70 < idle["percent_of_held"] < 100


WIDTHS = {
    "scalar": '"addsd %xmm1, %xmm0; movaps %xmm0, %xmm2; pxor %xmm3, %xmm3; movdqu (%rsp), %xmm4"',
    "SSE": '"addpd %xmm1, %xmm0"',
    "AVX2": '"vaddpd %ymm1, %ymm0, %ymm0"',
    "AVX-512": '"vaddpd %zmm1, %zmm0, %zmm0"',
}


def test_vector_widths_come_from_the_instructions(site):
    flags = open("/proc/cpuinfo").read().split()
    widths = [w for w in WIDTHS if {"AVX2": "avx2", "AVX-512": "avx512f"}.get(w, "sse2") in flags]
    loops = "".join(f"SPIN(200, __asm__ volatile({WIDTHS[width]}))\n" for width in widths)
    program = site.program(f"{SPIN} int main(void) {{ {loops} }}", "-O2")
    with sampler(site):
        succeed(site.tracked([program]))
    site.collect()
    found = {
        r["value"]: r["seconds"] for r in site.report("hardware") if r["basis"] == "instructions"
    }
    assert found == {width: about(0.2) for width in widths}


PARALLEL = """#include <pthread.h>
void *work(void *unused) { SPIN(100, ) return 0; }
void *rest(void *unused) { pause(); }
int main(int count, char **words) {
    pthread_t thread, resting;
    pthread_create(&resting, 0, rest, 0);
    if (count > 1) pthread_create(&thread, 0, work, 0);
    work(0);
    if (count > 1) pthread_join(thread, 0);
}"""


def test_mpi_and_threads_go_by_what_ran(site):
    program = site.program(SPIN + PARALLEL, "-pthread", "-lmpich")
    commands = {
        "neither": program,
        "threads": f"{program} threads",
        "MPI": f"mpiexec.mpich -launcher fork -n 2 {program}",
        "MPI and threads": f"mpiexec.mpich -launcher fork -n 2 {program} threads",
    }
    with sampler(site):
        for job, command in enumerate(commands.values(), 1):
            succeed(site.tracked(command, {"SLURM_JOB_ID": str(job), "HYDRA_RMK": "user"}))
    site.collect()
    for job, value in enumerate(commands, 1):
        rows = site.report(f"hardware --job {job}", "aspect value")
        assert next(row[1] for row in rows if row[0] == "parallelism") == value


NVML = """struct process { unsigned pid; unsigned long long memory; unsigned a, b; };
int nvmlInit_v2(void) { return 0; }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = 2; return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, long *device) { *device = index; return 0; }
int nvmlDeviceGetComputeRunningProcesses_v3(long device, unsigned *count, struct process *list) {
    FILE *file = fopen(getenv("ON_GPU"), "r");
    list[0].pid = 1;
    *count = device == 1 ? 1 + (fscanf(file, "%u", &list[1].pid) == 1) : 0;
    fclose(file);
    return 0;
}"""


def fat_binary(*entries):
    """As nvcc lays one out. Each entry is a kind, an architecture and flags."""
    body = b"".join(
        struct.pack("<HHIQ12xI8xQ32x", kind, 257, 64, 16, *more) for kind, *more in entries
    )
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


def test_cuda_architectures_and_a_gpu_that_is_really_used(site):
    site.install("nvml", "nvidia-ml", NVML)
    shutil.move(site.dir / "nvml/libnvidia-ml.so", site.dir / "nvml/libnvidia-ml.so.1")
    (site.dir / "fat").write_bytes(
        fat_binary((2, 80, 0)) + fat_binary((2, 90, 1 << 20), (1, 90, 0))
    )
    kernels = site.library("kernels")
    succeed(site.plain("objcopy --add-section .nv_fatbin=fat libkernels.so"))
    program = site.program(SPIN + "int main(void) { SPIN(200, ) sleep(4); }", kernels)
    on_gpu = site.write("on_gpu", "")
    with sampler(site, env={"LD_LIBRARY_PATH": str(site.dir / "nvml"), "ON_GPU": str(on_gpu)}):
        users = [
            subprocess.Popen([program], env=site.env | {"SLURM_JOB_ID": job}, cwd=site.dir)
            for job in "12"
        ]
        on_gpu.write_text(str(users[0].pid))
        assert [user.wait() for user in users] == [0, 0]
    site.collect()

    def values(job, aspect):
        return [v for a, v in site.report(f"hardware --job {job}", "aspect value") if a == aspect]

    assert values(1, "CUDA architecture") == ["compute_90", "sm_80", "sm_90a"]
    assert (values(1, "GPU"), values(2, "GPU")) == (["GPU used"], ["CUDA, no GPU used"])
