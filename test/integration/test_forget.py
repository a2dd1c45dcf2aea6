"""db forget changes what is one person's, though software and others' files have the same name."""

import json
import os
from fnmatch import fnmatchcase

import pytest
import spool_format as spool
from harness import as_user, succeed

pytestmark = [pytest.mark.of_the_command, pytest.mark.needs_root]

JULIA, BOB = 7001, 7002
NAMES = f"""#include <pwd.h>
struct passwd *getpwuid(uid_t uid) {{
    static struct passwd entry;
    entry.pw_name = uid == {JULIA} ? "julia" : uid == {BOB} ? "bob" : "root";
    return &entry;
}}"""
SITES = "/sw/julia/1.10.2"
PATTERNS = "/sw/{package}/{version}\n/gpfs/stack/{package}/{version}"


@pytest.fixture
def site(site):
    """Whose collector knows the two users by name."""
    site.library("names", NAMES)
    site.plain_env["LD_PRELOAD"] = str(site.dir / "libnames.so")
    site.plain_env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    site.catalog("patterns", site.write("patterns", PATTERNS))
    spool.append(site, spool.start("/usr/bin/lister", key=99), uid=JULIA)
    return site


def arguments(line):
    return b"".join(spool.field(spool.ARGUMENT, word) for word in line.split())


def forget(site, *options):
    return succeed(site.with_database("db", "forget", "julia", *options))


def dump(site):
    text = succeed(site.plain(["pg_dump", "--data-only", site.address]))
    return "\n".join(line for line in text.splitlines() if "restrict " not in line)


def bobs_view(site):
    reports = ("packages", "libraries", "executables", "modules", "accounts", "flagged", "binaries")
    runs = site.query("SELECT * FROM census.runs WHERE username = 'bob' ORDER BY run_id")
    installations = site.query("SELECT * FROM census.installations ORDER BY installation_id")
    return runs, installations, [site.report(f"{name} --user bob") for name in reports]


def test_software_and_others_work_of_the_same_name_stay_as_they_are(site):
    job = spool.variables(SLURM_JOB_ID=7, SLURM_JOB_ACCOUNT="julia", LOADEDMODULES="julia/1.10.2")
    places = [SITES, "/opt/julia", "/gpfs/stack/julia/1.9", "/usr/share/julia", "/home/bob/julia"]
    places += ["/scratch/bob/julia", "/home/bob/work/julia", "/data/julia", "/home/julian"]
    places += ["/u/sw/julia/1.10.2", "/home/sw/julia/1.10.2"]
    line = "julia sim.jl spack load julia@1.10.2 julia@master anna.julia@example.org ./julia/x"
    line += " ../work/julia/x $HOME/tmp/julia/x ${HOME}/tmp/julia https://example.org/users/julia/x"
    for key, place in enumerate(places):
        fields = job, spool.objects(f"{place}/lib/libjulia.so.1"), arguments(f"{line} {place}/x")
        spool.append(site, spool.start(f"{place}/bin/julia", *fields, key=key), uid=BOB)
    in_sites_folder = spool.field(spool.DIRECTORY, "/gpfs/stack/julia/1.9")
    spool.append(
        site,
        spool.start(f"{SITES}/bin/julia", job, in_sites_folder),
        spool.start("/sw/rare/1/bin/tool", key=2),
        spool.start("/home/bob/only-she-ran-it", key=3),
        spool.start("/projects/shared/bin/only-she-ran-it-so-far", key=4),
        uid=JULIA,
    )
    site.collect()
    site.catalog("flag", "--soname", "libjulia.so.1")
    before = bobs_view(site), site.report("executables"), site.report("modules")
    assert "/home/bob/julia" in forget(site, "--yes").split("Not taken for theirs")[1]
    assert (bobs_view(site), site.report("executables"), site.report("modules")) == before
    assert site.query("SELECT 1 FROM census.runs WHERE username = 'julia'") == []


@pytest.mark.parametrize(
    "text, left",
    [
        ("/home/julia", "/home/P/H"),
        ("-I/home/julia/secret/include:/usr/include", "-I/home/P/H:/usr/include"),
        ("--in=/pscratch/sd/j/julia/secret,/sw/julia", "--in=/home/P/H,/sw/julia"),
        ("file:///home1/01234/julia/secret", "file:/home/P/H"),
        ("julia@example.org", "P@example.org"),
        ("--mail-user=julia+jobs@example.org", "--mail-user=P+jobs@example.org"),
        ("julia@10.1.2.3:/scratch/julia/secret", "P@10.1.2.3:/home/P/H"),
        ("--from=~julia/secret", "--from=~P"),
        ("~julia,~julian", "~P,~julian"),
        ("/home//julia/secret", "/home/P/H"),
        ("Julia@example.org", "P@example.org"),
        ("-isystem/users/ju/julia/secret,x/users/ju/julia", "-isystem/home/P/H,x/users/ju/julia"),
    ],
)
def test_their_paths_and_addresses_are_replaced_in_others_text(site, text, left):
    environment = spool.field(spool.VARIABLE, f"INPUT={text}")
    spool.append(site, spool.start("/apps/program", arguments(text), environment), uid=BOB)
    site.collect()
    pseudonym = forget(site, "--yes").split()[-1].rstrip(".")
    (run,) = site.runs()
    expected = left.replace("P", pseudonym).replace("H", "*")
    assert fnmatchcase(run.variables["INPUT"], expected)
    assert fnmatchcase(run.command.strip("'"), expected)
    assert "secret" not in dump(site).replace("is_sample, secret", "")


