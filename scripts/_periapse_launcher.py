"""The `periapse` command of a wheel."""

import importlib.util
import sys


def main() -> None:
    # The package's __init__ loads h5py and pandas, which takes longer than many a run.
    spec = importlib.util.find_spec("periapse")
    if spec:
        sys.modules.setdefault("periapse", importlib.util.module_from_spec(spec))
    from periapse import program

    program.main()
