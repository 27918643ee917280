"""Edits of a simulation in memory: against theory, and against a new simulation of that state."""

import pickle
import warnings

import h5py
import numpy as np
import pytest
import tutorials
from periapse import Error, Simulation, SimulationWarning
from scipy.integrate import solve_ivp
from support.matrix import EFFECT_KINDS, with_effect
from support.scenes import body

pytestmark = pytest.mark.long  # The library that Python loads has no sanitizers.

STAR = body("star", 1)
PLANETS = [
    STAR,
    body("b", 1e-3, orbit={"around": "star", "a": 1, "e": 0.1, "inclination": 10}),
    body("c", 5e-4, orbit={"around": "star", "a": 2.3, "e": 0.05, "mean_anomaly": 100}),
]
PROBE = {"name": "probe", "type": "body", "role": "light", "orbit": {"around": "star", "a": 1.5}}
METHODS = {
    "leapfrog": "leapfrog",
    "order 6": {"method": "leapfrog", "order": 6},
    "block steps": {"method": "leapfrog", "levels": 4},
    "symplectic-euler": "symplectic-euler",
    "rk4": "rk4",
    "rkf45": "rkf45",
    "rk8pd": "rk8pd",
    "gauss-radau": "gauss-radau",
    "wisdom-holman": "wisdom-holman",
    "hybrid": "hybrid",
}
EDITS = {
    "kick": lambda sim: sim.edit("b", velocity=1.05 * sim.velocity[1]),
    "mass": lambda sim: sim.edit("star", mass=0.9),
    "first radius": lambda sim: sim.edit("c", radius=0.01),
    "inner planet": lambda sim: sim.add("d", mass=1e-4, orbit={"around": "star", "a": 0.6}),
    "first light": lambda sim: sim.add("p", orbit={"around": "star", "a": 1.5}),
    "many light": lambda sim: sim.add("ring", **ring(300, 4)),
    "many heavy": lambda sim: sim.add("ring", mass=1e-9, **ring(40, 4)),
    "removal": lambda sim: sim.remove("b"),
}


def ring(count, radius):
    angle = np.linspace(0, 2 * np.pi, count, endpoint=False)
    x, y, zero = np.cos(angle), np.sin(angle), 0 * angle
    return {
        "position": radius * np.column_stack([x, y, zero]),
        "velocity": np.column_stack([-y, x, zero]) / np.sqrt(radius),
    }


def simulation(scene, integrator="gauss-radau", step=0.01, end=100, **keys):
    time = {"end": end} | ({"step": step} if step else {})
    return Simulation({"scene": scene, "integrator": integrator, "time": time, **keys})


def scene_of(sim):
    """Its present particles, as bodies of a spec."""
    rows = zip(sim.id.tolist(), sim.heavy, sim.mass, sim.position, sim.velocity, strict=True)
    return [
        body(sim.names.get(id, f"n{id}"), mass, x.tolist(), velocity=v.tolist())
        | {"role": "heavy" if heavy else "light"}
        for id, heavy, mass, x, v in rows
    ]


def state(sim):
    return np.hstack([sim.position, sim.velocity])


def value(sim, check):
    return sim.summary["checks"][check]["value"]


def status(sim, check):
    return sim.summary["checks"][check]["status"]


def conic(sim, name, host="star"):
    """The semi-major axis and the eccentricity."""
    i, j = sim.index_of(name), sim.index_of(host)
    x, v = np.split(state(sim)[i] - state(sim)[j], 2)
    mu = sim.mass[j] + sim.mass[i] * sim.heavy[i]
    a = 1 / (2 / np.linalg.norm(x) - v @ v / mu)
    return a, np.linalg.norm(np.cross(v, np.cross(x, v)) / mu - x / np.linalg.norm(x))


def energy(sim):
    m, x, v = (column[sim.heavy] for column in (sim.mass, sim.position, sim.velocity))
    i, j = np.triu_indices(len(m), 1)
    return 0.5 * m @ (v * v).sum(1) - (m[i] * m[j] / np.linalg.norm(x[i] - x[j], axis=1)).sum()


