"""Connected regions of a grid as a graph, for merging and measuring without touching the cells again."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from landslip.jit import inlined, kernel

LEAST_WIDTH = 1.5  # cells, as twice the area over the perimeter; a one-cell strip is under 1
AREA, SLOPING, EAST, NORTH, CELLS, INNER_SIDES = range(6)  # the sums kept for each region


@inlined
def _root(parent: np.ndarray, cell: int) -> int:
    while parent[cell] != cell:
        parent[cell] = parent[parent[cell]]
        cell = parent[cell]
    return cell


@kernel
def connected_parts(labels: np.ndarray) -> np.ndarray:
    """Number the parts whose cells share a label and join by their sides."""
    width, flat = labels.shape[1], labels.ravel()
    parent = np.arange(len(flat), dtype=np.int32)
    for row in range(labels.shape[0]):
        for cell in range(row * width, (row + 1) * width):
            if cell > row * width and flat[cell] == flat[cell - 1]:
                parent[cell] = parent[cell - 1]
            if row and flat[cell] == flat[cell - width]:
                first, second = _root(parent, cell), _root(parent, cell - width)
                parent[max(first, second)] = min(first, second)
    parts, count = np.full(len(flat), -1, np.int32), 0
    for cell in range(len(flat)):
        if flat[cell] >= 0:
            parts[cell] = count if parent[cell] == cell else parts[parent[cell]]
            count += parent[cell] == cell
    return parts.reshape(labels.shape)


@kernel
def _survey(parts: np.ndarray, east: np.ndarray, north: np.ndarray, row_areas: np.ndarray) -> tuple:
    sums = np.zeros((parts.max() + 1, 6))
    sides, count = np.empty((2 * parts.size, 2), np.int32), 0
    for row in range(parts.shape[0]):
        for col in range(parts.shape[1]):
            part, area = parts[row, col], row_areas[row]
            if part < 0:
                continue
            sums[part, AREA] += area
            sums[part, SLOPING] += area * (east[row, col] != 0 or north[row, col] != 0)
            sums[part, EAST] += area * east[row, col]
            sums[part, NORTH] += area * north[row, col]
            sums[part, CELLS] += 1
            for other in (
                parts[row, col - 1] if col else np.int32(-1),
                parts[row - 1, col] if row else np.int32(-1),
            ):
                if other == part:
                    sums[part, INNER_SIDES] += 1
                elif other >= 0:
                    sides[count, 0], sides[count, 1] = min(part, other), max(part, other)
                    count += 1
    return sums, sides[:count]


def totals(sums: np.ndarray, group: np.ndarray, count: int) -> np.ndarray:
    return np.column_stack([np.bincount(group, column, count) for column in sums.T])


def resultant(sums: np.ndarray) -> np.ndarray:
    return np.sqrt(sums[:, EAST] ** 2 + sums[:, NORTH] ** 2)


def circular_variance(sums: np.ndarray) -> np.ndarray:
    """1 - |mean unit vector|, over the cells that have an aspect."""
    return (sums[:, SLOPING] - resultant(sums)) / np.maximum(sums[:, SLOPING], 1e-30)


@kernel
def _cheapest_neighbours(
    sums: np.ndarray, first: np.ndarray, second: np.ndarray, length: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """The neighbour whose joining adds the least variance for each side of shared border."""
    choice, least = np.arange(len(sums)), np.full(len(sums), np.inf)
    for border in range(len(first)):
        a, b = first[border], second[border]
        if wanted[a] or wanted[b]:
            apart = np.sqrt(sums[a, EAST] ** 2 + sums[a, NORTH] ** 2) + np.sqrt(
                sums[b, EAST] ** 2 + sums[b, NORTH] ** 2
            )
            together = np.sqrt((sums[a, EAST] + sums[b, EAST]) ** 2 + (sums[a, NORTH] + sums[b, NORTH]) ** 2)
            # The small constant lets the border decide on flats.
            cost = (apart - together + 0.01 * min(sums[a, AREA], sums[b, AREA])) / np.sqrt(length[border])
            for region, other in ((a, b), (b, a)):
                if wanted[region] and cost < least[region]:
                    choice[region], least[region] = other, cost
    return choice


@dataclass(frozen=True)
class Regions:
    sums: np.ndarray
    borders: sparse.coo_array  # the cell sides that each pair shares
    of_part: np.ndarray  # the region of each of the parts that the graph began with

    @classmethod
    def of(cls, parts: np.ndarray, east: np.ndarray, north: np.ndarray, row_areas: np.ndarray) -> "Regions":
        sums, sides = _survey(parts, east, north, row_areas)
        return cls(sums, _borders(*sides.T, np.ones(len(sides), np.int32), len(sums)), np.arange(len(sums)))  # type: ignore[call-arg]

    def joined(self, first: np.ndarray, second: np.ndarray) -> "Regions":
        links = sparse.coo_array((np.ones(len(first), bool), (first, second)), shape=self.borders.shape)
        count, group = connected_components(links, directed=False)
        a, b, length = group[self.borders.row], group[self.borders.col], self.borders.data
        sums, inner = totals(self.sums, group, count), a == b
        sums[:, INNER_SIDES] += np.bincount(a[inner], length[inner], count)
        borders = _borders(np.minimum(a, b)[~inner], np.maximum(a, b)[~inner], length[~inner], count)
        return Regions(sums, borders, group[self.of_part])

    def grouped(self, labels: np.ndarray) -> "Regions":
        """Join the neighbours that share a label."""
        same = labels[self.borders.row] == labels[self.borders.col]
        return self.joined(self.borders.row[same], self.borders.col[same])

    def without_slivers(self, least_area: float) -> "Regions":
        """The smallest go first, so that each joins a neighbour that already has its aspect."""
        regions = self
        for share in (1 / 8, 1 / 3, 1):
            while True:
                cells, borders = regions.sums[:, CELLS], regions.borders
                wanted = regions.sums[:, AREA] < share * least_area
                if share == 1:
                    wanted |= cells / (2 * cells - regions.sums[:, INNER_SIDES]) < LEAST_WIDTH
                choice = _cheapest_neighbours(regions.sums, borders.row, borders.col, borders.data, wanted)
                moving = np.flatnonzero(choice != np.arange(len(choice)))
                if len(moving):
                    regions = regions.joined(moving, choice[moving])
                if share < 1 or not len(moving):
                    break
        return regions

    def variance(self) -> float:
        """V: the area-weighted circular variance of aspect inside the regions."""
        return float(np.average(circular_variance(self.sums), weights=self.sums[:, AREA]))

    def likeness(self) -> float:
        """Moran's I of the regions' mean aspect vectors: high where neighbours face the same way."""
        vectors = self.sums[:, [EAST, NORTH]] / np.maximum(resultant(self.sums), 1e-30)[:, None]
        vectors -= vectors.mean(axis=0)
        if not self.borders.nnz or not vectors.any():
            return 0.0
        return float((vectors[self.borders.row] * vectors[self.borders.col]).mean() / (vectors**2).mean())


def _borders(first: np.ndarray, second: np.ndarray, length: np.ndarray, count: int) -> sparse.coo_array:
    return sparse.coo_array((length, (first, second)), shape=(count, count)).tocsr().tocoo()


@inlined
def _rightful_unit(labels: np.ndarray, row: int, col: int) -> int:
    """The cell's own if they share a 2 x 2 block; else one that it completes a block with, or lies beside."""
    own = completes = beside = labels[row, col]
    for down, across in ((1, 1), (-1, -1), (1, -1), (-1, 1)):
        if 0 <= row + down < labels.shape[0] and 0 <= col + across < labels.shape[1]:
            corner = labels[row + down, col + across]
            sides = (labels[row + down, col] == corner) + (labels[row, col + across] == corner)
            if corner == own and sides == 2:
                return own
            if corner != own and corner >= 0:
                completes, beside = corner if sides == 2 else completes, corner if sides == 1 else beside
    return beside if completes == own else completes


@kernel
def shave_strips(labels: np.ndarray) -> None:
    """Give the cells of one-cell tails to their neighbours, sweeping each way in turn."""
    height, width = labels.shape
    for sweep in range(8):
        moved = 0
        for index in range(height):
            row = height - 1 - index if sweep % 2 else index
            for place in range(width):
                col = width - 1 - place if sweep % 2 else place
                if labels[row, col] >= 0:
                    unit = _rightful_unit(labels, row, col)
                    moved += unit != labels[row, col]
                    labels[row, col] = unit
        if not moved:
            break
