"""The drainage network of one tile: which of the cells that meet is the main one, and on which side each lies."""

from typing import NamedTuple

import numpy as np

from landslip._compute.jit import inlined, kernel
from landslip.core.grid import Field, Window
from landslip.terrain.flow.directions import SEARCH_ORDER
from landslip.terrain.flow.receivers import receivers_in
from landslip.terrain.flow.tiles import COL_STEPS, ON_FLAT, OUTLET, ROW_STEPS, WAY, rim_of
from landslip.terrain.flow.voids import Ground

MAIN, ENTERS_LEFT, FACES_LEFT = 1, 2, 4


class Network(NamedTuple):
    """Its nodes are cells, or whole stream links as their lowest cells."""

    order: np.ndarray  # of the nodes, each after the one that it drains to
    down: np.ndarray  # that node, or -1
    fork_area: np.ndarray  # the threshold up to which it is a stream that joins another
    flags: np.ndarray


@inlined
def _list_feeders(feeders: np.ndarray, cell: int, direction: np.ndarray, z: np.ndarray, steps: np.ndarray) -> int:
    """List them as a rising flood would reach them, which settles the main one of two equals. Returns their count."""
    count = 0
    for way in SEARCH_ORDER:
        feeders[count] = feeder = np.uint32(cell + steps[way])
        count += direction[feeder] & WAY == (way + 4) & 7
    for place in range(1, count):
        feeder, slot = feeders[place], place
        while slot and not direction[feeders[slot - 1]] & ON_FLAT:
            if not direction[feeder] & ON_FLAT and (z[feeders[slot - 1]], feeders[slot - 1]) < (z[feeder], feeder):
                break
            feeders[slot] = feeders[slot - 1]
            slot -= 1
        feeders[slot] = feeder
    return count


@kernel
def _junctions(
    area: np.ndarray, rising: np.ndarray, direction: np.ndarray, z: np.ndarray, steps: np.ndarray, east: np.ndarray,
    north: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """The network's receivers, fork areas and flags. Adds to each cell's `area` that of its feeders."""
    down, fork_area, flags = np.full(len(z), -1, np.int32), np.zeros(len(z), np.float32), np.zeros(len(z), np.uint8)
    feeders = np.empty(9, np.uint32)
    for cell in rising[::-1]:
        count, way = _list_feeders(feeders, cell, direction, z, steps), direction[cell] & WAY
        main, second = feeders[0], np.float32(0)
        for place in range(1, count):
            second = max(second, np.float32(min(area[main], area[feeders[place]])))
            main = feeders[place] if area[feeders[place]] > area[main] else main
        heading = way if way != OUTLET else direction[main] & WAY if count else 4
        main_side = ((direction[main] & WAY) + 4 - heading) & 7
        for place in range(count - 1, -1, -1):
            feeder = feeders[place]
            area[cell] += area[feeder]
            down[feeder], fork_area[feeder] = cell, min(np.float32(area[feeder]), second)
            side = ((direction[feeder] & WAY) + 4 - heading) & 7
            flags[feeder] |= MAIN if feeder == main else ENTERS_LEFT if side < main_side else 0
        # Ground that rises to the left of the flow is the left bank.
        flags[cell] = FACES_LEFT * (COL_STEPS[heading] * north[cell] + ROW_STEPS[heading] * east[cell] > 0)
    return down, fork_area, flags


def network_in(
    window: Window, ground: Ground, direction: Field, drained: Field | None, east: np.ndarray, north: np.ndarray
) -> tuple[Network, np.ndarray]:
    """The network inside the margin of `window`, and each cell's contributing area, as flat arrays over the window.

    `drained` gives the areas on the margin. `east` and `north` are the window's gradient.
    """
    grid, inner, margin = ground.tiling.grid, window.padded(-1), rim_of(window, window)
    receivers, area = receivers_in(inner, grid, direction), np.zeros(window.height * window.width)
    area.reshape(window.shape)[1:-1] = grid.row_areas[inner.row : inner.row + inner.height, None]
    if drained:
        area[margin] = drained.read(window).ravel()[margin]
    outlets = np.setdiff1d(np.flatnonzero(receivers.direction == OUTLET), margin, assume_unique=True)
    order, z = np.append(outlets.astype(np.uint32), receivers.order[::-1]), ground.heights.read(window).ravel()
    junctions = _junctions(area, order, receivers.direction, z, receivers.steps, east.ravel(), north.ravel())
    return Network(order, *junctions), area
