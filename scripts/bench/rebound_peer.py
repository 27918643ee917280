"""REBOUND at its fastest: built for this processor, and stepping without Python."""

import ctypes
import importlib
import re
import sys
import time
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from bench import machine, packages
from bench.program import Array, State
from bench.suite import BenchError

REQUIREMENT = "rebound==5.2.5"
FLAGS = "-O3 -march=native -fno-math-errno -fno-semantic-interposition"


def install(target: Path) -> None:
    recording = f"{FLAGS} -frecord-gcc-switches"
    for source in ("--no-binary", "--only-binary"):
        if packages.install(REQUIREMENT, target, source, "rebound", CFLAGS=recording):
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
    target = packages.folder_for("rebound", f"{REQUIREMENT} {FLAGS}")
    if not (target / "rebound").is_dir():
        install(target)
    sys.path.insert(0, str(target))
    rebound = importlib.import_module("rebound")
    print(f"REBOUND {rebound.__version__}: {describe_build(Path(rebound.__libpath__))}", flush=True)
    return rebound


def blank_simulation(count: int) -> Any:
    rebound = load()
    simulation = rebound.Simulation()
    simulation.integrator = "leapfrog"
    blank, handle = rebound.Particle(), ctypes.byref(simulation)
    for _ in range(count):
        rebound.clibrebound.reb_simulation_add(handle, blank)
    return simulation


def timed_steps(simulation: Any, step: float, steps: int) -> float:
    simulation.dt = step
    with machine.pinned(1):
        start = time.perf_counter()
        simulation.steps(steps)
        return time.perf_counter() - start


def tree_pass(state: State, theta: float) -> tuple[float, Array]:
    """The seconds for a tree and its forces, and the unsoftened accelerations."""
    simulation = blank_simulation(len(state.mass))
    velocity = np.zeros_like(state.position)
    simulation.set_serialized_particle_data(m=state.mass, xyz=state.position, vxvyvz=velocity)
    simulation.root_size = 2.01 * np.abs(state.position).max()
    simulation.gravity = "tree"
    simulation.opening_angle2 = theta**2
    step = 2**-30  # From rest, the velocity after one step is the step times the acceleration.
    seconds = timed_steps(simulation, step, 1)
    simulation.serialize_particle_data(vxvyvz=velocity)
    return seconds, velocity / step


class Leapfrog:
    """REBOUND's drift-kick-drift, staggered to take the very steps of kick-drift-kick.

    Both alternate whole kicks and drifts, and differ only in how they start and stop. With that
    made good outside the timed part, the two codes must agree to rounding.
    """

    def __init__(self, start: State, softening: float) -> None:
        self.start = start
        self.simulation = blank_simulation(len(start.mass))
        self.simulation.gravity = "basic"
        self.simulation.softening = softening
        self.simulation.N_active = start.heavy

    def run(self, step: float, steps: int) -> tuple[float, Array]:
        """The seconds that the steps take, and the positions after them."""
        position, velocity = self.start.position, self.start.velocity
        self._place(position - step / 4 * velocity, velocity)
        timed_steps(self.simulation, step / 2, 1)
        _, kicked = self._read()
        self._place(position + step / 2 * kicked, kicked)
        seconds = timed_steps(self.simulation, step, steps)
        position, velocity = self._read()
        return seconds, position - step / 2 * velocity

    def _place(self, position: Array, velocity: Array) -> None:
        self.simulation.set_serialized_particle_data(
            m=self.start.mass, xyz=position, vxvyvz=velocity
        )

    def _read(self) -> tuple[Array, Array]:
        position, velocity = np.empty_like(self.start.position), np.empty_like(self.start.velocity)
        self.simulation.serialize_particle_data(xyz=position, vxvyvz=velocity)
        return position, velocity
