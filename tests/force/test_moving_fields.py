"""Fields that follow heavy bodies."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from support import matrix
from support.guarantees import assert_keeps_guarantees
from support.scenes import INTEGRATORS, KEPLER_MAPS, body, leapfrog, probe, spec_of

END = 4
NAMES = ["host", "cloud", "cluster", "star"]
MASSES = np.array([1.5, 0.2, 0.01, 0])
START = np.array(
    [
        [0.1, 0, 0, 0, -0.05, 0.02],
        [2, 0, 0.3, -0.1, 0.45, 0.1],
        [-1, 0.2, 0, 0, -0.1, 0.6],
        [0, -1.3, 0.1, 0.55, 0, 0.1],
    ]
)
FIELDS = [
    {"type": "hernquist", "mass": 0.9, "scale": 0.5, "follows": "host"},
    {"type": "plummer", "mass": 0.2, "scale": 0.4, "follows": "cloud"},
    {"type": "plummer", "mass": 0.1, "scale": 0.3, "follows": "host"},
]


def scene(start=START):
    rows = zip(NAMES, MASSES, start, strict=True)
    return [
        body(name, mass, row[:3].tolist(), row[3:].tolist(), role="heavy" if mass else "light")
        for name, mass, row in rows
    ]


def spec_with(integrator, step=0.004, end=END, **sections):
    return spec_of(scene(), end, step, fields=FIELDS, integrator=integrator) | sections


def pulls(x, points=True):
    """On each of the four, from the host's fields, the cloud's field and the cluster's mass."""
    d = x[None, :3] - x[:, None]
    r = np.linalg.norm(d, axis=2) + np.eye(4, 3)
    host = 0.9 / (r[:, 0] * (r[:, 0] + 0.5) ** 2) + 0.1 / (r[:, 0] ** 2 + 0.09) ** 1.5
    weights = [host, 0.2 / (r[:, 1] ** 2 + 0.16) ** 1.5, points * 0.01 / r[:, 2] ** 3]
    return np.einsum("ji,ijk->ik", np.array(weights), d)


def reference(end=END, start=START, points=True):
    def rates(_, flat):
        x, v = np.hsplit(flat.reshape(4, 6), 2)
        return np.hstack([v, pulls(x, points)]).ravel()

    done = solve_ivp(rates, (0, end), start.ravel(), method="DOP853", rtol=1e-13, atol=1e-14)
    return done.y[:, -1].reshape(4, 6)


def miss(result, expected):
    return np.abs(np.array([result.last.of(name) for name in NAMES]) - expected[:, :3]).max()


WITHIN = {"euler": 3e-2, "symplectic-euler": 1e-2, "leapfrog": 3e-5, "block-steps": 3e-5}


@pytest.mark.parametrize("name", [name for name in INTEGRATORS if name not in KEPLER_MAPS])
def test_all_orbits_are_scipys_and_the_energy_balances(run, name):
    result = run(spec_with(INTEGRATORS[name]), code=None if "euler" in name else 0)
    assert miss(result, reference()) < WITHIN.get(name, 1e-8)
    assert result.checks["energy"]["value"] < WITHIN.get(name, 1e-8)


@pytest.mark.parametrize("integrator", ["gauss-radau", leapfrog(6)], ids=str)
@pytest.mark.parametrize("force", ["direct", "none"])
def test_backwards_and_without_point_masses(run, integrator, force):
    result = run(spec_with(integrator, 0.02, -END, force=force))
    assert miss(result, reference(-END, points=force == "direct")) < 1e-8
    assert result.checks["energy"]["value"] < 1e-8


def test_a_step_that_is_too_long_fails(run):
    assert run(spec_with("rk4", 2, 40), code=3).checks["energy"]["status"] == "fail"


