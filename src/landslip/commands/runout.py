"""`landslip runout`: the ground that debris from chosen sources can reach."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from landslip.commands.common import Place, Result
from landslip.core.errors import InputError, listing
from landslip.core.grid import MOST_CELLS_AT_ONCE, Field, Grid
from landslip.core.parsing import parse_section
from landslip.core.touching import TouchedCells, touched_cells
from landslip.io.layers import Layer
from landslip.io.log import InputLog
from landslip.io.readers import rasters, vectors
from landslip.io.readers.rasterizing import simple_parts
from landslip.io.results_folder import publishing
from landslip.io.writers.geotiff import writing_raster
from landslip.io.writers.layers import keep_users_styles, write_style
from landslip.io.writers.styles import HAZARD, Ramp
from landslip.terrain.deriving import opened_dem
from landslip.terrain.runout.blocks import blocks_of, quick_to_reread
from landslip.terrain.runout.settings import Reach
from landslip.terrain.runout.sources import reach_of_sources
from landslip.terrain.surface import gradient_of

REACH_FILE, SUMMARY_FILE = "reach.tif", "runout.json"


@dataclass(frozen=True, repr=False)
class RunoutResult(Result):
    """What `runout` gives: a `Result` that also holds the map.

    Attributes
    ----------
    reach : xarray.DataArray
        1 on the sources, 0 where no debris gets, and between them the chance of a hit if every source fails.

    Examples
    --------
    >>> result = landslip.runout("dem.tif", "landslides.gpkg", angles=20)
    >>> float(result.reach.max()), result.metrics["reached_km2"] > result.metrics["sources_km2"]
    (1.0, True)
    """

    _field: Field = field(repr=False)
    _grid: Grid = field(repr=False)

    @cached_property
    def reach(self) -> Any:
        """The map as an xarray DataArray."""
        from landslip.io.arrays import to_data_array

        return to_data_array(self._field, self._grid, "reach")


def _marked_cells(layer: Layer, grid: Grid, log: InputLog) -> TouchedCells | None:
    """A raster of ones on the DEM's own grid, as one source. That spares tracing its patches."""
    if grid.cells > MOST_CELLS_AT_ONCE or layer.where or not rasters.is_raster_layer(layer, "sources"):
        return None
    file, *others = rasters.open_files(layer, "sources", log)
    if others or file.grid.identity != grid.identity:
        return None
    values = file.with_band(layer.band).read(grid.whole)
    rows, cols = np.nonzero(values > 0)
    all_ones = len(rows) and (values[rows, cols] == 1).all()
    return TouchedCells(np.zeros_like(rows), rows, cols, cols + 1) if all_ones else None


def _source_cells(layer: Layer, dem: Field, grid: Grid, flattest: float, log: InputLog) -> TouchedCells:
    if touched := _marked_cells(layer, grid, log):
        numbers = np.array([1])
    else:
        frame = vectors.onto_grid(vectors.read_features(layer, "sources", log), grid, "sources", log)
        touched, numbers = touched_cells(*simple_parts(frame.geometry.to_numpy()), grid), frame.index.to_numpy()
    on_ground, steep = np.zeros((2, len(numbers)), bool)
    for block in blocks_of(grid):
        source, rows, cols = touched.within(block).cells()
        if len(source):
            on_ground[source[np.isfinite(dem.read(block)[rows, cols])]] = True
            gradients = np.hypot(*gradient_of(dem, grid, block))[rows, cols]
            steep[source[gradients > np.tan(np.radians(flattest))]] = True
    if not on_ground.any():
        raise InputError("sources: none lies where the DEM has a height.", "sources")
    if not on_ground.all():
        log.note(
            f"sources: {(~on_ground).sum():,} were left out, as the DEM has no height there "
            f"(rows {listing(numbers[~on_ground])})."
        )
    if (flat := on_ground & ~steep).any():
        log.note(
            f"sources: {flat.sum():,} lie on ground flatter than {flattest:g}°, so little or no debris leaves them "
            f"(rows {listing(numbers[flat])}). Outline the whole slope that may fail, or set a lower angle."
        )
    return touched


