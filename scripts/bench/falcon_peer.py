"""falcON at its fastest: in float, built for this processor, and timed without a wrapper."""

import ctypes
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np

from bench import machine, packages
from bench.program import Array, State
from bench.suite import BenchError

REQUIREMENT = "tambora==0.1.0a1"  # It ships falcON's source.
SOURCE = "tambora/dynamics/forces/self_gravity/falcON/_falcON_src"
FLAGS = "-O3 -march=native -ffast-math -fno-semantic-interposition -DfalcON_SINGLE"
DRIVER = Path(__file__).with_name("falcon_driver.cc")


def build(folder: Path, library: Path) -> None:
    source = folder / SOURCE
    if not source.is_dir() and not packages.install(REQUIREMENT, folder):
        raise BenchError(f"could not install {REQUIREMENT}")
    compiler = [os.environ.get("CXX", "c++"), "-std=c++14", "-w", "-fPIC"]
    headers = [f"-I{source / name}" for name in ("inc", "inc/public", "inc/utils")]
    files = [str(file) for file in (DRIVER, *source.glob("src/*.cc"))]
    try:
        subprocess.run([*compiler, *FLAGS.split(), *headers, "-c", *files], cwd=folder, check=True)
        # Linked with -ffast-math, it would switch off subnormal numbers in this whole process.
        objects = map(str, folder.glob("*.o"))
        subprocess.run([*compiler, "-shared", *objects, "-o", str(library)], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise BenchError(f"could not build falcON; set CXX to a C++ compiler ({error})") from error


@cache
def load() -> ctypes.CDLL:
    folder = packages.folder_for("falcon", f"{REQUIREMENT} {FLAGS} {DRIVER.read_text()}")
    library = folder / "falcon.so"
    if not library.exists():
        print("Building falcON", file=sys.stderr)
        build(folder, library)
    print(
        f"falcON from {REQUIREMENT}: built with {FLAGS}.\n"
        "  Timed on its second pass, with a warm tree. Its Python wrappers build the tree cold,\n"
        "  and tambora's in double, so figures taken through them would flatter Periapse.",
        flush=True,
    )
    return ctypes.CDLL(str(library))


def force_pass(state: State, theta: float) -> tuple[float, Array]:
    """The seconds for a tree and its forces, and the unsoftened accelerations."""
    timed = load().time_falcon
    timed.restype = ctypes.c_double
    acceleration = np.empty_like(state.position)
    particles = len(state.mass), state.mass.ctypes, state.position.ctypes
    with machine.pinned(1):
        return timed(*particles, ctypes.c_double(theta), acceleration.ctypes), acceleration
