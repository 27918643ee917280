"""An elastic gas of tumbling rocks in a box, without gravity."""

import math
from collections.abc import Iterator

import h5py

from bench.program import Program
from bench.suite import BenchError, Row, Settings, yes_or_no

TARGET_SECONDS = 2e-3
COUNT, VERTICES, STEPS = 1000, 50, 200
SPHERE_MOMENT = 0.4

# The share of the box that they fill, and their rms travel in a step, in radii.
SCENES = ((0.05, 0.1), (0.1, 0.1), (0.05, 0.2), (0.1, 0.2))


def spec_of(filling: float, travel: float, steps: int, record: bool) -> dict[str, object]:
    """Spin starts with as much energy as flight, as the collisions would leave it."""
    size = (COUNT * 4 / 3 * math.pi / filling) ** (1 / 3)
    dispersion = travel / math.sqrt(3)
    rocks = {
        "type": "box",
        "count": COUNT,
        "size": size,
        "filling": "spaced",
        "radius": 1,
        "rocks": {"vertices": VERTICES},
        "dispersion": dispersion,
        "spin_dispersion": math.degrees(dispersion / math.sqrt(SPHERE_MOMENT)),
    }
    return {
        "scene": [rocks],
        "force": "none",
        "collisions": {"response": "bounce", "record_bounces": record},
        "walls": [{"type": "box", "size": size}],
        "time": {"end": steps, "step": 1},
    }


def rows(program: Program, settings: Settings) -> Iterator[Row]:
    steps = settings.scaled(STEPS)
    for filling, travel in SCENES:
        name = f"Rocks, {COUNT:,} of {VERTICES} vertices, {filling:.0%} full, {travel} radii a step"
        if not settings.wants(name):
            continue
        program.run(spec_of(filling, travel, steps, record=True))
        with h5py.File(program.output / "diagnostics.hdf5") as file:
            impacts = len(file["events"])
        if impacts == 0:
            raise BenchError("the rocks did not collide")
        spec = spec_of(filling, travel, steps, record=False)
        seconds = min(program.run(spec).seconds for _ in range(settings.repeats)) / steps
        yield Row(
            name,
            f"{1e3 * seconds:.2f} ms a step, {impacts / steps:.0f} impacts",
            target=f"{1e3 * TARGET_SECONDS:g} ms",
            met=yes_or_no(seconds < TARGET_SECONDS),
        )
