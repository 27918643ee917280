"""Draws the pictures of the README and the manual from the examples: pictures.py FOLDER."""

import io
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import periapse
from matplotlib.figure import Figure
from periapse.plot import figure
from PIL import Image

CONFIGS = Path(__file__).resolve().parent.parent / "configs"
MOST_BYTES = 60_000
DPI = 100
SMALL = 4.2, 3.4


@dataclass(frozen=True)
class Picture:
    example: str
    kind: str
    options: dict[str, Any]
    changes: dict[str, Any] = field(default_factory=dict)


PICTURES = {
    "galaxies": Picture(
        "galaxy-collision",
        "density",
        {"size": SMALL, "width": 130},
        {"scene.first.count": 300_000, "scene.second.count": 300_000, "time.end": 420},
    ),
    "rocks": Picture("asteroid-field", "scene", {"size": SMALL, "width": 1800}),
    "chaos": Picture("megno-map", "map", {"size": SMALL}),
    "overview": Picture("asteroid-belt", "overview", {"size": (11, 4.8)}),
}


def draw(picture: Picture, scratch: Path) -> Figure:
    spec, output = CONFIGS / f"{picture.example}.yaml", scratch / picture.example
    if picture.kind == "map":
        sweep = periapse.sweep(spec, output, set=picture.changes, table_only=True, quiet=True)
        return figure(sweep, picture.kind, **picture.options)
    run = periapse.run(spec, output, set=picture.changes, quiet=True)
    return figure(run, picture.kind, **picture.options)


def small_png(drawn: Figure) -> bytes:
    """With a palette, a third of the size."""
    full, small = io.BytesIO(), io.BytesIO()
    drawn.savefig(full, format="png", dpi=DPI)
    image = Image.open(full).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    image.save(small, "PNG", optimize=True)
    return small.getvalue()


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="periapse-pictures-") as scratch:
        for name, picture in PICTURES.items():
            path, data = folder / f"{name}.png", small_png(draw(picture, Path(scratch)))
            if len(data) > MOST_BYTES:
                sys.exit(f"{path}: {len(data):,} bytes are over {MOST_BYTES:,}; draw it smaller")
            path.write_bytes(data)
            print(path)


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
