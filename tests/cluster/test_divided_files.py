"""Each rank reads its block of the heavy particles in a file."""

import struct
import zlib

import h5py
import mpi
import numpy as np
import pytest
from test_mpi_files import compare, file, gadget, shuffled, states, table

SLICE = 16384  # rows of a dataset that are read at a time


def spec_of(*scene, end=0, softening=0.05):
    return {
        "units": "nbody",
        "scene": scene,
        "force": {"method": "fmm", "softening": softening},
        "integrator": "leapfrog",
        "time": {"end": end, "step": 0.001},
    }


def gadget_binary(path, ids):
    counts = [0, len(ids), 0, 0, 0, 0]
    header = struct.pack("<6i6d24x6I4xi128x", *counts, 0, 1e-6, 0, 0, 0, 0, *counts, 1)
    state = states(len(ids)).astype("<f4")
    blocks = header, state[:, :3].tobytes(), state[:, 3:].tobytes(), ids.astype("<u4").tobytes()
    lengths = [struct.pack("<I", len(block)) for block in blocks]
    path.write_bytes(b"".join(n + block + n for n, block in zip(lengths, blocks, strict=True)))
    return path


def tipsy(path, softenings):
    count = len(softenings)
    rows = np.column_stack([np.full(count, 1e-6), states(count), softenings, np.zeros(count)])
    path.write_bytes(struct.pack(">d5i4x", 0, count, 3, 0, count, 0) + rows.astype(">f4").tobytes())
    return path


@pytest.fixture
def both(run):
    def compare_divided(ranks, spec, code=0):
        divided = compare(run, ranks, spec, code)
        assert code != 0 or "heavy particles are divided among" in divided.stderr
        return divided

    return compare_divided


def test_every_format_in_one_scene(tmp_path, both):
    """Only the last rank sees the third softening length, and the id that clashes."""
    ids = shuffled(10**6, 3000, 2**40)
    gadget(tmp_path / "set.0.hdf5", {1: ids[:1500], 2: ids[1500:1503], 4: ids[1503:1700]}, 2)
    gadget(tmp_path / "set.1.hdf5", {1: ids[1700:]}, 2)
    rows = np.arange(900)
    columns = {
        "id": [*shuffled(5000, 899), 7],
        "role": np.where(rows % 9 == 4, "light", "heavy"),
        "mass": 1e-6 * (1 + rows / 7),
        "name": [f"star{i}" if i % 300 == 299 else "" for i in rows],
    }
    scene = [
        file(gadget_binary(tmp_path / "binary", shuffled(1, 1100)), name="binary"),
        file(tmp_path / "set", name="set", light_types=[4], mass=0.01),
        file(tipsy(tmp_path / "tipsy", [0.7, 0.14] * 500 + [0.28]), name="t", softening="file"),
        file(table(tmp_path / "table.csv", 900, **columns), name="table"),
    ]
    run = both(3, spec_of(*scene, end=0.001))
    first, after_tipsy = run.first, int(ids.max()) + 1001 + 1
    assert np.array_equal(first.group("binary", "ParticleIDs"), np.arange(1, 1101))
    assert np.array_equal(np.sort(first.group("set", "ParticleIDs")), np.sort(ids))
    assert first.group("table", "ParticleIDs").min() == after_tipsy
    assert np.array_equal(first.of("star899"), states(900)[899, :3])
    lengths = [run.summary["group_softening"][f"t-type1{end}"] for end in ("", "-2", "-3")]
    assert lengths == pytest.approx([0.5, 0.1, 0.2])


def test_split_particles_in_the_last_slice_renumber_all(tmp_path, both):
    count = SLICE + 9
    path = gadget(tmp_path / "gizmo.hdf5", {1: np.arange(50, 50 + count)})
    with h5py.File(path, "r+") as out:
        out["PartType1/ParticleChildIDsNumber"] = np.arange(count) // (count - 1)
    first = both(2, spec_of(file(path), softening="auto")).first
    assert np.array_equal(first.heavy["ParticleIDs"], 1 + np.arange(count))


