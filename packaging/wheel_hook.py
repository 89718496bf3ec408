"""Hatchling's build hook: puts the command, the library and the forwarder into the wheel.

It builds them with cargo, unless OCLSHIM_WHEEL_TREE names an installed tree
and OCLSHIM_WHEEL_PLATFORM its platform tag.
"""

import json
import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# For each system: the path in an installed tree, which the wheel keeps, and cargo's name for the file.
FILES = {
    "linux": {
        "bin/oclshim": "oclshim",
        "lib/liboclshim.so.1": "liboclshim.so",
        "lib/liboclshim-opencl.so.1": "liboclshim_opencl.so",
        "lib/oclshim/libOpenCL.so.1": "liboclshim_opencl.so",
        "lib/oclshim/libOpenCL.so": "liboclshim_opencl.so",
    },
    "win_": {
        "bin/oclshim.exe": "oclshim.exe",
        "bin/oclshim.dll": "oclshim.dll",
        "lib/oclshim/OpenCL.dll": "oclshim_opencl.dll",
    },
}
NOTICES = "share/doc/oclshim/THIRD-PARTY-LICENSES"


def build_with_cargo(root: str) -> dict[str, Path]:
    """Gives each file that cargo made, by its name."""
    if not shutil.which("cargo"):
        raise RuntimeError("Building oclshim needs Rust's cargo. Install Rust, or use a prebuilt wheel.")
    command = ["cargo", "build", "--locked", "--release", "--message-format=json-render-diagnostics"]
    messages = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    files = [Path(file) for message in messages for file in json.loads(message).get("filenames", [])]
    return {file.name: file for file in files}


class NativeFiles(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError(
                "oclshim is mostly compiled code, so it has no editable install. Leave out -e."
            )
        tree = os.environ.get("OCLSHIM_WHEEL_TREE")
        platform = (
            os.environ["OCLSHIM_WHEEL_PLATFORM"] if tree else sysconfig.get_platform().replace("-", "_")
        )
        names = next((names for system, names in FILES.items() if system in platform), None)
        if names is None:
            raise RuntimeError(f"oclshim's Python package is for Linux and Windows, and this is {platform}.")
        if tree:
            sources = {path: Path(tree, path) for path in names}
            if Path(tree, NOTICES).exists():
                build_data["extra_metadata"][str(Path(tree, NOTICES))] = "THIRD-PARTY-LICENSES"
        else:
            built = build_with_cargo(self.root)
            sources = {path: built[name] for path, name in names.items()}

        # Hatchling takes each source file once, and the forwarder is needed under three names.
        self.copies = tempfile.TemporaryDirectory()
        for path, source in sources.items():
            Path(self.copies.name, path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, Path(self.copies.name, path))
        build_data["force_include"][self.copies.name] = "oclshim"
        build_data.update(tag=f"py3-none-{platform}", pure_python=False)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.copies.cleanup()
