"""Find the values that a DEM uses for missing data without declaring them.

A fill can be any number, so it is known by its edge. The ground runs down to a sea or a lake, but it meets a fill in
a wall that the ground behind gives no hint of.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from landslip._compute.jit import inlined, kernel
from landslip._compute.parallel import on_threads
from landslip.core.grid import Window
from landslip.io.readers.extremes import Extremes, survey_blocks, value_counts
from landslip.io.readers.nodata import is_usual_marker
from landslip.io.readers.rasters import RasterFile

# The least step between two cells: in metres, in cell widths, and as a multiple of the next two steps.
WALL = (5.0, 0.4, 6.0)
SHEER_WALL = (50.0, 3.0, 10.0)
MOST_OF_EDGE = 0.6
PART_OF_EDGE = 0.1  # 0 may be the sea on one side of a DEM and a fill on the others
COARSE_CELL = 20.0  # metres: on such a grid no real coast has a long sheer wall, whatever share of it that is
LONG_EDGE = 30  # sides of cells
MARKER_GAP = 50.0  # metres from any other height
MOST_CANDIDATES = 12  # in one block
MOST_FILLS = 5


class Edge(NamedTuple):
    """The sides that cells of one value share with other cells."""

    sides: int
    walls: int
    sheer_walls: int


@inlined
def _next_steps(z: np.ndarray, row: int, col: int, down: int, along: int) -> float:
    """The larger of the next two steps, on the far side of this cell's neighbour."""
    largest = 0.0
    for away in (2, 3):
        r, c = row + away * down, col + away * along
        if not (0 <= r < z.shape[0] and 0 <= c < z.shape[1]) or z[r, c] == z[row, col] or np.isnan(z[r, c]):
            break
        largest = max(largest, abs(z[r, c] - z[r - down, c - along]))
    return largest


@kernel
def _mark_sudden_steps(flat: np.ndarray, stride: int, wall: float, sudden: np.ndarray) -> None:
    """A quick sieve, free of branches, for the cells whose step to the cell `stride` further on may be a wall."""
    before, here, there, after, inner = flat, flat[stride:], flat[2 * stride :], flat[3 * stride :], sudden[stride:]
    for cell in range(len(after)):
        step = abs(there[cell] - here[cell])
        gentle = step / np.float32(WALL[2])
        continues = (abs(here[cell] - before[cell]) >= gentle) & (abs(after[cell] - there[cell]) >= gentle)
        inner[cell] = (step > wall) & (~continues | (before[cell] == there[cell]) | (here[cell] == after[cell]))


@kernel
def _measure_steps(z: np.ndarray, cells: np.ndarray, down: int, along: int, measures: np.ndarray) -> None:
    """For both sides of each cell's step: the value on that side, the step, and the steps on the far side."""
    for place in range(len(cells)):
        row, col = cells[place] // z.shape[1], cells[place] % z.shape[1]
        for side in range(2 if row + down < z.shape[0] and col + along < z.shape[1] else 0):
            r, c, sign = row + side * down, col + side * along, 1 - 2 * side
            measures[place, side, 0], measures[place, side, 1] = z[r, c], abs(z[row, col] - z[row + down, col + along])
            measures[place, side, 2] = _next_steps(z, r, c, sign * down, sign * along)


def _walls(z: np.ndarray, wall: float, sheer: float) -> tuple[np.ndarray, np.ndarray]:
    """The value at the foot or the top of each wall, and of each sheer one."""
    parts = []
    for down, along in ((0, 1), (1, 0)):
        _mark_sudden_steps(z.ravel(), down * z.shape[1] + along, wall, sudden := np.ones(z.size, bool))
        cells = np.flatnonzero(sudden)
        _measure_steps(z, cells, down, along, measures := np.zeros((len(cells), 2, 3)))
        parts.append(measures.reshape(-1, 3))
    value, step, behind = np.concatenate(parts).T
    is_wall = (step > wall) & (step > WALL[2] * behind)
    return value[is_wall], value[is_wall & (step > sheer) & (step > SHEER_WALL[2] * behind)]