def _areas(reach: Field, sources: Field, grid: Grid) -> dict[str, float]:
    areas = {"sources_km2": 0.0, "reached_km2": 0.0}
    for block in blocks_of(grid):
        reached, row_areas = reach.read(block) > 0, grid.row_areas[block.row : block.row + block.height] / 1e6
        areas["sources_km2"] += float((reached & (sources.read(block) > 0)).sum(axis=1) @ row_areas)
        areas["reached_km2"] += float(reached.sum(axis=1) @ row_areas)
    return areas


def runout(
    dem: Any, sources: Any, out: Place | None = None, *, kind: str = "debris-flow", angles: Any = None
) -> RunoutResult:
    """Map the ground that debris from chosen sources can reach.

    Debris runs downhill with some persistence and stops by an energy line: where the line back to its source,
    measured along its path, is as flat as its travel angle (Heim's Fahrböschung).

    Parameters
    ----------
    dem : path, DataArray, open raster or dict
        The DEM. A dictionary takes the keys of a study's [dem].
    sources : path, GeoDataFrame, raster or dict
        Points, lines or polygons, or a raster that is above 0 on the sources. Every cell that they touch fails.
    out : path, optional
        A folder for reach.tif and runout.json. Without it nothing is written.
    kind : {"debris-flow", "mudflow", "slide", "rockfall"}
        Chooses a published range of travel angles.
    angles : float or pair of floats, optional
        Your own travel angle in degrees, or the flattest and the steepest.

    Returns
    -------
    RunoutResult
        Its `reach` is a DataArray: 1 on the sources, 0 where no debris gets, and between them the chance of a hit
        if every source fails. Its `metrics` hold the angles and the area reached.

    Examples
    --------
    A slope 100 m high meets a flat. At 20°, debris from its top runs 100 / tan 20° = 275 m.

    >>> import geopandas as gpd, landslip, numpy as np, rioxarray, xarray as xr
    >>> x, y = np.arange(0, 500, 10.0), np.arange(400, 0, -10.0)
    >>> heights = np.tile(np.maximum(110 - x, 10), (len(y), 1))
    >>> dem = xr.DataArray(heights, coords={"y": y, "x": x}).rio.write_crs("EPSG:32631")
    >>> top = gpd.GeoDataFrame(geometry=gpd.points_from_xy([0], [200]), crs="EPSG:32631")
    >>> reach = landslip.runout(dem, top, angles=20).reach
    >>> float(reach.x[(reach > 0).any("y")].max())
    270.0
    """
    log = InputLog()
    travel_angles = parse_section(Reach, {"kind": kind, "angles": angles}, "runout").travel_angles
    source_layer = parse_section(Layer, sources, "sources")
    heights, grid, _ = opened_dem(dem, None, log)
    heights = quick_to_reread(heights, grid)
    cells = _source_cells(source_layer, heights, grid, travel_angles.flattest, log)

    def computed() -> tuple[Field, dict[str, Any]]:
        reach = reach_of_sources(heights, grid, cells, travel_angles)
        return reach, {"angles": travel_angles.summary(), **_areas(reach, cells, grid), "notes": log.notes}

    if out is None:
        reach, metrics = computed()
        return RunoutResult(None, metrics, log.notes, reach, grid)
    with publishing(out, "runout") as outputs:
        outputs.claim([REACH_FILE, SUMMARY_FILE], log.all_files)
        reach, metrics = computed()
        with writing_raster(outputs.path(REACH_FILE), grid, "reach of the sources") as raster:
            for block in blocks_of(grid):
                raster.write(block, reach.read(block))
        write_style(outputs.path(REACH_FILE), ramp=Ramp(HAZARD[1:], high=1, hides_zero=True))
        keep_users_styles(outputs)
        outputs.write_json(SUMMARY_FILE, metrics)
    return RunoutResult(outputs.folder, metrics, log.notes, reach, grid)
