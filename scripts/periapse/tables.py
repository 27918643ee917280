"""A sweep in this process's memory."""

from __future__ import annotations

import ctypes
import os
import warnings
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_void_p
from typing import TYPE_CHECKING, Any

import numpy as np

from . import native, specs
from .diagnostics import Columns, frame
from .errors import Error, SimulationWarning
from .forces import Callbacks, Forces, forces_of
from .handle import options_of
from .orbits import Array
from .simulation import SECONDS_PER_CALL

if TYPE_CHECKING:
    import pandas as pd


class Column(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("unit", c_char_p),
        ("integers", c_void_p),
        ("reals", c_void_p),
        ("texts", POINTER(c_char_p)),
    )


class Table(ctypes.Structure):
    _fields_ = (
        ("rows", c_size_t),
        ("column_count", c_size_t),
        ("warning_count", c_size_t),
        ("columns", POINTER(Column)),
        ("warnings", POINTER(c_char_p)),
    )


def cells_of(column: Column, rows: int) -> Array:
    if column.texts:
        return np.array([native.text(cell) for cell in column.texts[:rows]], object)
    kind = np.dtype(np.int64 if column.integers else float)
    return native.array([column.integers or column.reals], rows, kind)


def run_cases(*arguments: object) -> tuple[Columns, dict[str, str], list[str]]:
    """The columns, their units, and the warnings."""
    library, address = native.library(), POINTER(Table)()
    native.call(library.periapse_sweep, byref(address), *arguments)
    try:
        table = address.contents
        named = {native.text(each.name): each for each in table.columns[: table.column_count]}
        return (
            {name: cells_of(column, table.rows) for name, column in named.items()},
            {name: native.text(column.unit) for name, column in named.items()},
            list(map(native.text, table.warnings[: table.warning_count])),
        )
    finally:
        library.periapse_table_free(address)


def axis_of(cases: Any) -> dict[str, Any]:
    if isinstance(cases, Mapping) or hasattr(cases, "columns"):
        paths = list(cases)
    elif isinstance(cases, np.ndarray) and cases.dtype.names:
        paths = list(cases.dtype.names)
    else:
        raise Error(
            f"cases: a {type(cases).__name__} names no paths; give a data frame, or a dict of "
            'arrays such as {"scene.b.mass": masses}'
        )
    for path in paths:
        if paths.count(path) > 1:
            raise Error(f"cases: {path} is there twice; remove one")
    return {path: cases[path] for path in paths}


def is_about(message: str, paths: Iterable[str]) -> bool:
    """Whether a refused assignment names one of the paths, or a key above or below one."""
    named = message.removeprefix("--set: ").partition(": ")[0] + "."
    return any(named.startswith(f"{path}.") or f"{path}.".startswith(named) for path in paths)


def sweep_table(
    spec: Mapping[str, Any] | str | os.PathLike[str],
    cases: pd.DataFrame | Mapping[str, Any] | Array | None = None,
    *,
    set: Mapping[str, Any] | None = None,
    threads: int | None = None,
    allow_plugins: bool = False,
    forces: Forces | None = None,
) -> pd.DataFrame:
    """Runs every case of a dict or a file in memory, and returns what `Sweep.results` would be.

    `cases` has a column for each dotted path and a row for each case, and becomes `sweep.cases`.
    A case that could not go on is a row with the status `failed`, but an exception in one of the
    `forces` ends the sweep.
    """
    changes, paths = set, []
    if cases is not None:
        specs.assignments(set)  # refuses what is no dict
        axis = axis_of(cases)
        changes, paths = {**(set or {}), "sweep.cases": axis}, ["sweep.cases", *axis]
    callbacks = Callbacks(forces_of({} if forces is None else forces))
    options = options_of(changes, threads, allow_plugins, callbacks)
    if isinstance(spec, Mapping):
        text, path = specs.dump(spec).encode(), None
    else:
        text, path = None, native.encoded(specs.path_of(spec))
    interrupt = c_int(0)

    def run_all() -> tuple[Columns, dict[str, str], list[str]]:
        with callbacks:
            return run_cases(text, path, byref(options), byref(interrupt))

    # This thread only waits, and wakes to handle the signals that other threads have caught.
    with ThreadPoolExecutor(1) as pool:
        try:
            work = pool.submit(run_all)
            while not wait([work], SECONDS_PER_CALL.value).done and callbacks.failure is None:
                pass
        finally:
            interrupt.value = 1

    def blamed(message: str) -> str:
        """The library gets the cases as one more assignment."""
        if paths and message.startswith("--set: ") and (not set or is_about(message, paths)):
            return "cases" + message.removeprefix("--set")
        return message

    try:
        columns, units, messages = work.result()
    except Error as error:
        error.args = (blamed(str(error)),)
        raise
    for message in messages:
        warnings.warn(blamed(message), SimulationWarning, stacklevel=2)
    return frame(columns, units)
