"""Software in use is not offered for removal, however it is reached, under any filter."""

import json
import shutil

import pytest
import spool_format as spool
from centre import DAY
from harness import succeed
from programs import CALLS_USED, HELLO, USED

pytestmark = pytest.mark.of_the_command


def catalogue(site):
    site.catalog("patterns", site.write("patterns", f"{site.dir}/apps/{{package}}/{{version}}"))
    site.catalog("scan", "apps")


def verdicts(site, options=""):
    return dict(site.report("modules " + options, "module verdict"))


def unused(site, options=""):
    return [package for (package,) in site.report("unused " + options, "package")]


@pytest.fixture
def site(site):
    site.install("apps/idle/1/lib", "idle", "int idle;")
    return site


@pytest.mark.parametrize(
    "line", ["apps/cc/1/bin/true", "PATH=apps/cc/1/bin:$PATH env true", "./alias"]
)
def test_a_module_of_symbolic_links(site, line):
    (site.dir / "apps/cc/1/bin").mkdir(parents=True)
    (site.dir / "apps/cc/1/bin/true").symlink_to("/usr/bin/true")
    (site.dir / "alias").symlink_to("apps/cc/1/bin/true")
    succeed(site.tracked(line, {"LOADEDMODULES": "cc/1:idle/1"}))
    site.collect()
    catalogue(site)
    assert verdicts(site) == {"cc/1": "used", "idle/1": "never used"}
    assert unused(site) == ["idle"]
    assert site.runs("true")[0].package == "coreutils"


def test_a_library_that_is_loaded_or_linked_through_a_link(site):
    site.install("real", "it", USED)
    for name in ("loaded", "linked"):
        (site.dir / f"apps/{name}/1/lib").mkdir(parents=True)
        (site.dir / f"apps/{name}/1/lib/libit.so").symlink_to(site.dir / "real/libit.so")
    site.program(CALLS_USED, "-Lapps/linked/1/lib", "-lit", tracked=True)
    succeed(site.tracked(["./program"], {"LD_LIBRARY_PATH": "apps/loaded/1/lib"}))
    site.collect()
    catalogue(site)
    assert unused(site) == ["idle"]
    assert site.run_libraries()["libit.so"] == "shared"


def test_conda_lists_numpy_through_a_link(site):
    site.install("env/lib/python3.11/site-packages/numpy", "core")
    (site.dir / "env/lib/python3.1").symlink_to("python3.11")
    files = ["lib/python3.1/site-packages/numpy/libcore.so"]
    record = {"name": "numpy", "version": "2.1", "files": files}
    site.write("env/conda-meta/numpy-2.1-0.json", json.dumps(record))
    flags = ["-Lenv/lib/python3.11/site-packages/numpy", "-lcore"]
    succeed(site.tracked([site.program(HELLO, *flags)], {"LD_LIBRARY_PATH": flags[0][2:]}))
    site.collect()
    site.catalog("scan", "env")
    assert site.packages()["libcore.so"] == ("numpy", "2.1")
    assert unused(site) == []


@pytest.mark.parametrize("is_scanned_first", [True, False])
def test_a_copy_on_the_node_has_the_name_of_its_original(site, is_scanned_first):
    site.install("apps/mesher/4/lib", "mesher", USED)
    site.compile("apps/mesher/4/bin/mesher", CALLS_USED, "-Lapps/mesher/4/lib", "-lmesher")
    succeed(
        site.plain("mkdir node; cp apps/mesher/4/lib/*.so node; cp apps/mesher/4/bin/mesher node/x")
    )
    succeed(site.tracked(["node/x"], {"LOADEDMODULES": "mesher/4"}))
    shutil.rmtree(site.dir / "node")
    for step in [catalogue, type(site).collect][:: 1 if is_scanned_first else -1]:
        step(site)
    assert verdicts(site) == {"mesher/4": "used"}
    assert unused(site) == ["idle"]
    assert [(r.package, r.version, r.named_by) for r in site.runs("x")] == [("mesher", "4", "copy")]


def test_a_copy_of_what_two_versions_share_has_no_version_and_keeps_both(site):
    site.install("apps/twin/1/lib", "twin", USED)
    for folder in ("apps/twin/2/lib", "node"):
        shutil.copytree(site.dir / "apps/twin/1/lib", site.dir / folder)
    catalogue(site)
    succeed(
        site.tracked([site.program(CALLS_USED, "-Lnode", "-ltwin")], {"LD_LIBRARY_PATH": "node"})
    )
    site.collect()
    assert site.packages()["libtwin.so"] == ("twin", None)
    assert unused(site) == ["idle"]


