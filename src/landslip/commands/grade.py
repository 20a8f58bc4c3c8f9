"""`landslip grade`: four hazard levels for mines and other sites, and a map of them."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import shapely

from landslip import legend
from landslip.commands.common import Place, Result, record, writing
from landslip.errors import InputError
from landslip.inputs.sites import Graded, read_sites
from landslip.models.encoding import plain_encoding
from landslip.models.grading import LEVELS, BootstrapGrader, median_level
from landslip.parallel import spread
from landslip.sample import Sample
from landslip.scoring.scorers import Step, chain, score
from landslip.storage.geopackage import write_features
from landslip.storage.outputs import json_ready
from landslip.study import Study, load_study
from landslip.study.loading import StudyLike
from landslip.units.cells import Cells
from landslip.units.opening import Inputs
from landslip.units.products import Product
from landslip.validation.measures import roc_auc
from landslip.validation.ordinal import ranked_probability_score, skill
from landslip.validation.splits import random_folds, spatial_blocks

FEWEST_SITES = 20
CLASSES = legend.susceptibility_classes(LEVELS)
PRODUCTS = (
    Product("hazard_levels.tif", "level", "hazard level", CLASSES),
    Product("hazard_agreement.tif", "agreement", "share of refits that choose the mapped level"),
)


@dataclass(frozen=True)
class _Grading:
    study: Study
    sample: Sample  # the sites stand where landslides usually do
    levels: np.ndarray

    def fit(self, shown: np.ndarray) -> Step:
        assert self.study.sites
        X, sites = self.sample.X[self.sample.landslides[shown]], self.study.sites
        encoding = plain_encoding(X, self.sample.columns, range(X.shape[1]))
        return chain(
            encoding, BootstrapGrader.fit(encoding(X), self.levels[shown], sites.model, sites.refits, self.study.seed)
        )

    def held_out(self, held: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The forecast for the held-out sites, and the reference: the other sites' frequencies."""
        frequencies = np.bincount(self.levels[~held], minlength=LEVELS) / (~held).sum()
        return self.fit(~held)(self.sample.X[self.sample.landslides[held]]), frequencies


def _grade_piece(read: Any, scorer: Step, piece: Any) -> tuple[np.ndarray, list[np.ndarray]]:
    batch = read(piece)
    probabilities = score(scorer, batch.X)
    level = median_level(probabilities)
    return batch.place, [level + 1, probabilities[np.arange(len(level)), level]]


def _validate(grading: _Grading) -> tuple[np.ndarray, dict[str, Any]]:
    sample, levels, settings = grading.sample, grading.levels, grading.study.validation
    if settings.scheme not in ("spatial", "random"):
        raise InputError(f"Graded hazard takes spatial or random validation, not {settings.scheme}.")
    fold = (
        spatial_blocks(sample, settings.folds)
        if settings.scheme == "spatial"
        else random_folds(sample, settings.folds, grading.study.seed)
    )
    masks = [fold[sample.landslides] == number for number in np.unique(fold[sample.landslides])]
    forecast, reference, by_fold = np.zeros((len(levels), LEVELS)), np.zeros((len(levels), LEVELS)), []
    for found, held in zip(spread(grading.held_out, masks, "Validating"), masks):
        forecast[held], reference[held] = found
        by_fold.append(ranked_probability_score(forecast[held], levels[held]))
    rps, rps_reference = (ranked_probability_score(each, levels) for each in (forecast, reference))
    return forecast, {
        "validation_scheme": settings.scheme,
        "rps": rps,
        "rps_sd": np.std(by_fold, ddof=1),
        "rps_reference": rps_reference,
        "rpss": skill(rps, rps_reference),
        "accuracy": np.mean(median_level(forecast) == levels),
        "roc_auc_by_level": [roc_auc(forecast[levels == n, n], forecast[levels != n, n]) for n in range(LEVELS)],
    }


def grade(study: StudyLike, out: Place, **overrides: Any) -> Result:
    """Grade the study's [sites], validate the grading, and map the level of every cell."""
    study = load_study(study, **overrides)
    if study.sites is None:
        raise InputError("Graded hazard needs a [sites] section with the path to the mines or other sites.")
    inputs = Inputs(study, labelled=study.sites.level is None)
    log, stack = inputs.log, inputs.stack()
    log.raise_problems()
    sites: Graded = read_sites(study.sites, stack.grid, inputs.landslides, log)
    with writing(
        study, log, out, "grade", ["sites.gpkg", "grading.json", *(each.raster for each in PRODUCTS)]
    ) as outputs:
        cells = Cells(stack, sites.places, 1000, study.seed, log, spread, "sites")
        sample = cells.sample()
        cells.coverage.review(cells.columns, log)
        log.raise_problems()
        usable = np.isin(stack.grid.cell_at(sites.places.x, sites.places.y), sample.unit)
        levels = sites.levels[usable]
        if len(levels) < FEWEST_SITES or len(set(levels)) < 2:
            raise InputError(
                f"{len(levels)} sites in {len(set(levels))} levels are usable; at least {FEWEST_SITES} in two "
                f"are needed."
            )
        grading = _Grading(study, sample, levels)
        forecast, metrics = _validate(grading)
        scorer = grading.fit(np.ones(len(levels), bool))
        cells.write(
            outputs, PRODUCTS, spread(partial(_grade_piece, cells.reader(), scorer), cells.pieces(), "Grading the map")
        )
        table = pd.DataFrame(
            {"row": sites.places.rows[usable], "level": levels + 1, "held_out_level": median_level(forecast) + 1}
        )
        table[[f"held_out_p{level + 1}" for level in range(LEVELS)]] = forecast
        points = shapely.points(sites.places.x[usable], sites.places.y[usable])
        write_features(outputs.path("sites.gpkg"), table, points, stack.grid.crs)
        overview = {"model": study.sites.model, "sites_by_level": np.bincount(levels, minlength=LEVELS)}
        metrics = json_ready(overview | metrics | {"notes": log.notes})
        outputs.write_json("grading.json", metrics | {"record": record(study, log)})
    return Result(outputs.folder, metrics, log.notes)
