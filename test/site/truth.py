"""The facts of the week, from the rehearsal and the disk. Nothing here asks libcensus."""

import os
import re
from collections import defaultdict, namedtuple
from datetime import timedelta

import week
from disk import Disk, read_elf, scanned_paths
from facts import Facts, Link, Run, Scanned
from harness import run, succeed
from node import home_of
from slurm import USERS

CLUSTER = "alpha"
USER_NAMES = {str(uid): name for name, uid in USERS.items()}
Start = namedtuple(
    "Start",
    "uid program name directory day job step account modules mpi_rank pmi_rank rank is_traced",
)


def script_of(start, arguments):
    """By the rule in docs/views.md."""
    name = os.path.basename(start.program)
    if start.name in arguments[1:3] and os.path.basename(start.name) != name:
        return start.name
    if name == "R":
        return next(word[7:] for word in arguments if word.startswith("--file="))
    if name == "java":
        return arguments[arguments.index("-jar") + 1]
    if re.match("(ba|da)?sh$|python|lua|tclsh|perl", name) and arguments[1:]:
        return None if arguments[1].startswith("-") else arguments[1]


def symbols(path, *options):
    lines = succeed(run(["nm", *options, path])).splitlines()
    return {line.split()[-1].partition("@")[0] for line in lines if " " in line}


def compilers_of(path):
    comments = succeed(run(["readelf", "--string-dump=.comment", path]))
    found = re.findall(r"(GCC): \(.*\) (\S+)", comments)
    return frozenset(found + re.findall(r"(Debian clang) version (\S+)", comments))


class Truth:
    def __init__(self, software, first_noon):
        self.software = software
        self.first_noon = first_noon
        self.disk = Disk(software)

    def link_of(self, build):
        output = f"{home_of(build.user)}/{build.name}"
        modules = [self.software.modules[name] for name in build.modules.split()]
        needs, symlinks = self.disk.needs(output, modules)
        direct = {f for f in needs if {f.soname, f.path} & set(read_elf(output)["needed"])}
        archives = set(map(self.disk.file, build.archives))
        called = symbols(output + ".o", "--undefined-only")
        return Link(
            time=self.first_noon,
            user=build.user,
            cluster=CLUSTER,
            modules=tuple(build.modules.split()),
            output=output,
            libraries={(f, "shared") for f in direct} | {(f, "static") for f in archives},
            further_needs=needs - direct,
            compilers=compilers_of(output),
            functions=frozenset(
                (name, file)
                for file in direct | archives
                for name in called
                & symbols(file.path, "--defined-only", "-g" if file in archives else "-D")
            ),
        )

    def run_of(self, start, script, links):
        link = links.get(start.program)
        script_file = script and self.disk.file(os.path.realpath(script))
        opened = [os.path.join(start.directory, start.name), script or "/"]
        return Run(
            time=self.first_noon + timedelta(int(start.day)),
            user=USER_NAMES[start.uid],
            cluster=CLUSTER,
            host="node",
            job=start.job or None,
            step=start.step or None,
            account=start.account or None,
            modules=tuple(filter(None, start.modules.split(":"))),
            program=self.disk.file(start.program),
            script=script and script_file.path,
            script_file=script_file,
            link=link,
            libraries={pair for pair in link.libraries if pair[1] == "static"} if link else set(),
            symlinks=self.disk.symlinks(opened),
            gpu=week.GPU_PROGRAMS.get(os.path.basename(start.program)),
            processes=0,
            launches=0,
        )

    def runs(self, testimony, links):
        processes = defaultdict(list)
        for line in testimony.split("\x1e")[:-1]:
            process, *words = line.split("\x1f")[:-1]
            processes[process].append(words)
        runs = {}
        for (_, *words), *loads in processes.values():
            start = Start(*words[: len(Start._fields)])
            if start.is_traced:
                continue
            script = script_of(start, words[len(Start._fields) :])
            script = script and os.path.join(start.directory, script)
            at_start = tuple(opened for linkage, opened, _ in loads if linkage == "shared")
            key = start.uid, start.program, start.day, start.job, start.step, start.modules
            merged = runs.setdefault((*key, script, at_start), self.run_of(start, script, links))
            merged.processes += 1
            merged.launches += (start.mpi_rank or start.pmi_rank or start.rank) in ("", "0")
            merged.libraries |= {(self.disk.file(real), linkage) for linkage, _, real in loads}
            merged.symlinks |= self.disk.symlinks(opened for _, opened, _ in loads)
        for merged in runs.values():
            # A plugin is not loaded where a library that it needs is not found.
            names = {
                name for file in merged.files for name in (file.soname, os.path.basename(file.path))
            }
            names |= {
                os.path.basename(link.path) for link in self.disk.needed_symlinks(merged.files)
            }
            merged.libraries = {
                (file, linkage)
                for file, linkage in merged.libraries
                if linkage != "dlopen" or names >= set(map(os.path.basename, file.needed))
            }
            merged.needed_symlinks = self.disk.needed_symlinks(merged.files)
        return list(runs.values())

    def scanned(self, path):
        """A module that conda has made needs no variable."""
        holder = self.disk.holder_of(path)
        modules = [holder] if holder and path not in self.disk.conda else []
        return Scanned(self.disk.file(path), "root", CLUSTER, *self.disk.needs(path, modules))

    def facts(self, testimony):
        links = {link.output: link for link in map(self.link_of, week.BUILDS)}
        return Facts(
            runs=self.runs(testimony, links),
            links=list(links.values()),
            scanned=list(map(self.scanned, scanned_paths())),
            installations=self.software.installations,
            flags=week.FLAGS,
        )
