"""Any number of ranks writes the files of the plain build."""

import itertools
import json

import h5py
import mpi
import pytest
import yaml
from support import ROOT, matrix, periapse, plugins, write_spec
from support.jobs import ONE_STEP, Job, assert_as_if_unbroken
from support.scenes import belt, binary, body, probe, registered, spec_of

EXAMPLES = [
    path for path in sorted(ROOT.glob("configs/*.yaml")) if "\nsweep:" not in path.read_text()
]

DUST = {"type": "plummer", "name": "dust", "role": "light", "count": 1501}
COMET = probe("comet", [0, 3.9, 0], [0, 3, 0])
ROCKS = {"type": "box", "name": "rocks", "count": 60, "size": 3, "radius": 0.1, "dispersion": 1}
GRAINS = ROCKS | {"name": "grains", "role": "light", "count": 900, "radius": 0.02}
BOUNCE = {"response": "bounce", "restitution": 0.7, "friction": 0.3, "record_bounces": True}
ROUTE = [{"time": 0, "position": [0, 0, 0]}, {"time": 0.1, "position": [1, 0, 0]}]
WELL = {"type": "well", "strength": 3, "reach": 2, "waypoints": ROUTE}
HALO = [{"type": "logarithmic", "speed": 3, "scale": 0.5}]
OUTPUT = {"snapshot_times": [0.0237], "fields": ["acceleration", "potential"]}


def cluster(count, **sections):
    """Large enough for the ranks to share the force, with escapers of both roles."""
    heavy = {"type": "plummer", "name": "cluster", "count": count}
    scene = [heavy, body("runaway", 0.01, [3.9, 0, 0], [4, 0, 0]), DUST, COMET]
    checks = {"every": 2, "elements": "on", "periodic": {"period": 0.033}, "force_error": "on"}
    checks["escape"] = {"distance": 4, "remove": True}
    output = OUTPUT | {"track": ["comet", "dust"]}
    return (
        spec_of(scene, 0.055, 0.01, integrator="leapfrog", checks=checks, output=output) | sections
    )


def swarm(**sections):
    """Planets with light particles that cross them."""
    scene = [body("star", 1), body("planet", 1e-3, orbit={"around": "star", "a": 2.5}, radius=0.2)]
    scene += [belt("belt", 700, e={"from": 0, "to": 0.6}), probe("rock", [2, 0, 0], [0, 0.7, 0])]
    return spec_of(scene, 10.03, 0.1, output={"snapshot_every": 3.33, "track": "belt"}) | sections


def gas(*more, **sections):
    return (
        spec_of([ROCKS, GRAINS, *more], 0.105, 0.01, integrator="leapfrog", output=OUTPUT)
        | sections
    )


def force(method, **keys):
    return {"method": method, "softening": 0.05, **keys}


