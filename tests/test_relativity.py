"""The first post-Newtonian correction against theory and an independent integration."""

import numpy as np
import pytest
from jobs import Job, assert_as_if_unbroken
from scenes import (
    INTEGRATORS,
    assert_close,
    belt,
    binary,
    body,
    heavy_energy,
    leapfrog,
    probe,
    separation,
    spec_of,
)
from scipy.integrate import solve_ivp
from support import assert_same_bits, assert_same_data

ROUGH = {"euler", "symplectic-euler", "leapfrog", "leapfrog-4", "block-steps"}
ACCURATE = [name for name in INTEGRATORS if name not in ROUGH]
ROLES = ["heavy", "light"]


def force(c):
    return {"relativity": True, "speed_of_light": c}


def periapsis_longitude(snapshot, gm):
    r, u = separation(snapshot), separation(snapshot, "Velocities")
    runge_lenz = np.cross(u, np.cross(r, u)) / gm - r / np.linalg.norm(r)
    return np.arctan2(runge_lenz[1], runge_lenz[0])


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("name", ACCURATE)
def test_mercury_advances_by_42_98_arcseconds_a_century(run, name, role):
    """Over whole orbits, so that the periodic terms cancel."""
    a, mass = 0.38709927, 1 / 6023600
    gm = 1.32712440041279e20 * 86400**2 / 149597870700**3 * (1 + (role == "heavy") * mass)
    days = 10 * 2 * np.pi * np.sqrt(a**3 / gm)
    orbit = {"around": "star", "a": a, "e": 0.20563593}
    scene = [body("star"), body("planet", mass, role=role, orbit=orbit)]
    spec = spec_of(scene, days, 0.04, integrator=INTEGRATORS[name], force={"relativity": True})
    result = run(spec | {"units": {"length": "au", "mass": "Msun", "time": "day"}})
    turn = periapsis_longitude(result.last, gm) - periapsis_longitude(result.first, gm)
    assert np.degrees(turn) * 3600 * 36525 / days == pytest.approx(42.98, abs=0.005)
    assert "warning" not in result.stderr


def standard_orbit(snapshot, c, end):
    """The test-particle equation in harmonic coordinates, for G M = 1."""

    def rate(_, y):
        r, u = y[:3], y[3:]
        d = np.linalg.norm(r)
        return [*u, *((-r + ((4 / d - u @ u) * r + 4 * (r @ u) * u) / c**2) / d**3)]

    start = [*separation(snapshot), *separation(snapshot, "Velocities")]
    return solve_ivp(rate, (0, end), start, "DOP853", rtol=1e-13, atol=1e-13).y[:3, -1]


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("name", ACCURATE)
def test_the_place_on_the_orbit_is_that_of_the_standard_equation(run, name, role):
    """A potential that only mimics the precession gets the mean motion wrong."""
    orbit = {"around": "star", "a": 1, "e": 0.4, "inclination": 30, "mean_anomaly": 50}
    star = body("star", 1 - (role == "heavy") * 0.01, [3, 0, 0], [0, 2, 1])
    scene = [star, body("planet", 0.01, role=role, orbit=orbit)]
    result = run(spec_of(scene, -20.003, 0.005, integrator=INTEGRATORS[name], force=force(1000)))
    expected, newtonian = (standard_orbit(result.first, c, -20.003) for c in (1000, np.inf))
    effect = np.linalg.norm(expected - newtonian)
    assert effect > 1e-4
    assert np.linalg.norm(separation(result.last) - expected) < 1e-4 * effect


def two_planets():
    inner = body("planet", 0.01, orbit={"around": "star", "a": 1, "e": 0.3})
    outer = body("outer", 0.02, orbit={"around": "star", "a": 3, "e": 0.1, "inclination": 20})
    return [inner, body("star"), outer]


def test_the_totals_are_kept_to_second_order_and_the_newtonian_energy_to_first(run):
    def errors(c):
        checks = {"every": 10, "momentum": 1e-13, "angular_momentum": 1}
        spec = spec_of(two_planets(), 9, 0.02, integrator=leapfrog(8), force=force(c))
        result = run(spec | {"checks": checks})
        newtonian = abs(heavy_energy(result.last) / heavy_energy(result.first) - 1)
        values = [result.checks[name]["value"] for name in ("energy", "angular_momentum")]
        return np.array([*values, newtonian])

    strong, weak = errors(200), errors(400)
    assert_close(np.log2(strong / weak), [4, 4, 2], atol=0.02)
    assert weak[0] < 1e-3 * weak[2]


