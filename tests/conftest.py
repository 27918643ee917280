import pytest

pytest.register_assert_rewrite("support")

import support  # noqa: E402  (only a later import is rewritten)


@pytest.fixture
def run(tmp_path):
    """run(spec, *args, code=0, env=None, timeout=...) runs a spec and returns a support.Run."""
    return support.Runner(tmp_path)
