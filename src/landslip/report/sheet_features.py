"""What the sheet draws over the classes: contours, gaps, reference layers, landslides and names."""

from typing import NamedTuple

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.patheffects import Stroke
from rasterio import features

from landslip._compute.parallel import SWAPPING_FILTERS
from landslip.core.grid import Grid
from landslip.report.scene import Scene
from landslip.report.sheet_canvas import MM_A_POINT, Canvas, joined
from landslip.report.sheet_frame import on_paper
from landslip.report.sheet_inputs import Features
from landslip.report.sheet_layout import round_up
from landslip.report.symbols import SYMBOLS, named_places, points_and_lines
from landslip.report.thinning import step_for, thinned_grid
from landslip.study.sheet_words import Words
from landslip.units.base import INVENTORY_GAP

CONTOUR_SPACING = 2.0  # the least millimetres between contours on a typical slope
MOST_CONTOURS, MOST_NAMES, MOST_MARKS = 400, 400, 50_000
LEAST_UNIT_MM2 = 4  # outlines of units that are typically smaller would bury the classes


class Name(NamedTuple):
    text: str
    x: float
    y: float
    style: str
    rotation: float = 0


def draw_contours(
    canvas: Canvas, axes: Axes, scene: Scene, interval: float | None, words: Words
) -> tuple[float | None, list[Name]]:
    """Return the interval, which is None where there is no relief, and the heights to print on every fifth."""
    from contourpy import contour_generator

    layout = canvas.layout
    step = max(round(0.4 * layout.units_a_mm / scene.grid.cell_width), step_for(scene.grid, 4e6))
    grid, heights = thinned_grid(scene.grid, step), scene.heights(step)
    if min(heights.shape) < 2 or np.isnan(heights).all() or not (relief := np.nanmax(heights) - np.nanmin(heights)):
        return None, []
    rises = np.hypot(*np.gradient(heights)) * layout.units_a_mm / grid.cell_width  # in each millimetre of paper
    typical = np.quantile(rises[rises > 0], 0.6) if (rises > 0).any() else 0
    interval = interval or round_up(max(typical * CONTOUR_SPACING, relief / 100), (1, 2, 2.5, 5, 10))
    if relief / interval > MOST_CONTOURS:
        interval = round_up(relief / MOST_CONTOURS)
    x, y = grid.centres(np.arange(grid.height), np.arange(grid.width))
    contours = contour_generator(x, y, np.ma.masked_invalid(heights), line_type="Separate")
    thin: list[np.ndarray] = []
    thick: list[np.ndarray] = []
    names = []
    for number in range(int(np.ceil(np.nanmin(heights) / interval)), int(np.nanmax(heights) // interval) + 1):
        lines: list = [line for line in contours.lines(number * interval) if len(line) > 5]
        (thin if number % 5 else thick).extend(lines)
        for line in [line for line in sorted(lines, key=len)[-2:] if len(line) > 60 and not number % 5]:
            middle = len(line) // 2
            across, up = on_paper(layout, line[middle + 4]) - on_paper(layout, line[middle - 4])
            rotation = (np.degrees(np.arctan2(up, across)) + 90) % 180 - 90
            height = words.number(number * interval, ".6g")
            names.append(Name(height, line[middle, 0], line[middle, 1], "contours", rotation))
    symbol = SYMBOLS["contours"]
    canvas.lines(thin, symbol, axes, alpha=0.45)
    canvas.lines(thick, symbol._replace(width=2.2 * symbol.width), axes, alpha=0.55)
    return interval, names


def gap_outlines(scene: Scene) -> np.ndarray:
    if "survey" not in scene.layers:
        return np.empty(0, object)
    step = step_for(scene.grid, 2e6)
    grid, gaps = thinned_grid(scene.grid, step), scene.pixels("survey", step) == INVENTORY_GAP
    with SWAPPING_FILTERS:
        patches = list(features.shapes(gaps.view(np.uint8), gaps, transform=grid.transform_of(grid.whole)))
    return np.array([shapely.geometry.shape(patch) for patch, _ in patches], object)


def draw_gaps(canvas: Canvas, axes: Axes, gaps: np.ndarray) -> None:
    symbol, rings = SYMBOLS["inventory_gap"], points_and_lines(shapely.orient_polygons(gaps))[1]
    style = {"edgecolor": symbol.colour, "linewidth": symbol.width * canvas.zoom}
    axes.add_artist(PathPatch(joined(rings), fill=False, hatch=canvas.hatch, zorder=2, **style))


def units_are_legible(canvas: Canvas, outlines: np.ndarray) -> bool:
    return bool(np.nanmedian(shapely.area(outlines)) >= LEAST_UNIT_MM2 * canvas.layout.units_a_mm**2)


def mark_size(count: int) -> float:
    """In points. Many marks are smaller, so that they do not hide the ground."""
    return float(np.clip(50 / np.sqrt(max(count, 1)), 0.8, 3.2))


def draw_features(canvas: Canvas, axes: Axes, layer: Features) -> list[Name]:
    """Return the names to print."""
    symbol, is_landslide = SYMBOLS[layer.style], layer.style == "landslides"
    extent = shapely.box(*canvas.layout.extent)
    shapes = layer.shapes[shapely.intersects(layer.shapes, extent)]
    points, lines = points_and_lines(shapely.simplify(shapes, 0.03 * canvas.layout.units_a_mm))
    if is_landslide and len(lines) > 500:
        symbol = symbol._replace(width=0.22, cased=False)
    canvas.lines(lines, symbol, axes)
    canvas.points(points[:: len(points) // MOST_MARKS + 1], symbol, mark_size(len(points)), is_landslide, axes)
    return [Name(text, x, y, layer.style) for text, x, y in named_places(layer.shapes, layer.labels, extent)]


def draw_names(canvas: Canvas, names: list[Name]) -> None:
    """In turn, leaving out any that would cover an earlier one or cross the frame."""
    layout, frame, taken = canvas.layout, canvas.layout.frame, np.empty((0, 4))
    for name in names[: 20 * MOST_NAMES]:
        size = canvas.zoom * {"place": 6.5, "contours": 4}.get(name.style, 5.5)
        lift = 2.2 * canvas.zoom * (name.style == "place")
        middle = on_paper(layout, np.array([name.x, name.y])) + np.array([0, lift])
        half = np.array([canvas.width(name.text, size) / 2 + 0.5, 0.7 * size * MM_A_POINT])
        half = np.full(2, half.max()) if name.rotation else half
        low, high = middle - half, middle + half
        inside = (low > frame[:2]).all() and (high < np.add(frame[:2], frame[2:])).all()
        if inside and len(taken) < MOST_NAMES and not ((low < taken[:, 2:]) & (high > taken[:, :2])).all(axis=1).any():
            taken = np.vstack([taken, [*low, *high]])
            style: dict = {"size": size, "rotation": name.rotation, "ha": "center", "va": "center"}
            # The halo is drawn apart, so that the name stays text which a PDF reader can search.
            halo = Stroke(linewidth=0.28 * size, foreground="white")
            canvas.text(middle[0], middle[1], name.text, path_effects=[halo], **style)
            canvas.text(middle[0], middle[1], name.text, color=SYMBOLS[name.style].colour, **style)


def image_extent(grid: Grid) -> tuple[float, float, float, float]:
    west, south, east, north = grid.bounds
    return west, east, south, north
