"""Spread debris from its sources over a DEM of any size.

The sources of one block are followed to their end, through windows that move with them. Blocks have a fixed size
and are added up in a fixed order, so neither tiles, threads nor workers change the result.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from landslip._compute.parallel import parallel_map
from landslip.core.grid import Field, Grid, Window
from landslip.terrain.runout import walks
from landslip.terrain.runout.blocks import BLOCK, WorkingLayer
from landslip.terrain.runout.pits import PitExits
from landslip.terrain.runout.settings import TravelAngles

MARGIN = 160  # cells around the walks in each window
LONGEST_STEP = 30.0  # metres
# Irrational steps (Roberts' R2 sequence), which scatter the walks more evenly than chance would.
_DITHER = (0.7548776662466927, 0.5698402909980532)

Release = Callable[[Window], tuple[np.ndarray, np.ndarray]]  # each cell's weight, and its mean number of walks


@dataclass(frozen=True)
class _Spreader:
    dem: Field
    exits: PitExits
    grid: Grid
    release: Release
    tangents: np.ndarray
    step: float  # metres

    def __call__(self, block: Window) -> list[tuple[Window, np.ndarray]]:
        passes, waiting = [], self._by_block(self._start(block))
        while waiting:
            moving = waiting.pop(0)
            window = self._window_around(moving)
            z, corner = np.ascontiguousarray(self.dem.read(window), np.float32), (window.row, window.col)
            exits, (dx, dy) = self.exits.read(window), self.grid.spacing(window)
            steps, left = walks.follow(moving, z, exits, corner, dx, dy, self.step, self.tangents)
            on_grid = window.overlap(self.grid.whole)
            assert on_grid
            passes.append((on_grid, steps[on_grid.within(window)] * np.float32(self.step / self.grid.cell_size)))
            waiting += self._by_block(left)
        return passes

    def _start(self, block: Window) -> np.ndarray:
        weights, mean_walks = self.release(block)
        if not weights.any():
            return np.zeros((0, walks.WALK_COLUMNS))
        z = np.ascontiguousarray(self.dem.read(block.padded(1)), np.float32)
        rows, cols = np.ogrid[block.row : block.row + block.height, block.col : block.col + block.width]
        dither = rows * _DITHER[0] + cols * _DITHER[1]
        counts = (mean_walks + (dither - np.floor(dither))).astype(np.int64)
        counts[np.isnan(z[1:-1, 1:-1])] = 0
        each = np.divide(weights, mean_walks, out=np.zeros(block.shape), where=counts > 0)
        numbers, corner = self.grid.cell_numbers(block), (block.row, block.col)
        rows_of_zeros = np.zeros((counts.sum(), walks.WALK_COLUMNS))
        return walks.release(z, each, counts, numbers, corner, *self.grid.spacing(block), self.step, rows_of_zeros)

    def _by_block(self, moving: np.ndarray) -> list[np.ndarray]:
        """Drop the walks that have left the grid, and group the rest unless they all lie close together."""
        places = np.array([moving[:, walks.ROW], moving[:, walks.COL]])
        if not (on_grid := self.grid.whole.holds(*places)).all():
            moving, places = moving[on_grid], places[:, on_grid]
        if not len(moving):
            return []
        if max(map(np.ptp, places)) <= BLOCK + 2:
            return [moving]
        blocks = places[0] // BLOCK * self.grid.width + places[1] // BLOCK
        return [moving[blocks == block] for block in np.unique(blocks)]

    def _window_around(self, moving: np.ndarray) -> Window:
        rows, cols = moving[:, walks.ROW].astype(int), moving[:, walks.COL].astype(int)
        around = Window(int(rows.min()), int(cols.min()), int(np.ptp(rows)) + 1, int(np.ptp(cols)) + 1)
        window = around.padded(MARGIN).overlap(self.grid.whole.padded(1))
        assert window
        return window


def spread(dem: Field, grid: Grid, release: Release, angles: TravelAngles, blocks: Sequence[Window]) -> Field:
    """Follow the debris that `blocks` release, wherever on the grid it goes.

    Each cell gets the weight of the sources whose debris passes over it. Debris leaves its source one cell wide.
    """
    step = min(LONGEST_STEP, *(float(sizes[grid.height // 2]) for sizes in grid.spacing(grid.whole)))
    totals = WorkingLayer(grid)
    spreader = _Spreader(dem, PitExits(dem, grid, blocks), grid, release, angles.tangents(), step)
    for by_window in parallel_map(spreader, blocks, "Following the debris"):
        for window, passes in by_window:
            totals.cells(window)[:] += passes
    return totals
