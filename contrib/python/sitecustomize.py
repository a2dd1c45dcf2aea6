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
            try:
                self.report_module(name)
            except Exception:  # as the loader's refusal always is
                pass

    def report_module(self, name):  # type: (str) -> None
        # Past the module's own look-up, which would wake a lazy one.
        spec = object.__getattribute__(sys.modules[name], "__dict__")["__spec__"]
        is_package = spec.submodule_search_locations is not None
        if not spec.has_location:
            if is_package:
                self.namespaces.add(name)
            return
        folder = spec.origin.rsplit("/", name.count(".") + 1 + is_package)[0]
        is_programs_own = folder == (sys.path[0] or os.getcwd()) and "-packages" not in folder
        if spec.origin.endswith(".py") and folder != self.standard and not is_programs_own:
            mark = type(spec)("libcensus", None, origin=MARK + os.path.abspath(spec.origin))
            sys.modules["_imp"].create_dynamic(mark)


def start():  # type: () -> None
    if sys.version_info >= (3, 5) and "libcensus" in os.environ.get("LD_AUDIT", ""):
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
