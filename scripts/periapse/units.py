"""A run's units."""

from __future__ import annotations

from dataclasses import dataclass

import h5py

from .files import text


@dataclass(frozen=True)
class Units:
    """`length`, `mass`, `time` and `velocity` are names. `nbody` units have no names or sizes."""

    system: str
    length: str
    mass: str
    time: str
    G: float
    length_in_m: float | None
    mass_in_kg: float | None
    time_in_s: float | None

    @classmethod
    def _read(cls, snapshot: h5py.File) -> Units:
        own, header = snapshot["Periapse"].attrs, snapshot["Header"].attrs
        length, mass, time = (text(own.get(f"{k}_unit", "")) for k in ("length", "mass", "time"))
        cm, g = float(header["UnitLength_in_cm"]), float(header["UnitMass_in_g"])
        seconds = cm / float(header["UnitVelocity_in_cm_per_s"])
        sizes = (cm / 100, g / 1000, seconds) if length else (None, None, None)
        return cls(text(own["units"]), length, mass, time, float(own["G"]), *sizes)

    @property
    def velocity(self) -> str:
        return velocity_unit(self.length, self.time)


def velocity_unit(length: str, time: str) -> str:
    if not length:
        return ""
    if (length, time) == ("kpc", "kpc/(km/s)"):
        return "km/s"
    return "/".join(f"({name})" if set(name) & set(" /*^") else name for name in (length, time))