def test_others_runs_of_their_software_count_as_before(site):
    library = "/home/julia/secret/software/fftw/3.3.8/lib/libfftw3.so.3"
    libraries = spool.objects(library, "/home/julia/secret/libssl.so.1", "/home/julia/libhidden.so")
    for key, script in enumerate(["/home/julia/secret/a.py", "/home/julia/secret/b.py"]):
        fields = libraries, spool.field(spool.SCRIPT, script)
        spool.append(site, spool.start("/usr/bin/python9", *fields, key=key), uid=BOB)
    site.collect()
    site.catalog("flag", "--soname", "libssl.so.1")

    def counted():
        flagged = site.report("flagged", "username launches")
        return site.report("packages"), flagged, site.report("executables --user bob", "launches")

    before = counted()
    forget(site, "--yes")
    assert counted() == before and len(before[1]) == 2
    site.catalog("patterns", site.write("patterns", "/home/*/{package}"))
    assert counted() == before
    assert "julia" not in dump(site) and "libhidden" not in dump(site)


def test_what_staff_have_installed_stays_the_sites(site):
    tool = site.write("stack/julia/1/conda-meta/julia-1-0.json", "")
    tool.write_text(json.dumps({"name": "julia", "version": "1", "files": ["bin/julia"]}))
    program = site.write("stack/julia/1/bin/julia", "#!/bin/sh\n", 0o755)
    for path in (tool, program):
        os.chown(path, JULIA, -1)
    site.query(f"INSERT INTO census_private.staff VALUES ('julia', {JULIA})")
    site.catalog("scan", "stack")
    site.collect()
    before = site.query("TABLE census.installations"), site.report("executables --exclude-staff")
    assert [row.origin for row in before[0] if row.package == "julia"] == ["site"]
    forget(site, "--yes")
    after = site.query("TABLE census.installations"), site.report("executables --exclude-staff")
    assert (sorted(after[0]), after[1]) == (sorted(before[0]), before[1])
    assert f"\t{JULIA}\t" not in dump(site)


def test_a_site_module_in_their_home_stays_and_the_plan_says_so(site):
    site.catalog("patterns", site.write("patterns", "/home/julia/public/{package}/{version}"))
    program = "/home/julia/public/tool/1/bin/tool"
    spool.append(site, spool.start(program, arguments(f"{program} /home/julia/secret")), uid=BOB)
    site.collect()
    assert "installation /home/julia/public/tool/1 stays" in forget(site, "--yes")
    (run,) = site.runs("tool")
    assert run.executable == program and run.command.startswith(f"{program} /home/forgotten-")


def test_the_plan_counts_and_shows_each_change_and_makes_none(site):
    spool.append(site, spool.start("/home/julia/solver"), b"junk", uid=JULIA)
    spool.append(
        site, spool.dlopen("/apps/orphan.so", key=5), spool.detail("/l", "f", 1, key=5), uid=JULIA
    )
    others = spool.start("/apps/program", arguments("cat /home/julia/\x1b[2Jdata"))
    spool.append(site, others, b"junk of /home/julia/ in bob's file", uid=BOB)
    site.collect()
    before = dump(site)
    plan = forget(site)
    assert dump(site) == before and "\x1b" not in plan
    for lines in [
        "Their own directories:\n  /home/julia\n",
        "2 runs: deleted\n      2023-11-15 /home/julia/solver\n",
        "1 records set aside: deleted\n",
        "1 files of theirs: path hidden, package kept\n      /home/julia/solver  ->  /home/",
        "1 parts of runs whose start has not arrived: deleted\n",
        "1 runs of others: their paths and addresses replaced\n      cat '/home/julia/",
        "2 sums in reports: kept under the pseudonym\n      julia  ->  forgotten-",
        "1 records of others that are set aside hold a path of theirs, and stay",
    ]:
        assert lines in plan
    forget(site, "--yes")
    assert [row.uid for row in site.query("TABLE census.set_aside")] == [BOB]
    for table in ("early_time", "run_dlopen", "run_function", "run_point", "forgetting"):
        assert site.query(f"TABLE census_private.{table}") == []


def test_the_operator_can_name_their_directories(site):
    paths = "/home/julia/a /projects/p17/b"
    spool.append(site, spool.start("/apps/program", arguments(paths)), uid=BOB)
    site.collect()
    for directory in (SITES, "/home", "relative"):
        refused = site.with_database("db", "forget", "julia", "--directories", directory)
        assert refused.status == 1 and directory in refused.stderr
    forget(site, "--directories", "/projects/p17/:/projects/p18", "--yes")
    assert site.runs()[0].command.startswith("/home/julia/a /home/forgotten-")


def test_functions_that_another_users_link_has_too_keep_their_callers(site):
    site.write("main.c", "int puts(); int main(void) { puts(0); }")
    for uid in (JULIA, BOB):
        succeed(site.tracked(f"gcc main.c -o {uid}", **as_user(uid)))
    site.collect()
    forget(site, "--yes")
    assert {row.caller for row in site.query("TABLE census.link_functions")} == {"main"}


def test_times_that_an_earlier_release_kept_for_nobody_go(site):
    site.collect()
    orphan = "INSERT INTO census_private.early_time VALUES (md5('')::uuid, current_date - 8, 1, 1)"
    for action in ("forget julia", "prune"):
        site.query(orphan)
        succeed(site.with_database("db", *action.split(), "--yes"))
        assert site.query("TABLE census_private.early_time") == []
