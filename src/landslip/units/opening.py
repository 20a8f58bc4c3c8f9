"""From a study to its mapping units. This is the last place that asks which kind they are."""

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from landslip.columns import Column
from landslip.errors import InputError, listing
from landslip.factors.building import StackBuilder
from landslip.factors.stack import Stack
from landslip.grid import Grid
from landslip.inputs import placement, tables, values, vectors
from landslip.inputs.dem import grid_of_study
from landslip.inputs.filters import filtered
from landslip.inputs.inventory import Landslides, read_inventory
from landslip.inputs.log import InputLog
from landslip.inputs.rasters import Field
from landslip.parallel import Spread, spread
from landslip.sample import Sample
from landslip.storage.cache import CachedLayer
from landslip.storage.digests import fingerprint
from landslip.study import Study
from landslip.units.attributes import Attributes, missing_label, read_attributes
from landslip.units.base import Units
from landslip.units.cells import Cells
from landslip.units.listed import Listed
from landslip.units.vetting import vetted

DISPLAY_CELLS = 1400  # along the longer side, where no raster gives a grid


def _grid_around(frame: gpd.GeoDataFrame, key: str, log: InputLog) -> Grid:
    west, south, east, north = frame.total_bounds
    size = max(east - west, north - south, 1e-3) / (DISPLAY_CELLS - 20)
    shape = (int((north - south) / size) + 21, int((east - west) / size) + 21)
    grid = Grid(west - 10 * size, north + 10 * size, size, size, *shape, frame.crs)
    return grid_of_study(grid, key, log) if frame.crs or key != "table" else grid


