"""Writes traces with the OTF2 library, and speaks to `libcensus trace`."""

import json
import shlex

from harness import succeed


class Traces:
    def __init__(self, site, writer):
        self.site = site
        self.writer = writer
        self.store = site.root / "store"
        self.store.mkdir()
        self.store.chmod(0o1733)
        site.configure(f"trace_store = {self.store}")

    def write(self, name, locations=2, rounds=8, *more, **options):
        words = [self.writer, name, *map(str, (locations, rounds, *more))]
        succeed(self.site.plain(words, **options))
        return self.site.dir / name

    def run(self, line, **options):
        return self.site.with_database("trace", *shlex.split(line), **options)

    def do(self, line, **options):
        status, stdout, stderr = self.run(line, **options)
        assert (status, stderr) == (0, "")
        return stdout

    def refusal(self, line, **options):
        status, _, stderr = self.run(line, **options)
        assert (status, stderr.count("\n")) == (1, 1)
        return stderr

    def rows(self, line, **options):
        return json.loads(self.do(line + " --format json", **options))

    def found(self, line="", **options):
        return sorted(row["trace_id"] for row in self.rows("find " + line, **options))
