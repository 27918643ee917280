"""Checks, events and diagnostics of divided heavy particles are those of the plain build."""

import h5py
import mpi
import pytest
from support import write_spec
from support.jobs import ONE_STEP, Job, assert_as_if_unbroken
from support.scenes import body, probe, spec_of

FORCE = {"method": "fmm", "softening": 0.05}
ESCAPE = {"distance": 5, "remove": True}
SCENE = [
    {"type": "plummer", "name": "host", "count": 2000},
    body("hole", 0.02, [0.01, 0, 0], [0, 0.1, 0]),
    {"type": "plummer", "name": "dust", "role": "light", "count": 400},
    {"type": "plummer", "name": "few", "count": 7, "mass": 0.01},
    {"type": "plummer", "name": "dwarf", "count": 500, "mass": 0.1, "scale": 0.2}
    | {"position": [3, 0, 0], "velocity": [0, 0.5, 0], "softening": 0.02},
    body("runaway", 0.01, [5.2, 0, 0], [6, 0, 0]),
    probe("comet", [0, 4.9, 0], [0, 3, 0]),
]
CHECKS = {"every": 2, "escape": ESCAPE, "periodic": {"period": 0.033}}
CHECKS |= dict.fromkeys(["elements", "virial", "force_error", "momentum", "angular_momentum"], "on")
OUTPUT = {
    "diagnostics_every": 0.017,
    "track": ["hole", "runaway", "comet", "few", "dwarf", "dust"],
    "fields": ["potential"],
}
FIELDS = [
    {"type": "plummer", "mass": 0.02, "scale": 0.1, "follows": "hole"},
    {"type": "plummer", "mass": 0.01, "scale": 0.1, "follows": "runaway"},
    {"type": "plummer", "mass": 0.5, "scale": 2},
]
PLAIN = spec_of(SCENE, 0.055, 0.01, integrator="leapfrog", force=FORCE)
PLAIN |= {"checks": CHECKS, "output": OUTPUT}
IN_FIELDS = PLAIN | {"fields": FIELDS, "output": OUTPUT | {"fields": ["orbit"]}}
SPECS = {
    "isolated": PLAIN,
    "fields": IN_FIELDS,
    "blocks": IN_FIELDS | {"integrator": {"method": "leapfrog", "levels": 3, "accuracy": 0.002}},
}


def compare(run, tmp_path, spec, ranks):
    path = write_spec(tmp_path / "spec.yaml", spec)
    plain = run(path, "--threads=1", code=None)
    divided = mpi.run(ranks, path, tmp_path / "divided", "--threads=1", code=plain.code)
    assert "heavy particles are divided among" in divided.stdout + divided.stderr
    mpi.assert_same_files(plain, divided)
    assert force_errors(plain) == force_errors(divided)
    return divided


def force_errors(done):
    """The whole histogram, of which the summary has one percentile."""
    with h5py.File(done.directory / "checkpoint.hdf5") as file:
        return file["force_error/counts"][()].tolist()


def heavy_counts(done):
    with h5py.File(done.directory / "diagnostics.hdf5") as file:
        return file["n_heavy"][()]


@pytest.mark.parametrize("name", SPECS)
def test_checks_tracks_and_removals_are_free_of_the_ranks(run, tmp_path, name):
    done = compare(run, tmp_path, SPECS[name], 3)
    counts = heavy_counts(done)
    assert counts[0] == 2509
    assert 2048 <= counts[-1] < counts[1] < counts[0]
    final = done.summary["final"]
    assert final["runaway"]["mass"] is None
    assert final["hole"]["mass"] == 0.02


def test_the_last_of_a_dwindling_cluster_are_on_every_rank(run, tmp_path):
    """The rerun loses its escapers half a step sooner."""
    scene = [SCENE[0] | {"count": 2060}, SCENE[2]]
    spec = PLAIN | {"scene": scene, "output": {"diagnostics_every": 0.017}}
    done = compare(run, tmp_path, spec | {"checks": CHECKS | {"convergence": "on"}}, 2)
    assert heavy_counts(done)[0] == 2060
    assert heavy_counts(done)[-1] < 2048


def test_a_run_and_its_rerun_resume_on_other_ranks(run, tmp_path):
    spec = IN_FIELDS | {"checks": CHECKS | {"convergence": 1e-9}}
    unbroken = run(spec, code=3)
    assert unbroken.checks["convergence"]["status"] == "fail"
    job = Job(tmp_path / "job", spec)
    mpi.run(2, job.spec, job.directory, "--resume", *ONE_STEP, code=75)
    last = mpi.run(5, job.spec, job.directory, "--resume", code=3)
    assert "heavy particles are divided among" in last.stderr
    assert_as_if_unbroken(last, unbroken)


def test_an_escaper_stops_all_ranks_at_its_step(run, tmp_path):
    """It starts 0.1 inside the limit at a speed of 4, so it crosses in the third step."""
    scene = [SCENE[0] | {"count": 2100}, body("runaway", 1e-6, [99.9, 0, 0], [4, 0, 0])]
    spec = PLAIN | {"scene": scene, "recenter": True, "output": {}}
    spec["checks"] = {"escape": {"distance": 100, "stop": True}}
    done = compare(run, tmp_path, spec, 3)
    assert (done.summary["status"], done.summary["steps"]) == ("stopped", 3)
    assert done.checks["escape"]["who"] == '"runaway"'


def test_the_first_state_that_is_not_finite_is_named(run, tmp_path):
    spec = spec_of([SCENE[0] | {"count": 2100}], 3e159, 1e159, integrator="leapfrog", force=FORCE)
    path = write_spec(tmp_path / "spec.yaml", spec)
    plain, divided = run(path, code=1), mpi.run(3, path, tmp_path / "divided", code=1)
    assert "heavy particles are divided among" in divided.stderr
    assert "is no longer finite" in plain.stderr
    assert mpi.lines(divided.stderr, "error") == mpi.lines(plain.stderr, "error")
