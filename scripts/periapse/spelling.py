"""From Python's values to the text of a spec."""

from __future__ import annotations

import datetime
import math
import os
from collections.abc import Iterable, Mapping

import numpy as np

from .errors import Error

DEEPEST = 64


def quote(word: str) -> str:
    """JSON's escapes will not do: YAML has no surrogate pairs."""
    escaped = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in word)
    return '"' + "".join(escaped) + '"'


def spell(value: object, place: str = "", depth: int = 0) -> str:
    """One line of YAML. Numbers keep their bits."""
    if depth > DEEPEST:
        raise Error(f"the spec contains itself, or is nested over {DEEPEST} deep")
    if isinstance(value, np.datetime64 | datetime.date):
        return quote(value.isoformat() if isinstance(value, datetime.date) else str(value))
    if isinstance(value, np.timedelta64) or hasattr(value, "unit") or hasattr(value, "units"):
        raise Error(f'{place}: the unit of {value} would be lost; write text, as in "1.5 au"')
    if np.ma.is_masked(value):
        raise Error(f"{place}: the array has masked values; fill them, or leave them out")
    if isinstance(value, np.ndarray | np.generic):
        value = float(value) if isinstance(value, np.floating) else value.tolist()
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float | np.longdouble):
        if not math.isfinite(value):
            raise Error(f"{place}: {value} is not a finite number; give one, or None for no value")
        return repr(float(value))
    if isinstance(value, str | os.PathLike):
        return quote(os.fsdecode(value))
    return spell_collection(value, place, depth)


def spell_collection(value: object, place: str, depth: int) -> str:
    def inner(key: object, item: object) -> str:
        return spell(item, f"{place}.{key}" if place else str(key), depth + 1)

    if isinstance(value, Mapping):
        pairs = (f"{quote(str(key))}: {inner(key, item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    # A set has no order, and the rows of a table are not what iterating it gives.
    unfit = isinstance(value, bytes | bytearray | set | frozenset) or hasattr(value, "columns")
    if isinstance(value, Iterable) and not unfit:
        return "[" + ", ".join(inner(k, item) for k, item in enumerate(value)) + "]"
    raise Error(
        f"{place}: a spec cannot hold a {type(value).__name__}; "
        "give a number, text, a path, a list, an array or a dict"
    )
