"""Fit and test a method on one fold. Only the test rows are scored, never a whole map."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from landslip._compute.blas import one_blas_thread
from landslip.core.errors import InputError
from landslip.core.odds import odds_of, score_of
from landslip.core.sample import Sample
from landslip.models.fitted import Fitted
from landslip.models.fitting import fit_method, fitted_rows, negatives_among
from landslip.models.gaps import InventoryGaps, outside_gaps
from landslip.models.scoring.scorers import score
from landslip.models.settings import Method, Screening
from landslip.validation.importance import permutation_losses
from landslip.validation.measures import roc_auc
from landslip.validation.splits import Split

Groups = Sequence[Sequence[int]]  # of columns, to be permuted for their importance


def unit_scores(fitted: Fitted, method: Method, sample: Sample, rows: np.ndarray) -> np.ndarray:
    """The scores of the marked rows. A model of cells gives a polygon the mean odds of its sampled cells."""
    cells = fitted_rows(method, sample)
    if cells is sample:
        return score(fitted.scorer, sample.X.T.compress(rows, axis=1).T).astype(np.float32)
    assert cells.zone is not None and sample.centre is not None
    units, pooled = sample.unit[rows], np.flatnonzero(np.isin(cells.zone, sample.unit[rows]) & (cells.area > 0))
    centres = np.minimum(np.searchsorted(cells.unit, sample.centre[rows]), len(cells) - 1)
    odds = odds_of(score(fitted.scorer, cells.X[np.append(pooled, centres)]))
    zone = np.searchsorted(units, cells.zone[pooled])
    total, count = np.bincount(zone, odds[: len(pooled)], len(units)), np.bincount(zone, minlength=len(units))
    return score_of(np.where(count > 0, total / np.maximum(count, 1), odds[len(pooled) :]))


@dataclass(frozen=True)
class FoldTest:
    """One fold's work, in a form that can be sent to another process."""

    sample: Sample
    rule: Screening
    gaps: InventoryGaps | None = None  # of the whole inventory: they choose test ground, and no fit sees them

    @one_blas_thread()
    def __call__(self, job: tuple[tuple[Method, Groups], Split, int]) -> dict[str, Any]:
        (method, groups), split, seed = job
        fitted = fit_method(method, split.train_sample(self.sample), self.rule, seed)
        scores = unit_scores(fitted, method, self.sample, split.test)
        result: dict[str, Any] = {"scores": scores, "notes": fitted.notes}
        if (own_negatives := method.negatives not in (None, "random")) or groups:
            test = outside_gaps(split.test_sample(self.sample), self.gaps)
        if own_negatives:
            with suppress(InputError):  # a small test region may hold no ground that the sampler accepts
                chosen = negatives_among(method, test, list(fitted.used), seed)
                result["auc_on_own_negatives"] = roc_auc(scores[test.counts > 0], scores[chosen])
        if groups:  # the headline scheme, whose fits go on to test the reach
            result["fit"] = Fitted(fitted.scorer, fitted.used)
            result["losses"] = permutation_losses(fitted.scorer, fitted_rows(method, test), groups, seed)
        return result
