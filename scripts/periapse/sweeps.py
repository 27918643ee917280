"""A sweep's directory."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import files
from .errors import Error
from .runs import Run

if TYPE_CHECKING:
    import pandas as pd

MANIFEST = "sweep.spec.yaml"
TABLE = "results.hdf5"


class Sweep:
    def __init__(self, path: str | os.PathLike[str]):
        from . import specs

        self.path = Path(path).absolute()
        self.spec = specs.load(files.read_bytes(self.path / MANIFEST), self.path / MANIFEST)
        self._own: dict[str, Any] = self.spec.pop("x-sweep")
        self.axes: list[str] = self._own["paths"]

    def __len__(self) -> int:
        return int(self._own["cases"])

    def __getitem__(self, case: int) -> Run:
        if self._own["table_only"]:
            raise Error(f"{self.path}: the sweep ran with --table-only, so it has only its results")
        digits = max(4, len(str(len(self) - 1)))
        return Run(self.path / "cases" / f"{range(len(self))[case]:0{digits}}")

    def __iter__(self) -> Iterator[Run]:
        return (self[case] for case in range(len(self)))

    @property
    def results(self) -> pd.DataFrame:
        import pandas as pd

        with files.open_hdf5(self.path / TABLE) as file:
            items = {name: file[name] for name in map(files.text, file.attrs["columns"])}
            return pd.DataFrame(
                {k: files.texts(v) if v.dtype.kind in "OS" else v[()] for k, v in items.items()}
            )
