"""Positive-unlabelled bagging (Mordelet and Vert 2014)."""

from typing import Any

import numpy as np

from landslip._compute import progress
from landslip._compute.draws import draw, seed_from
from landslip._compute.parallel import on_threads
from landslip.models.base import Estimator, by_landslide
from landslip.models.growing import Grower, padded
from landslip.models.scoring.encoders import Ranks
from landslip.models.scoring.scorers import Link, Step, chain, score
from landslip.models.scoring.trees import Tree, Trees

MOST_LANDSLIDES_A_TREE = 10_000
QUANTILE_ROWS = 5_000  # of each label
BATCH = 25


def balanced_ranks(X: np.ndarray, landslide: np.ndarray, random: np.random.Generator) -> Ranks:
    """Half of the quantiles are the landslides', so that trees can cut finely where those crowd."""
    rows = (
        np.resize(draw(np.flatnonzero(side), QUANTILE_ROWS, random), QUANTILE_ROWS) for side in (landslide, ~landslide)
    )
    return Ranks.of(X[np.concatenate(list(rows))])


def bag(
    table: np.ndarray, landslides: np.ndarray, ground: np.ndarray, count: int, sizes: tuple[int, int], grow: Grower,
    random: np.random.Generator, replace: bool = False,
) -> tuple[Trees, np.ndarray, np.ndarray]:  # fmt: skip
    """Grow each tree on fresh draws. Also give, for each row of `ground`, how many drew it and what they said.

    `table` holds `padded` ranks. `landslides` lists each one's rows in it, and a tree takes one of them.
    """

    def grow_batch(job: tuple[int, np.random.Generator]) -> tuple[list[Tree], np.ndarray, np.ndarray]:
        (size, own), trees = job, []
        times_drawn, said = np.zeros((2, len(table)))
        for _ in range(size):
            chosen = own.choice(landslides, sizes[0]) if replace else draw(landslides, sizes[0], own)
            cell = own.integers(chosen.shape[1], size=len(chosen)) if chosen.shape[1] > 1 else 0
            drawn = own.choice(ground, sizes[1], replace=replace)
            tree, rows, values = grow(table, chosen[np.arange(len(chosen)), cell], drawn, seed_from(own))
            trees.append(tree)
            times_drawn[rows] += 1
            said[rows] += values
        return trees, times_drawn[ground], said[ground]

    # A generator for each batch keeps the result free of the thread count.
    batches = np.diff(np.arange(0, count, BATCH), append=count)
    grown = on_threads(grow_batch, list(zip(batches, random.spawn(len(batches)))))
    trees, times_drawn, said = [], np.zeros(len(ground)), np.zeros(len(ground))
    for batch, batch_drew, batch_said in progress.track(grown, len(batches), "Growing trees"):
        trees += batch
        times_drawn += batch_drew
        said += batch_said
    return Trees.of(trees), times_drawn, said


def out_of_bag(totals: np.ndarray, trees: int, times_drawn: np.ndarray, said: np.ndarray) -> np.ndarray:
    """Each row's mean over the trees that did not draw it; or over all, if all did."""
    left_out = times_drawn < trees
    return np.clip((totals - said * left_out) / (trees - times_drawn * left_out), 0, 1)


def negatives_a_tree(landslides: int, unlabelled: int) -> int:
    """As many as the landslides, but never so many that a row is seldom left out."""
    return max(1, min(landslides, 2 * unlabelled // 3))


class PUBagging(Estimator):
    """Fully grown Gini trees, each on all the landslides and as many freshly drawn unlabelled rows.

    This is positive-unlabelled bagging (Mordelet and Vert 2014). The trees cut each factor at its 256 quantiles.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    random_state : int, optional
        The same number gives the same model.

    Attributes
    ----------
    training_scores_ : numpy.ndarray
        Each training row's mean over the trees that did not draw it as a negative.

    Examples
    --------
    >>> slope = np.linspace(0, 45, 500)[:, None]
    >>> model = landslip.PUBagging(100, random_state=0).fit(slope, (slope[:, 0] > 35) & (np.arange(500) % 5 == 0))
    >>> model.predict([[10.0], [40.0]]).tolist()
    [False, True]
    """

    def __init__(self, n_estimators: int = 1000, *, random_state: Any = None) -> None:
        self.n_estimators = n_estimators
        self.random_state = random_state

    def _learn(self, X: np.ndarray, landslide: np.ndarray, random: np.random.Generator, ground: Any) -> Step:
        self._require_counts("n_estimators")
        ranks = self.borrowed.steps[0] if self.borrowed else balanced_ranks(X, landslide, random)
        ranked, landslides, unlabelled = ranks(X), by_landslide(landslide, ground), np.flatnonzero(~landslide)
        each_tree = min(len(landslides), MOST_LANDSLIDES_A_TREE)
        if each_tree < len(landslides):
            self.notes_.append(f"Each tree saw its own random {each_tree:,} of the landslides.")
        sizes = each_tree, negatives_a_tree(each_tree, len(unlabelled))
        trees, *in_bag = bag(
            padded(ranked), landslides, unlabelled, self.n_estimators, sizes, Grower(X.shape[1]), random
        )
        totals = score(trees, ranked)
        self.training_scores_ = np.clip(totals / self.n_estimators, 0, 1)
        self.training_scores_[unlabelled] = out_of_bag(totals[unlabelled], self.n_estimators, *in_bag)
        return chain(ranks, trees, Link("clip", 1 / self.n_estimators))
