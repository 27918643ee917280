"""periapse-mpi: two ranks against one and against two unrelated runs, and the memory of a rank."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from bench import machine, workloads
from bench.program import LAUNCH, Program
from bench.suite import BenchError, Row, Settings, yes_or_no
from bench.threads import throughput_row

THROUGHPUT_TARGET, LIGHT_MEMORY_TARGET, HEAVY_MEMORY_TARGET = 0.9, 0.35, 0.3
FEWEST_DIVIDED = 2048

# Shared memory and the loopback alone. Open MPI reads these, and other MPIs pass over them.
ON_THIS_HOST = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",  # they keep the cores that `run` chooses
}
ISOLATE = Path(__file__).resolve().parents[2] / "tests" / "cluster" / "isolate"


@dataclass(frozen=True)
class Job:
    seconds: float  # integration and checks
    peak_bytes: int  # of the largest rank
    bytes_per_step: float


def run(program: Program, spec: Mapping[str, object], ranks: int) -> Job:
    program.spec.write_text(json.dumps(spec))
    private_network = [str(ISOLATE)] if os.geteuid() == 0 else []
    mpirun = [*private_network, "mpirun", "-n", str(ranks), *LAUNCH, f"{program.path}-mpi"]
    words = ["run", str(program.spec), "-o", str(program.output), "--overwrite", "--threads=1"]
    with machine.pinned(ranks):
        done = subprocess.run(
            mpirun + words,
            env=os.environ | ON_THIS_HOST,
            capture_output=True,
            text=True,
            check=False,
        )
    if done.returncode != 0:
        raise BenchError(f"mpirun exited with {done.returncode}\n{done.stderr}{done.stdout}")
    figures = [line.split() for line in done.stdout.splitlines() if line[:1].isdigit()]
    if len(figures) != ranks:
        raise BenchError(f"{len(figures)} of {ranks} ranks told their memory:\n{done.stdout}")
    summary = program.summary()
    return Job(
        summary["seconds"]["integrate"] + summary["seconds"]["checks"],
        max(int(peak) for _, peak in figures),
        summary.get("traffic", {}).get("bytes", 0) / summary["steps"],
    )


def speed_row(
    program: Program, settings: Settings, name: str, spec: Mapping[str, object], target: float
) -> Iterator[Row]:
    name = f"MPI, {name}, 2 ranks"
    if not settings.wants(name):
        return
    jobs: dict[int, list[Job]] = {1: [], 2: []}
    for repeat in range(settings.repeats):
        print(f"{name}: {repeat + 1} of {settings.repeats}", file=sys.stderr)
        for ranks, done in jobs.items():
            done.append(run(program, spec, ranks))
    one, two = (min(done, key=lambda job: job.seconds) for done in jobs.values())
    ratio = one.seconds / two.seconds
    yield Row(
        name,
        f"{two.seconds:.3f} s",
        f"{two.bytes_per_step:,.0f} B a step",
        peer=f"{one.seconds:.3f} s (1 rank)",
        ratio=f"{ratio:.2f}x",
        target=f"{target}x",
        met=yes_or_no(ratio >= target),
    )


def on_two_ranks(program: Program, spec: Mapping[str, object]) -> float:
    seconds = run(program, spec, 2).seconds
    if "migrated" not in program.summary()["traffic"]["by_rank"]:
        raise BenchError("the heavy particles were not divided among the ranks")
    return seconds


def memory_row(
    program: Program,
    settings: Settings,
    work: str,
    spec: Mapping[str, object],
    ranks: int,
    target: float,
) -> Iterator[Row]:
    name = f"MPI, {work}, {ranks} ranks, memory"
    if not settings.wants(name):
        return
    plain, shared = program.run(spec).peak_bytes, run(program, spec, ranks).peak_bytes
    yield Row(
        name,
        f"{shared / 1e6:.0f} MB",
        peer=f"{plain / 1e6:.0f} MB (plain)",
        ratio=f"{shared / plain:.1%}",
        target=f"< {target:.0%}",
        met=yes_or_no(shared < target * plain),
    )


def rows(program: Program, settings: Settings) -> Iterator[Row]:
    if len(machine.cores()) >= 2:
        for work in (workloads.light_particles(settings), workloads.direct_sum(settings)):
            yield from speed_row(program, settings, work.name, work.spec("double"), 1.8)

    small, large = (max(FEWEST_DIVIDED, settings.scaled(n)) for n in (1_000_000, 3_000_000))
    # So many steps give the checks and the migration their usual share.
    for kind, spec, target in (
        (f"fmm, {small:,}", workloads.live_galaxy(small, 24), THROUGHPUT_TARGET),
        (f"fmm, {large:,}", workloads.live_galaxy(large, 24), THROUGHPUT_TARGET),
        (f"block steps, {small:,}", workloads.cusp(small), None),
    ):
        name = f"MPI, throughput of 2 ranks: {kind} heavy"
        yield from throughput_row(program, settings, name, spec, on_two_ranks, target)

    count = settings.scaled(20_000_000)
    light = {"scene": [{"type": "galaxy", "count": count}], "time": {"end": 0.0025, "step": 0.001}}
    yield from memory_row(program, settings, f"{count:,} light", light, 4, LIGHT_MEMORY_TARGET)
    heavy = workloads.live_galaxy(large, 6)
    yield from memory_row(program, settings, f"{large:,} heavy", heavy, 6, HEAVY_MEMORY_TARGET)
