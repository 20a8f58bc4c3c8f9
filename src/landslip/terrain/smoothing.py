"""Gaussian means that leave gaps out, and the factors that are plain Gaussian means of others."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from landslip._compute.jit import inlined, kernel
from landslip._compute.lanes import FLOATS as RUN
from landslip._compute.lanes import load, store
from landslip.core.columns import Column
from landslip.core.grid import Field, Grid, Window
from landslip.io.sources import Source

REACH = 2.5  # standard deviations
SHARE_SCALE = 8
STRIP_ROWS = 32


def _bell(sigma: float) -> np.ndarray:
    reach = max(1, round(REACH * sigma))
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return weights / weights.sum()


@inlined
def _convolved(values: np.ndarray, middle: int, stride: int, bell: np.ndarray) -> Any:
    """Every cell sums in the same order, so tiles leave no seam."""
    reach = len(bell) // 2
    total = load(values, middle, RUN) * bell[reach]
    for tap in range(reach):
        away = (reach - tap) * stride
        total += (load(values, middle - away, RUN) + load(values, middle + away, RUN)) * bell[tap]
    return total


@kernel
def _blur(
    values: np.ndarray, top: int, left: int, down: np.ndarray, along: np.ndarray, lines: np.ndarray, result: np.ndarray
) -> None:
    """Convolve the part of `values` from `top` and `left`, dropping the margin. `result` is at least `RUN` wide."""
    (height, width), stride, length = result.shape, values.shape[1], lines.shape[1]
    for first in range(0, height, len(lines)):
        count = min(len(lines), height - first)
        for start in range(0, length, RUN):  # a strip at a time, whose rows stay in the CPU's cache
            col = min(start, length - RUN)
            for line in range(count):
                middle = (top + first + line + len(down) // 2) * stride + left + col
                store(lines, line * length + col, _convolved(values, middle, stride, down))
        for line in range(count):
            for start in range(0, width, RUN):
                col = min(start, width - RUN)
                blurred = _convolved(lines, line * length + col + len(along) // 2, 1, along)
                store(result, (first + line) * width + col, blurred)


def blurred(values: np.ndarray, part: tuple[slice, slice], down: np.ndarray, along: np.ndarray) -> np.ndarray:
    """Convolve `values[part]` down its columns and along its rows, dropping the margin."""
    height, width = np.subtract(values[part].shape, (len(down) - 1, len(along) - 1))
    if width < RUN:
        values, part = np.pad(values[part], [(0, 0), (0, RUN - width)]), np.s_[0:, 0:]
    result = np.empty((height, max(width, RUN)), values.dtype)
    lines = np.empty((STRIP_ROWS, result.shape[1] + len(along) - 1), values.dtype)
    bells = down.astype(values.dtype), along.astype(values.dtype)
    _blur(np.ascontiguousarray(values), part[0].start, part[1].start, *bells, lines, result)
    return np.ascontiguousarray(result[:, :width])


def stretch(grid: Grid) -> float:
    """Rows for each unit of scale; its inverse is the columns. It keeps a kernel round on the ground."""
    dx, dy = grid.spacing(Window(grid.height // 2, 0, 1, 1))
    return float(np.sqrt(dx[0] / dy[0]))


def context(grid: Grid, window: Window, scale: float) -> Window:
    """The cells that a Gaussian mean over `window` draws on."""
    return window.padded(len(_bell(scale * stretch(grid))) // 2, len(_bell(scale / stretch(grid))) // 2)


class GaussianMean:
    """Smooths fields that cover `outer` and are zero where not `known`, giving values over `window`."""

    def __init__(self, grid: Grid, window: Window, scale: float, outer: Window, known: np.ndarray) -> None:
        self._bells = _bell(scale * stretch(grid)), _bell(scale / stretch(grid))
        self._part = context(grid, window, scale).within(outer)
        known = known[self._part]
        # Where the rows are all alike, one row's total weights are every row's. So too with the columns.
        known = known[: len(self._bells[0])] if (known == known[:1]).all() else known
        self._known = known[:, : len(self._bells[1])] if (known == known[:, :1]).all() else known
        self._weights: dict[np.dtype, np.ndarray] = {}

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if values.dtype not in self._weights:
            self._weights[values.dtype] = blurred(self._known.astype(values.dtype), np.s_[0:, 0:], *self._bells)
        sums = blurred(values, self._part, *self._bells)
        with np.errstate(invalid="ignore"):
            return np.divide(sums, self._weights[values.dtype], out=sums)


def zeroed(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    return np.where(known, values, np.float32(0))


def name_and_scale(column: Column) -> tuple[str, int]:
    name, scale = column.name.rsplit("_s", 1)
    return name, int(scale)


@dataclass(frozen=True)
class Smoothed:
    """Columns named like twi_s8: the Gaussian mean of the source's twi at a scale of 8 cells."""

    source: Source
    grid: Grid
    columns: tuple[Column, ...]

    def read(self, window: Window) -> list[np.ndarray]:
        wanted = [name_and_scale(column) for column in self.columns]
        outer = context(self.grid, window, max(scale for _, scale in wanted))
        layers = self.source.read(outer)
        known = np.isfinite(layers[0])
        fields = {column.name: zeroed(layer, known) for column, layer in zip(self.source.columns, layers)}
        means = {scale: GaussianMean(self.grid, window, scale, outer, known) for _, scale in wanted}
        return [np.where(known[window.within(outer)], means[scale](fields[name]), np.nan) for name, scale in wanted]


@dataclass(frozen=True)
class ClassShares:
    """The share of the surroundings in each of some classes."""

    classes: Field
    codes: tuple[float, ...]
    grid: Grid
    columns: tuple[Column, ...]

    def read(self, window: Window) -> list[np.ndarray]:
        outer = context(self.grid, window, SHARE_SCALE)
        classes, absent = self.classes.read(outer), np.zeros(window.shape, np.float32)
        mean = GaussianMean(self.grid, window, SHARE_SCALE, outer, np.isfinite(classes))
        masks = (classes == code for code in self.codes)
        return [np.nan_to_num(mean(mask.astype(np.float32))) if mask.any() else absent for mask in masks]
