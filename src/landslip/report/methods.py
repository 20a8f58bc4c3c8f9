"""A report's methods, written from the settings used."""

from typing import Any

import numpy as np

from landslip._version import __version__
from landslip.core import names
from landslip.core.errors import listing
from landslip.models.fitting import fitted_rows
from landslip.models.settings import Method
from landslip.models.training_rows import ground_rows_wanted
from landslip.report.wording import how_held_out
from landslip.study import Study
from landslip.units.tabular import TabularUnits
from landslip.workflow.dataset import Prepared


def described(method: Method) -> str:
    text = (
        names.MODELS[method.name].summary
        if isinstance(method.name, str)
        else f"the user's {type(method.name).__name__}"
    )
    if method.family == "two-class":
        sampler = method.negatives or "random"
        limit = {"buffer": f" ({method.buffer:g} m)", "low-slope": f" (under {method.low_slope:g}°)"}.get(sampler, "")
        text += f", with as many negatives as landslides, chosen by the '{sampler}' sampler{limit}"
    if method.encoding != "none":
        text += f", on {method.encoding} weights in place of the raw factors"
    if method.tune:
        text += ", tuned by cross-validation within the training data"
    if method.options:
        text += f" ({', '.join(f'{key} = {value}' for key, value in method.options.items())})"
    return text


def units_text(metrics: dict[str, Any]) -> str:
    units = metrics["units"]
    return f"{units['mapped']:,} {units['kind']}" + (
        f" of {units['cell_size']:.3g} m" if units["kind"] == "cells" else ""
    )


def _slope_units(prepared: Prepared) -> str:
    units, settings = prepared.units, prepared.units.details.get("settings")
    if not settings or not isinstance(units, TabularUnits):
        return ""
    sizes = f"Their median area is {np.median(units.area):,.0f} m², and the smallest {units.area.min():,.0f} m²."
    if "threshold" in settings:
        return f"Slope units are the half-basins at a contributing area of {settings['threshold']:,.0f} m². {sizes}"
    return (
        f"Slope units follow Alvioli et al. 2016. A half-basin was divided while the circular variance of its aspect "
        f"was over {settings['max_variance']:g} and its parts averaged over {settings['min_area']:,.0f} m². Only "
        f"units under half of that were merged into a neighbour. {sizes}"
    )


def _sampling(prepared: Prepared) -> str:
    sample = prepared.surveyed.cells or prepared.surveyed
    if not len(sample.landslides):
        return "No inventory was given, so nothing was learned from landslides."
    ground = f"{(sample.area > 0).sum():,} {'sampled cells' if sample.of_cells else prepared.units.kind}"
    parts = [
        f"{ground} stood for the surveyed ground.",
        "A landslide with an outline was learned from its whole footprint, and each weighed the same."
        * (sample.footprints is not None),
        "Ground that is implausibly empty for its terrain was taken as a gap in the inventory, and left out of the "
        "fitting." * bool(prepared.gaps),
        "Sea and lakes were not mapped." * bool(prepared.units.details.get("water")),
    ]
    return " ".join(filter(None, parts))


def _thinning(prepared: Prepared, method: Method) -> str:
    sample = fitted_rows(method, prepared.surveyed)
    most = ground_rows_wanted(sample, method)
    is_thinned = sample.of_cells and most < sample.unlabelled.sum()
    return f"It learned from a random {most:,} of the sampled cells." if is_thinned else ""


def _validation(study: Study, scheme: str, result: dict[str, Any]) -> str:
    regions, buffer = "", study.validation.buffer
    if scheme == "spatial":
        width = "sized by the clusters' spread" if buffer is None else f"of {buffer:g} m"
        regions = "The regions follow the landslides' clusters"
        regions += ". " if buffer == 0 else f", and a buffer {width} around each was not fitted on. "
    return (
        f"For validation, {how_held_out(study, scheme, result)}. {regions}Landslides that touch stayed on one side. "
        "Everything that learns from the landslides was fitted again inside each fold, and held-out landslides were "
        "ranked against ground that no fit had seen. The AUC is the area under the prediction-rate curve, with ties at "
        "their middle rank. Its interval counts independent groups of landslides, not single ones."
    )


