"""Random few-body scenes with G = 1, and their solution by reference_orbits.c."""

import ctypes
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from support import compile_library

DOUBLES = ctypes.POINTER(ctypes.c_double)


class System(ctypes.Structure):
    _fields_ = (
        ("count", ctypes.c_int),
        ("field_count", ctypes.c_int),
        ("mass", DOUBLES),
        ("fields", DOUBLES),
    )


def build_reference(folder):
    return ctypes.CDLL(str(compile_library("reference_orbits", folder)))


@dataclass
class Scene:
    """`centres` lists for each body those that it orbits; none stands for the fields."""

    period: float = np.inf  # the shortest
    span: float = 0.0
    mass: list = field(default_factory=list)
    state: list = field(default_factory=list)
    centres: list = field(default_factory=list)
    fields: list = field(default_factory=list)

    def add(self, mass, state=(0,) * 6, centres=()):
        self.mass.append(float(mass))
        self.state.append(np.array(state, float))
        self.centres.append(list(centres))

    def centre_of(self, states, centres):
        weights = np.array([self.mass[j] for j in centres])
        return weights @ np.array([states[j] for j in centres]) / weights.sum(), weights.sum()

    def add_orbit(self, rng, mass, centres, periapsis, e, tilt, anomaly=None):
        centre, total = self.centre_of(self.state, centres)
        gm, p = total + mass, periapsis * (1 + e)
        f = rng.uniform(-np.pi, np.pi) if anomaly is None else anomaly
        x = p / (1 + e * np.cos(f)) * np.array([np.cos(f), np.sin(f), 0])
        v = np.sqrt(gm / p) * np.array([-np.sin(f), e + np.cos(f), 0])
        angles = [rng.uniform(0, 360), rng.uniform(0, tilt), rng.uniform(0, 360)]
        turn = Rotation.from_euler("zxz", angles, degrees=True)
        self.add(mass, centre + np.concatenate([turn.apply(x), turn.apply(v)]), centres)
        period = 2 * np.pi * np.sqrt((periapsis / abs(1 - e)) ** 3 / gm)
        self.period = min(self.period, period) if e < 1 else self.period
        return period

    def spec(self):
        bodies = [
            {"name": f"b{i}", "type": "body", "position": state[:3], "velocity": state[3:]}
            | ({"mass": mass} if mass else {"role": "light"})
            for i, (mass, state) in enumerate(zip(self.mass, self.state, strict=True))
        ]
        fields = [
            {"type": "miyamoto-nagai", "mass": mass, "scale": scale, "height": height}
            if height
            else {"type": "hernquist", "mass": mass, "scale": scale}
            for mass, scale, height in self.fields
        ]
        return {"scene": bodies, "fields": fields, "time": {"end": self.span}}

    def advance(self, library, states, span):
        """NaN where bodies all but collide."""
        mass, fields = np.array(self.mass), np.array(self.fields, float)
        states = np.array(states, order="C")
        system = System(
            len(mass), len(fields), mass.ctypes.data_as(DOUBLES), fields.ctypes.data_as(DOUBLES)
        )
        arrived = library.reference_advance(
            ctypes.byref(system),
            states.ctypes.data_as(DOUBLES),
            ctypes.c_double(span),
            ctypes.c_double(self.period / 100),
        )
        return states if arrived else states * np.nan

    def relative(self, states, i):
        centres = self.centres[i]
        return states[i] - self.centre_of(states, centres)[0] if centres else states[i]

    def energy(self, states, i):
        """Of a body's orbit, with the size below which it has no meaning of its own."""
        x, v = self.relative(states, i).reshape(2, 3)
        if self.centres[i]:
            depth = (self.centre_of(states, self.centres[i])[1] + self.mass[i]) / np.linalg.norm(x)
        else:
            depth = sum(
                mass / np.hypot(np.hypot(x[0], x[1]), scale + np.hypot(x[2], height))
                if height
                else mass / (np.linalg.norm(x) + scale)
                for mass, scale, height in self.fields
            )
        return v @ v / 2 - depth, 0.01 * (v @ v / 2 + depth)

    @property
    def orbiting(self):
        return [i for i, centres in enumerate(self.centres) if centres or self.fields]


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def planets(rng, scene):
    scene.add(1)
    periapsis = 1.0
    for _ in range(rng.integers(1, 5)):
        e = rng.uniform(0, rng.choice([0.05, 0.3, 0.8]))
        scene.add_orbit(rng, log_uniform(rng, 1e-8, 1e-3), [0], periapsis, e, 10)
        periapsis *= (1 + e) / (1 - e) * rng.uniform(1.2, 2)
    scene.span = scene.period * log_uniform(rng, 3, 100)


