"""The way out of pits. In a gorge a DEM shows false dams, tens of metres high, which would trap the debris."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial

import numpy as np

from landslip.core.grid import Field, Grid, Window
from landslip.terrain.flow.routing import route_block
from landslip.terrain.flow.tiles import OUTLET
from landslip.terrain.runout.blocks import BLOCK, WorkingLayer

NO_PIT = OUTLET
LEAST_DEPTH = 3.0  # metres. Debris coasts through anything shallower.
MARGIN = 48  # cells. A hollow that the margin does not enclose is taken as a real basin.
BLOCKS_KEPT = 256


def _exits_in(dem: Field, grid: Grid, block: Window) -> np.ndarray:
    around = block.padded(MARGIN).overlap(grid.whole)
    assert around
    z, inner = dem.read(around), block.within(around)
    filled, direction = route_block(z, grid.part(around))
    return np.where(filled[inner] - z[inner] > LEAST_DEPTH, direction[inner], np.uint8(NO_PIT))


class PitExits:
    """For each cell in a pit, the flow direction that leads to its outlet.

    The blocks that release debris are routed beforehand, and any other when debris first comes near it.
    """

    def __init__(self, dem: Field, grid: Grid, blocks: Sequence[Window]) -> None:
        self._whole, self._route, self._routed = grid.whole, partial(_exits_in, dem, grid), set(blocks)
        self._exits = WorkingLayer(grid, np.uint8, NO_PIT)
        self._exits.fill(self._route, blocks, "Finding the ways out of pits")

    @cached_property  # so that each worker makes its own
    def _route_late(self) -> Callable[[Window], np.ndarray]:
        return lru_cache(BLOCKS_KEPT)(self._route)

    def read(self, window: Window) -> np.ndarray:
        exits = self._exits.read(window)
        row, col = window.row % BLOCK, window.col % BLOCK
        from_corner = Window(window.row - row, window.col - col, window.height + row, window.width + col)
        for square in from_corner.split(BLOCK, BLOCK):
            block = square._replace(height=BLOCK, width=BLOCK).overlap(self._whole)
            if block and block not in self._routed and (part := block.overlap(window)):
                exits[part.within(window)] = self._route_late(block)[part.within(block)]
        return exits
