"""Slope units after r.slopeunits (Alvioli et al. 2016).

Work on cells is done by tiles. Splitting and merging are done on tables of the whole area's half-basins.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import product

import numpy as np

from landslip._compute import progress
from landslip.core import limits
from landslip.core.errors import InputError
from landslip.core.grid import Field, Grid, Window
from landslip.io.cache import CachedLayer, require_cache_room
from landslip.io.scratch import Scratch, scratch_space
from landslip.io.sources import store
from landslip.terrain.flow.tiles import Tiling
from landslip.terrain.settings import SlopeUnitSizes
from landslip.terrain.slope_units.half_basins import half_basins
from landslip.terrain.slope_units.labels import without_strips
from landslip.terrain.slope_units.outlines import polygons_by_tile
from landslip.terrain.slope_units.parts import Mosaic, Pieces, RegionMap, pieces_of
from landslip.terrain.slope_units.regions import AREA, Regions, circular_variance, totals
from landslip.terrain.slope_units.splitting import Hierarchy, best_settings, split
from landslip.terrain.surface import gradient_of

MIN_AREAS = (50_000, 100_000, 150_000, 200_000)  # m²
VARIANCES = (0.05, 0.10, 0.15, 0.20, 0.25)
FEWEST_CELLS = 25  # on a coarse DEM the areas searched grow, so that a unit still has an aspect
FEWEST_PLACES = 2000  # on a small DEM they shrink, so that there are enough units to learn from
THRESHOLD_STEP = 0.9
FIRST_THRESHOLD = 100  # times the smallest minimum area
SCRATCH_BYTES_A_CELL = 24  # heights, directions, areas, two maps of pieces, and the pieces' tables


@dataclass(frozen=True)
class SlopeUnits:
    shapes: np.ndarray
    areas: np.ndarray  # m²
    variances: np.ndarray
    settings: dict[str, float]
    quality: dict[str, float]


def _shaved_pieces(units: RegionMap, dem: Field, grid: Grid, tile: Window) -> Pieces:
    return pieces_of(without_strips(units, tile), tile, grid, *gradient_of(dem, grid, tile))


def _without_strips(
    units: RegionMap, dem: Field, tiling: Tiling, least_area: float, scratch: Scratch
) -> tuple[Regions, RegionMap]:
    """Shaving may cut a unit in two, or leave it too small."""
    mosaic, labels = Mosaic(tiling.grid, scratch), []
    for pieces in tiling.map(partial(_shaved_pieces, units, dem, tiling.grid), "Shaving strips"):
        mosaic.add(pieces)
        labels.append(pieces.labels)
    regions = mosaic.regions(np.concatenate(labels)).without_slivers(least_area)
    return regions, mosaic.map_of(regions)


def _merged_half_basins(
    dem: Field, tiling: Tiling, sizes: SlopeUnitSizes, boundary: Field | None, scratch: Scratch
) -> tuple[RegionMap, dict[str, float], float]:
    """The units, the settings that gave them, and the least area of a unit."""
    cell, threshold = tiling.grid.cell_size**2, sizes.threshold
    smallest_searched = max(FEWEST_CELLS * cell, min(MIN_AREAS[0], tiling.grid.cells * cell / FEWEST_PLACES))
    searched = [round(smallest_searched * area / MIN_AREAS[0]) for area in MIN_AREAS]
    areas = [sizes.min_area] if sizes.min_area else searched
    # One ladder for all the sizes searched, so that the chosen settings give the same units when typed in.
    ends = [FIRST_THRESHOLD * searched[0], min(areas[0], searched[0]) / 2]
    ladder = THRESHOLD_STEP ** np.arange(*np.ceil(np.log(ends) / np.log(THRESHOLD_STEP)))
    links, mosaic, basin = half_basins(dem, tiling, float(threshold or ladder[-1]), boundary, scratch)
    if not mosaic.count:
        raise InputError("The DEM has no values in the area, so there are no slope units.")
    if threshold:
        regions = mosaic.regions(basin).without_slivers(threshold / 10)
        return mosaic.map_of(regions), {"threshold": threshold}, threshold / 10
    hierarchy = Hierarchy(links, totals(mosaic.sums(), basin, 2 * len(links.down)), ladder[:-1])
    # This graph is the largest table of all, so a large grid's is made anew rather than kept through the search.
    parts: Callable[[], Regions] = partial(mosaic.regions, basin)
    parts = cache(parts) if tiling.is_single else parts
    variances = [sizes.max_variance] if sizes.max_variance else VARIANCES
    min_area, max_variance = best_settings(hierarchy, parts, basin, list(product(areas, variances)))
    regions = split(parts(), basin, hierarchy.units(min_area, max_variance)).without_slivers(min_area / 2)
    return mosaic.map_of(regions), {"min_area": min_area, "max_variance": max_variance}, min_area / 2


@dataclass(frozen=True)
class _Numbers:
    units: RegionMap

    def read(self, window: Window) -> np.ndarray:
        numbers = self.units.read(window)
        return np.where(numbers < 0, np.float32(np.nan), numbers.astype(np.float32))


def delineate(
    dem: Field, grid: Grid, sizes: SlopeUnitSizes, boundary: Field | None = None, labels: CachedLayer | None = None
) -> SlopeUnits:
    """With a `threshold`, the result is plain half-basins. `labels` is given each cell's unit, from 0."""
    cell, tiling = grid.cell_size**2, Tiling.of(grid)
    if (smallest := sizes.threshold or sizes.min_area) and smallest < 4 * cell:
        raise InputError(
            f"An area of {smallest:g} m² is under four cells of {cell:,.0f} m². Areas are in square metres."
        )
    require_cache_room(SCRATCH_BYTES_A_CELL * grid.cells, "Drawing slope units")
    with progress.step("Drawing slope units"), scratch_space() as scratch:
        units, settings, least_area = _merged_half_basins(dem, tiling, sizes, boundary, scratch)
        regions, units = _without_strips(units, dem, tiling, least_area, scratch)
        areas = regions.sums[:, AREA]
        if labels:
            limits.refuse_past(limits.MAPPED_SLOPE_UNITS, len(areas), "The area", "slope units", "Raise min_area.")
            store(_Numbers(units), labels, "the slope units' cells")
        shapes = polygons_by_tile(units, tiling)
    quality = {
        "units": len(areas),
        "variance": regions.variance(),
        "likeness": regions.likeness(),
        "smallest_area": float(areas.min()),
        "median_area": float(np.median(areas)),
    }
    return SlopeUnits(shapes, areas, circular_variance(regions.sums), settings, quality)