def test_the_energy_of_light_particles_has_the_term(run):
    scene = [body("star"), belt("belt", 20, e=0.3)]
    spec = spec_of(scene, 10, 0.05, integrator=leapfrog(8), force=force(1000))
    run(spec | {"checks": {"light_energy": 1e-10}})  # The term itself varies by 1e-6.


@pytest.mark.parametrize("order", [2, 4])
def test_leapfrog_has_no_secular_drift_in_a_strong_field(run, order):
    """With the velocities of the half step, the orbit would change by percents."""
    scene = [body("star"), body("planet", 1e-3, orbit={"around": "star", "a": 1, "e": 0.3})]
    spec = spec_of(scene, 2000, 0.02, integrator=leapfrog(order), force=force(50))
    error = run(spec | {"output": {"diagnostics_every": 0.5}}).diagnostics["energy_error"]
    assert abs(error[-400:].mean() - error[:400].mean()) < 0.03 * np.ptp(error[:400])


def test_light_particles_and_output_change_no_heavy_bit(run):
    alone = run(spec_of(two_planets(), 1.03, 0.05, force=force(100)))
    spec = spec_of([*two_planets(), belt("belt", 300)], 1.03, 0.05, force=force(100))
    output = {"snapshot_times": [0.513]}
    watched = run(spec | {"output": output})
    assert_same_bits(alone.last.heavy, watched.last.heavy)
    assert_same_data(watched, run(spec | {"output": output}, "--threads", 3))
    assert_same_bits(watched.snapshots[1].light, run(spec, "--set", "time.end=0.513").last.light)


def test_the_correction_ends_with_the_dominant_body_also_after_a_resume(run, tmp_path):
    """The heaviest body leaves at once, and the pair that stays is Newtonian from then on. The term
    is about 1e-3 of the energy, and must be booked."""
    scene = [*binary(e=0.3), body("giant", 1.5, [1e7, 0, 0], [1, 0, 0])]
    scene += [body(f"far{k}", 1.4, [0, 0, z]) for k, z in enumerate((4e6, -4e6))]
    checks = {"energy": 1e-5, "escape": {"distance": 7e6, "remove": True, "report_only": True}}
    spec = spec_of(scene, 3, 0.02, integrator=leapfrog(8), checks=checks)
    spec |= {"force": force(30), "output": {"snapshot_times": [0.1]}}
    unbroken = run(spec)
    assert unbroken.diagnostics["n_heavy"][-1] == 4
    early, late = (periapsis_longitude(snapshot, 1) for snapshot in unbroken.snapshots[1:])
    assert late == pytest.approx(early, abs=1e-9)
    job = Job(tmp_path / "job", spec)
    job.take_steps(2)
    assert_as_if_unbroken(job.run(), unbroken)


def test_resuming_keeps_the_dominant_body(run, tmp_path):
    spec = spec_of([*two_planets(), belt("belt", 5)], 1, 0.05, force=force(100))
    job = Job(tmp_path / "job", spec)
    job.take_steps(2)
    assert_as_if_unbroken(job.run(), run(spec))


@pytest.mark.parametrize(
    ("changes", "remedy"),
    [
        ({"force": {"relativity": True}}, "give force.speed_of_light"),
        ({"force": force(1e-200)}, "out of range"),
        ({"force": force(100) | {"method": "none"}}, "method: direct"),
        ({"force": force(100) | {"exponent": 3}}, "exponent: 2"),
        ({"force": force(100) | {"softening": 0.1}}, "softening: 0"),
        ({"force": force(100) | {"softening": "radii"}}, "softening: 0"),
        ({"G": -1}, "positive G"),
        ({"integrator": {"levels": 3}}, "levels: 1"),
        ({"scene": [probe("lone")]}, "needs a heavy body"),
    ],
)
def test_it_is_refused_where_it_cannot_work(run, changes, remedy):
    scene = [body("star"), probe("planet", [1, 0, 0], [0, 1, 0])]
    assert remedy in run(spec_of(scene, 1, 0.01, force=force(100)) | changes, code=2).stderr


@pytest.mark.parametrize(
    ("scene", "keys", "warning"),
    [
        (binary(), force(1000), "no body dominates"),
        (two_planets(), force(10), '"planet" reaches 0.14 of the speed of light'),
        ([body("star"), probe("stone", [1, 0, 0])], force(1000), '"stone" reaches'),
        (binary(), {"speed_of_light": 1000}, "no effect"),
    ],
)
def test_it_warns_where_it_is_not_good(run, scene, keys, warning):
    assert warning in run(spec_of(scene, 0, 0.01, force=keys)).stderr
