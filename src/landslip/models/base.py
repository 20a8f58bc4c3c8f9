"""What every estimator shares: input checks, and prediction through its plain-array scorer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from landslip._compute.blas import one_blas_thread
from landslip._compute.draws import draw
from landslip.core.errors import InputError
from landslip.models.scoring.scorers import Step, score


def by_landslide(landslide: np.ndarray, ground: Any) -> np.ndarray:
    """The landslides' row numbers, with a line for each. `ground` says if each has several rows, side by side."""
    return np.flatnonzero(landslide).reshape(-1, getattr(ground, "cells_each", 1))


class Estimator(ClassifierMixin, BaseEstimator):
    """After `fit`, `scorer_` is the whole fitted model, and `notes_` says if any rows were left out."""

    random_state: Any = None
    borrowed: Any = None  # an earlier fit's `scorer_`, whose scaling and basis this fit may reuse

    def _learn(self, X: np.ndarray, landslide: np.ndarray, random: np.random.Generator, ground: Any) -> Step:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, ground: Any = None) -> Self:
        """Learn from landslides and unlabelled rows.

        Parameters
        ----------
        X : array-like
            A row for each mapping unit, and a column for each factor.
        y : array-like
            1 for a landslide, and 0 for an unlabelled row.
        ground : SpatialContext, optional
            Where the rows lie and how steep they are, which some samplers need.
        """
        X, y = validate_data(self, X, y, dtype=np.float32, ensure_all_finite=self._finite())
        check_classification_targets(y)
        self.classes_, landslide = np.unique(y, return_inverse=True)
        if len(self.classes_) > 2:
            raise ValueError(f"Only binary classification is supported; y has the classes {self.classes_}.")
        if len(self.classes_) < 2:
            raise ValueError("y has only one class; it needs both landslides and unlabelled rows.")
        self.notes_: list[str] = []
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        with one_blas_thread():
            self.scorer_ = self._learn(X, landslide == 1, random, ground)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The second column is the susceptibility score. It ranks ground; it is no probability of failure."""
        check_is_fitted(self, "scorer_")
        scores = score(
            self.scorer_, validate_data(self, X, dtype=np.float32, reset=False, ensure_all_finite=self._finite())
        )
        return np.column_stack([1 - scores, scores])

    def predict(self, X: Any) -> np.ndarray:
        above = self.predict_proba(X)[:, 1] > 0.5
        return self.classes_[above.astype(int)]

    def _finite(self) -> bool | str:
        return "allow-nan" if self.__sklearn_tags__().input_tags.allow_nan else True

    def _at_most(self, rows: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
        if len(rows) > most:
            self.notes_.append(f"The model cannot take so many landslides, so it used {most:,} drawn at random.")
        return draw(rows, most, random)

    def _require_counts(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            if not isinstance(value, int | np.integer) or value < 1:
                raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
