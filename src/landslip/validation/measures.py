"""How well scores rank landslides against the ground. docs/validation.md defines each measure."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

FLAT_DEGREES = 5.0
CURVE_SHARES = np.linspace(0, 1, 101)


def shares_above(scores: np.ndarray, others: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each score, the share of the others' weight that is higher, and that is at least as high."""
    order = np.argsort(others)
    above = 1 - np.append(0, np.cumsum(weights[order])) / weights.sum()
    return tuple(np.clip(above[np.searchsorted(others[order], scores, side)], 0, 1) for side in ("right", "left"))  # type: ignore[return-value]


def roc_auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    if not len(positives) or not len(negatives):
        return np.nan
    return float(1 - np.mean(shares_above(positives, negatives, np.ones(len(negatives)))))


@dataclass(frozen=True)
class Ranking:
    """Some landslides and the ground around them, scored by one model."""

    scores: np.ndarray
    area: np.ndarray
    landslides: np.ndarray  # the row of each
    unlabelled: np.ndarray

    @cached_property
    def ranks(self) -> tuple[np.ndarray, np.ndarray]:
        """Each landslide's first and last rank among tied ground, as shares of the area."""
        return shares_above(self.scores[self.landslides], self.scores, self.area)

    @cached_property
    def merits(self) -> np.ndarray:
        """The share of the area that each landslide outranks, with ties at their middle."""
        return 1 - np.mean(self.ranks, axis=0)

    @property
    def auc(self) -> float:
        return float(self.merits.mean())

    def within(self, rows: np.ndarray) -> "Ranking":
        return Ranking(self.scores, self.area * rows, self.landslides[rows[self.landslides]], self.unlabelled & rows)

    def curve(self) -> np.ndarray:
        """The share of landslides in each top share of the area. Tied ground is crossed in a straight line."""
        first, last = self.ranks
        found = [np.clip((share - first) / np.maximum(last - first, 1e-12), 0, 1).mean() for share in CURVE_SHARES[:-1]]
        return np.array([*found, 1.0])

    def measures(self, slope: np.ndarray | None = None) -> dict[str, float]:
        first, last = self.ranks
        # Equation 10 of the PU-pullbaggingDT paper: a landslide in interval i of 100 adds (101 - i) / 100.
        left = np.maximum(np.ceil(100 * last - 1e-9), 1)
        right = np.minimum(np.floor(100 * first + 1e-9) + 1, 100)
        slid, others = self.scores[np.unique(self.landslides)], self.scores[self.unlabelled]
        sensitivity, specificity = np.mean(slid >= 0.5), np.mean(others < 0.5) if len(others) else np.nan
        steep = None if slope is None else self.within(slope >= FLAT_DEGREES)
        return {
            "auc": self.auc,
            "left_auc": float(np.mean(101 - np.maximum(left, right)) / 100),
            "right_auc": float(np.mean(101 - right) / 100),
            "auc_without_flats": steep.auc if steep and len(steep.landslides) and steep.area.any() else np.nan,
            "producer_accuracy": float(np.mean(self.scores[self.landslides] >= 0.5)),
            "area_above_half": float(np.average(self.scores >= 0.5, weights=self.area)),
            "roc_auc": roc_auc(slid, others),
            "accuracy": float((sensitivity + specificity) / 2),
            "sensitivity": float(sensitivity),
            "specificity": float(specificity),
        }


def block_influence(rankings: list[Ranking], blocks: list[np.ndarray], count: int) -> np.ndarray:
    """How far each block of ground moves the mean AUC, through its landslides and through its background."""
    influence, overall = np.zeros(count), np.mean([ranking.auc for ranking in rankings])
    for ranking, block in zip(rankings, blocks):
        slid = ranking.scores[ranking.landslides]
        outranked = np.mean(shares_above(ranking.scores, slid, np.ones(len(slid))), axis=0)
        influence += np.bincount(block[ranking.landslides], (ranking.merits - overall) / len(slid), count)
        influence += np.bincount(block, (outranked - ranking.auc) * ranking.area / ranking.area.sum(), count)
    return influence / len(rankings)


def interval(estimate: float, influence: np.ndarray) -> tuple[float, float]:
    """A 95% interval that treats the blocks, not the landslides, as independent."""
    from scipy.special import stdtrit

    count = len(influence)
    margin = stdtrit(count - 1, 0.975) * np.sqrt((influence**2).sum() * count / (count - 1))
    return float(estimate - margin), float(estimate + margin)


def class_rows(area: np.ndarray, landslides: np.ndarray) -> dict[str, np.ndarray]:
    """The class table's figures, from each class's square metres and landslides."""
    area_share, share = area / area.sum(), landslides / max(landslides.sum(), 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "landslides": landslides,
            "landslide_share": share,
            "landslides_per_100_km2": landslides / area * 1e8,
            "frequency_ratio": share / area_share,
        }
