"""One DEM's flow, with each step done when it is first needed and kept in scratch files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from landslip.core.array_field import ArrayField
from landslip.core.grid import Field, Grid, Window
from landslip.io.cache import CachedLayer, Piece
from landslip.io.digests import fingerprint
from landslip.io.scratch import DiskArray, Scratch, scratch_space
from landslip.terrain.flow.accumulation import accumulate
from landslip.terrain.flow.descent import Descent
from landslip.terrain.flow.directions import directions_in, flow_directions
from landslip.terrain.flow.filling import fill_pits, flood
from landslip.terrain.flow.tiles import VOID, WAY, Deliver, Tiling, as_it_is
from landslip.terrain.flow.voids import Ground, bridge_voids

SCRATCH_BYTES_A_CELL = 14  # heights, filled heights, directions twice, and areas or origins


@dataclass(frozen=True)
class UpsideDown:
    """Its streams are the real terrain's ridges."""

    dem: Field

    def read(self, window: Window) -> np.ndarray:
        return -self.dem.read(window)


def drained_area(tiling: Tiling, direction: Field, scratch: Scratch, dtype: Any) -> tuple[DiskArray, Any]:
    """Square metres draining through each cell along the steepest descent, and the most of any cell."""
    stored, largest = scratch.array(tiling.grid.whole, dtype, np.nan), dtype(0)
    for area, tile in accumulate(tiling, direction, None, as_it_is, dtype):
        stored.write(tile, area)
        largest = max(largest, area.max())
    return stored, largest


class Flow:
    def __init__(self, ground: Ground, scratch: Scratch, upside_down: bool = False) -> None:
        self.tiling, self.grid, self._scratch = ground.tiling, ground.tiling.grid, scratch
        self.filled = fill_pits(UpsideDown(ground.heights) if upside_down else ground.heights, self.tiling, scratch)
        self.direction = flow_directions(self.filled, self.tiling, scratch)

    def single_flow_area(self) -> tuple[DiskArray, np.float32]:
        return drained_area(self.tiling, self.direction, self._scratch, np.float32)

    def multiple_flow_area(self, deliver: Deliver = as_it_is) -> Iterator[Any]:
        return accumulate(self.tiling, self.direction, self.filled, deliver)

    def to_streams(self, area: Field, thresholds: Sequence[float], deliver: Deliver = as_it_is) -> Iterator[Any]:
        descent = Descent(self.grid, self.filled, self.direction, area, thresholds, deliver)
        return descent.by_tile(self.tiling)


def cached_directions(ground: Ground) -> CachedLayer:
    """Where the factors' routing leaves its directions, for the slope units."""
    return CachedLayer.at(fingerprint(ground.key, "directions"), ground.tiling.grid.whole, plain=True, dtype="u1")


def _direction_pieces(direction: Field, layer: CachedLayer, tile: Window) -> list[Piece]:
    return layer.pieces(direction.read(tile), tile)


def store_directions(flow: Flow, layer: CachedLayer) -> None:
    layer.write(flow.tiling.map(partial(_direction_pieces, flow.direction, layer), "Keeping the flow directions"))


@dataclass(frozen=True)
class _KeptDirections:
    layer: CachedLayer

    def read(self, window: Window) -> np.ndarray:
        direction = np.full(window.shape, VOID, np.uint8)
        if part := window.overlap(self.layer.whole):
            direction[part.within(window)] = self.layer.read(part)
        return direction


def kept_directions(ground: Ground) -> Field:
    """The DEM is routed only if the cache does not hold its directions."""
    if not (layer := cached_directions(ground)).is_whole():
        with scratch_space() as scratch:
            store_directions(Flow(ground, scratch), layer)
    return _KeptDirections(layer)


def route_block(z: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The filled heights and the directions of a grid that is small enough to be one tile in memory."""
    filled = np.pad(z.astype(np.float32), 1, constant_values=np.nan)
    bridge_voids(filled[1:-1, 1:-1])
    flood(filled, np.zeros(0, int))
    return filled[1:-1, 1:-1], directions_in(ArrayField(filled[1:-1, 1:-1]), grid, grid.whole)[0] & WAY