def test_the_potential_is_that_of_the_others(run):
    first = run(spec_with("leapfrog", end=0.004, output={"fields": ["potential"]})).first
    r = np.linalg.norm(START[:, None, :3] - START[None, :3, :3], axis=2)
    r[r == 0] = np.inf
    expected = -0.9 / (r[:, 0] + 0.5) - 0.1 / np.hypot(r[:, 0], 0.3)
    expected -= 0.2 / np.hypot(r[:, 1], 0.4) + 0.01 / r[:, 2]
    assert [first.of(name, "Potential") for name in NAMES] == pytest.approx(expected, rel=1e-13)


def test_the_work_of_a_bar_that_turns_grows_and_moves_is_booked(run):
    bar = {"type": "bar", "mass": 0.3, "half_length": 1, "scale": 0.3, "height": 0.2}
    bar |= {"pattern_speed": 50, "grow": {"from": -1, "to": 5}, "follows": "host"}
    assert run(spec_with("gauss-radau", fields=[*FIELDS, bar])).checks["energy"]["value"] < 1e-8


def test_a_galaxy_that_coasts_has_the_orbits_of_one_at_rest(run):
    shift, drift = np.array([30, -20, 10]), np.array([0.1, 0.05, -0.2])
    common = {"units": "galactic", "time": {"end": 300}, "output": {"fields": ["orbit", "sky"]}}
    sky = {"ra": 20, "dec": 30, "distance": 5, "pmra": 2, "pmdec": -3, "radial_velocity": 40}

    def stars(centre, **circular):
        return [
            probe("seen", sky=sky),
            probe("round", np.add(centre, [6, 0, 0]), circular=circular),
        ]

    still = run(common | {"scene": stars(0 * shift), "fields": "milky-way-2022"}).last
    for circular in {}, {"around": "galaxy"}:
        moving = [body("galaxy", 1e12, shift, drift), *stars(shift, **circular)]
        fields = [{"type": "milky-way-2022", "follows": "galaxy"}]
        last = run(common | {"scene": moving, "fields": fields}).last
        for name in "seen", "round":
            assert last.of(name) - shift - 300 * drift == pytest.approx(still.of(name), abs=1e-7)
            for dataset in "Pericentre", "Apocentre", "RightAscension", "RadialVelocity":
                assert last.of(name, dataset) == pytest.approx(still.of(name, dataset), rel=1e-5)


def test_a_bodys_own_field_has_no_part_in_its_circular_speed(run):
    fields = [{"type": "logarithmic", "speed": 0.7, "scale": 1e-9}, FIELDS[1]]
    spec = spec_of([body("cloud", 0.2, [2, 0, 0], circular={})], 1, 0.01, fields=fields)
    assert run(spec).first.of("cloud", "Velocities") == pytest.approx([0, 0.7, 0])


def test_a_sphere_that_starts_with_a_body_is_in_equilibrium_in_its_field(run):
    place = {"position": [5, 0, 0], "velocity": [0, 3, 0]}
    stars = {"type": "plummer", "name": "stars", "role": "light", "count": 4000, "mass": 0}
    spec = spec_of([body("cloud", 50, **place), stars | place | {"scale": 0.4}], 0.01, 0.01)
    first = run(spec | {"fields": [FIELDS[1]]}).first
    squares = np.sum((first.group("stars", "Velocities") - [0, 3, 0]) ** 2, axis=1)
    assert squares.mean() == pytest.approx(3 * np.pi / 32 * 0.2 / 0.4, rel=0.05)


@pytest.mark.parametrize("integrator", ["gauss-radau", "rk8pd", leapfrog(4)], ids=str)
def test_the_tangents_know_that_a_centre_moves_too(run, integrator):
    """The motion of two round fields about each other is regular, so MEGNO tends to 2."""
    spec = spec_of(scene()[:2], 3000, 0.1, fields=FIELDS, integrator=integrator)
    assert run(spec | {"checks": {"chaos": {}}}).checks["chaos"]["value"] == pytest.approx(
        2, abs=0.2
    )


