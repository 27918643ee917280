"""Tells what a directory holds."""

from __future__ import annotations

import os
from pathlib import Path

from . import files
from .errors import Error
from .runs import LOCK, SPEC, SUMMARY, Run
from .sweeps import MANIFEST, Sweep

ADVICE = "give the directory that `periapse run` or `periapse sweep` wrote"


def open(directory: str | os.PathLike[str]) -> Run | Sweep:
    """The run or the sweep in a directory, finished or not."""
    path = Path(os.path.expanduser(directory))
    if not os.path.isdir(path):
        problem = "this is a file" if os.path.exists(path) else "no such directory"
        raise Error(f"{path}: {problem}; {ADVICE}")
    names = files.list_folder(path)
    if MANIFEST in names:
        return Sweep(path)
    # A run that is just starting has no summary yet.
    if SUMMARY in names or (LOCK in names and (SPEC in names or files.is_locked(path / LOCK))):
        run = Run(path)
        _ = run.summary
        return run
    problem = "it holds no run and no sweep" if names else "the directory is empty"
    raise Error(f"{path}: {problem}; {ADVICE}")
