"""Each source of names, read by a collector that is told nothing, and by a scan."""

import json
import os
import time
import zipfile

import pytest
import spool_format as spool
from harness import NOBODY, PYTHON, as_user, installed_tool, succeed
from programs import HELLO

pytestmark = pytest.mark.of_the_command

HASH = "abcdefghijklmnopqrstuvwxyz234567"
SPEC = {"spec": {"_meta": {"version": 4}, "nodes": [{"name": "netcdf-c", "version": "4.9.2"}]}}
OLD_SPEC = """spec:
- netcdf-c:
    version: '4.9.2'
    compiler:
      name: gcc
      version: 9.3.0
- zlib:
    version: 1.2.11
"""


def track(site, *flags):
    succeed(site.tracked([site.program(HELLO, *flags, tracked=True)]))
    site.collect()


def dpkg_version(site, package):
    return succeed(site.plain(["dpkg-query", "-W", "-f", "${Version}", package + ":amd64"]))


@pytest.mark.parametrize(
    "folder, name, text, expected",
    [
        ("any", ".spack/spec.json", json.dumps(SPEC), ("netcdf-c", "4.9.2", "spack")),
        ("any", ".spack/spec.yaml", OLD_SPEC, ("netcdf-c", "4.9.2", "spack")),
        (
            "stack/netCDF-C++4/4.3.1-gompi-2023a",
            "easybuild/netCDF-C++4-4.3.1-gompi-2023a.eb",
            "",
            ("netCDF-C++4", "4.3.1-gompi-2023a", "easybuild"),
        ),
        ("opt/cray/pe/libsci/23.12.5", "README", "", ("libsci", "23.12.5", "cray")),
        (f"netcdf-c-4.9.2-{HASH}", ".spack/spec.json", "{broken", ("netcdf-c", "4.9.2", "path")),
    ],
    ids="spack old-spack easybuild cray damaged".split(),
)
def test_a_prefix_names_its_files(site, folder, name, text, expected):
    site.write(f"{folder}/{name}", text)
    flags = site.install(f"{folder}/lib", "it")
    (site.dir / "default").symlink_to(f"{folder}/lib")
    track(site, "-Wl,-rpath,$ORIGIN/default", *flags)
    assert site.packages()["libit.so"] == expected[:2]
    assert expected in site.query("SELECT package, version, source FROM census.packages")
    linked = site.query("SELECT package, version FROM census.link_libraries")
    assert expected[:2] in linked


def test_a_folder_of_recipes_and_odd_files_are_no_installation(site):
    site.write("easybuild/foo-1.0.eb", "")
    (site.dir / ".spack").mkdir()
    (site.dir / "conda-meta").mkdir()
    for name in (".spack/spec.json", "DESCRIPTION", "conda-meta/a.json"):
        os.mkfifo(site.dir / name)
    site.write("conda-meta/b.json", '{"name": 1, "files": {}}')
    track(site, *site.install("lib", "it"))
    assert site.packages()["libit.so"] == (None, None)


@pytest.mark.needs_packages
def test_dpkg_names_shared_and_static_libraries_and_programs(site):
    succeed(site.tracked(["/bin/true"]))
    track(site, "-lz", "-l:libfftw3.a", "-ufftw_malloc")
    packages = site.packages()
    assert packages["libc.so.6"] == ("libc6", dpkg_version(site, "libc6"))
    assert packages["libfftw3.a"] == ("libfftw3-dev", dpkg_version(site, "libfftw3-dev"))
    assert ("zlib1g", dpkg_version(site, "zlib1g")) in packages.values()
    assert site.runs("true")[0].package == "coreutils"
    assert site.report("packages --package zlib", "package origin") == [("zlib1g", "vendor")]


