# Spack supplies this file's names as it loads it, so the linters cannot know them.
# flake8: noqa: F403, F405
# mypy: ignore-errors
from pathlib import Path

from spack.package import *


class Pgas(CMakePackage):
    """One-sided communication: OpenSHMEM 1.6 at memory speed."""

    # The clone that holds this recipe.
    git = Path(__file__).resolve().parents[4].as_uri()

    license("BSD-3-Clause")

    version("main", branch="main")

    variant("ofi", default=True, description="Build the libfabric transport")
    variant("pmix", default=True, description="Start under PMIx launchers")
    variant("ucx", default=True, description="Build the UCX transport")
    variant("verbs", default=True, description="Build the verbs transport")
    variant("libdw", default=True, description="Read debug information with libdw")
    variant("static", default=True, description="Build the static library too")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.21:", type="build")
    depends_on("pkgconfig", type="build")

    depends_on("fmt@9:")
    depends_on("hwloc@2.5:")
    depends_on("libfabric@1.15:", when="+ofi")
    depends_on("pmix@3.2:", when="+pmix")
    depends_on("ucx@1.13: +thread_multiple", when="+ucx")
    depends_on("rdma-core@35:", when="+verbs")
    depends_on("elfutils", when="+libdw")

    requires("platform=linux", msg="pgas runs only on Linux")
    conflicts("%gcc@:11", msg="pgas needs GCC 12 or later")
    conflicts("%clang@:13", msg="pgas needs Clang 14 or later")

    sanity_check_is_file = ["bin/oshcc", "bin/oshfort", "bin/oshrun", "include/shmem.h"]

    def cmake_args(self):
        return [
            self.define("BUILD_TESTING", False),
            self.define("PGAS_BUILD_EXAMPLES", False),
            self.define_from_variant("PGAS_WITH_OFI", "ofi"),
            self.define_from_variant("PGAS_WITH_PMIX", "pmix"),
            self.define_from_variant("PGAS_WITH_UCX", "ucx"),
            self.define_from_variant("PGAS_WITH_VERBS", "verbs"),
            self.define_from_variant("PGAS_WITH_LIBDW", "libdw"),
            self.define_from_variant("PGAS_STATIC", "static"),
            # Spack has no package of lowdown, which the manual pages need.
            self.define("PGAS_BUILD_DOCS", False),
            # Spack's own compiler wrappers work only while Spack builds.
            self.define("PGAS_WRAPPER_CC", self.compiler.cc),
            self.define("PGAS_WRAPPER_CXX", self.compiler.cxx),
        ]

    def setup_dependent_build_environment(self, env, dependent_spec):
        # A dependent package is built through those wrappers, of the languages that it uses.
        for name in ("cc", "cxx"):
            if wrapper := getattr(dependent_spec.package.module, f"spack_{name}", None):
                env.set(f"SHMEM_{name.upper()}", wrapper)
