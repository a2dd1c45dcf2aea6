"""Small container images, as directories, made of this machine's files and of other loaders."""

import json
import shutil
from pathlib import Path

from harness import LOADER, succeed

LIBC = "/lib/x86_64-linux-gnu/libc.so.6"
DIRECTORIES = "dev etc home mnt proc sys tmp usr/bin usr/lib usr/lib64 var/tmp"
SHOWS_ITSELF = """int used(void);
int main(int count, char **words) {
    printf("%s %d %s\\n", words[0], count, getenv("SLURM_JOB_ID") ?: "no job");
    return used() + !dlopen("/opt/conda/lib/libplugin.so", RTLD_NOW);
}"""


def copy_into(image, source, path):
    target = image / path.lstrip("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def empty_image(site, name):
    image = site.dir / name
    for directory in DIRECTORIES.split():
        (image / directory).mkdir(parents=True)
    for link in ("bin", "lib", "lib64"):
        (image / link).symlink_to(f"usr/{link}")
    for file in ("passwd", "group", "hosts", "resolv.conf", "localtime"):
        (image / "etc" / file).touch()
    return image


def debian_image(site, name="debian", loader=LOADER, libc=LIBC):
    """/usr/bin/solver needs a library of dpkg's, and opens one of conda's."""
    image = empty_image(site, name)
    copy_into(image, loader, LOADER)
    copy_into(image, libc, LIBC)
    copy_into(image, "/bin/dash", "/bin/sh")
    site.library("solve", "int used(void) { return 0; }", "-Wl,-soname,libsolve.so")
    site.library("plugin")
    site.compile("solver", SHOWS_ITSELF, "-lsolve")
    copy_into(image, site.dir / "solver", "/usr/bin/solver")
    copy_into(image, site.dir / "libsolve.so", "/usr/lib/libsolve.so.1.2")
    (image / "usr/lib/libsolve.so").symlink_to("/usr/lib/libsolve.so.1.2")
    copy_into(image, site.dir / "libplugin.so", "/opt/conda/lib/libplugin.so")

    site.write(f"{name}/var/lib/dpkg/status", "Package: libsolve1\nVersion: 1.2-3\n")
    site.write(f"{name}/var/lib/dpkg/info/libsolve1.list", "/usr/lib/libsolve.so.1.2\n")
    listed = {"name": "plugin", "version": "4.5", "files": ["lib/libplugin.so"]}
    site.write(f"{name}/opt/conda/conda-meta/plugin-4.5-0.json", json.dumps(listed))
    return image


def musl_image(site):
    image = empty_image(site, "musl")
    loader = Path("/lib/ld-musl-x86_64.so.1")
    copy_into(image, loader, str(loader))
    site.write("hello.c", 'int main(void) { return puts("hello") < 0; }')
    succeed(site.plain(f"musl-gcc -w hello.c -o {image}/usr/bin/hello"))
    return image
