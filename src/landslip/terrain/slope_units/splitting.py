"""Split half-basins until aspect is uniform enough, and search for the settings that do it best."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from landslip._compute.jit import kernel
from landslip._compute.parallel import on_threads, parallel_map
from landslip.io.scratch import scratch_space
from landslip.terrain.slope_units.half_basins import coarsened
from landslip.terrain.slope_units.network import Network
from landslip.terrain.slope_units.regions import AREA, Regions, circular_variance, totals


@kernel
def _hand_down(unit: np.ndarray, level: tuple, min_area: float, max_variance: float, used: int) -> np.ndarray:
    """Each child's unit. A parent that has none yet (-1), and does not split, becomes one."""
    parent, variance, child_area = level
    for basin in range(len(unit)):
        if unit[basin] < 0 and not (variance[basin] > max_variance and child_area[basin] >= min_area):
            unit[basin] = used + basin
    below = np.empty_like(parent)
    for child in range(len(parent)):
        below[child] = unit[np.uint32(parent[child])]
    return below


class Hierarchy:
    """Nested half-basins with their aspect sums, from which any setting's units follow cheaply."""

    def __init__(self, links: Network, sums: np.ndarray, thresholds: np.ndarray) -> None:
        """`links` and `sums` are those of the finest half-basins, and `thresholds` the coarser ones."""
        self.levels: list[tuple] = []  # coarse to fine: each child's parent; each parent's variance and mean child
        for threshold in thresholds[::-1]:
            links, parent = coarsened(links, threshold)
            children = np.bincount(parent, sums[:, AREA] > 0)
            sums = totals(sums, parent, len(children))
            self.levels.insert(0, (parent, circular_variance(sums), sums[:, AREA] / np.maximum(children, 1)))

    def units(self, min_area: float, max_variance: float) -> np.ndarray:
        """A label for each of the finest half-basins."""
        unit, used = np.full(len(self.levels[0][1]), -1, np.int32), 0
        for level in self.levels:
            unit, used = _hand_down(unit, level, float(min_area), float(max_variance), used), used + len(unit)
        return np.where(unit < 0, np.arange(used, used + len(unit), dtype=np.int32), unit)


def split(parts: Regions, basin: np.ndarray, units: np.ndarray) -> Regions:
    """`parts` are the connected parts of the finest half-basins, and `basin` is each piece's half-basin."""
    return parts.grouped(units[parts.inherited(basin)])


def _loaded(path: Path) -> np.ndarray:
    """Threads share its pages. It is not read-only, or the kernels would be compiled again."""
    return np.asarray(np.load(path, mmap_mode="c"))


def _quality(sums: Path, borders: Path, trial: tuple[Path, float]) -> tuple[float, float]:
    labels, min_area = trial
    regions = Regions(_loaded(sums), _loaded(borders)).grouped(_loaded(labels)).without_slivers(min_area / 2)
    return regions.variance(), regions.likeness()


def best_settings(
    hierarchy: Hierarchy, parts: Callable[[], Regions], basin: np.ndarray, candidates: list[tuple[float, float]]
) -> tuple[float, float]:
    """Low variance inside units and low likeness between them, each scaled to the range that was seen."""
    if len(candidates) == 1:
        return candidates[0]
    with scratch_space() as scratch:

        def saved(table: np.ndarray) -> Path:
            """The tables are too large to send to a cluster's workers."""
            np.save(path := scratch.new_path().with_suffix(".npy"), table)
            return path

        searched = split(parts(), basin, hierarchy.units(*np.min(candidates, axis=0)))  # serves larger settings too
        quality, basin = partial(_quality, saved(searched.sums), saved(searched.borders)), searched.inherited(basin)
        del searched
        trials = list(on_threads(lambda sizes: (saved(hierarchy.units(*sizes)[basin]), sizes[0]), candidates))
        scores = np.array(list(parallel_map(quality, trials, "Trying unit sizes")))
    scaled = (scores - scores.min(axis=0)) / np.maximum(np.ptp(scores, axis=0), 1e-12)
    return candidates[int(scaled.sum(axis=1).argmin())]
