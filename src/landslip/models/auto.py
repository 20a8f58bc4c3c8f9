"""The default model: three learners that err in different ways, averaged."""

from typing import Any

import numpy as np

from landslip.models.bagging import bag, negatives_a_tree
from landslip.models.base import Estimator, balanced, draw, seed_from
from landslip.models.growing import grow_randomised
from landslip.parallel import on_threads
from landslip.scoring import converting
from landslip.scoring.encoders import Ranks
from landslip.scoring.scorers import KernelSum, Link, Mean, Network, Standardise, Step, chain

LANDSLIDES_A_TREE = 4_000
MOST_LANDSLIDES = 20_000
UNLABELLED_ROWS = 12_000
CENTRES_A_CLASS = 700
COMPONENTS = 80


class Auto(Estimator):
    """The mean of randomised trees, boosted trees and a Gaussian-kernel logistic model, on ranked factors.

    Each weighs the landslides equally against the unlabelled rows. No leaf holds fewer than `min_leaf` rows
    and the kernel is wide, so a known landslide does not stand out as a lone spike.
    """

    def __init__(
        self, n_estimators: int = 300, *, min_leaf: int = 3, rounds: int = 300, random_state: Any = None
    ) -> None:
        self.n_estimators = n_estimators
        self.min_leaf = min_leaf
        self.rounds = rounds
        self.random_state = random_state

    def _randomised_trees(
        self, positives: np.ndarray, unlabelled: np.ndarray, random: np.random.Generator
    ) -> Step:
        shown, tries = min(len(positives), LANDSLIDES_A_TREE), max(1, positives.shape[1] // 3)
        trees, _, _ = bag(
            positives.astype(np.uint8),
            unlabelled.astype(np.uint8),
            self.n_estimators,
            (shown, negatives_a_tree(shown, len(unlabelled))),
            lambda columns, count, seed: grow_randomised(columns, count, tries, self.min_leaf, seed),
            random,
        )
        return chain(trees, Link("clip", 1 / self.n_estimators))

    def _boosted_trees(
        self, positives: np.ndarray, unlabelled: np.ndarray, random: np.random.Generator
    ) -> Step:
        import xgboost

        rows, labels, weights = _contrast(positives, unlabelled, random)
        settings = {
            "objective": "binary:logistic", "base_score": 0.5, "eta": 0.04, "max_depth": 6, "max_bin": 32,
            "subsample": 0.6, "colsample_bytree": 0.3, "min_child_weight": 3, "reg_lambda": 10,
            "nthread": 1, "seed": seed_from(random),
        }  # fmt: skip
        table = xgboost.QuantileDMatrix(rows, labels, weight=weights, max_bin=32, nthread=1)
        return converting.boosted(xgboost.train(settings, table, self.rounds))

    def _kernel_model(
        self, positives: np.ndarray, unlabelled: np.ndarray, random: np.random.Generator
    ) -> Step:
        """A Nyström approximation, in the leading principal components so that scoring stays quick."""
        from scipy import linalg
        from sklearn.linear_model import LogisticRegression

        rows, labels, weights = _contrast(positives, unlabelled, random)
        standardise = Standardise.of(rows[labels == 0])
        standard = standardise(rows)
        axes = np.linalg.eigh((standard.T * weights) @ standard)[1][:, -COMPONENTS:]
        axes_in_ranks = axes / standardise.spread[:, None]
        project = Network.of([axes_in_ranks], [-standardise.centre @ axes_in_ranks])
        projected = project(rows)
        centres = np.concatenate(
            [draw(projected[labels == label], CENTRES_A_CLASS, random) for label in (1, 0)]
        )
        basis = KernelSum("rbf", centres, np.zeros(len(centres)), 0.0, gamma=0.8 / rows.shape[1])
        gram = basis.kernels(centres.T).astype(np.float64) + 1e-3 * np.eye(len(centres))
        root = linalg.cholesky(gram, lower=True).astype(np.float32)
        features = linalg.solve_triangular(root, basis.kernels(projected.T), lower=True, check_finite=False).T
        model = LogisticRegression(C=10, tol=1e-4, max_iter=500).fit(features, labels, weights)
        coefficients = linalg.solve_triangular(root.T, model.coef_[0])
        fitted = KernelSum("rbf", centres, coefficients, float(model.intercept_[0]), basis.gamma)
        return chain(project, fitted, Link("logistic"))

    def _learn(self, X: np.ndarray, landslide: np.ndarray, random: np.random.Generator, **extra: Any) -> Step:
        self._require_counts("n_estimators", "min_leaf", "rounds")
        ranks = Ranks.of(X[draw(np.arange(len(X)), 20_000, random)])
        ranked = ranks(X)
        positives, unlabelled = ranked[landslide], ranked[~landslide]
        if len(positives) > MOST_LANDSLIDES:
            self.notes_.append(
                f"Each of the model's learners saw its own random {MOST_LANDSLIDES:,} of the landslides."
            )
        jobs = list(zip((self._randomised_trees, self._boosted_trees, self._kernel_model), random.spawn(3)))
        return chain(ranks, Mean(tuple(on_threads(lambda job: job[0](positives, unlabelled, job[1]), jobs))))


def _contrast(positives: np.ndarray, unlabelled: np.ndarray, random: np.random.Generator) -> tuple:
    positives = draw(positives, MOST_LANDSLIDES, random)
    return balanced(positives, draw(unlabelled, max(UNLABELLED_ROWS, len(positives)), random))
