"""The fast multipole method against direct sums, which test_forces.py holds to the formulas."""

import h5py
import numpy as np
import pytest
import yaml
from support import assert_same_data, periapse
from support.scenes import body, kernel_sets, probe, spec_of

HEAVY, LIGHT = 12288, 1024
DEFAULT_TOLERANCE = 5e-3


def directions(rng, count):
    vectors = rng.normal(size=(count, 3))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def plummer(rng, count):
    sine = np.cbrt(0.999 * rng.random((count, 1)))
    return directions(rng, count) * sine / np.sqrt(1 - sine**2)


def cusp(rng, count):
    root = np.sqrt(0.98 * rng.random((count, 1)))
    return directions(rng, count) * root / (1 - root)


def thin_disk(rng, count):
    radius, angle = rng.gamma(2, size=count), rng.uniform(0, 2 * np.pi, count)
    return np.column_stack(
        [radius * np.cos(angle), radius * np.sin(angle), 1e-4 * rng.normal(size=count)]
    )


def disk_in_halo(rng, count):
    return np.where(rng.random((count, 1)) < 0.5, thin_disk(rng, count), 6 * cusp(rng, count))


def clumps(rng, count):
    """Four clumps of four clumps of four, each a hundredth of the size of the one before."""
    index, x = rng.integers(64, size=count), 1e-6 * plummer(rng, count)
    for level in range(3):
        x += 0.01**level * directions(rng, 64)[index >> (4 - 2 * level)]
    return x


def knots(rng, count, number=40):
    """Clumps, each far smaller than its softening, whose particles share one error."""
    centres = rng.normal(size=(number, 3))
    return centres[np.arange(count) % number] + 1e-4 * rng.normal(size=(count, 3))


def shell(rng, count):
    return directions(rng, count) * (1 + 0.01 * rng.normal(size=(count, 1)))


def coincident(rng, count):
    x = plummer(rng, count)
    x[::4], x[1::8] = [0.1, 0, 0], [0.3, 0.2, 0]
    return x


