"""Each rank draws its block of the heavy particles, and together they are the plain build's."""

import re

import h5py
import mpi
import numpy as np
import pytest
import support
from support import periapse, write_spec
from support.scenes import body, spec_of

DIVIDED = "heavy particles are divided among"

GALAXY = {
    "type": "live-galaxy",
    "name": "main",
    "disk": {"count": 1500, "mass": 1, "scale": 1},
    "bulge": {"count": 300, "mass": 0.3, "scale": 0.3},
    "halo": {"count": 1400, "mass": 8, "scale": 5, "cutoff": 20},
}
BALL = {"type": "plummer", "name": "ball", "count": 4200}
SPREAD = {"from": 1, "to": 5}
INSIDE = {"around": "main", "a": {"from": 2, "to": 3}, "e": 0.2}


def group(kind, name, count, mass, **keys):
    return {"type": kind, "name": name, "count": count, "mass": mass, **keys}


# On three or five ranks, the borders of the blocks fall inside large groups and small ones.
SCENES = {
    "hosts": {
        "scene": [
            GALAXY,
            body("hole", 0.01, softening=0.05),
            group(
                "plummer",
                "dwarf",
                900,
                0.2,
                masses=SPREAD,
                orbit={"around": "main", "a": 9, "e": 0.4},
            ),
            group("belt", "ring", 1100, 0.01, masses=SPREAD, orbit=INSIDE),
            group("belt", "dust", 200, 0, role="light", orbit=INSIDE),
            group(
                "cylinder",
                "sheet",
                1200,
                0.5,
                size=[6, 6, 0],
                circular={"around": "main-disk", "apply": "each"},
            ),
            body("moon", 1e-3, [9, 1, 2], circular="dwarf"),
            {
                "type": "body",
                "name": "cloud",
                "samples": 40,
                "errors": {"a": 0.3, "inclination": 10},
                "orbit": {"around": "main", "a": 4, "e": 0.3, "inclination": 30},
            },
        ],
        "recenter": True,
    },
    "companions": {
        "scene": [
            group("ellipsoid", "core", 1300, 0.1, size=0.6, dispersion=0.2),
            group("box", "knot", 700, 0.05, size=0.3, dispersion=0.2, filling="lattice"),
            group("hernquist", "cusp", 1500, 2, scale=2),
            group("galaxy", "stars", 300, 0.02),
            group("ellipsoid", "crystal", 1100, 0.1, filling="lattice", position=[8, 0, 0]),
            {"type": "figure-eight", "mass": 0.01, "position": [0, 9, 0]},
        ],
        "force": {"softening": 0.1},
    },
    "distant": {
        "scene": [
            body("star", 1, [1e5, 0, 0]),
            group("box", "near", 1200, 1e-3, position=[1e5, 5, 0]),
            {
                "type": "planets",
                "count": 900,
                "mass": 1e-6,
                "period_ratio": 1.002,
                "orbit": {"around": "star", "a": 1},
            },
            group(
                "belt",
                "rocks",
                2100,
                1e-4,
                radius={"from": 1e-4, "to": 1e-3},
                orbit={"around": "star", "a": {"from": 7, "to": 8}},
            ),
        ],
        "force": "fmm",
    },
    "followed": {
        "scene": [
            BALL,
            body("satellite", 0.1, [6, 0, 0], circular={}),
            group(
                "king", "cluster", 200, 0.01, scale=0.05, position=[6, 1, 0], circular="satellite"
            ),
        ],
        "fields": [
            {"type": "plummer", "mass": 3, "scale": 2},
            {"type": "plummer", "mass": 0.1, "scale": 0.5, "follows": "satellite"},
        ],
    },
}


def started(tmp_path, sections):
    spec = spec_of([], 0, 0.01) | sections
    return write_spec(tmp_path / "scene.yaml", spec)


def compare(tmp_path, spec, ranks):
    done = periapse("run", spec, "-o", tmp_path / "plain")
    assert done.returncode in (0, 3), done.stderr
    plain = support.Run(done.returncode, done.stdout, done.stderr, tmp_path / "plain")
    run = mpi.run(ranks, spec, tmp_path / "ranks", code=done.returncode)
    mpi.assert_same_files(plain, run)
    return run


