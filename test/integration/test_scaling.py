"""Past one server: PgBouncer, and shards."""

import json
import shutil
import subprocess
from contextlib import ExitStack

import pytest
import spool_format as spool
from centre import MPI, NEW, OLD, STAMP, job
from harness import NOBODY, REPORTS, as_user, query, succeed, wait_until
from programs import HELLO
from services import OwnServer, collector, processes

pytestmark = [pytest.mark.of_the_command, pytest.mark.needs_root]


@pytest.mark.needs_packages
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
    modules += spool.variables(LIBCENSUS_IMAGE="/images/solver.sif")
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
        spool.append(site, spool.watched(uid, 3600, cores=2), spool.samples(uid, MPI, 3600))
        spool.append(
            site, spool.detail(MPI, "MPI_Send", uid), spool.crash(MPI, "MPI_Send"), uid=uid
        )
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
        for viewer, sent in [("", "job_id = '1'"), ("7002", "username = '7002'")]:
            body = "census_body.runs" if viewer else "census.runs"  # as confined_rows reads it
            explain = f"EXPLAIN VERBOSE SELECT * FROM {body} WHERE job_id = '1'"
            plan = query(head.address, f"SET census.viewer = '{viewer}'; {explain}")
            remote = [line for (line,) in plan if "FROM census_private.run " in line + " "]
            assert len(remote) == 2 and all(sent in line for line in remote)

        succeed(site.libcensus("db", "remove-shard", "gamma", **on_head))
        assert query(as_7002, "SELECT * FROM census.runs") == []


@pytest.fixture
def servers(site):
    """A head and two shards, whose commands go to the head."""
    with ExitStack() as stack:
        head, beta, gamma = (stack.enter_context(OwnServer(site, f"s{n}")) for n in range(3))
        fill_clusters(site, head, beta, gamma)
        site.plain_env["LIBCENSUS_DB"] = head.address
        succeed(site.libcensus("db", "add-shard", "beta", beta.address))
        succeed(site.libcensus("db", "add-shard", "gamma", gamma.address))
        yield head, beta, gamma


def test_one_command_at_the_head_reaches_each_shard_or_names_it(site, servers):
    gamma = servers[2]

    def counts(rows):
        return [len(query(server.address, f"SELECT 1 FROM {rows}")) for server in servers]

    def finishes_when_run_again(line):
        succeed(site.libcensus("db", "stop", env=gamma.env))
        status, _, message = site.libcensus(*line.split())
        assert status == 1 and "shard gamma was missed" in message and "beta" not in message
        gamma.start()
        succeed(site.libcensus(*line.split()))

    finishes_when_run_again("catalog flag OpenMPI/<5 --faulty")
    assert counts("census.flags WHERE name = 'OpenMPI'") == [1, 1, 1]
    finishes_when_run_again("catalog unflag 2")
    assert counts("census.flags WHERE name = 'OpenMPI'") == [0, 0, 0]
    finishes_when_run_again(f"catalog staff {site.write('staff', 'root')}")
    assert counts("census_private.staff") == [1, 1, 1]
    finishes_when_run_again(f"catalog families {site.write('families', 'Ours: MPI_Send')}")
    assert counts("census_private.function WHERE family = 'Ours'") == [0, 1, 1]
    finishes_when_run_again("db forget 7002 --yes")
    assert counts("census_private.workload WHERE username = '7002'") == [0, 0, 0]
    assert "shard beta" in succeed(site.libcensus("db", "prune", "--before", "2024"))
    assert 0 not in counts("census_private.run_row WHERE day < '2024-01-01'")[:2]
    finishes_when_run_again("db prune --before 2024 --yes")
    assert counts("census_private.run_row WHERE day < '2024-01-01'") == [0, 0, 0]


