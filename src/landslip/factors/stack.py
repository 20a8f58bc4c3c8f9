"""All of a study's layers on one grid, read a window at a time."""

from dataclasses import dataclass, replace

import numpy as np

from landslip._compute.parallel import resources
from landslip.core.columns import Column
from landslip.core.grid import Field, Grid, Window
from landslip.io.sources import Source


@dataclass(frozen=True)
class Stack:
    grid: Grid
    base: Field  # has a value wherever there is ground to map
    dem: Field | None
    boundary: Field | None = None
    surveyed: Field | None = None
    sources: tuple[Source, ...] = ()
    water: Field | None = None

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(column for source in self.sources for column in source.columns)

    def apart(self) -> tuple["Stack", "Stack", np.ndarray]:
        """The factors themselves; their views at other scales; and which columns are views.

        Views are many, are slow to compute, and add no gap of their own.
        """
        are_views = [all(column.family for column in source.columns) for source in self.sources]
        own, views = (
            replace(self, sources=tuple(each for each, is_view in zip(self.sources, are_views) if is_view == wanted))
            for wanted in (False, True)
        )
        return own, views, np.repeat(np.array(are_views, bool), [len(source.columns) for source in self.sources])

    def tiles(self) -> list[Window]:
        return self.grid.whole.split(resources().tile, resources().tile)

    def inside_boundary(self, window: Window) -> np.ndarray:
        return self.boundary.read(window) == 1 if self.boundary else np.ones(window.shape, bool)

    def area(self, window: Window) -> np.ndarray:
        """The ground to map: inside the boundary, with a value, and not under water."""
        area = self.inside_boundary(window) & np.isfinite(self.base.read(window))
        return area & (self.water.read(window) != 1) if self.water else area

    def surveyed_part(self, window: Window, area: np.ndarray) -> np.ndarray:
        return area & (self.surveyed.read(window) == 1) if self.surveyed else area

    def rows(self, window: Window, chosen: np.ndarray) -> np.ndarray:
        """A row for each chosen cell and a column for each factor, with each column contiguous."""
        count = np.count_nonzero(chosen)
        table = np.empty((len(self.columns), count), np.float32)
        if count:
            layers = (layer for source in self.sources for layer in source.read(window))
            for values, layer, column in zip(table, layers, self.columns):
                if count == chosen.size:
                    values.reshape(chosen.shape)[:] = layer
                else:
                    values[:] = layer[chosen]
                if column.kind == "angle":
                    values[values == -1] = np.nan  # how GIS programs mark flat ground
        return table.T
