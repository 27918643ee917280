"""`accuracy` balances the same bodies among divided heavy particles as in the plain build."""

import h5py
import mpi
import numpy as np
import pytest
from support import write_spec
from support.jobs import ONE_STEP, Job
from support.scenes import belt, body, probe, spec_of

DIVIDED = "heavy particles are divided among"
STARS = {"name": "stars", "type": "plummer", "count": 2500}
HOLE = body("star", 0.05, [0.1, 0, 0], [0, 0.1, 0])
PARTNER = body("partner", 0.02, orbit={"around": "star", "a": 0.03, "e": 0.3})
WANDERER = body("wanderer", 0.01, [0, 0.5, 0], [0.4, 0, 0])
PROBE = probe("probe", [0.3, 0.2, 0], [0, 0.5, 0.1])
RING = belt("ring", 12, a={"from": 0.06, "to": 0.12})
RUNAWAY = body("runaway", 1e-3, [29.996, 0, 0], [9, 0, 0])
DWARF = {"type": "plummer", "mass": 0.01, "scale": 0.3, "follows": "wanderer"}
GROWING = {"type": "plummer", "mass": 0.5, "scale": 2, "grow": {"from": -1, "to": 1}}


def live(scene, step, softening=0.002, **sections):
    force = {"method": "fmm", "softening": softening}
    sections = {"integrator": "leapfrog", "checks": {"every": 3}} | sections
    return spec_of(scene, 7.5 * step, step, force=force, **sections)


SPECS = {
    # The runaway's removal moves the places of all the others.
    "bodies": live(
        [RUNAWAY, STARS, HOLE, PARTNER, WANDERER, PROBE, RING],
        1e-4,
        checks={"every": 3, "escape": {"distance": 30, "remove": True}},
    ),
    "fields": live([STARS, HOLE, WANDERER, PROBE, RING], 1e-3, fields=[GROWING, DWARF]),
    "point-masses": live([STARS, STARS | {"name": "dust", "role": "light", "count": 20}], 0.01, 0),
    "planetesimals": live(
        [body("star", 1), belt("disk", 2500, e=0.5) | {"role": "heavy", "mass": 1e-3}, RING],
        0.002,
        0,
    ),
    "block-steps": live(
        [STARS, HOLE, PARTNER, PROBE, RING], 1e-3, integrator={"method": "leapfrog", "levels": 4}
    ),
    # The steps are so long that the work is taken along precise paths among the chief sources.
    "rough": live(
        [STARS, HOLE, PARTNER, WANDERER, PROBE, RING],
        0.02,
        fields=[GROWING, DWARF],
        checks={"every": 3, "accuracy": 1e3},
    ),
    # The binary's period of 0.12 is only a few steps.
    "unresolved": live([STARS, HOLE, PARTNER], 0.02),
}


def balances(directory):
    with h5py.File(directory / "checkpoint.hdf5") as file:
        audit = file["audit"]
        stored = {name: audit[name][()] for name in audit} | dict(audit.attrs)
    return {name: np.asarray(values) for name, values in stored.items()}


def assert_same_balances(plain, divided):
    one, other = balances(plain.directory), balances(divided.directory)
    assert one.keys() == other.keys()
    assert [name for name in one if one[name].tobytes() != other[name].tobytes()] == []


@pytest.mark.parametrize("name", SPECS)
def test_three_ranks_keep_the_balances_of_the_plain_build(name, run, tmp_path):
    spec = write_spec(tmp_path / "spec.yaml", SPECS[name])
    plain = run(spec, code=None)
    divided = mpi.run(3, spec, tmp_path / "divided", code=plain.code)
    assert DIVIDED in divided.stderr
    mpi.assert_same_files(plain, divided)
    assert_same_balances(plain, divided)
    if name == "rough":
        assert np.count_nonzero(balances(divided.directory)["refined"]) >= 10
    elif name == "unresolved":
        assert divided.summary["checks"]["accuracy"]["status"] == "fail"
    else:
        assert np.count_nonzero(balances(divided.directory)["worst"] > 0) >= 10


def test_threads_within_the_ranks_change_no_balance(run, tmp_path):
    """Each rank has enough rows to share them among its threads."""
    spec = live([STARS | {"count": 36000}, HOLE, PROBE], 1e-3) | {
        "time": {"end": 2e-3, "step": 1e-3}
    }
    path = write_spec(tmp_path / "spec.yaml", spec)
    plain = run(path, code=None)
    divided = mpi.run(2, path, tmp_path / "divided", "--threads=2", code=plain.code)
    assert DIVIDED in divided.stderr
    assert "36001 heavy and 1 light" in divided.stdout + divided.stderr
    mpi.assert_same_files(plain, divided)
    assert_same_balances(plain, divided)


def test_the_balances_resume_on_other_ranks(run, tmp_path):
    unbroken = run(SPECS["bodies"], code=None)
    job = Job(tmp_path / "job", SPECS["bodies"])
    mpi.run(3, job.spec, job.directory, "--resume", *ONE_STEP, code=75)
    job.take_steps(1)
    last = mpi.run(2, job.spec, job.directory, "--resume", code=unbroken.code)
    assert DIVIDED in last.stderr
    assert_same_balances(unbroken, last)


@pytest.mark.parametrize("check", [{"encounter": 1e-4}, {"hill": "on"}], ids=["encounter", "hill"])
def test_a_check_of_all_pairs_keeps_them_whole(check, run, tmp_path):
    spec = write_spec(tmp_path / "spec.yaml", SPECS["planetesimals"] | {"checks": check})
    plain = run(spec, code=None)
    shared = mpi.run(2, spec, tmp_path / "shared", code=plain.code)
    assert f"the check `{next(iter(check))}` needs them all" in shared.stderr
    mpi.assert_same_files(plain, shared)
