"""Upgrade, rollback and removal as docs/deploy.md has them, under a stream of execs and links."""

import shutil
import subprocess

import pytest
from harness import succeed, wait_until
from programs import HELLO, tls_library

pytestmark = pytest.mark.needs_packages

# Each round prints one dot. Anything else that it prints is harm.
STREAM = """
while [ ! -e stop ]; do
    ./program >/dev/null && ./static >/dev/null || echo exec failed
    if [ "$1" = links ]; then
        gcc -static static.c -o linked && ./linked >/dev/null || echo link failed
    fi
    printf .
done
"""


class Deployment:
    def __init__(self, site):
        self.site = site
        self.top = site.root / "opt"
        self.current = self.top / "current"
        for version in ("1", "2"):
            shutil.copytree(site.prefix, self.top / version, symlinks=True)
        self.switch("1")
        site.env = site.environment_of(self.current)  # the old environment, as a queued job has it

        site.program(HELLO, tls_library(site, "large", 4096))
        site.compile("static", HELLO, "-static", tracked=True)
        site.write("tree/main.c", "int main(void) {}")
        site.write(
            "tree/CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.13)\nproject(p C)\nadd_executable(app main.c)",
        )
        succeed(site.tracked("cmake -S tree -B tree/build"))
        assert len(site.records("link")) == 1
        site.empty_spool()

        self.logs = {kind: site.dir / f"{kind}.log" for kind in ("execs", "links")}
        self.streams = []
        for kind, log in self.logs.items():
            with open(log, "w") as output:
                command = ["sh", "-c", STREAM, "sh", kind]
                self.streams.append(
                    subprocess.Popen(
                        command, cwd=site.dir, env=site.env, stdout=output, stderr=output
                    )
                )

    def switch(self, version):
        succeed(self.site.plain(f"ln -sfn {version} next && mv -T next current", cwd=self.top))

    def let_rounds_pass(self):
        goal = self.logs["links"].stat().st_size + 2
        wait_until(lambda: self.logs["links"].stat().st_size >= goal)

    def rebuild(self):
        """The configured CMake tree builds as ever. Returns whether its program was stamped."""
        outcome = self.site.tracked("cmake --build tree/build --clean-first && tree/build/app")
        assert (outcome.status, outcome.stderr) == (0, "")
        return self.site.stamp("tree/build/app")["has_provenance"]

    def stop(self):
        """Returns the rounds of each stream."""
        self.site.write("stop", "")
        for stream in self.streams:
            stream.wait()
        texts = {kind: log.read_text() for kind, log in self.logs.items()}
        assert {kind: text.strip(".") for kind, text in texts.items()} == {"execs": "", "links": ""}
        return {kind: len(text) for kind, text in texts.items()}


@pytest.fixture
def deployment(site):
    deployment = Deployment(site)
    yield deployment
    deployment.stop()


def test_upgrade_and_rollback_harm_no_one_and_lose_nothing(site, deployment):
    deployment.let_rounds_pass()
    for _ in range(200):
        deployment.switch("2")
        deployment.switch("1")
    assert deployment.rebuild()
    deployment.switch("2")
    deployment.let_rounds_pass()
    shutil.rmtree(deployment.top / "1")
    deployment.let_rounds_pass()
    assert deployment.rebuild()

    rounds = deployment.stop()
    site.collect()
    for name in ("program", "static"):
        assert sum(run.processes for run in site.runs(name)) == rounds["execs"] + rounds["links"]
    links = site.query(
        "SELECT 1 FROM census.links WHERE output LIKE '%/linked' AND stamp_id IS NOT NULL"
    )
    assert len(links) == rounds["links"]


def test_removal_leaves_the_guard_and_a_pass_through_linker(site, deployment):
    deployment.let_rounds_pass()
    site.write("next.conf", "tracking = off").replace(site.config)
    site.spool.rename(site.root / "removed")
    for folder in ("bin", "share"):
        shutil.rmtree(deployment.current / folder)
    deployment.let_rounds_pass()
    assert not deployment.rebuild()
    deployment.stop()
    assert not site.spool.exists()

    # Once the old jobs have drained, the rest can go. Their binaries and build trees live on.
    shutil.rmtree(deployment.top)
    site.env = site.plain_env
    assert not deployment.rebuild()
    assert succeed(site.plain(["./static"])) == "hello\n"
