"""A made-up centre from a seed: its facts, and the same as records and a catalogue."""

import json
from dataclasses import replace
from datetime import datetime, timedelta, timezone

import spool_format as spool
from facts import Facts, File, Flag, Installation, Link, Run

FIRST_DAY = datetime.fromtimestamp(spool.NOON // spool.SECOND, timezone.utc)
DAYS = 60  # a whole month, and a part of two others
USERS = ["7001", "7002", "7003"]
CLUSTERS = ["alpha", "beta"]
VERSIONS = {
    "fft": ["3.3.8", "3.3.10", "3.30"],
    "mesh": ["1.0", "2.0"],
    "mpi": ["4.1"],
    "cudart": ["12"],
    "idle": ["1"],
    "rare": ["1", "2"],
}
INSTALLED = [
    Installation(package, version, f"/sw/{package}/{version}", module=f"{package}/{version}")
    for package, versions in VERSIONS.items()
    for version in versions
]
SYSTEM_LIBRARIES = [File(f"/usr/lib/libgone{n}.so", origin="vendor") for n in range(2)]
SYSTEM_PROGRAM = File("/usr/bin/python9", origin="vendor")
WHEEL = Installation("idea", "1", "/home/7002/software/idea/1")
IMAGES = [None, "/images/a.sif", None, "docker://debian:12", None]
APPLICATIONS = {"libmesh": "Mesher", "libfft": "Transformer"}
FLAGS = [
    Flag("fft<3.3.9 --faulty", "fft", ("3.3.8",), is_fault=True),
    Flag("mesh@:1", "mesh", ("1.0",), is_fault=False),
]


def file_of(installation, name):
    path = f"{installation.prefix}/{name}"
    return File(
        path,
        installation.package,
        installation.version,
        "site" if installation in INSTALLED else "user",
        frozenset([(installation.package, installation.version)]),
        frozenset([installation]),
        build_id=path.encode(),
        is_runtime="libmpi" in name,
    )


def library_of(installation, suffix=".so"):
    return file_of(installation, f"lib/lib{installation.package}{suffix}")


def time_of(use):
    return int(use.time.timestamp()) * spool.SECOND


def put_file(tag, file, stamp=b"", more=b""):
    if tag == spool.ARCHIVE:
        return spool.file(tag, file.path, more=more)
    return spool.file(tag, file.path, stamp, file.build_id, more)


def common_fields(use, **variables):
    variables |= {"SLURM_JOB_ID": use.job, "LOADEDMODULES": ":".join(use.modules)}
    given = {name: value for name, value in variables.items() if value}
    return spool.field(spool.TIME, time_of(use)), spool.variables(**given)


def stamp_of(link):
    return link.output.encode()[-16:].rjust(16) if link else b""


def link_record(link):
    provenance = b""
    for file, linkage in link.libraries:
        names = [spool.field(spool.NAME, name) for name, its in link.functions if its == file]
        calls = b"".join(spool.field(spool.FUNCTION, name) for name in names)
        tag = spool.ARCHIVE if linkage == "static" else spool.NEEDED
        provenance += put_file(tag, file, more=calls)
    for name, version in link.compilers:
        unit = spool.field(spool.NAME, name) + spool.field(spool.VERSION, version)
        provenance += spool.field(spool.UNITS, unit)
    output = spool.file(spool.EXECUTABLE, link.output, stamp_of(link))
    return spool.record(
        spool.LINK, output, *common_fields(link), spool.field(spool.PROVENANCE, provenance)
    )


def run_records(run, key):
    """Each with the uid that writes it."""
    at = {"key": key, "time": time_of(run)}
    same_run = spool.field(spool.RUN_KEY, key), spool.field(spool.TIME, time_of(run))
    libraries = sorted(run.libraries, key=str)
    start = spool.record(
        spool.START,
        put_file(spool.EXECUTABLE, run.program, stamp_of(run.link)),
        spool.field(spool.RUN_KEY, key),
        spool.field(spool.HOST, run.host),
        spool.field(spool.SCRIPT, run.script) if run.script else b"",
        *common_fields(
            run,
            SLURM_STEP_ID=run.step,
            LIBCENSUS_IMAGE=run.image,
            SLURM_JOB_ACCOUNT=run.account,
            SLURM_PROCID="0" if run.launches else "1",
        ),
        *(put_file(spool.OBJECT, file) for file, how in libraries if how == "shared"),
    )
    own = [start] * run.processes + [
        spool.record(spool.DLOPEN, *same_run, put_file(spool.OBJECT, file))
        for file, how in libraries
        if how == "dlopen"
    ]
    own += [spool.detail(its.path, name, n, **at) for (name, its), n in run.calls.items()]
    records = [(int(run.user), record) for record in own]
    if run.core_hours:
        records.append((0, spool.watched(int(run.user), round(run.core_hours * 3600), **at)))
    return records


class RandomCentre:
    def __init__(self, chance):
        self.chance = chance
        self.facts = Facts(
            installations=INSTALLED, flags=FLAGS, staff=("7003",), applications=APPLICATIONS
        )
        self.loaded_files = set()
        for number in range(8):
            self.add_link(number)
        for number in range(45):
            self.add_work(number)

    def some(self, items, most):
        return self.chance.sample(items, self.chance.randint(0, most))

    def some_libraries(self):
        """In one version each."""
        chosen = {it.package: it for it in self.some(INSTALLED[:-3], 3)}
        if self.chance.random() < 0.04:
            chosen["rare"] = INSTALLED[-1]
        return list(chosen.values())

    def occasion(self, job):
        modules = self.some([it.module for it in INSTALLED] + ["unknown/1"], 3)
        return {
            "time": FIRST_DAY + timedelta(self.chance.randrange(DAYS)),
            "user": self.chance.choice(USERS),
            "cluster": self.chance.choice(CLUSTERS),
            "job": str(job) if self.chance.random() < 0.7 else None,
            "modules": tuple(modules),
        }

    def add_link(self, number):
        forms = [(".a", "static"), (".so", "shared")]
        chosen = [(it, *self.chance.choice(forms)) for it in self.some_libraries()]
        libraries = {(library_of(it, suffix), linkage) for it, suffix, linkage in chosen}
        compilers = self.some([("GCC", "12"), ("GCC", "13"), ("clang", "17")], 2)
        occasion = self.occasion(900 + number)
        link = Link(
            **occasion,
            output=f"/home/{occasion['user']}/program{number}",
            libraries=libraries,
            compilers=frozenset(compilers),
            functions=frozenset((file.package + "_solve", file) for file, _ in libraries),
        )
        self.facts.links.append(link)

    def as_loaded(self, file):
        """Mostly itself; else a copy on the node, or another version."""
        draw = self.chance.random()
        if draw < 0.15 and file in self.loaded_files:
            return replace(file, path="/scratch" + file.path[3:], origin="user")
        if draw < 0.3:
            file = library_of(
                self.chance.choice([i for i in INSTALLED if i.package == file.package])
            )
        self.loaded_files.add(file)
        return file

    def choose_program(self):
        kind = self.chance.choice(["linked", "linked", "installed", "script", "system"])
        if kind == "linked":
            link = self.chance.choice(self.facts.links)
            return {"program": File(link.output), "link": link}, sorted(link.libraries, key=str)
        libraries = [(library_of(it), "shared") for it in self.some_libraries()]
        if kind == "installed":
            return {"program": file_of(self.chance.choice(INSTALLED[:5]), "bin/tool")}, libraries
        script = f"/home/plot{self.chance.randrange(2)}.py" if kind == "script" else None
        return {"program": SYSTEM_PROGRAM, "script": script}, libraries

    def add_run(self, occasion, program, libraries, launches):
        loaded = {(f if how == "static" else self.as_loaded(f), how) for f, how in libraries}
        loaded.add((SYSTEM_LIBRARIES[0], "shared"))
        stems = {file.stem for file, _ in loaded}
        plugins = [library_of(WHEEL), SYSTEM_LIBRARIES[1], *map(library_of, INSTALLED[4:7])]
        loaded |= {(f, "dlopen") for f in self.some(plugins, 2) if f.stem not in stems}
        processes = self.chance.randint(1, 3)
        run = Run(
            **occasion,
            **program,
            host=f"node{self.chance.randrange(3)}",
            libraries=loaded,
            processes=processes,
            launches=processes * launches,
            gpu="CUDA" if any(file.package == "cudart" for file, _ in loaded) else None,
        )
        run.image = IMAGES[len(self.facts.runs) % len(IMAGES)]
        if run.job and self.chance.random() < 0.7:
            run.core_hours = self.chance.randint(1, 40) / 4
        for file, how in sorted(loaded, key=str):
            if how == "shared" and file.origin == "site" and self.chance.random() < 0.15:
                run.calls[file.package + "_solve", file] = self.chance.randint(1, 9)
        self.facts.runs.append(run)

    def add_work(self, number):
        """A job's steps may fall on several days, and have a second rank."""
        occasion = self.occasion(number)
        account = self.chance.choice(["chem", "bio", None])
        for step in range(self.chance.randint(1, 3)):
            program, libraries = self.choose_program()
            occasion["time"] += timedelta(self.chance.choice([0, 0, 2]))
            if occasion["job"]:
                occasion |= {"step": str(step), "account": account}
            self.add_run(occasion, program, libraries, launches=1)
            if occasion["job"] and self.chance.random() < 0.3:
                self.add_run(occasion, program, libraries, launches=0)

    def load(self, site, before_last_load=lambda: None):
        """In any order and any number of loads, with the catalogue somewhere between them."""
        records = [(link.cluster, int(link.user), link_record(link)) for link in self.facts.links]
        for key, run in enumerate(self.facts.runs):
            records += [(run.cluster, *record) for record in run_records(run, key)]
        self.chance.shuffle(records)
        folders = {it.prefix + "/lib": it.module for it in INSTALLED}
        site.write("map", json.dumps({"reverseMapT": folders}))
        loads = 4
        catalogued_at = self.chance.randrange(loads - 1)
        for number in range(loads):
            if number == loads - 1:
                before_last_load()
            for cluster in CLUSTERS:
                site.configure(f"cluster = {cluster}")
                for its_cluster, uid, record in records[number::loads]:
                    if its_cluster == cluster:
                        spool.append(site, record, uid=uid)
                site.collect()
            if number == catalogued_at:
                site.configure("")
                site.catalog("lmod", "map")
                rules = "".join(
                    f"[{name}]\nlibrary = {stem}\n" for stem, name in APPLICATIONS.items()
                )
                site.catalog("applications", site.write("rules", rules))
        site.query("INSERT INTO census_private.staff VALUES ('7003', 7003)")
        for flag in FLAGS:
            site.catalog("flag", *flag.typed.split())