def test_a_field_leaves_with_its_body(run):
    bodies = [body("cloud", 0.2, [1, 0, 0], [2, 0, 0]), body("rest", 1e-3, [0, 0.1, 0])]
    escape = {"distance": 2, "remove": True, "report_only": True}
    spec = spec_of([*bodies, body("anchor", 100, [0, 0, 0])], 3, 0.01, fields=[FIELDS[1]])
    sections = {"force": "none", "checks": {"escape": escape}, "output": {"snapshot_every": 1}}
    result = run(spec | sections)
    speeds = [snapshot.of("rest", "Velocities")[0] for snapshot in result.snapshots]
    assert speeds[1] > 0 and speeds[1] == speeds[2] == speeds[3]


@pytest.mark.parametrize(("follows", "pull"), [(["big", "small"], 0.5), (["small"], 3)])
def test_after_a_merger_the_fields_join_or_else_the_merged_mass_pulls(run, follows, pull):
    pair = [body("big", 2, [-0.1, 0, 0], radius=0.2), body("small", 1, [0.2, 0, 0], radius=0.2)]
    fields = [{"type": "plummer", "mass": 0.25, "scale": 1e-3, "follows": n} for n in follows]
    spec = spec_of([*pair, probe("far", [0, 10, 0])], 0.01, 0.001, fields=fields)
    last = run(spec | {"collisions": "merge", "output": {"fields": ["acceleration"]}}).last
    assert last.of("far", "Acceleration")[1] == pytest.approx(-pull / 100, rel=1e-4)


SITUATIONS = [(name, "plain") for name in matrix.INTEGRATORS if name not in KEPLER_MAPS]
SITUATIONS += [
    (name, situation)
    for name in ("leapfrog", "gauss-radau")
    for situation in ("emitters", "source-merges", "source-leaves")
]


@pytest.mark.parametrize(("integrator", "situation"), SITUATIONS)
def test_the_guarantees_hold_with_friction_too(integrator, situation, tmp_path):
    spec = matrix.spec_with_effect("drag", integrator, situation)
    followed = sorted({"star", spec["effects"][0]["source"]})
    spec["fields"] = [FIELDS[0] | {"follows": name} for name in followed]
    spec["effects"] = [{"type": "dynamical-friction", "source": followed[0]}]
    assert_keeps_guarantees(spec, tmp_path)


@pytest.mark.parametrize("force", ["fmm", "grid"])
def test_an_approximate_force_leaves_out_the_followed_mass_too(run, force):
    spec = matrix.spec_with("leapfrog", force) | {"fields": [FIELDS[0] | {"follows": "star"}]}
    spec["force"] = {"method": force} | ({"threshold": 1e-12} if force == "grid" else {})
    spec["checks"] = {"force_error": {}}
    found, exact = run(spec, code=None), run(spec | {"force": "direct"}, code=None)
    assert found.checks["force_error"]["status"] == "pass"
    assert found.last["Coordinates"] == pytest.approx(exact.last["Coordinates"], abs=1e-4)


REFUSALS = {
    "did you mean": {"fields": [FIELDS[0] | {"follows": "hots"}]},
    "has 0 heavy particles": {"fields": [FIELDS[0] | {"follows": "star"}]},
    "position of that body": {"fields": [FIELDS[0] | {"position": [1, 0, 0]}]},
    "it belongs to plummer": {"fields": [matrix.FIELDS["uniform"] | {"follows": "host"}]},
    "use leapfrog or gauss-radau": {"integrator": "wisdom-holman"},
    "force.relativity": {"force": {"relativity": True, "speed_of_light": 1e4}},
    "mass-change": {"effects": [{"type": "mass-change", "timescale": 100}]},
    "there from the start": {"scene": [scene()[0], scene()[1] | {"enter": {"time": 1}}]},
}


@pytest.mark.parametrize("words", REFUSALS)
def test_what_cannot_follow_is_refused(run, words):
    assert words in run(spec_with("gauss-radau") | REFUSALS[words], code=2).stderr
