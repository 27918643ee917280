"""Each rank reads its share of a file, and together they make the plain build's scene."""

import functools
import shutil
import sys

import h5py
import mpi
import numpy as np
import pytest
import support
from support import ephemerides

SUN = {"name": "sun", "type": "body", "mass": 1}
ORBIT = {"around": "sun", "a": {"from": 2, "to": 3}}
STATE = ["x", "y", "z", "vx", "vy", "vz"]


def spec_of(*scene, end=0.02, **keys):
    return {"scene": scene, "time": {"end": end, "step": 0.01}, **keys}


def file(path, **keys):
    return {"type": "file", "path": str(path), **keys}


def belt(count, **keys):
    return {"type": "belt", "role": "light", "count": count, "orbit": ORBIT, **keys}


def states(count):
    return 5 + np.random.default_rng(count).normal(size=(count, 6))


def table(path, count, delimiter=",", **columns):
    columns |= dict(zip(STATE, states(count).T, strict=True))
    rows = [columns, *zip(*columns.values(), strict=True)]
    path.write_text("".join(delimiter.join(map(str, row)) + "\n" for row in rows))
    return path


def gadget(path, ids_by_type, files=1):
    with h5py.File(path, "w") as out:
        out.create_group("Header").attrs.update(NumFilesPerSnapshot=files, Time=0.0)
        for kind, ids in ids_by_type.items():
            state = states(len(ids)).astype("f4")
            out.create_group(f"PartType{kind}").update(
                Coordinates=state[:, :3] + kind + ids[0] % 7,
                Velocities=state[:, 3:],
                Masses=1e-9 * state[:, 0] ** 2,
                ParticleIDs=np.asarray(ids, np.uint64),
            )
    return path


def shuffled(first, count, stride=1):
    return first + stride * np.random.default_rng(first).permutation(count)


def told(text):
    """Notes about a file begin with its path."""
    return mpi.lines(text, ("/", "the ids", "warning", "error"))


def compare(run, ranks, spec, code=0):
    """Runs a spec in the plain build and on some ranks, which must say and write the same."""
    plain = run(spec, code=code)
    path = plain.directory.with_suffix(".yaml")
    divided = mpi.run(ranks, path, plain.directory.with_suffix(".mpi"), code=code)
    assert told(divided.stderr) == told(plain.stderr)
    if code == 0:
        mpi.assert_same_files(plain, divided)
    else:
        assert len(mpi.lines(divided.stderr, "error")) == 1
    return divided


@pytest.fixture
def both(run):
    return functools.partial(compare, run)


def test_tables_of_every_kind_beside_a_belt(tmp_path, both):
    masses = 1e-9 * np.exp(states(40)[:, 0] * 3 - 20)
    roles = ["heavy" if i % 9 == 4 else "light" for i in range(40)]
    names = [f"rock{i}" if i % 3 == 0 else "" for i in range(40)]
    mixed = table(tmp_path / "mixed.csv", 40, role=roles, mass=masses, name=names)
    unnamed = table(tmp_path / "unnamed.csv", 40, role=roles, mass=masses, radius=masses)
    commas = table(tmp_path / "commas.csv", 150, ";", mass=np.arange(150) / 7)
    commas.write_text(commas.read_text().replace(".", ","))
    orbits = tmp_path / "orbits.csv"
    orbits.write_text("a,e,ma\n" + "".join(f"{1 + i / 9},0.1,{7 * i}\n" for i in range(50)))
    scene = [
        file(mixed, mass=1e-6),
        belt(7),
        file(commas, role="light", mass=1e-7, position=[9, 0, 0]),
        file(unnamed, role="light", mass=3e-7, axis=[1, 1, 0], spin_dispersion=1),
        file(orbits, role="light", around="sun", radius={"from": 0.01, "to": 0.02}),
    ]
    first = both(4, spec_of(SUN, *scene, recenter=True)).first
    assert len(first.light["Masses"]) == 36 + 7 + 150 + 40 + 50


