"""The file as people save it, and as they get it wrong."""

import os
import random

import pytest
from harness import JOB, NOBODY, SOURCE, as_user, succeed
from programs import HELLO, tls_library

pytestmark = pytest.mark.uses_libc

CLEAN = """[site]
cluster = alpha
opt_out = yes
[rule]
executable = true, sleep
in_job = no
level = off
"""

VARIANTS = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": "\ufeff" + CLEAN,
    "BOM and comment": "\ufeff# a comment\n" + CLEAN,
    "letter case": CLEAN.upper().replace("ALPHA", "alpha").replace("TRUE, SLEEP", "true, sleep"),
    "blanks": CLEAN.replace("\n", " \t\u00a0\n\n  ").replace(" = ", "\t=\u00a0"),
    "tight": CLEAN.replace(" = ", "=").replace(", ", ",").rstrip(),
    "comments": CLEAN.replace("\n", " # why\n; more\n"),
    "quotes": CLEAN.replace("alpha", '"alpha"').replace("off", "'off'").replace("true,", '"true"'),
    "quoted lists": CLEAN.replace("true, sleep", '"true, sleep"'),
    "other words": CLEAN.replace("in_job = no", "in-job = false").replace("[rule]", "[ Rule: 1 ]"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_means_the_same(site, name):
    site.configure(CLEAN)
    expected = succeed(site.libcensus("config", "show"))
    site.configure(VARIANTS[name])
    assert succeed(site.libcensus("config", "show")) == expected
    site.same(["/bin/true"])
    site.same(["/bin/true"], JOB)
    assert site.start("true")["job_id"]


@pytest.mark.parametrize(
    "text, line, words",
    [
        ("\n# x\nclustr = a", 3, ["clustr", "cluster"]),
        ("[site]\r\nlevel = loud", 2, ["loud", "off, libraries, exit"]),
        ("[rules]\nlevel = off", 1, ["[rules]", "[rule]"]),
        ("[site\n", 1, ["[site"]),
        ("tracking off", 1, ["name = value"]),
        ("spool = relative", 1, ["absolute"]),
        ("user = ada", 1, ["[rule]"]),
        ("[rule]\nlevel = off\nspool = /x", 3, ["[site]"]),
        ("[rule]\nuser = a\nuser = b\nlevel = off", 3, ["twice"]),
        ("[rule]\nuser =\nlevel = off", 2, ["user", "a value"]),
        ("[rule]\nuser = a\n[rule]\nlevel = off", 1, ["does nothing"]),
        ("database = host=h password=hunter2", 1, ["passfile"]),
        ("database = postgresql://me:hunter2@h/census", 1, ["passfile"]),
        ("database = hots=h", 1, ["connection string"]),
    ],
)
def test_a_mistake_is_named_with_its_line(site, text, line, words):
    site.configure(text)
    for command in (["config", "check"], ["config", "check", site.config], ["collect", "--once"]):
        status, _, stderr = site.libcensus(*command)
        assert status == 1 and f"{site.config}:{line}: " in stderr and "hunter2" not in stderr
        assert all(word in stderr for word in words), stderr


@pytest.mark.parametrize(
    "condition, advice",
    [
        ("user = root, no-such-user", "'no-such-user' is no user"),
        ("group = no-such-group", "spelling"),
        ("host = n[01-10]", "use * and ?"),
        ("executable = ~/bin/*", "start it with /"),
        ("executable = /opt/apps/", "add *"),
        ("executable = /bin/tr*", "write /usr/bin/tr*"),
        ("executable = /usr/bin/*, */x, true, /*", None),
    ],
)
def test_a_condition_that_can_hardly_match_gets_a_warning(site, condition, advice):
    site.configure(f"[rule]\n{condition}\nlevel = off")
    status, _, stderr = site.libcensus("config", "check")
    assert status == 0
    assert ":2: warning: " in stderr and advice in stderr if advice else stderr == ""


def test_every_mistake_is_listed(site):
    site.configure("a\nb\nc")
    assert site.libcensus("config", "check").stderr.endswith("has 3 mistakes\n")


def test_the_example_has_no_mistakes(site):
    succeed(site.libcensus("config", "check", SOURCE / "contrib/examples/libcensus.conf"))


def break_configuration(site, kind):
    contents = {
        "too large": b"# filler\n" * 8000,
        "UTF-16": "level = off".encode("utf-16"),
        "junk": bytes(random.Random(1).choices([b for b in range(256) if b != ord("[")], k=60000)),
    }
    site.config.unlink()
    if kind in contents:
        site.configure(contents[kind])
    elif kind == "folder":
        site.config.mkdir()
    elif kind == "FIFO":
        os.mkfifo(site.config)
    elif kind == "loop":
        site.config.symlink_to(site.config)
    elif kind == "endless":
        site.config.symlink_to("/dev/zero")


@pytest.mark.parametrize(
    "kind, is_recorded, cause",
    [
        ("missing", True, "No such file"),
        ("junk", True, "not a setting"),
        ("FIFO", True, None),
        ("too large", False, "64 KiB"),
        ("endless", False, "64 KiB"),
        ("UTF-16", False, "UTF-8"),
        ("folder", False, "directory"),
        ("loop", False, "symbolic links"),
    ],
)
def test_a_broken_file_harms_no_program_and_no_link(site, kind, is_recorded, cause):
    site.program(HELLO, tls_library(site, "large", 4096))
    break_configuration(site, kind)
    site.same("./program argument && gcc program.c", JOB)
    assert bool(site.starts()) == bool(site.records("link")) == is_recorded
    if kind == "junk":
        assert site.start()["arguments"] == []
    assert not cause or cause in site.libcensus("config", "check").stderr


@pytest.mark.needs_root
def test_a_file_that_users_cannot_read_records_nothing_of_them(site):
    site.config.chmod(0o600)
    site.same(["/bin/true"], **as_user(NOBODY))
    assert site.records() == []
