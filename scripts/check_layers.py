"""Checks the layout of the C code: who may include what, and that only cmd/ prints or exits."""

import graphlib
import itertools
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

# A folder, with its subfolders, includes only from itself and from lower levels.
LAYERS = (
    ("base",),
    ("spec", "comm"),
    ("model",),
    ("kernel", "spatial", "io"),
    ("force",),
    ("integrate", "collide", "scene", "check"),
    ("sim",),
    ("run",),
    ("sweep", "view"),
    ("api",),
    ("cmd",),
)
LEVELS = {folder: level for level, folders in enumerate(LAYERS) for folder in folders}
SOLE_USERS = {r"yaml\.h": "spec", r"hdf5(_hl)?\.h|H5\w+\.h": "io", r"mpi\.h": "comm"}
SIMD = Path("lib/kernel/simd")

# The public header includes nothing of ours, and declares the force term that plug-ins implement.
PUBLIC_HEADER, PLUGINS = "api/periapse.h", Path("lib/force/terms/effects/plugin")

# Ranks stay at the edge. Physics code may only reduce partial results, through comm/reduce.h, but
# for the files that divide the work among the ranks. Other folders may not include comm/ at all.
RANK_USERS = ("comm", "io", "sim", "run", "sweep", "api", "cmd")
REDUCE_USERS = ("model", "spatial", "force", "integrate", "collide", "scene", "check")
DIVIDERS = (
    "lib/check/kinds/convergence.c",
    "lib/force/distribution.c",
    "lib/force/fmm/divided/",
    "lib/force/fmm/flat.c",
    "lib/integrate/block/close_pairs.c",
    "lib/model/divided.c",
    "lib/model/stored.c",
    "lib/scene/division.c",
    "lib/scene/ids/",
    "lib/scene/placement/coincidence.c",
    "lib/spatial/domain/",
)

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'""", re.S)
PRINT_OR_EXIT = re.compile(
    r"(?<![\w.])(?<!->)(?:(?:v?printf|puts|putchar|perror|_?exit|_Exit|quick_exit|abort)(?=\s*\()"
    r"|(?:stdout|stderr|STDOUT_FILENO|STDERR_FILENO)\b)"
)


@dataclass(frozen=True)
class Include:
    source: Path
    line: int
    header: str  # as it is written

    @property
    def place(self) -> str:
        return f"{self.source}:{self.line}"

    @property
    def target(self) -> Path | None:
        """The file that the compiler finds, unless it is generated or belongs to a library."""
        candidates = (folder / self.header for folder in (self.source.parent, Path("lib")))
        return next((path for path in candidates if path.is_file()), None)


# For each pair of an includer and what it includes, one line that shows the dependency.
Graph = dict[tuple[str, str], Include]


def top_folder(path: Path) -> str:
    return path.parts[1] if path.parts[0] == "lib" else "cmd"


def include_faults(include: Include) -> Iterator[str]:
    folder, header = top_folder(include.source), include.header
    for pattern, owner in SOLE_USERS.items():
        if re.fullmatch(pattern, header) and folder != owner:
            yield f"only lib/{owner} may include {header}"
    parts = header.split("/")
    if ".." in parts:
        yield f"name {header} by its path under lib/"
    elif parts[0] != folder and LEVELS.get(parts[0], -1) >= LEVELS[folder]:
        yield f"{folder} may not include {header}, which is not on a lower level"
    elif parts[0] == "comm" and folder not in RANK_USERS:
        divides = str(include.source).startswith(DIVIDERS)
        if not divides and (folder not in REDUCE_USERS or header != "comm/reduce.h"):
            yield f"{folder} may not include {header}; physics code has only comm/reduce.h"
    elif (folder, parts[0]) == ("sim", "io"):
        yield f"sim may not include {header}; leave files to lib/run"
    elif SIMD in include.source.parents and include.target and SIMD not in include.target.parents:
        yield f"{SIMD} holds vector types alone; move what needs {header} to its kernel's folder"


def code_only(source: str) -> str:
    """The source without comments and literals, on the same lines."""
    return COMMENT_OR_LITERAL.sub(lambda match: " " + "\n" * match[0].count("\n"), source)


def scan(path: Path) -> tuple[list[Include], list[str]]:
    """The includes of a file, and the faults that need no other file to be seen."""
    folder, source = top_folder(path), path.read_text(encoding="utf-8")
    if folder not in LEVELS:
        return [], [f"{path}:1: lib/{folder} has no level; add it to LAYERS in check_layers.py"]
    includes, faults = [], []
    if SIMD in path.parents and path.suffix == ".c":
        faults.append(f"{path}:1: {SIMD} holds vector types alone; give this kernel its own folder")
    lines = zip(source.split("\n"), code_only(source).split("\n"), strict=True)
    for number, (line, code) in enumerate(lines, start=1):
        if "include" in code and (match := INCLUDE.match(line)):
            if match[1] == PUBLIC_HEADER and PLUGINS in path.parents:
                continue
            includes.append(Include(path, number, match[1]))
            faults += (f"{path}:{number}: {fault}" for fault in include_faults(includes[-1]))
        elif folder != "cmd" and (call := PRINT_OR_EXIT.search(code)):
            faults.append(f"{path}:{number}: {call[0]}: only cmd/ prints or exits")
    return includes, faults


def graphs(includes: Iterable[Include]) -> tuple[Graph, Graph]:
    """The dependencies among modules (x.c with x.h), and among folders that share a parent.

    A folder's own files are in no subfolder, so they may both serve and use its subfolders.
    """
    modules: Graph = {}
    folders: Graph = {}
    for include in includes:
        source, target = include.source, include.target
        if target is None:
            continue
        user, used = str(source.with_suffix("")), str(target.with_suffix(""))
        if user != used:
            modules.setdefault((user, used), include)
        for user_folder, used_folder in itertools.product(source.parents, target.parents):
            if user_folder != used_folder and user_folder.parent == used_folder.parent != Path():
                folders.setdefault((str(user_folder), str(used_folder)), include)
    return modules, folders


def find_circle(graph: Graph) -> list[str]:
    """Each member includes the next, and the last is the first again. Empty if there is none."""
    sorter: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for user, used in graph:
        sorter.add(used, user)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        members = list(error.args[1][1:])
        first = members.index(min(members))
        return members[first:] + members[: first + 1]
    return []


def circle_faults(graph: Graph, members: str) -> Iterator[str]:
    """Each circle is taken out once it is reported, so that independent ones show at once."""
    left = dict(graph)
    while circle := find_circle(left):
        links = [left.pop(pair) for pair in itertools.pairwise(circle)]
        yield f"{links[0].place}: a circle of includes among {members}: {' -> '.join(circle)}"
        yield from (f"    {link.place}: includes {link.header}" for link in links)


def main() -> int:
    includes, faults = [], []
    for path in sorted([*Path("lib").rglob("*.[ch]"), *Path("cmd").rglob("*.[ch]")]):
        its_includes, its_faults = scan(path)
        includes += its_includes
        faults += its_faults
    modules, folders = graphs(includes)
    faults += [*circle_faults(modules, "modules"), *circle_faults(folders, "folders")]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
