"""The DEM: elevations in metres, and the grid that the whole study takes from it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from landslip.core.errors import InputError, listing
from landslip.core.grid import Field, Grid, Window, describe_crs
from landslip.io.layers import Dem, MatchedDem
from landslip.io.log import InputLog
from landslip.io.readers import measures, placement, rasters
from landslip.io.readers.aligning import aligned
from landslip.io.readers.matching_detail import with_detail
from landslip.io.readers.mosaics import mosaic, quick_to_read
from landslip.io.readers.nodata import nodata_line
from landslip.io.readers.rasters import RasterFile
from landslip.io.readers.stores import DecodedStore, GdalStore

METRES_PER = {"m": 1.0, "ft": 0.3048, "us-ft": 1200 / 3937}
UNIT_NAMES = {  # the commonest, and those that only GIS programs use; Pint knows the rest
    **dict.fromkeys(["m", "meter", "meters", "metre", "metres"], "m"),
    **dict.fromkeys(["ft", "foot", "feet"], "ft"),
    **dict.fromkeys(["us survey foot", "us survey feet", "ftus", "us-ft", "foot_us"], "us-ft"),
}
EARTHLY_METRES = (-11_100, 8_900)
MOST_DECODED_CELLS = 32_000_000  # 128 MB. A larger DEM is read from its files in every pass.


@dataclass(frozen=True)
class Elevation:
    """One file's heights in metres."""

    file: RasterFile
    metres_per_unit: float

    def read(self, window: Window) -> np.ndarray:
        values = self.file.read(window)
        if self.metres_per_unit != 1:
            values *= self.metres_per_unit
        for extreme in (np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)):
            if extreme < EARTHLY_METRES[0] or extreme > EARTHLY_METRES[1]:
                line = nodata_line(self.file.layer, self.file.stored_at(window, values == extreme))
                raise InputError(
                    f"dem holds an elevation of {extreme:g} m. If that marks missing data, add {line}; if heights "
                    'are in feet, add z_unit = "ft"; for other units, add z_unit = "m" and scale = the metres in one.',
                    "dem",
                )
        return values


class OnFirstRead:
    """A field that takes a pass over its files to prepare, which must wait until every quick check is done."""

    def __init__(self, prepare: Callable[[], Field]) -> None:
        self._prepare, self._lock = prepare, threading.Lock()
        self._field: Field | None = None

    def prepared(self) -> Field:
        with self._lock:
            if self._field is None:
                self._field = self._prepare()
            return self._field

    def read(self, window: Window) -> np.ndarray:
        return self.prepared().read(window)

    def __reduce__(self) -> tuple:
        return _itself, (self.prepared(),)


def _itself(field: Field) -> Field:
    return field


def _metres_per_unit(dem: Dem, file: RasterFile) -> float:
    unit = (file.unit or "").strip().lower()
    if known := dem.z_unit or UNIT_NAMES.get(unit):
        return METRES_PER[known]
    if unit and dem.scale is None and (metres := measures.amount_in(measures.quantity(unit), "m")):
        return metres
    crs = file.full_crs
    if crs is not None and len(crs.axis_info) == 3:
        return crs.axis_info[2].unit_conversion_factor
    if crs is not None and not crs.is_geographic and crs.axis_info and crs.axis_info[0].unit_conversion_factor != 1:
        raise InputError(
            f"dem: its CRS is in units of {crs.axis_info[0].unit_name}, and {file.name} does not say whether "
            'the heights are too. Add z_unit = "ft", "us-ft" or "m".',
            "dem",
        )
    return 1.0


def grid_of_study(grid: Grid, key: str, log: InputLog) -> Grid:
    """Check that a raster's grid can be measured in metres."""
    log.crs[key] = describe_crs(grid.crs)
    if grid.crs is None:
        if grid.cell_width < 0.05 and placement.looks_like_degrees(grid.bounds):
            raise InputError(f'{key} has no CRS, and its cells look like degrees. Add crs = "EPSG:4326".', key)
        log.note(f"{key} has no CRS, so all layers were taken as one local grid in metres.")
    try:
        grid.spacing(grid.whole)
    except InputError as error:
        raise InputError(f"{key}: {error}", key) from None
    if grid.cell_size < 0.01:
        raise InputError(
            f'{key}: its cells are {grid.cell_size:g} m wide. If they are degrees, set crs = "EPSG:4326".', key
        )
    return grid


def _decoded(file: RasterFile) -> RasterFile:
    if not isinstance(file.store, GdalStore):
        return file
    return replace(file, store=DecodedStore.of(file.store, file.band, file.grid.whole))


def _elevations(dem: Dem, files: list[RasterFile], units: list[float], own: Grid, grid: Grid, log: InputLog) -> Field:
    from landslip.io.readers.fills import find_fills

    if sum(file.grid.cells for file in files) <= MOST_DECODED_CELLS:
        files = list(map(_decoded, files))
    fills: tuple[float, ...] = ()
    if files[0].layer.nodata != "none":
        stored_units = [abs(unit * file.packing(file.band)[0]) or 1.0 for file, unit in zip(files, units)]
        fills = find_fills(files, stored_units, own.cell_size)
    if fills:
        log.note(
            f"dem: {listing(f'{fill:g}' for fill in fills)} marks missing data without being declared so, and was "
            'masked. If it is real ground, add nodata = "none".'
        )
    tiles = [Elevation(replace(file, fills=fills, surveyed=True), unit) for file, unit in zip(files, units)]
    heights = aligned(mosaic(files, fields=tiles)[0], own, grid)
    return with_detail(heights, grid, dem.detail) if isinstance(dem, MatchedDem) else heights


def open_dem(dem: Dem, log: InputLog) -> tuple[OnFirstRead, Grid, bool]:
    """Return the elevations, their grid, and whether they are quick to read."""
    files = [file.with_band(dem.band) for file in rasters.open_files(dem, "dem", log, dem.max_cells)]
    joined, own = mosaic(files)
    rasters.require_size(own.height, own.width, "The DEM's mosaic", dem.max_cells)
    grid = grid_of_study(own, "dem", log)
    if dem.cell_size:
        dx, dy = (spacing[grid.height // 2] for spacing in grid.spacing(grid.whole))
        grid = grid.coarsened(dem.cell_size / dx, dem.cell_size / dy)
        rasters.require_size(grid.height, grid.width, "The resampled DEM", dem.max_cells)
    if min(grid.height, grid.width) < 3:
        raise InputError(f"dem is {grid.height} by {grid.width} cells, too small to measure a slope on.", "dem")
    units = [_metres_per_unit(dem, file) for file in files]
    heights = OnFirstRead(partial(_elevations, dem, files, units, own, grid, log))
    return heights, grid, quick_to_read(aligned(joined, own, grid), files)
