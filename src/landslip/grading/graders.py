"""Graded hazard: four ordered levels for mines and other sites, with probabilities from bootstrap refits."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from landslip._compute.blas import one_blas_thread
from landslip._compute.parallel import on_threads
from landslip.models.scoring import converting
from landslip.models.scoring.scorers import Standardise, Step

LEVELS = 4
NOISE = 0.1  # standard deviations, added to the copies that balance the levels


def oversampled(rows: np.ndarray, levels: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    counts = np.bincount(levels)
    copies = np.concatenate(
        [random.choice(np.flatnonzero(levels == level), counts.max() - counts[level]) for level in np.unique(levels)]
    )
    noisy = rows[copies] + random.normal(0, NOISE, (len(copies), rows.shape[1]))
    return np.concatenate([rows, noisy]).astype(np.float32), np.append(levels, levels[copies])


@dataclass(frozen=True)
class Grader:
    """Gives each row one level."""

    levels: np.ndarray  # those that it was shown
    deciders: tuple[Step, ...]
    pairwise: bool = False

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        if len(self.levels) == 1:
            return np.full(len(rows), self.levels[0])
        decisions = np.vstack([decider(rows).T for decider in self.deciders])
        if self.pairwise:
            votes = np.zeros((len(self.levels), len(rows)), np.uint8)
            for (low, high), above in zip(combinations(range(len(self.levels)), 2), decisions > 0):
                votes[high] += above
                votes[low] += ~above
            decisions = votes
        return self.levels[decisions.argmax(axis=0)]


def _svm(rows: np.ndarray, above: np.ndarray) -> Step:
    from sklearn.svm import SVC

    return converting.decision(SVC(kernel="poly", degree=3, C=1, gamma="auto", coef0=0.5).fit(rows, above))


def fit_grader(rows: np.ndarray, levels: np.ndarray, model: str, random: np.random.Generator) -> Grader:
    rows, levels = oversampled(rows, levels, random)
    present = np.unique(levels)
    if len(present) == 1:
        return Grader(present, ())
    if model == "mlp":
        from landslip.grading.network import train

        return Grader(present, (train(rows, levels, LEVELS, random),))
    if model == "svm":
        pairs = [(np.isin(levels, pair), pair[1]) for pair in combinations(present, 2)]
        return Grader(present, tuple(_svm(rows[among], levels[among] == high) for among, high in pairs), pairwise=True)
    return Grader(present, tuple(_svm(rows, levels == level) for level in present))


@dataclass(frozen=True)
class BootstrapGrader:
    """A level's probability is the share of refits that choose it."""

    standardise: Standardise
    graders: tuple[Grader, ...]

    @classmethod
    def fit(cls, rows: np.ndarray, levels: np.ndarray, model: str, refits: int, seed: int) -> "BootstrapGrader":
        standardise = Standardise.of(rows)
        standard = standardise(rows)

        def refit(random: np.random.Generator) -> Grader:
            drawn = random.integers(len(rows), size=len(rows))
            return fit_grader(standard[drawn], levels[drawn], model, random)

        with one_blas_thread():
            return cls(standardise, tuple(on_threads(refit, np.random.default_rng(seed).spawn(refits))))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        standard = self.standardise(rows)
        votes = np.zeros((LEVELS, len(rows)))
        for grader in self.graders:
            votes += grader(standard) == np.arange(LEVELS)[:, None]
        return votes.T / len(self.graders)


def median_level(probabilities: np.ndarray) -> np.ndarray:
    """The level with the least expected distance from the truth; a tie goes to the more hazardous."""
    return (probabilities.cumsum(axis=1) > 0.5 + 1e-9).argmax(axis=1)
