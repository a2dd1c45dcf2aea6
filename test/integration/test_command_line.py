"""Arguments, messages, help, and libcensus env."""

import re
import shutil

import pytest
from harness import SOURCE, run, succeed

pytestmark = pytest.mark.of_the_command

COMMANDS = "env collect status report catalog import dump db spool config doctor run trace".split()
COMMANDS += ["diff", "notices", "sbom", "serve"]


@pytest.mark.parametrize(
    "line, named, way_out",
    [
        ("libcensus", "command", "--help"),
        ("libcensus colect", "colect", "--help"),
        ("libcensus collect --onse", "--onse", "collect --help"),
        ("libcensus collect --onc", "--onc", "unknown option"),
        ("libcensus collect -xy", "-xy", "unknown option"),
        ("libcensus collect --once=yes", "--once", "no value"),
        ("libcensus collect --interval 0", "--interval", "from 1"),
        ("libcensus report --top 3", "report", "packages, libraries"),
        ("libcensus report libs", "libs", "packages, libraries"),
        ("libcensus report libraries --format xml", "xml", "table, csv or json"),
        ("libcensus report libraries --format", "--format", "a value"),
        ("libcensus report libraries --top ten", "ten", "whole number"),
        ("libcensus report libraries extra", "extra", "--help"),
        ("libcensus report job", "job", "report job 4242"),
        ("libcensus report gpu --by-field", "--by-field", "accounts"),
        ("libcensus report packages --by size", "size", "launches"),
        ("libcensus report packages --user a --user b", "--user", "twice"),
        ("libcensus collect --retry --forward x", "--retry", "leave out"),
        ("libcensus status --format xml", "xml", "prometheus"),
        ("libcensus run ./app", "--count", "libcensus run --count"),
        ("libcensus run --count x", "command", "-- ./app"),
        ("libcensus run --cuont x ./app", "--cuont", "run --help"),
        ("libcensus config check --since 3d", "--since", "estimate"),
        ("libcensus trace add", "trace", "traces.otf2"),
        ("libcensus trace add x --tag", "--tag", "a value"),
        ("libcensus trace find --locations 8..2", "8..2", "64..128"),
        ("libcensus trace find --locations 1.5", "1.5", "64..128"),
        ("libcensus trace show one", "one", "trace find"),
        ("libcensus trace share 1", "--everyone", "share 7 alice"),
        ("libcensus db forget", "user", "forget alice"),
        ("libcensus db add-shard B host=b", "name", "add-shard beta"),
        ("libcensus report packages --user=", "--user", "a name"),
        ("libcensus report packages --since 2026 --until 2025", "2026-01-01", "after"),
        ("libcensus report packages --html x", "--html", "leave out"),
        ("libcensus catalog flag", "one thing", "catalog flag"),
        ("libcensus catalog flag fftw/1..2..3,<<", "fftw", "NAME/1.2..1.4"),
        ("libcensus catalog flag --build-id xyz", "xyz", "linkstamp show"),
        ("libcensus catalog unflag fftw", "number", "catalog flags"),
        ("libcensus catalog lmod", "file", "--help"),
        ("libcensus import altd x", "altd", "xalt"),
        ("libcensus db sample --runs 0", "--runs", "from 1"),
        ("libcensus db restart", "restart", "start, stop, migrate"),
        ("libcensus env --shell fish", "fish", "sh, csh"),
        ("libcensus doctor --loader /nowhere", "/nowhere", "ld.so"),
        ("libcensus catalog scan", "folder", "catalog scan /opt/apps"),
        ("linkstamp identify x", "where to look", "--against"),
        ("linkstamp shw", "shw", "--help"),
        ("linkstamp show", "file", "linkstamp show ./a.out"),
        ("linkstamp show --jsn x", "--jsn", "--help"),
    ],
)
def test_a_bad_argument_is_named_with_the_way_out(site, line, named, way_out):
    program, *arguments = line.split()
    status, stdout, stderr = site.plain([site.prefix / "bin" / program, *arguments])
    assert (status, stdout, stderr.count("\n")) == (2, "", 1)
    assert named in stderr and way_out in stderr


@pytest.mark.parametrize(
    "variable, value, way_out",
    [
        ("LIBCENSUS_DB", "hots=x", "LIBCENSUS_DB"),
        ("LIBCENSUS_CONFIG", "/nowhere/x.conf", "unset LIBCENSUS_CONFIG"),
        ("LIBCENSUS_SPOOL", "/nowhere/spool", "LIBCENSUS_SPOOL"),
        ("LIBCENSUS_SPOOL", "/etc/passwd", "LIBCENSUS_SPOOL"),
    ],
)
def test_a_bad_setting_is_named_with_the_way_out(site, variable, value, way_out):
    status, _, stderr = site.with_database("collect", "--once", env={variable: value})
    assert (status, stderr.count("\n")) == (1, 1)
    assert value.partition("=")[0] in stderr and way_out in stderr


