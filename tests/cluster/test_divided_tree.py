"""The ranks build the tree of one rank, whatever the particles look like."""

import mpi
import numpy as np
import pytest
from support import write_spec

COUNT = 9000


def cloud(rng, count=COUNT):
    return rng.normal(size=(count, 3)) * rng.lognormal(size=(count, 1))


def lattice(_):
    return np.indices((21, 21, 21)).reshape(3, -1).T - 10.0


def knots(rng):
    """Each is far below what one set of keys resolves in the one before."""
    return np.concatenate([cloud(rng, 3000) * 1e-6**k for k in range(3)])


def coincident(rng):
    places = cloud(rng)
    places[::2] = places[0]
    places[1:600:2] = places[1]
    return places


SHAPES = {
    "lattice": lattice,
    "knots": knots,
    "coincident": coincident,
    "escaper": lambda rng: np.vstack([cloud(rng), [[3e11, -1e11, 0]]]),
    "plane": lambda rng: cloud(rng) * [0, 1, 1],
    "line": lambda rng: cloud(rng) * [1, 0, 0],
    "point": lambda _: np.ones((COUNT, 3)),
}
LAWS = {
    "one": ([0.05], {}),
    "several": ([0.002, 0.03, 0.8, 0.81], {}),
    "spline": ([0.01, 0.3], {"kernel": "spline", "tolerance": 1e-4}),
}


def spec_for(folder, shape, law):
    rng = np.random.default_rng(5)
    places = SHAPES[shape](rng)
    lengths, keys = LAWS[law]
    scene = []
    for k, length in enumerate(lengths):
        own = places[k :: len(lengths)]
        mass = np.full(len(own), 1e-4) * (rng.uniform(0.5, 2, len(own)) if k else 1)
        path = folder / f"{k}.csv"
        table = np.column_stack([own, np.zeros_like(own), mass])
        np.savetxt(path, table, delimiter=",", header="x,y,z,vx,vy,vz,mass", comments="")
        scene.append({"type": "file", "name": f"g{k}", "path": str(path), "softening": length})
    dust = {"type": "plummer", "name": "dust", "role": "light", "count": 700, "scale": 3}
    return {
        "scene": [*scene, dust],
        "integrator": "leapfrog",
        "force": {"method": "fmm", "softening": 0.05, **keys},
        "time": {"end": 2e-3, "step": 1e-3},
        "output": {"fields": ["acceleration", "potential"]},
    }


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("shape", SHAPES)
def test_any_shape_gives_the_same_bytes(run, tmp_path, shape, law):
    spec = spec_for(tmp_path, shape, law)
    plain = run(spec, code=None)
    assert plain.summary["status"] == "completed"
    ranks, threads = (3, 2) if law == "spline" else (7, 1)
    path = write_spec(tmp_path / "divided.yaml", spec)
    divided = mpi.run(ranks, path, tmp_path / "divided", f"--threads={threads}", code=plain.code)
    assert sum(divided.summary["traffic"]["by_rank"]["heavy"]) == plain.summary["n_heavy"]
    mpi.assert_same_files(plain, divided)


def test_particles_follow_their_domains_and_the_work_is_even(tmp_path):
    """The small sphere crosses the large one, and so the domains of several ranks."""
    large = {"type": "hernquist", "name": "large", "count": 60_000}
    small = {"type": "plummer", "name": "small", "count": 20_000, "mass": 0.2, "scale": 0.3}
    spec = {
        "scene": [large, small | {"position": [-2, 0.1, 0], "velocity": [4, 0, 0]}],
        "integrator": "leapfrog",
        "force": {"softening": 0.05},
        "time": {"end": 0.8, "step": 0.02},
    }
    done = mpi.run(4, write_spec(tmp_path / "spec.yaml", spec), tmp_path / "run", code=None)
    counts = {key: np.array(value) for key, value in done.summary["traffic"]["by_rank"].items()}
    assert counts["work"].max() < 1.05 * counts["work"].mean()
    # The first migration alone moves 3/4 of them. Without others, most would be guests by the end.
    assert counts["migrated"].sum() > 80_000
    assert counts["guests"].sum() < 0.25 * 80_000 * counts["force_sums"][0]