def binaries(rng, count):
    return plummer(rng, count // 2).repeat(2, axis=0) + 1e-7 * directions(rng, count)


def with_outlier(rng, count):
    x = plummer(rng, count)
    x[7] = [1e9, 2e9, 0]
    return x


def black_hole(rng, count):
    return np.r_[1e8, np.ones(count - 1)]


def disk_then_halo(rng, count):
    is_halo = np.arange(count)[:, None] >= HEAVY // 2
    is_halo[HEAVY:] = rng.random((LIGHT, 1)) < 0.3
    return np.where(is_halo, 6 * cusp(rng, count), thin_disk(rng, count))


GALAXY = {
    "place": disk_then_halo,
    "weigh": lambda rng, count: np.where(np.arange(count) < HEAVY // 2, 1.0, 10),
    "lengths": ([0.03, 0.2], [0, 0.1, 0.2, 0.6]),
}

SCENES = {
    "plummer": {},
    "cusp": {"place": cusp},
    "thin-disk": {"place": thin_disk},
    "disk-in-halo": {"place": disk_in_halo},
    "cube": {"place": lambda rng, count: rng.random((count, 3))},
    "clumps": {"place": clumps},
    "black-hole": {"weigh": black_hole},
    "mass-spectrum": {"weigh": lambda rng, count: 1e8 ** rng.random(count) ** 6},
    "half-massless": {"weigh": lambda rng, count: rng.integers(2, size=count) * 1.0},
    "coincident": {"place": coincident, "force": {"softening": 0.01}},
    "coincident-spline": {"place": coincident, "force": {"softening": 0.01, "kernel": "spline"}},
    "knots": {"place": knots, "force": {"softening": 0.05}},
    "small-knots": {"place": lambda rng, n: knots(rng, n, 300), "force": {"softening": 0.05}},
    "binaries": {"place": binaries},
    "outlier": {"place": with_outlier},
    "si": {"length": 3e20, "mass": 2e37, "top": {"units": "si"}},
    "far-away": {"offset": 1e6},
    "repulsion": {"top": {"G": -2}},
    "plummer-softening": {"force": {"softening": 0.1}},
    "spline-softening": {"force": {"softening": 0.05, "kernel": "spline"}},
    "clamp-softening": {"force": {"softening": 0.1, "kernel": "clamp"}},
    # Lengths go with equal shares of the rows: of the heavy ones, and of the light ones.
    "galaxy": GALAXY,
    "galaxy-spline": GALAXY | {"force": {"kernel": "spline"}},
    "galaxy-clamp": GALAXY | {"force": {"kernel": "clamp"}},
    "mixed-lengths": {"lengths": ([0, 0.003, 0.01, 0.1], [0.001, 0.03])},
    "coincident-lengths": {"place": coincident, "lengths": ([0.01, 0.02, 0.0201], [0])},
    "longer-light": {"place": cusp, "lengths": ([0.01], [0.001, 0.05, 0.5, 1e20])},
}


def write_particles(path, positions, masses):
    with h5py.File(path, "w") as file:
        file.create_group("Header")
        file["PartType1/Coordinates"] = positions
        file["PartType1/Velocities"] = np.zeros_like(positions)
        file["PartType1/Masses"] = masses
    return str(path)


def initial_forces(folder, scene):
    """Returns a function from the method's keys to a spec that writes the first forces."""
    heavy = scene.get("heavy", HEAVY)
    rng, count = np.random.default_rng(5), heavy + LIGHT
    x = scene.get("place", plummer)(rng, count) * scene.get("length", 1) + scene.get("offset", 0)
    masses = scene.get("weigh", lambda rng, count: np.ones(count))(rng, count)
    masses *= scene.get("mass", 1 / heavy)
    groups = []
    roles = {"heavy": np.arange(heavy), "light": np.arange(heavy, count)}
    for role, lengths in zip(roles, scene.get("lengths", ([None], [None])), strict=True):
        for length, rows in zip(lengths, np.split(roles[role], len(lengths)), strict=True):
            name = f"{role}-{len(groups)}"
            path = write_particles(folder / name, x[rows], masses[rows])
            own = {} if length is None else {"softening": length}
            groups.append({"name": name, "type": "file", "role": role, "path": path} | own)
    rest = {"output": {"fields": ["acceleration", "potential"]}, **scene.get("top", {})}
    return lambda **method: spec_of(groups, 0, 1, force=scene.get("force", {}) | method, **rest)


def assert_within(found, exact, tolerance):
    for role in ("heavy", "light"):
        ours, theirs = getattr(found, role), getattr(exact, role)
        error = np.linalg.norm(ours["Acceleration"] - theirs["Acceleration"], axis=1)
        error /= np.linalg.norm(theirs["Acceleration"], axis=1)
        assert np.percentile(error, 99) < tolerance, (role, tolerance)
        depth = np.abs(ours["Potential"] / theirs["Potential"] - 1)
        assert np.percentile(depth, 99) < tolerance, (role, tolerance)


ODD_TREES = ("clumps", "half-massless", "coincident-spline", "binaries", "outlier")


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=() if name in ODD_TREES else pytest.mark.long) for name in SCENES],
)
@pytest.mark.long
def test_the_tolerance_holds_from_the_first_step(run, tmp_path, name):
    spec = initial_forces(tmp_path, SCENES[name])
    exact = run(spec(method="direct")).first
    assert_within(run(spec(method="fmm")).first, exact, DEFAULT_TOLERANCE)
    hardest = name in ("cusp", "disk-in-halo", "thin-disk", "coincident", "galaxy")
    others = (1.4e-3, 1e-5) if name == "mixed-lengths" else (1e-5,)
    for tolerance in (0.1, 1.5e-3, 1e-4, 1e-5) if hardest else others:
        assert_within(run(spec(method="fmm", tolerance=tolerance)).first, exact, tolerance)


@pytest.mark.long
def test_the_tolerance_holds_in_a_thin_shell(run, tmp_path):
    """The errors of all sources have one sign there, and add up with the number of particles."""
    scene = {"place": shell, "heavy": 4 * HEAVY, "force": {"softening": 0.002}}
    spec = initial_forces(tmp_path, scene)
    exact = run(spec(method="direct")).first
    assert_within(run(spec(method="fmm")).first, exact, DEFAULT_TOLERANCE)


@pytest.mark.parametrize("simd", kernel_sets())
@pytest.mark.long
def test_each_kernel_set_holds_it_on_any_threads(run, tmp_path, simd):
    spec, env = initial_forces(tmp_path, SCENES["galaxy"]), {"PERIAPSE_SIMD": simd}
    alone = run(spec(method="fmm"), env=env)
    assert_within(alone.first, run(spec(method="direct")).first, DEFAULT_TOLERANCE)
    assert_same_data(alone, run(spec(method="fmm"), "--threads", 3, env=env))


