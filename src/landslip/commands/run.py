"""`landslip run`: from a study to a validated map."""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from landslip._compute import progress
from landslip._compute.parallel import aside, computing
from landslip.commands import map_files
from landslip.commands.common import RECORD_FILE, Place, Result, labelled_dataset, record, resumably, writing
from landslip.commands.paper_files import write_paper_files, write_test_predictions
from landslip.io.results_folder import Outputs, json_ready
from landslip.io.writers.geopackage import write_features
from landslip.io.writers.spreadsheet import write_csv
from landslip.report.sheet_inputs import check_sheet
from landslip.study import Study, load_study
from landslip.study.loading import StudyLike
from landslip.validation.results import ValidationResult
from landslip.workflow.assessment import assess
from landslip.workflow.dataset import Dataset
from landslip.workflow.fitting import Training, fit_model
from landslip.workflow.model import MODEL_FILE, Model, map_area
from landslip.workflow.validating import method_of, validate


def _fit(study: Study, data: Dataset, validation: ValidationResult | None, report: bool) -> Model:
    units = data.prepared([study.model], study.model.needs_inventory).units
    with_applicability = bool(validation or report or study.exposure or units.coverage.gaps(units.columns))
    refits = study.validation.refits if validation else 0
    return fit_model(
        data, study.model, study.screening, study.classes, validation, refits, study.reach, with_applicability
    )


def _class_weights(training: Training) -> pd.DataFrame:
    """A class that lies wholly outside the surveyed ground is listed too, with no weights."""
    units, table = training.prepared.units, pd.DataFrame(training.fitted.weights)
    factors, listed = list(table["factor"].unique()), set(zip(table["factor"], table["class"]))
    unsurveyed = [
        {"factor": column.name, "class": name, "landslides": 0.0, "area_share": 0.0}
        for column, codes in zip(units.columns, units.coverage.levels)
        for name in map(column.level_name, codes)
        if column.name in factors and (column.name, name) not in listed
    ]
    table = pd.DataFrame([*training.fitted.weights, *unsurveyed])
    return table.sort_values("factor", key=lambda names: names.map(factors.index), kind="stable")


def _write_training(outputs: Outputs, training: Training) -> None:
    """What the model was taught: where it took the ground as surveyed, its class weights and its negatives."""
    fitted, rows = training.fitted, training.rows
    if training.prepared.gaps:
        map_files.write_surveyed(outputs, training.data.split_by_gaps(training.prepared)[0])
    if fitted.weights:
        write_csv(_class_weights(training), outputs.path("class_weights.csv"))
    if len(fitted.negatives):
        table = pd.DataFrame({"unit": fitted.negatives + 1})
        if rows.place is None:
            write_csv(table, outputs.path("negatives.csv"))
        else:
            points = shapely.points(rows.place[np.searchsorted(rows.unit, fitted.negatives)])
            write_features(outputs.path("negatives.gpkg"), table, points, rows.crs)


def _beside_map(outputs: Outputs, model: Model, metrics: dict[str, Any], report: bool) -> dict[str, Any]:
    """Work for Python alone, which can go on while GDAL compresses the rasters. It gives the report's charts."""
    model.save(outputs.path(MODEL_FILE))
    if not report:
        return {}
    from landslip.report.run_charts import run_charts

    assert model.training
    return run_charts(json_ready(metrics), model.training.rows)


def run(study: StudyLike, out: Place, *, report: bool = True, scheduler: Any = None, **overrides: Any) -> Result:
    """Fit, validate and map a study, and write the results into a folder.

    Parameters
    ----------
    study : path, dict or Study
        A study file, a dictionary of the same shape, or the result of `load_study`.
    out : path
        The folder for the results.
    report : bool
        Whether to write the report and the map sheet.
    scheduler : str or distributed.Client, optional
        A Dask scheduler to spread the work over.
    **overrides
        Those of `load_study`.

    Returns
    -------
    Result
        Its `metrics` are those of `metrics.json`.

    Examples
    --------
    >>> result = landslip.run("study.toml", "out", report=False)
    >>> result.metrics["auc"] > 0.8, (result.folder / "susceptibility.tif").exists()
    (True, True)
    """
    study = load_study(study, **overrides)
    method_of(study.model)
    with computing(scheduler=scheduler):
        data = labelled_dataset(study)
        elements, log = map_files.elements_at_risk(study, data), data.log
        if report:
            check_sheet(study, data.inputs.grid, log)
        names = [*map_files.map_file_names(study, report), MODEL_FILE]
        with writing(study, log, out, "run", names) as outputs, resumably(outputs, study, log, report) as checkpoints:
            map_files.require_room(outputs, study, data)
            validation = None
            if data.inputs.has_labels:
                validation = validate(data, study.model, study.validation, study.screening, beside=True)
            with aside(lambda: write_test_predictions(outputs, validation)):
                model = _fit(study, data, validation, report)
                mapped = map_area(model, data, study.reach, study.density)
            metrics = assess(model, mapped, validation, study.reach, curves=bool(validation or report))
            assert model.training
            with aside(lambda: _beside_map(outputs, model, metrics, report)) as charts:
                map_files.write_map(outputs, mapped)
            _write_training(outputs, model.training)
            metrics |= write_paper_files(outputs, study, model, validation, json_ready(metrics), figures=report)
            metrics = json_ready(
                metrics | map_files.write_consequences(outputs, study, elements) | {"notes": log.notes}
            )
            map_files.write_metrics(outputs, metrics)
            outputs.write_json(RECORD_FILE, record(study, log) | {"resumed_steps": checkpoints.resumed})
            if report:
                from landslip.report.pages import write_run_report

                with progress.step("Writing the report"):
                    write_run_report(outputs, study, model, mapped, metrics, charts())
    return Result(outputs.folder, metrics, log.notes)
