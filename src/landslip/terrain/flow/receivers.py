"""Where each cell of a tile sends its water, and an order that takes every cell before its receivers."""

from typing import NamedTuple

import numpy as np

from landslip._compute.jit import inlined, kernel
from landslip.core.grid import Field, Grid, Window
from landslip.terrain.flow.tiles import OUTLET, WAY, step_lengths, steps_in

# A cell's receivers are a byte with a bit for each direction. This is the direction of its lowest bit.
FIRST_WAY = np.array([(ways & -ways).bit_length() - 1 for ways in range(256)], np.int8)


class Receivers(NamedTuple):
    """Flat arrays over a tile and its margin. The margin's cells only receive."""

    ways: np.ndarray
    order: np.ndarray  # of the cells that have receivers
    steps: np.ndarray
    z: np.ndarray
    pull: np.ndarray  # for each row and direction, contour length over distance
    direction: np.ndarray  # the margin's too


@kernel
def _single_ways(direction: np.ndarray) -> np.ndarray:
    ways = np.zeros(direction.shape, np.uint8)
    for row in range(1, len(ways) - 1):
        codes, bits = direction[row, 1:-1], ways[row, 1:-1]
        for col in range(len(bits)):
            bits[col] = 1 << (codes[col] & WAY) if codes[col] & WAY < OUTLET else 0
    return ways


@kernel
def _add_lower_ways(ways: np.ndarray, z: np.ndarray) -> None:
    for row in range(1, len(ways) - 1):
        above, level, below, bits = z[row - 1], z[row], z[row + 1], ways[row, 1:-1]
        for col in range(len(bits)):
            own = level[col + 1]
            bits[col] |= (
                (level[col + 2] < own) | (above[col + 2] < own) << 1 | (above[col + 1] < own) << 2
                | (above[col] < own) << 3 | (level[col] < own) << 4 | (below[col] < own) << 5
                | (below[col + 1] < own) << 6 | (below[col + 2] < own) << 7
            )  # fmt: skip


@kernel
def _upstream_first(ways: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Row by row, each cell is taken as soon as its last feeder has been, which keeps the work close together."""
    feeders, reach = np.zeros(len(ways), np.uint8), steps[7]
    for way in range(8):
        sending, receiving = ways[reach:-reach], feeders[reach + steps[way] :]
        for cell in range(len(sending)):
            receiving[cell] += sending[cell] >> way & 1
    order, done, queued = np.empty(len(ways) + 1, np.uint32), 0, 0
    sources = np.zeros(len(ways), np.uint8)
    for cell in range(len(ways)):
        sources[cell] = (feeders[cell] == 0) & (ways[cell] != 0)
    for start in range(0, len(ways), 4 * reach):
        for cell in range(start, min(start + 4 * reach, len(ways))):
            order[queued] = cell
            queued += sources[cell]
        while done < queued:
            giver = order[done]
            done += 1
            bits = np.int64(ways[giver])
            while bits:
                other = np.uint32(giver + steps[FIRST_WAY[bits]])
                bits &= bits - 1
                feeders[other] -= 1
                order[queued] = other
                queued += (feeders[other] == 0) & (ways[other] != 0)
    return order[:queued]


@inlined
def fill_shares(shares: np.ndarray, cell: int, steps: np.ndarray, z: np.ndarray, pull: np.ndarray) -> float:
    """Weigh each lower neighbour by slope and contour length (Quinn et al. 1991), and return the weights' sum."""
    row, total = np.uint32(cell) // np.uint32(steps[6]), 0.0
    for way in range(8):
        drop = z[cell] - z[np.uint32(cell + steps[way])]
        shares[way] = (drop if drop > 0 else np.float32(0)) * pull[row, way]
        total += shares[way]
    return total


def receivers_in(tile: Window, grid: Grid, direction: Field, filled: Field | None = None) -> Receivers:
    """Each cell's one way down or, given the `filled` heights, all its lower neighbours."""
    window = tile.padded(1)
    codes = direction.read(window)
    ways, steps, z = _single_ways(codes), steps_in(window.width), np.zeros((0, 0), np.float32)
    if filled:
        _add_lower_ways(ways, z := filled.read(window))
    lengths = step_lengths(grid, window)
    contour = np.tile([0.5, 0.354], 4) * lengths[:, [2, 1, 0, 1, 2, 1, 0, 1]] / np.tile([1, 2**0.5], 4)
    pull = np.ascontiguousarray(contour / lengths)
    return Receivers(ways.ravel(), _upstream_first(ways.ravel(), steps), steps, z.ravel(), pull, codes.ravel())
