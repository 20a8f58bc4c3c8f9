"""A run's findings and methods in plain sentences, for the terminal and the report."""

from typing import Any

from landslip import names
from landslip._version import __version__
from landslip.errors import listing
from landslip.study import Study
from landslip.study.schema import Method

TOP_PERCENT = 20

REFERENCES = {
    "Alvioli et al. 2016": "Alvioli, M., et al. (2016). Automatic delineation of geomorphological slope units with "
    "r.slopeunits v1.0 and their optimization for landslide susceptibility modeling. Geoscientific Model "
    "Development 9, 3975–3991.",
    "Breiman 2001": "Breiman, L. (2001). Random forests. Machine Learning 45, 5–32.",
    "Chen and Guestrin 2016": "Chen, T. and Guestrin, C. (2016). XGBoost: a scalable tree boosting system. "
    "Proceedings of KDD 2016, 785–794.",
    "Geurts et al. 2006": "Geurts, P., Ernst, D. and Wehenkel, L. (2006). Extremely randomized trees. "
    "Machine Learning 63, 3–42.",
    "Meyer and Pebesma 2021": "Meyer, H. and Pebesma, E. (2021). Predicting into unknown space? Estimating the area of "
    "applicability of spatial prediction models. Methods in Ecology and Evolution 12, 1620–1633.",
    "Mordelet and Vert 2014": "Mordelet, F. and Vert, J.-P. (2014). A bagging SVM to learn from positive and unlabeled "
    "examples. Pattern Recognition Letters 37, 201–209.",
    "PUpull": "A novel landslide susceptibility prediction framework based on contrastive loss (the "
    "PU-pullbaggingDT paper).",
    "Zhang et al. 2022": "Zhang, Q., et al. (2022). Landslide susceptibility prediction: improving the "
    "quality of landslide "
    "samples by isolation forests. Sustainability 14, 16692.",
    "'som": "Generating accurate negative samples for landslide susceptibility mapping: "
    "a combined self-organizing-map and one-class SVM method.",
}


def ground(metrics: dict[str, Any]) -> str:
    return "the area" if metrics["units"]["kind"] != "rows" or metrics["units"].get("weighted") else "the rows"


def how_held_out(study: Study, scheme: str, found: dict[str, Any]) -> str:
    settings = study.validation
    return {
        "spatial": f"each of {settings.folds} regions was left out in turn",
        "random": f"each of {settings.folds} random folds was left out in turn",
        "holdout": f"a random {settings.test_share:.0%} was left out {settings.repeats} times",
        "date": f"earlier landslides were fitted and those from {found.get('test_from')} on were tested",
    }[scheme]


def findings(study: Study, metrics: dict[str, Any]) -> list[str]:
    sentences = ["The landslides are simulated, so this map says nothing about real ground."] if study.simulated else []
    scheme, where = metrics["validation_scheme"], ground(metrics)
    if scheme == "none":
        sentences.append(
            "This map was not validated: nothing here shows how well it predicts landslides that it has not seen."
        )
    else:
        found = metrics["validation"][scheme]
        low, high = found["auc"]["interval"]
        sentences.append(
            f"When {how_held_out(study, scheme, found)}, {found['curve'][TOP_PERCENT]:.0%} of the held-out "
            f"landslides fell in "
            f"the highest-scoring {TOP_PERCENT}% of {where} (AUC {metrics['auc']:.3f}, 95% interval {low:.3f} "
            f"to {high:.3f})."
        )
        if slope := found.get("slope_alone"):
            lead = found["lead_over_slope"]
            verdict = "does better than" if lead["difference"] > 0 else "does worse than"
            sentences.append(
                f"Slope alone caught {slope['curve'][TOP_PERCENT]:.0%} (AUC {slope['auc']['mean']:.3f}), so the model "
                f"{verdict if lead['distinct'] else 'cannot be told apart from'} slope alone."
            )
        if low <= 0.5:
            sentences.append("The model cannot be shown to beat chance: do not rely on this map.")
    return sentences + trust(metrics)


def trust(metrics: dict[str, Any]) -> list[str]:
    found, where, sentences = metrics["trust"], ground(metrics), []
    if "stable_share" in found:
        sentences.append(
            f"The class is stable on {found['stable_share']:.0%} of {where} when the landslides are resampled."
        )
    if "unlike_share" in found:
        gaps = (
            f", and {found['incomplete_share']:.1%} lacks a factor or has a new class"
            if found["incomplete_share"]
            else ""
        )
        sentences.append(f"{found['unlike_share']:.1%} of {where} is unlike the training ground{gaps}.")
    return sentences


