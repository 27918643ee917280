import pytest
import support
from reader_runs import SPECS


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    run = support.Runner(tmp_path_factory.mktemp("runs"))
    return {name: run(spec) for name, spec in SPECS.items()}
