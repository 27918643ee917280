import argparse
import sys
import tempfile
from pathlib import Path

from bench import (
    block_steps,
    checks,
    cluster_orbits,
    collisions,
    creation,
    direct_sum,
    dust,
    examples,
    gauss_radau,
    hybrid,
    leapfrog,
    machine,
    megno,
    memory,
    migration,
    milky_way,
    plotting,
    precise_sweep,
    ranks,
    reading,
    rocks,
    scaling,
    serial,
    snapshots,
    softenings,
    stream,
    survey,
    sweep,
    tables,
    threads,
    thrust_and_relativity,
    tides,
    tracks,
    transit_fit,
    trees,
    wisdom_holman,
)
from bench.program import Program
from bench.suite import AGREEMENT, LONG_SECONDS, BenchError, Settings, print_table

SUITES = (
    leapfrog.rows,
    direct_sum.rows,
    memory.rows,
    checks.rows,
    trees.rows,
    softenings.rows,
    block_steps.rows,
    threads.rows,
    serial.rows,
    sweep.rows,
    tables.rows,
    snapshots.rows,
    gauss_radau.rows,
    precise_sweep.rows,
    hybrid.rows,
    megno.rows,
    survey.rows,
    transit_fit.rows,
    stream.rows,
    wisdom_holman.rows,
    thrust_and_relativity.rows,
    dust.rows,
    migration.rows,
    tides.rows,
    milky_way.rows,
    cluster_orbits.rows,
    rocks.rows,
    collisions.rows,
    ranks.rows,
    scaling.rows,
    creation.rows,
    reading.rows,
    tracks.rows,
    plotting.rows,
    examples.rows,
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description="Time Periapse beside its peers.")
    parser.add_argument("program", type=Path, help="the periapse to time")
    parser.add_argument("--only", default="", help="keep the rows whose name has all these words")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the best of")
    parser.add_argument("--scale", type=float, default=1, help="share of the full work to do")
    arguments = parser.parse_args()
    if arguments.repeats < 1 or not 0 < arguments.scale <= 1:
        parser.error("--repeats must be at least 1, and --scale above 0 and at most 1")
    return arguments


def run(program: Program, settings: Settings) -> None:
    kernels = program.kernel_sets[0]
    print(f"{program.version()}\nCPU: {machine.processor()}, cores: {len(machine.cores())}")
    print(f"Kernel set: {kernels}", flush=True)
    rows = [row for suite in SUITES for row in suite(program, settings)]
    if not rows:
        raise BenchError(f"no row's name has the words '{settings.only}'")
    print_table(rows)
    print(f"Times are the best of {settings.repeats}, on one core unless the row says otherwise.")
    print(f"Repeats may end once two runs of over {LONG_SECONDS} s agree within {AGREEMENT:.0%}.")
    print("Periapse's time is integration plus checks; 'process' adds set-up and output.")
    if any(row.work.startswith("Tree") for row in rows):
        print("A tree pass is one step with its tree build, without checks; an error is a 99th")
        print("percentile. Tight tolerances, REBOUND's tree and the scaling row are timed once.")
    if any(row.work.startswith("Example") for row in rows):
        print("An example runs once, at its own size. Its row gives the phase that takes longest.")
    if kernels != "avx512":
        print(f"The speed targets are stated for AVX-512; these rows ran on {kernels} kernels.")
    if settings.scale != 1:
        print(f"The targets are stated for the full work; this was {settings.scale:g} of it.")


def main() -> int:
    arguments = parse_arguments()
    settings = Settings(arguments.only, arguments.repeats, arguments.scale)
    try:
        with tempfile.TemporaryDirectory(prefix="periapse-bench-") as scratch:
            run(Program(arguments.program, Path(scratch)), settings)
    except BenchError as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    return 0


sys.exit(main())
