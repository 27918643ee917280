"""Runs the program as a user would, and reads what it wrote."""

import json
import os
import shlex
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(Path(os.environ.get("PERIAPSE", ROOT / "build" / "periapse")).resolve())
SANITIZED = os.environ.get("PERIAPSE_SANITIZED") == "1"
TIMEOUT = 600 if SANITIZED else 120  # Only there to end a hang.
ROLES = {"heavy": "PartType1", "light": "PartType2"}


def environment(extra=None):
    """One thread unless a test asks for more, so that tests share a machine well."""
    return {**os.environ, "OMP_NUM_THREADS": "1", **(extra or {})}


def periapse(*args, env=None, timeout=TIMEOUT, **options):
    """Runs the program to its end. `options` go to subprocess.run, as in cwd= or input=."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run(
        [PROGRAM, *map(str, args)],
        env=environment(env),
        timeout=timeout,
        capture_output=True,
        text=True,
        check=False,
        **options,
    )


def compile_library(name, folder):
    """A shared library from a C file of this package."""
    library = folder / f"{name}.so"
    find = [ROOT / "scripts/find-dep", "program", "cc", "gcc", "clang"]
    compiler = os.environ.get("CC") or subprocess.check_output(find, text=True)
    flags = ["-O2", "-shared", "-fPIC", "-o", library, Path(__file__).with_name(f"{name}.c"), "-lm"]
    subprocess.run([*shlex.split(compiler), *flags], check=True)
    return library


def write_spec(path, spec):
    """Writes text as it is, and a dict as JSON."""
    if not isinstance(spec, str):
        spec = json.dumps(spec, indent=1, default=lambda value: value.tolist())
    path.write_text(spec)
    return path


def read_datasets(group):
    """Every dataset below an HDF5 group, by each relative path that links to it."""
    found = {}
    for name, item in group.items():
        if isinstance(item, h5py.Group):
            found |= {f"{name}/{path}": data for path, data in read_datasets(item).items()}
        else:
            found[name] = item[()]
    return found


@dataclass
class Snapshot:
    """`heavy` and `light` map a dataset's name to its array. Indexing joins both, heavy first."""

    path: Path
    time: float
    heavy: dict
    light: dict
    group_names: list
    ids: dict

    @classmethod
    def read(cls, path):
        with h5py.File(path) as file:
            own = file["Periapse"]
            names = own["particle_names"].asstr()[:] if "particle_names" in own else []
            ids = own["particle_ids"][:] if "particle_ids" in own else []
            return cls(
                path=path,
                time=float(file["Header"].attrs["Time"]),
                group_names=list(own["group_names"].asstr()),
                ids=dict(zip(names, ids, strict=True)),
                **{
                    role: read_datasets(file[part]) if part in file else {}
                    for role, part in ROLES.items()
                },
            )

    def __getitem__(self, dataset):
        return np.concatenate([part[dataset] for part in (self.heavy, self.light) if part])

    def of(self, name, dataset="Coordinates"):
        """The row of a named particle."""
        (row,) = self[dataset][self["ParticleIDs"] == self.ids[name]]
        return row

    def group(self, name, dataset="Coordinates"):
        return self[dataset][self["Group"] == self.group_names.index(name)]


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str
    directory: Path

    @cached_property
    def summary(self):
        return json.loads((self.directory / "summary.json").read_text())

    @property
    def checks(self):
        return self.summary["checks"]

    @cached_property
    def snapshots(self):
        return [Snapshot.read(path) for path in sorted(self.directory.glob("snapshots/*.hdf5"))]

    @property
    def first(self):
        return self.snapshots[0]

    @property
    def last(self):
        return self.snapshots[-1]

    @cached_property
    def diagnostics(self):
        """Arrays by path, as in "time", "events" or "tracks/earth/position"."""
        with h5py.File(self.directory / "diagnostics.hdf5") as file:
            return read_datasets(file)


class Runner:
    """Runs specs in a folder, each into a run directory of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.count = 0

    def __call__(self, spec, *args, code=0, **options):
        """Runs a dict, YAML text or Path, and asserts the exit code unless `code` is None."""
        self.count += 1
        directory = self.folder / f"run-{self.count}"
        if not isinstance(spec, Path):
            spec = write_spec(directory.with_suffix(".yaml"), spec)
        done = periapse("run", spec, "-o", directory, *args, cwd=self.folder, **options)
        if code is not None:
            assert done.returncode == code, f"exit {done.returncode}\n{done.stdout}{done.stderr}"
        return Run(done.returncode, done.stdout, done.stderr, directory)


def assert_same_bits(one, other):
    """Compares two dicts of arrays. Unlike ==, this tells -0 from 0 and lets NaN equal itself."""
    assert one.keys() == other.keys()
    for name in one:
        a, b = one[name], other[name]
        assert (a.shape, a.dtype) == (b.shape, b.dtype), name
        assert a.tobytes() == b.tobytes(), f"{name} differs"


def assert_same_particles(one, other):
    assert one.time == other.time
    assert_same_bits(one.heavy, other.heavy)
    assert_same_bits(one.light, other.light)


def assert_same_outcome(one, other):
    assert one.code == other.code
    for key in ("status", "verdict", "time", "steps", "checks", "groups"):
        assert one.summary.get(key) == other.summary.get(key), key


def assert_same_data(one, other):
    """Two runs have the same snapshots, diagnostics and outcome, bit for bit."""
    for a, b in zip(one.snapshots, other.snapshots, strict=True):
        assert_same_particles(a, b)
    assert_same_bits(one.diagnostics, other.diagnostics)
    assert_same_outcome(one, other)
