"""Checks applications, removals, tickets and advisories against what the week is known to hold."""

import json
import os
from pathlib import Path

from checks import judged
from harness import succeed

RULES = """[Mesher]
package = mesher
library = libmesher
[Harbour]
package = harbour
[Waves]
package = waves
[Aligner]
package = aligner
"""
APPLICATIONS = {
    "GROMACS": "gromacs",
    "LAMMPS": "lammps",
    "NumPy": "numpy",
    "Mesher": "on-the-node static uneven",
    "Harbour": "spack easybuild hardlink-view copy-view spack-environment",
    "Waves": "r",
    "Aligner": "java",
}

# For each removal, the user, name and remedy of what is at home.
REMOVALS = {
    "hdf5/1.12.2": {("alice", "writer", "relink"), ("carol", "never-run", "relink")},
    "mesher/4.0": {("bob", "grid", "switch"), ("bob", "frozen", "none")},
}


def check_applications(site, jobs):
    site.catalog("applications", site.write("rules", RULES))
    claims = {}
    for job in jobs.values():
        expected = {name for name, names in APPLICATIONS.items() if job.name in names.split()}
        found = {name for (name,) in site.report(f"applications --job {job.id}", "application")}
        claims[f"{job.name} ran {found}"] = found - {"not recognised"} == expected
    shares = [share for (share,) in site.report("applications", "percent_of_core_hours")]
    claims[f"the shares are {shares}"] = abs(sum(shares) - 100) < 0.1
    return judged(claims)


def check_impact(site):
    claims = {}
    for package, expected in REMOVALS.items():
        rows = site.report(f"impact --package {package}", "kind name username remedy")
        at_home = {
            (user, os.path.basename(name), remedy)
            for _, name, user, remedy in rows
            if name.startswith("/srv/home/")
        }
        claims[f"without {package}: {at_home}"] = at_home == expected
        modules = {name for kind, name, *_ in rows if kind == "module"}
        if package == "hdf5/1.12.2":
            claims[f"{modules} need {package}"] = modules == {"viewer/1.0"}
        mails = site.dir / f"mails-{package.replace('/', '-')}"
        succeed(site.with_database("notices", mails, "--package", package, "--exclude-staff"))
        users = {user for user, _, remedy in expected if remedy != "none"}
        found = {mail.stem for mail in mails.iterdir()} & {"alice", "bob", "carol"}
        claims[f"{found} are told of {package}"] = found == users
    return judged(claims)


def check_jobs(site, jobs):
    def output_of(*arguments):
        return json.loads(succeed(site.with_database(*arguments)))

    ids = {job.name: job.id for job in jobs.values()}
    rows = output_of("diff", ids["old-hdf5"], ids["new-hdf5"], "--format=json")
    packages = [tuple(row.values())[1:] for row in rows if row["kind"] == "package"]
    earlier = site.with_database("diff", ids["rpath"]).stderr
    parts = output_of("sbom", "--job", ids["static"])["components"]
    mains = dict(site.report("jobs", "job_id executable"))
    return judged(
        {
            f"the first package to differ is {packages[0]}": packages[0]
            == ("hdf5", "1.12.2", "1.14.3"),
            earlier: f"job {ids['old-hdf5']}," in earlier,
            "the bill has the archive": any(
                part.get("purl") == "pkg:generic/mesher@4.0" and "hashes" in part for part in parts
            ),
            "the main program is neither the shell nor tee": mains[ids["pipeline"]].endswith(
                "/omp"
            ),
            "nor a launcher": mains[ids["mpich"]].endswith("/ring"),
        }
    )


def check_advisory(site):
    events = [{"introduced": "0"}, {"fixed": "1.14"}]
    package = {"ecosystem": "ConanCenter", "name": "hdf5"}
    affected = {"package": package, "ranges": [{"type": "ECOSYSTEM", "events": events}]}
    site.catalog(
        "advisories", site.write("osv.json", json.dumps({"id": "T-1", "affected": [affected]}))
    )
    rows = site.report("flagged --flag T-1", "username executable")
    at_home = {
        (user, os.path.basename(path)) for user, path in rows if path.startswith("/srv/home/")
    }
    return judged(
        {f"{at_home} are exposed": at_home == {("alice", "writer"), ("carol", "never-run")}}
    )


def check_inferred(site):
    """Of what is flagged, only zlib is inside any binary without a stamp."""
    rows = [row for row in site.report("flagged") if row["evidence"] == "inferred"]
    return judged(
        {
            f"{row['relink']} holds {row['library']}": f"flate {row['version']} ".encode()
            in Path(row["relink"]).read_bytes()
            for row in rows
        }
    )
