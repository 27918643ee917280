"""Follows a particle through the snapshots, and into whatever it merges with."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .errors import Error, unknown
from .histories import Columns
from .particles import Particles, as_id
from .snapshots import Snapshot, Snapshots


class Lineage:
    def __init__(self, directory: Path, snapshots: Snapshots, events: Columns):
        self.directory = directory
        self.snapshots = snapshots
        self.events = events
        merged = events["kind"] == "merge"
        gone, kept = (events[key][merged].tolist() for key in ("id", "other_id"))
        self.heirs: dict[int, int] = dict(zip(gone, kept, strict=True))

    def id_of(self, particle: object) -> int:
        """Looks in the first snapshot before all else, since few particles are born later."""
        if not isinstance(particle, str):
            return as_id(particle, self.directory)
        known: dict[str, int] = {}
        for snapshot in self.snapshots:
            known |= snapshot._store.ids
            if particle in known:
                return known[particle]
        raise unknown(self.directory, "particle", particle, known)

    def line_of(self, id: int) -> list[int]:
        """The particle, the one that absorbed it, and so on."""
        line = [id]
        while line[-1] in self.heirs and len(line) <= len(self.heirs):
            line.append(self.heirs[line[-1]])
        return line

    def follow(self, particle: object, mergers: bool) -> Iterator[tuple[Snapshot, Particles]]:
        id = self.id_of(particle)
        line, seen = self.line_of(id) if mergers else [id], False
        for snapshot in self.snapshots:
            present = snapshot.select(id=line)
            if len(present) > 1:
                ids = present.id.tolist()
                present = present.select(id=next(other for other in line if other in ids))
            if len(present):
                seen = True
                yield snapshot, present
        if not seen:
            raise Error(f"{self.directory}: no snapshot holds a particle with the id {id}")


def stack(rows: list[tuple[float, Columns]]) -> Columns:
    columns = {"time": np.array([time for time, _ in rows])}
    return columns | {key: np.concatenate([row[key] for _, row in rows]) for key in rows[0][1]}