class Inputs:
    """Opening reads headers and vectors, and logs every problem in them. `units` then does the slow work."""

    def __init__(self, study: Study, multiscale: bool = False, labelled: bool = True) -> None:
        self.study, self.log, self.labelled = study, InputLog(), labelled
        self._builder: StackBuilder | None = None
        self._polygons: gpd.GeoDataFrame | None = None
        self._table: pd.DataFrame | None = None
        self.landslides: Landslides | None = None
        self.grid: Grid | None = None
        log, units = self.log, study.units
        with log.collecting():
            if study.table:
                self._table = filtered(tables.read_table(study.table, "table", log), study.table, "table", log)
                if labelled and not study.table.label:
                    raise missing_label(self._table, "table")
            elif study.dem or study.factors:
                self._builder = StackBuilder(study, log, multiscale)
                self.grid = self._builder.stack.grid
                if units.kind == "slope" and not study.dem:
                    raise InputError("Slope units need a [dem].")
        with log.collecting():
            if units.path:
                self._open_polygons()
        with log.collecting():
            if labelled and study.inventory and self.grid:
                self.landslides = read_inventory(study.inventory, self.grid, log)
            elif labelled and not (study.inventory or study.table or units.label):
                raise (
                    InputError("The study needs an [inventory].")
                    if self._polygons is None
                    else missing_label(self._polygons, "units")
                )

    def _open_polygons(self) -> None:
        frame = vectors.require_polygons(vectors.read_features(self.study.units, "units", self.log), "units")
        if (empty := ~(shapely.area(frame.geometry.to_numpy()) > 0)).any():
            self.log.note(f"units: {empty.sum():,} dropped, with no area (rows {listing(frame.index[empty])}).")
        frame = frame[~empty]
        self.grid = self.grid or _grid_around(frame, "units", self.log)
        self._polygons = vectors.onto_grid(frame, self.grid, "units", self.log)
        shapes = self._polygons.geometry.to_numpy()
        inner, outer = shapely.STRtree(shapes).query(shapely.point_on_surface(shapes), "within")
        if (inner != outer).any():
            raise InputError(
                f"units: polygons overlap, so ground would count twice (rows "
                f"{listing(frame.index[np.unique(inner[inner != outer])])})."
            )

    @property
    def can_load(self) -> bool:
        if self.study.units.path:
            return self._polygons is not None
        return self._table is not None or (
            self._builder is not None and (bool(self.study.dem) or self.study.units.kind != "slope")
        )

    @property
    def has_labels(self) -> bool:
        return self.landslides is not None or bool((self.study.table or self.study.units).label)

    def leave_out(self, factor: str) -> None:
        assert self._builder
        self._builder.opened.pop(factor, None)

    def landslide_points(self, units: Units, sample: Sample) -> np.ndarray | None:
        """Where to draw the landslides."""
        if self.landslides is not None and units.kind != "cells":
            return np.column_stack([self.landslides.x, self.landslides.y])
        return units.locate(sample.unit[sample.landslides])

    def stack(self, known: Sequence[Column] | None = None) -> Stack:
        if self._builder is None:
            self.log.raise_problems()
            raise InputError("This needs rasters: add a [dem] or [factors] to the study.")
        return self._builder.build(known)

    def units(self, spread: Spread = spread, known: Sequence[Column] | None = None) -> Units:
        """`known` holds a saved model's columns."""
        if self._table is not None:
            return self._rows(self._table)
        if self._polygons is not None:
            return self._own_polygons(self._polygons, self.stack(known) if self._builder else None, spread)
        if self.study.units.kind == "slope":
            return self._slope_units(self.stack(known), spread)
        return Cells(self.stack(known), self.landslides, self.study.pool, self.study.seed, self.log, spread)

    def sample_of(self, units: Units) -> Sample:
        """The vetted sample. Its faults are logged, not raised."""
        sample = units.sample()
        units.coverage.review(units.columns, self.log, sample.X[sample.landslides])
        return vetted(sample, self.log)

    def load(self, spread: Spread = spread) -> tuple[Units, Sample]:
        self.log.raise_problems()
        units = self.units(spread)
        sample = self.sample_of(units)
        self.log.raise_problems()
        return units, sample

    def _rows(self, table: pd.DataFrame) -> Listed:
        section = self.study.table
        assert section
        place = tables.coordinate_columns(table.drop(columns=section.label or [], errors="ignore"), section, "table")
        area = tables.find_column(table, section.area, "table") if section.area else None
        found = read_attributes(table, section, "table", self.log, [*(place or ()), *filter(None, [area])], True)
        sizes = values.numbers(table[area], "table") if area else np.ones(len(table))
        if not (sizes > 0).all():
            raise InputError(
                f"table: '{area}' must be above 0, but has {values.quoted_rows(table[area][~(sizes > 0)])}."
            )
        every = np.ones(len(table), bool)
        rows = Listed("rows", found.X, found.columns, sizes, every, every, table, has_area=bool(area))
        rows.details["weighted"] = bool(area)
        if place:
            frame = vectors.points_of(table, place, "table")
            if frame.geometry.isna().any():
                raise InputError(f"table: rows {listing(table.index[frame.geometry.isna()])} have no coordinates.")
            frame = frame.set_crs(placement.parse_crs(section.crs, "table") or frame.crs, allow_override=True)
            rows.grid = _grid_around(frame, "table", self.log)
            rows.points = shapely.get_coordinates(frame.geometry)
        return _labelled(rows, found)

    def _own_polygons(self, frame: gpd.GeoDataFrame, stack: Stack | None, spread: Spread) -> Listed:
        grid = self.grid
        shapes = frame.geometry.to_numpy()
        table = pd.DataFrame(frame.drop(columns="geometry"))
        assert grid
        found = read_attributes(table, self.study.units, "units", self.log, [], every_column=stack is None)
        area = shapely.area(shapely.transform(shapes, lambda xy: np.column_stack(grid.metres(*xy.T))))
        labels = vectors.Burned.of(shapes, grid, np.arange(len(shapes)))
        return _labelled(self._zones("polygons", shapes, labels, area, table, stack, found, spread), found)

    def _slope_units(self, stack: Stack, spread: Spread) -> Listed:
        from landslip.slope_units.delineation import delineate

        assert stack.dem and self._builder
        settings = self.study.units.model_dump(include={"min_area", "max_variance", "threshold"})
        found = delineate(stack.dem, stack.grid, boundary=stack.boundary, **settings)
        key = fingerprint(
            "units",
            self._builder.dem_key(),
            found.settings,
            self.study.area.model_dump(),
            self.log.digests("area.boundary"),
        )
        labels = CachedLayer.at(key, stack.grid.whole)
        labels.write(np.where(row < 0, np.nan, row) for row in found.labels)
        table = pd.DataFrame({"unit": np.arange(1, len(found.areas) + 1)})
        units = self._zones("slope units", found.polygons(), labels, found.areas, table, stack, None, spread)
        units.details |= {"settings": found.settings, "quality": found.quality}
        return units

    def _zones(
        self, kind: str, shapes: np.ndarray, labels: Field, area: np.ndarray, table: pd.DataFrame,
        stack: Stack | None, own: Attributes | None, spread: Spread,
    ) -> Listed:  # fmt: skip
        from landslip.units.zonal import summarise

        assert self.grid
        inner = shapely.point_on_surface(shapes)
        points, details = shapely.get_coordinates(inner), {}
        X, columns = (own.X, own.columns) if own else (np.zeros((len(shapes), 0), np.float32), ())
        slope, mapped = None, np.ones(len(shapes), bool)
        if stack:
            found = summarise(stack, labels, self.grid.cell_at(*points.T), spread)
            if clash := {column.name for column in columns} & {column.name for column in found.columns}:
                raise InputError(f"units: {listing(clash)} is the name of both a column and a raster factor.")
            X = np.hstack([X, found.X])
            columns = columns + found.columns
            slope = found.slope if stack.dem else None
            mapped = np.isfinite(found.surveyed)
            surveyed = found.surveyed >= 0.5
            details = {"cell_size": self.grid.cell_size}
        else:
            mapped &= self._inside("boundary", inner)
            surveyed = mapped & self._inside("surveyed", inner)
        if not surveyed.any():
            raise InputError("No mapping unit lies inside the area that was surveyed.")
        if not mapped.all():
            self.log.note(f"units: {(~mapped).sum():,} lie outside the area, and get no score.")
        units = Listed(
            kind, X, columns, area, surveyed, mapped, table, slope=slope, points=points, shapes=shapes,
            labels=labels, grid=self.grid, dem=stack.dem if stack else None, details=details,
        )  # fmt: skip
        if (landslides := self.landslides) is not None:
            which, holder = shapely.STRtree(shapes).query(shapely.points(landslides.x, landslides.y), "intersects")
            unit = np.full(len(landslides), -1)
            unit[which] = holder
            usable = (unit >= 0) & surveyed[unit]
            units.landslides = unit[usable]
            units.periods = landslides.keeping(usable, "outside the surveyed units", self.log).periods
        return units

    def _inside(self, part: str, points: np.ndarray) -> np.ndarray:
        assert self.grid
        layer = getattr(self.study.area, part)
        if layer is None:
            return np.ones(len(points), bool)
        outline = vectors.read_outline(layer, self.grid, f"area.{part}", self.log)
        return np.isin(np.arange(len(points)), shapely.STRtree(outline).query(points, "intersects")[0])


def _labelled(units: Listed, found: Attributes) -> Listed:
    units.group = found.group
    units.slope = units.slope if found.slope is None else found.slope
    if found.counts is not None:
        units.surveyed = units.surveyed & np.isfinite(found.counts)
        units.details["surveyed"] = int(units.surveyed.sum())
        units.landslides = np.repeat(np.arange(len(found.counts)), np.nan_to_num(found.counts).astype(int))
        units.periods = None if found.periods is None else found.periods[units.landslides]
    return units
