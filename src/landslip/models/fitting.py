"""Fit one method on one sample. All that learns from labels happens here, and so inside every fold."""

import importlib
from dataclasses import replace
from typing import Any, cast

import numpy as np

from landslip._compute.blas import one_blas_thread
from landslip.core import names
from landslip.core.errors import InputError, require_choice
from landslip.core.sample import Sample
from landslip.models import screening
from landslip.models.bivariate import summed
from landslip.models.encoding import holding_bias, plain_encoding, weight_encoding
from landslip.models.fitted import Fitted
from landslip.models.gaps import find_gaps, outside_gaps
from landslip.models.samplers import Request, choose_negatives
from landslip.models.scoring.encoders import Encoding
from landslip.models.scoring.scorers import Chain, Link, Step, chain
from landslip.models.settings import Method, Screening
from landslip.models.shalstab.fitting import fit_shalstab
from landslip.models.shalstab.settings import Soil
from landslip.models.training_rows import FootprintContext, TrainingRows, training_rows
from landslip.models.two_class import TwoClass


def build_estimator(method: Method, seed: int) -> Any:
    """The method's scikit-learn estimator, unfitted."""
    from sklearn.base import clone

    if isinstance(method.name, str):
        module, builder = names.MODELS[method.name].builder.split(":")
        estimator = getattr(importlib.import_module(f"landslip.models.{module}"), builder)()
    else:
        estimator = clone(method.name)
    for option in method.options:
        require_choice(f"option of {method.title}:", option, estimator.get_params())
    options = {key: tuple(value) if isinstance(value, list) else value for key, value in method.options.items()}
    estimator.set_params(**options)
    if method.family == "two-class":
        settings = method.model_dump(include={"tune", "buffer", "low_slope"})
        estimator = TwoClass(estimator, negatives=method.negatives or "random", **settings)
    return estimator.set_params(random_state=seed)


def _weights(sample: Sample, used: list[int], method: Method, weighting: str) -> tuple[Encoding, list[dict]]:
    area, counts = sample.area / sample.unit_area, _landslide_shares(sample)
    # A unit can hold several landslides; the formulas need their density to stay below 1.
    scale = 1.0 if sample.of_cells else max(1.0, counts.sum() / (counts > 0).sum())
    return weight_encoding(
        sample.X, sample.columns, used, counts, area * scale, weighting, method.factor_classes, method.factor_scheme
    )


def _landslide_shares(sample: Sample) -> np.ndarray:
    """Each landslide, shared out among its cells."""
    rows = sample.footprint_rows
    return np.bincount(rows.ravel(), minlength=len(sample)) / rows.shape[1]


def _context(sample: Sample, training: TrainingRows, used: list[int], method: Method) -> FootprintContext:
    rows = training.rows
    return FootprintContext(
        None if sample.xy is None else sample.xy[rows],
        None if sample.slope is None else sample.slope[rows],
        lambda: _weights(sample, used, method, "frequency-ratio")[0](sample.X[rows]),
        training.cells_each,
    )


def columns_for(method: Method, sample: Sample, rule: Screening, seed: int) -> tuple[list[int], dict[str, str]]:
    plain, dropped = sample.plain_columns(), {}
    if method.family == "floor":
        slope = [index for index in plain if sample.columns[index].name.lower() == "slope"]
        if not slope:
            raise InputError("The model 'slope' needs a factor named slope.")
        return slope, {}
    if rule.apply:
        dropped = screening.redundant(sample, plain, screening.importance(sample, plain, rule, seed), rule)
    return [
        index
        for index in (sample.used if method.multiscale else plain)
        if sample.columns[index].name not in dropped
        and not (sample.columns[index].optional and sample.columns[index].family in dropped)
    ], dropped


def _preparation(method: Method, sample: Sample, used: list[int]) -> tuple[list[Step], list[dict]]:
    """The steps from raw factors to what the model takes, and the class weights among them."""
    weighting = method.name if method.family == "bivariate" else method.encoding
    hold = holding_bias(sample.X[sample.landslides], sample.columns, used)
    if weighting == "none":
        return [*hold, plain_encoding(sample.X, sample.columns, used)], []
    encoding, table = _weights(sample, used, method, weighting)
    return [*hold, encoding], table


def _fit_estimator(estimator: Any, method: Method, sample: Sample, used: list[int], steps: list[Step]) -> Fitted:
    training = training_rows(sample, method, estimator.random_state)
    X = steps[-1](sample.X.T.take(training.rows, axis=1).T)
    try:
        estimator.fit(X, training.landslide, ground=_context(sample, training, used, method))
    except (TypeError, ValueError) as error:
        if isinstance(error, InputError) or not method.options:
            raise
        raise InputError(f"model.options: {error}") from None
    units = sample.unit[training.rows]
    # With a survey-bias factor held constant, the map's rows are not those that the trees drew.
    out_of_bag = np.zeros(0) if len(steps) > 1 else getattr(estimator, "training_scores_", np.zeros(0))
    scored, first = np.unique(units[: len(out_of_bag)], return_index=True)
    return Fitted(
        chain(*steps, estimator.scorer_),
        tuple(used),
        scored,
        out_of_bag[first].astype(np.float32),
        units[getattr(estimator, "negatives_", units[:0])],
        notes=tuple(estimator.notes_),
    )


def fitted_rows(method: Method, sample: Sample) -> Sample:
    """The sample whose rows the method is fitted on: the mapping units, or the cells under them."""
    return sample.cells if sample.cells is not None and method.averages_cells else sample


@one_blas_thread()
def fit_method(method: Method, sample: Sample, rule: Screening, seed: int, whole: Fitted | None = None) -> Fitted:
    """`whole` is the same method's fit to a sample that this one is part of. Never give it to a validation fold.

    Where it can, the new fit takes over its scaling of the factors, so that the two are quick to score together.
    """
    sample = fitted_rows(method, outside_gaps(sample, find_gaps(sample)))
    if method.family == "physical":
        return fit_shalstab(Soil(**method.options), sample)
    used, dropped = columns_for(method, sample, rule, seed)
    steps, table = _preparation(method, sample, used)
    if method.family == "floor":
        fitted = Fitted(chain(*steps, Link.between(0, max(90.0, float(np.nanmax(sample.X[:, used]))))), tuple(used))
    elif method.family == "bivariate":
        index = summed(cast(Encoding, steps[-1]), sample.X, _landslide_shares(sample), sample.area)
        fitted = Fitted(chain(*steps, index), tuple(used))
    else:
        estimator = build_estimator(method, seed)
        if whole and whole.used == tuple(used) and not table:
            *steps, estimator.borrowed = cast(Chain, whole.scorer).steps
        fitted = _fit_estimator(estimator, method, sample, used, steps)
    return replace(fitted, weights=tuple(table), dropped=dropped)


def negatives_among(method: Method, sample: Sample, used: list[int], seed: int, per_landslide: int = 1) -> np.ndarray:
    """The rows that the method's sampler would choose in a test set: how the papers tested."""
    training = training_rows(replace(sample, footprints=None), method, seed)
    X = plain_encoding(sample.X, sample.columns, used)(sample.X[training.rows])
    request = Request(
        X, training.landslide, per_landslide * int(training.landslide.sum()), _context(sample, training, used, method),
        method.buffer, method.low_slope, np.random.default_rng(seed),
    )  # fmt: skip
    return training.rows[choose_negatives(method.negatives or "random", request)]
