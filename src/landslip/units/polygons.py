"""Slope units, or a user's own polygons, as mapping units."""

from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from landslip.errors import InputError, listing
from landslip.factors.stack import Stack
from landslip.grid import Field, Grid
from landslip.inputs import vectors
from landslip.inputs.burning import Burned
from landslip.inputs.inventory import Landslides
from landslip.inputs.log import InputLog
from landslip.parallel import Spread
from landslip.slope_units.delineation import delineate
from landslip.storage.cache import CachedLayer
from landslip.storage.digests import fingerprint
from landslip.study import Layer, Study
from landslip.units.attributes import Attributes, read_attributes
from landslip.units.listed import Listed, grid_around
from landslip.units.zonal import summarise


def read_polygons(layer: Layer, grid: Grid | None, log: InputLog) -> tuple[gpd.GeoDataFrame, Grid]:
    """The user's polygons on the study's grid or, with no rasters, on one made around them."""
    frame = vectors.require_polygons(vectors.read_features(layer, "units", log), "units")
    if (empty := ~(shapely.area(frame.geometry.to_numpy()) > 0)).any():
        log.note(f"units: {empty.sum():,} dropped, with no area (rows {listing(frame.index[empty])}).")
    grid = grid or grid_around(frame[~empty], "units", log)
    frame = vectors.onto_grid(frame[~empty], grid, "units", log)
    shapes = frame.geometry.to_numpy()
    inner, outer = shapely.STRtree(shapes).query(shapely.point_on_surface(shapes), "within")
    if len(twice := np.unique(inner[inner != outer])):
        log.problem(f"units: polygons overlap, so ground would count twice (rows {listing(frame.index[twice])}).")
    return frame, grid


@dataclass(frozen=True)
class PolygonBuilder:
    """Gives polygons their factors, from the rasters or their own columns, and their landslides."""

    study: Study
    grid: Grid
    stack: Stack | None
    landslides: Landslides | None
    log: InputLog
    spread: Spread

    def own_polygons(self, frame: gpd.GeoDataFrame) -> Listed:
        shapes, table = frame.geometry.to_numpy(), pd.DataFrame(frame.drop(columns="geometry"))
        found = read_attributes(table, self.study.units, "units", self.log, [], every_column=self.stack is None)
        area = shapely.area(shapely.transform(shapes, lambda xy: np.column_stack(self.grid.metres(*xy.T))))
        labels = Burned.of(shapes, self.grid, np.arange(len(shapes)))
        units = self._listed("polygons", shapes, labels, area, table, found)
        units.take_labels(found)
        return units

    def slope_units(self, dem_key: Any) -> Listed:
        assert self.stack and self.stack.dem
        settings = self.study.units.model_dump(include={"min_area", "max_variance", "threshold"})
        found = delineate(self.stack.dem, self.grid, boundary=self.stack.boundary, **settings)
        area_key = self.study.area.model_dump(), self.log.digests("area.boundary")
        labels = CachedLayer.at(fingerprint("units", dem_key, found.settings, area_key), self.grid.whole)
        labels.write(np.where(row < 0, np.nan, row) for row in found.labels)
        table = pd.DataFrame({"unit": np.arange(1, len(found.areas) + 1)})
        units = self._listed("slope units", found.polygons(), labels, found.areas, table, None)
        units.details |= {"settings": found.settings, "quality": found.quality}
        return units

    def _listed(
        self,
        kind: str,
        shapes: np.ndarray,
        labels: Field,
        area: np.ndarray,
        table: pd.DataFrame,
        own: Attributes | None,
    ) -> Listed:
        inner = shapely.point_on_surface(shapes)
        points, slope, details = shapely.get_coordinates(inner), None, {}
        X, columns = (own.X, own.columns) if own else (np.zeros((len(shapes), 0), np.float32), ())
        if self.stack:
            found = summarise(self.stack, labels, self.grid.cell_at(*points.T), self.spread)
            if clash := {column.name for column in columns} & {column.name for column in found.columns}:
                raise InputError(f"units: {listing(clash)} is the name of both a column and a raster factor.")
            X, columns = np.hstack([X, found.X]), columns + found.columns
            mapped, surveyed = np.isfinite(found.surveyed), found.surveyed >= 0.5
            slope, details = found.slope if self.stack.dem else None, {"cell_size": self.grid.cell_size}
        else:
            mapped = self._inside("boundary", inner)
            surveyed = mapped & self._inside("surveyed", inner)
        if not surveyed.any():
            raise InputError("No mapping unit lies inside the area that was surveyed.")
        if not mapped.all():
            self.log.note(f"units: {(~mapped).sum():,} lie outside the area, and get no score.")
        units = Listed(
            kind, X, columns, area, surveyed, mapped, table, slope=slope, points=points, shapes=shapes,
            labels=labels, grid=self.grid, dem=self.stack.dem if self.stack else None, details=details,
        )  # fmt: skip
        if self.landslides is not None:
            self._place(self.landslides, units)
        return units

    def _place(self, landslides: Landslides, units: Listed) -> None:
        which, holder = shapely.STRtree(units.shapes).query(shapely.points(landslides.x, landslides.y), "intersects")
        unit = np.full(len(landslides), -1)
        unit[which] = holder
        usable = (unit >= 0) & units.surveyed[unit]
        units.landslides = unit[usable]
        units.periods = landslides.keeping(usable, "outside the surveyed units", self.log).periods

    def _inside(self, part: str, points: np.ndarray) -> np.ndarray:
        layer = getattr(self.study.area, part)
        if layer is None:
            return np.ones(len(points), bool)
        outline = vectors.read_outline(layer, self.grid, f"area.{part}", self.log)
        return np.isin(np.arange(len(points)), shapely.STRtree(outline).query(points, "intersects")[0])