@pytest.mark.parametrize("name", SCENES)
@pytest.mark.parametrize("ranks", [3, 5])
def test_the_blocks_make_the_scene_of_the_plain_build(tmp_path, name, ranks):
    run = compare(tmp_path, started(tmp_path, SCENES[name]), ranks)
    assert f"{DIVIDED} {ranks} ranks" in run.stderr
    assert "every rank" not in run.stderr


def test_a_file_gets_the_softening_of_the_plain_build(tmp_path):
    first = started(tmp_path, {"scene": [BALL], "force": {"softening": 0.1}})
    assert periapse("run", first, "-o", tmp_path / "first").returncode == 0
    with h5py.File(next((tmp_path / "first").rglob("snap*.hdf5"))) as snapshot:
        rows = snapshot["PartType1"]
        table = np.c_[np.linspace(1e-4, 3e-4, 4200), rows["Coordinates"], rows["Velocities"]]
    np.savetxt(
        tmp_path / "ball.csv", table, delimiter=",", header="mass,x,y,z,vx,vy,vz", comments=""
    )
    scene = [{"type": "file", "name": "ball", "path": "ball.csv", "mass": 2}]
    run = compare(tmp_path, started(tmp_path, {"scene": scene}), 3)
    assert DIVIDED in run.stderr
    assert "softening" in run.stderr


def test_spaced_particles_are_built_whole_and_then_divided(tmp_path):
    scene = [group("box", "rocks", 4200, 1, radius=0.001, filling="spaced")]
    run = compare(tmp_path, started(tmp_path, {"scene": scene, "force": "fmm"}), 2)
    assert "every rank needs all the heavy particles during set-up" in run.stderr
    assert DIVIDED in run.stderr


def test_an_obstacle_that_the_scene_brings_gathers_the_blocks(tmp_path):
    scene = [BALL, body("top", 0.01, [5, 0, 0], radius=0.01, spin=[0, 0, 1])]
    run = compare(tmp_path, started(tmp_path, {"scene": scene}), 3)
    assert "every rank holds all 4201 heavy particles: particles have shapes or spins" in run.stderr
    assert DIVIDED not in run.stderr


def test_a_choice_of_another_integrator_gathers_the_blocks(tmp_path):
    orbit = {"around": "star", "a": SPREAD}
    scene = [body("star"), group("belt", "disk", 4200, 1e-6, orbit=orbit)]
    run = compare(tmp_path, started(tmp_path, {"scene": scene}), 3)
    assert "auto chose hybrid" in run.stderr
    assert "every rank holds all 4201 heavy particles: only leapfrog" in run.stderr


@pytest.mark.parametrize("spin", [{}, {"spin": [0, 0, 1]}], ids=["divided", "spinning"])
def test_a_resume_decides_anew(tmp_path, spin):
    scene = [BALL, body("top", 0.01, [5, 0, 0], radius=0.01, **spin)]
    spec = started(tmp_path, {"scene": scene, "time": {"end": 0.02, "step": 0.01}})
    plain = [periapse("run", spec, "-o", tmp_path / name, "--set=time.end=0.01") for name in "ab"]
    assert [done.returncode for done in plain] == [0, 0]
    done = periapse("run", spec, "-o", tmp_path / "a", "--resume")
    run = mpi.run(3, spec, tmp_path / "b", "--resume")
    assert ("every rank holds all 4201" if spin else DIVIDED) in run.stderr
    mpi.assert_same_files(support.Run(0, done.stdout, done.stderr, tmp_path / "a"), run)


OBSTACLES = {
    "only fmm": {"force": "direct"},
    "only leapfrog": {"integrator": "rk4", "force": "fmm"},
    "effects": {"effects": [{"type": "drag", "timescale": 9}]},
    "enter after": {"scene": [BALL, body("late", 0, [9, 0, 0], role="light", enter=0.5)]},
}


@pytest.mark.parametrize("reason", OBSTACLES)
def test_the_log_says_why_every_rank_holds_all(tmp_path, reason):
    spec = started(
        tmp_path, {"scene": [BALL], "time": {"end": 1, "step": 0.01}} | OBSTACLES[reason]
    )
    done = mpi.periapse(2, "validate", spec)
    assert done.returncode == 0, done.stderr
    assert re.search(f"every rank holds all 4200 heavy particles: .*{reason}", done.stderr)


