"""Peak memory of the whole process for each particle."""

from collections.abc import Iterator

from bench import workloads
from bench.program import Program
from bench.suite import Row, Settings, yes_or_no

TARGET_BYTES = 120


def rows(program: Program, settings: Settings) -> Iterator[Row]:
    work = workloads.light_particles(settings)
    for precision in ("double", "mixed"):
        name = f"{work.name}, {precision}, memory"
        if not settings.wants(name):
            continue
        # A snapshot between two steps is the worst case, as it is reached on a copy.
        output = {"snapshot_times": [10 * work.step, 20.5 * work.step]}
        run = program.run(work.spec(precision) | {"output": output})
        each = run.peak_bytes / len(program.snapshot(0).mass)
        yield Row(
            name,
            f"{each:.1f} B each",
            target=f"< {TARGET_BYTES} B",
            met=yes_or_no(each < TARGET_BYTES),
        )
