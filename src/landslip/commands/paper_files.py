"""What a paper needs beside the map: predictions, coefficients, references and, on request, figures."""

from typing import Any

import pandas as pd

from landslip._compute import progress
from landslip.io.results_folder import Outputs, json_ready
from landslip.io.writers.spreadsheet import write_csv
from landslip.models.coefficients import coefficient_table
from landslip.report.references import bibtex, cited
from landslip.study import Study
from landslip.validation.results import ValidationResult
from landslip.workflow.comparison import Comparison
from landslip.workflow.dataset import Dataset
from landslip.workflow.model import Model


def _write_predictions(outputs: Outputs, name: str, predictions: pd.DataFrame) -> None:
    table = pd.DataFrame(predictions)
    if "geometry" in table:
        table = table.drop(columns="geometry").assign(x=predictions.geometry.x, y=predictions.geometry.y)
    write_csv(table, outputs.path(name))


def _write_references(outputs: Outputs, name: str, study: Study, metrics: dict[str, Any]) -> None:
    outputs.path(name).write_text(bibtex(cited(study, metrics)), encoding="utf-8")


def write_test_predictions(outputs: Outputs, validation: ValidationResult | None) -> None:
    if validation:
        write_csv(validation.prediction_table(), outputs.path("held_out.csv"))
        for name in ("customary", "fixed_test"):
            if test := getattr(validation, name):
                _write_predictions(outputs, f"{name}.csv", test.predictions)


def write_paper_files(
    outputs: Outputs,
    study: Study,
    model: Model,
    validation: ValidationResult | None,
    metrics: dict[str, Any],
    figures: bool,
) -> dict[str, Any]:
    """Return what to add to the run's metrics. Figures that were asked for by name are written with no report too."""
    assert model.training
    added = validation.further_tests() if validation else {}
    folds = [fit.scorer for fit in validation.fits] if validation else []
    if (coefficients := coefficient_table(model.scorer, model.training.rows, folds)) is not None:
        write_csv(coefficients, outputs.path("coefficients.csv"))
        added["coefficients"] = coefficients.to_dict("records")
    _write_references(outputs, "references.bib", study, metrics)
    if study.validation.figures:
        from landslip.report.journal import fonts_of, run_figures, write_figures

        with progress.step("Drawing the figures"):
            drawn = run_figures(model, validation, metrics | json_ready(added))
            write_figures(
                outputs, "figure", drawn, study.validation.figures, fonts_of(model.training.data, [study.model])
            )
    return added


def write_comparison_files(
    outputs: Outputs, study: Study, data: Dataset, comparison: Comparison, metrics: dict[str, Any]
) -> None:
    """Their names differ from a run's, so that the two can share a folder."""
    _write_predictions(outputs, "compare_held_out.csv", comparison.predictions)
    for name in ("customary", "fixed_test"):
        tests = {title: test for title, result in comparison.results.items() if (test := getattr(result, name))}
        if tests:
            table = pd.concat(test.predictions.assign(method=title) for title, test in tests.items())
            _write_predictions(outputs, f"compare_{name}.csv", table)
    _write_references(outputs, "compare.bib", study, metrics)
    if study.validation.figures:
        from landslip.report.journal import comparison_figures, fonts_of, write_figures

        with progress.step("Drawing the figures"):
            drawn = comparison_figures(data, comparison, metrics)
            write_figures(
                outputs, "compare_figure", drawn, study.validation.figures, fonts_of(data, comparison.methods)
            )
