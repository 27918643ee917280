"""Every combination of methods keeps the guarantees, or is refused with advice that works.

The suite takes a sample in which any two settings meet. With PERIAPSE_MATRIX=3 or 4 any three or
four do, and PERIAPSE_MATRIX=all takes every cell."""

import itertools
import json
import os
import random
import re

import matrix
import pytest
from guarantees import hold_to_guarantees
from support import periapse

AXES = [
    list(matrix.INTEGRATORS),
    [name for name in matrix.FORCES if name != "auto"],  # which only picks one of the others
    [None, *matrix.RESPONSES],
    [None, *matrix.FIELDS],
    list(matrix.LIGHT),
    ["double", "mixed"],
]
BREADTH = os.environ.get("PERIAPSE_MATRIX", "2")


def covering(cells, together):
    """Greedily, until any so many settings that meet in some cell meet in a chosen one."""

    def meetings(cell):
        return itertools.combinations(enumerate(cell), together)

    draw, holders, chosen = random.Random(1), {}, []
    for cell in cells:
        for meeting in meetings(cell):
            holders.setdefault(meeting, []).append(cell)
    wanted = set(holders)
    for meeting in sorted(holders, key=lambda meeting: len(holders[meeting])):
        if meeting in wanted:
            tried = draw.choices(holders[meeting], k=50)
            chosen.append(max(tried, key=lambda cell: len(wanted.intersection(meetings(cell)))))
            wanted.difference_update(meetings(chosen[-1]))
    return chosen


def is_documented_as_refused(integrator, force, response, field, light, precision):
    """The table of docs/methods.md."""
    if force == "fmm" and precision == "double":
        return True
    if integrator == "block-steps":
        return response == "bounce" and light == "massive"
    exact = force == "direct" and precision == "double"
    if integrator in ("wisdom-holman", "hybrid"):
        return not exact
    return integrator in matrix.ADAPTIVE and not exact and force != "none"


def cells(refused):
    found = [c for c in itertools.product(*AXES) if is_documented_as_refused(*c) == refused]
    chosen = found if BREADTH == "all" else covering(found, int(BREADTH))
    return pytest.mark.parametrize("cell", chosen, ids=lambda c: "-".join(filter(None, c)))


def refusal(spec):
    done = periapse("validate", "-", input=json.dumps(spec))
    assert done.returncode in (0, 2), done.stderr
    return done.stderr.splitlines()[-1] if done.returncode else None


def changed(section, **keys):
    return lambda spec: spec | {section: spec[section] | keys}


def replaced(section, **keys):
    return lambda spec: spec | {section: keys}


def exact_force(spec):
    return spec | {"force": {"method": "direct", "precision": "double"}}


# What a user makes of the words after a refusal's semicolon.
ADVICE = {
    r"force: \{method: direct, precision: double\}": exact_force,
    r"use method: direct": changed("force", method="direct"),
    r"leave the key out": changed("force", precision=None),
    r"levels: 1": changed("integrator", levels=1),
    **{name: replaced("integrator", method=name) for name in ("leapfrog", "gauss-radau", "hybrid")},
}


def assert_advice_works(spec, message, before=()):
    """Each alternative does. A spec with two faults may then be told of the other."""
    assert message not in before, "the advice goes round in a circle"
    offered = [apply for words, apply in ADVICE.items() if re.search(words, message.split(";")[-1])]
    assert offered, message
    for apply in offered:
        if further := refusal(apply(spec)):
            assert_advice_works(apply(spec), further, (*before, message))


@cells(refused=True)
def test_a_refusal_gives_advice_that_works(cell):
    spec = matrix.spec_with(*cell)
    message = refusal(spec)
    assert message
    assert_advice_works(spec, message)


@cells(refused=False)
def test_an_accepted_cell_keeps_the_guarantees(cell, tmp_path):
    spec, (integrator, _, response, _, light, _) = matrix.spec_with(*cell), cell
    assert refusal(spec) is None
    whole = hold_to_guarantees(spec, tmp_path)
    if response:
        ids, heavy = whole.diagnostics["events"]["id"], matrix.HEAVY_COUNT
        assert any(ids <= heavy)
        assert any(ids > heavy) == (light != "no-light")
    if "euler" not in integrator:  # A first order is not enough at this step.
        assert whole.checks["energy"]["value"] < matrix.STEP**2
