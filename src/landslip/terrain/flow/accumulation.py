"""The area that drains through each cell, by tiles (Barnes 2017), for one receiver a cell or for many.

Flow is linear in what enters a tile. So a tile reports what it sends out by itself, and where a unit that enters at
each cell of its rim would leave.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from landslip._compute.jit import kernel
from landslip.core.grid import Field, Grid, Window
from landslip.io.scratch import scratch_space
from landslip.terrain.flow.links import Graph, Links
from landslip.terrain.flow.receivers import FIRST_WAY, Receivers, fill_shares, receivers_in
from landslip.terrain.flow.tiles import WAY, Deliver, Tiling, cell_numbers, rim_of

# A cell whose water ends in more places than this becomes a node itself, which bounds the work on smooth slopes.
MOST_ENDS = 48


@kernel
def _accumulate(
    area: np.ndarray, ways: np.ndarray, order: np.ndarray, steps: np.ndarray, z: np.ndarray, pull: np.ndarray
) -> None:
    shares = np.empty(8)
    for cell in order:
        bits = ways[cell]
        if bits & (bits - 1):
            portion = area[cell] / fill_shares(shares, cell, steps, z, pull)
            for way in range(8):
                area[np.uint32(cell + steps[way])] += shares[way] * portion
        else:
            area[np.uint32(cell + steps[FIRST_WAY[bits]])] += area[cell]


@kernel
def _reached_from(entries: np.ndarray, ways: np.ndarray, order: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The part of `order` that water from the entries reaches."""
    reached, cells, count = np.zeros(len(ways), np.uint8), np.empty_like(order), 0
    reached[entries] = 1
    for cell in order:
        if reached[cell]:
            cells[count] = cell
            count += 1
            for way in range(8):
                reached[np.uint32(cell + steps[way])] |= ways[cell] >> way & 1
    return cells[:count]


@kernel
def _ends(
    cells: np.ndarray, margin: np.ndarray, ways: np.ndarray, steps: np.ndarray, z: np.ndarray, pull: np.ndarray
) -> tuple:
    """Working upstream, list for each cell where its water ends, and in what shares.

    An end is a cell of the margin or a fork: a cell with too many ends, which those above it list in their place.
    Each list is a span of `ends` and `shares`. Returns those two, the cells' spans, and each fork with its own span.
    """
    ends, shares = [np.int32(cell) for cell in margin], [1.0 for _ in margin]
    spans, forks = np.zeros((len(ways), 2), np.int32), [(np.int64(0), 0, 0)]  # Numba needs a first row
    for place, cell in enumerate(margin):
        spans[cell, 0], spans[cell, 1] = place, place + 1
    weights, listed_at = np.empty(8), np.full(len(ways), -1, np.int32)
    for cell in cells[::-1]:
        bits, start = ways[cell], len(ends)
        if not bits & (bits - 1):
            below = cell + steps[FIRST_WAY[bits]]
            spans[cell, 0], spans[cell, 1] = spans[below, 0], spans[below, 1]
            continue
        total = fill_shares(weights, cell, steps, z, pull)
        for way in range(8):
            if bits >> way & 1:
                for place in range(spans[cell + steps[way], 0], spans[cell + steps[way], 1]):
                    end, share = ends[place], shares[place] * weights[way] / total
                    if listed_at[end] < start:
                        listed_at[end] = len(ends)
                        ends.append(end)
                        shares.append(share)
                    else:
                        shares[listed_at[end]] += share
        if len(ends) - start > MOST_ENDS:
            forks.append((np.int64(cell), start, len(ends)))
            start = len(ends)
            ends.append(np.int32(cell))
            shares.append(1.0)
        spans[cell, 0], spans[cell, 1] = start, len(ends)
    return np.array(ends), np.array(shares), spans, np.array(forks)[1:]


def _entries(tile: Window, receivers: Receivers) -> np.ndarray:
    """The cells of the rim that receive from the margin."""
    window, steps, z = tile.padded(1), receivers.steps, receivers.z
    rim = rim_of(tile, window)
    around = rim[:, None] + steps
    sends = receivers.direction[around] & WAY == (np.arange(8) + 4) % 8
    if len(z):
        sends |= z[around] > z[rim, None]
    rows, cols = np.divmod(around, window.width)
    return rim[(sends & ~tile.holds(rows + window.row, cols + window.col)).any(axis=1)]