WATCHED = {"every": 7, "encounter": {"hill": 3}, "convergence": "on"}
WATCHED["escape"] = {"distance": 3.5, "remove": True}
BLOCKS = {"method": "leapfrog", "levels": 4, "accuracy": 0.005}
DIVIDED = {
    "direct": cluster(600, force=force("direct")),
    "direct-tiles": cluster(1100, force=force("direct"), checks={"every": 2, "chaos": "on"}),
    "direct-tiles-mixed": cluster(2100, force=force("direct", precision="mixed")),
    "fmm": cluster(3000, force=force("fmm")),
    "fmm-softenings": cluster(
        0,
        force=force("fmm"),
        scene=[
            {"type": "plummer", "count": 2000, "softening": 0.01},
            {"type": "plummer", "count": 1000},
            DUST | {"softening": 0.1},
            COMET,
        ],
    ),
    "fmm-alone": cluster(0, force=force("fmm"), scene=[DUST | {"role": "heavy"}], output=OUTPUT),
    "grid": cluster(1300, force=force("grid", threshold=0.01)),
    "blocks-direct": cluster(1000, force=force("direct"), integrator=BLOCKS),
    "blocks-fmm": cluster(3000, force=force("fmm"), integrator=BLOCKS),
    "blocks-close-pairs": spec_of(
        [{"type": "hernquist", "count": 9000}],
        0.45,
        0.25,
        force=force("fmm", softening=0.001),
        integrator=BLOCKS | {"accuracy": 0.2},
    ),
    "gauss-radau-cluster": cluster(520, force=force("direct"), integrator="gauss-radau")
    | {"time": {"end": 0.03, "step": 0.01}},
    "tracers": spec_of(
        [DUST | {"type": "box", "size": 2}],
        3.03,
        0.1,
        fields=[{"type": "plummer", "mass": 3, "scale": 0.2, "grow": {"from": -1, "to": 2}}],
        integrator="leapfrog",
        checks={"every": 4},
    ),
    "tangents": cluster(600, force=force("direct"), checks={"every": 2, "chaos": "on"}),
    **{
        name: swarm(integrator=name, checks=WATCHED | {"chaos": "on"}, collisions="destroy")
        for name in ("wisdom-holman", "hybrid", "gauss-radau")
    },
    "chosen-step": swarm(integrator="leapfrog", time={"end": 1}),
    "chosen-for-tracers": {"scene": [DUST], "fields": HALO, "time": {"end": 1}},
    "chosen-integrator": swarm(time={"end": 1}),
    "absorbed": gas(GRAINS | {"name": "ore", "mass": 1, "count": 300}, collisions="merge")
    | {"force": force("direct")},
    "destroyed-under-fmm": gas(ROCKS | {"name": "more"}, collisions="destroy", force=force("fmm")),
    "bounces": gas(collisions=BOUNCE, walls=[{"type": "box", "size": 3.1}], force="none")
    | {"time": {"end": 0.1}, "fields": [WELL]},
    "heavy-emitted": swarm(integrator="leapfrog")
    | {"scene": [*swarm()["scene"], body("guest", 1e-3, [9, 0, 0], enter={"time": 2.01})]},
    "rewound": {"scene": [DUST], "fields": HALO, "time": {"start": -0.5, "end": 0, "today": 0}},
    "slices": {
        "scene": [
            {"type": "galaxy", "name": "a", "count": 30011},
            GRAINS | {"filling": "lattice", "radius": {"from": 0.01, "to": 0.1}, "mass": 1},
            {"type": "hernquist", "name": "b", "role": "light", "count": 110000, "mass": 1},
        ],
        "time": {"end": 0.0025, "step": 0.001},
        "output": {"groups": ["a", "grains"], "compression": "gzip", "precision": "single"},
    },
}
DIVIDED |= {
    name: matrix.with_effect(swarm(integrator=method, collisions="merge"), name)
    for name, method in zip(
        matrix.EFFECTS, itertools.cycle(["wisdom-holman", "gauss-radau", "leapfrog"])
    )
}
FOLLOWED = {
    "fields": [{"type": "hernquist", "mass": 1, "scale": 0.5, "follows": "star"}],
    "effects": [{"type": "dynamical-friction"}],
}
DIVIDED |= {
    f"follows-{method}": swarm(integrator=method) | FOLLOWED
    for method in ("leapfrog", "gauss-radau")
}
UNDIVIDED = {
    "stream": {
        "scene": [
            COMET | {"mass": 1e-6, "velocity": [2, 0, 1]},
            {"type": "stream", "progenitor": "comet", "count": 300},
        ],
        "fields": HALO,
        "time": {"start": -0.5, "end": 0, "today": 0},
    },
    "among-light": gas(collisions=BOUNCE | {"among_light": True}, force="none"),
    "bouncing-masses": gas(GRAINS | {"name": "ore", "mass": 1}, collisions=BOUNCE, force="none"),
    "shared-step": swarm(integrator="rk8pd", time={"end": 0.3}),
    "emitter": gas(GRAINS | {"name": "jet", "count": 9, "enter": {"every": 0.007}}, force="none"),
}
SPECS = DIVIDED | UNDIVIDED


def run_plainly(run, spec, *args):
    result = run(spec, *args, code=None)
    assert result.code in (0, 3), result.stderr
    return result, result.directory.with_suffix(".yaml")


def test_every_force_but_none_is_among_the_specs():
    methods = {
        spec["force"]["method"] for spec in DIVIDED.values() if "method" in spec.get("force", "")
    }
    assert methods == set(registered("force")) - {"auto", "none"}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_has_the_same_files_on_one_to_four_ranks(example, run, tmp_path):
    time = yaml.safe_load(periapse("validate", example).stdout)["time"]
    short = [f"--set=time.end={float(time['start']) + 12.5 * float(time['step'])!r}"]
    plain = run(example, *short, code=None)
    assert plain.summary["steps"] > 0
    for ranks in (1, 2, 3, 4):
        shared = mpi.run(ranks, example, tmp_path / f"on-{ranks}", *short, code=plain.code)
        assert shared.summary["ranks"] == ranks
        mpi.assert_same_files(plain, shared)


@pytest.mark.parametrize("name", SPECS)
def test_three_ranks_write_the_files_of_the_plain_build(name, run, tmp_path):
    plain, spec = run_plainly(run, SPECS[name])
    shared = mpi.run(3, spec, tmp_path / "shared", code=plain.code)
    mpi.assert_same_files(plain, shared)
    assert shared.stdout.count("verdict:") == 1
    assert shared.stderr.count("memory does not fall") == (name in UNDIVIDED)


