"""Polygons as values on the grid."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from rasterio import Affine, features

from landslip._compute.parallel import SWAPPING_FILTERS
from landslip.core.grid import Grid, Window


def simple_parts(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Single points, lines and polygons, and the index of the shape that each came from."""
    source = np.arange(len(shapes))
    for _ in range(2):  # a collection may hold multi-part shapes
        shapes, index = shapely.get_parts(shapes, return_index=True)
        source = source[index]
    return shapes, source


@dataclass(frozen=True)
class RasterizedPolygons:
    """Polygons as a field: the value of the last one that holds each cell's centre."""

    shapes: np.ndarray
    values: np.ndarray
    grid: Grid

    @classmethod
    def of(cls, shapes: Any, grid: Grid, values: np.ndarray | None = None) -> "RasterizedPolygons":
        parts, source = simple_parts(np.asarray(shapes))
        polygons = shapely.area(parts) > 0
        values = np.ones(len(shapes)) if values is None else values
        # In cell units a tile's offset is a whole number, so an edge falls the same way in every tiling.
        in_cells = shapely.transform(parts[polygons], lambda xy: np.column_stack(grid.position(*xy.T)[::-1]))
        return cls(in_cells, values[source[polygons]], grid)

    @cached_property
    def _bounds(self) -> np.ndarray:
        return shapely.bounds(self.shapes).T

    def read(self, window: Window) -> np.ndarray:
        left, top, right, bottom = self._bounds
        near = (right >= window.col) & (left <= window.col + window.width)
        near &= (bottom >= window.row) & (top <= window.row + window.height)
        result = window.blank()
        if near.any():
            shift = Affine.translation(window.col, window.row)
            shapes = list(zip(map(_as_mapping, self.shapes[near]), self.values[near]))
            with SWAPPING_FILTERS:
                features.rasterize(shapes, out=result, transform=shift)
        return result


def _as_mapping(polygon: shapely.Polygon) -> dict:
    """Several times quicker than shapely's own `__geo_interface__`."""
    rings = shapely.get_rings(polygon) if shapely.get_num_interior_rings(polygon) else [polygon]
    return {"type": "Polygon", "coordinates": [shapely.get_coordinates(ring).tolist() for ring in rings]}
