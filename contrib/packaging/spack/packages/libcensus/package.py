"""The recipe for Spack. docs/install.md says how to use it."""

# flake8: noqa: F403, F405
import os
from typing import List

from spack.package import *


class Libcensus(MesonPackage):
    """Tells a computing centre which software its users link and run."""

    # The archive that `meson dist` makes, in the current directory.
    url = f"file://{os.getcwd()}/libcensus-0.2.0.tar.xz"
    manual_download = True

    license("MIT")

    version("0.2.0")

    variant("traces", default=False, description="Read OTF2 traces")

    depends_on("c", type="build")
    depends_on("meson@0.56:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("python@3.6:", type="build")

    depends_on("capstone")
    depends_on("elfutils")
    depends_on("jansson")
    depends_on("libcsv")
    depends_on("libdwarf")
    depends_on("libmd")
    depends_on("libmicrohttpd")
    depends_on("libunistring")
    depends_on("libzip")
    depends_on("postgresql")
    depends_on("util-linux")
    depends_on("zlib-api")
    depends_on("otf2@3:", when="+traces")

    requires("platform=linux")

    def meson_args(self) -> List[str]:
        traces = "enabled" if self.spec.satisfies("+traces") else "disabled"
        return ["-Dtests=disabled", f"-Dtraces={traces}"]
