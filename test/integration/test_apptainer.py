"""The real Apptainer and Charliecloud, as a user other than root."""

import os
import re
import shutil
import subprocess

import pytest
from harness import JOB, NOBODY, as_user, installed_tool, succeed, sysroot
from images import LIBC, copy_into, debian_image, empty_image, musl_image
from programs import HELLO, tls_library
from services import service

pytestmark = [pytest.mark.needs_packages, pytest.mark.needs_root]

USER = as_user(NOBODY)


@pytest.fixture
def site(site):
    home = site.root / "home"
    home.mkdir()
    os.chown(home, NOBODY, NOBODY)
    site.spool.chmod(0o3733)
    own = {"HOME": str(home), "USER": "nobody", "APPTAINER_CONFIGDIR": str(home)} | JOB
    for env in (site.env, site.plain_env):
        env |= own | {"PATH": f"{env['PATH']}:{installed_tool('apptainer')}/bin"}
    site.configure("track_apptainer = yes")
    return site


def same(site, line, env=None):
    """Returns the output. Apptainer says some things by itself, and must say no more."""
    plain = site.plain(line, env, **USER)
    assert plain.status == 0, plain
    assert site.tracked(line, env, **USER) == plain
    return plain.stdout


def test_one_setting_tracks_inside_whatever_the_options(site):
    image = debian_image(site)
    choices = ["", "--cleanenv", "--compat", "--no-eval", "-eC", "--writable-tmpfs --pid"]
    choices += [
        "--no-mount hostfs,tmp -B /var/log:/mnt --env A=b",
        "--fakeroot --ignore-fakeroot-command",
    ]
    for options in choices:
        same(site, f"apptainer -q exec {options} debian solver")
        record = site.start("solver")
        assert (record["job_id"], record["image"], record["in_container"]) == (
            "77",
            str(image),
            True,
        )
        assert site.dlopened("solver") == ["libplugin.so"], options
        site.empty_spool()


def test_the_image_names_its_files(site):
    image = debian_image(site)
    site.compile("debian/usr/bin/static", HELLO, "-static", tracked=True)
    same(site, "apptainer exec --cleanenv debian sh -c 'solver && static'")
    site.collect()
    packages = site.packages("solver")
    assert packages["libsolve.so.1.2"] == ("libsolve1", "1.2-3")
    assert packages["libplugin.so"] == ("plugin", "4.5")
    assert [(run.image, run.job_id) for run in site.runs("static")] == [(str(image), "77")]
    assert site.report("packages --package libsolve1", "origin launches") == [("user", 1)]
    assert site.report("containers", "image users jobs") == [(str(image), 1, 1)]
    assert str(image) not in str(site.report("containers --anonymize"))


def test_a_file_that_is_mounted_over_the_images_does_not_take_its_name(site):
    debian_image(site)
    site.library("other", "int used(void) { return 0; } int other;")
    same(site, "apptainer exec -B libother.so:/usr/lib/libsolve.so.1.2 debian solver")
    site.collect()
    assert site.packages("solver")["libsolve.so"] == (None, None)


def test_nor_does_a_script(site):
    debian_image(site)
    site.write("debian/var/lib/dpkg/info/libsolve1.list", "/usr/bin/tool\n")
    site.write("debian/usr/bin/tool", "#!/bin/sh\necho packaged\n", 0o755)
    site.write("mine", "#!/bin/sh\necho mine\n", 0o755)
    for options, rows in [("-B mine:/usr/bin/tool", []), ("-B /var/log:/mnt", [(1,)])]:
        same(site, f"apptainer exec {options} debian tool")
        site.collect()
        assert site.report("packages --package libsolve1", "launches") == rows


def test_an_instance_is_no_image_and_a_node_that_is_off_adds_no_mount(site):
    debian_image(site)
    site.tracked("apptainer exec instance://none solver", **USER)
    assert site.start("apptainer")["image"] is None
    succeed(site.libcensus("spool", "off"))
    same(site, "apptainer exec debian sh -c 'echo $APPTAINER_BIND'")


def test_a_packed_image_without_a_configuration_file(site):
    debian_image(site)
    succeed(site.plain("apptainer -q build debian.sif debian", **USER))
    line = "apptainer -q exec --compat --unsquash debian.sif solver"
    same(site, line)
    assert site.start("solver")["image"] == site.start("apptainer")["image"]
    assert site.start("solver")["image"] == f"{site.dir}/debian.sif"
    site.empty_spool()
    site.config.unlink()
    same(site, line)
    assert site.starts("solver") == []


