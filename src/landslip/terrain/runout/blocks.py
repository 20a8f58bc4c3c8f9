"""The blocks that runout works in, and the layers that it keeps between its passes over them."""

import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from landslip._compute.parallel import on_threads, parallel_map, resources
from landslip.core.array_field import ArrayField
from landslip.core.grid import Field, Grid, Window, read_whole
from landslip.io.cache import require_cache_room
from landslip.io.scratch import DiskArray, scratch_space

BLOCK = 512  # fixed, so that the tile setting cannot touch the order of a sum
CELLS_IN_MEMORY = 16_000_000


def blocks_of(grid: Grid) -> list[Window]:
    return grid.whole.split(BLOCK, BLOCK)


def _stays_in_memory(grid: Grid) -> bool:
    """A cluster's workers read files, rather than each be sent a copy."""
    return grid.cells <= CELLS_IN_MEMORY and resources().client is None


def quick_to_reread(field: Field, grid: Grid) -> Field:
    """Windows overlap, so a field that is small enough is read only once."""
    if _stays_in_memory(grid) and not isinstance(field, ArrayField):
        return ArrayField(read_whole(field.read, grid.whole))
    return field


class WorkingLayer:
    """Zeros to write over: in memory, or in a file that lasts as long as this object and that workers can read."""

    def __init__(self, grid: Grid, dtype: Any = np.float32, beyond: float = 0) -> None:
        self._whole, self._dtype, self._beyond = grid.whole, dtype, beyond
        self._stored: np.ndarray | DiskArray
        if _stays_in_memory(grid):
            self._stored = np.zeros(grid.whole.shape, dtype)
            return
        require_cache_room(np.dtype(dtype).itemsize * grid.cells, "Following the debris")
        folder = ExitStack()
        weakref.finalize(self, folder.close)
        self._stored = folder.enter_context(scratch_space()).array(grid.whole, dtype, beyond)
        for band in grid.whole.split(64, grid.width):  # a full disk is an error here, but a crash in a sparse file
            self._stored.write(band, np.zeros(band.shape, dtype))

    @classmethod
    def copy_of(cls, field: Field, grid: Grid) -> "WorkingLayer":
        """For a field that is slow to read, or that only this machine can."""
        layer, blocks = cls(grid, beyond=np.nan), blocks_of(grid)
        for block, values in zip(blocks, on_threads(field.read, blocks)):
            layer.cells(block)[:] = values
        return layer

    def cells(self, window: Window, mode: str = "r+") -> np.ndarray:
        """A view of a window on the grid. A file is mapped anew each time, so that no page stays in memory."""
        values = self._stored.mapped(mode) if isinstance(self._stored, DiskArray) else self._stored
        return values[window.within(self._whole)]

    def fill(self, work: Callable[[Window], np.ndarray], blocks: Sequence[Window], doing: str) -> None:
        for values, block in zip(parallel_map(work, blocks, doing), blocks):
            self.cells(block)[:] = values

    def read(self, window: Window) -> np.ndarray:
        values = np.full(window.shape, self._beyond, self._dtype)
        if part := window.overlap(self._whole):
            values[part.within(window)] = self.cells(part, "r")
        return values
