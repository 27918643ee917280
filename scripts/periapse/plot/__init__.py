"""Pictures of runs and sweeps. See docs/plots.md."""

from periapse.plot.kinds import figure

__all__ = ["figure"]