@pytest.mark.needs_packages
@pytest.mark.parametrize("options", ["-jar {}", "-Xmx64m -cp .:{} Align"])
def test_a_jar(site, options):
    site.write("build/Align.java", "class Align { public static void main(String[] a) {} }")
    jar = site.write("apps/aligner/1.5/aligner.jar", "")
    succeed(site.plain(f"javac *.java && jar cfe {jar} Align *.class", cwd=site.dir / "build"))
    catalogue(site)
    succeed(site.tracked("java " + options.format(jar), {"LOADEDMODULES": "aligner/1.5"}))
    site.collect()
    assert verdicts(site) == {"aligner/1.5": "used"}
    assert unused(site) == ["idle"]


HASH = "ku5j2uezyeafx262kz3mdylujvfi4wdj"


@pytest.mark.parametrize(
    "module, place",
    [
        ("tide/1.0-gcc-12.2.0-ku5j2ue", f"/sw/gcc-12.2.0/tide-1.0-{HASH}"),
        ("tide/1.0-ku5j2ue", f"/sw/gcc-12.2.0/tide-1.0-{HASH}"),
        ("tide-1.0-gcc-12.2.0-ku5j2ue", f"/sw/gcc-12.2.0/tide-1.0-{HASH}"),
        ("tide/1.0-gcc-12", f"/sw/gcc-12.2.0/tide-1.0-{HASH}"),
        ("cce/15.0.1", "/opt/cray/pe/cce/15.0.1"),
        ("cray-mpich/8.1.25", "/opt/cray/pe/mpich/8.1.25"),
    ],
)
def test_modules_are_known_without_a_map(site, module, place):
    spool.append(site, spool.start(place + "/bin/tool", spool.variables(LOADEDMODULES=module)))
    site.collect()
    assert verdicts(site) == {module: "used"}
    if "cray" in place:
        assert site.query("SELECT module FROM census.installations") == [(module,)]


def test_a_hash_tells_two_builds_of_one_version_apart(site):
    loaded = spool.variables(LOADEDMODULES="tide/1.0-ku5j2ue:tide/1.0-aaaaaaa")
    spool.append(site, spool.start(f"/sw/tide-1.0-{HASH}/bin/tide", loaded))
    spool.append(site, spool.start(f"/sw/tide-1.0-{'a' * 32}/bin/tide", key=2))
    site.collect()
    assert verdicts(site) == {
        "tide/1.0-ku5j2ue": "used",
        "tide/1.0-aaaaaaa": "used without the module",
    }


@pytest.fixture
def two_users(site):
    """Both load the module. Only 7002 uses it: on beta, outside jobs, and two days later."""
    site.install("apps/lib/1/lib", "lib")
    catalogue(site)
    loaded = spool.variables(LOADEDMODULES="lib/1")
    site.configure("cluster = alpha")
    spool.append(site, spool.start("/p", loaded, spool.variables(SLURM_JOB_ID=1)), uid=7001)
    site.collect()
    site.configure("cluster = beta")
    library = spool.objects(f"{site.dir}/apps/lib/1/lib/liblib.so")
    spool.append(site, spool.start("/p", loaded, library, time=spool.NOON + 2 * DAY), uid=7002)
    site.collect()
    return site


@pytest.mark.needs_root
def test_no_filter_hides_the_use_of_others(two_users):
    for options in ("--user 7001", "--cluster alpha", "--in-jobs", "--until 2023-11-15"):
        assert unused(two_users, options) == ["idle"], options
        assert verdicts(two_users, options) == {"lib/1": "used"}, options


@pytest.mark.needs_root
def test_unknown_names_and_empty_periods_get_a_message_and_no_advice(two_users):
    for options, message in {
        "--cluster alhpa": "no record is of a cluster 'alhpa'; there are alpha, beta",
        "--since 2023-11-18": "no run was observed",
        "--until 2023-11-14": "no run was observed",
        "--package idel": "no package 'idel'",
    }.items():
        outcome = two_users.with_database("report", "unused", "--format=json", *options.split())
        assert (outcome.status, json.loads(outcome.stdout)) == (0, []) and message in outcome.stderr
    assert "user 'bbo'" in two_users.with_database("report", "users", "--user", "7001,bbo").stderr
    assert two_users.with_database("report", "unused", "--user", "7001").stderr == ""


@pytest.mark.needs_root
def test_nothing_is_offered_on_a_cluster_that_was_not_heard(two_users):
    two_users.configure("cluster = gamma")
    two_users.install("gamma/apps/software/far/1/lib", "far")
    two_users.catalog("scan", "gamma")
    assert unused(two_users) == ["idle"]
    assert "without any run" in two_users.with_database("report", "unused").stderr
