"""Find the connected parts of labelled ground, tile by tile, and join them into one graph of regions.

Ties among regions go to the first in the graph. So regions and borders are put in the order in which a scan of the
whole grid, row by row, would meet them.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from landslip._compute.jit import kernel
from landslip.core.grid import Grid, Window
from landslip.io.scratch import DiskArray, Scratch, mapped
from landslip.terrain.slope_units.labels import connected_parts
from landslip.terrain.slope_units.regions import (
    AREA,
    CELLS,
    EAST,
    INNER_SIDES,
    NORTH,
    SLOPING,
    Regions,
    contracted,
    groups_of,
)


class Pieces(NamedTuple):
    """The connected parts of one tile."""

    tile: Window
    cells: np.ndarray  # each cell's piece, or -1
    labels: np.ndarray
    firsts: np.ndarray  # the number of each piece's first cell
    sums: np.ndarray
    borders: np.ndarray
    sides: np.ndarray  # where each border is first met: twice a cell's number, plus 1 if above it and not on its left


@kernel
def _survey(parts: np.ndarray, east: np.ndarray, north: np.ndarray, row_areas: np.ndarray, width: int) -> tuple:
    """The parts' first cells, sums, borders and sides. Cells are numbered from the tile's corner, `width` a row."""
    total, most, count = parts.max() + 1, 2 * parts.size, 0
    sums, firsts, newest = np.zeros((total, 6)), np.empty(total, np.int64), np.full(total, -1, np.int32)
    borders, sides, older = np.empty((most, 3), np.int32), np.empty(most, np.int64), np.empty(most, np.int32)
    for row in range(parts.shape[0]):
        for col in range(parts.shape[1]):
            part, area, x, y = parts[row, col], row_areas[row], east[row, col], north[row, col]
            if part < 0:
                continue
            if not sums[part, CELLS]:
                firsts[part] = row * width + col
            length = max(np.sqrt(x * x + y * y), np.float32(1e-15))
            sums[part, AREA] += area
            sums[part, SLOPING] += area * (x != 0 or y != 0)
            sums[part, EAST] += area * (x / length)
            sums[part, NORTH] += area * (y / length)
            sums[part, CELLS] += 1
            left, above = parts[row, col - 1] if col else np.int32(-1), parts[row - 1, col] if row else np.int32(-1)
            for side, other in ((0, left), (1, above)):
                if other == part:
                    sums[part, INNER_SIDES] += 1
                elif other >= 0:
                    low, high = min(part, other), max(part, other)
                    border = newest[high]  # each part's borders with lower ones are a list, through `older`
                    while border >= 0 and borders[border, 0] != low:
                        border = older[border]
                    if border >= 0:
                        borders[border, 2] += 1
                        continue
                    borders[count, 0], borders[count, 1], borders[count, 2] = low, high, 1
                    sides[count], older[count], newest[high] = 2 * (row * width + col) + side, newest[high], count
                    count += 1
    return firsts, sums, borders[:count].copy(), sides[:count].copy()


def pieces_of(labels: np.ndarray, tile: Window, grid: Grid, east: np.ndarray, north: np.ndarray) -> Pieces:
    """`labels` and the gradient, `east` and `north`, cover the tile."""
    cells, corner = connected_parts(labels), tile.row * grid.width + tile.col
    east, north, row_areas = np.ascontiguousarray(east), np.ascontiguousarray(north), grid.row_areas[tile.row :]
    firsts, sums, borders, sides = _survey(cells, east, north, row_areas, grid.width)
    of_pieces = labels[np.divmod(firsts, grid.width)]
    return Pieces(tile, cells, of_pieces, firsts + corner, sums, borders, sides + 2 * corner)


@dataclass(frozen=True)
class RegionMap:
    """Each cell's region, or -1."""

    pieces: DiskArray
    path: Path

    @property
    def region_of_piece(self) -> np.ndarray:
        """It ends in -1, for no piece."""
        return mapped(self.path, np.int32)

    def read(self, window: Window) -> np.ndarray:
        return self.region_of_piece[self.pieces.read(window)]


class Mosaic:
    """Takes the pieces of every tile, in the tiles' order."""

    def __init__(self, grid: Grid, scratch: Scratch) -> None:
        self._grid, self._scratch, self.count = grid, scratch, 0
        self._cells = scratch.array(grid.whole, np.int32, -1)
        # Tables that grow in files leave no holes in memory.
        self._firsts, self._sums, self._borders = (scratch.new_path() for _ in range(3))
        self._row: list[tuple[np.ndarray, np.ndarray]] = []  # the borders and sides of this row of tiles

    def add(self, pieces: Pieces) -> None:
        tile, before = pieces.tile, np.int32(self.count)
        self._cells.write(tile, pieces.cells + before * (pieces.cells >= 0))
        for numbers in pieces.borders.T[:2]:
            numbers += before
        self._row.append((pieces.borders, pieces.sides))
        self._row += [self._seam(tile._replace(width=1), 0), self._seam(tile._replace(height=1), 1)]
        self.count += len(pieces.sums)
        _append(self._firsts, pieces.firsts)
        _append(self._sums, pieces.sums)
        if tile.col + tile.width == self._grid.width:
            borders, sides = map(np.concatenate, zip(*self._row))
            _append(self._borders, borders.take(np.argsort(sides, kind="stable"), axis=0))
            self._row = []

    def _seam(self, line: Window, above: int) -> tuple[np.ndarray, np.ndarray]:
        """The borders and sides between a line of cells and those on their left, or above them."""
        beyond = line._replace(row=line.row - above, col=line.col - (not above))
        own, other = self._cells.read(line), self._cells.read(beyond)
        both = (own >= 0) & (other >= 0)
        borders = np.column_stack([own[both], other[both], np.ones(both.sum(), np.int32)])
        return borders, 2 * self._grid.cell_numbers(line)[both] + above

    def sums(self) -> np.ndarray:
        return np.fromfile(self._sums).reshape(-1, 6)

    def _in_scan_order(self, group: np.ndarray) -> np.ndarray:
        firsts = np.full(group.max() + 1, self._grid.cells)
        np.minimum.at(firsts, group, np.fromfile(self._firsts, np.int64))
        place = np.empty(len(firsts), np.int32)
        place[np.argsort(firsts, kind="stable")] = np.arange(len(firsts), dtype=np.int32)
        return place[group]

    def regions(self, labels: np.ndarray) -> Regions:
        """Join the neighbouring pieces that share a label."""
        borders = np.fromfile(self._borders, np.int32).reshape(-1, 3)
        group = self._in_scan_order(groups_of(self.count, borders, labels))
        borders, inner = contracted(borders, group)
        return Regions.merged(self.sums(), borders, inner, (group,))

    def map_of(self, regions: Regions) -> RegionMap:
        """For regions that were merged from these pieces."""
        path = self._scratch.new_path()
        _append(path, np.append(regions.holding(), np.int32(-1)))
        return RegionMap(self._cells, path)


def _append(path: Path, values: np.ndarray) -> None:
    with path.open("ab") as file:
        file.write(np.ascontiguousarray(values).data)