def test_a_forget_that_a_shard_breaks_off_ends_under_one_pseudonym(site, servers):
    head, beta, _ = servers
    on_head = {"env": {"LIBCENSUS_DB": head.address}}
    totals = site.report("packages", "package version launches jobs users", **on_head)
    query(
        beta.address,
        "ALTER TABLE census_private.workload ADD CONSTRAINT refuses CHECK (uid < 9999)",
    )
    assert "shard beta was missed" in site.libcensus("db", "forget", "7001", "--yes").stderr
    query(beta.address, "ALTER TABLE census_private.workload DROP CONSTRAINT refuses")
    succeed(site.libcensus("db", "forget", "7001", "--yes"))
    assert site.report("packages", "package version launches jobs users", **on_head) == totals
    for server in servers:
        dump = succeed(site.plain(["pg_dump", "--data-only", server.address]))
        assert "/7001" not in dump and "\t7001\t" not in dump and "\n7001\t" not in dump


def test_an_account_that_others_use_on_a_shard_keeps_its_name(site, servers):
    head, beta, _ = servers
    account = spool.variables(SLURM_JOB_ID=70, SLURM_JOB_ACCOUNT="7008-lab")
    for uid, server in [(7008, head), (7009, beta)]:
        spool.append(site, spool.start("/apps/a", account), uid=uid)
        succeed(site.libcensus("collect", "--once", env={"LIBCENSUS_DB": server.address}))
    succeed(site.libcensus("catalog", "accounts", site.write("csv", "account,field\n7008-lab,Art")))
    succeed(site.libcensus("db", "forget", "7008", "--yes"))
    fields = "SELECT field, users FROM census.report_accounts WHERE account = '7008-lab'"
    assert query(head.address, fields) == [("Art", 2)]


def test_export_at_the_head_holds_the_runs_and_traces_of_the_shards(site, servers, traces):
    beta = servers[1]
    query(beta.address, 'CREATE ROLE "7001" LOGIN IN ROLE census_user')
    traces.write("t")
    traces.do("add t --note mine", env={"LIBCENSUS_DB": beta.address + " user=7001"})
    data = json.loads(succeed(site.libcensus("db", "export", "7001")))
    assert {run["cluster"] for run in data["runs"]} == {"alpha", "beta"}
    assert [(row["shard"], row["trace"]["note"]) for row in data["shard_traces"]] == [
        ("beta", "mine")
    ]
    assert "shard_traces" not in succeed(site.libcensus("db", "export", "7002"))
    succeed(site.libcensus("db", "stop", env=beta.env))
    status, _, message = site.libcensus("db", "export", "7001")
    assert status == 1 and "beta" in message


def test_a_shards_address_that_leads_elsewhere_is_not_acted_on(site, servers):
    head, beta, gamma = servers
    query(head.address, f"ALTER SERVER census_shard_beta OPTIONS (SET host '{gamma.folder}')")
    assert "another database" in site.libcensus("db", "forget", "7002", "--yes").stderr
    assert query(gamma.address, "SELECT 1 FROM census.runs WHERE username = '7002'")


def test_the_head_sums_a_run_by_the_best_name_that_any_server_has(site):
    library = "/sw/fft/1/lib/libfft.so"
    with ExitStack() as stack:
        head, beta = (stack.enter_context(OwnServer(site, f"s{n}")) for n in range(2))
        for server, uid in [(head, 7001), (beta, 7002)]:
            spool.append(site, spool.start("/p", spool.objects(library)), uid=uid)
            succeed(site.libcensus("collect", "--once", env={"LIBCENSUS_DB": server.address}))
        on_head = {"env": {"LIBCENSUS_DB": head.address}}
        succeed(site.libcensus("db", "add-shard", "beta", beta.address, **on_head))
        site.write("map", '{"reverseMapT": {"/sw/fft/1/lib": "fft/1"}}')
        site.catalog("lmod", "map", **on_head)
        assert site.report("packages", "package users launches", **on_head) == [("fft", 2, 2)]
