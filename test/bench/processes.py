"""What the auditor adds to a process."""

import os
import shutil

from timing import PYTHON, Bench, Case, call, install_packages

NOISE = 0.02
HOT_LOOP = "int next(int); int main(void) { for (int i = 0; i < 20000000;) i = next(i); }"
CONDITIONS = [
    "executable = /opt/apps/package{}/*",
    "user = staff{}, 70000",
    "group = project{}",
    "host = login{}*",
    "account = grant{}",
    "queue = debug{}",
]


def fifty_rules() -> str:
    """None of them matches, so every process has to try them all."""
    rules = (CONDITIONS[i % len(CONDITIONS)].format(i) for i in range(50))
    site = "[site]\ncluster = alpha\nenvironment = OMP_*, CUDA_VISIBLE_DEVICES\n"
    return site + "".join(f"\n[rule]\n{rule}\nin_job = no\nlevel = off\n" for rule in rules)


def run(bench: Bench) -> None:
    install_packages("python3-numpy", "python3-scipy")
    work = bench.work
    shutil.copy("/bin/true", "small")
    shutil.copy("/bin/true", "large")
    with open("large", "ab") as large:
        large.write(os.urandom(100_000_000))
    compile_c = ["gcc", "-O2", "-xc", "-"]
    call(*compile_c, "-shared", "-olibnext.so", stdin="int next(int i) { return i + 1; }")
    call(*compile_c, "-oloop", "-L.", "-lnext", f"-Wl,-rpath,{work}", stdin=HOT_LOOP)
    imports = [PYTHON, "-c", "import numpy, scipy.linalg"]
    cases = [
        Case("a copy of `/bin/true`", [f"{work}/small"], 5000, 1.20),
        Case("the same, 100 MB large", [f"{work}/large"], 5000, 1.20),
        Case("Python importing numpy and scipy.linalg", imports, 500, 1.03),
        Case("a library call in a hot loop", [f"{work}/loop"], 200, 1 + NOISE),
    ]
    ours = {
        "libcensus": bench.tracked("empty"),
        "with 50 rules": bench.tracked("rules", fifty_rules()),
    }
    bench.compare(cases, ours)

    hook = {"PYTHONPATH": str(work / "share/libcensus/python"), "PYTHONDONTWRITEBYTECODE": "1"}
    hooked = Case("the same imports, with the Python hook", imports, 500, 1.02)
    bench.compare([hooked], {"libcensus": ours["libcensus"] | hook})