@pytest.mark.parametrize(
    "name", ["blocks-fmm", "hybrid", "absorbed", "slices", "bouncing-masses", "drag"]
)
def test_a_run_resumes_on_any_number_of_ranks(name, run, tmp_path):
    unbroken, _ = run_plainly(run, SPECS[name])
    job = Job(tmp_path / "job", SPECS[name])
    mpi.run(3, job.spec, job.directory, "--resume", *ONE_STEP, code=75)
    if unbroken.summary["steps"] > 3:
        job.take_steps(1)
        mpi.run(2, job.spec, job.directory, "--resume", *ONE_STEP, code=75)
    last = mpi.run(4, job.spec, job.directory, "--resume", code=unbroken.code)
    assert "resuming at" in last.stderr
    assert_as_if_unbroken(last, unbroken)
    again = mpi.run(2, job.spec, job.directory, "--resume", code=unbroken.code)
    assert again.stderr.count("the run has finished") == 1


def test_each_rank_loads_a_plugin_and_may_see_it_fail(run, tmp_path):
    effects = [plugins.wind(timescale=2, push=0.1), plugins.yukawa(alpha=0.1, range=1)]
    spec = swarm(integrator="leapfrog") | {"effects": [own | matrix.SOURCE for own in effects]}
    plain, path = run_plainly(run, spec, "--allow-plugins")
    shared = mpi.run(3, path, tmp_path / "shared", "--allow-plugins", code=plain.code)
    mpi.assert_same_files(plain, shared)
    assert mpi.run(2, path, tmp_path / "refused", code=2).stderr.count("--allow-plugins") == 1
    fail = ["--allow-plugins", "--set=effects.0.parameters={timescale: 2, last: 0.01, code: 1}"]
    assert mpi.run(2, path, tmp_path / "failed", *fail, code=1).stderr.count("has dropped") == 1


def test_each_rank_reads_its_strengths_from_a_table_or_a_snapshot(run, tmp_path):
    """The ids descend, so the rows change ranks as they are sorted."""

    def reading(path, column):
        effect = {"type": "drag", "timescale": {"column": column}}
        scene = [{"type": "file", "path": str(path), "role": "light"}]
        return {"scene": scene, "effects": [effect], "time": {"start": 0, "end": 1, "step": 0.1}}

    table = tmp_path / "grains.csv"
    rows = "".join(f"{900 - i},{i},0,1,0,{1 + i}\n" for i in range(800))
    table.write_text("id,x,y,vx,vy,tau\n" + rows)
    source = table, "tau"
    for name in ("table", "snapshot"):
        plain, spec = run_plainly(run, reading(*source))
        assert plain.last["DragTimescale"].tolist() == list(range(800, 0, -1))
        mpi.assert_same_files(plain, mpi.run(3, spec, tmp_path / name))
        source = plain.first.path, "DragTimescale"
    table.write_text("id,x,y,vx,vy,tau\n" + rows + "999,-1,0,1,0,-5\n")
    spec = write_spec(tmp_path / "faulty.json", reading(table, "tau"))
    assert mpi.run(3, spec, tmp_path / "faulty", code=2).stderr.count("has -5 in the column") == 1


def test_the_tallies_of_many_groups_are_merged_in_blocks(run, tmp_path):
    """Some belts have members on two ranks, and each has a drift of its own."""
    belts = [belt(f"belt{k}", 7, e=0.04 * k) for k in range(20)]
    plain, spec = run_plainly(run, spec_of([body("star"), *belts], 3, 0.1, integrator="leapfrog"))
    mpi.assert_same_files(plain, mpi.run(3, spec, tmp_path / "shared", code=plain.code))


def test_each_rank_draws_its_share_of_the_samples(run, tmp_path):
    table = tmp_path / "rocks.csv"
    table.write_text("a,e,e_error\n2,0.01,0.01\n3,0.1,0.02\n")
    scene = [
        {"type": "body", "name": "star"},
        probe("comet", [0, 5, 0], [0.4, 0, 0], samples=301, errors={"position": 0.1}),
        {"type": "file", "path": str(table), "around": "star", "samples": 250},
    ]
    plain, spec = run_plainly(run, {"scene": scene, "time": {"end": 0.1}})
    mpi.assert_same_files(plain, mpi.run(3, spec, tmp_path / "ranks"))


