"""What really happened at a centre, as plain values. plain_reports.py answers from these."""

import os
import re
from dataclasses import dataclass, field
from datetime import datetime

SYSTEM = re.compile(r"/(usr/)?(s?bin|lib(32|64|exec)?)/|/etc/|/usr/(share|include)/")


@dataclass(frozen=True)
class File:
    path: str
    package: str = None
    version: str = None
    origin: str = "user"
    names: frozenset = frozenset()  # (name, version) of each installation whose own file it is
    places: frozenset = frozenset()  # the installations that it keeps in use
    build_id: bytes = b""
    soname: str = None
    needed: tuple = ()
    is_runtime: bool = False

    @property
    def is_system(self):
        return bool(SYSTEM.match(self.path))

    @property
    def stem(self):
        name = os.path.basename(self.soname or self.path)
        return re.sub(r"([-.]\d+(\.\d+)+)?\.(so(\..*)?|a)$", "", name)


@dataclass(frozen=True)
class Installation:
    package: str
    version: str
    prefix: str
    is_condas: bool = False  # one of the packages that share the prefix
    module: str = field(default=None, compare=False)
    needs: tuple = field(default=(), compare=False)
    origin: str = field(default="site", compare=False)


@dataclass(kw_only=True)
class Use:
    time: datetime
    user: str
    cluster: str
    job: str = None
    modules: tuple = ()
    libraries: set = field(default_factory=set)  # (file, linkage)
    symlinks: set = field(default_factory=set)  # by which its files were opened
    needed_symlinks: set = field(default_factory=set)  # further names of its libraries

    @property
    def day(self):
        return self.time.date().isoformat()

    @property
    def files(self):
        return {file for file, _ in self.libraries}

    @property
    def places(self):
        files = self.files | self.symlinks | self.needed_symlinks
        return {place for file in files for place in file.places}


@dataclass(kw_only=True)
class Link(Use):
    output: str
    compilers: frozenset = frozenset()  # (name, version)
    functions: frozenset = frozenset()  # (name, library)
    further_needs: frozenset = frozenset()  # what its libraries need
    launches = processes = 0
    core_hours = None


@dataclass(kw_only=True)
class Run(Use):
    """Like processes of one day. Its libraries include the archives of its link."""

    program: File
    host: str
    script: str = None
    script_file: File = None
    step: str = None
    account: str = None
    image: str = None
    processes: int = 1
    launches: int = 1
    core_hours: float = None
    link: Link = None
    calls: dict = field(default_factory=dict)  # by (name, library)
    gpu: str = None  # the runtime that it wants

    @property
    def files(self):
        return super().files | {self.program, self.script_file} - {None}


@dataclass
class Scanned:
    file: File
    owner: str
    cluster: str
    libraries: frozenset  # all that the loader gives it
    symlinks: frozenset = frozenset()


@dataclass
class Flag:
    typed: str
    name: str
    versions: tuple  # those that the range holds; None for all
    is_fault: bool
    ends_sonames: bool = False  # its other versions have others


@dataclass
class Facts:
    runs: list = field(default_factory=list)
    links: list = field(default_factory=list)
    scanned: list = field(default_factory=list)
    installations: list = field(default_factory=list)
    flags: list = field(default_factory=list)
    staff: tuple = ()
    applications: dict = field(default_factory=dict)  # by a library's stem, the first first
