"""libcensus catalog: scans, Lmod's maps, and the files that a site types."""

import json
import shutil

import pytest
import spool_format as spool
from harness import installed_tool, succeed
from programs import HELLO

pytestmark = pytest.mark.of_the_command


def spack_prefix(site, name, version):
    spec = {"spec": {"nodes": [{"name": name, "version": version}]}}
    site.write(f"apps/{name}-{version}/.spack/spec.json", json.dumps(spec))
    return f"apps/{name}-{version}"


def test_a_scan_learns_what_is_unused_and_forgets_what_is_gone(site):
    used = site.install(spack_prefix(site, "used", "1") + "/lib", "used")
    site.install(spack_prefix(site, "idle", "2") + "/lib", "idle")
    site.write(spack_prefix(site, "eigen", "3") + "/include/core.h", "")
    site.write(spack_prefix(site, "tool", "4") + "/bin/tool", "#!/bin/sh\n", 0o755)
    succeed(site.tracked([site.program(HELLO, *used)], {"LOADEDMODULES": "used/1:idle/2"}))
    site.collect()
    for _ in range(2):
        assert "catalogue: 4." in site.catalog("scan", "apps")
    assert site.report("unused", "package version seen_by module_loads observed_days") == [
        ("idle", "2", "binary", 1, 1),
        ("eigen", "3", "headers", 0, 1),
        ("tool", "4", "script", 0, 1),
    ]
    assert site.report("modules", "module verdict") == [
        ("idle/2", "never used"),
        ("used/1", "used"),
    ]
    packages = dict(site.query("SELECT package, last_used_at FROM census.packages"))
    assert packages["used"] and not packages["idle"]

    succeed(site.tracked(["apps/tool-4/bin/tool"]))
    site.collect()
    shutil.rmtree(site.dir / "apps/idle-2")
    shutil.rmtree(site.dir / "apps/used-1")
    site.catalog("scan", "apps")
    assert site.report("unused", "package") == [("eigen",)]
    assert site.packages()["libused.so"] == ("used", "1")


def test_binaries_that_were_run_linked_or_only_scanned(site):
    flags = site.install(spack_prefix(site, "it", "1") + "/lib", "it")
    site.compile("bin/stamped", HELLO, *flags, tracked=True)
    site.compile("bin/foreign", HELLO, *flags)
    succeed(site.tracked(["bin/stamped"]))
    site.collect()
    site.catalog("scan", "bin")
    rows = site.report("binaries --exclude-system")
    stamped, foreign = (row for row in rows if row["path"].startswith(str(site.dir)))
    assert (stamped["seen_as"], stamped["contents"]) == ("linked, run, scanned", "it/1")
    assert stamped["last_run_at"] and stamped["owner"] == stamped["linked_by"] == foreign["owner"]
    assert (foreign["seen_as"], foreign["last_run_at"]) == ("scanned", None)
    assert foreign["contents"] == "it/1"


def write_module(site, name, prefix, more=""):
    site.write(
        f"modules/{name}.lua",
        f"""prepend_path("PATH", "{site.dir}/{prefix}/bin")
            prepend_path("PATH", "/usr/bin")
            prepend_path("LD_LIBRARY_PATH", "{site.dir}/{prefix}/lib")
            {more}""",
    )


def load_map(site, kind="jsonReverseMapT"):
    spider = installed_tool("lmod") / "lmod/lmod/libexec/spider"
    succeed(site.plain(f"{spider} -o {kind} $PWD/modules/Core >map", {"HOME": str(site.dir)}))
    return site.catalog("lmod", "map")


@pytest.mark.parametrize("kind", ["jsonReverseMapT", "xalt_rmapT"])
@pytest.mark.needs_packages
def test_a_map_of_lmod_renames_old_runs(site, kind):
    flags = site.install("real/a/lib/deep", "it")
    site.install("b/lib", "idle")
    site.install("c/lib", "gcc_own")
    (site.dir / "linked").symlink_to("real")
    write_module(site, "Core/gcc/12", "c", f'prepend_path("MODULEPATH", "{site.dir}/modules/gcc")')
    write_module(site, "gcc/fftw/3.3", "linked/a")
    write_module(site, "Core/bio/idle/1.0", "b")
    succeed(site.tracked([site.program(HELLO, *flags)]))
    succeed(site.tracked(["/bin/true"]))
    site.collect()
    assert site.packages()["libit.so"] == (None, None)

    assert ": 3." in load_map(site, kind)
    assert site.packages()["libit.so"] == ("fftw", "3.3")
    assert site.report("packages --origin site", "package launches") == [("fftw", 1)]
    assert site.report("unused", "package version module prefix needed_by") == [
        ("idle", "1.0", "bio/idle/1.0", f"{site.dir}/b", None),
        ("gcc", "12", "gcc/12", f"{site.dir}/c", "fftw/3.3"),
    ]


