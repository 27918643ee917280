"""What every suite takes and gives. A suite is a function from Program and Settings to rows."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass


class BenchError(Exception):
    """A measurement could not be made, or cannot be trusted."""


@dataclass(frozen=True)
class Settings:
    only: str
    repeats: int
    scale: float

    def wants(self, name: str) -> bool:
        return all(word in name.lower() for word in self.only.lower().split())

    def scaled(self, count: int) -> int:
        return max(2, round(count * self.scale))


@dataclass(frozen=True)
class Row:
    work: str
    periapse: str
    process: str = ""
    peer: str = ""
    ratio: str = ""
    target: str = ""
    met: str = ""


HEADINGS = Row("Work", "Periapse", "process", "Peer", "Ratio", "Target", "Met")


def yes_or_no(met: bool) -> str:
    return "yes" if met else "NO"


def print_table(rows: Sequence[Row]) -> None:
    lines = [astuple(row) for row in (HEADINGS, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print()
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
    print()