@kernel
def _sides(z: np.ndarray, value: np.float32) -> int:
    """Between a cell of this value and a cell of another."""
    count = 0
    for row in range(len(z)):
        here, present = z[row], False
        for col in range(len(here)):
            present |= here[col] == value
        if present:
            above, below = z[max(row - 1, 0)], z[min(row + 1, len(z) - 1)]
            for own, beside in ((here, above), (here, below), (here[1:], here[:-1]), (here[:-1], here[1:])):
                for col in range(len(own)):
                    count += (own[col] == value) & (abs(beside[col] - value) > 0)
    return count


def _survey(file: RasterFile, metres: float, cell_size: float, block: Window) -> tuple[Counter, dict[float, Edge]]:
    """`metres` is the height of one stored unit."""
    overlapping = block._replace(height=block.height + 4, width=block.width + 4).overlap(file.grid.whole)
    assert overlapping
    z = file.read_stored(overlapping, [file.band])[0]
    counts = value_counts(z)
    wall, sheer = (max(least, cells * cell_size) / metres for least, cells, _ in (WALL, SHEER_WALL))
    at_walls, at_sheer_walls = _walls(z, wall, sheer)
    ends = [min(counts, default=0), max(counts, default=0)]
    doubtful = (at_walls <= 0) | np.isin(at_walls, ends) | np.isin(at_walls, at_sheer_walls)
    return counts, {
        value: Edge(_sides(z, np.float32(value)), walls, int((at_sheer_walls == value).sum()))
        for value, walls in Counter(at_walls[doubtful].tolist()).most_common(MOST_CANDIDATES)
    }


def _is_fill(value: float, edge: Edge, extremes: Extremes, cell_size: float) -> bool:
    if edge.walls < LONG_EDGE and not (value.is_integer() or (value < 0 and edge.sheer_walls)):
        return False  # a spike or a pit, such as a mast or a well
    if value <= 0 or (value.is_integer() and value in extremes.gaps):
        partly_sheer = edge.sheer_walls >= max(LONG_EDGE, PART_OF_EDGE * edge.sides if cell_size < COARSE_CELL else 0)
        return partly_sheer or edge.walls >= MOST_OF_EDGE * edge.sides
    return edge.sheer_walls >= MOST_OF_EDGE * edge.sides


def _plainest_fill(files: Sequence[RasterFile], metres: Sequence[float], cell_size: float) -> float | None:
    surveys = [
        survey
        for file, unit in zip(files, metres)
        for survey in on_threads(partial(_survey, file, unit, cell_size), survey_blocks(file, file.grid.whole))
    ]
    extremes = Extremes.of(counts for counts, _ in surveys)
    for value, gap in extremes.gaps.items():
        if is_usual_marker(value) and gap * metres[0] > MARKER_GAP:
            return value
    edges: dict[float, Edge] = {}
    for _, in_block in surveys:
        for value, edge in in_block.items():
            edges[value] = Edge(*np.add(edges.get(value, (0, 0, 0)), edge))
    if len(extremes.values) <= 2:  # either level could be the ground
        return None
    fills = [value for value, edge in edges.items() if _is_fill(value, edge, extremes, cell_size)]
    return max(fills, key=lambda value: edges[value].walls, default=None)


def find_fills(files: Sequence[RasterFile], metres: Sequence[float], cell_size: float) -> tuple[float, ...]:
    """The stored values that are fills. They are taken one at a time, since a wall has two sides."""
    fills: tuple[float, ...] = ()
    for _ in range(MOST_FILLS):
        fill = _plainest_fill([replace(file, fills=fills, surveyed=True) for file in files], metres, cell_size)
        if fill is None:
            break
        fills += (fill,)
    return fills
