"""Debian's Slurm on one node, in namespaces of its own, so that it reaches nothing else."""

import shutil
from collections import namedtuple
from datetime import datetime
from pathlib import Path

from harness import succeed

USERS = {"alice": 7001, "bob": 7002, "libcensus": 7003, "carol": 7004}

SETTINGS = """ClusterName=alpha
SlurmctldHost=node(127.0.0.2)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
JobCompType=jobcomp/filetxt
JobCompLoc={state}/jobs
StateSaveLocation={state}
SlurmdSpoolDir={state}/%n
SlurmctldPidFile={state}/slurmctld.pid
SlurmdPidFile={state}/slurmd.%n.pid
SlurmctldLogFile={state}/slurmctld.log
SlurmdLogFile={state}/slurmd.%n.log
MailProg=/bin/true
NodeName=node NodeAddr=127.0.0.2 CPUs=8
PartitionName=batch Nodes=node Default=YES State=UP
"""

# A partition of two more nodes, each of which sees only its own processes.
PAIR = """NodeName=left NodeHostname=left NodeAddr=127.0.0.2 Port=7001 CPUs=4
NodeName=right NodeHostname=right NodeAddr=127.0.0.2 Port=7002 CPUs=4
PartitionName=pair Nodes=left,right State=UP
"""
START_PAIR = """for name in left right; do
    unshare --pid --fork --mount-proc slurmd -D -N $name >/dev/null 2>&1 &
done
until [ "$(sinfo -h -p pair -o %t)" = idle ]; do sleep 0.1; done
"""

# Name look-ups fail on a machine with no address but 127.0.0.1. The end of this shell, which has
# pid 1, ends all that it has started.
BOOT = """set -e
hostname node
ip link set lo up
ip address add 127.0.0.2/8 dev lo
mount -t overlay -o lowerdir=$1/etc:/etc none /etc
[ -z "$2" ] || { mount -t tmpfs none /opt; mkdir /opt/libcensus
    ln -s "$2" /opt/libcensus/current; }
slurmctld
slurmd
until [ "$(sinfo -h -p batch -o %t)" = idle ]; do sleep 0.1; done
as() { user=$1; shift; setpriv --reuid "$user" --regid "$user" --clear-groups "$@"; }
"""

WAIT_FOR_JOBS = 'while [ -n "$(squeue -h -t pending,running,completing)" ]; do sleep 0.1; done\n'

Job = namedtuple("Job", "id user state seconds cpus name")


def read_job(line):
    fields = dict(word.split("=", 1) for word in line.split() if "=" in word)
    start, end = (datetime.fromisoformat(fields[name]) for name in ("StartTime", "EndTime"))
    user = fields["UserId"].partition("(")[0]
    seconds = (end - start).total_seconds()
    return Job(
        fields["JobId"], user, fields["JobState"], seconds, int(fields["ProcCnt"]), fields["Name"]
    )


def write_accounts(site):
    """Returns a directory with the machine's passwd and group, and the users added."""
    accounts = {
        "passwd": "".join(f"{name}:x:{uid}:{uid}::/tmp:/bin/sh\n" for name, uid in USERS.items()),
        "group": "".join(f"{name}:x:{uid}:\n" for name, uid in USERS.items()),
    }
    for name, lines in accounts.items():
        site.write(f"slurm/etc/{name}", Path("/etc", name).read_text() + lines)
    return site.dir / "slurm/etc"


def run_cluster(site, script, settings="", keeps_opt=False):
    """Run a script as root of a node that is set up as docs/deploy.md says. Returns the jobs."""
    state = site.dir / "slurm"
    shutil.rmtree(state, ignore_errors=True)
    write_accounts(site)
    site.write("slurm/etc/hosts", "127.0.0.1 localhost\n127.0.0.2 node\n")
    site.write("slurm/etc/slurm/slurm.conf", SETTINGS.format(state=state) + settings)
    database = site.login("node", "census_collector")
    site.write("slurm/etc/libcensus.conf", f"spool = {site.spool}\ndatabase = {database}\n")
    keeper = USERS["libcensus"]
    succeed(site.plain(f"chown {keeper} . && chgrp -R {keeper} .", cwd=site.spool))

    unshare = "unshare --net --mount --uts --ipc --pid --fork --kill-child --mount-proc"
    unset = "env -u LIBCENSUS_SPOOL -u LIBCENSUS_CONFIG"
    words = [*unshare.split(), *unset.split(), "sh", "-c", BOOT + script, "sh", state]
    succeed(site.plain([*words, "" if keeps_opt else site.prefix], timeout=600))
    return {job.id: job for job in map(read_job, (state / "jobs").read_text().splitlines())}
