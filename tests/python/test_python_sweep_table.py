"""A sweep in memory gives the table of the program, and leaves its process as it was."""

import json
import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import periapse
import pytest
from support import ROOT
from support.lanes import survey

pytestmark = pytest.mark.long

ORBIT = {"around": "sun", "a": 1, "e": 0.1}
PLANET = {
    "units": "solar",
    "scene": [
        {"name": "sun", "type": "body", "mass": 1},
        {"name": "b", "type": "body", "mass": 1e-3, "orbit": ORBIT},
    ],
    "time": {"end": 0.3},
    "output": {"track": ["b"]},
}
FAR = {"name": "far", "type": "body", "mass": 1, "position": [1e308, 0, 0], "velocity": [0, 0, 0]}
SPECS = {
    "lanes": survey("wisdom-holman", "checks"),
    "adaptive": survey("gauss-radau", "chaos", count=5),
    "axes": PLANET
    | {
        "sweep": {
            "x-name/é": ["007", "two words"],
            "scene.b.orbit.a": ["1.5 au", 2],
            "random": {"count": 2, "scene.b.mass": {"from": 0, "to": 0.01}},
        }
    },
    "failure": {
        "scene": [FAR],
        "force": "none",
        "time": {"end": 4, "step": 0.1},
        "sweep": {"scene.far.velocity.0": [0, 1e308, 1]},
    },
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    warnings.simplefilter("ignore", periapse.SimulationWarning)


def assert_same_table(found, expected):
    pd.testing.assert_frame_equal(found, expected, check_exact=True)
    assert found.attrs == expected.attrs


@pytest.mark.parametrize("name", SPECS)
def test_the_table_is_the_program_s_on_any_number_of_threads(tmp_path, name):
    tables = [periapse.sweep_table(SPECS[name], threads=threads) for threads in (1, 3)]
    assert not list(tmp_path.iterdir())
    stored = periapse.sweep(SPECS[name], "out", table_only=True, quiet=True, check=False).results
    for table in tables:
        assert_same_table(table, stored)
    assert ("failed" in set(stored["status"])) == (name == "failure")


AXES = {"scene.b.orbit.a": np.array([1, 2, 3]) / 7 + 1, "scene.b.mass": np.array([1e-3, 0.1, 1])}


@pytest.mark.parametrize(
    "cases",
    [
        AXES,
        pd.DataFrame(AXES, index=[9, 4, 5]),
        np.rec.fromarrays([*AXES.values()], names=[*AXES]),
    ],
    ids=["dict", "frame", "records"],
)
def test_cases_come_from_arrays_and_replace_the_spec_s(tmp_path, cases):
    spec = tmp_path / "planet.yaml"
    spec.write_text(json.dumps(PLANET | {"sweep": {"cases": {"seed": [1, 2]}}}))
    table = periapse.sweep_table(spec, cases, set={"time.end": 0.4})
    assert "seed" not in table
    a, mass = (table[path].to_numpy() for path in AXES)
    assert [a.tolist(), mass.tolist()] == [values.tolist() for values in AXES.values()]
    turns = 0.4 * np.sqrt((1 + mass) / a**3)  # Kepler's third law, up to the length of the year
    assert table["final.b.mean_anomaly"].to_numpy() == pytest.approx(360 * turns, rel=1e-4)
    assert table.attrs["units"]["scene.b.orbit.a"] == "au"


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        (None, "the spec has no axes"),
        ({}, "sweep.cases: expected"),
        (np.ones((3, 2)), "cases: a ndarray names no paths"),
        ({"scene.b.mass": []}, "scene.b.mass"),
        ({"scene.b.mass": [1, np.nan]}, "scene.b.mass.1: nan is not a finite number"),
        ({"scene.b.mass": [1, 2], "seed": [1]}, "seed: has 1 values, but scene.b.mass has 2"),
        ({"scene.b.orbit.e": [0, -1]}, r"orbit.e: .*; in case 1 \(scene.b.orbit.e=-1\)"),
        (pd.DataFrame([[1, 2]], columns=["seed", "seed"]), "seed is there twice"),
    ],
)
def test_bad_cases_are_refused(cases, message):
    with pytest.raises(periapse.Error, match=message) as raised:
        periapse.sweep_table(PLANET, cases)
    assert raised.value.exit_code == 2
    assert "--set" not in str(raised.value)


@pytest.mark.parametrize(
    ("cases", "changes", "start"),
    [
        ({"scene.b.mass": [1e-3, -1]}, None, "cases: scene.b.mass: -1"),
        ({"scene.c.mass": [1e-3]}, {"scene.b.mass": 1e-4}, "cases: scene.c: no such item"),
        ({"scene.b.mass": [1e-3]}, {"time.end": "x"}, "--set: time.end"),
    ],
)
def test_a_refusal_names_the_argument_at_fault(cases, changes, start):
    with pytest.raises(periapse.Error, match=f"^{start}"):
        periapse.sweep_table(PLANET, cases, set=changes)


def test_a_warning_comes_once():
    cases = {"time.step": np.linspace(0.2, 0.3, 5)}
    with pytest.warns(periapse.SimulationWarning) as caught:
        periapse.sweep_table(PLANET | {"integrator": "leapfrog"}, cases)
    assert sum("is too long" in str(each.message) for each in caught) == 1


def test_sweeps_run_side_by_side():
    alone = periapse.sweep_table(SPECS["lanes"])
    with ThreadPoolExecutor(3) as pool:
        for table in pool.map(periapse.sweep_table, [SPECS["lanes"]] * 3):
            assert_same_table(table, alone)


ENDLESS = """
import ctypes, json, signal, sys, threading, periapse
signal.signal(signal.SIGINT, signal.default_int_handler)
spec = json.loads(sys.argv[1])
periapse.sweep_table(spec, {"seed": [1]}, threads=3)
try:
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    periapse.sweep_table(spec, {"seed": range(40)}, set={"time.end": 1e9}, threads=2)
except KeyboardInterrupt:
    print(ctypes.CDLL("libgomp.so.1").omp_get_max_threads())
    print(periapse.sweep_table(spec, {"seed": [1]})["status"][0])
"""


def test_ctrl_c_ends_a_sweep_and_the_process_goes_on():
    """The signal comes from a Python thread, which needs the interpreter's lock."""
    spec = PLANET | {"integrator": "wisdom-holman", "time": {"end": 1, "step": 0.01}}
    printed = subprocess.check_output(
        [sys.executable, "-c", ENDLESS, json.dumps(spec)],
        env=os.environ | {"PYTHONPATH": str(ROOT / "scripts"), "OMP_NUM_THREADS": "5"},
        text=True,
        timeout=60,
    )
    assert printed.split() == ["5", "completed"]
