"""catalog conventions: a site says what is the system's, a vendor's and its own."""

import os

import pytest
import spool_format as spool
from harness import succeed

pytestmark = pytest.mark.of_the_command

DEFAULT_ORIGINS = {
    "/usr/lib64/liba.so": "vendor",
    "/opt/intel2024/libb.so": "vendor",
    "/opt/stack/libc.so": "site",
    "/opt/home2/ann/libd.so": "user",
    "/opt/homebrew/libe.so": "site",
    "/gpfs/c++ (old)/libh.so": "user",
    "/gpfs/vendor/libg.so": "user",
    "/apps/libmpi_cray.so": "site",
}


@pytest.fixture
def site(site):
    spool.append(site, spool.start("/data/program", spool.objects(*DEFAULT_ORIGINS)))
    site.collect()
    return site


def origins(site, options=""):
    return dict(site.report(f"libraries {options}", "library origin"))


def change(site, text):
    site.catalog("conventions", site.write("conventions", text))


def test_what_is_printed_reads_back_as_the_defaults(site):
    assert origins(site) == DEFAULT_ORIGINS
    printed = site.catalog("conventions")
    change(site, printed)
    assert origins(site) == DEFAULT_ORIGINS and site.catalog("conventions") == printed


def test_a_change_renames_old_files_outlives_a_migration_and_can_be_undone(site):
    text = """\ufeff# ours\r
        Site-Directories += "/gpfs/c++ (old)/"\r
        vendor_directories = /gpfs/v*r, /nowhere\r
        home_directories =\r\n"""
    change(site, text)
    succeed(site.with_database("db", "migrate"))
    assert origins(site) == DEFAULT_ORIGINS | {
        "/opt/intel2024/libb.so": "site",
        "/opt/home2/ann/libd.so": "site",
        "/gpfs/c++ (old)/libh.so": "site",
        "/gpfs/vendor/libg.so": "vendor",
    }
    site.catalog("conventions", os.devnull)
    assert origins(site) == DEFAULT_ORIGINS


def test_what_the_filters_leave_out(site):
    def left_out(option):
        return {os.path.basename(path) for path in DEFAULT_ORIGINS.keys() - origins(site, option)}

    assert left_out("--exclude-runtimes") == {"libc.so", "libmpi_cray.so"}
    assert left_out("--exclude-system") == {"liba.so"}
    site.catalog("patterns", site.write("patterns", "/opt/homebrew = Our_MPI/1"))
    change(
        site,
        "runtime_libraries = lib[ab]\nruntime_packages += our_mpi\nsystem_directories += /apps",
    )
    assert left_out("--exclude-runtimes") == {"liba.so", "libb.so", "libe.so"}
    assert left_out("--exclude-system") == {"liba.so", "libmpi_cray.so"}


@pytest.mark.needs_root
def test_the_first_uid_of_users(site):
    library = site.write("libowned.so", "")
    os.chown(library, 700, -1)
    spool.append(site, spool.start("/data/program", spool.objects(str(library)), key=2))
    site.collect()
    assert origins(site)[str(library)] == "site"
    change(site, "first_user_uid = 500")
    assert origins(site)[str(library)] == "user"


@pytest.mark.parametrize(
    "line, cause",
    [
        ("site_directories /stack", "name = values"),
        ("site_dirs = /stack", "unknown name 'site_dirs'; use first_user_uid, system_directories"),
        ("first_user_uid = 5OO", "one whole number"),
        ("first_user_uid += 500", "one whole number"),
        ("site_directories += /a[z-a]", "'/a[z-a]' is no pattern"),
        ("runtime_libraries += libfoo.so.1", "as in libfoo"),
        ("site_directories += /a:/b", "blanks between"),
        ("home_directories += ~/x", "without ~"),
        ("site_directories += /", "'/' is no pattern"),
        ("site_directories += " + "/a " * 1001, "1000 patterns"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named_with_its_line_and_changes_nothing(site, line, cause):
    before = site.catalog("conventions")
    file = site.write("conventions", f"home_directories += people\n{line}")
    status, _, message = site.with_database("catalog", "conventions", file)
    assert status == 1 and cause in message and "2: " in message
    assert site.catalog("conventions") == before