def test_orbit_summaries_do_not_depend_on_the_ranks(run, tmp_path):
    spec = {
        "scene": [probe("star", [1, 0, 0], [0, 0.4, 0.1], samples=301, errors={"position": 0.1})],
        "fields": [{"type": "hernquist", "mass": 1, "scale": 0.3}],
        "time": {"end": -6},
        "output": {"fields": ["orbit"], "snapshot_every": 2.3},
    }
    plain, spec = run_plainly(run, spec)
    mpi.assert_same_files(plain, mpi.run(3, spec, tmp_path / "ranks"))


def test_a_sample_of_a_light_group_does_not_depend_on_the_ranks(run, tmp_path):
    scene = [*binary(), belt("first", 9000), DUST | {"count": 3000, "position": [50, 0, 0]}]
    plain, spec = run_plainly(run, spec_of(scene, 0.02, 0.01, output={"diagnostics_every": 0.015}))
    mpi.assert_same_files(plain, mpi.run(3, spec, tmp_path / "ranks", code=plain.code))


def test_a_rerun_that_has_lost_other_particles_is_divided_like_its_run(run, tmp_path):
    """At so long a step the two runs disagree on who has escaped."""
    spec = swarm(integrator="leapfrog", checks=WATCHED, time={"end": 120, "step": 2})
    unbroken, _ = run_plainly(run, spec)
    job = Job(tmp_path / "job", spec | {"time": {"end": 60, "step": 2}})
    job.run("--set=output.diagnostics_every=30", code=3)
    with h5py.File(job.directory / "checkpoint.hdf5") as file:
        assert set(file["light/id"]) != set(file["rerun_light/id"])
    last = mpi.run(4, job.spec, job.directory, "--resume", "--set=time.end=120", code=3)
    assert last.checks == unbroken.checks


def test_there_may_be_more_ranks_than_particles(run, tmp_path):
    scene = [
        body("star"),
        probe("comet", [1, 0, 0], [0, 3, 0]),
        probe("moon", [2, 0, 0], [0, 0.7, 0]),
    ]
    checks = {"every": 5, "escape": {"distance": 3, "remove": True}, "chaos": "on"}
    output = {"track": ["comet", "moon"], "snapshot_every": 0.555}
    plain, spec = run_plainly(run, spec_of(scene, 2, 0.01, checks=checks, output=output))
    assert plain.summary["n_light"] == 1
    mpi.assert_same_files(plain, mpi.run(5, spec, tmp_path / "shared", code=3))


def test_large_slices_of_a_snapshot_do_not_depend_on_the_ranks(run, tmp_path):
    dust = {"type": "box", "role": "light", "count": 2_200_000}
    plain, spec = run_plainly(run, spec_of([dust], 0, 1, output={"compression": "gzip"}))
    mpi.assert_same_files(plain, mpi.run(3, spec, tmp_path / "shared", code=plain.code))


def test_threads_within_the_ranks_change_nothing(run, tmp_path):
    plain, spec = run_plainly(run, DIVIDED["fmm"])
    passive = {"OMP_WAIT_POLICY": "passive"}
    shared = mpi.run(2, spec, tmp_path / "shared", "--threads=3", code=plain.code, env=passive)
    mpi.assert_same_files(plain, shared)


def test_ranks_on_unlike_processors_take_the_kernels_that_all_have(run, tmp_path):
    spec = write_spec(tmp_path / "spec.json", DIVIDED["direct"])
    plain = run(spec, code=None, env={"PERIAPSE_SIMD": "portable"})
    program = mpi.on_rank(1, "export PERIAPSE_SIMD=portable")
    shared = mpi.run(2, spec, tmp_path / "shared", code=plain.code, program=program)
    mpi.assert_same_files(plain, shared)


def test_the_spec_may_come_from_standard_input(run, tmp_path):
    plain, _ = run_plainly(run, swarm())
    shared = mpi.run(2, "-", tmp_path / "shared", code=plain.code, input=json.dumps(swarm()))
    mpi.assert_same_files(plain, shared)


def test_few_heavy_bodies_send_nothing_for_each_step(tmp_path):
    """Ten times the steps between the same checks and outputs move the same bytes."""
    traffic = []
    for steps in (200, 2000):
        spec = spec_of([*binary(), belt("belt", 5000)], 1, 1 / steps, checks={"every": steps // 4})
        path = write_spec(tmp_path / "spec.json", spec)
        traffic.append(mpi.run(2, path, tmp_path / f"{steps}").summary["traffic"]["bytes"])
    assert traffic[1] < 1.01 * traffic[0]


def test_validate_reports_once_on_the_whole_scene(tmp_path):
    spec = write_spec(tmp_path / "spec.json", swarm())
    shared = mpi.periapse(3, "validate", spec)
    assert shared.stdout == periapse("validate", spec).stdout
    assert mpi.lines(shared.stderr, "particles:") == ["particles: 2 heavy, 701 light"]