def _classes(study: Study, metrics: dict[str, Any]) -> str:
    rows, settings = metrics["classes"], study.classes
    if "promised_landslide_share" in rows[0]:
        shares = ", ".join(f"{100 * row['promised_landslide_share']:.3g}%" for row in rows)
        source = "a few quick folds" if metrics["validation_scheme"] == "none" else "the validation"
        return (
            f"The class breaks were set on held-out scores from {source}, so that the classes hold {shares} of new "
            "landslides, from the lowest up."
        )
    if settings.breaks or settings.scheme != "landslide-shares":
        how = "the given breaks" if settings.breaks else settings.scheme.replace("-", " ")
        return f"Scores were cut into {len(rows)} classes by {how}."
    return f"Scores were cut into {len(rows)} classes with no landslides to set them by, so they promise nothing."


def reach_method(metrics: dict[str, Any]) -> str:
    return (
        "Debris was released from every cell according to its score, spread downhill by random walks with persistence, "
        "and stopped by an energy line." * bool(metrics.get("reach"))
    )


def _paragraphs(*paragraphs: list[str]) -> list[str]:
    return [text for sentences in paragraphs if (text := " ".join(filter(None, sentences)))]


def methods(study: Study, metrics: dict[str, Any], prepared: Prepared) -> list[str]:
    scheme, units = metrics["validation_scheme"], prepared.units
    biases = [column.name for column in units.columns if column.bias and column.name in metrics["factors"]]
    factors = f"{len(metrics['factors'])} factor{'s' * (len(metrics['factors']) > 1)}"
    return _paragraphs(
        [
            f"Susceptibility was mapped with landslip {__version__} (seed {study.seed}) on {units_text(metrics)}, from "
            f"{metrics['landslides']:,} {'simulated ' * study.simulated}landslides and {factors}.",
            _slope_units(prepared),
            _sampling(prepared),
        ],
        [
            f"The model was {described(study.model)}.",
            _thinning(prepared, study.model),
            "It was fitted on cells, and each polygon has the mean of its cells' odds."
            * metrics["units"]["from_cells"],
            f"Redundant factors were dropped by {study.screening.by}." * study.screening.apply,
            f"To offset survey bias, {listing(biases)} was fitted and then held constant." * bool(biases),
        ],
        [
            "" if scheme == "none" else _validation(study, scheme, metrics["validation"][scheme]),
            *(
                f"The {other} validation beside it used a lighter version of the model."
                for other in metrics["validation"]
                if other != scheme and study.model.lighter() != study.model
            ),
        ],
        [
            _classes(study, metrics),
            f"Uncertainty is the standard deviation of {study.validation.refits} refits, each on a random half of "
            "the landslides." * ("stable_share" in metrics["trust"]),
            "Unfamiliar ground is found by the dissimilarity index of Meyer and Pebesma 2021.",
            reach_method(metrics),
        ],
    )


def prediction_methods(metrics: dict[str, Any], factors: int) -> list[str]:
    return _paragraphs([
        f"A saved model ({metrics['model']}, on {factors} factors) was applied with landslip {__version__} to "
        f"{units_text(metrics)}. It keeps the class breaks of the area that it was fitted on, whose report has its "
        "validation. Unfamiliar ground is found by the dissimilarity index of Meyer and Pebesma 2021.",
        reach_method(metrics),
    ])  # fmt: skip


def evaluation_methods(metrics: dict[str, Any]) -> list[str]:
    return [
        f"The map was measured with landslip {__version__} against {metrics['landslides']:,} landslides. Nothing was "
        "fitted. The AUC is the area under the prediction-rate curve, with ties at their middle rank. A map with few "
        "values keeps them as its classes; any other is cut by natural breaks."
    ]


def comparison_methods(study: Study, metrics: dict[str, Any], prepared: Prepared) -> list[str]:
    return _paragraphs(
        [
            f"Methods were compared with landslip {__version__} (seed {study.seed}) on {units_text(metrics)} and "
            f"{metrics['landslides']:,} landslides, all on the same folds.",
            _slope_units(prepared),
            _sampling(prepared),
        ],
        [_validation(study, metrics["validation_scheme"], metrics)],
        [f"{method.title} is {described(method)}." for method in study.compare.methods],
    )
