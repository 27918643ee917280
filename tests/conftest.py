import collections
import re
import signal
import zlib

import pytest

pytest.register_assert_rewrite("support")

import support  # noqa: E402  (only a later import is rewritten)


def pytest_configure():
    """A background job or nohup ignores signals, which the programs under test would inherit."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


@pytest.fixture
def run(tmp_path):
    """run(spec, *args, code=0, env=None, timeout=...) runs a spec and returns a support.Run."""
    return support.Runner(tmp_path)


# Sanitizers have the most to find in the readers of input, so more of their cases are kept.
READERS = re.compile(r"test_(bad_input|gadget_files|horizons|meshes|mpc|tables|typed_specs)\.py")


def pytest_collection_modifyitems(items):
    """Under sanitizers, a test with many cases runs a fixed sample of them."""
    if not support.SANITIZED:
        return
    cases = collections.defaultdict(list)
    for item in items:
        function, _, case = item.nodeid.partition("[")
        cases[function].append((zlib.crc32(case.encode()), item.nodeid))
    kept = set()
    for function, names in cases.items():
        count = max(2, len(names) // (2 if READERS.search(function) else 8))
        kept.update(name for _, name in sorted(names)[:count])
    items[:] = [item for item in items if item.nodeid in kept]