def steer(sim, times, who="b", factor=1.0):
    for time in times:
        sim.integrate(time, check=False)
        sim.edit(who, velocity=factor * sim.velocity[sim.index_of(who)])


@pytest.mark.parametrize("method", ["gauss-radau", "wisdom-holman", "hybrid", "auto"])
def test_a_hohmann_transfer_ends_on_the_outer_circle(method):
    probe = PROBE | {"orbit": {"around": "star", "a": 1}}
    step = None if method == "auto" else 0.01
    sim = simulation([STAR, probe], method, step, checks={"elements": 1e-9, "light_energy": 1e-9})
    outer = 3
    steer(sim, [0.7531], "probe", np.sqrt(2 * outer / (1 + outer)))
    steer(sim, [0.7531 + np.pi * ((1 + outer) / 2) ** 1.5], "probe", np.sqrt((1 + outer) / 2))
    sim.integrate(40)
    assert conic(sim, "probe") == pytest.approx((outer, 0), abs=1e-10)
    assert sim.verdict == "pass"
    burns = [np.sqrt(1.5) - 1, (1 - np.sqrt(0.5)) / np.sqrt(3)]
    assert sim.events.speed.tolist() == pytest.approx(burns, rel=1e-10)
    assert sim.events.kind.tolist() == ["edit", "edit"]


def test_the_manuals_transfer_ends_at_three(capsys):
    (code,) = tutorials.blocks("edits", "python")
    exec(code, {})
    radius, verdict = capsys.readouterr().out.split()
    assert (float(radius), verdict) == (pytest.approx(3, rel=1e-12), "pass")


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("kept", [0.8, 0.45])
def test_sudden_mass_loss_from_a_circular_binary(kept, direction):
    pair = [body("star", 0.75), body("b", 0.25, orbit={"around": "star", "a": 1})]
    limits = dict.fromkeys(["energy", "momentum", "angular_momentum"], 1e-12)
    sim = simulation(pair, end=20 * direction, checks=limits)
    sim.integrate(1.234 * direction)
    before = energy(sim)
    sim.edit("star", mass=kept - 0.25)
    assert sim.events.energy.tolist() == pytest.approx([energy(sim) - before], rel=1e-12)
    sim.integrate(20 * direction)
    assert conic(sim, "b") == pytest.approx((kept / (2 * kept - 1), (1 - kept) / kept), rel=1e-10)
    assert sim.verdict == "pass"


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("method", METHODS)
def test_it_goes_on_as_a_new_simulation_would_and_so_does_a_copy(method, edit):
    sim = simulation(PLANETS, METHODS[method], 0.004)
    sim.integrate(0.3021)
    EDITS[edit](sim)
    new, copy = simulation(scene_of(sim), METHODS[method], 0.004), sim.copy()
    for each in sim, copy:
        each.integrate(0.3021 + 0.25)
    new.integrate(0.25)
    np.testing.assert_allclose(state(sim), state(new), rtol=0, atol=1e-13)
    assert np.array_equal(state(sim), state(copy))
    assert sim.summary["checks"] == copy.summary["checks"]
    assert (sim.verdict, sim.steps) == ("pass", copy.steps)


@pytest.mark.parametrize(
    "force", [{"method": "fmm"}, {"method": "direct", "precision": "mixed"}, {"method": "none"}]
)
def test_a_cluster_takes_more_stars_under_each_force_method(force):
    force = force | ({} if force["method"] == "none" else {"softening": 0.1})
    sim = simulation({"type": "plummer", "count": 200}, "leapfrog", force=force)
    sim.integrate(0.055)
    sim.add(mass=1e-3, **ring(100, 2))
    sim.add(**ring(50, 3))
    sim.remove(sim.id[:200:4])
    new = simulation(scene_of(sim), "leapfrog", force=force)
    sim.integrate(0.155)
    new.integrate(0.1)
    np.testing.assert_allclose(state(sim), state(new), rtol=0, atol=1e-6)
    assert sim.verdict == "pass"


