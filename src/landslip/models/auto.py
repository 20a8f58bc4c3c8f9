"""The default model: three learners that err in different ways, averaged."""

from typing import Any

import numpy as np

from landslip._compute.draws import draw
from landslip._compute.parallel import on_threads
from landslip.models.additive import fit_additive
from landslip.models.bagging import bag, negatives_a_tree
from landslip.models.base import Estimator, by_landslide
from landslip.models.growing import Grower, padded
from landslip.models.kernel_logistic import fit_kernel_logistic, refit_kernel_logistic
from landslip.models.scoring.encoders import Ranks
from landslip.models.scoring.scorers import Link, Mean, Step, chain
from landslip.models.scoring.tree_program import HIGHEST_WHOLE

LANDSLIDES_A_TREE = 4_000
MOST_LANDSLIDES = 20_000
LANDSLIDE_ROWS, UNLABELLED_ROWS = 27, 40  # of a logistic model, for each centre of a class
QUANTILE_ROWS = 20_000
NEIGHBOURHOOD = 0.03  # of the area's width


def _cluster_weights(xy: np.ndarray, landslides: np.ndarray) -> np.ndarray:
    """Landslides in a crowd share a storm and a surveyor, so each says less than one that lies alone."""
    from scipy.spatial import KDTree

    places, radius = xy[landslides[:, 0]], NEIGHBOURHOOD * np.sqrt(np.ptp(xy[:, 0]) * np.ptp(xy[:, 1]))
    return KDTree(places).query_ball_point(places, radius, return_length=True) ** -0.5


class Auto(Estimator):
    """The default model: the mean of three learners on ranked factors.

    They are bagged randomised trees, a Gaussian-kernel logistic model and an additive logistic model. Each
    weighs the landslides equally against the unlabelled rows, and none is tuned to an area.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    min_leaf : int
        The fewest rows in a leaf, so that a known landslide does not stand out as a lone spike.
    rounds : int
        The most steps that the logistic models' solver may take.
    centres : int
        The kernel's centres, from the landslides and again from the unlabelled rows. Both logistic models are
        fitted on 40 unlabelled rows for each, and on at least 4,800.
    random_state : int, optional
        The same number gives the same model.

    Examples
    --------
    >>> slope = np.linspace(0, 45, 500)[:, None]
    >>> model = landslip.Auto(50, random_state=0).fit(slope, (slope[:, 0] > 35) & (np.arange(500) % 5 == 0))
    >>> model.predict([[10.0], [40.0]]).tolist()
    [False, True]
    """

    def __init__(
        self,
        n_estimators: int = 250,
        *,
        min_leaf: int = 5,
        rounds: int = 300,
        centres: int = 300,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_leaf = min_leaf
        self.rounds = rounds
        self.centres = centres
        self.random_state = random_state

    def _randomised_trees(
        self, ranked: np.ndarray, landslides: np.ndarray, unlabelled: np.ndarray, random: np.random.Generator
    ) -> Step:
        each_tree = min(len(landslides), LANDSLIDES_A_TREE)
        grow = Grower(ranked.shape[1], randomised=True, min_leaf=max(1, min(self.min_leaf, each_tree // 4)))
        sizes = each_tree, negatives_a_tree(each_tree, len(unlabelled))
        trees, _, _ = bag(padded(ranked), landslides, unlabelled, self.n_estimators, sizes, grow, random)
        return chain(trees, Link("clip", 1 / (self.n_estimators * HIGHEST_WHOLE)))

    def _contrast(
        self,
        ranked: np.ndarray,
        landslides: np.ndarray,
        weights: np.ndarray,
        unlabelled: np.ndarray,
        random: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows, labels and weights. A landslide's cells share its weight, and the ground weighs as they all do."""
        chosen = draw(np.arange(len(landslides)), MOST_LANDSLIDES, random)
        centres = max(self.centres, 120)
        cells = landslides[chosen, : max(1, LANDSLIDE_ROWS * centres // len(chosen))]
        ground = draw(unlabelled, max(UNLABELLED_ROWS * centres, len(chosen)), random)
        shares = np.repeat(weights[chosen] / weights[chosen].mean() / cells.shape[1], cells.shape[1])
        return (
            ranked.T.take(np.append(cells, ground), axis=1).T,
            np.repeat([1, 0], [len(shares), len(ground)]),
            np.append(shares, np.full(len(ground), len(chosen) / len(ground))),
        )

    def _kernel_model(self, contrast: tuple, random: np.random.Generator) -> Step:
        rows, labels, weights = contrast
        if self.borrowed:
            earlier = self.borrowed.steps[-1].parts[-1]
            return refit_kernel_logistic(earlier, rows, labels, weights, 2 * self.centres, self.rounds, random)
        return fit_kernel_logistic(rows, labels, weights, self.centres, self.rounds, random)

    def _learn(self, X: np.ndarray, landslide: np.ndarray, random: np.random.Generator, ground: Any) -> Step:
        self._require_counts("n_estimators", "min_leaf", "rounds", "centres")
        landslides, unlabelled = by_landslide(landslide, ground), np.flatnonzero(~landslide)
        even, xy = np.ones(len(landslides)), getattr(ground, "xy", None)
        uneven = even if xy is None else _cluster_weights(xy, landslides)
        quantile_rows = draw(unlabelled, QUANTILE_ROWS, random)
        ranks = self.borrowed.steps[0] if self.borrowed else Ranks.of(X.T.take(quantile_rows, axis=1).T)
        ranked = ranks(X)
        if len(landslides) > MOST_LANDSLIDES:
            self.notes_.append(
                f"Each of the model's learners saw its own random {MOST_LANDSLIDES:,} of the landslides."
            )
        learners = (
            lambda own: self._randomised_trees(ranked, landslides, unlabelled, own),
            lambda own: fit_additive(*self._contrast(ranked, landslides, even, unlabelled, own), self.rounds, own),
            lambda own: self._kernel_model(self._contrast(ranked, landslides, uneven, unlabelled, own), own),
        )
        return chain(ranks, Mean(tuple(on_threads(lambda job: job[0](job[1]), list(zip(learners, random.spawn(3)))))))
