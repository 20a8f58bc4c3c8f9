"""Test one method, or several on the same folds, on landslides that they were not fitted on."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from landslip._compute.blas import one_blas_thread
from landslip.core.errors import InputError
from landslip.core.parsing import parse_section
from landslip.models.fitting import build_estimator, fitted_rows
from landslip.models.settings import Method, Screening
from landslip.validation.cross_validation import plan_validation, run_folds
from landslip.validation.folds import FoldTest
from landslip.validation.importance import factor_groups
from landslip.validation.results import ValidationResult
from landslip.validation.settings import Validation
from landslip.workflow.dataset import Dataset, Prepared
from landslip.workflow.further_tests import FurtherTests

ModelLike = str | Mapping[str, Any] | Any  # a name, settings like the study's [model], or a scikit-learn classifier


def method_of(model: ModelLike) -> Method:
    """A mistyped option is refused here, before any slow work."""
    method = parse_section(Method, model, "model")
    if method.family in ("two-class", "unlabelled"):
        build_estimator(method, 0)
    return method


def screening_of(screening: Any) -> Screening:
    return parse_section(Screening, {"apply": screening} if isinstance(screening, bool) else screening, "screening")


def validation_of(scheme: str | None, settings: Mapping[str, Any]) -> Validation:
    validation = parse_section(Validation, {**settings, **({"scheme": scheme} if scheme else {})}, "validation")
    if validation.scheme == "none":
        raise InputError("This needs validation: choose a scheme other than none.")
    return validation


def groups_of(method: Method, prepared: Prepared) -> dict[str, tuple[int, ...]]:
    sample = fitted_rows(method, prepared.surveyed)
    if method.family == "floor":
        return {column.name: (index,) for index, column in enumerate(sample.columns) if column.name.lower() == "slope"}
    return factor_groups(sample, sample.used if method.multiscale else sample.plain_columns())


@one_blas_thread()
def validate(
    data: Dataset, method: Method, settings: Validation, rule: Screening, beside: bool
) -> ValidationResult | None:
    prepared, seed = data.prepared([method]), data.settings.seed
    plans = plan_validation(prepared.sample, prepared.gaps, settings, seed, data.log, beside)
    if not plans:
        if settings.customary or settings.test:
            data.log.note("Validation is off, so the customary and the fixed test were left out too.")
        return None
    further = FurtherTests(data, [method], settings, rule, plans[0])
    groups, results = groups_of(method, prepared), []
    jobs = [((method, list(groups.values())), plans[0]), *(((method.lighter(), []), plan) for plan in plans[1:])]
    folds = run_folds(FoldTest(prepared.sample, rule, prepared.gaps), jobs, seed)
    for plan, own_folds in zip(plans, folds):
        results.append(plan.score(own_folds, method.title))
        results[-1].slope_alone, results[-1].details = plan.slope_alone(), plan.details()
    columns, losses = fitted_rows(method, prepared.sample).columns, np.array([fold["losses"] for fold in folds[0]])
    importance = {
        "group": list(groups),
        "factors": [[columns[index].name for index in members] for members in groups.values()],
        "auc_lost": losses.mean(axis=0),
        "sd": losses.std(axis=0, ddof=1),
    }
    results[0].importance = pd.DataFrame(importance).sort_values(
        "auc_lost", ascending=False, kind="stable", ignore_index=True
    )
    results[0].beside = results[1] if len(results) > 1 else None
    further.add_to(results[0], method)
    return results[0]


def cross_validate(
    data: Dataset,
    model: ModelLike = "auto",
    scheme: str | None = None,
    *,
    screening: bool | Mapping[str, Any] = False,
    beside: bool = False,
    **settings: Any,
) -> ValidationResult:
    """Measure how well a method finds landslides that it was not fitted on.

    All that learns from the landslides, from the inventory's gaps to the model, is fitted again inside each fold.

    Parameters
    ----------
    data : Dataset
        From `load_dataset`, with landslides.
    model : str, dict or classifier
        A name such as "auto" or "svm+som-ocsvm", settings like the study's ``[model]``, or a scikit-learn classifier.
    scheme : str, optional
        "spatial", "random", "holdout" or "date". By default spatial, or random for a table with no coordinates.
    screening : bool or dict
        Whether to drop redundant factors, or settings like the study's ``[screening]``.
    beside : bool
        Also test under a second scheme: random beside spatial, and spatial beside any other.
    **settings
        Keys of the study's ``[validation]``, such as ``folds``, ``buffer``, ``customary`` and ``test``.

    Returns
    -------
    ValidationResult

    Examples
    --------
    >>> scores = landslip.cross_validate(data, "logistic", folds=3)
    >>> scores.auc > 0.8, list(scores.folds.index)
    (True, [1, 2, 3])
    """
    result = validate(data, method_of(model), validation_of(scheme, settings), screening_of(screening), beside)
    assert result
    return result