def _links(tile: Window, grid: Grid, receivers: Receivers, entries: np.ndarray) -> Links:
    """An entry is named by its number, and stands for what reaches it from other tiles. A fork's name is negative."""
    window, (ways, order, steps, z, pull, _) = tile.padded(1), receivers
    margin = rim_of(window, window)
    ends, shares, spans, forks = _ends(_reached_from(entries, ways, order, steps), margin, ways, steps, z, pull)
    starts, stops = np.vstack([spans[entries], forks[:, 1:]]).T
    counts = stops - starts
    places = np.arange(counts.sum()) + np.repeat(stops - counts.cumsum(), counts)
    targets = cell_numbers(ends[places], window, grid)
    names = np.append(cell_numbers(entries, window, grid), ~cell_numbers(forks[:, 0], window, grid))
    targets = np.where(tile.holds(*np.divmod(targets, grid.width)), ~targets, targets)
    return Links(names, counts.astype(np.int16), targets, shares[places])


@dataclass(frozen=True)
class _Accumulator:
    grid: Grid
    direction: Field
    filled: Field | None
    deliver: Deliver
    dtype: Any

    def _own_areas(self, tile: Window) -> np.ndarray:
        area = np.zeros(tile.padded(1).shape)
        area[1:-1, 1:-1] = self.grid.row_areas[tile.row : tile.row + tile.height, None]
        return area.ravel()

    def survey(self, tile: Window) -> tuple[Links, np.ndarray, np.ndarray, np.ndarray]:
        """The tile's links and entries; and the cells of other tiles that its own ground drains into, with how much."""
        window, receivers = tile.padded(1), receivers_in(tile, self.grid, self.direction, self.filled)
        area, margin, entries = self._own_areas(tile), rim_of(window, window), _entries(tile, receivers)
        _accumulate(area, *receivers[:5])
        fed = margin[area[margin] > 0]
        return _links(tile, self.grid, receivers, entries), entries, cell_numbers(fed, window, self.grid), area[fed]

    def finish(self, item: tuple[Window, np.ndarray, np.ndarray]) -> Any:
        tile, entries, inflow = item
        area = self._own_areas(tile)
        area[entries] += inflow
        _accumulate(area, *receivers_in(tile, self.grid, self.direction, self.filled)[:5])
        return self.deliver(area.reshape(tile.padded(1).shape)[1:-1, 1:-1].astype(self.dtype), tile)


def _inflows(accumulator: _Accumulator, tiling: Tiling) -> list[tuple[Window, np.ndarray, np.ndarray]]:
    """Each tile with its entries, and what reaches them from the other tiles."""
    if tiling.is_single:
        return [(tiling.grid.whole, np.zeros(0, int), np.zeros(0))]
    entries, outflows = [], []

    def links() -> Iterator[Links]:
        for part, places, *outflow in tiling.map(accumulator.survey, "Linking the tiles' flow"):
            entries.append(places)
            outflows.append(outflow)
            yield part

    with scratch_space() as scratch:
        graph = Graph(links(), scratch)
        inflow = np.zeros(graph.size)
        for cells, areas in outflows:
            inflow[graph.nodes(cells)] += areas
        graph.add_downstream(inflow)
    return [
        (tile, places, inflow[graph.nodes(cell_numbers(places, tile.padded(1), tiling.grid))])
        for tile, places in zip(tiling.tiles, entries)
    ]


def accumulate(
    tiling: Tiling, direction: Field, filled: Field | None, deliver: Deliver, dtype: Any = np.float32
) -> Iterator[Any]:
    """Square metres draining through each cell, its own included, tile by tile.

    Flow takes the steepest descent or, given the `filled` heights, is shared among all lower neighbours.
    """
    accumulator = _Accumulator(tiling.grid, direction, filled, deliver, dtype)
    return tiling.map(accumulator.finish, "Accumulating flow", _inflows(accumulator, tiling))
