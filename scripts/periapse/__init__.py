"""Runs Periapse, and reads what it wrote. See docs/python.md."""

from .directories import open
from .errors import CheckFailed, Error, Interrupted
from .particles import Particles
from .runs import Run
from .snapshots import Hull, Snapshot, Snapshots, Well
from .sweeps import Sweep
from .units import Units

__all__ = [
    "CheckFailed",
    "Error",
    "Hull",
    "Interrupted",
    "Particles",
    "Run",
    "Snapshot",
    "Snapshots",
    "Sweep",
    "Units",
    "Well",
    "open",
]
