"""Divided heavy particles get the plain build's step, warnings, fields and booked work."""

import h5py
import mpi
import numpy as np
import pytest
from support import periapse, write_spec
from support.scenes import body, probe, spec_of

DIVIDED = "heavy particles are divided among"


def sphere(name, count, **keys):
    return {"type": "plummer", "name": name, "count": count, **keys}


def fmm(softening=0.05):
    return {"method": "fmm", "softening": softening}


HOST = sphere("host", 2100, masses={"from": 1, "to": 2000, "power": -2.2})
SATELLITE = sphere("satellite", 300, mass=0.1, softening=0.02, orbit={"around": "host", "a": 4})
HOLES = [body("hole", 0.02), body("partner", 0.004, orbit={"around": "hole", "a": 0.06, "e": 0.6})]
DUST = sphere("dust", 200, role="light", mass=1, orbit={"around": "host", "a": 1})
MOON = probe("moon", orbit={"around": "hole", "a": 0.01})
RING = {"type": "box", "name": "ring", "count": 2100, "mass": 1e-3, "size": 1, "dispersion": 0.1}
RING |= {"orbit": {"around": "star", "a": 3}}

ROUTE = [{"time": 0, "position": [0, 0, 0]}, {"time": 0.03, "position": [0.2, 0, 0]}]
WELL = {"type": "well", "strength": 2, "reach": 1.5, "waypoints": ROUTE, "switch_off": [0.045]}
HALO = {"type": "plummer", "mass": 0.5, "scale": 1}
TURNING = {"type": "logarithmic", "speed": 0.3, "scale": 1, "axes": [1, 0.7, 0.8]}
TURNING |= {"pattern_speed": 200, "grow": {"from": 0.005, "to": 0.035}}
FOLLOWED = [body("first", 0.5, [1, 0, 0], [0, 0.5, 0]), body("last", 0.2, [-2, 0, 1], [0, -1, 0])]
FIELDS = [HALO | {"follows": "first"}, HALO | {"mass": 0.2, "follows": "last"}, TURNING, WELL]

MERGER = [HOST, *HOLES, SATELLITE, DUST, MOON]
GALAXY = {"units": "galactic", "fields": [{"type": "milky-way-2022"}]}
DWARF = sphere("dwarf", 2100, mass=1e9, position=[30, 0, 0])
FAST_WELL = WELL | {"strength": 1e5}

# Each with the words that show which rule has decided.
REVIEWS = {
    "chosen": ({"scene": MERGER, "time": {"end": 20}, "force": fmm()}, "time.step is"),
    "levels": (
        {"scene": [HOST, SATELLITE], "time": {"end": 20}, "force": fmm(0.003)},
        "with block steps",
    ),
    "bodies": (spec_of([HOST, *HOLES, MOON], 20, 0.1, force=fmm(0.001)), '"moon" about "hole"'),
    "sample": (spec_of([HOST, DUST], 20, 0.1, force=fmm(1e-4)), 'of "dust" about particle'),
    "star": (
        spec_of([RING, body("star", 1), DUST | {"orbit": None}], 20, 4, force=fmm(0)),
        'about "star"',
    ),
    "centre": (
        spec_of([DWARF, body("core", 1e11)], 1, 0.1, force=fmm(), **GALAXY),
        '"core" lies at the centre',
    ),
    "tie": (spec_of([HOST, DUST], 20, 0.02, force=fmm(), fields=[FAST_WELL]), "centre of a field"),
}


def said(done):
    return [line for line in done.stderr.splitlines() if DIVIDED not in line]


@pytest.mark.parametrize("name", REVIEWS)
def test_the_review_is_that_of_the_plain_build(name, tmp_path):
    spec, words = REVIEWS[name]
    path = write_spec(tmp_path / "spec.yaml", spec)
    plain, ranks = periapse("validate", path), mpi.periapse(3, "validate", path)
    assert plain.returncode == ranks.returncode == 0, plain.stderr + ranks.stderr
    assert words in plain.stderr
    assert DIVIDED in ranks.stderr
    assert ranks.stdout == plain.stdout
    assert [line for line in said(ranks) if "memory" not in line] == [
        line for line in said(plain) if "memory" not in line
    ]


def compare(run, spec, ranks, tmp_path):
    path = write_spec(tmp_path / "spec.yaml", spec)
    plain = run(path, code=None)
    divided = mpi.run(ranks, path, tmp_path / "ranks", code=plain.code)
    assert DIVIDED in divided.stdout + divided.stderr
    mpi.assert_same_files(plain, divided)
    assert divided.summary["warnings"] == plain.summary["warnings"]
    return divided


@pytest.mark.parametrize("levels", [1, 3])
def test_moving_fields_and_wells_book_their_work(levels, run, tmp_path):
    scene = [FOLLOWED[0], HOST, SATELLITE, FOLLOWED[1], DUST]
    spec = spec_of(scene, 0.06, 0.005, force=fmm(), fields=FIELDS, checks={"every": 3})
    spec["integrator"] = {"method": "leapfrog", "levels": levels}
    spec["output"] = {"track": ["first", "satellite"], "fields": ["potential", "orbit"]}
    diagnostics = compare(run, spec, 3, tmp_path).diagnostics
    gained = diagnostics["total"][-1] - diagnostics["total"][0]
    assert abs(gained) > 0.1
    assert diagnostics["booked"][-1] == pytest.approx(gained, rel=0.02)


def test_a_field_cannot_follow_a_group_that_spans_the_ranks(tmp_path):
    spec = spec_of([HOST], 1, 0.1, force=fmm(), fields=[HALO | {"follows": "host"}])
    done = mpi.periapse(3, "validate", write_spec(tmp_path / "spec.yaml", spec))
    assert done.returncode == 2
    assert done.stderr.count('"host" has 2100 heavy particles') == 1


def test_groups_whose_members_alternate_are_sampled_alike(run, tmp_path):
    first = run(spec_of([sphere("a", 1700), sphere("b", 700)], 0, 0.01, force=fmm()), code=None)
    path = next(first.directory.glob("snapshots/*.hdf5"))
    with h5py.File(path, "r+") as file:
        groups = file["PartType1/Group"]
        groups[:] = np.random.default_rng(1).permutation(groups[:])
    scene = [{"type": "file", "path": str(path)}, probe("far", orbit={"around": "b", "a": 9})]
    spec = spec_of(scene, 0.1, 0.02, force=fmm(), output={"track": ["far"]})
    assert compare(run, spec, 5, tmp_path).checks["accuracy"]["value"] > 0
