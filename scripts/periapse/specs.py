"""Between Python's values and the text of a spec."""

from __future__ import annotations

import datetime
import math
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from .errors import Error
from .files import unreadable

DEEPEST = 64
INTEGER = re.compile(r"[-+]?[0-9]+")
REAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def compose(source: bytes, path: Path) -> yaml.Node:
    """The document with its scalars as they are spelled."""
    try:
        node = yaml.compose(source, _Loader)
    except yaml.YAMLError as problem:
        raise unreadable(path, problem) from None
    if not isinstance(node, yaml.MappingNode):
        raise Error(f"{path}: Periapse did not write this file")
    return node


def number_or_text(word: str) -> int | float | str:
    if INTEGER.fullmatch(word) and word != "-0":
        return int(word)
    return float(word) if REAL.fullmatch(word) else word


def value_of(node: yaml.Node) -> Any:
    """PyYAML's own rules would take 1e-4 for text, 1:30 for a number and `off` for a flag."""
    if isinstance(node, yaml.MappingNode):
        return {key.value: value_of(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return [value_of(item) for item in node.value]
    if getattr(node, "style", None):
        return node.value
    return WORDS[node.value] if node.value in WORDS else number_or_text(node.value)


def load(source: bytes, path: Path) -> dict[str, Any]:
    return dict(value_of(compose(source, path)))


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
    if hasattr(value, "unit") or hasattr(value, "units"):
        raise Error(f'{place}: the unit of {value} would be lost; write text, as in "1.5 au"')
    if isinstance(value, np.ndarray | np.generic):
        value = float(value) if isinstance(value, np.floating) else value.tolist()
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float):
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
