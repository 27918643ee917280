"""Peers from PyPI, each in a folder of its own."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from bench import machine


def folder_for(name: str, recipe: str) -> Path:
    # Nodes that share a file system need not share a processor.
    key = hashlib.sha256(f"{recipe} {machine.processor()}".encode()).hexdigest()
    return Path(sys.prefix) / f"{name}-{key[:8]}"


def install(requirement: str, target: Path, *options: str, **environment: str) -> bool:
    print(f"Installing {requirement} from PyPI into {target}", file=sys.stderr)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    pip += ["--no-deps", "--no-cache-dir", "--target", str(target), requirement, *options]
    return subprocess.run(pip, env=os.environ | environment, check=False).returncode == 0
