"""Terrain factors and slope units straight from a DEM, with no study."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np

from landslip.core.array_field import ArrayField
from landslip.core.errors import InputError
from landslip.core.grid import Field, Grid
from landslip.core.parsing import parse_section
from landslip.io.arrays import to_data_array
from landslip.io.digests import array_digest
from landslip.io.layers import Dem, Layer
from landslip.io.log import InputLog
from landslip.io.readers import vectors
from landslip.io.readers.dem import open_dem
from landslip.io.readers.rasterizing import RasterizedPolygons
from landslip.io.sources import SourceLayer, cached
from landslip.terrain import selection
from landslip.terrain.settings import SlopeUnitSizes, Terrain

if TYPE_CHECKING:
    import xarray as xr

DemLike = Any  # a path, a DataArray, an open raster, a plain array, or a dictionary like the study's [dem]


def opened_dem(dem: DemLike, cell_size: float | None, log: InputLog) -> tuple[Field, Grid, Any]:
    """The heights, their grid, and a function that gives their key in the cache."""
    if isinstance(dem, np.ndarray):
        if dem.ndim != 2 or not cell_size or cell_size <= 0:
            raise InputError(
                f"A plain array needs two axes and a cell_size in metres, not {dem.shape} and {cell_size!r}."
            )
        heights = np.ma.filled(dem.astype(np.float32), np.nan)
        grid = Grid(0, len(dem) * cell_size, cell_size, cell_size, dem.shape[0], dem.shape[1], None)
        return ArrayField(heights), grid, lambda: array_digest(heights)
    layer = parse_section(Dem, dem, "dem")
    layer = layer.model_copy(update={"cell_size": cell_size}) if cell_size else layer
    opened, grid, quick = open_dem(layer, log)

    def key() -> Any:
        return layer.model_dump(), log.digests("dem")

    field = opened.prepared()
    return field if quick else cached(field, grid, "the DEM", key(), whole_rows=True, plain=True), grid, key


def derive(dem: DemLike, factors: str | Sequence[str] = "standard", *, cell_size: float | None = None) -> "xr.Dataset":
    """Derive terrain factors from a DEM, in true metres whatever its CRS.

    Parameters
    ----------
    dem : path, DataArray, open raster, array or dict
        The elevations. A dictionary takes the keys of a study's ``[dem]``. In a plain array, row 0 is the north.
    factors : str or list of str
        "standard", "multiscale", or names such as "slope", "slope_s8" and "tpi_9".
    cell_size : float, optional
        In metres. A plain array needs it; any other DEM is resampled to it.

    Returns
    -------
    xarray.Dataset
        With the DEM's CRS. Over 16 million cells, it is computed only where it is read.

    Examples
    --------
    >>> list(landslip.terrain.derive(dem, ["slope", "tpi_9"]).data_vars)
    ['slope', 'tpi_9']
    """
    import xarray as xr

    columns = selection.chosen_columns(parse_section(Terrain, {"factors": factors}, "derive"))
    heights, grid, key = opened_dem(dem, cell_size, log := InputLog())
    layers = {
        column.name: to_data_array(
            SourceLayer(source, place), grid, column.name, units=column.unit, notes=" ".join(log.notes)
        )
        for source in selection.terrain_sources(columns, heights, grid, key, None)
        for place, column in enumerate(source.columns)
    }
    return xr.Dataset(layers)


def delineate_slope_units(
    dem: DemLike,
    *,
    min_area: float | None = None,
    max_variance: float | None = None,
    threshold: float | None = None,
    boundary: Any = None,
    cell_size: float | None = None,
) -> gpd.GeoDataFrame:
    """Divide the ground into hillsides between drainage lines and divides, after Alvioli et al. 2016.

    Parameters
    ----------
    dem, cell_size
        As for `derive`.
    min_area : float, optional
        In m². No split leaves units that average less. By default it is searched for.
    max_variance : float, optional
        Units whose circular variance of aspect is higher are split. By default it is searched for.
    threshold : float, optional
        In m². Gives plain half-basins at this contributing area instead.
    boundary : path or GeoDataFrame, optional
        Polygons that outline the area.

    Returns
    -------
    geopandas.GeoDataFrame
        Each unit's number, area and variance of aspect. Its `attrs` hold the `settings`, `quality` and `notes`.

    Examples
    --------
    >>> units = landslip.terrain.delineate_slope_units(dem, min_area=20_000)
    >>> int(units["area_m2"].sum())
    3960000
    """
    from landslip.terrain.slope_units.delineation import delineate

    sizes = parse_section(
        SlopeUnitSizes, {"min_area": min_area, "max_variance": max_variance, "threshold": threshold}, "units"
    )
    heights, grid, _ = opened_dem(dem, cell_size, log := InputLog())
    if boundary is not None:
        boundary = RasterizedPolygons.of(
            vectors.read_outline(parse_section(Layer, boundary, "boundary"), grid, "boundary", log), grid
        )
    units = delineate(heights, grid, sizes, boundary)
    table = {"unit": np.arange(len(units.areas)) + 1, "area_m2": units.areas, "aspect_variance": units.variances}
    frame = gpd.GeoDataFrame(table, geometry=units.shapes, crs=grid.crs)
    frame.attrs = {
        "settings": units.settings,
        "quality": units.quality,
        "notes": log.notes,
        "files": list(map(str, log.all_files)),
    }
    return frame
