"""Terrain factors at Gaussian scales of several cells.

Gradients are smoothed, not heights: a slope then keeps its angle up to the edge of the DEM or of a void.
"""

from dataclasses import dataclass

import numpy as np

from landslip._compute.jit import kernel
from landslip._compute.parallel import on_threads
from landslip.core.columns import Column
from landslip.core.grid import Field, Grid, Window
from landslip.terrain.smoothing import GaussianMean, context, name_and_scale, stretch, zeroed
from landslip.terrain.surface import bends, curvatures, gradient, slope_degrees

EVERY_SCALE, SOME_SCALES, NEAR_SCALES = (2, 4, 8, 16, 32), (2, 8, 16), (2, 4, 8)
_FAMILIES = {
    **dict.fromkeys(["mean_slope", "slope_excess", "slope_above", "slope_below"], "slope"),
    **dict.fromkeys(["northness", "eastness"], "aspect"),
    "relative_height": "tpi",
    "aspect_unity": "roughness",
}
COLUMNS = tuple(
    Column(f"{name}_s{scale}", unit=unit, family=_FAMILIES.get(name, name))
    for name, unit, scales in (
        ("slope", "degrees", EVERY_SCALE),
        ("northness", "", EVERY_SCALE),
        ("eastness", "", EVERY_SCALE),
        ("plan_curvature", "1/m", EVERY_SCALE),
        ("profile_curvature", "1/m", EVERY_SCALE),
        ("relative_height", "standard deviations", EVERY_SCALE),
        ("mean_slope", "degrees", EVERY_SCALE),
        ("slope_excess", "degrees", EVERY_SCALE),
        ("roughness", "1/m", SOME_SCALES),
        ("aspect_unity", "", SOME_SCALES),
        ("slope_above", "degrees", NEAR_SCALES),
        ("slope_below", "degrees", NEAR_SCALES),
    )
    for scale in scales
)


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


@kernel
def _along_fall_line(
    slope: np.ndarray, northness: np.ndarray, eastness: np.ndarray, rows: float, cols: float
) -> np.ndarray:
    """The slope that many rows and columns uphill, and downhill. `slope` has a margin that wide."""
    height, width = northness.shape
    top, left = (slope.shape[0] - height) // 2, (slope.shape[1] - width) // 2
    result = np.empty((2, height, width), np.float32)
    for row in range(height):
        for col in range(width):
            down = across = 0
            if np.isfinite(northness[row, col] + eastness[row, col]):
                down, across = round(-northness[row, col] * rows), round(eastness[row, col] * cols)
            for side, sign in enumerate((-1, 1)):
                there = slope[top + row + sign * down, left + col + sign * across]
                result[side, row, col] = there if there == there else slope[top + row, left + col]
    return result


class _Terrain:
    """The cell-by-cell fields around a window, zero in voids and ready to be smoothed."""

    def __init__(self, dem: Field, grid: Grid, window: Window, largest: int) -> None:
        self.grid, self.window = grid, window
        self.outer = context(grid, window.padded(1), max(largest, 16))  # 16 covers the fall line too
        z, spacing = dem.read(self.outer.padded(1)), grid.spacing(self.outer)
        east, north = gradient(z, *spacing)
        self.known = np.isfinite(east)
        self.bumps = zeroed(np.abs(curvatures(z, east, north, *spacing)[0]), self.known)
        self.east, self.north = zeroed(east, self.known), zeroed(north, self.known)
        self.slope = slope_degrees(self.east, self.north)
        length = np.maximum(np.sqrt(self.east**2 + self.north**2), np.float32(1e-15))
        self.facing = self.east / length, self.north / length
        self.z = zeroed(z[1:-1, 1:-1], self.known).astype(np.float64)  # float32 would lose the variance
        self.z_squared = self.z**2

    def _mean(self, window: Window, scale: float) -> GaussianMean:
        return GaussianMean(self.grid, window, scale, self.outer, self.known)

    def at_scale(self, scale: int) -> dict[str, np.ndarray]:
        mean = self._mean(self.window.padded(1), scale)
        inner = np.s_[1:-1, 1:-1]
        own = self.window.within(self.outer)
        east = mean(self.east)
        north = mean(self.north)
        mean_slope = mean(self.slope)[inner]
        mean_z = mean(self.z)[inner]
        northness, eastness, plan, profile = _shape(east, north, *self.grid.spacing(self.window))
        spread = np.sqrt(np.maximum(mean(self.z_squared)[inner] - mean_z**2, 1e-4))
        layers = {
            "slope": slope_degrees(east[inner], north[inner]),
            "northness": northness,
            "eastness": eastness,
            "plan_curvature": plan,
            "profile_curvature": profile,
            "relative_height": ((self.z[own] - mean_z) / spread).astype(np.float32),
            "mean_slope": mean_slope,
            "slope_excess": self.slope[own] - mean_slope,
        }
        if scale in SOME_SCALES:
            layers["roughness"] = mean(self.bumps)[inner]
            layers["aspect_unity"] = np.sqrt(mean(self.facing[0]) ** 2 + mean(self.facing[1]) ** 2)[inner]
        if scale in NEAR_SCALES:
            rows, cols = 2 * scale * stretch(self.grid), 2 * scale / stretch(self.grid)
            slope = self._mean(self.window.padded(int(rows) + 1, int(cols) + 1), scale / 2)(self.slope)
            layers["slope_above"], layers["slope_below"] = _along_fall_line(slope, northness, eastness, rows, cols)
        if (void := ~self.known[own]).any():
            for values in layers.values():
                values[void] = np.nan
        return layers


@dataclass(frozen=True)
class Multiscale:
    dem: Field
    grid: Grid
    columns: tuple[Column, ...]

    def read(self, window: Window) -> list[np.ndarray]:
        wanted = [name_and_scale(column) for column in self.columns]
        scales = sorted({scale for _, scale in wanted}, reverse=True)
        terrain = _Terrain(self.dem, self.grid, window, max(scales))
        layers = dict(zip(scales, on_threads(terrain.at_scale, scales)))
        return [layers[scale][name] for name, scale in wanted]
