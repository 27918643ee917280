"""A density plot of millions of particles, from the command to the finished file."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench import machine
from bench.program import Program
from bench.suite import BenchError, Row, Settings, yes_or_no

PARTICLES = 10_000_000
TARGET_SECONDS = 10


def seconds_to_plot(directory: Path) -> float:
    picture = directory.absolute().with_name("density.png")
    picture.unlink(missing_ok=True)
    command = ["-m", "periapse.plot", str(directory.absolute()), "density", "-o", str(picture)]
    start = time.perf_counter()
    with machine.pinned(1):
        done = subprocess.run(
            [sys.executable, *command],
            cwd=Path(__file__).parent.parent,
            capture_output=True,
            text=True,
            check=False,
        )
    if done.returncode != 0 or not picture.exists():
        raise BenchError(f"periapse-plot drew no picture\n{done.stderr}")
    return time.perf_counter() - start


def rows(program: Program, settings: Settings) -> Iterator[Row]:
    count = settings.scaled(PARTICLES)
    if not settings.wants(name := f"Density plot of {count:,} particles"):
        return
    galaxy = {"type": "galaxy", "shape": "spiral", "count": count, "mass": 1, "scale": 1}
    program.run({"scene": galaxy, "time": {"end": 0, "step": 1e-9}})
    seconds = min(seconds_to_plot(program.output) for _ in range(settings.repeats))
    yield Row(
        name,
        f"{seconds:.3g} s",
        target=f"< {TARGET_SECONDS} s",
        met=yes_or_no(seconds < TARGET_SECONDS),
    )
