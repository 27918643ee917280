import collections
import re
import zlib

import pytest

pytest.register_assert_rewrite("support")

import support  # noqa: E402  (only a later import is rewritten)


@pytest.fixture
def run(tmp_path):
    """run(spec, *args, code=0, env=None, timeout=...) runs a spec and returns a support.Run."""
    return support.Runner(tmp_path)


# Sanitizers have the most to find in the readers of input, so these files keep every case.
READERS = re.compile(r"test_(bad_input|gadget_files|horizons|meshes|mpc|tables|typed_specs)\.py")


def pytest_collection_modifyitems(items):
    """Under sanitizers, a test with many cases runs a fixed quarter of them, and at least four."""
    if not support.SANITIZED:
        return
    cases = collections.defaultdict(list)
    for item in items:
        if not READERS.search(item.nodeid):
            cases[item.nodeid.partition("[")[0]].append(item.nodeid)
    dropped = set()
    for names in cases.values():
        names.sort(key=lambda name: zlib.crc32(name.encode()))
        dropped.update(names[max(4, len(names) // 4) :])
    items[:] = [item for item in items if item.nodeid not in dropped]
