"""What `catalog scan` infers to be inside binaries that have no stamp."""

import re
import shutil

import pytest
from harness import installed_tool, succeed

COMPRESSES = """int compress(), uncompress();
    int main(int count, char **words) { return count > 9 && compress() + uncompress(); }"""

# The package that holds it, its archive, and the functions that a program calls.
REAL = {
    "zlib": ("zlib1g-dev", "libz.a", "uncompress"),
    "openssl": ("libssl-dev", "libcrypto.a", "OpenSSL_version"),
    "hdf5": ("libhdf5-dev", "hdf5/serial/libhdf5.a", "H5Fopen"),
    "fftw": ("libfftw3-dev", "libfftw3.a", "fftw_plan_dft_1d"),
    "curl": ("libcurl4-openssl-dev", "libcurl.a", "curl_easy_perform"),
    "sqlite": ("libsqlite3-dev", "libsqlite3.a", "sqlite3_open"),
    "bzip2": ("libbz2-dev", "libbz2.a", "BZ2_bzCompress"),
    "expat": ("libexpat1-dev", "libexpat.a", "XML_Parse"),
    "libpng": ("libpng-dev", "libpng16.a", "png_read_info"),
    "libjpeg-turbo": ("libjpeg62-turbo-dev", "libjpeg.a", "jpeg_start_compress"),
    "libtiff": ("libtiff-dev", "libtiff.a", "TIFFGetVersion"),
    "pcre2": ("libpcre2-dev", "libpcre2-8.a", "pcre2_config_8 pcre2_get_error_message_8"),
    "libssh2": ("libssh2-1-dev", "libssh2.a", "libssh2_session_handshake"),
    # Debian has no small archives of these, so the shared libraries stand in without their names.
    "netcdf-c": ("libnetcdf19", "libnetcdf.so.19", ""),
    "openblas": ("libopenblas0-serial", "openblas-serial/libopenblas.so.0", ""),
}


def inferred(site):
    rows = site.report("binaries", "path contents")
    return {path.split("/")[-1]: re.findall(r"(\S+) \(inferred\)", its or "") for path, its in rows}


@pytest.mark.needs_packages
def test_real_libraries_and_their_versions_in_stripped_binaries(site):
    root = installed_tool("archives")
    lines = (line.split() for line in (root / "versions").read_text().splitlines())
    versions = {
        name.split(":")[0]: re.match(r"(\d+:)?(\d+(\.\d+)+)", its)[2] for name, its in lines
    }
    (site.dir / "bin").mkdir()
    for number, (_, file, functions) in enumerate(REAL.values()):
        library = root / "usr/lib/x86_64-linux-gnu" / file
        if functions:
            wanted = [f"-Wl,-u,{name}" for name in functions.split()]
            ignoring = "-Wl,--unresolved-symbols=ignore-all"
            site.compile(f"bin/{number}", "int main(void) {}", "-s", ignoring, *wanted, library)
        else:
            soname = library.name.encode()
            (site.dir / f"bin/{number}").write_bytes(
                library.read_bytes().replace(soname, b"x" * len(soname))
            )
    site.catalog("scan", "bin")
    shutil.rmtree(site.dir / "bin")
    assert inferred(site) == {
        str(number): [f"{name}/{versions[package]}"]
        for number, (name, (package, *_)) in enumerate(REAL.items())
    }


def zlib_source(version):
    banner = f" deflate {version} Copyright 1995-2017 Jean-loup Gailly and Mark Adler "
    return f'const char banner[] = "{banner}"; int compress() {{}} int uncompress() {{}}'


def test_a_flag_reaches_the_runs_of_what_holds_a_library_and_says_that_it_is_inferred(site):
    for name, version in [("old", "1.2.11"), ("idle", "1.2.11.1"), ("new", "1.3")]:
        site.compile(f"bin/{name}", zlib_source(version) + COMPRESSES, "-static", "-s")
    holder = site.install("bin", "holder", zlib_source("1.2.11"), "-s")
    site.compile("loads", "int main(void) {}", *holder)
    site.compile("bin/dynamic", zlib_source("1.2.11") + COMPRESSES, site.library("z"))
    site.compile("bin/old-but-run", zlib_source("1.2.11") + COMPRESSES, "-s")
    site.catalog("scan", "bin")
    succeed(site.tracked("./loads && bin/old-but-run && bin/new"))
    site.collect()
    site.catalog("flag", "zlib/<1.2.12", "--faulty")
    rows = site.report("flagged", "executable found_as launches relink is_certain evidence")
    assert {row[4:] for row in rows} == {(False, "inferred")}
    assert {
        (path.split("/")[-1], *rest, relink.split("/")[-1]) for path, *rest, relink, _, _ in rows
    } == {
        ("old", "static", 0, "old"),
        ("idle", "static", 0, "idle"),
        ("old-but-run", "static", 1, "old-but-run"),
        ("libholder.so", "static", 0, "libholder.so"),
        ("loads", "in a shared object", 1, "libholder.so"),
    }
    assert len(site.report("flagged --package zlib/1.2.11")) == len(rows)


def test_the_archives_that_identify_infers_are_stored(site):
    """Also those that the scan comes to later, or that an earlier one has found."""
    site.catalog("patterns", site.write("patterns", f"{site.dir}/sw/{{package}}/{{version}}\n"))
    for package, source in [
        ("mesh/1", "int mesh(void) { return 0; }"),
        ("mesh/2", "int mesh(void) { return getpid() < 0; }"),
        ("idle/1", "int idle(void) {}"),
    ]:
        site.archive("it", source)
        (site.dir / "sw" / package).mkdir(parents=True)
        shutil.move(site.dir / "libit.a", site.dir / "sw" / package)
    for name, version in [("early/one", 1), ("late/two", 2)]:
        site.compile(
            name, "int mesh(void); int main(void) { return mesh(); }", f"sw/mesh/{version}/libit.a"
        )
    site.catalog("scan", "early", "sw")
    site.catalog("scan", "late")
    assert inferred(site) == {"one": ["mesh/1"], "two": ["mesh/2"]}
    site.catalog("flag", "mesh/1")
    assert site.report("flagged", "executable evidence") == [(f"{site.dir}/early/one", "inferred")]


def test_a_copied_variable_is_no_sign_of_an_archive(site):
    source = "int table[4] = {1};"
    site.archive("data", source)
    site.program(
        "extern int table[4]; int main(void) { return table[1]; }", site.library("data", source)
    )
    site.catalog("scan", ".")
    assert inferred(site)["program"] == []
