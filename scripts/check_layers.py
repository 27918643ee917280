"""Hold the layers: who may include what, and that only cmd/ prints or exits."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = (
    ("base",),
    ("model", "spec", "comm"),
    ("kernel", "spatial", "io"),
    ("force",),
    ("integrate", "collide", "scene", "check"),
    ("run",),
    ("sweep", "view"),
    ("cmd",),
)
LEVELS = {folder: level for level, folders in enumerate(LAYERS) for folder in folders}
SOLE_USERS = {r"yaml\.h": "spec", r"hdf5(_hl)?\.h|H5\w+\.h": "io", r"mpi\.h": "comm"}

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'""", re.S)
PRINT_OR_EXIT = re.compile(
    r"(?<![\w.])(?<!->)(?:(?:v?printf|puts|putchar|perror|_?exit|_Exit|quick_exit|abort)(?=\s*\()"
    r"|(?:stdout|stderr|STDOUT_FILENO|STDERR_FILENO)\b)"
)


def include_faults(folder: str, header: str) -> Iterator[str]:
    for pattern, owner in SOLE_USERS.items():
        if re.fullmatch(pattern, header) and folder != owner:
            yield f"only lib/{owner} may include {header}"
    parts = header.split("/")
    if ".." in parts:
        yield f"name {header} by its path under lib/"
    elif parts[0] != folder and LEVELS.get(parts[0], -1) >= LEVELS[folder]:
        yield f"{folder} may not include {header}, which is not on a lower level"


def code_only(source: str) -> str:
    """The source without comments and literals, on the same lines."""
    return COMMENT_OR_LITERAL.sub(lambda match: " " + "\n" * match[0].count("\n"), source)


def file_faults(folder: str, source: str) -> Iterator[tuple[int, str]]:
    if folder not in LEVELS:
        yield 1, f"lib/{folder} has no level; add it to LAYERS in scripts/check_layers.py"
        return
    lines = zip(source.split("\n"), code_only(source).split("\n"), strict=True)
    for number, (line, code) in enumerate(lines, start=1):
        if "include" in code and (include := INCLUDE.match(line)):
            yield from ((number, fault) for fault in include_faults(folder, include[1]))
        elif folder != "cmd" and (call := PRINT_OR_EXIT.search(code)):
            yield number, f"{call[0]}: only cmd/ prints or exits"


def main() -> int:
    faults = [
        f"{path}:{number}: {fault}"
        for path in sorted([*Path("lib").rglob("*.[ch]"), *Path("cmd").rglob("*.[ch]")])
        for number, fault in file_faults(
            path.parts[1] if path.parts[0] == "lib" else "cmd", path.read_text(encoding="utf-8")
        )
    ]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
