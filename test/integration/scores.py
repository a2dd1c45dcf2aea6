"""Compares a report's rows with those that plain_reports.py expects."""

from collections import namedtuple

Score = namedtuple("Score", "right missing wrong")

# The columns that tell a report's rows apart, and the others that are compared.
COLUMNS = {
    "applications": ("application", "users jobs launches core_hours"),
    "packages": (
        "package version",
        "links launches processes jobs users core_hours static_launches dynamic_launches",
    ),
    "libraries": ("library linkage", "links launches processes jobs users core_hours"),
    "executables": ("executable script", "launches processes jobs users core_hours linked_by"),
    "unused": ("package version prefix", "needed_by"),
    "coverage": ("cluster finding host first_day", "amount out_of"),
    "binaries": ("path cluster", "seen_as launches"),
    "users": ("username package version", "links launches processes jobs core_hours"),
    "flagged": (
        "flag_id username cluster executable script library found_as",
        "launches is_certain relink",
    ),
    "compilers": ("compiler version", "links launches users core_hours"),
    "functions": ("function", "links launches users calls"),
    "modules": ("module", "verdict users users_using launches launches_using"),
    "drift": ("compared_with cluster username job_id executable expected loaded", "processes"),
    "accounts": ("account", "users jobs launches processes core_hours"),
    "gpu": ("executable script runtimes", "launches jobs users core_hours"),
    "containers": ("image", "users jobs launches core_hours"),
    "jobs": ("cluster username job_id", "nodes processes launches core_hours"),
    "job": ("job_id cluster username step executable script", "nodes processes launches contents"),
}


def compare(name, expected, rows, ignored=()):
    """The keys of the rows that are right; the rows that are missing; and those that are wrong."""
    keys, columns = (names.split() for names in COLUMNS[name])
    columns = [column for column in columns if column not in ignored]
    score = Score([], [], [])
    unseen = dict(expected)
    for row in rows:
        key = tuple(row[column] for column in keys)
        for column in {"contents", "needed_by"} & set(columns):
            row[column] = set(row[column].split(", ")) if row[column] else set()
        truth = unseen.pop(key, None)
        differences = truth and {c: (row[c], truth[c]) for c in columns if row[c] != truth[c]}
        if truth and not differences:
            score.right.append(key)
        else:
            score.wrong.append((key, differences or "too many"))
    score.missing.extend(unseen)
    return score
