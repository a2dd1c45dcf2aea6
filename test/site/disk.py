"""What the site's files are, by the word of readelf, the loader and the package managers."""

import os
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from facts import File
from harness import LOADER, run, succeed
from software import SCANNED


def symlinks_on(path):
    reached, parts = "/", path.split("/")
    while parts:
        step = os.path.normpath(os.path.join(reached, parts.pop(0)))
        if not os.path.islink(step):
            reached = step
            continue
        yield step
        target = os.readlink(step)
        reached = "/" if target.startswith("/") else reached
        parts = target.split("/") + parts


def is_binary(path):
    """A program or shared object."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        start = file.read(18)
    return start[:4] == b"\x7fELF" and start[16] in (2, 3)


def scanned_paths():
    paths = (
        os.path.join(d, name) for top in SCANNED for d, _, names in os.walk(top) for name in names
    )
    return sorted({os.path.realpath(path) for path in paths if is_binary(path)})


@cache
def read_elf(path):
    text = run(["readelf", "-W", "--dynamic", "--notes", path]).stdout if is_binary(path) else ""
    return {
        "build_id": "".join(re.findall(r"Build ID: (\w+)", text)).encode() or path.encode(),
        "soname": "".join(re.findall(r"soname: \[(.*)\]", text)) or None,
        "needed": tuple(re.findall(r"Shared library: \[(.*)\]", text)),
    }


def loaded_for(path, folders):
    """The paths by which the loader opens a binary's libraries."""
    env = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_LIBRARY_PATH": ":".join(folders)}
    return re.findall(r"(/\S+) \(0x", run([LOADER, path], env).stdout)


def debian_packages():
    """For each path: the package, its version and its source package."""
    fields = "${binary:Package} ${Package} ${Version} ${source:Package}\n"
    owners = {}
    for line in succeed(run(["dpkg-query", "-W", "-f", fields])).splitlines():
        list_name, *package = line.split()
        listing = Path(f"/var/lib/dpkg/info/{list_name}.list")
        for path in listing.read_text().splitlines() if listing.exists() else []:
            owners[re.sub("^/(?=(s?bin|lib|lib64)/)", "/usr/", path)] = package
    return owners


class Disk:
    def __init__(self, software):
        self.software = software
        self.debian = debian_packages()
        real_directory = cache(os.path.realpath)
        self.conda = {
            os.path.join(real_directory(os.path.dirname(path)), os.path.basename(path)): package
            for package, paths in software.conda.items()
            for path in paths
        }
        self.file = cache(self.describe)

    def holder_of(self, path):
        return next((it for it in self.software.whole if path.startswith(it.prefix + "/")), None)

    def original_of(self, path):
        """The week's and the views' copies."""
        if path.startswith("/srv/scratch/"):
            name = os.path.basename(path)
            return f"/opt/apps/mesher/4.0/{'lib' if name.startswith('lib') else 'bin'}/{name}"
        view = re.match("/opt/views/(copy|hardlink)/(.*)", path)
        return view and os.path.realpath("/opt/views/symlink/" + view[2])

    def describe(self, path):
        original = self.original_of(path)
        if original and not os.path.islink(path):
            return replace(self.file(original), path=path)
        holder, conda = self.holder_of(path), self.conda.get(path)
        names = []
        if conda:
            names = [
                (conda.package, conda.version),
                (conda.package.removeprefix("lib"), conda.version),
            ]
            if holder and holder.package == conda.package:
                names.append((holder.package, holder.version))
        elif holder:
            names = [(holder.package, holder.version)]
        elif path in self.debian:
            package, version, source = self.debian[path]
            names = [(package, version), (source, version)]
        if part_of_r := re.match("/usr/lib/R/library/([^/]+)/", path):
            description = Path(part_of_r[0], "DESCRIPTION").read_text()
            names.insert(0, (part_of_r[1], re.search("Version: (.*)", description)[1]))
        if path == "/opt/apps/foo/1.0/lib/libz.so.1":
            names += self.file(os.path.realpath("/usr/lib/x86_64-linux-gnu/libz.so.1")).names
        return File(
            path,
            *(names[0] if names else (None, None)),
            names=frozenset(names),
            places=frozenset({holder, conda} - {None}),
            **({} if os.path.islink(path) else read_elf(path)),
        )

    def symlinks(self, opened_paths):
        """Those that keep a further installation in use."""
        return {
            self.file(link)
            for path in opened_paths
            for link in symlinks_on(path)
            if self.file(link).places - self.file(os.path.realpath(path)).places
        }

    def needed_symlinks(self, files):
        """The loader also needs the names that lead to a library which it has already."""
        return self.symlinks(
            f"{self.conda[file.path].prefix}/lib/{name}"
            for file in files
            if file.path in self.conda
            for name in file.needed
        )

    def needs(self, path, modules):
        """All that the loader gives a binary with these modules loaded: (files, symbolic links)."""
        folders = [it.prefix + "/lib" for module in modules for it in (module, *module.needs)]
        opened = loaded_for(path, folders)
        files = frozenset(self.file(os.path.realpath(name)) for name in opened)
        return files, frozenset(self.symlinks(opened))
