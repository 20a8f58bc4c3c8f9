"""The contrastive network of PU-pullbaggingDT, and its mean with bagging."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from landslip._compute import progress
from landslip._compute.draws import draw, seed_from
from landslip._compute.parallel import on_threads
from landslip.core.errors import InputError
from landslip.models.bagging import PUBagging
from landslip.models.base import Estimator
from landslip.models.scoring.scorers import Link, Mean, Network, Standardise, Step, chain, score

REFERENCE_ROWS, VALIDATION_ROWS = 256, 1024  # a mean direction is steady with the first; an accuracy needs more
MOST_COLUMNS = 400


class Candidate(NamedTuple):
    accuracy: float
    likeness: float  # of the validation landslides to the unlabelled rows; the paper's "distance"
    network: Network


def _directions(network: Network, rows: np.ndarray) -> np.ndarray:
    encoded = network(rows)
    return encoded / np.sqrt((encoded**2).sum(axis=1, keepdims=True) + 1e-12)


def best_epoch(epochs: list[Candidate], threshold: float) -> Candidate:
    """The farthest epoch that meets the accuracy threshold; if none does, the farthest of the most accurate."""
    return max(epochs, key=lambda epoch: (min(epoch.accuracy, threshold), -epoch.likeness))


class PUContrastive(Estimator):
    """Scores a row by its mean cosine to the landslides, in a space learned with the PUpull loss.

    Parameters
    ----------
    accuracy : float
        The share of validation landslides that an epoch must place near the others to be kept.
    folds : int
        How many networks are trained, each validated on its own part of the landslides.
    epochs, batch_size, learning_rate
        Of the training. An epoch is seven steps.
    random_state : int, optional
        The same number gives the same model.

    Examples
    --------
    >>> slope = np.linspace(0, 45, 500)[:, None]
    >>> slid = (slope[:, 0] > 35) & (np.arange(500) % 5 == 0)
    >>> model = landslip.PUContrastive(folds=2, epochs=8, random_state=0).fit(slope, slid)
    >>> gentle, steep = model.predict_proba([[10.0], [40.0]])[:, 1]
    >>> bool(0 <= gentle <= 1 and 0 <= steep <= 1)
    True
    """

    def __init__(
        self,
        *,
        accuracy: float = 0.95,
        folds: int = 10,
        epochs: int = 60,
        batch_size: int = 256,
        learning_rate: float = 1e-4,
        random_state: Any = None,
    ) -> None:
        self.accuracy = accuracy
        self.folds = folds
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.random_state = random_state

    def _train_fold(self, positives: np.ndarray, test: np.ndarray, unlabelled: np.ndarray, seed: int) -> Candidate:
        from landslip.models.pull_training import train

        random = np.random.default_rng(seed)
        train_rows = positives if test.all() else positives[~test]
        sizes = REFERENCE_ROWS, VALIDATION_ROWS, REFERENCE_ROWS
        sets = [draw(rows, size, random) for rows, size in zip((train_rows, positives[test], unlabelled), sizes)]
        rows, ends = np.concatenate(sets), np.cumsum([len(part) for part in sets])
        epochs = []
        for layers in train(train_rows, unlabelled, self.epochs, self.batch_size, float(self.learning_rate), seed):
            network = Network.of([weights for weights, _ in layers], [bias for _, bias in layers])
            training, validation, others = np.split(_directions(network, rows), ends[:2])
            accuracy = np.mean(validation @ training.mean(axis=0) > 0)
            epochs.append(Candidate(float(accuracy), float(validation.mean(axis=0) @ others.mean(axis=0)), network))
        return best_epoch(epochs, self.accuracy)

    def _learn(self, X: np.ndarray, landslide: np.ndarray, random: np.random.Generator, ground: Any) -> Step:
        self._require_counts("folds", "epochs", "batch_size")
        if not 0 < self.accuracy <= 1:
            raise InputError(f"accuracy must be above 0 and at most 1, not {self.accuracy!r}.")
        if X.shape[1] > MOST_COLUMNS:
            raise InputError(f"The network takes at most {MOST_COLUMNS} encoded columns, not {X.shape[1]}.")
        standardise = Standardise.of(X)
        rows = np.ascontiguousarray(standardise(X))
        positives, unlabelled = rows[landslide], rows[~landslide]
        fold = random.permutation(len(positives)) % self.folds
        jobs = [(fold == number, seed_from(random)) for number in np.unique(fold)]
        trained = on_threads(lambda job: self._train_fold(positives, job[0], unlabelled, job[1]), jobs)
        candidates = list(progress.track(trained, len(jobs), "Training the network"))
        reached = min(self.accuracy, max(candidate.accuracy for candidate in candidates))
        ranked = sorted((each for each in candidates if each.accuracy >= reached), key=lambda each: each.likeness)
        scorers = []
        for candidate in (ranked[0], ranked[-1]):
            network = replace(candidate.network, direction=_directions(candidate.network, positives).mean(axis=0))
            cosines = score(network, rows)
            scorers.append(chain(network, Link.between(float(cosines.min()), float(cosines.max()))))
        return chain(standardise, Mean(tuple(scorers)))


class PUPullBagging(PUContrastive):
    """PU-pullbaggingDT: the mean of `PUBagging` and `PUContrastive` (Ouyang et al. 2024).

    Parameters
    ----------
    n_estimators : int
        The number of bagged trees.
    accuracy, folds, epochs, batch_size, learning_rate, random_state
        As for `PUContrastive`.

    Examples
    --------
    >>> slope = np.linspace(0, 45, 500)[:, None]
    >>> slid = (slope[:, 0] > 35) & (np.arange(500) % 5 == 0)
    >>> model = landslip.PUPullBagging(50, folds=2, epochs=8, random_state=0).fit(slope, slid)
    >>> gentle, steep = model.predict_proba([[10.0], [40.0]])[:, 1]
    >>> bool(gentle < steep)
    True
    """

    def __init__(
        self,
        n_estimators: int = 1000,
        *,
        accuracy: float = 0.95,
        folds: int = 10,
        epochs: int = 60,
        batch_size: int = 256,
        learning_rate: float = 1e-4,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        super().__init__(
            accuracy=accuracy, folds=folds, epochs=epochs, batch_size=batch_size,
            learning_rate=learning_rate, random_state=random_state,
        )  # fmt: skip

    def _learn(self, X: np.ndarray, landslide: np.ndarray, random: np.random.Generator, ground: Any) -> Step:
        network = super()._learn(X, landslide, random, ground)
        bagging = PUBagging(self.n_estimators, random_state=seed_from(random)).fit(X, landslide, ground)
        self.notes_ += bagging.notes_
        self.training_scores_ = (bagging.training_scores_ + score(network, X)) / 2
        return Mean((bagging.scorer_, network))