REFUSALS = {
    "coincide": {
        "scene": [
            body("a", 1, [3, 3, 3]),
            body("b", 1, [4, 4, 4]),
            BALL,
            body("c", 1, [4, 4, 4]),
            body("d", 1, [3, 3, 3]),
        ],
        "force": {"softening": 0},
    },
    "rounding moves": {
        "scene": [
            group("box", "here", 3000, 1),
            group("box", "there", 3000, 1, position=[1e13, 0, 0]),
        ]
    },
    "but not the fields": {
        "scene": [BALL, body("far", 1, [50, 0, 0])],
        "fields": [{"type": "plummer", "mass": 1, "scale": 1}],
        "recenter": True,
    },
}


@pytest.mark.parametrize("words", REFUSALS)
def test_a_refusal_is_that_of_the_plain_build(tmp_path, words):
    spec = started(tmp_path, REFUSALS[words])
    plain, done = periapse("validate", spec), mpi.periapse(3, "validate", spec)
    assert plain.returncode == done.returncode == 2
    assert words in plain.stderr.splitlines()[-1]
    assert plain.stderr.splitlines()[-1] in done.stderr.splitlines()


def number_of_bytes(text):
    number, unit = text.split()
    return float(number) * 1000 ** ["kB", "MB", "GB", "TB"].index(unit) * 1000


def test_a_scene_beyond_the_memory_says_how_many_ranks_would_do(tmp_path):
    spec = started(tmp_path, {"scene": [BALL | {"count": 2e9}]})
    limited = ("bash", "-c", 'ulimit -d 1000000; exec "$0" "$@"', mpi.PROGRAM)
    done = mpi.periapse(2, "validate", spec, program=limited)
    assert done.returncode == 2
    said = re.search(
        r"need (.+?) of memory on each of 2 ranks"
        r".* need (.+?) in all, so (\d+) ranks with (.+?) each",
        done.stderr,
    )
    each, whole, room = (number_of_bytes(said[k]) for k in (1, 2, 4))
    assert whole == pytest.approx(2 * each, rel=0.05)
    assert whole == pytest.approx(int(said[3]) * room, rel=0.05)
    assert f"need {said[2]} in all" in periapse("validate", spec).stderr


def test_the_refusal_of_a_large_scene_scales_the_estimate_of_a_small_one(tmp_path):
    """Light particles take more room beside divided heavy ones."""

    def said(count, pattern):
        scene = [BALL | {"count": count}, BALL | {"name": "dust", "role": "light", "count": count}]
        done = periapse("validate", started(tmp_path, {"scene": scene}))
        return number_of_bytes(re.search(pattern, done.stderr)[1]) / count

    small = said(5000, r"about (.+) / P")
    assert said(2e9, r"Under MPI they need (.+) in all") == pytest.approx(small, rel=0.02)


def test_a_scene_beyond_the_memory_says_why_ranks_would_not_help(tmp_path):
    sections = {"scene": [BALL | {"count": 2e9}], "checks": {"encounter": 0.001}}
    done = periapse("validate", started(tmp_path, sections))
    assert "every rank holds all the heavy ones: the check `encounter`" in done.stderr


def test_more_particles_than_ranks_can_divide_are_refused(tmp_path):
    done = mpi.periapse(2, "validate", started(tmp_path, {"scene": [BALL | {"count": 2**31}]}))
    assert done.returncode == 2
    assert f"{2**31} heavy particles pass the limit of {2**31 - 1}" in done.stderr


def test_validate_gives_the_memory_of_a_rank_for_any_number_of_ranks(tmp_path):
    spec = started(tmp_path, {"scene": [group("box", "gas", 300000, 1)]})
    rule = re.search(r"about (.+) / P \+ (.+) for each", periapse("validate", spec).stderr)
    done = mpi.periapse(3, "validate", spec)
    assert "particles: 300000 heavy" in done.stderr
    each = re.search(r"memory: about (.+) for each rank", done.stderr)[1]
    expected = number_of_bytes(rule[1]) / 3 + number_of_bytes(rule[2])
    assert number_of_bytes(each) == pytest.approx(expected, rel=0.05)
