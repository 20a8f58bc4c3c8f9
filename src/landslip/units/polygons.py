"""Slope units, or a user's own polygons, as mapping units."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from landslip.core.errors import InputError, listing
from landslip.core.grid import Field, Grid, Window
from landslip.factors.stack import Stack
from landslip.io.cache import CachedLayer
from landslip.io.digests import fingerprint
from landslip.io.log import InputLog
from landslip.io.readers.inventory import Landslides
from landslip.io.readers.rasterizing import RasterizedPolygons
from landslip.terrain.slope_units.delineation import delineate
from landslip.units.attributes import Attributes, read_attributes
from landslip.units.cells import Cells
from landslip.units.settings import Units
from landslip.units.tabular import TabularUnits
from landslip.units.zonal import summarise


@dataclass(frozen=True)
class _Marked:
    """1 on the cells that a test accepts."""

    test: Callable[[Window], np.ndarray]

    def read(self, window: Window) -> np.ndarray:
        return self.test(window).astype(np.float32)


@dataclass(frozen=True)
class _Covered:
    """1 on the mapped cells that lie in a polygon, or that are listed."""

    stack: Stack
    labels: Field
    listed: np.ndarray  # sorted

    def read(self, window: Window) -> np.ndarray:
        cells = self.stack.grid.cell_numbers(window)
        near = self.listed[slice(*np.searchsorted(self.listed, [cells[0, 0], cells[-1, -1] + 1]))]
        covered = np.isfinite(self.labels.read(window)) | np.isin(cells, near)
        return (covered & self.stack.inside_boundary(window)).astype(np.float32)


@dataclass(frozen=True)
class PolygonBuilder:
    """Gives polygons their factors, from the rasters or their own columns, and their landslides."""

    settings: Units
    grid: Grid
    stack: Stack | None
    inside: Callable[[str, np.ndarray], np.ndarray]  # with no rasters: which points lie in a part of [area]
    log: InputLog

    def own_polygons(self, frame: gpd.GeoDataFrame) -> TabularUnits:
        shapes, table = frame.geometry.to_numpy(), pd.DataFrame(frame.drop(columns="geometry"))
        attributes = read_attributes(table, self.settings, "units", self.log, [], every_column=self.stack is None)
        area = shapely.area(shapely.transform(shapes, lambda xy: np.column_stack(self.grid.metres(*xy.T))))
        labels = RasterizedPolygons.of(shapes, self.grid, np.arange(len(shapes)))
        units = self._with_factors("polygons", shapes, labels, area, table, attributes)
        units.take_labels(attributes)
        return units

    def slope_units(self, made_from: Any) -> TabularUnits:
        """They cover the ground that is mapped."""
        assert self.stack
        drawn_by = self.settings.model_dump(include={"min_area", "max_variance", "threshold"})
        labels = CachedLayer.at(fingerprint("units", made_from, drawn_by), self.grid.whole)
        boundary = _Marked(self.stack.area) if self.stack.water else self.stack.boundary
        drawn = delineate(self.stack.base, self.grid, self.settings, boundary, labels)
        table = pd.DataFrame({"unit": np.arange(1, len(drawn.areas) + 1)})
        units = self._with_factors("slope units", drawn.shapes, labels, drawn.areas, table, None)
        units.details |= {"settings": drawn.settings, "quality": drawn.quality}
        return units

    def _with_factors(
        self,
        kind: str,
        shapes: np.ndarray,
        labels: Field,
        area: np.ndarray,
        table: pd.DataFrame,
        own: Attributes | None,
    ) -> TabularUnits:
        inner = shapely.point_on_surface(shapes)
        points, slope, details = shapely.get_coordinates(inner), None, {}
        X, columns = (own.X, own.columns) if own else (np.zeros((len(shapes), 0), np.float32), ())
        if self.stack:
            summaries = summarise(self.stack, labels, self.grid.cell_at(*points.T))
            if clash := {column.name for column in columns} & {column.name for column in summaries.columns}:
                raise InputError(f"units: {listing(clash)} is the name of both a column and a raster factor.")
            X, columns = np.hstack([X, summaries.X]), columns + summaries.columns
            mapped, surveyed = np.isfinite(summaries.surveyed), summaries.surveyed >= 0.5
            slope, details = summaries.slope if self.stack.dem else None, {"cell_size": self.grid.cell_size}
            area = area * summaries.land_share
        else:
            mapped = self.inside("boundary", inner)
            surveyed = mapped & self.inside("surveyed", inner)
        if not surveyed.any():
            raise InputError("No mapping unit lies inside the area that was surveyed.")
        if not mapped.all():
            self.log.note(f"units: {(~mapped).sum():,} lie outside the area, and get no score.")
        return TabularUnits(
            kind, X, columns, area, surveyed, mapped, table, slope=slope, points=points, shapes=shapes,
            labels=labels, grid=self.grid, dem=self.stack.dem if self.stack else None, details=details,
        )  # fmt: skip


def add_cells(units: TabularUnits, stack: Stack, landslides: Landslides | None, pool: int, seed: int) -> None:
    """Sample the cells under the polygons."""
    assert units.labels
    listed = units.centres
    if landslides is not None:
        listed = np.append(listed, stack.grid.cell_at(landslides.x, landslides.y))
    covered = replace(stack, boundary=_Covered(stack, units.labels, np.unique(listed)))
    units.cells = Cells(covered, landslides, pool, seed, InputLog(), zones=units.labels, centres=units.centres)


def add_landslides(units: TabularUnits, landslides: Landslides, log: InputLog) -> None:
    """A landslide belongs to the polygon that holds its inner point."""
    assert units.grid
    which, holder = shapely.STRtree(units.shapes).query(shapely.points(landslides.x, landslides.y), "intersects")
    unit = np.full(len(landslides), -1)
    unit[which] = holder
    usable = (unit >= 0) & units.surveyed[unit]
    if units.cells:
        usable &= units.cells.holds(units.grid.cell_at(landslides.x, landslides.y))
        units.cell_sample = units.cells.sample(usable)
    kept = landslides.keeping(usable, "outside the surveyed units", log)
    units.landslides, units.periods, units.landslide_shapes = unit[usable], kept.periods, kept.shapes
