"""The cost model of divided heavy particles, fitted to counts on 2 to 32 ranks.

Counts do not depend on the machine, so the ranks may outnumber the cores. Only the cost of a
particle and that of a byte are timed. The network is assumed.
"""

import math
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bench import ranks, threads, workloads
from bench.program import Program
from bench.suite import Row, Settings, yes_or_no

NAME = "MPI, cost model"
STEPS = 20
SIZES = (250_000, 1_000_000, 4_000_000)
RANKS = (2, 4, 8, 16, 32)
PARTICLES, NODES, AIM = 1e9, 256, 0.7
CORES = (1, 4, 8, 16, 64)

BYTES_A_SECOND = 1e10  # of a node
HOP_SECONDS = 5e-6  # a collective has log2(P) hops, and so has the exchange of errors before it
MESSAGE_SECONDS = 1e-6
TOP_CELL_SECONDS = 3e-7  # every rank makes each top cell, on one thread
SERIAL_SHARE = 0.04  # of the handling of bytes, from a profile


@dataclass(frozen=True)
class Counts:
    """Of the busiest rank, for one step."""

    ranks: int
    share: float  # the mean number of particles
    imbalance: float  # its work over an even part of all the work on two ranks
    bytes: float
    messages: float
    operations: float
    top_cells: float


def count(program: Program, spec: Mapping[str, object], size: int) -> list[Counts]:
    found, least_work = [], math.nan
    for number in RANKS:
        ranks.run(program, spec, number)
        each = program.summary()["traffic"]["by_rank"]
        least_work = sum(each["work"]) if number == RANKS[0] else least_work
        found.append(
            Counts(
                number,
                size / number,
                max(each["work"]) * number / least_work,
                max(each["bytes"]) / STEPS,
                max(each["messages"]) / STEPS,
                max(each["operations"]) / STEPS,
                each["top_cells"][0] / each["force_sums"][0],
            )
        )
    return found


def inner_faces(number: float) -> float:
    """The share of a domain's faces that border on another, among P cubes that make a cube."""
    return float(1 - number ** (-1 / 3))


@dataclass(frozen=True)
class Law:
    """A power of a rank's particles n, times a power of the ranks P or else their inner faces."""

    factor: float
    of_share: float
    of_ranks: float | None
    scatter: float  # the largest relative miss

    @classmethod
    def fit(cls, counts: Sequence[Counts], key: str, by_faces: bool) -> "Law":
        terms = np.log([[math.e, one.share, one.ranks][: 3 - by_faces] for one in counts])
        values = np.log([getattr(one, key) / inner_faces(one.ranks) ** by_faces for one in counts])
        powers = [float(power) for power in np.linalg.lstsq(terms, values, rcond=None)[0]]
        miss = math.expm1(np.abs(terms @ powers - values).max())
        return cls(math.exp(powers[0]), powers[1], None if by_faces else powers[2], miss)

    def __call__(self, share: float, number: int) -> float:
        of_ranks = inner_faces(number) if self.of_ranks is None else number**self.of_ranks
        return float(self.factor * share**self.of_share * of_ranks)

    def __str__(self) -> str:
        of_ranks = "(1 - P^-1/3)" if self.of_ranks is None else f"P^{self.of_ranks:.2f}"
        return f"{self.factor:.3g} n^{self.of_share:.2f} {of_ranks}"


@dataclass(frozen=True)
class Model:
    laws: Mapping[str, Law]
    imbalance: float  # the worst that was counted
    particle_seconds: float
    byte_seconds: float  # the dry walk, packing and unpacking, and the waits among them

    def terms(self, cores: int) -> dict[str, float]:
        """The seconds of a step, with one rank on each node."""
        share = PARTICLES / NODES
        at = {key: law(share, NODES) for key, law in self.laws.items()}
        work = self.particle_seconds * share / cores
        handling = self.byte_seconds * at["bytes"]
        return {
            "work": work,
            "imbalance": work * (self.imbalance - 1),
            "handling": handling * (SERIAL_SHARE + (1 - SERIAL_SHARE) / cores),
            "top": TOP_CELL_SECONDS * at["top_cells"],
            "bandwidth": at["bytes"] / BYTES_A_SECOND,
            "latency": at["operations"] * 2 * HOP_SECONDS * math.log2(NODES)
            + at["messages"] * MESSAGE_SECONDS,
        }


def stored_galaxy(program: Program, size: int) -> dict[str, object]:
    """Reading the galaxy spares each of 32 ranks the tables that drawing it needs."""
    spec = workloads.live_galaxy(size, STEPS)
    program.run(workloads.live_galaxy(size, 0))
    path = program.spec.with_name(f"galaxy-{size}.hdf5")
    shutil.copy(min(program.output.glob("snapshots/*.hdf5")), path)
    return {**spec, "scene": [{"type": "file", "path": str(path)}], "integrator": "leapfrog"}


def rows(program: Program, settings: Settings) -> Iterator[Row]:
    if not settings.wants(NAME):
        return
    counts = []
    for size in (max(ranks.FEWEST_DIVIDED, settings.scaled(n)) for n in SIZES):
        spec = stored_galaxy(program, size)
        counts += count(program, spec, size)
    alone = min(threads.side_by_side(program, spec) for _ in range(settings.repeats))
    jobs = [ranks.run(program, spec, 2) for _ in range(settings.repeats)]
    extra = max(0.0, min(job.seconds for job in jobs) - alone) / STEPS
    keys = ("bytes", "messages", "operations", "top_cells")
    model = Model(
        {key: Law.fit(counts, key, by_faces=key == "bytes") for key in keys},
        max(one.imbalance for one in counts[-len(RANKS) :]),
        2 * alone / STEPS / size,
        extra / counts[-len(RANKS)].bytes,
    )
    for one in counts:
        yield Row(
            f"Counted: {one.share * one.ranks:,.0f} heavy, {one.ranks} ranks",
            f"work {one.imbalance:.3f}",
            f"{one.bytes / 1e6:.1f} MB",
            f"{one.messages:.0f} messages, {one.operations:.0f} collectives",
        )
    for key, law in model.laws.items():
        yield Row(f"Fitted: {key}", str(law), f"within {law.scatter:.0%}")
    yield Row(
        "Timed: a particle's step; a byte",
        f"{model.particle_seconds * 1e9:.0f} ns",
        f"{model.byte_seconds * 1e9:.1f} ns",
    )
    for cores in CORES:
        terms = model.terms(cores)
        efficiency = terms["work"] / sum(terms.values())
        yield Row(
            f"Model: {PARTICLES:.0e} heavy, {NODES} nodes of {cores} cores",
            f"{sum(terms.values()) * 1e3:.0f} ms a step",
            peer=", ".join(f"{key} {seconds * 1e3:.1f}" for key, seconds in terms.items()),
            ratio=f"{efficiency:.0%}",
            target=f"{AIM:.0%}",
            met=yes_or_no(efficiency >= AIM),
        )