def test_a_tree_that_threads_sort_has_the_same_bits(run):
    sphere = {"type": "plummer", "count": 35_000}
    cluster = [sphere | {"name": "stars"}, sphere | {"name": "halo", "softening": 5}]
    spec = spec_of(cluster, 0.01, 0.01, force={"softening": 0.01, "tolerance": 0.1})
    assert_same_data(run(spec), run(spec, "--threads", 3))


def test_the_lengths_of_light_particles_change_no_heavy_bit(run):
    stars = {"name": "stars", "type": "plummer", "count": 3000}
    tracers = {"name": "tracers", "type": "plummer", "count": 50, "role": "light", "softening": 1}
    force = {"method": "fmm", "softening": 0.01}
    alone, followed = (
        run(spec_of(scene, 0.01, 0.01, force=force)).last.heavy["Velocities"]
        for scene in ([stars], [stars, tracers])
    )
    assert np.array_equal(alone, followed)


@pytest.mark.parametrize("distance", [3, 1e5, 1e30])
@pytest.mark.parametrize("heavy", [0, 1, 2])
def test_a_light_particle_feels_a_few_bodies_from_any_distance(run, heavy, distance):
    scene = [body(f"star-{k}", 2, [0, 2 * k - 1, 0]) for k in range(heavy)]
    scene += [probe("far", [distance, 0, 0])]
    result = run(spec_of(scene, 0, 1, force="fmm", output={"fields": "acceleration"}))
    expected = -2 * heavy * distance / (distance**2 + 1) ** 1.5
    found = result.first.of("far", "Acceleration")[0]
    assert found == pytest.approx(expected, rel=DEFAULT_TOLERANCE, abs=0)


def test_block_steps_of_a_few_particles_feel_all_the_others(run):
    """The innermost few hundred take short steps, whose forces are sums over several blocks."""
    scene = [body("hole", 1.1), {"type": "hernquist", "name": "cusp", "count": 4500}]
    blocks = {"method": "leapfrog", "levels": 3, "accuracy": 0.1}
    changes = []
    for force in ({"method": "direct"}, {"method": "fmm", "tolerance": 1e-4}):
        spec = spec_of(scene, 0.01, 0.01, integrator=blocks, force=force | {"softening": 0.02})
        result = run(spec, code=None)
        changes.append((result.last["Velocities"] - result.first["Velocities"])[1:])
    error = np.linalg.norm(changes[1] - changes[0], axis=1) / np.linalg.norm(changes[0], axis=1)
    assert error.max() < 1e-4


def validate(count, **sections):
    spec = spec_of([{"type": "box", "count": count, "size": 1}], 1, 0.01, **sections)
    return periapse("validate", "-", input=yaml.safe_dump(spec))


@pytest.mark.parametrize(
    ("count", "sections", "method"),
    [
        (4096, {}, "fmm"),
        (4095, {}, "direct"),
        (4096, {"integrator": {"levels": 3}}, "fmm"),
        (4096, {"integrator": {"order": 4}}, "direct"),
        (4096, {"integrator": "rk4"}, "direct"),
        (4096, {"force": {"exponent": 3}}, "direct"),
        (4096, {"force": {"precision": "double"}}, "direct"),
    ],
)
def test_auto_says_what_it_chose(count, sections, method):
    done = validate(count, **sections)
    assert yaml.safe_load(done.stdout)["force"]["method"] == method
    assert f"auto chose {method}" in done.stderr


@pytest.mark.parametrize(
    ("key", "value"),
    [("exponent", 3), ("softening", "radii"), ("precision", "double"), ("tolerance", 1e-6)],
)
def test_what_the_method_cannot_do_is_refused_with_what_can(key, value):
    done = validate(100, force={"method": "fmm", key: value})
    assert done.returncode == 2
    assert f"force.{key}" in done.stderr
    assert "method: direct" in done.stderr


@pytest.mark.parametrize("check", ["momentum", "angular_momentum"])
@pytest.mark.parametrize(
    ("method", "limit", "warned"),
    [("fmm", "on", True), ("fmm", 1e-3, False), ("direct", "on", False)],
)
def test_a_limit_that_needs_mutual_forces_gets_a_warning(check, method, limit, warned):
    done = validate(100, force=method, checks={check: limit})
    assert done.returncode == 0
    assert (f"checks.{check}: the forces of `fmm`" in done.stderr) == warned
