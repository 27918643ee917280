"""Runs that more than one suite measures, or that a peer must repeat."""

from dataclasses import dataclass

from bench.suite import Settings


@dataclass(frozen=True)
class Workload:
    name: str
    scene: list[dict[str, object]]
    step: float
    steps: int
    softening: float

    def spec(self, precision: str = "double") -> dict[str, object]:
        return {
            "scene": self.scene,
            "integrator": "leapfrog",
            "force": {"method": "direct", "softening": self.softening, "precision": precision},
            "time": {"step": self.step, "end": self.step * self.steps},
        }


def sphere(role: str, count: int) -> dict[str, object]:
    return {"name": role, "type": "plummer", "role": role, "count": count}


def direct_sum(settings: Settings) -> Workload:
    count = settings.scaled(16_384)
    return Workload(f"Direct sum, {count:,} heavy", [sphere("heavy", count)], 2**-8, 20, 0.05)


def light_particles(settings: Settings) -> Workload:
    count = settings.scaled(1_000_000)
    scene = [sphere("heavy", 32), sphere("light", count)]
    return Workload(f"Leapfrog, 32 heavy, {count:,} light", scene, 2**-8, 60, 0.05)


def cusp(count: int) -> dict[str, object]:
    return {
        "scene": [{"type": "hernquist", "count": count}],
        "integrator": {"method": "leapfrog", "levels": 6, "accuracy": 0.1},
        "force": {"method": "fmm", "softening": 0.001},
        "time": {"step": 0.25, "end": 1},
        "checks": {name: {"report_only": True} for name in ("energy", "accuracy")},
    }


def live_galaxy(count: int, steps: int) -> dict[str, object]:
    """The galaxy of the example live-disk, with the softening and the step that it advises."""
    disk, bulge = count * 4 // 10, count // 10
    halo = count - disk - bulge
    galaxy = {
        "type": "live-galaxy",
        "disk": {"count": disk, "mass": "5e10 Msun", "scale": "3 kpc", "height": "0.5 kpc"},
        "bulge": {"count": bulge, "mass": "1e10 Msun", "scale": "0.7 kpc"},
        "halo": {"count": halo, "mass": "5e11 Msun", "scale": "20 kpc", "cutoff": "100 kpc"},
    }
    return {
        "units": "galactic",
        "scene": [galaxy],
        "force": {"method": "fmm", "softening": "0.05 kpc"},
        "time": {"step": "0.25 Myr", "end": f"{0.25 * steps} Myr"},
    }


def figure_eight(settings: Settings) -> Workload:
    steps = settings.scaled(10_000_000)
    return Workload(f"Figure-eight, {steps:,} steps", [{"type": "figure-eight"}], 2**-13, steps, 0)
