"""Whole runs of divided heavy particles write the plain build's files, under both MPIs, on one host
and on two."""

import mpi
import pytest
import support
from support.jobs import ONE_STEP, assert_as_if_unbroken
from support.scenes import spec_of

DIVIDED = "heavy particles are divided among"
SPIRAL = {
    "type": "live-galaxy",
    "disk": {"count": 1000, "mass": "4e10 Msun", "scale": "3 kpc", "height": "0.6 kpc"},
    "bulge": {"count": 250, "mass": "1e10 Msun", "scale": "1 kpc"},
    "halo": {"count": 750, "mass": "2e11 Msun", "scale": "12 kpc", "cutoff": "40 kpc"},
}
ORBIT = {"around": "first", "e": 1, "periapsis": "8 kpc", "distance": "30 kpc"}
SPECS = {
    # The galaxies pass through each other.
    "merger": spec_of(
        [
            SPIRAL | {"name": "first"},
            SPIRAL | {"name": "second", "axis": [0, 1, 1], "orbit": ORBIT},
        ],
        "160 Myr",
        "2 Myr",
        units="galactic",
        recenter=True,
        force={"method": "fmm", "softening": "0.7 kpc"},
        output={"snapshot_every": "55 Myr", "fields": ["acceleration", "potential"]},
        checks={"energy": 5e-3},
    ),
    "cusp": spec_of(
        [{"name": "cusp", "type": "hernquist", "count": 4000}],
        20,
        0.5,
        integrator={"method": "leapfrog", "levels": 4, "accuracy": 0.2},
        force={"method": "fmm", "softening": 0.02},
        output={"snapshot_every": 7.2},
        checks={"energy": 5e-3},
    ),
}


@pytest.fixture(scope="module", params=SPECS)
def plain(request, tmp_path_factory):
    return support.Runner(tmp_path_factory.mktemp(request.param))(SPECS[request.param])


def repeat(plain, ranks, directory, *args, **options):
    spec = plain.directory.with_suffix(".yaml")
    return mpi.run(ranks, spec, directory, "--threads=1", *args, **options)


def assert_divided_alike(plain, divided):
    mpi.assert_same_files(plain, divided)
    assert mpi.lines(divided.stderr, "warning: ") == mpi.lines(plain.stderr, "warning: ")
    assert DIVIDED in divided.stderr
    counts = divided.summary["traffic"]["by_rank"]
    assert sum(counts["heavy"]) == plain.summary["n_heavy"]
    assert min(counts["work"]) > 0 and min(counts["migrated"]) > 0
    # The first migration, which brings the scene to its domains, moves a particle once at most.
    assert sum(counts["migrated"]) > plain.summary["n_heavy"]


@pytest.mark.parametrize("library", mpi.LIBRARIES)
def test_one_rank_writes_the_files_of_the_plain_build(plain, library, tmp_path):
    mpi.assert_same_files(plain, repeat(plain, 1, tmp_path / "run", **mpi.LIBRARIES[library]))


@pytest.mark.parametrize("ranks", [2, 3, 5, 8])
@pytest.mark.parametrize("library", mpi.LIBRARIES)
def test_several_ranks_write_the_files_of_the_plain_build(plain, library, ranks, tmp_path):
    divided = repeat(plain, ranks, tmp_path / "run", **mpi.LIBRARIES[library])
    assert divided.summary["ranks"] == ranks
    assert_divided_alike(plain, divided)


@pytest.mark.parametrize("slots", [(1, 1), (2, 3)], ids=["1+1", "2+3"])
@pytest.mark.parametrize("library", mpi.LIBRARIES)
def test_two_hosts_write_the_files_of_the_plain_build(plain, library, slots, hosts, tmp_path):
    divided = repeat(plain, sum(slots), tmp_path / "run", **hosts.options(library, slots))
    assert divided.summary["ranks"] == sum(slots)
    assert_divided_alike(plain, divided)
    # A rank's count includes what it sent within its host, which is about half.
    counted = divided.summary["traffic"]["by_rank"]["bytes"]
    for host, own in ((hosts.first, counted[: slots[0]]), (hosts.second, counted[slots[0] :])):
        assert host.sent_bytes() > sum(own) / 5 > 1e6


@pytest.fixture
def local_folder(hosts, tmp_path):
    """On the second host, it is another disk."""
    folder = tmp_path / "local"
    folder.mkdir()
    hosts.second("mount", "-t", "tmpfs", "local", folder)
    yield folder
    assert hosts.second("ls", "-A", folder) == ""


@pytest.mark.parametrize("library", mpi.LIBRARIES)
def test_the_second_host_need_not_see_the_run_directory(plain, library, hosts, local_folder):
    """With --resume, which a batch job gives from its first start on."""
    options = hosts.options(library, (1, 2))
    assert_divided_alike(plain, repeat(plain, 3, local_folder / "run", "--resume", **options))


def test_large_files_are_the_same_whether_or_not_the_second_host_can_write(
    run, hosts, local_folder, tmp_path
):
    """Above 131,072 rows, each rank that sees the file writes its own."""
    force = {"method": "fmm", "softening": 0.05}
    plain = run(spec_of([{"type": "plummer", "count": 135_000}], 2**-7, 2**-7, force=force))
    for folder in (tmp_path, local_folder):
        divided = repeat(plain, 3, folder / "run", **hosts.options("mpich", (1, 2)))
        assert DIVIDED in divided.stderr
        mpi.assert_same_files(plain, divided)


@pytest.mark.parametrize("plain", ["cusp"], indirect=True)
def test_a_resume_needs_the_run_directory_on_both_hosts(plain, hosts, local_folder):
    """The checkpoint is whole all the same, and the other MPI goes on from it on one host."""
    directory, options = local_folder / "run", hosts.options("openmpi", (1, 1))
    repeat(plain, 2, directory, *ONE_STEP, code=75, **options)
    refused = repeat(plain, 2, directory, "--resume", code=2, **options)
    [error] = mpi.lines(refused.stderr, "error: ")
    assert "a disk that all hosts share" in error and "damaged" not in refused.stderr
    resumed = repeat(plain, 3, directory, "--resume", **mpi.LIBRARIES["mpich"])
    assert DIVIDED in resumed.stderr
    assert_as_if_unbroken(resumed, plain)
