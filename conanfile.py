"""The Conan 2 recipe. It builds through CMakeLists.txt, so it needs cargo on the PATH."""

import os
import re

from conan import ConanFile
from conan.errors import ConanInvalidConfiguration
from conan.tools.cmake import CMake, CMakeToolchain, cmake_layout
from conan.tools.files import copy, load


class Oclshim(ConanFile):
    name = "oclshim"
    description = "The OpenCL program layer: fast, cached, never stale programs for C and C++"
    license = "MIT OR Apache-2.0"
    topics = ("opencl", "gpgpu", "cache")
    # The static library is in the package too, as oclshim::static.
    package_type = "shared-library"
    settings = ("os", "arch", "compiler", "build_type")

    def set_version(self) -> None:
        manifest = load(self, os.path.join(self.recipe_folder, "Cargo.toml"))
        self.version = re.findall(r'^version = "(.*)"', manifest, re.MULTILINE)[0]

    def export_sources(self) -> None:
        built = (
            "target",
            "build",
            ".git",
            "fuzz/target",
            "fuzz/corpus",
            "fuzz/artifacts",
        )
        copy(self, "*", self.recipe_folder, self.export_sources_folder, excludes=built)

    def validate(self) -> None:
        if self.settings.os != "Linux":
            raise ConanInvalidConfiguration("The recipe builds only for Linux. For Windows, use the zip.")

    def package_id(self) -> None:
        # The interface is C, and the C++ headers are compiled by their user.
        del self.info.settings.compiler

    def layout(self) -> None:
        cmake_layout(self)

    def generate(self) -> None:
        toolchain = CMakeToolchain(self)
        toolchain.cache_variables["OCLSHIM_CARGO_PROFILE"] = (
            "dev" if self.settings.build_type == "Debug" else "release"
        )
        if folder := self.conf.get("user.oclshim:cargo_target_dir"):
            toolchain.cache_variables["OCLSHIM_CARGO_TARGET_DIR"] = folder
        toolchain.generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self) -> None:
        CMake(self).install()
        for name in ("LICENSE-APACHE", "LICENSE-MIT"):
            copy(
                self,
                name,
                self.source_folder,
                os.path.join(self.package_folder, "licenses"),
            )

    def package_info(self) -> None:
        self.cpp_info.libs = ["oclshim"]
        # CMake gets the package's own files, which have every target and oclshim_check_kernels.
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = ["lib/cmake/oclshim"]
