"""Runs the week's work as its users, under a real Slurm."""

import os
import shlex
import shutil
from pathlib import Path

import spool_format as spool
import week
from harness import run, succeed
from slurm import USERS, WAIT_FOR_JOBS, run_cluster
from software import write

DAY = 86400 * spool.SECOND


def home_of(user):
    return f"/srv/home/{user}"


def make_homes(work):
    for folder in ("/srv/home", "/srv/scratch"):
        shutil.rmtree(folder, ignore_errors=True)
        os.makedirs(folder)
    os.chmod("/srv/scratch", 0o1777)
    for build in week.BUILDS:
        write(f"{home_of(build.user)}/{build.name}.c", build.source + "\n")
    for item in work:
        write(f"{home_of(item.user)}/{item.name}.sh", item.script(), 0o755)
    for user in week.ACCOUNTS:
        succeed(run(["chown", "-R", f"{USERS[user]}:{USERS[user]}", home_of(user)]))


def command_for(item, variables):
    home = home_of(item.user)
    usual = {"PATH": "/usr/bin:/bin", "HOME": home, "USER": item.user, "LANG": "C.UTF-8"}
    given = usual | {"SITE_DAY": item.day, "LMOD_IGNORE_CACHE": 1} | variables
    words = [f"{name}={value}" for name, value in given.items()]
    if item.sbatch is not None:
        words += ["sbatch", "--account", week.ACCOUNTS[item.user], "--job-name", item.name]
        words += ["--output", item.name + ".out", *item.sbatch.split()]
    return f"as {item.user} env -i -C {home} {shlex.join(words)} {home}/{item.name}.sh\n"


def run_week(site, work, variables, before="", after=""):
    """Day by day. /srv/days gets the time at which each began."""
    script = before + ": >/srv/days\n"
    for day in range(week.DAYS):
        script += "date +%s%N >>/srv/days\n"
        # An array comes last, so that all jobs have the same ids each time.
        for item in sorted(work, key=lambda item: "--array" in (item.sbatch or "")):
            script += command_for(item, variables) if item.day == day else ""
        script += WAIT_FOR_JOBS
    jobs = run_cluster(site, script + after, keeps_opt=True)
    for job in jobs.values():
        output = Path(home_of(job.user), job.name + ".out").read_text()
        assert job.state == "COMPLETED", f"job {job.name} is {job.state}:\n{output}"
    return jobs


def rehearse(site, work):
    """Without libcensus. Returns what the witness has noted."""
    source = Path(__file__).with_name("witness.c")
    succeed(run(["gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", "/srv/witness.so"]))
    write("/srv/witness", "", 0o666)
    make_homes(work)
    run_week(site, work, {"LD_AUDIT": "/srv/witness.so", "SITE_SECONDS": 0})
    return Path("/srv/witness").read_text()


def spread_over_week(site, first_noon):
    """Moves each day's records to the noon of their day."""
    starts = list(map(int, Path("/srv/days").read_text().split()))

    def moved(value):
        time = int.from_bytes(value, "little")
        day = sum(start <= time for start in starts[1:])
        return int(first_noon.timestamp()) * spool.SECOND + day * DAY + time - starts[day]

    for path in site.spool.glob("*.records"):
        records = [
            spool.record(
                kind, *(spool.field(t, moved(v) if t == spool.TIME else v) for t, v in fields)
            )
            for kind, fields in spool.split(path.read_bytes())
        ]
        with path.open("r+b") as file:
            file.write(b"".join(records))


def run_tracked(site, work, first_noon):
    """The collector times processes, and has no database until the week is over."""
    variables = {
        name: value for name, value in site.env.items() if site.plain_env.get(name) != value
    }
    variables |= {name: site.env[name] for name in ("LIBCENSUS_SPOOL", "LIBCENSUS_CONFIG")}
    variables["PATH"] = site.env["PATH"].partition(":")[0] + ":/usr/bin:/bin"
    variables["SITE_SECONDS"] = week.BUSY_SECONDS
    before = f"""as libcensus env LIBCENSUS_DB=host=/srv {site.prefix}/bin/libcensus collect &
        until [ -e {site.spool}/watcher.lock ]; do sleep 0.1; done\n"""
    make_homes(work)
    jobs = run_week(site, work, variables, before, "sleep 1; pkill -x libcensus; wait\n")
    spread_over_week(site, first_noon)
    return jobs


def jobs_failing_without(site, work, hidden):
    """Runs all jobs at once, with these directories and files hidden."""
    script = "".join(
        f"mount -t tmpfs none {path}\n"
        if os.path.isdir(path)
        else f"mount --bind /dev/null {path}\n"
        for path in hidden
    )
    jobs = [item for item in work if item.sbatch is not None]
    script += "".join(command_for(item, {"SITE_SECONDS": 0}) for item in jobs)
    done = run_cluster(site, script + WAIT_FOR_JOBS, keeps_opt=True)
    succeed(run("rm -rf /srv/scratch/*"))
    return {job.name for job in done.values() if job.state != "COMPLETED"}
