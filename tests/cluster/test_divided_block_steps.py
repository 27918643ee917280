"""Block steps of heavy particles that are divided among the ranks write the plain build's files."""

import mpi
import pytest
from support.jobs import ONE_STEP, Job, assert_as_if_unbroken
from support.scenes import body, spec_of

DIVIDED = "heavy particles are divided among"
CUSP = {"name": "cusp", "type": "hernquist", "count": 9000}
STARS = {"name": "stars", "type": "plummer", "count": 3000, "mass": 0.1, "scale": 0.2}
DUST = {"name": "dust", "type": "plummer", "role": "light", "count": 300}
HALO = {"type": "plummer", "mass": 0.5, "scale": 2}
DWARF = {"type": "plummer", "mass": 0.05, "scale": 0.3, "follows": "dwarf"}


def blocks(scene, step, levels, softening, accuracy=0.2, **sections):
    """Two steps and a part, with a snapshot within one."""
    return spec_of(
        scene,
        2.2 * step,
        abs(step),
        integrator={"method": "leapfrog", "levels": levels, "accuracy": accuracy},
        force={"method": "fmm", "softening": softening},
        output={"snapshot_times": [1.4 * step]},
        **sections,
    )


SPECS = {
    "cusp": blocks([CUSP], 0.25, 8, 0.001),
    # Subsets both large and small, with bodies, unequal pairs and light particles.
    "black-hole": blocks(
        [
            CUSP,
            STARS | {"softening": 0.001},
            body("hole", 0.02, softening=0.0005),
            DUST | {"scale": 0.3, "position": [2, 0, 0]},
        ],
        0.125,
        9,
        0.002,
        fields=[HALO],
    ),
    # The work of a moving field needs all particles on every tick, and so does the escape.
    "dwarf": blocks(
        [body("runaway", 1e-4, [9, 0, 0], [5, 0, 0]), CUSP, body("dwarf", 0.05, [1, 0, 0])],
        0.25,
        4,
        0.001,
        fields=[DWARF],
        checks={"escape": {"distance": 10, "remove": True}},
    ),
    # These two are no crowds, so their forces are not split by level.
    "dominant-mass": blocks(
        [CUSP | {"count": 3000}, body("hole", 3), DUST], 0.05, 6, 0.02, fields=[HALO]
    ),
    "point-masses": blocks([STARS], -0.05, 5, 0),
    # The clump lies within a cell of the search for pairs, which is too much for one rank.
    "clump": blocks(
        [STARS | {"count": 12000, "scale": 0.01}, CUSP | {"count": 1000}], 0.02, 2, 0.0005
    ),
}


@pytest.mark.parametrize("ranks", [2, 3, 5, 8])
@pytest.mark.parametrize("name", SPECS)
def test_the_files_are_those_of_the_plain_build(name, ranks, run, tmp_path):
    plain = run(SPECS[name], code=None)
    assert plain.code in (0, 3), plain.stderr
    spec = plain.directory.with_suffix(".yaml")
    divided = mpi.run(ranks, spec, tmp_path / "divided", code=plain.code)
    assert DIVIDED in divided.stderr
    mpi.assert_same_files(plain, divided)
    for start in ("warning: ", "the particles took"):
        assert mpi.lines(divided.stderr, start) == mpi.lines(plain.stderr, start)


@pytest.mark.parametrize("name", ["cusp", "dominant-mass"])
def test_the_time_bins_survive_resumes_on_other_ranks(name, run, tmp_path):
    step = SPECS[name]["time"]["step"]
    spec = SPECS[name] | {"time": {"end": 3.1 * step, "step": step}}
    unbroken = run(spec, code=None)
    job = Job(tmp_path / "job", spec)
    mpi.run(3, job.spec, job.directory, "--resume", *ONE_STEP, code=75)
    job.take_steps(1)
    last = mpi.run(2, job.spec, job.directory, "--resume", code=unbroken.code)
    assert DIVIDED in last.stderr
    assert_as_if_unbroken(last, unbroken)
    count = "the particles took"
    assert mpi.lines(last.stderr, count) == mpi.lines(unbroken.stderr, count)
