"""Two threads against two unrelated one-thread runs side by side, which share the same caches,
memory and clock. What the threads lose against those is the program's own doing."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from statistics import harmonic_mean

from bench import machine, workloads
from bench.program import Program
from bench.suite import Row, Settings, settled, yes_or_no

TARGET = 0.95

Spec = Mapping[str, object]


def works(settings: Settings) -> dict[str, Spec]:
    direct = replace(workloads.direct_sum(settings), steps=16)
    light = workloads.light_particles(settings)
    tree, cusp = settings.scaled(1_000_000), settings.scaled(100_000)
    return {
        direct.name: direct.spec(),
        light.name: light.spec(),
        f"fmm, {tree:,} heavy": {
            "scene": [workloads.sphere("heavy", tree)],
            "force": {"method": "fmm", "softening": 0.01},
            "time": {"step": 2**-8, "end": 3 * 2**-8},
        },
        f"Block steps, {cusp:,} heavy": workloads.cusp(cusp),
    }


def run_on_core(program: Program, spec: Spec, core: int) -> float:
    os.sched_setaffinity(0, {core})  # of the calling thread and its children
    scratch = program.spec.with_name(f"core-{core}")
    scratch.mkdir(exist_ok=True)
    return Program(program.path, scratch).run(spec).seconds


def side_by_side(program: Program, spec: Spec) -> float:
    """The time in which two runs at once finish the work of one."""
    with ThreadPoolExecutor(2) as pool:
        times = list(pool.map(partial(run_on_core, program, spec), machine.cores()[-2:]))
    return harmonic_mean(times) / 2


def throughput_row(
    program: Program,
    settings: Settings,
    name: str,
    spec: Spec,
    on_two_cores: Callable[[Program, Spec], float],
    target: float | None,
) -> Iterator[Row]:
    if not settings.wants(name):
        return
    if len(machine.cores()) < 2:
        yield Row(name, "needs two cores")
        return
    together: list[float] = []
    apart: list[float] = []
    while len(apart) < settings.repeats and not (settled(apart) and settled(together)):
        print(f"{name}: {len(apart) + 1} of {settings.repeats}", file=sys.stderr)
        apart.append(side_by_side(program, spec))
        together.append(on_two_cores(program, spec))
    ratio = min(apart) / min(together)
    row = Row(
        name,
        f"{min(together):.3g} s",
        peer=f"{2 * min(apart):.3g} s each of 2 runs",
        ratio=f"{ratio:.3f}",
    )
    yield replace(row, target=f"{target}", met=yes_or_no(ratio >= target)) if target else row


def on_two_threads(program: Program, spec: Spec) -> float:
    return program.run(spec, threads=2).seconds


def rows(program: Program, settings: Settings) -> Iterator[Row]:
    for work, spec in works(settings).items():
        name = f"Throughput of 2 threads: {work}"
        yield from throughput_row(program, settings, name, spec, on_two_threads, TARGET)
