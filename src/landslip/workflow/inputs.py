"""From settings to mapping units and their sample. This is the last place that asks which kind they are."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from landslip.core.columns import Column
from landslip.core.errors import InputError
from landslip.core.grid import Field, Grid
from landslip.core.sample import Sample
from landslip.factors.building import StackBuilder
from landslip.factors.stack import Stack
from landslip.io.layers import Layer
from landslip.io.log import InputLog
from landslip.io.readers import tables, vectors
from landslip.io.readers.filters import filtered
from landslip.io.readers.inventory import Landslides, read_inventory
from landslip.io.readers.rasterizing import RasterizedPolygons
from landslip.io.readers.unit_polygons import read_polygons
from landslip.terrain.water import level_water
from landslip.units.attributes import missing_label
from landslip.units.base import Units
from landslip.units.cells import Cells
from landslip.units.leakage import log_copied_inventory
from landslip.units.polygons import PolygonBuilder, add_cells, add_landslides
from landslip.units.rows import table_rows
from landslip.units.tabular import TabularUnits
from landslip.units.vetting import vetted, with_varying_factors
from landslip.workflow.settings import DatasetSettings

NO_LANDSLIDES = Landslides(np.empty(0, object), np.zeros(0), np.zeros(0), np.zeros(0, int), None)


class Needs(NamedTuple):
    """What the models to be fitted or applied need of the units."""

    multiscale: bool = False  # the optional multi-scale factors
    cell_multiscale: bool | None = None  # the same for the cells under polygons; None if no model takes those cells
    known: Sequence[Column] | None = None  # a saved model's columns; no landslides are then sampled


def _without_margin(settings: DatasetSettings) -> DatasetSettings:
    """A DEM that is fetched by name has a margin for the catchment, which is not to be mapped or trained on."""
    if (
        not (settings.dem and settings.dem.source and settings.inventory)
        or settings.area.boundary
        or settings.units.given
    ):
        return settings
    from landslip.factors.extents import outline_around

    outline = outline_around(vectors.read_features(settings.inventory, "inventory", InputLog()))
    area = settings.area.model_copy(update={"boundary": None if outline is None else Layer(data=outline)})
    return settings.model_copy(update={"area": area})


def _with_own_index(units: TabularUnits, layer: Layer) -> TabularUnits:
    """Results for a DataFrame line up with it."""
    if isinstance(layer.data, pd.DataFrame | pd.Series) and len(layer.data) == len(units.X):
        units.index = layer.data.index
    return units


class Inputs:
    """Opening reads headers and vectors, and logs every problem in them. `units` then does the slow work."""

    def __init__(self, settings: DatasetSettings, labelled: bool = True, log: InputLog | None = None) -> None:
        self.settings, self.log = settings, log or InputLog()
        with self.log.collecting():
            self.settings = settings = _without_margin(settings)
        self._builder: StackBuilder | None = None
        self._polygons: gpd.GeoDataFrame | None = None
        self._table: pd.DataFrame | None = None
        self._water: np.ndarray | None = None
        self.landslides: Landslides | None = None
        self.grid: Grid | None = None
        log, units = self.log, settings.units
        with log.collecting():
            if settings.table:
                self._table = filtered(tables.read_table(settings.table, "table", log), settings.table, "table", log)
                if labelled and not settings.table.label:
                    raise missing_label(self._table, "table")
            elif settings.dem or settings.factors:
                self._builder = StackBuilder(settings, log)
                self.grid = self._builder.stack.grid
                if units.kind == "slope" and not settings.dem:
                    raise InputError("Slope units need a [dem].")
        with log.collecting():
            if units.given:
                self._polygons, self.grid = read_polygons(units, self.grid, log)
        with log.collecting():
            if isinstance(settings.area.water, Layer) and self.grid:
                self._water = vectors.read_outline(settings.area.water, self.grid, "area.water", log)
        with log.collecting():
            if labelled and settings.inventory and self.grid:
                self.landslides = read_inventory(settings.inventory, self.grid, log)
            elif labelled and not (settings.inventory or settings.table or units.label):
                raise (
                    InputError("The study needs an [inventory].")
                    if self._polygons is None
                    else missing_label(self._polygons, "units")
                )
        if self._builder and self.landslides and self.grid:
            for name, factor in self._builder.opened.items():
                if factor.shapes is not None and not factor.column.trusted:
                    log_copied_inventory(name, factor.shapes, self.landslides.shapes, self.grid, log)

    @property
    def can_load(self) -> bool:
        if self.settings.units.given:
            return self._polygons is not None
        return self._table is not None or (
            self._builder is not None and (bool(self.settings.dem) or self.settings.units.kind != "slope")
        )

    @property
    def has_labels(self) -> bool:
        return self.landslides is not None or bool((self.settings.table or self.settings.units).label)

    @property
    def has_polygons(self) -> bool:
        return self.settings.units.given or self.settings.units.kind == "slope"

    @property
    def has_cells_under_polygons(self) -> bool:
        """Whether a model of cells can serve the polygons. Their own columns are factors that no cell has."""
        units = self.settings.units
        return self.has_polygons and bool(self.settings.dem) and not (units.label or units.columns)

    @property
    def landslide_xy(self) -> np.ndarray | None:
        """In metres."""
        if self.landslides is None or self.grid is None:
            return None
        return np.column_stack(self.grid.metres(self.landslides.x, self.landslides.y))

    def leave_out(self, factor: str) -> None:
        assert self._builder
        self._builder.opened.pop(factor, None)

    def stack(self, multiscale: bool = False, known: Sequence[Column] | None = None) -> Stack:
        if self._builder is None:
            self.log.raise_problems()
            raise InputError("This needs rasters: add a [dem] or [factors] to the study.")
        return self._builder.build(multiscale, known)

    def without_water(self, stack: Stack) -> Stack:
        if self._water is None and stack.dem and self.settings.area.water == "level":
            self._water = level_water(stack.dem, stack.grid)
            if len(self._water):
                area = shapely.area(self._water).sum() / stack.grid.cell_width / stack.grid.cell_height
                self.log.note(
                    f"{area * stack.grid.cell_size**2 / 1e6:,.3g} km² of the DEM is level and lies below its shore, "
                    'so it was taken as sea or lakes and is not mapped. If it is land, add water = "none" under [area].'
                )
        if self._water is None or not len(self._water):
            return stack
        water: Field = RasterizedPolygons.of(self._water, stack.grid)
        return replace(stack, water=water)

    def outline(self, part: str) -> np.ndarray | None:
        """The polygons given as the area's "boundary" or as "surveyed"."""
        layer = getattr(self.settings.area, part)
        if not isinstance(layer, Layer) or self.grid is None:
            return None
        return vectors.read_outline(layer, self.grid, f"area.{part}", self.log)

    def _inside(self, part: str, points: np.ndarray) -> np.ndarray:
        if (outline := self.outline(part)) is None:
            return np.ones(len(points), bool)
        return np.isin(np.arange(len(points)), shapely.STRtree(outline).query(points, "intersects")[0])

    def units(self, needs: Needs = Needs()) -> Units:  # noqa: B008
        settings, landslides = self.settings, self.landslides if self.has_labels else NO_LANDSLIDES
        landslides = landslides if needs.known is None else None
        if settings.table:
            rows = table_rows(self._table, settings.table, self.log)
            rows.landslides = np.zeros(0, int) if rows.landslides is None else rows.landslides
            return _with_own_index(rows, settings.table)
        # The cells' stack needs more of the flow than the polygons' does. Built first, its one routing serves both.
        widest = self.stack(True, needs.known) if needs.cell_multiscale else None
        stack = self.without_water(self.stack(needs.multiscale, needs.known)) if self._builder else None
        if stack and not self.has_polygons:
            return Cells(stack, landslides, settings.pool, settings.seed, self.log)
        assert self.grid
        builder = PolygonBuilder(settings.units, self.grid, stack, self._inside, self.log)
        if self._polygons is not None:
            units = _with_own_index(builder.own_polygons(self._polygons), settings.units)
        else:
            assert self._builder
            area = settings.area.model_dump(), self.log.digests("area.boundary"), self.log.digests("area.water")
            units = builder.slope_units((self._builder.dem_key(), area))
        if needs.cell_multiscale is not None:
            cells = self.without_water(widest or self.stack(False, needs.known))
            add_cells(units, cells, landslides, settings.pool, settings.seed)
        if landslides is not None:
            add_landslides(units, landslides, self.log)
        return units

    def sample_of(self, units: Units) -> Sample:
        """The vetted sample. Its faults are logged, not raised."""
        sample, xy = units.sample(), self.landslide_xy
        units.coverage.review(units.columns, self.log, sample.X[sample.landslides] if self.has_labels else None)
        vet = (
            partial(vetted, log=self.log, landslide_xy=xy)
            if self.has_labels
            else partial(with_varying_factors, log=self.log)
        )
        unknown = self.settings.area.surveyed is None and not self.settings.table  # a table's rows are its survey
        cells = None if sample.cells is None else replace(vet(sample.cells), survey_unknown=unknown)
        return replace(vet(sample), survey_unknown=unknown, cells=cells)

    def load(self, needs: Needs = Needs()) -> tuple[Units, Sample]:  # noqa: B008
        self.log.raise_problems()
        units = self.units(needs)
        sample = self.sample_of(units)
        self.log.raise_problems()
        return units, sample
