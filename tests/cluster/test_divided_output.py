"""Snapshots and checkpoints of divided heavy particles, and the faults that may befall them."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess

import h5py
import mpi
import numpy as np
import pytest
from support import TIMEOUT, environment, read_datasets
from support.jobs import ONE_STEP, Job, assert_all_whole, assert_as_if_unbroken, wait_until
from support.scenes import body, spec_of

DIVIDED = "heavy particles are divided among"
MANY = 135_000  # Above 131,072 rows, each rank writes its own.
STEP = 2**-7


def cloud(name, count, **keys):
    return {"type": "plummer", "name": name, "count": count, **keys}


def galaxy(scene, steps, **sections):
    force = {"method": "fmm", "softening": 0.05}
    return spec_of(scene, steps * STEP, STEP, integrator="leapfrog", force=force, **sections)


def large(steps, scene=None, **output):
    """With the cheapest forces and no checks, since only its files matter."""
    checks = dict.fromkeys(("energy", "momentum", "force_error", "accuracy"), "off")
    spec = galaxy(scene or [cloud("halo", MANY)], steps, checks=checks, output=output)
    spec["force"]["tolerance"] = 0.1
    return spec


def shuffled(path, count):
    """A group whose ids are in no order, and have gaps."""
    random = np.random.default_rng(1)
    with h5py.File(path, "w") as file:
        file.create_group("Header").attrs["MassTable"] = np.zeros(6)
        file["PartType1/ParticleIDs"] = 3 * random.permutation(count).astype(np.uint64) + 1_000_000
        file["PartType1/Coordinates"] = random.normal(size=(count, 3))
        file["PartType1/Velocities"] = random.normal(0, 0.3, (count, 3))
        file["PartType1/Masses"] = np.full(count, 1 / count)
    return {"type": "file", "name": "read", "path": str(path)}


def divided(ranks, job, *args, **options):
    result = mpi.run(ranks, job.spec, job.directory, "--resume", *args, **options)
    assert DIVIDED in result.stdout + result.stderr
    return result


def stored_particles(directory):
    with h5py.File(directory / "checkpoint.hdf5") as file:
        found = {role: read_datasets(file[role]) for role in ("heavy", "light")}
    return {(role, name): data.tobytes() for role in found for name, data in found[role].items()}


def additive_checksum(values):
    """As docs/formats.md defines it."""

    def mix(words):
        words = words * np.uint64(0x9E3779B97F4A7C15)
        return words ^ (words >> np.uint64(32))

    words = values.view(f"u{values.itemsize}").astype(np.uint64)
    return mix(mix(words ^ mix(np.arange(1, len(words) + 1, dtype=np.uint64)))).sum()


def the_error(stderr):
    (line,) = mpi.lines(stderr, "error:")
    return line


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return Job(tmp_path_factory.mktemp("unbroken") / "job", large(2)).run()


def test_every_option_survives_resumes_on_other_ranks(tmp_path):
    """The orbit summaries make a time between steps come from a copy of the run."""
    scene = [
        cloud("first", 1500),
        cloud("tracers", 300, role="light"),
        shuffled(tmp_path / "start.hdf5", 1200),
        cloud("omitted", 700),
        body("hole", 0.01, [0.5, 0, 0], [0, 0.5, 0], radius=0.001),
    ]
    output = {
        "snapshot_every": 0.75 * STEP,
        "fields": ["acceleration", "potential", "orbit"],
        "groups": ["first", "tracers", "read", "hole"],
        "precision": "single",
        "compression": "gzip",
    }
    fields = [{"type": "plummer", "mass": 1, "scale": 2}]
    spec = galaxy(scene, 4, output=output, fields=fields)
    plain, job = Job(tmp_path / "plain", spec).run(), Job(tmp_path / "job", spec)
    divided(3, job, *ONE_STEP, code=75)
    job.take_steps(1)
    mpi.assert_same_files(divided(2, job), plain)
    assert stored_particles(job.directory) == stored_particles(plain.directory)
    assert np.all(np.diff(plain.last.heavy["ParticleIDs"].astype(np.int64)) > 0)


def test_what_the_ranks_write_together_resumes_in_the_plain_build(unbroken, tmp_path):
    job = Job(tmp_path / "job", large(2))
    divided(3, job, *ONE_STEP, code=75)
    with h5py.File(job.directory / "checkpoint.hdf5") as file:
        for name in ("heavy/x", "heavy/group"):
            assert file[name].attrs["additive_checksum"] == additive_checksum(file[name][:])
    resumed = job.run()
    assert "resuming at" in resumed.stderr
    mpi.assert_same_files(resumed, unbroken)


def test_ranks_that_cannot_see_the_directory_leave_the_writing_to_the_root(unbroken, tmp_path):
    """One of them finds other files under the names of the drafts, as on a disk of its own."""
    job = Job(tmp_path / "job", large(2))
    decoy = tmp_path / "elsewhere" / "job" / "snapshots" / ".snapshot_0000.hdf5.tmp"
    decoy.parent.mkdir(parents=True)
    shutil.copy(unbroken.directory / "snapshots" / "snapshot_0000.hdf5", decoy)
    before = decoy.stat().st_mtime_ns
    done = mpi.periapse(
        3, "run", job.spec, "-o", "job", program=mpi.on_rank(2, "cd elsewhere"), cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert DIVIDED in done.stdout + done.stderr
    assert decoy.stat().st_mtime_ns == before
    mpi.assert_same_files(job.run(), unbroken)
    assert stored_particles(job.directory) == stored_particles(unbroken.directory)


@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_large_snapshots_of_chosen_groups_do_not_depend_on_the_ranks(compression, tmp_path):
    """A slice has three chunks, and the last rank has no light particle to write."""
    scene = [
        cloud("first", 195_001),
        cloud("omitted", 50_000),
        shuffled(tmp_path / "start.hdf5", 150_003),
        cloud("tracers", MANY, role="light"),
        cloud("unseen", 70_000, role="light"),
    ]
    groups, fields = ["first", "read", "tracers"], ["potential"]
    spec = large(1, scene, groups=groups, fields=fields, compression=compression)
    plain = Job(tmp_path / "plain", spec).run()
    mpi.assert_same_files(divided(3, Job(tmp_path / "job", spec)), plain)
    assert stored_particles(tmp_path / "job") == stored_particles(plain.directory)


def test_damage_in_the_block_of_the_last_rank_is_found(unbroken, tmp_path):
    job = Job(tmp_path / "job", large(2))
    divided(2, job, *ONE_STEP, code=75)
    shutil.copy(job.directory / "checkpoint.hdf5", job.directory / "checkpoint.previous.hdf5")
    with h5py.File(job.directory / "checkpoint.hdf5", "r+") as file:
        file["heavy/vy"][-2:] = file["heavy/vy"][-2:][::-1]
    resumed = divided(3, job)
    assert resumed.stderr.count("/heavy/vy does not match its checksum") == 1
    assert "checkpoint.previous.hdf5" in resumed.stderr
    mpi.assert_same_files(resumed, unbroken)


def test_a_number_beyond_single_precision_gives_the_plain_message(tmp_path):
    fast = [body(f"fast{k}", 1e-50, [k, 0, 0], [k * 1e39, 0, 0]) for k in (1, 2)]
    scene = [fast[0], cloud("halo", 3000), fast[1]]
    job = Job(tmp_path / "job", large(1, scene, precision="single"))
    plain = job.run(code=1)
    assert "Velocities holds 2e+39" in the_error(plain.stderr)
    assert the_error(divided(3, job, code=1).stderr) == the_error(plain.stderr)


@pytest.mark.parametrize(("room", "victim"), [("6m", "snapshot_0000"), ("16m", "checkpoint")])
def test_a_full_disk_leaves_whole_files(room, victim, unbroken, disk):
    """A snapshot takes 9.2 MB, and a checkpoint 12.5 MB."""
    job = Job(disk / "job", large(2))
    subprocess.run(["mount", "-o", f"remount,size={room}", disk], check=True)
    message = the_error(divided(3, job, code=1).stderr)
    assert victim in message
    assert message.endswith("No space left on device")
    assert_all_whole(job.directory)
    assert not list(job.directory.rglob("*.tmp"))
    subprocess.run(["mount", "-o", "remount,size=64m", disk], check=True)
    assert_as_if_unbroken(divided(2, job), unbroken)


def test_a_write_that_fails_on_the_last_rank_alone_is_never_published(tmp_path):
    job = Job(tmp_path / "job", large(2))
    failed = divided(3, job, code=1, program=mpi.on_rank(2, "ulimit -f 6000"))
    assert the_error(failed.stderr).endswith("0000.hdf5: cannot write the file: File too large")
    assert not list((job.directory / "snapshots").iterdir())


@contextlib.contextmanager
def writing_a_checkpoint(job, rank):
    """Yields mpirun and the process id of one of its three ranks, which is stopped."""
    marker = job.directory.with_suffix(".pid")
    often = "--set=output.checkpoint_every=1e-9"
    words = mpi.command(3, *job.words(often), program=mpi.on_rank(rank, f"echo $$ >'{marker}'"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
    with subprocess.Popen(words, env=environment(), text=True, **pipes) as launcher:
        try:
            wait_until(lambda: any(job.directory.glob(".*checkpoint*.tmp")))
            os.kill(int(marker.read_text()), signal.SIGSTOP)
            yield launcher, int(marker.read_text())
        finally:
            launcher.terminate()


@pytest.mark.parametrize(("rank", "fault"), [(0, "killed"), (2, "killed"), (1, "out of memory")])
def test_a_rank_that_is_lost_within_a_checkpoint_ends_the_job(rank, fault, unbroken, tmp_path):
    job = Job(tmp_path / "job", large(2))
    with writing_a_checkpoint(job, rank) as (launcher, pid):
        if fault != "killed":
            resource.prlimit(pid, resource.RLIMIT_DATA, (1, 1))
        os.kill(pid, signal.SIGKILL if fault == "killed" else signal.SIGCONT)
        report, _ = launcher.communicate(timeout=TIMEOUT)
    assert launcher.returncode == (128 + signal.SIGKILL if fault == "killed" else 1), report
    assert DIVIDED in report
    assert fault in report.lower()
    assert_all_whole(job.directory)
    assert_as_if_unbroken(divided(2, job), unbroken)
