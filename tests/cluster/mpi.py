"""Runs periapse-mpi under mpirun, and compares what it wrote with the plain build's."""

import subprocess

import support

PROGRAM = support.PROGRAM + "-mpi"


# Under both, waiting ranks give up their core, as there may be more than cores.
def open_mpi(transports, interface):
    return [
        "mpirun",
        *("--allow-run-as-root", "--oversubscribe", "--bind-to", "none"),
        *("--mca", "pml", "ob1", "--mca", "btl", transports),
        *("--mca", "oob_tcp_if_include", interface, "--mca", "btl_tcp_if_include", interface),
        *("--mca", "mpi_yield_when_idle", "1", "--mca", "odls_base_sigkill_timeout", "0"),
    ]


def mpich(transports, interface):
    return [
        str(support.ROOT / ".deps/mpich/bin/mpiexec"),
        *("-iface", interface, "-genv", "UCX_TLS", transports),
        *("-genv", "MPIR_CVAR_CH4_PROGRESS_THROTTLE", "1"),
        *("-genv", "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT", "32"),
    ]


MPIRUN = open_mpi("self,vader", "lo")

# The options of `periapse` and `run` for each MPI, on this host alone.
LIBRARIES = {
    "openmpi": {"mpirun": MPIRUN, "program": (PROGRAM,)},
    "mpich": {"mpirun": mpich("self,sm", "lo"), "program": (support.PROGRAM + "-mpich",)},
}


def command(ranks, *args, program=(PROGRAM,), mpirun=MPIRUN):
    return [*mpirun, "-n", str(ranks), *program, *map(str, args)]


def on_rank(rank, shell):
    """The program, after one rank alone has run a shell command."""
    script = f'if [ "$OMPI_COMM_WORLD_RANK" = {rank} ]; then {shell}; fi; exec "$0" "$@"'
    return "bash", "-c", script, PROGRAM


def periapse(ranks, *args, program=(PROGRAM,), mpirun=MPIRUN, env=None, **options):
    """As support.periapse. `program` may put a wrapper before the program."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run(
        command(ranks, *args, program=program, mpirun=mpirun),
        env=support.environment(env),
        timeout=support.TIMEOUT,
        capture_output=True,
        text=True,
        check=False,
        **options,
    )


def run(ranks, spec, directory, *args, code=0, **options):
    done = periapse(ranks, "run", spec, "-o", directory, *args, **options)
    assert code is None or done.returncode == code, done.stdout + done.stderr
    return support.Run(done.returncode, done.stdout, done.stderr, directory)


def lines(text, start):
    return [line for line in text.splitlines() if line.startswith(start)]


def assert_same_files(one, other):
    """The same names, and but for checkpoints and the summary's timings the same bytes."""
    support.assert_same_outcome(one, other)
    names = [
        {path.relative_to(run.directory) for path in run.directory.rglob("*") if path.is_file()}
        for run in (one, other)
    ]
    names = [{name for name in each if "previous" not in name.name} for each in names]
    assert names[0] == names[1]
    for name in sorted(names[0]):
        if name.name in ("summary.json", "checkpoint.hdf5"):
            continue
        if (one.directory / name).read_bytes() != (other.directory / name).read_bytes():
            support.assert_same_data(one, other)  # says more than that bytes differ
            raise AssertionError(f"{name} differs")
