import pytest

pytest.register_assert_rewrite("support")

import support  # noqa: E402  (only a later import is rewritten)


@pytest.fixture
def run(tmp_path):
    """run(spec, *args, code=0, env=None, timeout=...) runs a spec and returns a support.Run."""
    return support.Runner(tmp_path)


def pytest_collection_modifyitems(config, items):
    """A sanitizer's shadow memory makes measurements and limits of memory meaningless."""
    if support.SANITIZED:
        left_out = [item for item in items if item.get_closest_marker("resources")]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]
