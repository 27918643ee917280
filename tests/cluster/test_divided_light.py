"""Light particles beside divided heavy ones, and the direct sums of block steps for a few."""

import mpi
import pytest
from support.jobs import ONE_STEP, assert_as_if_unbroken
from support.scenes import body, probe, spec_of

CUSP = {"type": "hernquist", "name": "cusp", "count": 5000}
DUST = {"type": "plummer", "name": "dust", "role": "light", "count": 700, "softening": 0.02}
# One leaves at once, and the other is too far for the floats of a tree.
STRAYS = [probe("comet", [0, 59.9, 0], [0, 9, 0]), probe("far", [1e15, 0, 0], [0, 0, 0])]
HOLE = body("hole", 0.02, [0.5, 0, 0], [0, 0.4, 0])
FIELDS = [
    {"type": "logarithmic", "speed": 0.3, "scale": 0.5},
    {"type": "plummer", "mass": 0.02, "scale": 0.1, "follows": "hole"},
]
FMM = {"method": "fmm", "softening": 0.01}
OUTPUT = {"snapshot_times": [0.0237], "fields": ["acceleration", "potential"], "track": "dust"}
ESCAPE = {"every": 2, "force_error": "on", "escape": {"distance": 60, "remove": True}}
BLOCKS = {"method": "leapfrog", "levels": 5, "accuracy": 0.05}


def galaxy(scene, integrator, end=0.055, step=0.02, **sections):
    spec = spec_of(scene, end, step, integrator=integrator, force=FMM, output=OUTPUT)
    return spec | sections


SPECS = {
    "fourth-order": galaxy(
        [CUSP, HOLE, DUST, *STRAYS],
        {"method": "leapfrog", "order": 4},
        fields=FIELDS,
        checks=ESCAPE,
        output=OUTPUT | {"fields": ["acceleration", "potential", "orbit"]},
    ),
    "blocks-of-a-crowd": galaxy(
        [CUSP, HOLE, DUST, *STRAYS], BLOCKS, 0.25, 0.1, fields=FIELDS, checks=ESCAPE
    ),
    # Under a dominant body the forces are not split, and most ticks have few particles due.
    "blocks-about-a-body": galaxy(
        [body("hole", 3), CUSP, probe("star", [0.1, 0, 0], [0, 5, 0])],
        BLOCKS,
        output=OUTPUT | {"track": "star"},
    ),
    "last-one-leaves": galaxy([CUSP, STRAYS[0]], "leapfrog", checks=ESCAPE, output={}),
    "too-few-remain-to-divide": galaxy(
        [{"type": "plummer", "count": 2100}, DUST],
        "leapfrog",
        checks={"every": 1, "escape": {"distance": 1.5, "remove": True}},
    ),
}


@pytest.mark.parametrize("name", SPECS)
def test_ranks_write_the_files_of_the_plain_build(name, run, tmp_path):
    plain = run(SPECS[name], code=None)
    assert plain.code in (0, 3), plain.stderr
    spec = plain.directory.with_suffix(".yaml")
    divided = mpi.run(3, spec, tmp_path / "divided", code=plain.code)
    assert "heavy particles are divided among" in divided.stderr
    mpi.assert_same_files(plain, divided)


def test_a_small_tree_stays_whole_beside_very_many_light_particles(run, tmp_path):
    """Also on a resume, with uneven shares: one is at the limit for two ranks, of sixteen light
    particles for each heavy one, and the other is past it."""
    scene = [CUSP | {"count": 2048}, DUST | {"count": 4 * 8 * 2048 + 1}]
    plain = run(spec_of(scene, 0.004, 0.002, integrator="leapfrog", force=FMM))
    spec, directory = plain.directory.with_suffix(".yaml"), tmp_path / "ranks"
    begun = mpi.run(2, spec, directory, *ONE_STEP, code=75)
    resumed = mpi.run(2, spec, directory, "--resume")
    for part in (begun, resumed):
        assert "every rank holds all 2048 heavy particles: the light ones are" in part.stderr
    assert_as_if_unbroken(resumed, plain)


def test_light_particles_are_exchanged_in_several_rounds(run, tmp_path):
    """Each rank has more than the 131,072 that it sends at once."""
    scene = [CUSP | {"count": 17_000, "mass": 1e10}, DUST | {"count": 263_000}]
    output = {"fields": ["acceleration", "potential", "sky"]}
    plain = run(galaxy(scene, "leapfrog", 0.02, units="galactic", output=output))
    divided = mpi.run(2, plain.directory.with_suffix(".yaml"), tmp_path / "divided")
    assert "heavy particles are divided among" in divided.stderr
    mpi.assert_same_files(plain, divided)
