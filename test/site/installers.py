"""Builds again, under /opt, what test/fixtures/installers says that Spack and EasyBuild made."""

import os
import shutil
from pathlib import Path

from facts import Installation
from harness import SOURCE, run, succeed

FIXTURES = SOURCE / "test/fixtures/installers"
SPACK = "/opt/spack/opt/spack/linux-debian12-x86_64/gcc-12.2.0"
SPACK_MODULES = "/opt/spack/share/spack/modules/linux-debian12-x86_64"
EASYBUILD = "/opt/easybuild/software"
EASYBUILD_MODULES = "/opt/easybuild/modules/all"
MAIN = "const char *tide(void); int puts(); int main(void) { puts(tide()); }"


def compile_c(source, output, *flags):
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    command = ["gcc", "-w", "-xc", "-", "-xnone", "-o", output, *flags]
    succeed(run(command, input=source.encode(), stdin=None))


def build(path, rpath):
    search = ["-Wl,--disable-new-dtags,-rpath," + rpath]
    if path.suffix == ".h":
        path.write_text("const char *tide(void);\n")
    elif path.parent.name == "lib":
        source = f'const char *tide(void) {{ return "{path.suffix[1:]}.0"; }}'
        compile_c(source, path, "-shared", "-fPIC", "-Wl,-soname," + path.name, *search)
    else:
        folders = ["-L" + folder for folder in rpath.split(":")]
        compile_c(MAIN + f'char *name = "{path.name}";', path, *folders, "-ltide", *search)


def relocate(path, old, new):
    """As Spack does: in place, so that the build-id stays."""
    old, new = old.encode(), new.encode()
    path.write_bytes(path.read_bytes().replace(old, new.ljust(len(old), b"\0")))


def make_trees():
    shutil.copytree(FIXTURES / "opt", "/opt", dirs_exist_ok=True)
    lines = [line.split() for line in (FIXTURES / "shape").read_text().splitlines()]
    order = ["symlink", "build", "hardlink", "copy"]
    rpaths = {}
    for kind, name, *words in sorted(lines, key=lambda w: (order.index(w[0]), "/bin/" in w[1])):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if kind == "symlink":
            path.symlink_to(words[0])
        elif kind == "build":
            rpaths[name] = "".join(words)
            build(path, rpaths[name])
        elif kind == "hardlink":
            os.link(words[0], path)
        else:
            shutil.copy(words[0], path)
            if words[1:]:
                relocate(path, rpaths[words[0]], words[1])


def install():
    """Returns the installations."""
    make_trees()
    found = []
    for version in ("1.0", "2.0", "3.1"):
        package = "harbour" if version == "3.1" else "tide"
        (prefix,) = map(str, Path(SPACK).glob(f"{package}-{version}-*"))
        (module,) = Path(SPACK_MODULES).glob(f"{package}/{version}-*")
        needs = found[:2] if package == "harbour" else []
        module_name = f"{package}/{module.name}"
        found.append(Installation(package, version, prefix, module=module_name, needs=needs[:1]))
        name = f"{package.title()}/{version}"
        prefix = f"{EASYBUILD}/{name}"
        found.append(Installation(package.title(), version, prefix, module=name, needs=needs[1:]))
    return found
