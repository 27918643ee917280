import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def isolated():
    if os.environ.get("PERIAPSE_ISOLATED") != "1":
        pytest.fail("these tests start daemons and mount disks; run them with make test-cluster")
