"""REBOUND at its fastest: built for this processor, and stepping without Python."""

import ctypes
import hashlib
import importlib
import os
import re
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from types import ModuleType

import numpy as np

from bench import machine
from bench.program import Array, State
from bench.suite import BenchError

REQUIREMENT = "rebound==5.2.5"
FLAGS = "-O3 -march=native -fno-math-errno -fno-semantic-interposition"


def install(target: Path) -> None:
    print(f"Installing {REQUIREMENT} from PyPI into {target}", file=sys.stderr)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    pip += ["--no-deps", "--no-cache-dir", "--target", str(target), REQUIREMENT]
    recording = os.environ | {"CFLAGS": f"{FLAGS} -frecord-gcc-switches"}
    for source in ("--no-binary", "--only-binary"):
        if subprocess.run([*pip, source, "rebound"], env=recording, check=False).returncode == 0:
            return
    raise BenchError(f"could not install {REQUIREMENT}")


def describe_build(library: Path) -> str:
    """Taken from the switches that the compiler recorded, since a build may ignore CFLAGS."""
    switches = re.search(rb"[ -~]*-march=[ -~]*", library.read_bytes())
    if switches and b"-O3" in switches[0] and b"-fno-math-errno" in switches[0]:
        return f"built from source with {FLAGS}"
    return "as packaged, which is slower than a native build"


@cache
def load() -> ModuleType:
    # Nodes that share a file system need not share a processor.
    key = hashlib.sha256(f"{REQUIREMENT} {FLAGS} {machine.processor()}".encode()).hexdigest()
    target = Path(sys.prefix) / f"rebound-{key[:8]}"
    if not (target / "rebound").is_dir():
        install(target)
    sys.path.insert(0, str(target))
    rebound = importlib.import_module("rebound")
    print(f"REBOUND {rebound.__version__}: {describe_build(Path(rebound.__libpath__))}", flush=True)
    return rebound


class Leapfrog:
    """REBOUND's drift-kick-drift, staggered to take the very steps of kick-drift-kick.

    Both alternate whole kicks and drifts, and differ only in how they start and stop. With that
    made good outside the timed part, the two codes must agree to rounding.
    """

    def __init__(self, start: State, softening: float) -> None:
        rebound = load()
        self.start = start
        self.simulation = rebound.Simulation()
        self.simulation.integrator = "leapfrog"
        self.simulation.gravity = "basic"
        self.simulation.softening = softening
        blank, handle = rebound.Particle(), ctypes.byref(self.simulation)
        for _ in start.mass:
            rebound.clibrebound.reb_simulation_add(handle, blank)
        self.simulation.N_active = start.heavy

    def run(self, step: float, steps: int) -> tuple[float, Array]:
        """The seconds that the steps take, and the positions after them."""
        position, velocity = self.start.position, self.start.velocity
        self._place(position - step / 4 * velocity, velocity)
        self._advance(step / 2, 1)
        _, kicked = self._read()
        self._place(position + step / 2 * kicked, kicked)
        seconds = self._advance(step, steps)
        position, velocity = self._read()
        return seconds, position - step / 2 * velocity

    def _advance(self, step: float, steps: int) -> float:
        self.simulation.dt = step
        with machine.pinned(1):
            start = time.perf_counter()
            self.simulation.steps(steps)
            return time.perf_counter() - start

    def _place(self, position: Array, velocity: Array) -> None:
        self.simulation.set_serialized_particle_data(
            m=self.start.mass, xyz=position, vxvyvz=velocity
        )

    def _read(self) -> tuple[Array, Array]:
        position, velocity = np.empty_like(self.start.position), np.empty_like(self.start.velocity)
        self.simulation.serialize_particle_data(xyz=position, vxvyvz=velocity)
        return position, velocity