def moons(rng, scene):
    scene.add(1)
    mass = log_uniform(rng, 1e-6, 1e-3)
    scene.add_orbit(rng, mass, [0], 1, rng.uniform(0, 0.1), 5)
    moon, reach = mass * rng.choice([0, 1e-4, 1e-2]), (mass / 3) ** (1 / 3)
    scene.add_orbit(rng, moon, [1], reach * log_uniform(rng, 0.02, 0.15), rng.uniform(0, 0.4), 30)
    scene.span = scene.period * log_uniform(rng, 5, 100)


def triples(rng, scene):
    scene.add(1)
    e = rng.uniform(0, 0.7)
    scene.add_orbit(rng, rng.uniform(0.1, 1), [0], 1 - e, e, 0)
    third = rng.choice([0, 1e-3, rng.uniform(0.1, 2)])
    outer = scene.add_orbit(rng, third, [0, 1], log_uniform(rng, 3, 15), rng.uniform(0, 0.5), 180)
    scene.span = min(outer * rng.uniform(1, 4), 150 * scene.period)


def fly_bys(rng, scene):
    """The body is placed at its closest, and the reference then takes the scene back in time."""
    scene.add(1)
    mass = log_uniform(rng, 1e-6, 1e-3)
    scene.add_orbit(rng, mass, [0], 1, rng.uniform(0, 0.1), 0)
    closest = (mass / 3) ** (1 / 3) * log_uniform(rng, 0.01, 1)
    e = 1 + closest * rng.uniform(0.1, 0.35) ** 2 / mass
    scene.add_orbit(rng, rng.choice([0, 1e-12]), [1], closest, e, 180, anomaly=0)
    scene.centres[2] = [0]
    scene.span = rng.uniform(3, 8)


def crossers(rng, scene):
    scene.add(1)
    scene.add_orbit(rng, log_uniform(rng, 1e-4, 2e-3), [0], 1, 0, 0)
    for _ in range(rng.integers(1, 4)):
        periapsis, apoapsis = log_uniform(rng, 0.02, 0.9), log_uniform(rng, 1, 4)
        scene.add_orbit(rng, 0, [0], periapsis, (apoapsis - periapsis) / (apoapsis + periapsis), 10)
    scene.span = 2 * np.pi * log_uniform(rng, 2, 30)


def tracers(rng, scene):
    scene.fields = [(1, rng.uniform(0.3, 1), 0), (0.3, 0.5, rng.uniform(0.03, 0.2))]
    if rng.random() < 0.5:
        scene.fields.append((0.02, 0.01, 0))
    masses = [0] * rng.integers(1, 4) + [log_uniform(rng, 1e-6, 1e-3)] * rng.integers(0, 2)
    for mass in masses:
        x, v = Rotation.random(rng=rng).apply(np.eye(3))[:2]
        radius = rng.uniform(0.5, 2)
        scene.add(mass, [*(radius * x), *(log_uniform(rng, 0.03, 0.8) * v)])
    scene.period = 4.0
    scene.span = log_uniform(rng, 10, 100)


KINDS = (planets, moons, triples, fly_bys, crossers, tracers)


def draw(library, seed):
    rng, scene, kind = np.random.default_rng(seed), Scene(), KINDS[seed % len(KINDS)]
    kind(rng, scene)
    if kind is fly_bys:
        back = np.array([1, 1, 1, -1, -1, -1])
        scene.state = list(back * scene.advance(library, back * scene.state, rng.uniform(0.3, 2)))
    return scene, rng
