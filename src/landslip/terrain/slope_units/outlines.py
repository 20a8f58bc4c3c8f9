"""Trace labelled cells as polygons. GDAL's polygoniser gives the same shapes, but is slow for many small ones."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import shapely

from landslip._compute.jit import kernel
from landslip.core.grid import Grid, Window
from landslip.terrain.flow.tiles import Tiling
from landslip.terrain.slope_units.parts import RegionMap

BATCH = 20_000  # polygons made at once, while their rings take memory too
# Headings are east, south, west and north. A walker keeps its label on the right.
_DOWN, _ACROSS = np.array([0, 1, 0, -1]), np.array([1, 0, -1, 0])
# From a corner, the cell ahead and to the right.
_RIGHT_ROW, _RIGHT_COL = np.array([0, 0, -1, -1]), np.array([0, -1, -1, 0])


@kernel
def _rings(pieces: np.ndarray, label_of: np.ndarray, tile: Window) -> tuple[np.ndarray, np.ndarray]:
    """The rings whose first top side is in the tile, wherever they lead. A cell's label is `label_of` its piece.

    Returns each ring's label, first cell and count of corners; and the corners' rows and columns.
    """

    def label_at(row: int, col: int) -> int:
        return label_of[pieces[row, col]] if 0 <= row < pieces.shape[0] and 0 <= col < pieces.shape[1] else -1

    walked = np.zeros((tile.height, tile.width), np.bool_)  # the top side of each cell
    rings, corners = [(0, 0, 0)], [(np.int32(0), np.int32(0))]  # Numba needs a first row
    for top in range(tile.row, tile.row + tile.height):
        for left in range(tile.col, tile.col + tile.width):
            if walked[top - tile.row, left - tile.col] or (top and pieces[top, left] == pieces[top - 1, left]):
                continue
            label = label_of[pieces[top, left]]
            if label < 0 or label == label_at(top - 1, left):
                continue
            row, col, heading, before = top, left, 0, len(corners)
            while True:
                if heading == 0:
                    if (row, col) < (top, left):
                        break
                    if row < tile.row + tile.height and tile.col <= col < tile.col + tile.width:
                        if walked[row - tile.row, col - tile.col]:
                            break
                        walked[row - tile.row, col - tile.col] = True
                row, col = row + _DOWN[heading], col + _ACROSS[heading]
                # Turning left first keeps a ring from touching itself where two cells meet at a corner.
                for turn in (3, 0, 1):
                    way = (heading + turn) & 3
                    if label_at(row + _RIGHT_ROW[way], col + _RIGHT_COL[way]) == label:
                        break
                if way != heading:
                    corners.append((np.int32(row), np.int32(col)))
                    heading = way
            if (row, col) == (top, left):
                rings.append((int(label), top * pieces.shape[1] + left, len(corners) - before))
            else:  # it begins in another tile
                del corners[before:]
    return np.array(rings)[1:], np.array(corners)[1:]


def _rings_in(regions: RegionMap, tile: Window) -> tuple[np.ndarray, np.ndarray]:
    """Of the whole grid's file, only the pages along the rings come into memory."""
    return _rings(np.asarray(regions.pieces.mapped()), regions.region_of_piece, tile)


def _polygons(by_tile: Iterable[tuple[np.ndarray, np.ndarray]], grid: Grid) -> np.ndarray:
    tables, corners = map(np.concatenate, zip(*by_tile))
    labels, firsts, counts = tables.T
    order = np.lexsort((firsts, labels))  # a shell comes before its holes
    starts, labels, counts = (np.cumsum(counts) - counts)[order], labels[order], counts[order]
    polygons = []
    for batch in np.split(np.arange(len(order)), np.searchsorted(labels, range(BATCH, labels[-1] + 1, BATCH))):
        ring, sizes = np.repeat(np.arange(len(batch)), counts[batch]), counts[batch]
        rows, cols = corners[np.arange(len(ring)) + (starts[batch] + sizes - sizes.cumsum())[ring]].T
        x, y = grid.west + cols * grid.cell_width, grid.north - rows * grid.cell_height
        polygons.append(shapely.polygons(shapely.linearrings(x, y, indices=ring), indices=labels[batch] % BATCH))
    return np.concatenate(polygons)


def polygons_of(labels: np.ndarray, grid: Grid) -> np.ndarray:
    """One polygon for each label from 0. Each label's cells must join by their sides; -1 is no label."""
    return _polygons([_rings(labels, np.append(np.arange(labels.max() + 1), -1), Window(0, 0, *labels.shape))], grid)


def polygons_by_tile(regions: RegionMap, tiling: Tiling) -> np.ndarray:
    return _polygons(tiling.map(partial(_rings_in, regions), "Tracing the units"), tiling.grid)
