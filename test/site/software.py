"""What the site has installed: from conda-forge, by Spack and EasyBuild, and by hand."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import installers
from facts import Installation
from harness import run, succeed
from installers import compile_c

APPS = "/opt/apps"
MODULES = "/opt/modules"
SCANNED = [APPS, "/opt/spack/opt", "/opt/easybuild/software", "/opt/views", "/opt/envs"]

TOOLS = {"/opt/tools/lmod": "lmod", "/opt/tools/modules": "environment-modules"}
CONDA_MODULES = {
    "hdf5/1.12.2": "hdf5=1.12.2=nompi*",
    "hdf5/1.14.3": "hdf5=1.14.3=nompi*",
    "python/3.11": "python=3.11 numpy=2",
    "openmpi/5.0": "openmpi=5.0",
    "cuda-cudart/12": "cuda-cudart=12",
}
LARGE_CONDA_MODULES = {
    "gromacs/2024": "gromacs=2024=nompi_h*",
    "lammps/2024": "lammps=2024=cpu*nompi*",
}


def conda_prefixes(is_short):
    modules = CONDA_MODULES | ({} if is_short else LARGE_CONDA_MODULES)
    return TOOLS | {f"{APPS}/{module}": specs for module, specs in modules.items()}


def cached(prefix):
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "libcensus-tests/site" / prefix.lstrip("/")


def download(is_short):
    for prefix, specs in conda_prefixes(is_short).items():
        folder = cached(prefix)
        if (folder / "complete").exists():
            continue
        print(f"Installing {specs} into {folder}", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        command = "micromamba create --quiet --yes --override-channels --channel conda-forge"
        places = ["--prefix", folder, "--relocate-prefix", prefix]
        words = [*command.split(), *places, *specs.split()]
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL, umask=0o022)
        (folder / "complete").touch()


def write(path, text, mode=0o644):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def conda_packages(prefix):
    """The installations in a prefix, each with the paths of its files."""
    records = [json.loads(path.read_text()) for path in Path(prefix).glob("conda-meta/*.json")]
    packages = {
        record["name"]: Installation(record["name"], record["version"], prefix, True, needs=[])
        for record in records
    }
    for record in records:
        names = [re.split("[ <>=]", need)[0] for need in record["depends"]]
        packages[record["name"]].needs.extend(packages[n] for n in names if n in packages)
    return {packages[r["name"]]: [f"{prefix}/{name}" for name in r["files"]] for r in records}


class Software:
    def __init__(self, is_short):
        self.conda = {}
        self.modules = {}
        for prefix in conda_prefixes(is_short):
            os.makedirs(prefix)
            succeed(run(["mount", "--bind", "-o", "ro", cached(prefix), prefix]))
            self.conda |= conda_packages(prefix)
            if prefix not in TOOLS:
                self.add_module(
                    prefix[len(APPS) + 1 :], finds_libraries=re.search("hdf5|cuda", prefix)
                )
        self.add_own_modules()
        self.r_packages = [self.add_r_package(name) for name in ("waves", "ripples")]
        self.whole = [*self.modules.values(), *installers.install(), *self.r_packages]
        self.installations = self.whole + [it for it in self.conda if it.prefix not in TOOLS]

    def add_module(self, name, finds_libraries=True, needs=()):
        prefix = f"{APPS}/{name}"
        lines = [f'depends_on("{need}")' for need in needs]
        lines.append(f'prepend_path("PATH", "{prefix}/bin")')
        if finds_libraries:
            lines.append(f'prepend_path("LD_LIBRARY_PATH", "{prefix}/lib")')
        write(f"{MODULES}/{name}.lua", "\n".join(lines) + "\n")
        needed = [self.modules[need] for need in needs]
        self.modules[name] = Installation(*name.split("/"), prefix, module=name, needs=needed)
        return prefix

    def add_own_modules(self):
        shared = ["-shared", "-fPIC"]
        for version in ("4.0", "5.0", "6.0"):
            prefix = self.add_module("mesher/" + version)
            source = f"float release = {version}; int mesh(void) {{ return 0; }}"
            compile_c(source, f"{prefix}/lib/libmesher.so", *shared, "-Wl,-soname,libmesher.so")
            compile_c(source, "/srv/mesh.o", "-c")
            succeed(run(["ar", "rcs", f"{prefix}/lib/libmesher.a", "/srv/mesh.o"]))
            main = f"float version = {version}; int main(void) {{ return mesh(); }}"
            compile_c(main, f"{prefix}/bin/mesher", f"-L{prefix}/lib", "-lmesher")

        # It ships a copy of the system's zlib, and nobody loads it.
        prefix = self.add_module("foo/1.0")
        compile_c("int foo;", f"{prefix}/lib/libfoo.so", *shared)
        shutil.copy("/usr/lib/x86_64-linux-gnu/libz.so.1", f"{prefix}/lib")

        prefix = self.add_module("sitecc/12", finds_libraries=False)
        os.makedirs(f"{prefix}/bin")
        os.symlink(os.path.realpath("/usr/bin/gcc"), f"{prefix}/bin/sitecc")

        # Its tool needs HDF5 only through libmiddle, and never runs.
        prefix = self.add_module("viewer/1.0", needs=["hdf5/1.12.2"])
        hdf5 = f"{APPS}/hdf5/1.12.2/lib"
        source = "int middle(void) { return H5open(); }"
        compile_c(source, f"{prefix}/lib/libmiddle.so", *shared, "-L" + hdf5, "-lhdf5")
        flags = [f"-L{prefix}/lib", "-lmiddle", "-Wl,-rpath-link," + hdf5]
        compile_c("int main(void) { return middle(); }", f"{prefix}/bin/tool", *flags)

        prefix = self.add_module("aligner/1.5", finds_libraries=False)
        write("/srv/Align.java", "public class Align { public static void main(String[] a) {} }")
        jar = f"{prefix}/aligner.jar"
        os.makedirs(prefix)
        succeed(run(f"javac Align.java && jar cfe {jar} Align Align.class", cwd="/srv"))
        write(f"{prefix}/bin/aligner", f"#!/bin/sh\nexec java -jar {jar}\n", 0o755)

    def add_r_package(self, name):
        fields = "Title Description Author License".split()
        description = [f"Package: {name}", "Version: 1.0", "Maintainer: root <root@localhost>"]
        write(
            f"/srv/{name}/DESCRIPTION", "\n".join(description + [f + ": x" for f in fields]) + "\n"
        )
        write(f"/srv/{name}/NAMESPACE", f"useDynLib({name})\n")
        write(f"/srv/{name}/src/{name}.c", f"int {name};\n")
        library = f"{APPS}/R-library"
        os.makedirs(library, exist_ok=True)
        succeed(run(["R", "CMD", "INSTALL", "--no-test-load", "-l", library, f"/srv/{name}"]))
        write(f"{MODULES}/{name}/1.0.lua", f'prepend_path("R_LIBS", "{library}")\n')
        return Installation(name, "1.0", f"{library}/{name}", module=f"{name}/1.0")
