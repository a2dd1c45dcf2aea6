"""The configuration decides, at run time, what is kept of runs, static programs and links."""

import grp
import os
import pwd
import socket

import pytest
from harness import JOB, NOBODY, as_user, succeed
from programs import HELLO, seccomp_filter

pytestmark = pytest.mark.uses_libc

IN_JOB = JOB | {"SLURM_JOB_ACCOUNT": "chem1", "SLURM_JOB_PARTITION": "debug"}
ALL = {"dynamic", "static", "link"}


@pytest.fixture
def site(site):
    site.compile("app-dynamic", HELLO)
    site.compile("app-static", HELLO, "-static", tracked=True)
    site.compile("main.o", HELLO, "-c")
    site.empty_spool()
    return site


def kept(site, env=None, **options):
    """Which of a dynamic run, a static run and a link reach the database."""
    line = "./app-dynamic && ./app-static && rm -f app-linked && gcc main.o -o app-linked"
    site.same(line, env, **options)
    site.query("TRUNCATE census_private.run_row, census_private.link")
    site.collect()
    found = {kind for kind in ("dynamic", "static") if site.runs("app-" + kind)}
    is_linked = bool(site.query("SELECT 1 FROM census.links"))
    assert is_linked == site.stamp("app-linked")["has_provenance"]
    return found | ({"link"} if is_linked else set())


@pytest.mark.parametrize(
    "matching, other",
    [
        ("executable = {dir}/app-*", "executable = /opt/*"),
        ("executable = x, app-*", "executable = app"),
        ("user = {user}", "user = {user}x"),
        ("user = {uid}", "user = 54321"),
        ("group = {group}", "group = no-such-group"),
        ("group = {gid}", "group = 54321"),
        ("host = {host}", "host = other*"),
        ("account = chem*", "account = bio*"),
        ("queue = debug", "queue = debug\naccount = bio"),
        ("in_job = yes", "in_job = no"),
    ],
)
def test_a_rule_applies_to_runs_and_links_from_the_next_process_on(site, matching, other):
    facts = {
        "dir": site.dir,
        "uid": os.geteuid(),
        "gid": os.getegid(),
        "user": pwd.getpwuid(os.geteuid()).pw_name,
        "group": grp.getgrgid(os.getegid()).gr_name,
        "host": socket.gethostname(),
    }
    site.configure(f"[rule]\n{matching}\nlevel = off".format(**facts))
    assert kept(site, IN_JOB) == set()
    site.configure(f"[rule]\n{other}\nlevel = off".format(**facts))
    assert kept(site, IN_JOB) == ALL


def test_rules_go_by_real_paths_however_a_file_is_named(site):
    site.write("secret/job.sh", "#!/bin/sh\n", 0o755)
    (site.dir / "alias").symlink_to("secret")
    site.configure(f"[rule]\nexecutable = {site.dir}/secret/*\nlevel = off")
    for command in ["./secret/job.sh", "alias/job.sh", "bash -e ../work/alias/job.sh"]:
        site.same(command.split())
    assert site.records() == []
    site.same("gcc main.o -o alias/new")
    assert site.records("link") == []


def test_rules_are_ordered(site):
    site.configure(
        "level = off\n[rule]\nexecutable = *-static\nlevel = libraries\n[rule]\nlevel = off"
    )
    assert kept(site) == {"static"}


@pytest.mark.needs_root
def test_supplementary_groups_and_users_that_only_a_directory_knows(site):
    site.configure("[rule]\ngroup = users\nlevel = off\n[rule]\nuser = ada\nlevel = off")
    users = grp.getgrnam("users").gr_gid
    succeed(site.tracked(["./app-dynamic"], **as_user(NOBODY, [*range(3000, 3500), users])))
    succeed(site.tracked(["./app-dynamic"], {"LOGNAME": "ada"}, **as_user(54321)))
    assert site.records() == []
    succeed(site.tracked(["./app-dynamic"], {"LOGNAME": "ada"}, **as_user(NOBODY)))
    assert site.start("app-dynamic")["uid"] == NOBODY


