"""The step that is chosen for an adaptive integrator must not stand in its way."""

import numpy as np
import pytest
from scenes import ADAPTIVE, assert_close, binary, kepler_position, separation

each_method = pytest.mark.parametrize("method", sorted(ADAPTIVE))


@each_method
@pytest.mark.parametrize("start", [0, 2451545])
def test_a_deep_periapsis_needs_no_step(run, method, start):
    time = {"start": start, "end": start + 2}
    scene = binary(e=0.9999, mean_anomaly=180)
    last = run({"scene": scene, "time": time, "integrator": method}).last
    assert_close(separation(last), kepler_position(0.9999, np.pi + 2), atol=1e-8)


@each_method
def test_a_first_step_that_spans_the_periapsis_is_shortened(run, method):
    last = run({"scene": binary(e=0.9999), "time": {"end": 3}, "integrator": method}).last
    assert_close(separation(last), kepler_position(0.9999, 3), atol=1e-6)


@each_method
@pytest.mark.parametrize("phase", [{"distance": 5}, {"true_anomaly": 0}])
def test_a_star_left_alone_does_not_crawl(run, method, phase):
    """A step that resolves this periapsis is 1e-8, of which the rest of the run has 1e10."""
    scene = binary(periapsis=1e-4, e=1.0001, **phase)
    checks = {"escape": {"distance": 10, "remove": True, "report_only": True}}
    result = run({"scene": scene, "time": {"end": 100}, "integrator": method, "checks": checks})
    assert result.checks["escape"]["value"] == 1
    assert result.summary["steps"] < 1e5
