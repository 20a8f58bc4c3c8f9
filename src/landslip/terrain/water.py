"""Find the sea and lakes in a DEM. Water is exactly level, and lies below its shore. A plain is neither."""

from dataclasses import dataclass

import numpy as np
import shapely

from landslip._compute.parallel import SWAPPING_FILTERS, on_threads
from landslip.core.grid import Field, Grid, Window
from landslip.io.sources import BLOCK

LEAST_CELLS, LEAST_AREA = 100, 10_000  # m²
CORE = 5  # the side in cells of the smallest level square that may be water
MOST_LOWER_SHORE = 0.25  # an outlet, a dam or noise
SIDES = (np.s_[:-2, 1:-1], np.s_[2:, 1:-1], np.s_[1:-1, :-2], np.s_[1:-1, 2:])


@dataclass(frozen=True)
class _Patch:
    """Level cells within one block."""

    shape: shapely.Polygon  # in cells
    level: float
    shore: np.ndarray  # its length in cells: all, the part that is lower, and the part exactly one metre higher


def _patches(dem: Field, block: Window) -> list[_Patch]:
    outer = block.padded(CORE)
    z = np.round(dem.read(outer), 3)  # resampling leaves noise in the last digit
    core = (z[:-1, :-1] == z[1:, :-1]) & (z[:-1, :-1] == z[:-1, 1:]) & (z[:-1, :-1] == z[1:, 1:])
    for _ in range(CORE - 2):
        core = core[:-1, :-1] & core[1:, :-1] & core[:-1, 1:] & core[1:, 1:]
    if not core.any():
        return []
    from rasterio import Affine, features
    from scipy import ndimage

    core, inner, patches = np.pad(core, CORE // 2), block.within(outer), []
    around = z[CORE - 1 : 1 - CORE, CORE - 1 : 1 - CORE]
    to_cells = Affine.translation(block.col - 0.5, block.row - 0.5)  # whole numbers fall on the cells' centres
    for level in np.unique(z[core]):
        parts, count = ndimage.label(z == level)
        parts = np.where(np.isin(parts, parts[core]), parts, 0)[inner].astype(np.int32)
        rises = np.array([around[side][parts > 0] - level for side in SIDES])
        kinds = (np.abs(rises) > 0, rises < 0, rises == 1)
        shores = np.array([np.bincount(parts[parts > 0], kind.sum(axis=0), count + 1) for kind in kinds]).T
        with SWAPPING_FILTERS:
            outlines = list(features.shapes(parts, parts > 0, transform=to_cells))
        for outline, part in outlines:
            patches.append(_Patch(shapely.geometry.shape(outline), float(level), shores[int(part)].copy()))
            shores[int(part)] = 0  # the block's edge may cut a part in two
    return patches


def _is_water(level: float, cells: float, shore: np.ndarray, grid: Grid) -> bool:
    length, lower, one_step_up = shore
    if cells < max(LEAST_CELLS, LEAST_AREA / grid.cell_size**2) or not length:
        return False
    # Heights rounded to whole metres turn a plain into level steps, of which even the lowest is land.
    return lower <= MOST_LOWER_SHORE * length and (level == 0 or one_step_up < length / 2)


def level_water(dem: Field, grid: Grid) -> np.ndarray:
    """The outlines of the sea and lakes, in the grid's CRS."""
    blocks = on_threads(lambda block: _patches(dem, block), grid.whole.split(BLOCK, BLOCK))
    patches = [patch for block in blocks for patch in block]
    if not patches:
        return np.empty(0, object)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    shapes, levels = np.array([patch.shape for patch in patches]), np.array([patch.level for patch in patches])
    first, second = shapely.STRtree(shapes).query(shapes, "intersects")
    same = levels[first] == levels[second]
    count, body = connected_components(coo_array((same[same], (first[same], second[same])), (len(shapes),) * 2))
    cells, shores = np.bincount(body, shapely.area(shapes)), np.zeros((count, 3))
    np.add.at(shores, body, [patch.shore for patch in patches])
    wet = [_is_water(level, cells[own], shores[own], grid) for level, own in zip(levels, body)]
    return shapely.transform(shapes[wet], lambda at: np.column_stack(grid.centres(at[:, 1], at[:, 0])))
