"""Half-basins at a ladder of thresholds, all from one flow routing. A half-basin is 2 x its link, plus 1 on the left.

A stream at one threshold is a stream at every lower one, so the half-basins nest. Only the finest are drawn on the
grid, and each coarser level follows from the links of the one before. A tile is drawn as if a stream left it
wherever water does, so its links are just one level finer still.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from landslip._compute.jit import kernel
from landslip.core.grid import Field, Window
from landslip.io.scratch import Scratch, scratch_space
from landslip.terrain.flow.routing import drained_area, kept_directions
from landslip.terrain.flow.tiles import Tiling, cell_numbers, rim_of
from landslip.terrain.flow.voids import Ground, read_ground
from landslip.terrain.slope_units.network import ENTERS_LEFT, FACES_LEFT, MAIN, Network, network_in
from landslip.terrain.slope_units.parts import Mosaic, Pieces, pieces_of
from landslip.terrain.surface import gradient_of

# Cells around a tile over which areas are summed again, in the whole grid's order. Rounding settles which of two
# equal feeders is the main one, and equal feeders are small.
OVERLAP = 32


@kernel
def _label(network: Network, threshold: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's half-basin, whether it parts the two sides, and each link's lowest node.

    Above a stream's head, the main flow line parts the sides.
    """
    order, down, fork_area, flags = network
    labels, stem = np.full(len(down), -1, np.int32), np.zeros(len(down), np.bool_)
    starts, links = np.empty(len(order), np.int32), 0
    for node in order:
        below = down[node]
        if below < 0 or fork_area[node] >= threshold:
            stem[node], labels[node], starts[links] = True, 2 * links + (flags[node] & FACES_LEFT > 0), node
            links += 1
        elif not stem[below]:
            labels[node] = labels[below]
        else:
            stem[node] = flags[node] & MAIN > 0
            labels[node] = labels[below] // 2 * 2 + (flags[node] & (FACES_LEFT if stem[node] else ENTERS_LEFT) > 0)
    return labels, stem, starts[:links]


def _links(network: Network, threshold: float) -> tuple[Network, np.ndarray, np.ndarray, np.ndarray]:
    """The network of the links at a threshold, and then all that `_label` gives."""
    labels, stem, starts = _label(network, threshold)
    below, order = network.down[starts], np.arange(len(starts), dtype=np.uint32)
    down = np.where(below < 0, below, labels[below] // 2)
    return Network(order, down, network.fork_area[starts], network.flags[starts]), labels, stem, starts


class _TileLinks(NamedTuple):
    down: np.ndarray
    fork_area: np.ndarray
    flags: np.ndarray
    area: np.ndarray
    leaving: np.ndarray  # the links that drain into other tiles
    entered: np.ndarray  # the number of the cell that each of those drains to
    rim: np.ndarray  # the numbers of the tile's outermost cells
    rim_labels: np.ndarray
    rim_stem: np.ndarray


@dataclass(frozen=True)
class _Drawing:
    dem: Field
    ground: Ground
    direction: Field
    drained: Field | None
    boundary: Field | None
    threshold: float

    def __call__(self, tile: Window) -> tuple[_TileLinks, Pieces]:
        grid = self.ground.tiling.grid
        window = (tile.padded(OVERLAP).overlap(grid.whole) or tile).padded(1)
        gradient = gradient_of(self.dem, grid, window)
        links, labels = self._links_in(tile, window, gradient)
        labels[self.ground.void(tile)] = -1
        if self.boundary:
            labels[self.boundary.read(tile) != 1] = -1
        return links, pieces_of(labels, tile, grid, *(rise[tile.within(window)] for rise in gradient))

    def _links_in(self, tile: Window, window: Window, gradient: tuple) -> tuple[_TileLinks, np.ndarray]:
        """The tile's links, and each cell's half-basin among them."""
        grid = self.ground.tiling.grid
        cells, area = network_in(window, self.ground, self.direction, self.drained, *gradient)
        inside, rim = np.zeros(window.shape, bool), rim_of(tile, window)
        inside[tile.within(window)] = True
        exits = rim[(cells.down[rim] >= 0) & ~inside.flat[cells.down[rim]]]
        entered, cells.down[exits] = cell_numbers(cells.down[exits], window, grid), -1
        order = cells.order[inside.ravel()[cells.order]] if self.drained else cells.order
        links, labels, stem, starts = _links(cells._replace(order=order), self.threshold)
        on_rim = cell_numbers(rim, window, grid), labels[rim], stem[rim]
        tile_links = _TileLinks(*links[1:], area[starts], labels[exits] // 2, entered, *on_rim)
        return tile_links, labels.reshape(window.shape)[tile.within(window)].copy()


def _joined(tiles: list[_TileLinks]) -> Network:
    """The tiles' links, which are already numbered as one list."""
    down, fork_area, flags, area, leaving, entered, rim, rim_labels, rim_stem = map(np.concatenate, zip(*tiles))
    by_number = np.argsort(rim)
    at = by_number[np.searchsorted(rim, entered, sorter=by_number)]
    down[leaving] = rim_labels[at] // 2
    # Water that comes out on a hillside takes that hillside's side.
    flags[leaving] = np.where(rim_stem[at], flags[leaving], rim_labels[at] % 2 * ENTERS_LEFT)
    return Network(np.argsort(-area).astype(np.uint32), down, fork_area, flags)


def coarsened(links: Network, threshold: float) -> tuple[Network, np.ndarray]:
    """The links at a higher threshold, and the half-basin there of each half-basin here."""
    coarser, labels, stem, _ = _links(links, threshold)
    return coarser, np.column_stack([labels & ~stem.astype(np.int32), labels | stem]).ravel()


def half_basins(
    dem: Field, tiling: Tiling, threshold: float, boundary: Field | None, scratch: Scratch
) -> tuple[Network, Mosaic, np.ndarray]:
    """The links at a threshold in square metres, the pieces of their half-basins, and each piece's half-basin."""
    mosaic, tiles, labels, before = Mosaic(tiling.grid, scratch), [], [], 0
    with scratch_space() as routing:
        direction = kept_directions(ground := read_ground(dem, tiling, routing))
        drained = None if tiling.is_single else drained_area(tiling, direction, routing, np.float64)[0]
        drawing = _Drawing(dem, ground, direction, drained, boundary, threshold)
        for links, pieces in tiling.map(drawing, "Drawing half-basins"):
            mosaic.add(pieces)
            labels.append(pieces.labels + 2 * before)
            down, rim_labels = np.where(links.down < 0, -1, links.down + before), links.rim_labels + 2 * before
            tiles.append(links._replace(down=down, leaving=links.leaving + before, rim_labels=rim_labels))
            before += len(down)
    network, parent = coarsened(_joined(tiles), threshold)
    return network, mosaic, parent[np.concatenate(labels)]