@pytest.mark.needs_root
def test_a_long_group_file(site):
    members = ",".join(f"member{i}" for i in range(2000))
    lines = [f"big{i}:x:{4000 + i}:{members[: 97 * i]}" for i in range(100)]
    site.write("group", "\n".join(lines))
    command = "mount --bind group /etc/group && exec setpriv --groups 4050,4099 ./app-dynamic"
    for group, is_kept in [("big99", False), ("big50", False), ("big51", True)]:
        site.configure(f"[rule]\ngroup = {group}\nlevel = off")
        succeed(site.tracked(["unshare", "--mount", "sh", "-c", command]))
        assert bool(site.starts("app-dynamic")) == is_kept


def test_tracking_off(site):
    site.configure("tracking = off\n[rule]\nlevel = exit")
    assert kept(site) == set()


def test_opting_out_works_only_where_the_site_allows_it(site):
    assert kept(site, {"LIBCENSUS_OPT_OUT": "1"}) == ALL
    site.configure("opt_out = yes")
    assert kept(site, {"LIBCENSUS_OPT_OUT": "1"}) == set()
    assert kept(site, {"LIBCENSUS_OPT_OUT": "0"}) == ALL


def test_the_spool_and_database_of_the_file(site):
    other = site.root / "other spool"
    site.configure(f"spool = {other}\ndatabase = {site.address}")
    del site.plain_env["LIBCENSUS_SPOOL"]
    succeed(site.libcensus("spool", "create"))
    site.env = site.environment_of(site.prefix)
    site.same("./app-dynamic && ./app-static")
    succeed(site.libcensus("collect", "--once"))
    assert site.runs("app-dynamic") and site.runs("app-static")
    assert list(site.spool.iterdir()) == []


@pytest.mark.parametrize(
    "config, env, command",
    [
        ("", {}, None),
        ("", JOB, "./app-dynamic -n 4 --token '[redacted]'"),
        ("arguments = none", JOB, None),
        ("arguments = redacted", {}, "./app-dynamic -n 4 --token '[redacted]'"),
        ("[rule]\nexecutable = app-*\narguments = whole", {}, "./app-dynamic -n 4 --token s3"),
    ],
)
def test_how_arguments_are_kept(site, config, env, command):
    site.configure(config)
    site.same(["./app-dynamic", "-n", "4", "--token", "s3"], env)
    site.collect()
    assert [run.command for run in site.runs("app-dynamic")] == [command]


def test_only_allowed_variables_are_kept_and_redacted(site):
    site.configure("environment = OMP_*, MY_TOKEN, *_URL")
    env = {
        "OMP_NUM_THREADS": "4",
        "OMP_X": "",
        "MY_TOKEN": "s3",
        "DB_URL": "x://me:s3@h",
        "OTHER": "s3",
    }
    assert kept(site, env) == ALL
    expected = {
        "OMP_NUM_THREADS": "4",
        "OMP_X": "",
        "MY_TOKEN": "[redacted]",
        "DB_URL": "x://me:[redacted]@h",
    }
    assert site.runs("app-dynamic")[0].variables == expected
    assert site.query("SELECT variables FROM census.links")[0].variables == expected


def test_level_exit_adds_status_cpu_time_and_peak_memory(site):
    site.configure("level = exit")
    site.program(
        """#include <time.h>
        static void last(void) { puts("last"); }
        int main(int argc, char **argv) {
            atexit(last);
            if (fork() == 0) exit(99);
            wait(NULL);
            memset(malloc(64 << 20), 1, 64 << 20);
            while (clock() < CLOCKS_PER_SEC / 10) continue;
            if (argc == 1) raise(SIGKILL);
            return atoi(argv[1]);
        }""",
        "-fno-builtin",
    )
    site.same(["./program", "0"])
    site.collect()
    site.same(["./program", "259"], status=3)
    site.same(["./program"], status=-9)
    site.collect()
    (run,) = site.runs()
    assert (run.processes, run.exits, run.failures, run.exit_status) == (3, 2, 1, 3)
    assert 0.15 < run.cpu_seconds <= run.seconds * 1.05
    assert 64 << 20 <= run.peak_memory < 80 << 20


def test_level_exit_spares_a_program_that_can_still_read_files(site):
    site.configure("level = exit")
    allowed = seccomp_filter("openat", "read", "close", "mmap", "munmap", "exit_group")
    site.same([site.program(allowed + "int main(void) { confine(); return 4; }")], status=4)
    assert site.start() and site.records("exit") == []


def test_the_default_level_writes_nothing_at_exit(site):
    site.same(["./app-dynamic"])
    site.collect()
    (run,) = site.runs("app-dynamic")
    assert (run.exits, run.exit_status, run.seconds) == (None, None, None)