def test_a_first_heavy_body_among_tracers_in_a_field_against_scipy():
    tracer = body("tracer", 0, [1, 0, 0], velocity=[0, 0.5, 0.1]) | {"role": "light"}
    field = {"type": "plummer", "mass": 1, "scale": 1}
    sim = simulation([tracer], "auto", None, fields=field)
    sim.integrate(1.1)
    sim.add("hole", mass=0.05, position=[3, 0, 0], velocity=[0, 0.5, 0])

    def slope(_, y):
        x, v = y.reshape(2, 2, 3)
        a = -x / (1 + (x * x).sum(1, keepdims=True)) ** 1.5
        a[1] += 0.05 * (x[0] - x[1]) / np.linalg.norm(x[0] - x[1]) ** 3
        return np.ravel([v, a])

    start = np.ravel([sim.position, sim.velocity])
    expected = solve_ivp(slope, (1.1, 9), start, "DOP853", rtol=1e-12, atol=1e-13).y[:, -1]
    sim.integrate(9)
    np.testing.assert_allclose(np.ravel([sim.position, sim.velocity]), expected, atol=1e-9)
    assert sim.verdict == "pass"


@pytest.mark.filterwarnings("ignore::periapse.SimulationWarning")
@pytest.mark.parametrize("effect", [*EFFECT_KINDS, "relativity"])
def test_effects_act_on_new_particles_as_in_a_spec(effect):
    def spec(scene):
        plain = {"scene": scene, "integrator": "gauss-radau", "time": {"end": 2, "step": 0.01}}
        if effect == "relativity":
            return plain | {"force": {"relativity": True, "speed_of_light": 100}}
        made = with_effect(plain, effect)
        keys = made["effects"][0].items()
        mean = {k: v["mean"] for k, v in keys if isinstance(v, dict)}
        return made | {"effects": [made["effects"][0] | mean]}

    sim = Simulation(spec([entry | {"radius": 0.05} for entry in PLANETS]))
    sim.integrate(0.31)
    sim.add(
        "d",
        mass=0.3 if effect == "relativity" else 1e-3,
        radius=0.05,
        orbit={"around": "star", "a": 6},
    )
    sim.add("p", radius=0.05, orbit={"around": "star", "a": 1.5})
    sim.remove("c")
    spins = zip(scene_of(sim), np.degrees(sim.spin).tolist(), strict=True)
    new = Simulation(spec([entry | {"radius": 0.05, "spin": spin} for entry, spin in spins]))
    sim = sim.copy()
    sim.integrate(1.31)
    new.integrate(1)
    np.testing.assert_allclose(state(sim), state(new), rtol=0, atol=1e-10)
    assert sim.verdict == "pass"
    assert value(sim, "energy") < max(1e-6, 10 * value(new, "energy"))


def test_an_effect_outlasts_what_it_acts_on_and_keeps_its_source():
    drag = {"type": "drag", "source": "star", "acts_on": "b", "timescale": 10}
    sim = simulation(PLANETS[:2], effects=drag)
    sim.integrate(0.5)
    with pytest.raises(Error, match=r'"star" cannot be removed.*drag'):
        sim.remove("star")
    sim.remove("b")
    sim.integrate(1)
    sim.add("b", orbit={"around": "star", "a": 1})
    sim.integrate(3)
    momentum = np.linalg.norm(np.cross(*np.split(state(sim)[1] - state(sim)[0], 2)))
    assert momentum == pytest.approx(np.exp(-2 / 10), rel=1e-10)
    assert sim.events.name.tolist() == ["b", "b"]
    assert sim.events.id.tolist() == [2, 3]


def test_a_force_from_python_acts_on_new_particles():
    spec = {"scene": [STAR], "effects": {"type": "plugin", "force": "drag", "source": "star"}}
    sim = Simulation(spec, forces={"drag": lambda batch: -batch.velocity / 10})
    sim.integrate(1)
    sim.add("p", orbit={"around": "star", "a": 1})
    sim.integrate(3)
    momentum = np.linalg.norm(np.cross(sim.position[1], sim.velocity[1]))
    assert momentum == pytest.approx(np.exp(-2 / 10), rel=1e-10)


