"""Has the Makefile build the program, and puts it into the wheel. pyproject.toml names this."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MOST_JOBS = 8


class ProgramHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        make(root, "build/periapse.1")
        # The program uses no Python, so one wheel serves every version of it.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["tag"] = f"py3-none-{platform}"
        build_data["pure_python"] = False
        build_data["shared_data"] = {
            "build/periapse.1": "share/man/man1/periapse.1",
            "scripts/package/completion.bash": "share/bash-completion/completions/periapse",
        }
        for pattern in "slurm/*.sbatch", "paraview/*.py":
            for path in sorted((root / "scripts").glob(pattern)):
                name = f"{path.parent.name}/{path.name}"
                build_data["shared_data"][f"scripts/{name}"] = f"share/periapse/{name}"
        if version != "editable":  # which finds the program in build/
            build_data["force_include"]["build/periapse"] = "periapse/bin/periapse"


def make(root: Path, target: str) -> None:
    if sys.platform != "linux":
        sys.exit(f"Periapse needs Linux, and this is {sys.platform}")
    if not shutil.which("make"):
        sys.exit("missing: GNU make\n  On Debian or Ubuntu:  sudo apt-get install make")
    jobs = os.environ.get("JOBS") or min(len(os.sched_getaffinity(0)), MOST_JOBS)
    command = ["make", "-s", f"-j{jobs}", "BUILD=build", target]
    if subprocess.run(command, cwd=root, check=False).returncode:
        sys.exit("Periapse's program was not built; the reason stands above")
