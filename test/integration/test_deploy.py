"""The steps of docs/deploy.md, run as printed, on a node that is a copy of this machine."""

import pytest
from harness import query, succeed
from machines import USER, cluster_server, overlaid_node

pytestmark = [pytest.mark.needs_packages, pytest.mark.needs_root]

COLLECTOR = "runuser -u libcensus --"


@pytest.fixture
def node(site):
    with cluster_server(site) as server, overlaid_node(site, server) as node:
        yield node


def test_from_nothing_to_a_report_and_back_from_a_backup(node):
    node.follow("Create the database")
    assert "Tracking is safe" in node.follow("Set up a node")
    assert succeed(node.run("stat -c '%a %U' /var/spool/libcensus")) == "3733 libcensus\n"
    assert succeed(node.run("systemctl is-enabled libcensus-collect")) == "enabled\n"
    superusers = "SELECT 1 FROM pg_roles WHERE rolsuper AND rolname <> 'root'"
    assert query(f"host={node.server} dbname=census user=root", superusers) == []

    node.follow("Let people in")
    assert node.log_in("/bin/true") == (0, "", "")
    succeed(node.run(f"{COLLECTOR} libcensus collect --once"))
    assert "/true" in node.report("executables --cluster alpha")
    for secret in ("/etc/libcensus.pgpass", "census.login"):
        assert "Permission denied" in node.run(f"{USER} cat {secret}").stderr
    assert node.run(f"{USER} libcensus report executables").status == 1
    assert "permission denied" in node.run(f"{COLLECTOR} libcensus report gpu").stderr
    with pytest.raises(Exception, match="permission denied"):
        query(node.alice["LIBCENSUS_DB"], "SELECT * FROM census_private.run")

    before = node.report("libraries"), node.report("executables")
    node.follow("Back up")
    query(f"host={node.server} dbname=postgres user=root", "DROP DATABASE census")
    node.follow("Restore")
    assert (node.report("libraries"), node.report("executables")) == before

    succeed(node.log_in("/bin/false; true"))
    assert "Loaded" in succeed(node.run("libcensus-setup off"))
    assert "/false" in node.report("executables")
    assert node.log_in("echo ${LD_AUDIT-none}") == (0, "none\n", "")


def test_each_step_can_be_repeated_and_a_mistake_turns_nothing_on(site, node):
    address = f"'host={node.server} user=admin'"
    for _ in range(2):
        node.follow("Create the database")
    refused = node.run(f"libcensus-setup database {address} other.login")
    assert "lock its nodes out" in refused.stderr and not (site.dir / "other.login").exists()

    login = (site.dir / "census.login").read_text()
    site.write("wrong.login", login.replace("port = 5", "port = 6"))
    site.write("empty.login", "")
    for line, cause in [
        ("node wrong.login", "tracking was not turned on"),
        ("node empty.login", "has no line 'host = ...'"),
        ("node missing.login", "cannot read missing.login"),
        ("node census.login 'a b'", "a cluster's name"),
        ("database postgresql://host/db file", "as keywords"),
    ]:
        outcome = node.run(f"libcensus-setup {line}")
        assert outcome.status == 1 and cause in outcome.stderr, line
    assert node.log_in("echo ${LD_AUDIT-none}") == (0, "none\n", "")

    site.write("mailed.login", login.replace("\n", " \r\n"))
    succeed(node.run("libcensus-setup node mailed.login"))
    assert "Keeping /etc/libcensus.conf" in succeed(node.run("libcensus-setup node census.login"))
    assert "libcensus-audit" in succeed(node.log_in("echo $LD_AUDIT"))
