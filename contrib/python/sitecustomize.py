"""Tells libcensus which packages a Python program imports. Put this folder on PYTHONPATH.

The auditor sees each name that the loader is asked for, so the hook asks for one that cannot exist.
It opens no file, and does nothing where the auditor is not loaded. It then takes itself off
sys.path, and runs the sitecustomize that Python would have found without it.
Its types stand in comments, since Python 2 must be able to parse it.
"""

import os
import sys

MARK = "/dev/null/libcensus-import"


class ImportWatcher(object):
    """A finder that finds nothing. By its next call, the module before has a path."""

    def __init__(self):  # type: () -> None
        self.pending = []  # type: list[str]
        self.namespaces = {""}
        self.standard = os.path.dirname(os.__file__)
        self.new_spec = sys.modules["_frozen_importlib"].ModuleSpec
        self.load = sys.modules["_imp"].create_dynamic
        self.first_folder = os.readlink("/proc/self/cwd") if os.path.exists("/proc/self") else ""

    def find_spec(self, name, path=None, target=None):  # type: (str, object, object) -> None
        if self.pending:
            self.report()
        if name.rpartition(".")[0] in self.namespaces:
            self.pending.append(name)

    def invalidate_caches(self):  # type: () -> None
        pass

    def report(self):  # type: () -> None
        names, self.pending = self.pending, []
        for name in names:
            module = sys.modules.get(name)
            if issubclass(type(module), type(sys)):
                # Past the module's own look-up, which would wake a lazy one.
                self.report_module(name, object.__getattribute__(module, "__dict__"))

    def report_module(self, name, members):  # type: (str, dict[str, object]) -> None
        file = members.get("__file__")
        if not isinstance(file, str):
            if "__path__" in members:
                self.namespaces.add(name)
            return
        folder = file.rsplit("/", name.count(".") + 1 + file.endswith("/__init__.py"))[0]
        if not file.startswith("/") or not file.endswith(".py") or folder == self.standard:
            return
        own_folder = (sys.path[0] if sys.path else "") or self.first_folder
        if folder != own_folder or "-packages" in folder:
            try:
                self.load(self.new_spec("libcensus", None, origin=MARK + file))
            except (ImportError, ValueError):  # the loader always refuses
                pass


def start():  # type: () -> None
    can_load = hasattr(sys.modules.get("_imp"), "create_dynamic")  # since Python 3.5
    if can_load and "libcensus" in os.environ.get("LD_AUDIT", ""):
        import atexit

        watcher = ImportWatcher()
        sys.meta_path.insert(0, watcher)
        atexit.register(watcher.report)


def run_next():  # type: () -> None
    """Where there is none, site.py takes the ImportError as it always does."""
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) != here]
    own = sys.modules.pop("sitecustomize")  # Python 2 would clear it, once nothing refers to it
    __import__(own.__name__)


start()
run_next()