def test_a_password_is_never_printed(site):
    for database in [
        f"host={site.root} password=hunter2",
        f"postgresql://u:hunter2@/x?host={site.root}&bad",
    ]:
        outcome = site.libcensus("collect", "--once", env={"LIBCENSUS_DB": database})
        assert outcome.status == 1 and "hunter2" not in outcome.stderr


def test_output_that_cannot_be_written_is_an_error(site):
    assert "cannot write" in site.plain(f"{site.prefix}/bin/libcensus env >/dev/full").stderr


def completions(site, *words):
    script = f""". {site.prefix}/share/bash-completion/completions/{words[0]}
        COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _libcensus "$1" "${{@: -1}}" "${{@: -2:1}}"; echo "${{COMPREPLY[@]}}" """
    return succeed(site.plain(["bash", "-c", script, "bash", *words])).split()


@pytest.mark.parametrize(
    "command",
    [["libcensus", name] for name in COMMANDS]
    + [["linkstamp", name] for name in ["show", "identify", "wrap", "unwrap"]],
    ids=" ".join,
)
@pytest.mark.needs_packages
def test_help_manual_and_completion_agree(site, command):
    program, name = command
    text = succeed(site.plain([site.prefix / "bin" / program, name, "--help"]))
    manual = site.plain(
        ["man", "--warnings", "-M", site.prefix / "share/man", program],
        {"LC_ALL": "C", "MANWIDTH": "2000"},
    )
    assert manual.stderr == "" and f"{program} {name}" in manual.stdout
    assert name in completions(site, program, name[:2])
    for option in re.findall(r"(?:^  |, )(--[\w-]+)(?=.*  )", text, re.MULTILINE):
        assert option in manual.stdout
        assert option in completions(site, program, name, "x", "--")


def test_version(site):
    version = re.search(r"\bversion: '(.*)'", (SOURCE / "meson.build").read_text())[1]
    said = succeed(site.libcensus("--version"))
    assert said.startswith(f"libcensus {version}+")
    assert succeed(site.linkstamp("--version")) == said.replace("libcensus", "linkstamp")


@pytest.mark.parametrize("shell", ["dash", "bash"])
@pytest.mark.parametrize(
    "others", [{}, {"COMPILER_PATH": "/a b::/c'd", "LD_AUDIT": str(SOURCE / "none")}]
)
def test_env_is_safe_twice_and_off_undoes_it(site, shell, others):
    prefix = shutil.copytree(site.prefix, site.root / "it's here", symlinks=True)
    show = "env | grep -v '^_=' | sort; echo ---"
    on, off = 'eval "$("$0" env)"', 'eval "$("$0" env --off)"'
    script = f"set -eu; {show}; {on}; {show}; {on}; {show}; {off}; {off}; {show}"
    output = succeed(site.plain([shell, "-c", script, prefix / "bin/libcensus"], others))
    before, once, twice, after, _ = output.split("---\n")
    assert once == twice != before == after
    assert f"LD_AUDIT={prefix}/lib/libcensus/$LIB/libcensus-audit.so" in once


def test_env_off_frees_a_shell(site):
    site.compile("static", "int main(void) {}", "-static", tracked=True)
    succeed(
        site.tracked(
            f'eval "$({site.prefix}/bin/libcensus env --off)"; rm ../spool/*;'
            "./static; gcc static.c"
        )
    )
    assert site.records() == [] and site.stamp("a.out")["stamp_id"] is None


def test_env_is_silent_about_a_broken_configuration(site):
    site.configure("junk\nspool = /var/elsewhere")
    outcome = site.libcensus("env", env={"LIBCENSUS_SPOOL": ""})
    assert (outcome.status, outcome.stderr) == (0, "")
    assert "LIBCENSUS_HOOK_1=/var/elsewhere;" in outcome.stdout


def test_env_through_a_link_to_the_program(site):
    (site.dir / "libcensus").symlink_to(site.prefix / "bin/libcensus")
    assert succeed(site.plain("./libcensus env")) == succeed(site.libcensus("env"))
    (site.dir / "libcensus").unlink()
    shutil.copy(site.prefix / "bin/libcensus", site.dir)
    assert "meson install" in run([site.dir / "libcensus", "env"], site.plain_env).stderr
