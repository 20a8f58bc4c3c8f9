"""Mapped landslide paths: their sources and deposits by the DEM, and the travel angles that they show."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from landslip.core.grid import Field, Grid
from landslip.core.touching import touched_cells
from landslip.io.readers.rasterizing import simple_parts
from landslip.terrain.runout.blocks import blocks_of
from landslip.terrain.runout.settings import Reach, TravelAngles

FEWEST_PATHS = 10
SHORTEST_PATH = 4  # cells. A DEM cannot measure the fall of anything shorter.
RANGE = (0.05, 0.95)  # the quantiles of the paths' angles that become the flattest and the steepest
FLATTEST = 5.0  # degrees. A flatter outline is a slow slide or an error of the DEM, and shows no runout.
LEVELS = 8  # a path's line joins the middles of at most this many bands of height


@dataclass(frozen=True)
class Path:
    """One landslide's outline on the grid. Cells are numbered along rows."""

    cells: np.ndarray  # that it touches and that have a height, lowest first
    angle: float  # degrees from its top to its toe, along its bends; NaN if it is too short to tell

    @property
    def source(self) -> np.ndarray:
        """The highest tenth."""
        return self.cells[-max(1, len(self.cells) // 10) :]

    @property
    def deposit(self) -> np.ndarray:
        """The lowest quarter."""
        return self.cells[: max(1, len(self.cells) // 4)]


def _travel_angle(xy: np.ndarray, z: np.ndarray, cell_size: float) -> float:
    """Of cells in order of height."""
    if len(z) < 2:
        return np.nan
    # The toe is the low cell farthest from the top: on a flat, the lowest cell may lie anywhere.
    distances = np.hypot(*(xy - xy[-1]).T)
    toe = np.argmax(np.where(z <= z[len(z) // 4], distances, 0))
    if distances[toe] < SHORTEST_PATH * cell_size or z[-1] <= z[toe]:
        return np.nan
    levels = np.linspace(z[toe], z[-1], min(LEVELS, int(distances[toe] / cell_size / SHORTEST_PATH)) + 1)
    bands = pairwise(np.searchsorted(z, levels[1:-1]))
    line = [xy[toe], *(xy[start:stop].mean(axis=0) for start, stop in bands if stop > start), xy[-1]]
    return float(np.degrees(np.arctan2(z[-1] - z[toe], np.hypot(*np.diff(line, axis=0).T).sum())))


def measure_paths(dem: Field, grid: Grid, shapes: np.ndarray) -> list[Path]:
    """One path for each shape in the grid's CRS. Each depends on its own shape alone, so folds can share them."""
    parts, shape_of_part = simple_parts(np.asarray(shapes))
    touched = touched_cells(parts, shape_of_part, grid)
    pieces = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32))]
    for block in blocks_of(grid):
        owner, rows, cols = touched.within(block).cells()
        if len(owner):
            once = np.unique((owner * block.height + rows) * block.width + cols)
            owner, place = np.divmod(once, block.height * block.width)
            pieces.append((owner, grid.cell_numbers(block).ravel()[place], dem.read(block).ravel()[place]))
    owner, cells, z = map(np.concatenate, zip(*pieces))
    order = np.lexsort((cells, z, owner))
    owner, cells, z = (values[order[np.isfinite(z[order])]] for values in (owner, cells, z))
    xy = np.column_stack(grid.metres(*grid.centres(*np.divmod(cells, grid.width))))
    outlined = shapely.length(shapes) > 0
    paths = []
    for index, (start, stop) in enumerate(pairwise(np.searchsorted(owner, np.arange(len(shapes) + 1)))):
        angle = _travel_angle(xy[start:stop], z[start:stop], grid.cell_size) if outlined[index] else np.nan
        paths.append(Path(cells[start:stop], angle))
    return paths


def calibrate(settings: Reach, paths: Sequence[Path]) -> TravelAngles:
    """The travel angles of the training `paths`, unless the user set their own or too few can be measured."""
    angles = np.array([path.angle for path in paths if path.angle >= FLATTEST])
    if settings.angles or len(angles) < FEWEST_PATHS:
        return settings.travel_angles
    flattest, steepest = np.quantile(angles, RANGE).round(1).tolist()
    return TravelAngles(flattest, steepest, settings.kind, len(angles))
