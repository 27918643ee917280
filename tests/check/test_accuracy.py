"""The check `accuracy` sees what the total energy cannot, and takes no chaos for an error."""

import re

import numpy as np
import pytest
from support import assert_same_outcome
from support.scenes import INTEGRATORS, assert_close, belt, body, leapfrog, probe, spec_of

JUPITER = body("jupiter", 1e-3, orbit={"around": "star", "a": 1})
PLANETS = [body("star"), JUPITER]
CROSSERS = belt("comets", 200, a={"from": 0.7, "to": 1.3}, e={"from": 0.1, "to": 0.6})
HALO = [{"type": "hernquist", "mass": 1, "scale": 0.05}]


def kepler_energy(snapshot, name, host, gm):
    x, v = (
        snapshot.of(name, key) - snapshot.of(host, key) for key in ("Coordinates", "Velocities")
    )
    return v @ v / 2 - gm / np.linalg.norm(x)


def assert_only_accuracy_fails(done):
    assert (done.checks["accuracy"]["status"], done.code) == ("fail", 3)
    assert done.checks["energy"]["status"] != "fail"


@pytest.mark.parametrize("integrator", ["wisdom-holman", "leapfrog", "rk4"])
def test_crossers_fail_a_step_that_jumps_their_encounters(run, integrator):
    done = run(spec_of([*PLANETS, CROSSERS], 200, 0.05, integrator=integrator), code=3)
    assert_only_accuracy_fails(done)
    assert re.search(r'particle \d+ of "comets" at t = ', done.stdout)
    assert "use integrator: gauss-radau or hybrid" in done.stdout
    assert 0 < done.checks["accuracy"]["first_time"] < 200


def passing_holes(e):
    orbit = {"around": "hole", "e": e, "periapsis": 0.01, "distance": 0.3}
    scene = [
        {"type": "plummer", "count": 200, "softening": 0.1},
        {"type": "body", "name": "hole", "mass": 0.05, "position": [5, 0, 0]},
        {"type": "body", "name": "mate", "mass": 0.05, "orbit": orbit},
    ]
    return spec_of(scene, 0.5, 0.005, integrator="leapfrog", force={"softening": 0.001})


def test_black_holes_in_a_live_galaxy_are_advised_block_steps_which_then_pass(run):
    spec = passing_holes(1.2)
    assert "integrator: {method: leapfrog, levels: 8}" in run(spec, code=3).stdout
    run(spec | {"integrator": {"method": "leapfrog", "levels": 8}})


@pytest.mark.parametrize("e", [0.98, 1])
@pytest.mark.parametrize(("levels", "status"), [(2, "fail"), (8, "pass")])
def test_the_periapsis_of_a_binary_is_judged_by_the_shortest_block_step(run, e, levels, status):
    """It turns by a radian in 0.002 there, and the shortest steps are 0.0025 and 0.00004."""
    spec = passing_holes(e) | {"integrator": {"method": "leapfrog", "levels": levels}}
    assert run(spec, code=None).checks["accuracy"]["status"] == status


@pytest.mark.long
def test_the_stars_that_pass_a_black_hole_add_up_to_no_error(run):
    """Leapfrog is reversible, so in equilibrium it gives the hole's energy no drift."""
    galaxy = {
        "type": "live-galaxy",
        "disk": {"count": 800, "mass": 4e10, "scale": 3, "height": 0.6},
        "bulge": {"count": 200, "mass": 1e10, "scale": 1},
        "halo": {"count": 1000, "mass": 2e11, "scale": 12, "cutoff": 40},
    }
    done = run({"units": "galactic", "scene": [galaxy, body("hole", 1e8)], "time": {"end": 200}})
    assert done.checks["accuracy"]["status"] == "pass"


@pytest.mark.parametrize("integrator", ["hybrid", "gauss-radau", "rk8pd"])
def test_chaotic_crossers_pass_where_they_are_well_integrated(run, integrator):
    done = run(spec_of([*PLANETS, CROSSERS | {"count": 12}], 100, 0.05, integrator=integrator))
    assert done.checks["accuracy"]["status"] == "pass"


@pytest.mark.parametrize("role", ["heavy", "light"])
def test_the_value_is_the_error_of_a_moon_about_its_own_planet(run, role):
    """Euler's steps add h^2 (v^2 w^2 / 2 + a^2 / 2) = 2 (h w)^2 |E| to a circular orbit, each."""
    rate, steps, angle = 1000, 2000, 1e-3
    moon = body("moon", 1e-12, role=role, orbit={"around": "jupiter", "a": 1e-3})
    step = angle / rate
    done = run(spec_of([*PLANETS, moon], steps * step, step, integrator="euler"))
    assert_close(done.checks["accuracy"]["value"], 2 * steps * angle**2, rtol=0.02)


@pytest.mark.parametrize("integrator", ["leapfrog", "wisdom-holman"])
@pytest.mark.parametrize("role", ["heavy", "light"])
def test_a_badly_integrated_moon_fails_and_the_advised_step_passes(run, integrator, role):
    moon = body("moon", 1e-10, role=role, orbit={"around": "jupiter", "a": 5e-3, "e": 0.5})
    spec = spec_of([*PLANETS, moon], 2, 4e-3, integrator=integrator)
    done = run(spec, code=3)
    before, after = (kepler_energy(one, "moon", "jupiter", 1e-3) for one in (done.first, done.last))
    assert abs(after / before - 1) > 0.01
    assert_only_accuracy_fails(done)
    assert '"moon"' in done.stdout
    advised = re.search(r"a time.step of (\S+)", done.checks["accuracy"]["advice"])[1]
    assert run(spec, "--set", f"time.step={advised}").summary["verdict"] == "pass"


