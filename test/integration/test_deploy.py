"""The steps of docs/deploy.md, run as printed, with the site's paths moved into a folder."""

import os
import re
import shutil
import subprocess

import pytest
from harness import SOURCE, as_user, query, succeed, wait_until

pytestmark = [pytest.mark.needs_packages, pytest.mark.needs_root]

MANUAL = SOURCE / "docs/deploy.md"


def steps(heading):
    """The first block of commands under a heading."""
    section = MANUAL.read_text().split(f"# {heading}\n")[1]
    return re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]


@pytest.fixture
def cluster(site):
    """A PostgreSQL that asks for passwords, and on which we may create roles and databases."""
    env = {"XDG_STATE_HOME": str(site.root / "state")}
    succeed(site.libcensus("db", "start", env=env))
    address = succeed(site.libcensus("db", "address", env=env)).strip() + " dbname=postgres"
    query(address, "DROP DATABASE census")
    query(address, "DROP ROLE census_collector, census_analyst, census_user")
    query(address, "CREATE ROLE admin LOGIN CREATEDB CREATEROLE PASSWORD 'admin'")
    query(address, "CREATE ROLE alice LOGIN PASSWORD 'alice'")
    folder = site.root / "state/libcensus/server"
    (folder / "data/pg_hba.conf").write_text("local all root trust\nlocal all all scram-sha-256\n")
    query(address, "SELECT pg_reload_conf()")
    for path in (site.root / "state", folder.parent, folder):
        path.chmod(0o711)
    (folder / ".s.PGSQL.5432").chmod(0o777)
    yield folder
    succeed(site.libcensus("db", "stop", env=env))


def test_from_nothing_to_a_report_and_back_from_a_backup(site, cluster):
    root = site.root / "system"
    for folder in (
        "etc/sysusers.d",
        "etc/tmpfiles.d",
        "etc/systemd/system",
        "var/spool",
        "opt/libcensus",
    ):
        (root / folder).mkdir(parents=True)
    shutil.copytree(site.prefix, root / "opt/libcensus/current", symlinks=True)
    site.write("admin.pgpass", "*:*:*:admin:admin\n", 0o600)
    site.plain_env = {
        "PATH": f"{root}/opt/libcensus/current/bin:/usr/bin:/bin:/usr/sbin",
        "LIBCENSUS_CONFIG": f"{root}/etc/libcensus.conf",
        "PGPASSFILE": f"{site.dir}/admin.pgpass",
    }

    def follow(heading, **options):
        text = re.sub(r"(?<![\w$])/(etc|opt|var)/", rf"{root}/\1/", steps(heading))
        text = text.replace("db.example.org", str(cluster)).replace(
            "[site]", f"[site]\nspool = {spool}"
        )
        text = re.sub(r"systemd-(sysusers|tmpfiles)", rf"\g<0> --root={root}", text)
        if collector:  # the account exists only in the folder's own passwd
            text = text.replace("-o libcensus", f"-o {collector}")
            text = text.replace(
                "runuser -u libcensus --",
                f"setpriv --reuid {collector} --regid {collector} --clear-groups",
            )
        return succeed(site.plain(["sh", "-ec", text], **options))

    spool, collector = root / "var/spool/libcensus", None
    follow("Create the account and the spool")
    collector = spool.stat().st_uid
    assert f"libcensus:x:{collector}:" in (root / "etc/passwd").read_text()
    assert collector != 0 and spool.stat().st_mode & 0o7777 == 0o3733
    follow("Create the database", env={"LIBCENSUS_CONFIG": os.devnull})
    follow("Write the configuration")
    assert "Tracking is safe" in follow("Check the node")
    assert (
        query(
            f"host={cluster} dbname=census user=root",
            "SELECT 1 FROM pg_roles WHERE rolsuper AND rolname <> 'root'",
        )
        == []
    )

    follow("Let people in")
    alice = {"LIBCENSUS_DB": f"host={cluster} dbname=census user=alice password=alice"}
    service = subprocess.Popen(
        ["libcensus", "collect", "--interval", "1"], env=site.plain_env, **as_user(collector)
    )
    try:
        succeed(site.plain('eval "$(libcensus env)"; /bin/true', **as_user(54321)))
        wait_until(lambda: "/true" in succeed(site.plain("libcensus report executables", alice)))
    finally:
        service.terminate()
    assert service.wait() == 0
    assert (
        "Permission denied"
        in site.plain(["cat", root / "etc/libcensus.pgpass"], **as_user(54321)).stderr
    )
    assert site.plain("libcensus report executables", **as_user(54321)).status == 1

    assert "permission denied" in site.plain("libcensus report gpu", **as_user(collector)).stderr
    before = succeed(
        site.plain("libcensus report libraries && libcensus report executables", alice)
    )
    with pytest.raises(Exception, match="permission denied"):
        query(alice["LIBCENSUS_DB"], "SELECT * FROM census_private.run")

    follow("Back up")
    query(f"host={cluster} dbname=postgres user=root", "DROP DATABASE census")
    follow("Restore")
    assert (
        succeed(site.plain("libcensus report libraries && libcensus report executables", alice))
        == before
    )
    succeed(site.plain('eval "$(libcensus env)"; exec /bin/true', **as_user(54321)))
    assert "1 process" in succeed(site.plain("libcensus collect --once", **as_user(collector)))
    assert os.listdir(spool) == ["watcher.lock"]
