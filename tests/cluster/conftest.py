import os
import subprocess

import pytest
from hosts import two_hosts


@pytest.fixture(scope="session", autouse=True)
def isolated():
    if os.environ.get("PERIAPSE_ISOLATED") != "1":
        pytest.fail("these tests start daemons and mount disks; run them with make test-cluster")


@pytest.fixture
def disk(tmp_path):
    """A folder that holds one megabyte."""
    folder = tmp_path / "disk"
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "small", folder], check=True)
    yield folder
    subprocess.run(["umount", folder], check=True)


@pytest.fixture
def hosts(tmp_path):
    with two_hosts(tmp_path) as pair:
        yield pair