@pytest.mark.needs_root
@pytest.mark.needs_packages
def test_rpm(site):
    flags = site.install("lib", "it")
    site.write(
        "it.spec",
        f"""Name: it-libs\nVersion: 2.1\nRelease: 3.el9\nSummary: it\nLicense: MIT\nAutoReqProv: no
            %description\n%install\nmkdir -p %buildroot{site.dir}
            cp -r {site.dir}/lib %buildroot{site.dir}
            %files\n{site.dir}/lib\n""".replace(
            "    ", ""
        ),
    )
    home = {"HOME": str(site.dir)}
    succeed(
        site.plain(
            "rpmbuild -bb it.spec && rpm -i --justdb --dbpath $PWD/db rpmbuild/RPMS/*/it-libs-2*",
            home,
        )
    )
    succeed(site.tracked([site.program(HELLO, *flags)]))
    system = (
        f"bwrap --dev-bind / / --tmpfs /var/lib --bind db /var/lib/rpm {site.prefix}/bin/libcensus"
    )
    succeed(site.plain(f"{system} collect --once", home | {"LIBCENSUS_DB": site.address}))
    assert site.packages()["libit.so"] == ("it-libs", "2.1-3.el9")


@pytest.mark.needs_packages
def test_conda_tells_apart_the_packages_of_one_prefix(site):
    prefix = installed_tool("lmod")
    installed = {
        record["name"]: record["version"]
        for record in (json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json"))
    }
    succeed(site.tracked([prefix / "bin/lua", "-v"]))
    site.collect()
    (run,) = site.runs("lua")
    assert (run.package, run.version) == ("lua", installed["lua"])
    assert ("readline", installed["readline"]) in site.packages("lua").values()

    site.catalog("scan", prefix)
    unused = dict(site.report("unused", "package version"))
    assert unused["lmod"] == installed["lmod"] and not {"lua", "readline"} & set(unused)


@pytest.mark.needs_packages
def test_a_python_package_has_its_own_version(site):
    version = succeed(site.tracked([PYTHON, "-c", "import numpy; print(numpy.__version__)"]))
    site.collect()
    assert site.report("packages --package numpy", "package version launches") == [
        ("numpy", version.strip(), 1)
    ]


@pytest.mark.needs_packages
def test_what_pip_installs_and_upgrades(site):
    succeed(site.plain([PYTHON, "-m", "venv", "--without-pip", "--system-site-packages", "venv"]))
    for number, version in enumerate(["1.0", "2.0rc1"]):
        site.library("ext", f"int number = {number};")
        info = f"my_tool-{version}.dist-info"
        wheel = site.dir / f"my_tool-{version}-py3-none-any.whl"
        with zipfile.ZipFile(wheel, "w") as files:
            files.write(site.dir / "libext.so", "other,name/libext.so")
            files.writestr(
                "tool.py",
                "import ctypes, os\n"
                "def main(): ctypes.CDLL(os.path.dirname(__file__) + '/other,name/libext.so')",
            )
            files.writestr(
                f"{info}/METADATA", f"Metadata-Version: 2.1\nName: my-tool\nVersion: {version}\n"
            )
            files.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            files.writestr(f"{info}/entry_points.txt", "[console_scripts]\ntool = tool:main\n")
            files.writestr(f"{info}/RECORD", "")
        succeed(site.plain(["venv/bin/python", "-m", "pip", "install", "--no-index", wheel]))
        succeed(site.tracked(["venv/bin/tool"], {"SLURM_JOB_ID": str(number)}))
        site.collect()
    assert site.report("packages --package My_Tool", "version launches dynamic_launches") == [
        ("1.0", 1, 1),
        ("2.0rc1", 1, 1),
    ]
    assert site.report("executables", "package version") == [("my-tool", "1.0, 2.0rc1")]


def test_a_file_that_was_replaced_before_it_was_collected_gets_no_wrong_version(site):
    def install(version):
        flags = site.install("env/lib", "it", f"int number = {version};")
        record = {"name": "it", "version": str(version), "files": ["lib/libit.so"]}
        site.write("env/conda-meta/it.json", json.dumps(record))
        return flags

    program = site.program(HELLO, *install(1))
    succeed(site.tracked([program], {"SLURM_JOB_ID": "1"}))
    site.collect()
    succeed(site.tracked([program], {"SLURM_JOB_ID": "1 again"}))
    install(2)
    succeed(site.tracked([program], {"SLURM_JOB_ID": "2"}))
    install(3)
    succeed(site.tracked([program], {"SLURM_JOB_ID": "3"}))
    site.collect()
    site.catalog("scan", "env")
    assert (
        site.query(
            """SELECT job_id, l.version FROM census.runs JOIN census.run_libraries l USING (run_id)
           WHERE l.package = 'it' ORDER BY 1"""
        )
        == [("1", "1"), ("1 again", "1"), ("2", None), ("3", "3")]
    )


@pytest.mark.needs_root
def test_an_unreadable_folder_falls_back_on_the_path_until_a_scan_reads_it(site):
    folder = f"closed/nc-4.9-{HASH}"
    site.write(f"{folder}/.spack/spec.json", json.dumps(SPEC))
    succeed(site.tracked([site.program(HELLO, *site.install(f"{folder}/lib", "it"))]))
    (site.dir / "closed").chmod(0o700)
    for path in [site.spool, *site.spool.iterdir()]:
        os.chown(path, NOBODY if path.is_dir() else 0, NOBODY)
    login = {"LIBCENSUS_DB": site.login("loader", "census_collector")}
    succeed(site.with_database("collect", "--once", env=login, **as_user(NOBODY)))
    assert site.packages()["libit.so"] == ("nc", "4.9")
    site.catalog("scan", "closed")
    assert site.packages()["libit.so"] == ("netcdf-c", "4.9.2")


def test_paths_that_are_not_on_this_machine(site):
    expected = {
        "/eb/software/HDF5/1.14.0-gompi-2023a/lib/libhdf5.so": ("HDF5", "1.14.0-gompi-2023a"),
        "/gone/lib/python3.9/site-packages/scipy/linalg/_flapack.so": ("scipy", None),
        "/gone/R/x86_64-pc-linux-gnu-library/4.3/Rcpp/libs/Rcpp.so": ("Rcpp", None),
        f"/gone/py-numpy-1.26.4-{HASH}/lib/libnp.so": ("py-numpy", "1.26.4"),
        "/gone/libmine.so": (None, None),
    }
    spool.append(site, spool.start("/apps/program", spool.objects(*expected)))
    site.collect()
    assert site.packages() == {os.path.basename(path): name for path, name in expected.items()}


@pytest.mark.needs_packages
def test_an_unpacked_images_own_rpm_and_python_metadata(site):
    spec = """Name: it-libs\nVersion: 2.1\nRelease: 3.el9\nSummary: it\nLicense: MIT
        %description\n%install\nmkdir -p %buildroot/usr/lib64
        touch %buildroot/usr/lib64/libit.so\n%files\n/usr/lib64/libit.so\n"""
    site.write("it.spec", spec.replace("    ", ""))
    register = "rpm -i --nodeps --justdb --dbpath $PWD/image/var/lib/rpm rpmbuild/RPMS/*/it-libs-2*"
    succeed(site.plain(f"rpmbuild -bb it.spec && {register}", {"HOME": str(site.dir)}))
    wheels = "/usr/lib/python3.9/site-packages"
    site.write(f"image{wheels}/wheel-4.5.dist-info/METADATA", "Name: wheel\nVersion: 4.5\n")
    site.write(f"image{wheels}/wheel-4.5.dist-info/RECORD", "wheel/_core.so,,\n")
    libraries = ["/usr/lib64/libit.so", f"{wheels}/wheel/_core.so"]
    for path in libraries:
        site.write("image" + path, "")

    inside = spool.variables(APPTAINER_CONTAINER=site.dir / "image")
    start = spool.start("/usr/bin/program", inside, spool.objects(*libraries), time=time.time_ns())
    spool.append(site, start)
    site.collect()
    assert site.packages() == {"libit.so": ("it-libs", "2.1-3.el9"), "_core.so": ("wheel", "4.5")}
