"""Wherever a rank of a divided run is out of memory, the job ends with one message."""

import mpi
import pytest
from support import compile_library, write_spec
from support.jobs import assert_all_whole
from support.scenes import body, spec_of

SPEC = spec_of(
    [
        {"type": "hernquist", "name": "cusp", "count": 2100},
        body("hole", 0.02, [0.5, 0, 0], [0, 0.4, 0]),
        body("runaway", 1e-4, [59.9, 0, 0], [5, 0, 0]),
        {"type": "plummer", "name": "dust", "role": "light", "count": 40},
    ],
    0.06,
    0.03,
    integrator={"method": "leapfrog", "levels": 2, "accuracy": 0.05},
    force={"method": "fmm", "softening": 0.003},
    checks={"every": 1, "force_error": "on", "escape": {"distance": 60, "remove": True}},
    output={"snapshot_times": [0.04], "fields": ["potential"], "track": "dust"},
)


@pytest.fixture(scope="module", params=[0, 1], ids=["root", "other"])
def limited(request, tmp_path_factory):
    """Runs with a share of the allocations that one rank makes in a whole run."""
    folder = tmp_path_factory.mktemp("memory")
    spec = write_spec(folder / "spec.json", SPEC)
    preload = f"export LD_PRELOAD='{compile_library('failing_calloc', folder)}'"

    def run(directory, setting, code):
        program = mpi.on_rank(request.param, f"{preload} {setting}")
        return mpi.run(2, spec, directory, "--threads=1", code=code, program=program)

    whole = run(folder / "whole", f"; exec 9>'{folder}/calls'", None)
    assert whole.code in (0, 3) and "heavy particles are divided among" in whole.stderr
    calls = (folder / "calls").stat().st_size
    return lambda share, directory: run(directory, f"CALLOC_ALLOWED={int(share * calls)}", 1)


@pytest.mark.parametrize("share", [0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97])
def test_the_job_ends_with_one_message_and_whole_files(limited, share, tmp_path):
    result = limited(share, tmp_path / "run")
    [error] = mpi.lines(result.stderr, "error:")
    assert "out of memory" in error
    assert_all_whole(result.directory)