def test_where_a_mount_might_fail_it_runs_untracked(site):
    image = debian_image(site)
    succeed(site.plain(f"chown -R {NOBODY} {image}; mkdir empty"))
    for options, env in [
        ("-w --no-mount cwd,home", {}),
        ("--no-mount cwd,home", {"APPTAINER_WRITABLE": "1"}),
        ("--underlay", {}),
        (f"-B empty:{site.prefix}", {}),
        (f"-B empty:{site.prefix}/lib/libcensus/lib", {}),
        (f"-B empty:/tmp/..{site.prefix}", {}),
        ("", {"APPTAINER_BIND": f"/var/log,empty:{site.prefix}/lib/"}),
    ]:
        same(site, f"apptainer -q exec {options} debian solver", env)
        assert site.starts("solver") == [], options
    assert {record["image"] for record in site.starts("apptainer")} == {str(image)}


def test_a_32_bit_program(site):
    image = empty_image(site, "small")
    for path in ("/lib/ld-linux.so.2", "/lib32/libc.so.6"):
        copy_into(image, path, "/lib/" + os.path.basename(path))
    site.compile("small/usr/bin/hello", HELLO, "-m32", "-idirafter/usr/include/x86_64-linux-gnu")
    for options in ("", "--no-eval"):
        same(site, f"apptainer exec {options} small hello")
    assert len(site.starts("hello")) == 2


def test_musl_and_an_unfit_glibc_run_untracked_and_silent(site):
    musl_image(site)
    assert same(site, "apptainer exec musl hello") == "hello\n"

    old, debian = sysroot("2.17"), installed_tool("debian-11") / "lib/x86_64-linux-gnu"
    flags = [f"--sysroot={old}", f"-B{old}/usr/lib64", f"-L{old}/lib64"]
    large = tls_library(site, "large", 1 << 16, 16, "initial-exec", "-nostdlib")
    site.compile("hello", HELLO, large, *flags)
    for name, libraries in [("2.17", old / "lib64"), ("2.31", debian)]:
        image = empty_image(site, name)
        copy_into(image, libraries / "ld-linux-x86-64.so.2", "/lib64/ld-linux-x86-64.so.2")
        copy_into(image, libraries / "libc.so.6", "/lib64/libc.so.6" if name == "2.17" else LIBC)
        for file in ("hello", "liblarge.so"):
            shutil.copy(site.dir / file, image / "usr/bin")
        site.write(f"{name}/usr/bin/script", "#!/usr/bin/hello -x\n", 0o755)
        for program in ("hello", "script"):
            assert same(site, f"apptainer exec {name} {program}") == "hello\n"
        same(site, f"apptainer exec {name} hello", {"LIBCENSUS_CONFIG": os.devnull})
    assert site.starts("hello") == []


def test_the_launchers_record_alone_gives_the_hours(site):
    site.configure("")
    image = debian_image(site)
    site.compile("debian/usr/bin/wait", "int main(void) { sleep(2); }")
    (site.dir / "latest").symlink_to("debian")
    copy = shutil.copytree(image, site.dir / "for-charliecloud", symlinks=True)
    lines = ["exec apptainer exec latest wait", f"exec ch-run -c /tmp -v {copy} -- wait 2>&-"]
    with service(site):
        jobs = [
            subprocess.Popen(
                line, shell=True, cwd=site.dir, env=site.env | {"SLURM_JOB_ID": job}, **USER
            )
            for job, line in zip("12", lines)
        ]
        assert [job.wait() for job in jobs] == [0, 0]
    assert site.runs("wait") == []
    assert sorted(site.report("containers", "image users jobs")) == [
        (str(image), 1, 1),
        (str(copy), 1, 1),
    ]
    hours = site.query(
        "SELECT sum(core_hours) * 3600 FROM census.runs WHERE image IS NOT NULL GROUP BY image"
    )
    assert all(seconds > 1.5 for (seconds,) in hours)
    same(site, f"ch-run {copy} -- solver")


def test_no_option_of_apptainers_is_taken_for_the_image(site):
    site.configure("")
    texts = succeed(site.plain("apptainer shell --help; apptainer instance start --help", **USER))
    options = set(re.findall(r"^ +(?:(-.), )?(--[a-z-]+) [a-z]\w* ", texts, re.M))
    words = [word for names in options for name in names if name for word in (name, "/etc")]
    assert len(options) > 30
    address = "oras://me:secret@host/image:1?token=secret"
    site.tracked(["apptainer", "-d", "shell", "--help", *words, address], **USER)
    assert site.start("apptainer")["image"] == "oras://host/image:1"