def test_a_field_follows_its_body_through_an_edit():
    star = body("star", 0, [1, 0, 0], velocity=[0, 2**-0.75, 0]) | {"role": "light"}
    field = {"type": "plummer", "mass": 1, "scale": 1, "follows": "host"}
    sim = simulation([body("host", 1), star], fields=field)
    sim.integrate(0.7)
    with pytest.raises(Error, match="followed by a field"):
        sim.remove("host")
    sim.edit(sim.id, position=sim.position + 5, velocity=sim.velocity + 1)
    sim.integrate(5)
    assert np.linalg.norm(sim.position[1] - sim.position[0]) == pytest.approx(1, rel=1e-10)
    assert sim.verdict == "pass"


@pytest.mark.parametrize("check", ["energy", "accuracy", "light_energy", "elements", "convergence"])
@pytest.mark.parametrize("every", [0.0037, 0.137])
def test_errors_add_up_through_edits(check, every):
    """Euler's method gains 2 h^2 of the energy of a unit circle in each step."""
    scene = [STAR, body("b", 1e-6, orbit={"around": "star", "a": 1})]
    if check == "light_energy":
        scene[1] = PROBE | {"name": "b", "orbit": scene[1]["orbit"]}
    sim = simulation(
        scene, "euler", 0.01, checks={"energy": False, "accuracy": False, check: 0.005}
    )
    steer(sim, np.arange(1, 0.2 / every) * every)
    assert status(sim, check) == "pass"
    steer(sim, np.arange(0.21, 2, every))
    assert status(sim, check) == "fail"
    if check not in ("accuracy", "convergence"):
        lengths = np.array([0.0037] if every < 0.01 else [0.01] * 13 + [0.007])
        gain = 2 * (lengths**2).sum() / every * sim.time
        assert value(sim, check) == pytest.approx(gain, rel=0.1)


def test_a_failure_outlasts_an_edit_that_ends_its_check():
    sim = simulation([STAR, PROBE], "euler", checks={"accuracy": False, "light_energy": 1e-4})
    sim.integrate(0.5, check=False)
    sim.add("b", mass=1e-3, orbit={"around": "star", "a": 9})
    sim.integrate(0.6, check=False)
    assert status(pickle.loads(pickle.dumps(sim)), "light_energy") == "fail"


@pytest.mark.parametrize("method", ["leapfrog", "wisdom-holman", "hybrid", "gauss-radau"])
def test_steering_is_no_error(method):
    checks = {"convergence": 1e-3, "momentum": True, "angular_momentum": 1e-8, "energy": 1e-4}
    sim = simulation([*PLANETS, PROBE], method, 0.005, checks=checks)
    steer(sim, np.arange(0.013, 2, 0.047), "b", 1.002)
    sim.add("d", mass=1e-4, orbit={"around": "star", "a": 5})
    sim.remove("c")
    sim = sim.copy()
    steer(sim, np.arange(2.1, 3, 0.047), "probe", 1.005)
    assert sim.verdict == "pass", sim.checks


def test_a_step_that_was_chosen_is_chosen_again_also_after_loading(tmp_path):
    sim = simulation(PLANETS[:2], "leapfrog", None, end=10)
    sim.integrate(0.123)
    first = sim.summary["step"]
    sim.save(tmp_path / "state.hdf5")
    sim = Simulation.load(tmp_path / "state.hdf5")
    sim.add("hot", mass=1e-6, orbit={"around": "star", "a": 0.05})
    assert sim.summary["step"] == simulation(scene_of(sim), "leapfrog", None, 10).summary["step"]
    assert sim.summary["step"] < first / 20
    sim.integrate(0.5)
    assert conic(sim, "hot")[0] == pytest.approx(0.05, rel=1e-3)
    assert sim.verdict == "pass"


def test_a_method_that_was_chosen_is_chosen_again():
    sim = simulation(PLANETS, "auto", 0.05)
    sim.integrate(0.123)
    assert sim.summary["integrator"] == "hybrid"
    sim.add("moon", mass=1e-8, orbit={"around": "b", "a": 0.005})
    sim = sim.copy()
    assert sim.summary["integrator"] == "gauss-radau"
    sim.integrate(0.5)
    assert conic(sim, "moon", "b")[0] == pytest.approx(0.005, rel=1e-3)


