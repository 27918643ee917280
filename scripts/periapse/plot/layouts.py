"""The figures that show a run in space."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from periapse import Error, Snapshot
from periapse.plot import health, sample, scene, style
from periapse.plot.camera import Camera
from periapse.plot.cast import Cast
from periapse.plot.density import Density
from periapse.plot.stage import Stage
from periapse.plot.style import Painter

OVERVIEW_SIZE = 12.0, 5.4
TRAIL_SNAPSHOTS = 300  # An overview is to be quick, and each one takes a while to open.


def single(stage: Stage, camera: Camera) -> tuple[Figure, Axes]:
    aspect = camera.aspect()
    height = min(5.0, 6 * aspect)
    figure = style.new_figure(stage.options.size or (height / aspect + 2.1, height + 0.8))
    return figure, figure.add_subplot()


def one_view(cast: Cast, shown: Sequence[Snapshot], trail: float = 0) -> Painter:
    stage = Stage(cast, shown, trail)
    camera = Camera(stage.view, stage.box(stage.view))

    def paint(snapshot: Snapshot) -> Figure:
        figure, axes = single(stage, camera)
        scene.draw(axes, camera, stage, snapshot)
        style.add_title(axes, cast.caption(snapshot))
        style.add_legend(axes, stage.legend)
        return figure

    return paint


def orbits(cast: Cast, shown: Sequence[Snapshot]) -> Painter:
    if not cast.bodies:
        raise Error(f"{cast.run.path}: there are only crowds; choose members with --body ID")
    return one_view(cast, shown, math.inf)


def four_views(cast: Cast, shown: Sequence[Snapshot]) -> Painter:
    stage = Stage(cast, shown)
    box = stage.box()
    flatness = box.size[2] / box.size[0]

    def paint(snapshot: Snapshot) -> Figure:
        figure = style.new_figure(cast.options.size or (10.0, 3.6 * (1 + flatness) + 1.6))
        panels = figure.subplot_mosaic(
            [["top", "perspective"], ["front", "side"]], height_ratios=[1, flatness]
        )
        for view, axes in panels.items():
            scene.draw(axes, Camera(view, box), stage, snapshot)
            style.add_title(axes, view)
        figure.suptitle(cast.caption(snapshot), parse_math=False)
        style.add_legend(panels["perspective"], stage.legend)
        return figure

    return paint


def density(cast: Cast, shown: Sequence[Snapshot]) -> Painter:
    stage = Stage(cast, shown)
    image = Density(stage)

    def paint(snapshot: Snapshot) -> Figure:
        figure, axes = single(stage, image.camera)
        image.draw(axes, snapshot)
        style.add_title(axes, cast.caption(snapshot))
        return figure

    return paint


def three_panels(title: str, size: Sequence[float]) -> tuple[Figure, Axes, Axes, Axes]:
    """A large one on the left, and two on the right."""
    figure = style.new_figure(size or OVERVIEW_SIZE, "constrained")
    figure.suptitle(title, parse_math=False, fontweight="bold")
    grid = figure.add_gridspec(2, 2, width_ratios=[1.2, 1], height_ratios=[1.2, 1])
    cells = grid[:, 0], grid[0, 1], grid[1, 1]
    main, upper, lower = (figure.add_subfigure(cell).add_subplot() for cell in cells)
    return figure, main, upper, lower


def overview(cast: Cast, shown: Sequence[Snapshot]) -> Painter:
    dense = len(cast.chosen(shown[-1])) > 2 * sample.MOST_DRAWN
    dense &= cast.options.view != "perspective"
    times = cast.snapshots.times[: TRAIL_SNAPSHOTS + 1]
    span = abs(times[-1] - times[0]) if len(times) > TRAIL_SNAPSHOTS else math.inf
    stage = Stage(cast, shown, 0 if dense else span)
    image = Density(stage) if dense else None

    def paint(snapshot: Snapshot) -> Figure:
        figure, main, upper, lower = three_panels(cast.run.path.name, cast.options.size)
        if image:
            image.draw(main, snapshot)
        else:
            scene.draw(main, Camera(stage.view, stage.box(stage.view)), stage, snapshot)
            style.add_legend(main, stage.legend)
        style.add_title(main, cast.caption(snapshot))
        health.draw_errors(upper, cast)
        health.draw_verdict(lower, cast)
        return figure

    return paint


def errors(cast: Cast) -> Figure:
    figure = style.new_figure(cast.options.size or (7.0, 3.6))
    health.draw_errors(figure.add_subplot(), cast)
    return figure
