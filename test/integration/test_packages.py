"""The deb on a booted Debian, from installing to purging; and the rpm's files."""

import os
import subprocess

import pytest
from harness import SOURCE, installed_tool, succeed, wait_until
from machines import USER, booted_node, cluster_server
from main_job import run_main_job
from programs import HEADERS, HELLO, tls_library

pytestmark = [pytest.mark.slow, pytest.mark.needs_packages, pytest.mark.needs_root]

IN_THE_TREE = """systemd dbus gcc libc6-dev postgresql-client libcsv3 libdwarf1 libelf1 libjansson4
    libopen-trace-format2-10 libunistring2""".split()
SERVICE = "libcensus-collect"

# Until it is told to stop, it starts a program that needs the TLS guard. Then it links.
JOB = """(while [ ! -e stop ]; do ./program >/dev/null || echo failed; done) &
    echo started; read -r line; wait
    ./program && gcc -static hello.c -o late && ./late"""


def build(site, kind):
    script = SOURCE / "contrib/packaging/build"
    env = {"DEB_BUILD_OPTIONS": f"parallel={os.cpu_count()}"}
    succeed(site.plain([script, kind, "packages"], env, timeout=900))


def as_newer_version(site):
    """Puts the same files, under a higher version, into the directory `newer`."""
    for package in (site.dir / "packages").glob("*.deb"):
        succeed(
            site.plain(
                f"""mkdir -p newer && dpkg-deb --raw-extract {package} unpacked &&
                sed -i 's/\\(Version: \\|guard (= \\)/&1:/' unpacked/DEBIAN/control &&
                dpkg-deb --build unpacked newer/{package.name} && rm -r unpacked"""
            )
        )


@pytest.fixture
def node(site):
    install = [SOURCE / "contrib/install-packages", "debootstrap", "lintian", "systemd-container"]
    succeed(site.plain(install, timeout=900))
    mirror = (installed_tool("debian-13").parent / "debian-mirror").read_text().strip()
    include = "--include=" + ",".join(IN_THE_TREE)
    tree = site.root / "tree"
    bootstrap = ["debootstrap", "--variant=minbase", include, "bookworm", tree, mirror]
    succeed(site.plain(bootstrap, timeout=900))
    with cluster_server(site) as server, booted_node(site, server, tree) as node:
        yield node


def main_pid(node):
    return int(succeed(node.run(f"systemctl show --value --property MainPID {SERVICE}")))


def test_the_deb_from_installing_to_purging(site, node):
    build(site, "deb")
    assert site.plain("lintian --allow-root --fail-on error,warning packages/*.deb").status == 0
    succeed(node.run("dpkg --install packages/*.deb"))
    assert succeed(node.run("stat -c '%a %U' /var/spool/libcensus")) == "3733 libcensus\n"
    assert node.run(f"systemctl is-enabled {SERVICE}").stdout == "disabled\n"
    assert main_pid(node) == 0 and node.log_in("echo ${LD_AUDIT-none}") == (0, "none\n", "")

    for heading in ("Create the database", "Set up a node", "Let people in"):
        node.follow(heading)
    site.write("hello.c", HEADERS + HELLO)
    site.program(HELLO, tls_library(site, "large", 1 << 16))
    assert node.log_in("gcc -static hello.c -o hello && ./hello && sleep 2") == (0, "hello\n", "")
    wait_until(lambda: "libc.a" in node.report("libraries"))
    timed = "psql -Atc 'SELECT 1 FROM census.runs WHERE seconds > 1' \"$LIBCENSUS_DB\""
    wait_until(lambda: succeed(node.run(timed, node.alice)))

    # A collector that hangs is started again.
    settings = "[Service]\\nWatchdogSec=3\\nRestartSec=0\\nTimeoutStopSec=1\\n"
    directory = f"/run/systemd/system/{SERVICE}.service.d"
    node.run(f"mkdir {directory}; printf '{settings}' >{directory}/quick.conf")
    succeed(node.run(f"systemctl daemon-reload; systemctl restart {SERVICE}"))
    first = main_pid(node)
    succeed(node.run("sleep 7"))
    assert main_pid(node) == first
    succeed(node.run(f"kill -STOP {first}"))
    wait_until(lambda: main_pid(node) not in (0, first))

    as_newer_version(site)
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with node.start(f"{USER} sh -lc '{JOB}'", **streams) as job:
        try:
            assert job.stdout.readline() == "started\n"
            before = main_pid(node)
            succeed(node.run("dpkg --install newer/*.deb"))
            assert main_pid(node) not in (0, before)
            succeed(node.run("dpkg --remove libcensus"))
            assert main_pid(node) == 0
        finally:
            site.write("stop", "")
        assert job.communicate("\n")[0] == "hello\nhello\n"
    assert "no stamp" in site.linkstamp("show", "late").stdout
    assert node.log_in("echo ${LD_AUDIT-none}") == (0, "none\n", "")
    assert site.report("executables", "executable", env=node.alice).count((f"{site.dir}/program",))

    succeed(node.run("dpkg --purge libcensus libcensus-guard"))
    assert succeed(node.run("find /etc /usr /var/spool -name '*libcensus*'")) == ""


def test_the_rpms_files_run_the_main_job(site):
    succeed(site.plain([SOURCE / "contrib/install-packages", "rpm", "cpio"], timeout=900))
    build(site, "rpm")
    (guard,) = (site.dir / "packages").glob("libcensus-guard-*.rpm")
    listed = succeed(site.plain(["rpm", "-qlp", guard])).split()
    assert {"/usr/lib/libcensus/bin/ld", "/usr/lib/libcensus/lib64/libcensus-audit.so"} < {*listed}
    unpack = "mkdir root; for rpm in packages/*; do rpm2cpio $rpm | cpio -idD root || exit; done"
    succeed(site.plain(unpack))
    assert "/usr/bin" in (site.dir / "root/usr/share/libcensus/profile.d/libcensus.sh").read_text()
    run_main_job(site, site.dir / "root/usr")
