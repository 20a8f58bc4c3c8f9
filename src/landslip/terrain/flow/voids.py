"""Interpolate across enclosed voids, which would otherwise swallow the streams that reach them."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from landslip._compute.parallel import SWAPPING_FILTERS
from landslip.core.grid import Field, Grid, Window
from landslip.io.digests import array_digest, fingerprint
from landslip.io.scratch import DiskArray, Scratch
from landslip.terrain.flow.tiles import Tiling, cell_numbers, rim_of

_EIGHT_WAYS = np.ones((3, 3))


@dataclass(frozen=True)
class Ground:
    """The heights that flow is routed over."""

    tiling: Tiling
    heights: DiskArray
    bridged: DiskArray  # 1 where the height was interpolated
    key: str  # a fingerprint of the heights

    def void(self, window: Window) -> np.ndarray:
        """Where the DEM has no value, whether or not flow is routed across."""
        return np.isnan(self.heights.read(window)) | (self.bridged.read(window) == 1)


class _Patches(NamedTuple):
    """The parts of voids that one window holds."""

    boxes: np.ndarray  # top, left, bottom and right of each, on the grid
    rim_cells: np.ndarray  # the void cells on the window's rim
    rim_patches: np.ndarray


def _patches(z: np.ndarray, window: Window, grid: Grid) -> _Patches:
    from scipy import ndimage

    labels, _ = ndimage.label(np.isnan(z), _EIGHT_WAYS)
    boxes = np.array([(rows.start, cols.start, rows.stop, cols.stop) for rows, cols in ndimage.find_objects(labels)])
    rim = rim_of(window, window)
    rim = rim[labels.flat[rim] > 0]
    return _Patches(boxes + np.tile(window[:2], 2), cell_numbers(rim, window, grid), labels.flat[rim] - 1)


def _read_tile(dem: Field, grid: Grid, tile: Window) -> tuple[np.ndarray, str, _Patches | None]:
    window = with_shared_lines(tile, grid)
    z = np.asarray(dem.read(window), np.float32)
    return z[tile.within(window)], array_digest(z), _patches(z, window, grid) if np.isnan(z).any() else None


def with_shared_lines(tile: Window, grid: Grid) -> Window:
    """Add the first row and column of the next tiles, so that any two neighbouring cells share a window."""
    window = tile._replace(height=tile.height + 1, width=tile.width + 1).overlap(grid.whole)
    assert window
    return window


def _enclosed_voids(patches: list[_Patches], grid: Grid) -> list[Window]:
    """The box of each void that does not touch the grid's edge."""
    from scipy.sparse import coo_array, csgraph

    boxes = np.concatenate([part.boxes for part in patches])
    starts = np.cumsum([0, *(len(part.boxes) for part in patches)])
    cells = np.concatenate([part.rim_cells for part in patches])
    order = np.argsort(cells)
    owners = np.concatenate([part.rim_patches + start for part, start in zip(patches, starts)])[order]
    shared = np.flatnonzero(np.diff(cells[order]) == 0)
    links = coo_array((np.ones(len(shared)), (owners[shared], owners[shared + 1])), (len(boxes), len(boxes)))
    count, void = csgraph.connected_components(links, directed=False)
    first, last = np.full((count, 2), grid.cells), np.zeros((count, 2), np.int64)
    np.minimum.at(first, void, boxes[:, :2])
    np.maximum.at(last, void, boxes[:, 2:])
    enclosed = (first > 0).all(axis=1) & (last < grid.whole.shape).all(axis=1)
    return [Window(*box) for box in np.hstack([first, last - first])[enclosed].tolist()]


def bridge_voids(z: np.ndarray, boxes: list[Window] | None = None) -> None:
    """Bridge in place the voids that `z` encloses, or only those that have these boxes."""
    if not np.isnan(z).any():
        return
    import rasterio
    from rasterio.fill import fillnodata
    from scipy import ndimage

    labels, _ = ndimage.label(np.isnan(z), _EIGHT_WAYS)
    whole, wanted = Window(0, 0, *z.shape), set(boxes or ())
    with SWAPPING_FILTERS, rasterio.Env():  # or an Env is set up for each void
        for number, (rows, cols) in enumerate(ndimage.find_objects(labels), 1):
            box = Window(rows.start, cols.start, rows.stop - rows.start, cols.stop - cols.start).padded(1)
            if box in wanted if boxes else box.overlap(whole) == box:
                around, inside = z[box.within(whole)], labels[box.within(whole)] == number
                rim = ndimage.binary_dilation(inside, _EIGHT_WAYS) & ~inside
                around[inside] = fillnodata(np.where(rim, around, 0), rim, max_search_distance=sum(rim.shape))[inside]


def _bridge_group(heights: DiskArray, boxes: list[Window]) -> tuple[Window, np.ndarray, np.ndarray]:
    """A window around the boxes, the cells of it that were bridged, and their heights."""
    corners, sizes = np.hsplit(np.array(boxes), 2)
    first = corners.min(axis=0)
    window = Window(*first.tolist(), *((corners + sizes).max(axis=0) - first).tolist())
    void = np.isnan(z := heights.read(window))
    bridge_voids(z, [box._replace(row=box.row - window.row, col=box.col - window.col) for box in boxes])
    bridged = void & ~np.isnan(z)
    return window, bridged, z[bridged]


def read_ground(dem: Field, tiling: Tiling, scratch: Scratch) -> Ground:
    grid = tiling.grid
    heights, bridged = scratch.array(grid.whole, np.float32, np.nan), scratch.array(grid.whole, np.uint8, 0)
    digests, patches = [], []
    for (z, digest, in_tile), tile in zip(tiling.map(partial(_read_tile, dem, grid), "Reading the DEM"), tiling.tiles):
        heights.write(tile, z)
        digests.append(digest)
        patches += [in_tile] if in_tile else []
    by_tile = defaultdict(list)
    for box in _enclosed_voids(patches, grid) if patches else []:
        by_tile[box.row // tiling.side, box.col // tiling.side].append(box.padded(1))
    # A void is bridged from its own rim alone, so it does not matter which others have been written by then.
    for window, cells, values in tiling.map(partial(_bridge_group, heights), "Bridging voids", list(by_tile.values())):
        for array, value in ((heights, values), (bridged, 1)):
            around = array.read(window)
            around[cells] = value
            array.write(window, around)
    return Ground(tiling, heights, bridged, fingerprint(grid.identity, digests))