@pytest.mark.parametrize("mass", [1e-9, None])
@pytest.mark.parametrize(
    ("method", "host", "a"), [("leapfrog", "star", 0.03), ("wisdom-holman", "b", 0.002)]
)
def test_a_given_step_that_has_become_too_long_fails(method, host, a, mass):
    sim = simulation(PLANETS, method, 0.01)
    sim.integrate(0.123)
    with pytest.warns(SimulationWarning, match="too long"):
        sim.add("close", mass=mass, orbit={"around": host, "a": a, "e": 0.3})
    sim.integrate(2, check=False)
    assert sim.verdict == "fail"


@pytest.mark.parametrize("method", ["leapfrog", "wisdom-holman"])
def test_a_long_step_gets_its_warning_without_an_end(method):
    comet = body("comet", 1e-9, orbit={"around": "star", "a": 1.5, "e": 0.99, "mean_anomaly": 90})
    with pytest.warns(SimulationWarning, match='too long: the orbit of "comet"'):
        simulation([*PLANETS, comet], method, end=None)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        sim = simulation(PLANETS, method, end=None)
        sim.integrate(0.123)
    with pytest.warns(SimulationWarning, match='too long: the orbit of "comet"'):
        sim.add(comet)


@pytest.mark.parametrize(
    "method", ["leapfrog", "block steps", "gauss-radau", "wisdom-holman", "hybrid"]
)
def test_what_is_done_to_light_particles_changes_no_heavy_bit(method):
    ends = []
    for edit in (
        lambda sim: sim.edit("probe", velocity=[0, 0.7, 0.1]),
        lambda sim: sim.add(**ring(70, 4)),
        lambda sim: sim.remove("probe"),
    ):
        sim = simulation([*PLANETS, PROBE], METHODS[method])
        sim.integrate(0.123)
        edit(sim)
        sim.integrate(1)
        ends.append(state(sim)[:3])
    assert np.array_equal(ends[0], ends[1])
    assert np.array_equal(ends[0], ends[2])


def test_an_edit_of_a_light_particle_on_a_step_of_leapfrog_changes_no_heavy_bit():
    sim, left_alone = (simulation([*PLANETS, PROBE], "leapfrog", 2**-7) for _ in range(2))
    steer(sim, [0.25, 0.5], "probe", 1.1)
    sim.integrate(1)
    left_alone.integrate(1)
    assert np.array_equal(state(sim)[:3], state(left_alone)[:3])


@pytest.mark.parametrize("method", ["gauss-radau", "wisdom-holman"])
def test_transits_follow_the_new_orbit_and_none_is_lost_or_repeated(method):
    def edge_on(period, time):
        return {"around": "star", "period": period, "inclination": 90, "transit_time": time}

    sim = simulation(
        [STAR, body("b", 1e-5, orbit=edge_on(1, 0.5))], method, 0.013, output={"transits": "b"}
    )
    steer(sim, [0.5, 1.499, 2.501])
    sim.edit("b", orbit=edge_on(2, 3))
    sim.integrate(8)
    assert sim.transit_times("b") == pytest.approx([0.5, 1.5, 2.5, 3, 5, 7], abs=1e-9)


@pytest.mark.parametrize("method", ["leapfrog", "gauss-radau", "wisdom-holman"])
def test_regular_orbits_stay_regular_for_the_chaos_check(method):
    sim = simulation([STAR, PROBE | {"name": "old"}], method, 0.02, 400, checks={"chaos": True})
    sim.integrate(50.011)
    sim.add("b", mass=1e-7, orbit={"around": "star", "a": 3, "e": 0.1})
    sim.add("new", orbit={"around": "star", "a": 1, "e": 0.1})
    steer(sim, np.arange(51.003, 400, 7.7), "new", 1.0001)
    assert value(sim, "chaos") == pytest.approx(2, abs=0.3)
    assert sim.summary["checks"]["chaos"]["heavy_megno"] == pytest.approx(2, abs=0.5)