@pytest.mark.parametrize("heavy", [[], [body("hole", 1e-6)]], ids=["alone", "with a body at rest"])
def test_tracers_that_plunge_through_a_nucleus_fail_a_long_step(run, heavy):
    stars = {"name": "stars", "type": "ellipsoid", "role": "light", "count": 100, "size": 0.02}
    stars |= {"position": [1, 0, 0], "velocity": [0, 0.05, 0]}
    spec = spec_of([*heavy, stars], -10, 0.05, fields=HALO)
    assert_only_accuracy_fails(run(spec, code=3))
    assert run(spec | {"time": {"end": -10}}).summary["verdict"] == "pass"


@pytest.mark.parametrize("planets", [[], [body("far", 1e-9, [50, 0, 0])]], ids=["static", "moving"])
@pytest.mark.parametrize(("bad", "code"), [(2, 0), (3, 3)])
def test_one_in_a_thousand_of_a_group_may_be_off(run, tmp_path, planets, bad, code):
    rows = [[1 + i / 2000, 0, 0, 0, (1 + i / 2000) ** -0.5, 0] for i in range(2000)]
    for row in rows[700 : 700 + bad]:
        row[4] = 0.1
    np.savetxt(tmp_path / "dust.csv", rows, delimiter=",", header="x,y,z,vx,vy,vz", comments="")
    dust = {"name": "dust", "type": "file", "role": "light", "path": "dust.csv"}
    run(spec_of([body("star"), *planets, dust], 5, 0.02, integrator="leapfrog"), code=code)


def test_a_particle_that_a_bad_step_throws_out_is_seen_before_it_is_removed(run):
    comet = probe("comet", orbit={"around": "star", "a": 1, "e": 0.99, "mean_anomaly": 180})
    escape = {"distance": 3, "remove": True, "report_only": True}
    checks = {"escape": escape, "every": 10_000}
    done = run(
        spec_of([body("star"), comet], 20, 0.005, integrator="leapfrog", checks=checks), code=3
    )
    assert done.summary["n_light"] == 0
    assert_only_accuracy_fails(done)


@pytest.mark.parametrize("integrator", ["leapfrog", "gauss-radau", "rk8pd"])
def test_the_work_of_a_moving_well_is_no_error(run, integrator):
    path = [{"time": 0, "position": [2, 0, 0]}, {"time": 6, "position": [-2, 0.5, 0]}]
    well = {"type": "well", "strength": 1, "reach": 2, "waypoints": path, "switch_off": 5}
    scene = [probe("tracer", [1, 0, 0], [0, 0.8, 0])]
    done = run(
        spec_of(scene, 6, 0.002, integrator=integrator, fields=[HALO[0] | {"scale": 0.5}, well])
    )
    assert done.checks["accuracy"]["value"] < 1e-3


@pytest.mark.long
def test_errors_of_the_work_do_not_add_up_over_many_orbits(run):
    """Order 8 at this step is exact to 1e-8, while the trapezoidal rule alone is off by 1e-3."""
    stars = [body("star", 0.6), body("other", 0.4, orbit={"around": "star", "a": 1, "e": 0.3})]
    planet = probe("planet", orbit={"around": ["star", "other"], "a": 4, "e": 0.1})
    done = run(spec_of([*stars, planet], 3e4, 0.1, integrator=leapfrog(8)))
    assert done.checks["accuracy"]["value"] < 3e-3


@pytest.mark.parametrize("integrator", ["leapfrog", "wisdom-holman", "block-steps", "hybrid"])
def test_the_result_is_the_same_on_threads_and_after_a_resume(run, integrator):
    scene = [*PLANETS, CROSSERS | {"count": 600}]
    checks = {"accuracy": 1e3, "every": 50}
    spec = spec_of(scene, 12, 0.02, integrator=INTEGRATORS[integrator], checks=checks)
    whole = run(spec)
    run(spec, "--set", "time.end=5.31", "--threads", 3)
    run.count -= 1
    assert_same_outcome(whole, run(spec, "--resume", "--threads", 2))
    assert whole.checks["accuracy"]["value"] > 0


@pytest.mark.parametrize("integrator", ["rk4", "rk8pd"])
def test_changes_of_host_add_no_error(run, integrator):
    """The figure-eight's bodies pair off in turn. Against gauss-radau, both are right to 1e-4."""
    done = run(spec_of("figure-eight", 600, 0.02, integrator=integrator))
    assert done.checks["accuracy"]["value"] < 1e-3


@pytest.mark.long
def test_close_passages_in_a_cluster_of_point_masses_are_seen(run):
    spec = spec_of({"type": "plummer", "count": 300}, 0.7, 0.01, force={"softening": 0})
    spec |= {"checks": {"energy": "off"}, "output": {"fields": ["potential"]}}
    rough, precise = (
        run(spec | {"integrator": "leapfrog"}, code=3),
        run(spec | {"integrator": "gauss-radau"}),
    )
    one, other = (
        (done.last["Velocities"] ** 2).sum(axis=1) / 2 + done.last["Potential"]
        for done in (rough, precise)
    )
    assert np.abs(one / other - 1).max() > 0.1
    assert rough.checks["accuracy"]["status"] == "fail"