@pytest.fixture
def snapshot(run):
    """The second group lies in the second slice alone."""
    sphere = {"type": "plummer", "mass": 1, "scale": 1}
    hole = {"name": "hole", "type": "body", "mass": 1e-3}
    scene = [sphere | {"name": "a", "count": SLICE}, sphere | {"name": "b", "count": 6000}, hole]
    return run(spec_of(*scene)).first


def test_an_own_snapshot_is_counted_and_summed_in_parts(snapshot, both):
    divided = both(2, spec_of(file(snapshot.path)))
    assert len(divided.first.group("b", "Masses")) == 6000
    assert np.array_equal(divided.first.heavy["Coordinates"], snapshot.heavy["Coordinates"])
    data = snapshot.path.read_bytes()
    assert len(data) > 2**20  # the least share of a rank
    (record,) = divided.summary["inputs"]
    assert (record["bytes"], record["crc32"]) == (len(data), f"{zlib.crc32(data):08x}")

    spec, longer = divided.directory.with_suffix(".yaml"), ("--resume", "--set", "time.end=0.001")
    assert "resuming at" in mpi.run(3, spec, divided.directory, *longer).stderr
    snapshot.path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    assert (
        "its contents have changed" in mpi.run(2, spec, divided.directory, *longer, code=2).stderr
    )


def test_the_first_unknown_group_is_refused(snapshot, both):
    with h5py.File(snapshot.path, "r+") as out:
        out["PartType1/Group"][SLICE + 1 : SLICE + 3] = [77, 66]
    assert "refers to group 77" in both(3, spec_of(file(snapshot.path)), 2).stderr


def test_an_id_of_both_roles_on_different_ranks_is_refused(tmp_path, both):
    path = gadget(tmp_path / "twice.hdf5", {1: np.arange(1, 3001), 4: [2999, 4000, 5000, 4000]})
    assert "id 2999 is used twice" in both(3, spec_of(file(path, light_types=[4])), 2).stderr


def test_ids_that_are_all_alike_are_refused(tmp_path, both):
    path = gadget_binary(tmp_path / "zeros", np.zeros(3000))
    assert "id 0 is used twice" in both(3, spec_of(file(path)), 2).stderr


def test_the_first_bad_number_is_refused_whichever_rank_reads_it(tmp_path, both):
    path = gadget(tmp_path / "bad.hdf5", {1: np.arange(1, 3001)})
    with h5py.File(path, "r+") as out:
        out["PartType1/Velocities"][2, 0] = out["PartType1/Coordinates"][2500, 1] = np.nan
    assert "Coordinates[2500] holds" in both(3, spec_of(file(path)), 2).stderr


def test_too_many_softening_lengths_are_refused_though_no_rank_has_them_all(tmp_path, both):
    path = tipsy(tmp_path / "tipsy", 1 + np.arange(3000) // 40)
    assert "over 64 softening lengths" in both(3, spec_of(file(path, softening="file")), 2).stderr


def test_a_rank_that_misses_the_constant_of_a_file_gets_it_from_the_others(run, tmp_path):
    """The first look at a file reports no fault, so one that passes must not change the force."""
    path, blind = (gadget(tmp_path / name, {1: np.arange(1, 3001)}) for name in ("a.h5", "b.h5"))
    with h5py.File(path, "a") as start:
        start.create_group("Parameters").attrs["GravityConstantInternal"] = 2.0
    plain = run(spec_of(file(path), end=0.001))
    assert "G is 2" in plain.stderr
    swap = f'mount --bind "{blind}" "{path}" && exec "$0" "$@"'
    program = mpi.on_rank(1, f"""exec unshare --mount bash -c '{swap}' "$0" "$@" """)
    divided = mpi.run(2, plain.directory.with_suffix(".yaml"), tmp_path / "two", program=program)
    assert "heavy particles are divided among" in divided.stderr
    mpi.assert_same_files(plain, divided)