def test_chaos_is_found_through_edits():
    burrau = [body("a", 3, [1, 3, 0]), body("b", 4, [-2, -1, 0]), body("c", 5, [1, -1, 0])]
    sim, left_alone = (
        simulation(burrau, step=None, end=30, checks={"chaos": True}) for _ in range(2)
    )
    steer(sim, np.arange(0.3, 30, 0.3))
    left_alone.integrate(sim.time, check=False)
    assert value(sim, "chaos") == pytest.approx(value(left_alone, "chaos"), rel=0.05)


@pytest.mark.parametrize("method", ["leapfrog", "gauss-radau", "hybrid"])
def test_particles_that_enter_later_still_do(method):
    late = [
        body("d", 1e-4, orbit={"around": "star", "a": 4}, enter={"time": 0.7}),
        PROBE | {"enter": {"time": 0.8}},
    ]
    sim = simulation([*late, *PLANETS], method)
    sim.integrate(0.333)
    with pytest.raises(Error, match="has yet to enter"):
        sim.edit("d", mass=1)
    added = [sim.add("e", mass=1e-9, orbit={"around": "star", "a": 7}), sim.add(**ring(1, 6))[0]]
    sim = sim.copy()
    sim.integrate(1)
    assert added == [6, 7]
    assert [sim.names.get(id) for id in sim.id] == ["d", "star", "b", "c", "e", "probe", None]
    assert [conic(sim, name)[0] for name in ("d", "probe")] == pytest.approx([4, 1.5], rel=3e-3)
    assert sim.verdict == "pass"


def test_added_bodies_collide_and_no_id_is_used_twice():
    pair = [
        body("a", 2, [-1, 0, 0], radius=0.1),
        body("b", 1, [1, 0, 0], velocity=[-2, 0, 0], radius=0.1),
    ]
    sim = simulation(pair, "leapfrog", force="none", collisions="merge")
    sim.integrate(0.905)
    assert sim.add("c", mass=1, position=[-3, 0, 0], velocity=[2, 0, 0], radius=0.1) == 3
    sim.integrate(3)
    assert sim.events.kind.tolist() == ["merge", "add", "merge"]
    assert (sim.mass.tolist(), sim.velocity[0, 0]) == ([4], pytest.approx(0, abs=1e-15))


def test_an_overlap_that_an_edit_makes_is_not_put_at_the_start():
    pair = [body("a", 2, [-1, 0, 0], radius=0.1), body("b", 1, [1, 0, 0], radius=0.1)]
    sim = simulation(pair, "leapfrog", force="none", collisions="merge")
    sim.integrate(0.5)
    with pytest.warns(SimulationWarning, match="overlap after the edit"):
        sim.add("c", mass=1, position=[1.1, 0, 0], velocity=[0, 0, 0], radius=0.1)


def test_a_body_brings_its_own_softening():
    sim = simulation([STAR, body("far", 0, [1e3, 0, 0])])
    sim.integrate(0.1)
    sim.add("soft", position=[1, 0, 0], velocity=[0, 2**-0.75, 0], softening=1)
    sim = sim.copy()
    sim.integrate(5)
    assert np.linalg.norm(sim.position[2]) == pytest.approx(1, rel=1e-10)


def test_a_scene_far_from_the_origin_is_edited_in_its_own_frame():
    moving = STAR | {"position": [1e9, 0, 0], "velocity": [0, 1e4, 0]}
    sim = simulation([moving, PLANETS[1]], checks={"energy": 1e-12})
    sim.integrate(1.1)
    before = sim.elements().a.tolist()
    sim.edit(sim.id, position=sim.position, velocity=sim.velocity)
    assert sim.elements().a.tolist()[1] == pytest.approx(before[1], rel=1e-14)
    place = sim.position[0] + [0, 0, 8]
    sim.add(position=place, velocity=[0, 1e4, 0])
    np.testing.assert_allclose(sim.position[2], place, rtol=1e-15)
    sim.integrate(2)
    assert sim.verdict == "pass"