def test_a_light_duplicate_is_left_out_on_all_ranks(tmp_path, both):
    rocks = tmp_path / "rocks.csv"
    names = [f"({k}) Rock" for k in range(1, 9)] + ["2 Rock (A802 FA)", "(9) Rock"]
    rocks.write_text("name,a,e\n" + "".join(f"{n},{2 + k},0.1\n" for k, n in enumerate(names)))
    first = both(3, spec_of(SUN, file(rocks, role="light", around="sun"), belt(7))).first
    assert len(first.light["Masses"]) == 9 + 7


def test_a_set_of_files_whose_ids_are_in_no_order(tmp_path, both):
    """Shares begin within files, and within the slices of 16384 rows in which those are read."""
    ids = shuffled(2, 40000, 2**40)
    gadget(tmp_path / "snap.0.hdf5", {1: ids[:25000], 2: ids[25000:25003], 4: ids[25003:26000]}, 2)
    gadget(tmp_path / "snap.1.hdf5", {1: ids[26000:]}, 2)
    light = both(3, spec_of(SUN, file(tmp_path / "snap", light_types=[1, 4]))).last.light
    assert np.array_equal(light["ParticleIDs"], np.sort(np.delete(ids, [25000, 25001, 25002])))


def test_ids_are_shifted_for_a_clash_with_another_rank_and_for_no_other_reason(tmp_path, both):
    """The first rank holds the even ids, and the last the id that clashes with one of them."""
    ids = {
        "even": 100 + 2 * np.arange(10),
        "odd": shuffled(101, 10, 2),
        "clash": [*range(50, 59), 104],
    }
    scene = [
        file(table(tmp_path / f"{name}.csv", 10, id=own), name=name, role="light")
        for name, own in ids.items()
    ]
    first = both(3, spec_of(SUN, *scene)).first
    assert first.group("odd", "ParticleIDs").tolist() == list(range(101, 120, 2))
    assert first.group("clash", "ParticleIDs").tolist() == [*range(120, 129), 174]


def test_more_ranks_than_particles_with_the_largest_id(tmp_path, both):
    path = table(tmp_path / "two.csv", 2, id=[2**64 - 1, 0], name=["last", "first"])
    first = both(4, spec_of(SUN, file(path, role="light"))).first
    assert first.light["ParticleIDs"].tolist() == [0, 2**64 - 1]
    assert np.array_equal(first.of("last"), states(2)[0, :3])


def test_own_snapshots_keep_groups_names_spins_and_shapes(run, both):
    """Making all light puts the heavy rows first, though theirs are the highest ids."""
    rocks = {"type": "box", "size": 20, "rocks": 9, "radius": {"from": 0.1, "to": 0.3}}
    rocks |= {"spin_dispersion": "2 rad", "mass": 1e-6}
    probe = {"name": "probe", "type": "body", "role": "light", "position": [30, 0, 0]}
    scene = [rocks | {"count": 0}, rocks | {"count": 30, "role": "light"}, probe]
    source = run(spec_of(*scene, rocks | {"count": 9}, end=0)).first
    again = file(source.path, name="again", role="light", position=[0, 50, 0], mass=1e-5)
    first = both(4, spec_of(again, file(source.path))).first
    assert np.array_equal(first.light["Spin"][:31], source.light["Spin"])
    assert np.array_equal(first.light["Spin"][31:40], source.heavy["Spin"])