def comparison(study: Study, metrics: dict[str, Any]) -> list[str]:
    best, *others = metrics["methods"]
    sentences = ["The landslides are simulated."] if study.simulated else []
    sentences.append(
        f"When {how_held_out(study, metrics['validation_scheme'], metrics)}, {best['method']} ranked first: "
        f"{best['curve'][TOP_PERCENT]:.0%} "
        f"of the held-out landslides fell in its top {TOP_PERCENT}% of {ground(metrics)} (AUC "
        f"{best['auc']['mean']:.3f})."
    )
    if tied := [each["method"] for each in others if not each["against_best"]["distinct"]]:
        sentences.append(f"It cannot be told apart from {listing(tied, 30)}.")
    elif others:
        sentences.append("It is clearly ahead of every other method.")
    if weak := [
        each["method"]
        for each in metrics["methods"]
        if each["method"] != "slope" and each.get("against_slope", {}).get("interval", [1])[0] <= 0
    ]:
        sentences.append(f"Not clearly better than slope alone: {listing(weak, 30)}.")
    return sentences


def described(method: Method) -> str:
    text = (
        names.MODELS[method.name].summary
        if isinstance(method.name, str)
        else f"the user's {type(method.name).__name__}"
    )
    if method.family == "two-class":
        limit = {"buffer": f" ({method.buffer:g} m)", "low-slope": f" (under {method.low_slope:g}°)"}.get(
            method.negatives or "", ""
        )
        text += f", with as many negatives as landslides, chosen by the '{method.negatives or 'random'}' sampler{limit}"
    if method.encoding != "none":
        text += f", on {method.encoding} weights in place of the raw factors"
    if method.tune:
        text += ", tuned by cross-validation within the training data"
    if method.options:
        text += f" ({', '.join(f'{key} = {value}' for key, value in method.options.items())})"
    return text


def _units(metrics: dict[str, Any]) -> str:
    units = metrics["units"]
    text = f"{units['mapped']:,} {units['kind']}"
    if units["kind"] == "cells":
        return f"{text} of {units['cell_size']:.3g} m"
    if settings := units.get("settings"):
        if "threshold" in settings:
            return f"{text}, the half-basins at a contributing area of {settings['threshold']:,.0f} m²"
        return (
            f"{text}, made after Alvioli et al. 2016 with a minimum area of {settings['min_area']:,.0f} m² "
            f"and a circular variance of aspect of {settings['max_variance']:g}"
        )
    return text


def _validation(study: Study, scheme: str, found: dict[str, Any]) -> str:
    return (
        f"For validation, {how_held_out(study, scheme, found)}. Everything that learns from the landslides "
        f"was refitted "
        "inside each fold, and held-out landslides were ranked against ground that no fit had seen. The AUC "
        "is the area under "
        "the prediction-rate curve, with ties at their middle rank. Intervals treat blocks of ground as the "
        "independent units."
    )


def methods(study: Study, metrics: dict[str, Any], held: list[str]) -> str:
    scheme, classes = metrics["validation_scheme"], study.classes
    parts = [
        f"Susceptibility was mapped with landslip {__version__} (seed {study.seed}) on {_units(metrics)}, from "
        f"{metrics['landslides']:,} {'simulated ' if study.simulated else ''}landslides and "
        f"{len(metrics['factors'])} factors.",
        f"The model was {described(study.model)}.",
        f"Redundant factors were dropped by {study.screening.by}." if study.screening.apply else "",
        f"To offset survey bias, {listing(held)} was fitted and then held constant." if held else "",
        "" if scheme == "none" else _validation(study, scheme, metrics["validation"][scheme]),
        f"Scores were cut into {len(metrics['classes'])} classes by "
        f"{'given breaks' if classes.breaks else classes.scheme.replace('-', ' ')}.",
        f"Uncertainty is the standard deviation of {study.validation.refits} refits, each on a random half of "
        f"the landslides."
        if "stable_share" in metrics["trust"]
        else "",
        "Applicability follows the dissimilarity index of Meyer and Pebesma 2021.",
    ]
    return " ".join(filter(None, parts))


def comparison_methods(study: Study, metrics: dict[str, Any]) -> str:
    compared = " ".join(f"{method.title} is {described(method)}." for method in study.compare.methods)
    return (
        f"Methods were compared with landslip {__version__} (seed {study.seed}) on {_units(metrics)} and "
        f"{metrics['landslides']:,} "
        f"landslides, all on the same folds. {_validation(study, metrics['validation_scheme'], metrics)} {compared}"
    )


def references(text: str) -> list[str]:
    return [reference for mention, reference in REFERENCES.items() if mention in text]
