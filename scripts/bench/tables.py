"""Loading a table of particles, beside numpy.loadtxt."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench import machine
from bench.program import Array, Program
from bench.suite import BenchError, Row, Settings, yes_or_no

ROWS = 1_000_000
BLOCK = 50_000  # Formatting is slow, so a file repeats one block of rows with other values of x.
GROWTH, MOST_GROWTH = 10, 12
FORMS = (("as savetxt writes it", "%.18e", " "), ("with six decimals", "%.6f", ","))


def write_table(path: Path, rows: int, number: str, delimiter: str) -> None:
    values = np.random.default_rng(1).normal(size=(min(rows, BLOCK), 7))
    values[:, 0] = abs(values[:, 0])
    values[:, 1] = np.linspace(0, 0.9, len(values))
    line = delimiter.join([number, "@" + number, *[number] * 5]) + "\n"
    lines = [line % tuple(row) for row in values.tolist()]
    with path.open("w") as file:
        file.write(f"# {delimiter.join(['mass', 'x', 'y', 'z', 'vx', 'vy', 'vz'])}\n")
        for block, start in enumerate(range(0, rows, BLOCK)):
            file.write("".join(lines[: rows - start]).replace("@", str(block + 1)))


def own_load(program: Program, path: Path, repeats: int) -> tuple[float, float]:
    """The seconds of the whole setup, with every pass over the file, and those of the process."""
    spec = {
        "scene": {"type": "file", "path": str(path)},
        "force": "none",
        "time": {"end": 0, "step": 1},
    }
    runs = (program.run(spec) for _ in range(repeats))
    return min((run.setup_seconds, run.process_seconds) for run in runs)


def peer_load(path: Path, delimiter: str) -> tuple[float, Array]:
    with machine.pinned(1):
        start = time.perf_counter()
        values = np.loadtxt(path, delimiter=delimiter.strip() or None)
        return time.perf_counter() - start, values


def compare(program: Program, path: Path, delimiter: str, name: str, repeats: int) -> Row:
    seconds, process = own_load(program, path, repeats)
    loads = (peer_load(path, delimiter) for _ in range(repeats))
    peer_seconds, values = min(loads, key=lambda each: each[0])
    state = program.snapshot(0)
    if not np.array_equal(np.column_stack([state.mass, state.position, state.velocity]), values):
        raise BenchError("Periapse and NumPy read different numbers")
    return Row(
        name,
        f"{seconds:.3g} s",
        process=f"{process:.3g} s",
        peer=f"{peer_seconds:.3g} s loadtxt",
        ratio=f"{peer_seconds / seconds:.1f}",
        target="> 1",
        met=yes_or_no(peer_seconds > seconds),
    )


def grow(program: Program, path: Path, count: int, name: str, repeats: int) -> Row:
    times = []
    for size in (count, GROWTH * count):
        write_table(path, size, *FORMS[1][1:])
        times.append(own_load(program, path, repeats))
    (small, _), (large, process) = times
    return Row(
        name,
        f"{large:.3g} s",
        process=f"{process:.3g} s",
        peer=f"{small:.3g} s for a tenth",
        ratio=f"{large / small:.1f}",
        target=f"<= {MOST_GROWTH}",
        met=yes_or_no(large <= MOST_GROWTH * small),
    )


def rows(program: Program, settings: Settings) -> Iterator[Row]:
    path, count = program.spec.with_name("table.txt"), settings.scaled(ROWS)
    for form, number, delimiter in FORMS:
        if settings.wants(name := f"Load a table of {count:,} rows, {form}"):
            write_table(path, count, number, delimiter)
            yield compare(program, path, delimiter, name, settings.repeats)
    if settings.wants(name := f"Load a table of {GROWTH * count:,} rows, {FORMS[1][0]}"):
        yield grow(program, path, count, name, settings.repeats)
    path.unlink(missing_ok=True)