@pytest.mark.needs_packages
def test_a_folder_that_passes_to_a_new_module_leaves_old_runs_their_version(site):
    for version in "12":
        flags = site.install("current/lib", "it", f"int number = {version};")
        shutil.rmtree(site.dir / "modules", ignore_errors=True)
        write_module(site, f"Core/it/{version}", "current")
        succeed(site.tracked([site.program(HELLO, *flags)]))
        site.collect()
        load_map(site)
    assert site.report("packages --package it", "version launches") == [("1", 1), ("2", 1)]
    assert site.report("unused") == []


@pytest.mark.parametrize(
    "text, cause",
    [("", "not JSON"), ("[]", "no reverseMapT"), ('{"reverseMapT": []}', "no module")],
)
def test_a_bad_map_is_refused(site, text, cause):
    status, _, stderr = site.libcensus("catalog", "lmod", site.write("map", text))
    assert status == 1 and cause in stderr and "spider" in stderr


def test_the_sites_patterns(site):
    expected = {
        "/opt/apps/gcc12/fftw/3.3/lib/liba.so": ("fftw", "3.3"),
        "/opt/flat/net-cdf-4.9-rc-2/lib/libb.so": ("net-cdf", "4.9-rc-2"),
        "/opt/a+b (old)/libc.so": ("matlab", "2024a"),
        "/opt/a+b (old)er/libd.so": (None, None),
    }
    spool.append(site, spool.start("/apps/program", spool.objects(*expected)))
    site.collect()
    text = """# ours\r\n/opt/apps/*/{package}/{version}/\r\n
              /opt/flat/{package}-{version}\r\n"/opt/a+b (old)" = matlab/2024a  # by hand"""
    (site.dir / "patterns").write_bytes(text.encode("utf-16"))
    assert site.catalog("patterns", "patterns") == "Patterns: 3.\n"
    assert site.packages() == {path.rpartition("/")[2]: name for path, name in expected.items()}
    assert "no entries" in site.with_database("catalog", "patterns", site.write("none", "")).stderr
    site.catalog("patterns", "/dev/null")
    assert set(site.packages().values()) == {(None, None)}


@pytest.mark.parametrize(
    "action, text, cause",
    [
        ("patterns", "\napps/{package}", ":2: a pattern is an absolute path"),
        ("patterns", "/apps/{pkg}", "only {package} and {version}"),
        ("patterns", "/apps/{package", "braces"),
        ("patterns", "/apps/{version}", "name the package"),
        ("patterns", "/a/{package}\n" * 1001, "limit of 1000"),
        ("staff", "root\n@no-such-group", ":2: this machine knows no group"),
        ("staff", "root:x:0:0", "no user's name"),
        ("accounts", "p1,Physics\n", "account,field"),
        ("accounts", 'account,field\np1,"Physics\n', ":2: a quote is never closed"),
        ("accounts", 'account,field\na,5" disks\nb,"Bio" (old)\nc,"Art"', ":3: a quote is never"),
        ("accounts", "account,field\np1,Earth, air\n", ":2: it has more cells"),
        ("accounts", "account,field\np1,Physics\n\nP1,Biology\n", ":4: the account 'p1'"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_in_a_list_is_named_with_its_line(site, action, text, cause):
    status, _, stderr = site.libcensus("catalog", action, site.write("list", text))
    assert (status, stderr.count("\n")) == (1, 1) and cause in stderr


@pytest.mark.parametrize(
    "saved",
    [
        'account,field\np1,"Earth, air"\n007,Géologie\n'.encode(),
        "\ufeffProject ID;PI;Field of Science\r\nP1;X;Earth, air\r\n;;\r\n007;Y;Géologie".encode(),
        'Fields, 2026\r\rfield\taccount\rEarth, air\tp1\rGéologie\t="007"\r'.encode("cp1252"),
        'sep=,\n"Account", "Field" \n p1 , "Earth, air",\n007,Géologie\np2,\n'.encode("utf-16"),
    ],
    ids="plain excel titled spaced".split(),
)
def test_fields_of_science_as_spreadsheets_save_them(site, saved):
    jobs = [
        spool.variables(SLURM_JOB_ID=i, SLURM_JOB_ACCOUNT=a)
        for i, a in enumerate(["007", "P1", "p2"])
    ]
    spool.append(site, *(spool.start("/apps/a", job, key=key) for key, job in enumerate(jobs)))
    site.collect()
    (site.dir / "fields.csv").write_bytes(saved)
    site.catalog("accounts", "fields.csv")
    assert site.report("accounts", "account field") == [
        ("007", "Géologie"),
        ("P1", "Earth, air"),
        ("p2", None),
    ]
