"""Each report as docs/reports.md defines it, worked out slowly from the facts, with no SQL."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone

from facts import SYSTEM, Facts, Link, Run


def grouped(items, keys_of):
    groups = defaultdict(list)
    for item in items:
        for key in set(keys_of(item)):
            groups[key].append(item)
    return groups


def sums(uses):
    hours = [use.core_hours for use in uses if use.core_hours is not None]
    return {
        "links": sum(isinstance(use, Link) for use in uses),
        "launches": sum(use.launches for use in uses),
        "processes": sum(use.processes for use in uses),
        "users": len({use.user for use in uses}),
        "core_hours": round(sum(hours), 2) if hours else None,
    }


def job_of(run):
    return run.cluster, run.user, run.job


def name_of(file):
    return "/".join(filter(None, [file.package, file.version])) or file.stem


def script_of(run):
    return run.script and re.sub(r"/job\d+/slurm_script$", "/job*/slurm_script", run.script)


def key_of(name):
    return re.sub("[_.]", "-", name.lower())


def days_between(first, last):
    first, last = date.fromisoformat(first), date.fromisoformat(last)
    return [(first + timedelta(n)).isoformat() for n in range((last - first).days + 1)]


@dataclass
class PlainReports:
    """The members after `facts` are the options of `libcensus report`."""

    facts: Facts
    until: str = ""
    since: str = ""
    cluster: str = ""
    user: str = ""
    package: str = ""
    origin: str = ""
    in_jobs: bool = False
    exclude_staff: bool = False
    exclude_system: bool = False
    exclude_runtimes: bool = False
    all_versions: bool = False
    job_id: str = ""

    def options(self):
        given = {name: value for name, value in vars(self).items() if value and name != "facts"}
        return " ".join(
            f"--{name.replace('_', '-').removesuffix('-id')}"
            + ("" if value is True else f"={value}")
            for name, value in given.items()
        )

    @property
    def last_day(self):
        return self.until or "9999"

    def has_name(self, name, version):
        wanted, _, wanted_version = self.package.partition("/")
        is_in_version = not wanted_version or f"{version}.".startswith(wanted_version + ".")
        return key_of(name) == key_of(wanted) and is_in_version

    def is_shown(self, file):
        return not (
            (self.exclude_system and file.is_system) or (self.exclude_runtimes and file.is_runtime)
        )

    def lists(self, file):
        return (
            self.is_shown(file)
            and self.origin in ("", file.origin)
            and (not self.package or any(self.has_name(*name) for name in file.names))
        )

    def is_on_cluster(self, cluster):
        return not self.cluster or cluster in self.cluster.split(",")

    def is_by(self, user, cluster):
        return (
            self.is_on_cluster(cluster)
            and (not self.user or user in self.user.split(","))
            and not (self.exclude_staff and user in ("root", *self.facts.staff))
        )

    def is_of_job(self, use):
        return not self.job_id or use.job == self.job_id

    def asks(self, use):
        return (
            self.is_by(use.user, use.cluster)
            and self.is_of_job(use)
            and (use.job or not self.in_jobs)
            and (not self.package or any(map(self.lists, use.files)))
        )

    def is_in_period(self, use):
        return self.since <= use.day <= self.last_day

    def is_left_out(self, use):
        """Of the lists of programs."""
        is_systems = isinstance(use, Run) and use.program.is_system
        return self.exclude_system and is_systems and (not use.script or SYSTEM.match(use.script))

    @property
    def uses(self):
        every_use = self.facts.runs + self.facts.links
        return [use for use in every_use if self.asks(use) and self.is_in_period(use)]

    @property
    def uses_by_programs(self):
        return [use for use in self.uses if not self.is_left_out(use)]

    @property
    def runs(self):
        return [use for use in self.uses_by_programs if isinstance(use, Run)]

    def summed(self, keys_of):
        """A job counts if it reaches into the period, and then for all that it used."""
        in_jobs = [
            run
            for runs in grouped(self.facts.runs, lambda run: [job_of(run)]).values()
            if max(r.day for r in runs) >= self.since and min(r.day for r in runs) <= self.last_day
            for run in runs
            if run.job and self.asks(run)
        ]
        by_key = grouped(in_jobs, keys_of)
        return {
            key: sums(uses) | {"jobs": len(set(map(job_of, by_key[key]))), "uses": uses}
            for key, uses in grouped(self.uses, keys_of).items()
        }

    def summed_programs(self, keys_of):
        def is_listed(use):
            return isinstance(use, Run) and not self.is_left_out(use)

        return self.summed(lambda use: keys_of(use) if is_listed(use) else [])

    def applications(self):
        def application_of(run):
            stems = {file.stem for file, _ in run.libraries}
            names = (name for stem, name in self.facts.applications.items() if stem in stems)
            return [(next(names, "not recognised"),)]

        return self.summed_programs(application_of)

    def packages_of(self, files):
        return {
            (file.package, None if self.all_versions else file.version)
            for file in files
            if file.package and self.lists(file)
        }

    def packages(self):
        def launches(key, uses, *linkages):
            return sum(
                use.launches
                for use in uses
                if key in self.packages_of(f for f, how in use.libraries if how in linkages)
            )

        rows = self.summed(lambda use: self.packages_of(use.files))
        for key, row in rows.items():
            row["static_launches"] = launches(key, row["uses"], "static")
            row["dynamic_launches"] = launches(key, row["uses"], "shared", "dlopen")
        return rows

    def users(self):
        return self.summed(lambda use: [(use.user, *key) for key in self.packages_of(use.files)])

    def libraries(self):
        return self.summed(
            lambda use: [
                (file.stem if self.all_versions else file.path, linkage)
                for file, linkage in use.libraries
                if self.lists(file)
            ]
        )

    def executables(self):
        rows = self.summed_programs(lambda run: [(run.program.path, script_of(run))])
        for row in rows.values():
            linkers = {run.link.user for run in row["uses"] if run.link}
            row["linked_by"] = ", ".join(sorted(linkers)) or None
        return rows

    def accounts(self):
        return self.summed_programs(lambda run: [(run.account,)] if run.job else [])

    def containers(self):
        return self.summed(lambda use: [(use.image,)] if getattr(use, "image", None) else [])

    def gpu(self):
        return self.summed_programs(
            lambda run: [(run.program.path, script_of(run), run.gpu)] if run.gpu else []
        )

    def built(self, keys_of):
        """The links, and the runs of what they made."""
        return grouped(
            self.uses_by_programs,
            lambda use: keys_of(link) if (link := getattr(use, "link", use)) else [],
        )

    def compilers(self):
        groups = self.built(
            lambda link: [(n, None if self.all_versions else v) for n, v in link.compilers]
        )
        return {key: sums(uses) for key, uses in groups.items()}

    def functions(self):
        def listed(functions):
            return [name for name, library in functions if self.lists(library)]

        linked = self.built(lambda link: listed(link.functions))
        runs = [use for use in self.uses if isinstance(use, Run)]
        bound = grouped(runs, lambda run: listed(run.calls))
        rows = {}
        for name in {*linked, *bound}:
            row = rows[name,] = sums(linked[name] + bound[name])
            row["launches"] = sum(
                max(
                    sum(u.launches for u in uses[name] if u.user == user)
                    for uses in (linked, bound)
                )
                for user in {use.user for use in linked[name] + bound[name]}
            )
            counts = [n for run in bound[name] for call, n in run.calls.items() if call[0] == name]
            row["calls"] = sum(counts) if counts else None
        return rows

    @property
    def sightings(self):
        """How each binary is known: (how, user, cluster, path, the use or the scanned file)."""
        found = [("run", run.user, run.cluster, run.program.path, run) for run in self.runs]
        links = [use for use in self.uses if isinstance(use, Link)]
        found += [("linked", link.user, link.cluster, link.output, link) for link in links]
        return found + [
            ("scanned", it.owner, it.cluster, it.file.path, it)
            for it in self.facts.scanned
            if not (self.since or self.in_jobs or (self.exclude_system and it.file.is_system))
            and not self.job_id
            and self.is_by(it.owner, it.cluster)
            and (not self.package or any(map(self.lists, {it.file, *it.libraries})))
        ]

    def binaries(self):
        return {
            key: {
                "seen_as": ", ".join(sorted({how for how, *_ in found})),
                "launches": sum(it.launches for how, *_, it in found if how == "run"),
            }
            for key, found in grouped(self.sightings, lambda s: [(s[3], s[2])]).items()
        }

    def flagged(self):
        rows = defaultdict(lambda: {"launches": 0, "is_certain": True, "relink": None, "times": []})
        sightings = self.sightings
        for number, flag in enumerate(self.facts.flags, 1):
            for how, user, cluster, path, it in sightings:
                script = script_of(it) if how == "run" else None
                for file, found_as, relink in concerns(flag, how, path, it):
                    row = rows[number, user, cluster, path, script, file.path, found_as]
                    row["launches"] += it.launches if how == "run" else 0
                    row["relink"] = row["relink"] or relink
                    row["times"] += [] if how == "scanned" else [it.time]
        for (_, _, cluster, *_), row in rows.items():
            links = (
                it for it in self.facts.links if (it.cluster, it.output) == (cluster, row["relink"])
            )
            if row["times"] and any(link.time > max(row["times"]) for link in links):
                row["relink"] = None  # that was done
        return rows

    def uses_since(self):
        return [use for use in self.facts.runs + self.facts.links if use.day >= self.since]

    def modules(self):
        def uses_it(use, module):
            return any(place.module == module for place in use.places)

        rows = {}
        known = {installation.module for installation in self.facts.installations}
        for module, loading in grouped(self.uses, lambda use: use.modules).items():
            using = sums([use for use in loading if uses_it(use, module)])
            ever = [use for use in self.uses_since() if uses_it(use, module)]
            verdict = "never used" if module in known else "not catalogued"
            if ever:
                is_loaded = any(module in use.modules for use in ever)
                verdict = "used" if is_loaded else "used without the module"
            rows[module,] = sums(loading) | {
                "verdict": verdict,
                "users_using": using["users"],
                "launches_using": using["launches"],
            }
        return rows

    def unused(self):
        observed = [run for run in self.facts.runs if self.is_in_period(run)]
        if not any(self.is_on_cluster(run.cluster) for run in observed):
            return {}
        in_use = {place for use in self.uses_since() for place in use.places}
        dependents = defaultdict(set)
        to_follow = list(in_use)
        for installation in to_follow:
            for needed in installation.needs:
                if not dependents[needed] and needed not in in_use:
                    to_follow.append(needed)
                dependents[needed].add(f"{installation.package}/{installation.version}")
        unused = [
            it
            for it in self.facts.installations
            if it not in in_use
            and self.origin in ("", it.origin)
            and (not self.package or self.has_name(it.package, it.version))
        ]
        whole = {it.prefix for it in unused if not it.is_condas}
        return {
            (it.package, it.version, it.prefix): {"needed_by": dependents[it]}
            for it in unused
            if not (it.is_condas and it.prefix in whole)
        }

    def drift(self):
        pairs = [("link", None, run.link, run) for run in self.uses if getattr(run, "link", None)]
        ranks = [
            run
            for run in self.facts.runs
            if run.job and self.is_by(run.user, run.cluster) and self.is_in_period(run)
            if self.is_of_job(run)
        ]
        steps = grouped(ranks, lambda run: [(job_of(run), run.step, run.program.path, run.script)])
        for runs in steps.values():
            first = max(runs, key=lambda run: run.launches)
            pairs += [("rank 0", run.job, first, run) for run in runs if not run.launches]
        drifted = defaultdict(list)
        for compared_with, job, other, run in pairs:
            expected, loaded = (
                {
                    file.stem: file
                    for file, how in use.libraries
                    if how == "shared" and self.lists(file)
                }
                for use in (other, run)
            )
            for stem in expected.keys() & loaded.keys():
                one, its = expected[stem], loaded[stem]
                is_same = one.version and name_of(one) == name_of(its) and compared_with == "link"
                if one.build_id != its.build_id and not is_same:
                    key = compared_with, run.cluster, run.user, job, run.program.path
                    drifted[(*key, one.path, its.path)].append(run)
        rows = {}
        for key, runs in drifted.items():
            in_jobs = sorted((run.time, run.job) for run in runs if run.job)
            latest = in_jobs[-1][1] if in_jobs else None
            rows[(*key[:3], latest, *key[4:])] = sums(runs)
        return rows

    def jobs(self):
        runs = [
            run
            for run in self.facts.runs
            if run.job and self.is_in_period(run) and self.is_by(run.user, run.cluster)
            if self.is_of_job(run) and not self.is_left_out(run)
        ]
        return {
            key: sums(runs) | {"nodes": len({run.host for run in runs})}
            for key, runs in grouped(runs, lambda run: [job_of(run)]).items()
            if any(map(self.asks, runs))
        }

    def job(self):
        runs = [run for run in self.facts.runs if run.job and self.is_in_period(run)]
        programs = grouped(
            [
                run
                for run in runs
                if self.is_by(run.user, run.cluster) and not self.is_left_out(run)
            ],
            lambda run: [(run.job, run.cluster, run.user, run.step, run.program.path, run.script)],
        )
        return {
            key: sums(runs)
            | {
                "nodes": len({run.host for run in runs}),
                "contents": {
                    name_of(f) for run in runs for f, _ in run.libraries if self.is_shown(f)
                },
            }
            for key, runs in programs.items()
            if any(map(self.asks, runs))
        }

    def coverage(self):
        rows = {}

        def note(cluster, finding, amount, out_of=None, host=None, first_day=None):
            rows[cluster, finding, host, first_day] = {"amount": amount, "out_of": out_of}

        so_far = [
            r for r in self.facts.runs if r.day <= self.until and self.is_on_cluster(r.cluster)
        ]
        for cluster, runs in grouped(so_far, lambda run: [run.cluster]).items():
            days = days_between(max(self.since, min(run.day for run in runs)), self.until)
            heard = {run.day for run in runs} & set(days)
            note(cluster, "days observed", len(heard), len(days), first_day=days[0])
            today = datetime.now(timezone.utc).date().isoformat()  # no later day is silent yet
            marks = "".join("h" if day in heard or day > today else "s" for day in days)
            for stretch in re.finditer("s+", marks):
                note(cluster, "silent days", len(stretch[0]), first_day=days[stretch.start()])
            nodes = grouped(runs, lambda run: [run.host])
            node_days = {host: {run.day for run in its} for host, its in nodes.items()}
            note(
                cluster, "nodes heard", sum(bool(d & heard) for d in node_days.values()), len(nodes)
            )
            for host, own in node_days.items():
                possible = {day for day in heard if day >= min(own)}
                if possible - own:
                    note(cluster, "silent node", len(possible - own), len(possible), host, min(own))
            if heard:
                launches = sum(run.launches for run in runs if run.day in heard)
                note(cluster, "launches with libraries missing", 0, launches)
        for cluster, runs in grouped(self.runs, lambda run: [run.cluster]).items():
            for finding, lacking in [
                ("link provenance", [run for run in runs if not run.link]),
                ("core-hours", [run for run in runs if run.core_hours is None]),
            ]:
                amounts = sums(lacking)["launches"], sums(runs)["launches"]
                note(cluster, "launches without " + finding, *amounts)
        links = [use for use in self.uses if isinstance(use, Link)]
        for cluster, its in grouped(links, lambda link: [link.cluster]).items():
            note(cluster, "links with parts unread", 0, len(its))
        return rows


def concerns(flag, how, path, it):
    """The flag's files in a sighting: (file, found_as, the binary to link again)."""

    def is_flagged(name, version):
        return key_of(name) == key_of(flag.name) and version in (flag.versions or [version])

    def is_own(file):
        return any(is_flagged(*name) for name in file.names)

    def is_held(file):
        return not flag.is_fault and any(is_flagged(p.package, p.version) for p in file.places)

    if how == "scanned":
        found, program = {(file, "shared") for file in it.libraries}, it.file
    elif how == "linked":
        found, program = it.libraries | {(file, "shared") for file in it.further_needs}, None
    else:
        found = it.libraries | {(f, "program") for f in (it.program, it.script_file) if f}
        program = it.program

    def asker(file):
        if how == "linked" and (file, "shared") in it.libraries:
            return path
        askers = [f for f in (program, *(f for f, _ in found)) if f and file.soname in f.needed]
        askers.sort(key=lambda f: (f != program, is_own(f), f.path))
        return askers[0].path if askers and not is_own(askers[0]) else None

    def relink(file, linkage):
        if linkage == "static":
            return path
        return asker(file) if flag.ends_sonames and is_own(file) and file.soname else None

    own = [(file, linkage, relink(file, linkage)) for file, linkage in found if is_own(file)]
    bundled = {(f, "static" if how == "static" else "bundled") for f, how in found if is_held(f)}
    bundled |= {(file, "symlink") for file in it.symlinks if is_held(file)}
    if how == "scanned" and is_held(program):  # it goes too
        return own
    return own or [(file, linkage, relink(file, linkage)) for file, linkage in bundled]
