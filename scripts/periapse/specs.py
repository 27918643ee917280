"""Reads a spec that the program wrote, which is in a small part of YAML.

A general reader would be one more dependency, and would take 1e-4 for text and `off` for a flag.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .errors import Error

INTEGER = re.compile(r"[-+]?[0-9]+")
REAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
WORDS = {"true": True, "false": False, "null": None}
TOKEN = re.compile(
    r'(?P<quoted>"[^"\\]*(?:\\.[^"\\]*)*")'
    r"|(?P<bare>[-+]?[\w/](?:[-\w+./^ ]*[-\w+./^])?)"
    r"|(?P<comment>#.*)"
    r"|\S"
)


class Bare(str):
    """A scalar without quotes."""


def tokens_of(source: str) -> Iterator[tuple[str, str, int]]:
    """Each one's kind, text and column. A mark is its own kind."""
    for line in source.split("\n"):
        for found in TOKEN.finditer(line):
            if found.lastgroup != "comment":
                yield found.lastgroup or found[0], found[0], found.start()


class Parser:
    """Raises ValueError for anything else."""

    def __init__(self, source: str):
        self.tokens = tokens_of(source)
        self.advance()

    def advance(self) -> None:
        self.kind, self.text, self.column = next(self.tokens, ("end", "", -1))

    def take(self, kind: str) -> bool:
        found = self.kind == kind
        if found:
            self.advance()
        return found

    def expect(self, kind: str) -> None:
        if not self.take(kind):
            raise ValueError

    def scalar(self) -> str:
        text = self.text
        if self.take("quoted"):
            return str(json.loads(text))
        self.expect("bare")
        return Bare(text)

    def flow(self) -> Any:
        closer = "]" if self.take("[") else "}" if self.take("{") else ""
        if not closer:
            return self.scalar()
        items: list[Any] = []
        while not self.take(closer):
            if items:
                self.expect(",")
            if closer == "]":
                items.append(self.flow())
            else:
                key = str(self.scalar())
                self.expect(":")
                items.append((key, self.flow()))
        return items if closer == "]" else dict(items)

    def block(self, outer: int) -> Any:
        """What stands further right than the column `outer`."""
        column = self.column
        if column <= outer:
            raise ValueError
        if self.kind == "-":
            items = []
            while self.column == column and self.take("-"):
                items.append(self.block(column))
            return items
        first = self.flow()
        if not isinstance(first, str) or not self.take(":"):
            return first
        mapping = {str(first): self.block(column)}
        while self.column == column:
            key = str(self.scalar())
            self.expect(":")
            mapping[key] = self.block(column)
        return mapping


def parse(source: bytes, path: Path) -> dict[str, Any]:
    """The document with its scalars as they are spelled."""
    try:
        parser = Parser(source.decode())
        document = parser.block(-1)
        parser.expect("end")
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise Error(f"{path}: Periapse did not write this file, or it has been edited")
    return document


def value_of(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: value_of(value) for key, value in node.items()}
    if isinstance(node, list):
        return [value_of(item) for item in node]
    if not isinstance(node, Bare):
        return node
    if INTEGER.fullmatch(node) and node != "-0":
        return int(node)
    return float(node) if REAL.fullmatch(node) else WORDS.get(node, str(node))


def load(source: bytes, path: Path) -> dict[str, Any]:
    return dict(value_of(parse(source, path)))
