"""All of a study's layers on one grid, read a window at a time."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from landslip import limits
from landslip.columns import Column
from landslip.errors import InputError
from landslip.factors import declared, terrain
from landslip.factors.focal import FocalMean
from landslip.factors.sources import Single, Source, cached
from landslip.grid import Grid, Window
from landslip.inputs import rasters, vectors
from landslip.inputs.dem import grid_of_study, open_dem
from landslip.inputs.log import InputLog
from landslip.inputs.rasters import Field
from landslip.parallel import resources
from landslip.study import Layer, Study


@dataclass(frozen=True)
class Stack:
    grid: Grid
    base: Field  # has a value wherever there is ground to map
    dem: Field | None
    boundary: Field | None = None
    surveyed: Field | None = None
    sources: tuple[Source, ...] = ()

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(column for source in self.sources for column in source.columns)

    def tiles(self) -> list[Window]:
        return self.grid.whole.split(resources().tile, resources().tile)

    def inside_boundary(self, window: Window) -> np.ndarray:
        return self.boundary.read(window) == 1 if self.boundary else np.ones(window.shape, bool)

    def area(self, window: Window) -> np.ndarray:
        return self.inside_boundary(window) & np.isfinite(self.base.read(window))

    def surveyed_part(self, window: Window, area: np.ndarray) -> np.ndarray:
        return area & (self.surveyed.read(window) == 1) if self.surveyed else area

    def rows(self, window: Window, chosen: np.ndarray) -> np.ndarray:
        """A row for each chosen cell and a column for each factor, with each column contiguous."""
        places = np.flatnonzero(chosen)
        table = np.empty((len(self.columns), len(places)), np.float32)
        if len(places):
            layers = (layer for source in self.sources for layer in source.read(window))
            for values, layer, column in zip(table, layers, self.columns):
                values[:] = layer.ravel() if len(places) == chosen.size else layer.ravel()[places]
                if column.kind == "angle":
                    values[values == -1] = np.nan  # how GIS programs mark flat ground
        return table.T


@dataclass(frozen=True)
class _Layer:
    """One factor of a source, as a field."""

    source: Source

    def read(self, window: Window) -> np.ndarray:
        return np.ascontiguousarray(self.source.read(window)[0])


class StackBuilder:
    """Checks every input first, so that a mistake is reported before anything slow begins."""

    def __init__(self, study: Study, log: InputLog, with_optional: bool) -> None:
        self.study, self.log = study, log
        self._quick_dem = True
        self.stack = self._base()
        self._opened: dict[str, declared.Opened] = {}
        self._terrain: list[Column] = []
        with log.collecting():
            self._terrain = self._terrain_columns(with_optional)
        for name, factor in study.factors.items():
            with log.collecting():
                if factor.of is None:
                    self._opened[name] = declared.open_factor(name, factor, self.stack.grid, log)
                elif factor.of not in study.factors or study.factors[factor.of].of:
                    if self.stack.dem is None or factor.of in study.factors:
                        raise InputError(f"factors.{name}: 'of' must name a factor that is read from a file or the DEM.")
                    terrain.terrain_column(factor.of, f"factors.{name}.of")
        for part in ("boundary", "surveyed"):
            with log.collecting():
                self.stack = replace(self.stack, **{part: self._outline(getattr(study.area, part), f"area.{part}")})

    def _base(self) -> Stack:
        if self.study.dem:
            dem, grid, self._quick_dem = open_dem(self.study.dem, self.log)
            return Stack(grid, dem, dem)
        for name, factor in self.study.factors.items():
            key = f"factors.{name}"
            if declared.is_plain_raster(factor, key):
                files = [file.with_band(factor.band) for file in rasters.open_files(factor, key, self.log)]
                field, grid = rasters.mosaic(files, factor.categorical)
                rasters.require_size(grid.height, grid.width, key, limits.CELLS)
                return Stack(grid_of_study(grid, key, self.log), field, None)
        raise InputError("The study needs a [dem], or a factor raster to take the grid from.")

    def _terrain_columns(self, with_optional: bool) -> list[Column]:
        columns = terrain.chosen_columns(self.study.terrain, with_optional)
        if self.stack.dem is None:
            if columns and self.study.terrain.factors != ["auto"]:
                raise InputError("terrain.factors needs a [dem].")
            return []
        own = {name.lower() for name in self.study.factors}
        for column in columns:
            if column.name in own:
                self.log.note(f"The factor '{column.name}' is the study's own layer, not the one derived from the DEM.")
        return [column for column in columns if column.name not in own]

    def _outline(self, layer: Layer | None, key: str) -> Field | None:
        if layer is None:
            return None
        frame = vectors.onto_grid(vectors.read_features(layer, key, self.log), self.stack.grid, key, self.log)
        return vectors.Burned.of(vectors.require_polygons(frame, key).geometry, self.stack.grid)

    def dem_key(self) -> Any:
        assert self.study.dem
        return self.study.dem.model_dump(), self.log.digests("dem")

    def _factor_key(self, name: str) -> Any:
        if name not in self.study.factors:
            return name, self.study.terrain.stream_area, self.dem_key()
        return self.study.factors[name].model_dump(), self.log.digests(f"factors.{name}")

    def _terrain_sources(self, columns: list[Column]) -> list[Source]:
        if self.stack.dem is None:
            return []
        return terrain.terrain_sources(columns, self.stack.dem, self.stack.grid, self.dem_key, self.study.terrain.stream_area)

    def _computed(self, name: str) -> Single:
        opened, grid = self._opened[name], self.stack.grid
        if not opened.costly:
            return Single(opened.column, opened.field)
        layer = cached(opened.field, grid, name, self._factor_key(name), whole_rows=opened.whole_rows)
        return Single(opened.column, layer)

    def _with_focal_mean(self, name: str, plain: dict[str, Single]) -> Single:
        factor = self.study.factors[name]
        if factor.focal is None:
            return plain[name]
        of = factor.of or name
        source = plain[of] if of in plain else self._terrain_sources([terrain.terrain_column(of)])[0]
        if source.columns[0].kind != "number":
            raise InputError(f"factors.{name}: '{of}' holds classes or angles, which have no focal mean.")
        mean = FocalMean(_Layer(source), factor.focal)
        layer = cached(mean, self.stack.grid, name, self._factor_key(of), factor.focal)
        return Single(declared.described(name, factor, source.columns[0].unit), layer)

    def build(self) -> Stack:
        """Compute or reuse the costly layers. A factor that fails is left out, and logged as a problem."""
        if self.stack.dem and not self._quick_dem:
            dem = cached(self.stack.dem, self.stack.grid, "the DEM", self.dem_key(), whole_rows=True)
            self.stack = replace(self.stack, base=dem, dem=dem)
        sources, plain = self._terrain_sources(self._terrain), {}
        for name in self._opened:
            with self.log.collecting():
                plain[name] = self._computed(name)
        for name, factor in self.study.factors.items():
            with self.log.collecting():
                if (factor.of or name) in plain or (factor.of and not self.log.problems):
                    sources.append(self._with_focal_mean(name, plain))
        return replace(self.stack, sources=tuple(sources))
