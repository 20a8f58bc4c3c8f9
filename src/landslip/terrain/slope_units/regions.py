"""Connected regions of a grid as a graph, for merging and measuring without touching the cells again."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from landslip._compute.jit import inlined, kernel
from landslip.terrain.slope_units.labels import root

LEAST_WIDTH = 1.5  # cells, as twice the area over the perimeter; a one-cell strip is under 1
AREA, SLOPING, EAST, NORTH, CELLS, INNER_SIDES = range(6)  # the sums kept for each region


@inlined
def _set(borders: np.ndarray, place: int, first: Any, second: Any, length: int) -> None:
    borders[place, 0], borders[place, 1], borders[place, 2] = first, second, length


@kernel
def groups_of(count: int, borders: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Number the sets of regions that share a label and are linked by borders."""
    parent = np.arange(count, dtype=np.int32)
    for border in range(len(borders)):
        if labels[borders[border, 0]] == labels[borders[border, 1]]:
            first, second = root(parent, borders[border, 0]), root(parent, borders[border, 1])
            parent[max(first, second)] = min(first, second)
    group, groups = np.empty(count, np.int32), 0
    for region in range(count):
        group[region] = groups if parent[region] == region else group[parent[region]]
        groups += parent[region] == region
    return group


@kernel
def contracted(borders: np.ndarray, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One border for each pair of groups, and the length of those that fall inside each group."""
    count = group.max() + 1
    inner, ends = np.zeros(count), np.zeros(count + 1, np.int32)
    for border in range(len(borders)):
        first, second = group[borders[border, 0]], group[borders[border, 1]]
        if first == second:
            inner[first] += borders[border, 2]
        else:
            ends[min(first, second) + 1] += 1
    for region in range(count):
        ends[region + 1] += ends[region]
    result = np.empty((ends[-1], 3), np.int32)
    for border in range(len(borders)):  # a counting sort by the lower group
        first, second = group[borders[border, 0]], group[borders[border, 1]]
        if first != second:
            _set(result, ends[min(first, second)], min(first, second), max(first, second), borders[border, 2])
            ends[min(first, second)] += 1
    last, kept = np.full(count, -1, np.int32), 0
    for place in range(len(result)):
        first, second, length = result[place, 0], result[place, 1], result[place, 2]
        if last[second] >= 0 and result[last[second], 0] == first:
            result[last[second], 2] += length
        else:
            _set(result, kept, first, second, length)
            last[second], kept = kept, kept + 1
    return result[:kept], inner


@kernel
def totals(sums: np.ndarray, group: np.ndarray, count: int) -> np.ndarray:
    result = np.zeros((count, sums.shape[1]))
    for region in range(len(sums)):
        for kind in range(sums.shape[1]):
            result[group[region], kind] += sums[region, kind]
    return result


def resultant(sums: np.ndarray) -> np.ndarray:
    return np.sqrt(sums[:, EAST] ** 2 + sums[:, NORTH] ** 2)


def circular_variance(sums: np.ndarray) -> np.ndarray:
    """1 - |mean unit vector|, over the cells that have an aspect."""
    return (sums[:, SLOPING] - resultant(sums)) / np.maximum(sums[:, SLOPING], 1e-30)


@kernel
def _cheapest_neighbours(sums: np.ndarray, borders: np.ndarray, least_area: float, least_width: float) -> np.ndarray:
    """Pair each sliver with the neighbour whose joining adds the least variance for each side of shared border."""
    wanted, strength = np.empty(len(sums), np.bool_), np.empty(len(sums))
    for region in range(len(sums)):
        width = sums[region, CELLS] / (2 * sums[region, CELLS] - sums[region, INNER_SIDES])
        wanted[region] = sums[region, AREA] < least_area or width < least_width
        strength[region] = np.sqrt(sums[region, EAST] ** 2 + sums[region, NORTH] ** 2)
    choice, least = np.full(len(sums), -1, np.int32), np.full(len(sums), np.inf)
    for border in range(len(borders)):
        a, b = borders[border, 0], borders[border, 1]
        if wanted[a] or wanted[b]:
            together = np.sqrt((sums[a, EAST] + sums[b, EAST]) ** 2 + (sums[a, NORTH] + sums[b, NORTH]) ** 2)
            # The small constant lets the border decide on flats.
            cost = (strength[a] + strength[b] - together + 0.01 * min(sums[a, AREA], sums[b, AREA])) / np.sqrt(
                borders[border, 2]
            )
            for region, other in ((a, b), (b, a)):
                if wanted[region] and cost < least[region]:
                    choice[region], least[region] = other, cost
    return choice


@dataclass(frozen=True)
class Regions:
    sums: np.ndarray
    borders: np.ndarray  # rows of two regions, and the count of cell sides that they share
    steps: tuple[np.ndarray, ...] = ()  # the grouping at each merge since the graph began

    def holding(self) -> np.ndarray:
        """The region that now holds each of those that the graph began with."""
        region = np.arange(len(self.sums), dtype=np.int32)
        for group in reversed(self.steps):
            region = region[group]
        return region

    def inherited(self, labels: np.ndarray) -> np.ndarray:
        """For each region, the label of one of those that the graph began with."""
        own = np.zeros(len(self.sums), labels.dtype)
        own[self.holding()] = labels
        return own

    @classmethod
    def merged(
        cls, sums: np.ndarray, borders: np.ndarray, inner: np.ndarray, steps: tuple[np.ndarray, ...]
    ) -> "Regions":
        """The groups of the last step, from their members' sums and from what `contracted` gives."""
        sums = totals(sums, steps[-1], len(inner))
        sums[:, INNER_SIDES] += inner
        return cls(sums, borders, steps)

    def _joined(self, links: np.ndarray, labels: np.ndarray) -> "Regions":
        group = groups_of(len(self.sums), links, labels)
        return self.merged(self.sums, *contracted(self.borders, group), (*self.steps, group))

    def grouped(self, labels: np.ndarray) -> "Regions":
        """Join the neighbours that share a label."""
        return self._joined(self.borders, labels)

    def without_slivers(self, least_area: float) -> "Regions":
        """The smallest go first, so that each joins a neighbour that already has its aspect."""
        regions = self
        for share in (1 / 8, 1 / 3, 1):
            while True:
                width = LEAST_WIDTH if share == 1 else 0.0
                choice = _cheapest_neighbours(regions.sums, regions.borders, share * least_area, width)
                moving = np.flatnonzero(choice >= 0).astype(np.int32)
                if len(moving):
                    regions = regions._joined(np.column_stack([moving, choice[moving]]), np.zeros_like(choice))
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
        if not len(self.borders) or not vectors.any():
            return 0.0
        return float((vectors[self.borders[:, 0]] * vectors[self.borders[:, 1]]).mean() / (vectors**2).mean())
