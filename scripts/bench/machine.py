"""The processor, and keeping work on fixed cores of it."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def processor() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def cores() -> list[int]:
    """One usable hardware thread of each physical core."""
    by_core: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        by_core.setdefault(siblings.read_text() if siblings.exists() else str(cpu), cpu)
    return list(by_core.values())


@contextmanager
def pinned(count: int) -> Iterator[None]:
    """Keep this process and its children on `count` cores; the first core takes most interrupts."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores()[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)
