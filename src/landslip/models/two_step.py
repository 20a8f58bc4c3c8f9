"""Positive-unlabelled methods that first look for reliable negatives."""

import math
from typing import Any

import numpy as np

from landslip._compute.draws import balanced, draw, seed_from
from landslip.core.errors import InputError
from landslip.models import classifiers
from landslip.models.bagging import bag, balanced_ranks, out_of_bag
from landslip.models.base import Estimator
from landslip.models.growing import Grower, padded
from landslip.models.scoring import converting
from landslip.models.scoring.scorers import Link, Standardise, Step, chain, score
from landslip.models.scoring.trees import Trees

MOST_LANDSLIDES = 10_000


class AdaPURF(Estimator):
    """Adaptive positive-unlabelled sampling with random forests.

    Each round draws stable rows from the unlabelled ones with weight 1 - score, fits a forest, and scores them
    again, so that ground which looks like a landslide is drawn less and less.

    Parameters
    ----------
    n_estimators : int, default=100
        The trees in each forest.
    rounds : int, default=5
        How many times the weights are updated.
    forests : int, default=5
        How many forests, drawn with the last weights, are averaged for the final score.
    random_state : int, RandomState or None, default=None
        Give a number for the same fit every time.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(400, 2))
    >>> y = np.hypot(*(X - 1).T) < 0.8  # simulated landslides, around (1, 1)
    >>> model = landslip.AdaPURF(20, rounds=1, forests=1, random_state=0).fit(X, y)
    >>> near, far = model.predict_proba([[1, 1], [-1, -1]])[:, 1]
    >>> bool(near > far)
    True
    """

    def __init__(self, n_estimators: int = 100, *, rounds: int = 5, forests: int = 5, random_state: Any = None) -> None:
        self.n_estimators = n_estimators
        self.rounds = rounds
        self.forests = forests
        self.random_state = random_state

    def _learn(self, X: np.ndarray, landslide: np.ndarray, random: np.random.Generator, ground: Any) -> Step:
        self._require_counts("n_estimators", "rounds", "forests")
        ranks = self.borrowed.steps[0] if self.borrowed else balanced_ranks(X, landslide, random)
        ranked, rows = ranks(X), np.flatnonzero(~landslide)
        table, unlabelled = padded(ranked), ranked.T[:, rows].T
        landslides = self._at_most(np.flatnonzero(landslide), MOST_LANDSLIDES, random)[:, None]
        grow, size = Grower(X.shape[1], tries=math.isqrt(X.shape[1])), min(len(landslides), len(rows))
        scores, forests = np.zeros(len(rows)), []
        for number in range(self.rounds + self.forests):
            chance = 1 - scores + 1e-9
            drawn = random.choice(len(rows), size, False, chance / chance.sum())
            trees, *in_bag = bag(table, landslides, rows[drawn], self.n_estimators, (size, size), grow, random, True)
            if number < self.rounds:
                totals = score(trees, unlabelled)
                scores = np.clip(totals / self.n_estimators, 0, 1)
                # A forest has memorised the rows that it drew, so they take its out-of-bag scores.
                scores[drawn] = out_of_bag(totals[drawn], self.n_estimators, *in_bag)
            else:
                forests.append(trees)
        return chain(ranks, Trees.joined(forests), Link("clip", 1 / (self.n_estimators * self.forests)))


class SpyDNN(Estimator):
    """A neural network, fitted on stable ground that is found with the spy technique.

    Some landslides, the spies, are hidden among the unlabelled rows. The scores that a first network gives them show
    how low a score must be to mark stable ground. A second network is fitted on that ground.

    Parameters
    ----------
    spies : float, default=0.15
        The share of the landslides to hide.
    quantile : float, default=0.15
        Rows that score under this quantile of the spies' scores count as stable.
    random_state : int, RandomState or None, default=None
        Give a number for the same fit every time.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(400, 2))
    >>> y = np.hypot(*(X - 1).T) < 0.8  # simulated landslides, around (1, 1)
    >>> model = landslip.SpyDNN(random_state=0).fit(X, y)
    >>> near, far = model.predict_proba([[1, 1], [-1, -1]])[:, 1]
    >>> bool(near > far)
    True
    """

    def __init__(self, *, spies: float = 0.15, quantile: float = 0.15, random_state: Any = None) -> None:
        self.spies = spies
        self.quantile = quantile
        self.random_state = random_state

    def _learn(self, X: np.ndarray, landslide: np.ndarray, random: np.random.Generator, ground: Any) -> Step:
        if not (0 < self.spies < 1 and 0 <= self.quantile < 1):
            raise InputError(f"spies and quantile must lie between 0 and 1, not {self.spies} and {self.quantile}.")
        standardise = Standardise.of(X)
        positives = standardise(self._at_most(X[landslide], MOST_LANDSLIDES, random))
        unlabelled = standardise(X[~landslide])

        def network(known: np.ndarray, negatives: np.ndarray) -> Step:
            rows, labels, _ = balanced(known, negatives)
            return converting.scorer_of(classifiers.fit_quietly(classifiers.mlp(), rows, labels, seed_from(random)))

        spy = random.permutation(len(positives)) < max(1, round(self.spies * len(positives)))
        known = positives if spy.all() else positives[~spy]
        first = network(known, draw(np.concatenate([unlabelled, positives[spy]]), len(known), random))
        scores = score(first, unlabelled)
        limit = max(np.quantile(score(first, positives[spy]), self.quantile), np.quantile(scores, 0.01))
        return chain(standardise, network(positives, draw(unlabelled[scores <= limit], len(positives), random)))