def test_edits_before_the_first_step_make_the_initial_state():
    sim = simulation(
        [STAR, body("b", 1e-3, [1e-3, 0, 0])], checks={"encounter": 0.1, "elements": 1e-9}
    )
    sim.edit("b", orbit={"around": "star", "a": 1})
    sim.integrate(1)
    assert value(sim, "encounter") == pytest.approx(1)
    assert sim.verdict == "pass"


def test_a_period_is_judged_before_the_edit_at_its_end_and_without_newcomers():
    circle = PROBE | {"orbit": {"around": "star", "a": 1}}
    sim = simulation([STAR, circle], checks={"periodic": {"period": 2 * np.pi, "limit": 1e-10}})
    sim.integrate(1)
    sim.add(**ring(3, 4))
    sim.integrate(2 * np.pi)
    sim.edit("probe", position=[2, 0, 0])
    sim.integrate(7)
    assert status(sim, "periodic") == "pass"
    sim.integrate(13, check=False)
    assert status(sim, "periodic") == "fail"


def test_orbit_summaries_span_the_orbits_before_and_after(tmp_path):
    star = body("star", 0, [1, 0, 0], [0, 2**-0.75, 0], role="light")
    field = {"type": "plummer", "mass": 1, "scale": 1}
    sim = simulation([star], fields=field, output={"fields": ["orbit"]})
    sim.integrate(0.7)
    sim.edit("star", position=[2, 0, 0], velocity=[0, 2 * 5**-0.75, 0])
    sim.integrate(3)
    sim.save(tmp_path / "state.hdf5")
    with h5py.File(tmp_path / "state.hdf5") as file:
        extremes = [file["light"][name][0] for name in ("Pericentre", "Apocentre")]
    assert extremes == pytest.approx([1, 2], rel=1e-7)


def test_an_edit_of_very_many_is_one_event():
    sim = simulation(PLANETS)
    ids = sim.add(**ring(1001, 4))
    assert sim.events[["kind", "id", "other_id"]].to_numpy().tolist() == [["add", ids[0], ids[-1]]]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            lambda sim: sim.edit("b", velocity=np.array([0, np.nan, 0])),
            r'velocity of "b".*nan.*finite',
        ),
        (lambda sim: sim.edit("b", mass=-1), r'mass of "b" cannot be -1.*0 or more'),
        (lambda sim: sim.add(position=np.full((2, 3), np.inf)), "row 0 of the new particles"),
        (lambda sim: sim.edit("b"), "no values"),
        (lambda sim: sim.edit(99, mass=1), "no particle has the id 99"),
        (lambda sim: sim.remove(["b", "b"]), "listed twice"),
        (lambda sim: sim.remove(sim.id), "leave no particle"),
        (lambda sim: sim.add("b", mass=1), '"b" already'),
        (lambda sim: sim.add("star", **ring(2, 5)), '"star" already'),
        (lambda sim: sim.add("x", mas=1), 'did you mean "mass"'),
        (lambda sim: sim.add("x", orbit={"around": "sar", "a": 1}), 'did you mean "star"'),
        (lambda sim: sim.add("x", orbit={"around": "probe", "a": 1}), "pulls nothing"),
        (lambda sim: sim.add("x", orbit={"around": "star"}), "no size"),
        (lambda sim: sim.edit("b", orbit={"around": "b", "a": 1}), "orbit itself"),
        (lambda sim: sim.edit("b", position=sim.position[0]), '"star" and "b" would coincide'),
        (lambda sim: sim.add(position=sim.position[1]), "would coincide"),
        (lambda sim: sim.edit("b", velocity=[1e200, 0, 0]), "overflow"),
    ],
)
def test_a_refused_edit_changes_nothing(edit, message):
    sim, left_alone = (simulation([*PLANETS, PROBE], "wisdom-holman", None) for _ in range(2))
    sim.integrate(0.123)
    with warnings.catch_warnings(), pytest.raises(Error, match=message):
        warnings.simplefilter("ignore")
        edit(sim)
    for each in sim, left_alone:
        each.integrate(1)
    assert np.array_equal(state(sim), state(left_alone))
    assert sim.summary["checks"] == left_alone.summary["checks"]
    assert (sim.spec, len(sim.events), sim.warnings) == (left_alone.spec, 0, [])
