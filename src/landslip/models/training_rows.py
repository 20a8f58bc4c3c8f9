"""Which of a sample's rows an estimator is shown, and how often, so that every landslide weighs the same."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from landslip._compute.draws import draw, in_proportion
from landslip.core.sample import Sample
from landslip.models.samplers import SpatialContext
from landslip.models.settings import Method

LANDSLIDE_ROWS = 2_000  # for models whose cost grows with them
FEWEST_GROUND_ROWS = 12_000


@dataclass(frozen=True)
class FootprintContext(SpatialContext):
    cells_each: int = 1  # each landslide has this many rows, side by side


class TrainingRows(NamedTuple):
    rows: np.ndarray
    landslide: np.ndarray
    cells_each: int = 1


def _joined(landslides: np.ndarray, ground: np.ndarray, cells_each: int = 1) -> TrainingRows:
    return TrainingRows(
        np.append(landslides, ground), np.arange(landslides.size + len(ground)) < landslides.size, cells_each
    )


def _by_density(sample: Sample) -> TrainingRows:
    """Units weigh by their landslides on one side and by their area on the other, so size earns a unit nothing."""
    counts = np.bincount(sample.landslides, sample.weights, len(sample))
    ground = in_proportion(sample.area, max(FEWEST_GROUND_ROWS, len(sample)))
    return _joined(in_proportion(counts, round(counts.sum())), ground)


def ground_rows_wanted(sample: Sample, method: Method) -> int:
    return max(method.enough_ground or len(sample), 10 * len(sample.landslides))


def _ground(sample: Sample, method: Method, seed: int) -> np.ndarray:
    return draw(np.flatnonzero(sample.unlabelled), ground_rows_wanted(sample, method), np.random.default_rng(seed))


def training_rows(sample: Sample, method: Method, seed: int) -> TrainingRows:
    if sample.footprints is not None:
        footprints = sample.footprint_rows[np.argsort(sample.landslides, kind="stable")]
        if not method.takes_footprints:  # tuning must not find one landslide on both sides of its own folds
            footprints = footprints[:, : 1 if method.tune else max(1, LANDSLIDE_ROWS // len(footprints))]
        return _joined(footprints, _ground(sample, method, seed), footprints.shape[1])
    if method.averages_cells and not sample.of_cells and np.ptp(sample.area[sample.area > 0]) > 0:
        return _by_density(sample)
    taken = sample.counts > 0
    taken[_ground(sample, method, seed)] = True
    return TrainingRows(np.flatnonzero(taken), sample.counts[taken] > 0)