def test_files_of_the_solar_system(tmp_path, both):
    """The centre of the moon's table is a light particle, which another rank holds."""
    texts = {
        "moon.txt": ephemerides.horizons(
            [0.01, 0, 0, 0, 1e-3, 0], "Probe (-5)", "Mars (499)", data=""
        ),
        "list.dat": "".join(
            ephemerides.minor_planet(f"({i}) R", a=2 + i / 50) for i in range(1, 20)
        ),
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    bodies = {"name": ["big", "", "Mars"], "role": ["heavy", "light", "light"], "mass": [1e-6] * 3}
    listed = {"path": tmp_path / "list.dat", "mass": 1e-9}
    spec = ephemerides.scene(
        SUN, tmp_path / "moon.txt", listed, table(tmp_path / "t.csv", 3, **bodies)
    )
    first = both(3, spec).first
    assert first.of("Probe") - first.of("Mars") == pytest.approx([0.01, 0, 0], abs=1e-14)


def test_bodies_of_other_dates(tmp_path, both):
    """Some ranks hold none of those that are propagated."""
    dates = ["K2211", "K2411", "K232O"] * 3 + ["K232P"] * 20
    rows = [
        ephemerides.minor_planet(f"({i + 1})", a=2 + i / 9, epoch=date)
        for i, date in enumerate(dates)
    ]
    (tmp_path / "list.dat").write_text("".join(rows))
    giant = ("GIANT m=1d-3", [5, 0.05, 1, 2, 3, 4])
    (tmp_path / "big.in").write_text(ephemerides.mercury6("Ast", giant, epoch=ephemerides.JD - 9))
    spec = ephemerides.scene(
        SUN, tmp_path / "big.in", tmp_path / "list.dat", time={"epoch": ephemerides.JD}
    )
    assert len(both(3, spec).first.light["Masses"]) == len(dates)


def test_validate_reports_on_the_whole_file(tmp_path):
    path = table(tmp_path / "t.csv", 30, mass=np.arange(30))
    spec = support.write_spec(tmp_path / "spec.yaml", spec_of(SUN, file(path, role="light")))
    done = mpi.periapse(3, "validate", spec)
    low, high = states(30).min(axis=0), states(30).max(axis=0)
    extent = ", ".join(f"{axis} {low[k]:g} to {high[k]:g}" for k, axis in enumerate("xyz"))
    assert done.returncode == 0, done.stderr
    assert f"count: 30\n  total mass: 435\n  extent: {extent}\n" in done.stdout + done.stderr


def test_the_least_id_that_is_used_twice_is_refused(tmp_path, both):
    """The first rank has 70 twice, and the others have 9 once each."""
    path = table(tmp_path / "t.csv", 9, id=[70, 70, 3, 9, 50, 4, 60, 5, 9])
    assert "id 9 is used twice" in both(3, spec_of(SUN, file(path, role="light")), 2).stderr


def test_the_first_bad_line_of_a_table_is_refused(tmp_path, both):
    path = table(tmp_path / "t.csv", 600, mass=["x" if i in (350, 550) else 0 for i in range(600)])
    assert "t.csv:352: column 1" in both(3, spec_of(SUN, file(path, role="light")), 2).stderr


def test_the_first_bad_dataset_is_refused_whichever_rank_reads_it(tmp_path, both):
    path = gadget(tmp_path / "bad.hdf5", {1: np.arange(2, 32)})
    with h5py.File(path, "r+") as out:
        out["PartType1/Velocities"][2, 0] = out["PartType1/Coordinates"][25, 1] = np.nan
    assert "Coordinates[25] holds" in both(3, spec_of(SUN, file(path, role="light")), 2).stderr


def test_spaced_light_particles_give_a_warning(tmp_path, run):
    plain = run(spec_of(SUN, belt(20, radius=0.1, filling="spaced")))
    divided = mpi.run(2, plain.directory.with_suffix(".yaml"), tmp_path / "divided")
    mpi.assert_same_files(plain, divided)
    assert divided.stderr.count("every rank needs all the light particles during set-up") == 1
    assert "rank" not in "".join(mpi.lines(plain.stderr, "warning"))


# A child's peak starts at its parent's size, so a small interpreter does the measuring.
MEASURE = """
import os, resource, subprocess, sys
code = subprocess.call(sys.argv[1:], close_fds=False)
os.write(1, b"\\npeak %d\\n" % resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


def peak(ranks, spec, directory):
    wrapped = (sys.executable, "-S", "-c", MEASURE, mpi.PROGRAM)
    lines = mpi.lines(mpi.run(ranks, spec, directory, program=wrapped).stdout, "peak ")
    shutil.rmtree(directory)
    assert len(lines) == ranks
    return max(int(line.split()[1]) for line in lines)


def test_a_rank_of_four_holds_well_under_half(tmp_path):
    """The second half of the ids comes first, so every particle goes to another rank."""
    count = 3 * 10**6
    path = gadget(tmp_path / "big.hdf5", {1: np.roll(np.arange(2, count + 2), count // 2)})
    spec = support.write_spec(tmp_path / "spec.yaml", spec_of(SUN, file(path, role="light"), end=0))
    whole, share = peak(1, spec, tmp_path / "one"), peak(4, spec, tmp_path / "four")
    path.unlink()
    assert share < 0.4 * whole
