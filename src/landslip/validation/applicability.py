"""Mark ground unlike anything in training: the dissimilarity index of Meyer and Pebesma (2021)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from landslip._compute.draws import draw
from landslip.core.sample import Sample
from landslip.core.storable import storable
from landslip.models.encoding import plain_encoding
from landslip.models.scoring.encoders import Encoding, Filled, OneHot
from landslip.models.scoring.products import nearest_squared
from landslip.models.scoring.scorers import Standardise, score
from landslip.validation.regions import equal_parts

LIKE, UNLIKE, INCOMPLETE = 1, 2, 3
REFERENCE_GROUND, REFERENCE_LANDSLIDES = 768, 256
TAIL = 0.0005
LEAST_WEIGHT = 0.1  # of the greatest, so that a factor far outside its range is always noticed


def _familiar_ranges(sample: Sample, numbers: list[int]) -> np.ndarray:
    """A model knows little of the far tails of its training ground, so they are trimmed."""
    rows = draw(np.flatnonzero(sample.area > 0), 30_000, np.random.default_rng(0))
    ranges = []
    for index in numbers:
        values = sample.X[np.append(rows, sample.landslides), index]
        if len(values := values[np.isfinite(values)]):
            low, high = np.quantile(values, TAIL, method="lower"), np.quantile(values, 1 - TAIL, method="higher")
            ranges.append([index, low, high])
    return np.array(ranges).reshape(-1, 3)


@storable("Applicability")
@dataclass(frozen=True)
class Applicability:
    encoding: Encoding
    standardise: Standardise  # with each column's weight folded in
    reference: np.ndarray
    mean_distance: float
    threshold: float
    required: tuple[int, ...]  # the columns where a gap makes a unit incomplete
    ranges: np.ndarray | None = None  # rows of a column, and its lowest and highest familiar value; not in format 1

    @classmethod
    def of(cls, sample: Sample, used: Sequence[int], importance: Mapping[int, float], seed: int) -> "Applicability":
        from scipy.spatial.distance import cdist

        used = [index for index in used if not sample.columns[index].bias] or used
        used = [index for index in used if not sample.columns[index].optional] or used
        encoding, random = plain_encoding(sample.X, sample.columns, used), np.random.default_rng(seed)
        ground, slid = np.flatnonzero(sample.unlabelled), np.flatnonzero(sample.counts)
        rows = np.append(draw(ground, REFERENCE_GROUND, random), draw(slid, REFERENCE_LANDSLIDES, random))
        plain = Standardise.of(encoding(sample.X[draw(np.arange(len(sample)), 20_000, random)]))
        weights = np.array([max(importance.get(index, 0.0), 0.0) for index in encoding.origins()])
        weights = np.maximum(weights / weights.max(), LEAST_WEIGHT) if weights.any() else weights + 1
        standardise = Standardise(plain.centre, (plain.spread / weights).astype(np.float32))
        reference = np.ascontiguousarray(standardise(encoding(sample.X[rows])))
        distances = cdist(reference, reference)
        mean_distance = max(distances.sum() / (len(rows) * (len(rows) - 1)), 1e-12)
        # The model was validated across regions, so that is how far from its training it is known to work.
        fold = (
            np.arange(len(rows)) % 5 if sample.xy is None else equal_parts(sample.xy[rows], np.ones(len(rows), int), 5)
        )
        index = np.where(fold[:, None] == fold, np.inf, distances).min(axis=1) / mean_distance
        low, high = np.quantile(np.minimum(index, 1e9), [0.25, 0.75])
        threshold = max(min(index.max(), high + 1.5 * (high - low)), 0.01)
        required = tuple(index for index in used if sample.columns[index].kind != "angle")
        ranges = _familiar_ranges(sample, [index for index in used if sample.columns[index].kind == "number"])
        return cls(encoding, standardise, reference, float(mean_distance), float(threshold), required, ranges)

    def dissimilarity(self, X: np.ndarray) -> np.ndarray:
        squared = score(lambda rows: nearest_squared(self.reference, self.standardise(self.encoding(rows)).T), X)
        return (np.sqrt(np.maximum(squared, 0)) / self.mean_distance).astype(np.float32)

    def categories(self, X: np.ndarray, dissimilarity: np.ndarray) -> np.ndarray:
        categories = np.where(dissimilarity > self.threshold, UNLIKE, LIKE).astype(np.uint8)
        categories[self.out_of_range(X).any(axis=0)] = UNLIKE
        for column in self.required:
            categories[np.isnan(X[:, column])] = INCOMPLETE
        for column, codes in self.known_classes().items():
            categories[~np.isin(X[:, column], codes)] = INCOMPLETE
        return categories

    @cached_property
    def familiar_ranges(self) -> np.ndarray:
        """A model of format 1 kept no ranges, but its reference rows show them."""
        if self.ranges is not None:
            return self.ranges
        rows, origins = self.reference * self.standardise.spread + self.standardise.centre, self.encoding.origins()
        numbers = np.isin(origins, [part.column for part in self.encoding.parts if isinstance(part, Filled)])
        margin = 1e-5 * np.abs(rows).max(axis=0)  # for the rounding in undoing the standardisation
        return np.column_stack([origins, rows.min(axis=0) - margin, rows.max(axis=0) + margin])[numbers]

    def out_of_range(self, X: np.ndarray) -> np.ndarray:
        """A line for each of `familiar_ranges`, which marks the rows that fall outside it."""
        ranges = self.familiar_ranges.astype(np.float32)
        outside = [(X[:, int(column)] < low) | (X[:, int(column)] > high) for column, low, high in ranges]
        return np.array(outside, bool).reshape(len(ranges), len(X))

    def known_classes(self) -> dict[int, np.ndarray]:
        return {part.column: part.codes for part in self.encoding.parts if isinstance(part, OneHot)}
