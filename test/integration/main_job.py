"""What every way of installing must be able to do: link, run, collect and report."""

from harness import succeed
from programs import CALLS_USED


def run_main_job(site, prefix):
    site.prefix = prefix
    site.env = site.environment_of(prefix)
    env = {"LIBCENSUS_DB": site.server.new_database("template0")}
    succeed(site.libcensus("db", "migrate", env=env))
    assert "Tracking is safe" in succeed(site.libcensus("doctor", env=env))

    source = "int used(void) { return 0; }"
    site.compile("dynamic", CALLS_USED, site.library("shared", source), tracked=True)
    site.compile("static", CALLS_USED, "-g", "-static", site.archive("own", source), tracked=True)
    site.same("./dynamic && ./static")
    assert any(
        "-g" in (unit["flags"] or "") for unit in site.stamp("static")["units"]
    ), "by libdwarf"

    succeed(site.libcensus("collect", "--once", env=env))
    rows = site.report("libraries", "library linkage links launches", env=env)
    assert (f"{site.dir}/libshared.so", "shared", 1, 1) in rows
    assert (f"{site.dir}/libown.a", "static", 1, 1) in rows
    return env
