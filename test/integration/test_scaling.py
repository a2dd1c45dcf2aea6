"""Past one server: PgBouncer, and shards."""

import shutil
import subprocess
from contextlib import ExitStack

import pytest
import spool_format as spool
from centre import MPI, NEW, OLD, STAMP, job
from harness import NOBODY, REPORTS, as_user, query, succeed, wait_until
from programs import HELLO
from services import OwnServer, collector, processes

pytestmark = [pytest.mark.uses_libc, pytest.mark.needs_root]


def test_collectors_share_two_connections_of_pgbouncer(site):
    options = dict(word.split("=") for word in site.login("pooled", "census_collector").split())
    target = " ".join(f"{name}={options[name]}" for name in ("host", "dbname", "user"))
    settings = f"""[databases]\ncensus = {target}\n[pgbouncer]\nunix_socket_dir = {site.dir}
auth_type = any\npool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1
server_reset_query_always = 1\n"""
    program = shutil.which("pgbouncer", path=site.plain_env["PATH"])
    bouncer = subprocess.Popen([program, "-q", site.write("ini", settings)], **as_user(NOBODY))
    try:
        wait_until((site.dir / ".s.PGSQL.6432").exists)
        collectors = []
        for node in range(12):
            folder = site.root / f"node{node}"
            folder.mkdir()
            time = spool.NOON + node % 3 * 40 * 86400 * spool.SECOND
            records = [spool.start(key=key, time=time) for key in range(200)]
            (folder / "0-0.records").write_bytes(b"".join(records))
            env = {
                "LIBCENSUS_SPOOL": str(folder),
                "LIBCENSUS_DB": f"host={site.dir} port=6432 dbname=census",
            }
            collectors.append(collector(site, "--once", env=env))
        assert [process.communicate()[1] for process in collectors] == [""] * 12
    finally:
        bouncer.terminate()
        bouncer.wait()
    assert (processes(site), len(site.runs())) == (2400, 600)


def load_twice(site, cluster, address):
    """Into a cluster's own server, and into the one that has everything."""
    site.configure(f"cluster = {cluster}")
    succeed(site.plain(["cp", "-a", site.spool, site.root / cluster]))
    env = {"LIBCENSUS_DB": address, "LIBCENSUS_SPOOL": str(site.root / cluster)}
    succeed(site.libcensus("collect", "--once", env=env))
    site.collect()


def fill_clusters(site, head, beta, gamma):
    solver, modules = "/home/7001/solver", spool.variables(LOADEDMODULES="fftw/3.3.10:idle/1")
    program = site.compile("static", HELLO, "-g", "-static", tracked=True)
    spool.append(site, spool.link(STAMP, OLD + ".a"), spool.start(solver, stamp=STAMP), uid=7001)
    load_twice(site, "alpha", head.address)
    for cluster, server, uid in [("beta", beta, 7001), ("gamma", gamma, 7002)]:
        succeed(site.tracked([program], {"SLURM_JOB_ID": "1"}, **as_user(uid)))
        ranks = [
            spool.start(solver, job(1, "chem", rank), modules, libraries, stamp=STAMP, key=rank)
            for rank, libraries in enumerate(spool.objects(MPI, f + ".so") for f in (OLD, NEW))
        ]
        spool.append(site, *ranks, spool.dlopen("/opt/libcudart.so.12"), b"junk", uid=uid)
        spool.append(site, spool.watched(uid, 3600, cores=2))
        spool.append(site, spool.detail(MPI, "MPI_Send", uid), uid=uid)
        load_twice(site, cluster, server.address)
    site.install("software/idle/1/lib", "idle")
    for address in (site.address, gamma.address):
        site.catalog("scan", "software", env={"LIBCENSUS_DB": address})
    for address in (site.address, head.address):
        site.catalog("flag", "fftw", env={"LIBCENSUS_DB": address})


def test_three_servers_answer_as_one(site):
    with ExitStack() as stack:
        head, beta, gamma = (stack.enter_context(OwnServer(site, f"s{n}")) for n in range(3))
        fill_clusters(site, head, beta, gamma)
        on_head = {"env": {"LIBCENSUS_DB": head.address}}
        query(head.address, "CREATE VIEW mine AS SELECT * FROM census.runs")

        def add_shard(name, address):
            return site.libcensus("db", "add-shard", name, address, **on_head)

        succeed(add_shard("beta", beta.address))
        assert "count twice" in add_shard("again", beta.address).stderr
        assert "count twice" in add_shard("itself", head.address).stderr
        assert "No such file" in add_shard("away", f"host={site.root}").stderr
        assert "beta, gamma" in succeed(add_shard("gamma", gamma.address))
        succeed(site.libcensus("db", "migrate", **on_head))

        for report in REPORTS + ["job 1", "packages --cluster beta", "users --user 7002"]:
            assert site.report(report, **on_head) == site.report(report) != [], report
        for view in ("run_libraries", "run_functions", "run_points", "link_functions", "packages"):
            rows = f"SELECT v::text AS row FROM census.{view} AS v"
            assert sorted(query(head.address, rows)) == sorted(site.query(rows)), view
        linked = """SELECT DISTINCT runs.cluster AS ran, links.cluster AS linked
                    FROM mine AS runs JOIN census.links USING (link_id) ORDER BY 1"""
        assert query(head.address, linked) == [(c, "alpha") for c in ("alpha", "beta", "gamma")]

        query(head.address, 'CREATE ROLE "7002" LOGIN IN ROLE census_user')
        as_7002 = head.address + " user=7002"
        assert query(as_7002, "SELECT DISTINCT username FROM census.runs") == [("7002",)]
        with pytest.raises(Exception, match="permission denied"):
            query(as_7002, "SELECT * FROM census_shard_beta.run")
        plan = query(as_7002, "EXPLAIN VERBOSE SELECT * FROM census.runs WHERE job_id = '1'")
        remote = [line for (line,) in plan if "FROM census_private.run " in line + " "]
        assert len(remote) == 2 and all("job_id = '1'" in s and "username = $" in s for s in remote)

        succeed(site.libcensus("db", "remove-shard", "gamma", **on_head))
        assert query(as_7002, "SELECT * FROM census.runs") == []
