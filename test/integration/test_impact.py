"""`report impact`, the notices, and Lmod's warning."""

import email
import email.policy
import json
import os
import shutil

import pytest
import spool_format as spool
from harness import installed_tool, succeed

CALLS = "int f(void); int main(void) { return f(); }"
DEFINES = "int f(void) {{ return 0; }} char version[] = {};".format


def install(site, folder, name, soname, source, *flags):
    site.compile(f"{folder}/{soname}", source, "-shared", "-fPIC", f"-Wl,-soname,{soname}", *flags)
    (site.dir / folder / f"lib{name}.so").symlink_to(soname)
    return [f"-L{folder}", f"-l{name}", f"-Wl,-rpath,{site.dir / folder}"]


def write_module(site, name, *needs):
    lines = [f'prepend_path("LD_LIBRARY_PATH", "{site.dir}/sw/{name}/lib")']
    lines += [f'prepend_path("PATH", "{site.dir}/sw/{name}/bin")']
    site.write(f"modules/{name}.lua", "\n".join(lines + [f'depends_on("{n}")' for n in needs]))


@pytest.fixture
def stack(site):
    """fft 1 and 2 share a SONAME, and 3 has another. viewer needs fft 1, and suite needs viewer."""
    flags = {
        version: install(site, f"sw/fft/{version}/lib", "fft", soname, DEFINES(f'"{version}"'))
        for version, soname in [("1", "libfft.so.1"), ("2", "libfft.so.1"), ("3", "libfft.so.3")]
    }
    site.archive("fft", DEFINES('"static"'))
    archive = shutil.move(site.dir / "libfft.a", site.dir / "sw/fft/1/lib")
    site.compile("sw/viewer/1/bin/viewer", CALLS, *flags["1"])
    site.compile("sw/suite/1/bin/suite", "int main(void) {}")
    for name, source, its in [
        ("ran", CALLS, "1"),
        ("idle", "int i;" + CALLS, "1"),
        ("new", CALLS, "3"),
    ]:
        site.compile(f"home/{name}", source, *flags[its])
    site.compile("home/frozen", CALLS, archive, tracked=True)
    site.empty_spool()
    site.catalog("patterns", site.write("patterns", f"{site.dir}/sw/{{package}}/{{version}}\n"))
    site.catalog("scan", "sw", "home")
    succeed(site.tracked("home/ran && home/frozen && home/new"))
    site.collect()
    return site


def at_home(site, options, columns="remedy switch_to", **more):
    rows = site.report(f"impact {options}", f"name {columns}", **more)
    return {os.path.basename(name): tuple(rest) for name, *rest in rows if "/home/" in name}


def test_each_remedy_holds_once_the_package_is_gone(stack):
    assert at_home(stack, "--package fft/1") == {
        "ran": ("switch", "fft/2"),
        "idle": ("switch", "fft/2"),
        "frozen": ("none", None),
    }
    assert at_home(stack, "--package fft/3") == {"new": ("relink", None)}
    assert at_home(stack, "--package fft", "remedy")["ran"] == ("relink",)
    uses = at_home(stack, "--package FFT@1", "last_used_at owner")
    assert uses["ran"][0] and not uses["idle"][0] and uses["ran"][1] == uses["idle"][1]

    for version in "13":
        shutil.rmtree(stack.dir / "sw/fft" / version)
    switched = {"LD_LIBRARY_PATH": f"{stack.dir}/sw/fft/2/lib"}
    works = {
        name: [stack.plain([f"home/{name}"], env).status == 0 for env in ({}, switched)]
        for name in ("ran", "idle", "frozen", "new")
    }
    assert works == {
        "ran": [False, True],
        "idle": [False, True],
        "frozen": [True, True],
        "new": [False, False],
    }


def test_no_switch_to_what_is_flagged_or_gone(stack):
    stack.catalog("flag", "fft/2", "--faulty")
    assert at_home(stack, "--package fft/1")["ran"] == ("relink", None)
    stack.catalog("unflag", "1")
    shutil.rmtree(stack.dir / "sw/fft/2")
    stack.catalog("scan", "sw")
    assert at_home(stack, "--package fft/1")["ran"] == ("relink", None)


def test_without_a_package_it_is_for_all_that_is_deprecated(stack):
    assert stack.report("impact") == []
    stack.catalog("flag", "fft/3")
    stack.catalog("flag", "fft/1", "--faulty")
    assert at_home(stack, "", "remedy removed") == {"new": ("relink", "fft 3")}


def test_a_compiler_that_is_no_package(stack):
    outcome = stack.with_database("report", "impact", "--package", "gcc", "--format=json")
    rows = [row for row in json.loads(outcome.stdout) if row["name"].endswith("/frozen")]
    assert [row["remedy"] for row in rows] == ["none"] and outcome.stderr == ""
    assert "no package 'gxx'" in stack.with_database("report", "impact", "--package", "gxx").stderr


def load_modules(site):
    for name, *needs in [("fft/1",), ("fft/2",), ("viewer/1",), ("suite/1", "viewer/1")]:
        write_module(site, name, *needs)
    spider = installed_tool("lmod") / "lmod/lmod/libexec/spider"
    succeed(site.plain(f"{spider} -o jsonReverseMapT $PWD/modules >map", {"HOME": str(site.dir)}))
    site.catalog("lmod", "map")


@pytest.mark.needs_packages
def test_the_modules_that_depend_on_it(stack):
    load_modules(stack)
    rows = stack.report("impact --package fft/1", "kind name remedy is_certain")
    assert [row[1:] for row in rows if row[0] == "module"] == [
        ("suite/1", "relink", False),
        ("viewer/1", "switch", True),
    ]


