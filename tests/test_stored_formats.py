"""Files that an earlier program wrote still open whole, and resume."""

import csv
import shutil

import h5py
import numpy as np
import periapse as package
import pytest
from jobs import assert_all_whole
from scenes import assert_close, kepler_position, separation
from support import ROOT, Run, periapse

FIXTURES = ROOT / "tests" / "fixtures"
RUNS = sorted(path.parent for path in FIXTURES.glob("format-*/*/checkpoint.hdf5"))
SWEEPS = sorted(path.parent for path in FIXTURES.glob("format-*/*/sweep.spec.yaml"))


def each_of(folders):
    assert folders
    names = [f"{path.parent.name}-{path.name}" for path in folders]
    return pytest.mark.parametrize("stored", folders, ids=names, indirect=True)


@pytest.fixture
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def assert_on_the_orbit(snapshot):
    """Every fixture has the binary of scenes.py with e = 0.1, under the leapfrog at worst."""
    assert_close(separation(snapshot), kepler_position(0.1, snapshot.time), atol=1e-4)


@each_of(RUNS)
def test_a_stored_run_opens(stored):
    assert_all_whole(stored)
    assert periapse("info", stored).stdout.startswith("interrupted at")
    opened = package.open(stored)
    drift = 0.5 * 0.25**2 * 1.1 / 0.9  # the star starts at rest, so the barycentre moves
    assert opened.diagnostics["total"].to_numpy() == pytest.approx(drift - 3 / 32, rel=1e-4)
    assert len(opened.events) > 0
    for snapshot in Run(75, "", "", stored).snapshots:
        assert_on_the_orbit(snapshot)


@each_of(RUNS)
def test_a_stored_run_resumes(stored, run):
    """Another compiler may round otherwise, so an unbroken run agrees closely, not to the bit."""
    rows_before = Run(75, "", "", stored).diagnostics["time"]
    unbroken = run(stored / "spec.yaml")
    done = periapse("run", stored / "spec.yaml", "-o", stored, "--resume")
    assert (done.returncode, done.stderr.count("resuming at")) == (0, 1), done.stderr
    resumed = Run(0, done.stdout, done.stderr, stored)
    assert_on_the_orbit(resumed.last)
    assert_close(resumed.last["Coordinates"], unbroken.last["Coordinates"], atol=1e-10)
    assert np.array_equal(resumed.diagnostics["time"][: len(rows_before)], rows_before)
    assert list(resumed.diagnostics["events"]["id"]) == list(unbroken.diagnostics["events"]["id"])


@each_of(RUNS)
def test_a_stored_snapshot_starts_a_run(stored, run):
    earlier = Run(75, "", "", stored).last
    first = run({"scene": {"type": "file", "path": str(earlier.path)}, "time": {"end": 0}}).first
    assert first.ids == earlier.ids
    assert np.array_equal(first["Velocities"], earlier["Velocities"])


@each_of(SWEEPS)
def test_a_stored_sweep_opens_and_is_left_as_it_is(stored):
    table = (stored / "results.csv").read_text()
    errors = [float(row["energy.value"]) for row in csv.DictReader(table.splitlines())]
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.05)  # half the step, at second order
    with h5py.File(stored / "results.hdf5") as file:
        assert list(file["energy.value"]) == errors
    assert list(package.open(stored).results["energy.value"]) == errors
    (stored / "results.csv").unlink()
    done = periapse("sweep", stored / "sweep.spec.yaml", "-o", stored, "--resume", "--table-only")
    assert done.returncode == 0, done.stderr
    assert (stored / "results.csv").read_text() == table
