"""Terrain factors at Gaussian scales of several cells.

Gradients are smoothed, not heights: a slope then keeps its angle up to the edge of the DEM or of a void.
"""

from dataclasses import dataclass

import numpy as np

from landslip.columns import Column
from landslip.factors.surface import bends, gradient, slope_degrees
from landslip.grid import Grid, Window
from landslip.inputs.rasters import Field
from landslip.jit import kernel

SCALES = (1, 2, 4, 8, 16, 32)
REACH = 2.5  # standard deviations
UNITS = {
    "slope": "degrees",
    "northness": "",
    "eastness": "",
    "plan_curvature": "1/m",
    "profile_curvature": "1/m",
    "relative_height": "standard deviations",
    "mean_slope": "degrees",
    "slope_excess": "degrees",
    "roughness": "degrees",
}
COLUMNS = tuple(Column(f"{name}_s{scale}", unit=unit) for scale in SCALES for name, unit in UNITS.items())


def _bell(sigma: float) -> np.ndarray:
    reach = max(1, round(REACH * sigma))
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return weights / weights.sum()


@kernel
def _blur(values: np.ndarray, down: np.ndarray, along: np.ndarray) -> np.ndarray:
    """Convolve, dropping the margin. Every cell sums in the same order, so tiles leave no seam."""
    rows, cols = len(down) // 2, len(along) // 2
    height, width = values.shape[0] - 2 * rows, values.shape[1] - 2 * cols
    result = np.empty((height, width), values.dtype)
    line = np.empty(values.shape[1], values.dtype)
    for row in range(height):
        middle, weight = values[row + rows], down[rows]
        for col in range(len(line)):
            line[col] = middle[col] * weight
        for tap in range(rows):
            first, second, weight = values[row + tap], values[row + 2 * rows - tap], down[tap]
            for col in range(len(line)):
                line[col] += (first[col] + second[col]) * weight
        out, middle, weight = result[row], line[cols:], along[cols]
        for col in range(width):
            out[col] = middle[col] * weight
        for tap in range(cols):
            first, second, weight = line[tap:], line[2 * cols - tap :], along[tap]
            for col in range(width):
                out[col] += (first[col] + second[col]) * weight
    return result


@kernel
def _shape(east: np.ndarray, north: np.ndarray, dx: np.ndarray, dy: np.ndarray) -> np.ndarray:
    """Northness, eastness, plan and profile curvature, from gradients with a margin of one cell."""
    result = np.empty((4, east.shape[0] - 2, east.shape[1] - 2), np.float32)
    for row in range(result.shape[1]):
        per_x, per_y = 0.5 / dx[row], 0.5 / dy[row]
        for col in range(result.shape[2]):
            p, q = east[row + 1, col + 1], north[row + 1, col + 1]
            zxx = (east[row + 1, col + 2] - east[row + 1, col]) * per_x
            zyy = (north[row, col + 1] - north[row + 2, col + 1]) * per_y
            zxy = (east[row, col + 1] - east[row + 2, col + 1]) * per_y
            zyx = (north[row + 1, col + 2] - north[row + 1, col]) * per_x
            downhill = -1 / max(np.sqrt(p * p + q * q), 1e-15)
            result[0, row, col], result[1, row, col] = q * downhill, p * downhill
            result[2, row, col], result[3, row, col] = bends(p, q, zxx, (zxy + zyx) / 2, zyy)
    return result


@dataclass(frozen=True)
class Multiscale:
    dem: Field
    grid: Grid
    columns: tuple[Column, ...]

    def _bells(self, scale: int) -> tuple[np.ndarray, np.ndarray]:
        """Round on the ground, even where cells are not square."""
        dx, dy = (size[0] for size in self.grid.spacing(Window(self.grid.height // 2, 0, 1, 1)))
        return _bell(scale * np.sqrt(dx / dy)), _bell(scale * np.sqrt(dy / dx))

    def _context(self, window: Window, scale: int) -> Window:
        down, along = self._bells(scale)
        return window.padded(len(down) // 2 + 1, len(along) // 2 + 1)

    def read(self, window: Window) -> list[np.ndarray]:
        scales = sorted({int(column.name.rsplit("_s", 1)[1]) for column in self.columns})
        outer = self._context(window, scales[-1])
        z = self.dem.read(outer.padded(1))
        east, north = gradient(z, *self.grid.spacing(outer))
        known = np.isfinite(east)
        slope = slope_degrees(east, north)
        fields = [np.where(known, field, np.float32(0)) for field in (east, north, slope, z[1:-1, 1:-1])]
        layers = {}
        for scale in scales:
            part = self._context(window, scale).within(outer)
            found = self._at_scale(scale, window, known[part], *(field[part] for field in fields))
            layers.update({f"{name}_s{scale}": values for name, values in found.items()})
        void = ~known[window.within(outer)]
        for values in layers.values() if void.any() else ():
            values[void] = np.nan
        return [layers[column.name] for column in self.columns]

    def _at_scale(self, scale: int, window: Window, known: np.ndarray, *fields: np.ndarray) -> dict[str, np.ndarray]:
        east, north, slope, z = fields
        down, along = self._bells(scale)
        weights: dict[np.dtype, np.ndarray] = {}

        def blurred(values: np.ndarray) -> np.ndarray:
            return _blur(np.ascontiguousarray(values), down.astype(values.dtype), along.astype(values.dtype))

        def mean(values: np.ndarray) -> np.ndarray:
            if values.dtype not in weights:  # with no void, one cell's weight is every cell's
                mask = known[: len(down), : len(along)] if known.all() else known
                weights[values.dtype] = blurred(mask.astype(values.dtype))
            with np.errstate(invalid="ignore"):
                return blurred(values) / weights[values.dtype]

        inner, own = np.s_[1:-1, 1:-1], window.within(self._context(window, scale))
        mean_east, mean_north, mean_slope = mean(east), mean(north), mean(slope)[inner]
        shape = _shape(mean_east, mean_north, *self.grid.spacing(window))
        heights = z.astype(np.float64)  # float32 would lose the variance of high ground
        mean_z = mean(heights)[inner]
        spread = np.sqrt(np.maximum(mean(heights * heights)[inner] - mean_z**2, 1e-4))
        return {
            "slope": slope_degrees(mean_east[inner], mean_north[inner]),
            **dict(zip(("northness", "eastness", "plan_curvature", "profile_curvature"), shape)),
            "relative_height": ((z[own] - mean_z) / spread).astype(np.float32),
            "mean_slope": mean_slope,
            "slope_excess": slope[own] - mean_slope,
            "roughness": np.sqrt(np.maximum(mean(slope * slope)[inner] - mean_slope**2, 0)),
        }