@pytest.mark.needs_packages
def test_lmod_warns_from_the_file_and_never_fails(stack):
    load_modules(stack)
    stack.catalog("flag", "viewer/1", "--note", 'Use "$(false)" 100%\n\x1b[2J')
    stack.catalog("warnings", "warnings")
    hook = stack.prefix / "share/libcensus/lmod/warn.lua"
    stack.write(
        "SitePackage.lua",
        f'require("Hook").register("load", dofile("{hook}")("{stack.dir}/warnings"))',
    )
    environment = {
        "LMOD_PACKAGE_PATH": str(stack.dir),
        "MODULEPATH": f"{stack.dir}/modules",
        "HOME": str(stack.dir),
    }

    def load(name):
        start = installed_tool("lmod") / "lmod/lmod/init/bash"
        script = f". {start}; module load {name} && echo $LOADEDMODULES; module purge"
        outcome = stack.plain(["bash", "-c", script], environment)
        assert outcome.status == 0 and name in outcome.stdout
        return outcome.stderr

    note = 'deprecated: Use "$(false)" 100% [2J\n'
    assert load("fft/2") == ""
    assert (
        load("suite/1") == f"Note: viewer/1 is {note}Note: suite/1 needs viewer/1, which is {note}"
    )
    (stack.dir / "warnings").unlink()
    assert load("viewer/1") == ""


@pytest.fixture
def users(site):
    """7002 runs a program of 7001's, and one with a name that would be a header."""
    library = spool.objects("/sw/software/fft/1/lib/libfft.so")
    spool.append(site, spool.start("/home/7001/solve", library), uid=7001)
    for key, path in enumerate(["/home/7001/solve", "/tmp/é\nBcc: x@example.org\n\n" + "y" * 1500]):
        spool.append(site, spool.start(path, library, key=key), uid=7002)
    spool.append(site, spool.start("/home/7003/other"), uid=7003)
    site.collect()
    return site


def notices(site, *options, folder="mails", **more):
    succeed(site.with_database("notices", folder, *options, **more))
    files = {path.stem: path.read_bytes() for path in (site.dir / folder).iterdir()}
    assert all(len(line) <= 998 for text in files.values() for line in text.split(b"\n"))
    return {
        name: email.message_from_bytes(text, policy=email.policy.default)
        for name, text in files.items()
    }


@pytest.mark.needs_root
def test_a_mail_names_no_other_user_and_keeps_their_text_out_of_the_headers(users):
    addresses = users.write(
        "addresses", 'User;Mail\r\n7001;"Ann Lee" <ann@example.org>\r\n7003;\r\n'
    )
    mails = notices(users, "--package=fft/1", "--addresses", addresses, "--domain=example.com")
    assert {name: mail["To"] for name, mail in mails.items()} == {
        "7001": "ann@example.org",
        "7002": "7002@example.com",
    }
    assert mails["7002"]["Subject"] == "fft/1 will be removed" and "Bcc" not in mails["7002"]
    body = mails["7002"].get_content()
    assert "/home/.../solve" in body and "7001" not in body and "/tmp/é\\x0aBcc" in body
    assert (
        "/home/7001/solve\n    On default, last used on 2023-11-15." in mails["7001"].get_content()
    )
    assert "has mails already" in users.with_database("notices", "mails").stderr


@pytest.mark.needs_root
def test_mails_for_the_flags_from_a_template(users):
    users.catalog("flag", "fft", "--faulty", "--note", "It rounds wrongly.")
    template = users.write(
        "template",
        "From: help@example.org\r\nSubject: {software}\r\n\r\n{User} {}:\r\n{programs}\r\n",
    )
    mail = notices(users, "--template", template)["7001"]
    assert (mail["From"], mail["To"], mail["Subject"]) == (
        "help@example.org",
        "7001",
        "fft (faulty)",
    )
    assert mail.get_content().startswith(
        "7001 {}:\nfft (faulty): It rounds wrongly.\n  /home/7001/"
    )


@pytest.mark.needs_root
def test_a_user_gets_only_their_own(users):
    own = {"LIBCENSUS_DB": users.login("7001", "census_user")}
    assert users.report("impact --package fft", "name username", env=own) == [
        ("/home/7001/solve", "7001")
    ]
    assert list(notices(users, "--package=fft", env=own)) == ["7001"]
    assert users.report("applications", "users launches", env=own) == [(1, 1)]


@pytest.mark.parametrize(
    "option, text, message",
    [
        ("--template", "Subject: {programs}\n\nHello", "file:1: {programs} holds users' text"),
        ("--template", "Subject: x\n\n{name}", "file:3: {name} is unknown"),
        ("--template", "Dear {user},\n\nHello", "file:1: start with headers"),
        ("--template", "Subject: x\n", "has no body"),
        ("--addresses", "ann ann@example.org\nbob bob", "file:2: give a user's name"),
        ("--addresses", "ann a@example.org\nann b@example.org", "another address"),
    ],
)
def test_a_mistake_is_named_before_any_mail_is_written(site, option, text, message):
    outcome = site.libcensus("notices", "mails", option, site.write("file", text))
    assert outcome.status == 1 and message in outcome.stderr and not (site.dir / "mails").exists()


def test_a_path_in_the_binary_and_an_older_version(stack):
    for version in "12":
        stack.install(f"sw/bare/{version}", "bare", DEFINES(f'"{version}"'))
    stack.compile("home/by-path", CALLS, stack.dir / "sw/bare/2/libbare.so")
    stack.compile(
        "home/by-name", CALLS, "-Lsw/bare/2", "-lbare", f"-Wl,-rpath,{stack.dir}/sw/bare/2"
    )
    stack.catalog("scan", "sw", "home")
    assert at_home(stack, "--package bare/2", "remedy is_downgrade") == {
        "by-path": ("relink", False),
        "by-name": ("switch", True),
    }
