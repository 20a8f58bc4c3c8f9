"""The reports of `run`, `predict`, `evaluate` and `compare`."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from landslip._compute.parallel import aside
from landslip.core.grid import Field, Grid, Window, describe_crs
from landslip.io.log import InputLog
from landslip.io.results_folder import Outputs
from landslip.report import figures, glossary, held_out_maps, methods, wording
from landslip.report.fonts import fonts_for
from landslip.report.main_factors import main_factors
from landslip.report.mapped_scene import scene_of
from landslip.report.references import cited
from landslip.report.rendering import render
from landslip.report.run_charts import factor_rows
from landslip.report.scene import Scene, scene_colours
from landslip.report.sheet import write_sheet
from landslip.report.sheet_inputs import check_sheet
from landslip.report.sources import IN_MEMORY, Provenance
from landslip.report.verdict import grade_of, verdict
from landslip.report.web_map import Details, web_map
from landslip.study import Study
from landslip.study.sheet_words import Words
from landslip.validation.classes import classes_of
from landslip.workflow.comparison import Comparison
from landslip.workflow.dataset import Dataset
from landslip.workflow.mapping import DENSITY, MappedArea
from landslip.workflow.model import Model

MOST_CURVES = 12
PREVIEW_SIDE = 1500  # pixels, of the sheet's picture that stands in for the map in print


def _maps(
    outputs: Outputs, sheet_name: str, study: Study, scene: Scene, metrics: dict[str, Any], details: Details,
    provenance: Provenance,
) -> dict[str, Any]:  # fmt: skip
    log = InputLog()
    inputs = check_sheet(study, scene.grid, log)
    log.raise_problems()
    assert inputs
    with aside(lambda: web_map(scene, inputs, details)) as page_map:
        sheet = write_sheet(outputs, sheet_name, study, scene, inputs, metrics, provenance)
        preview = sheet.reduce(max(1, round(max(sheet.size) / PREVIEW_SIDE)))
    return {
        "sheet_name": sheet_name,
        "picture": figures.embedded_picture(preview, "jpeg", quality=85),
        "web_map": page_map(),
        "crs": describe_crs(scene.grid.crs),
        "notes": list(dict.fromkeys([*metrics["notes"], *log.notes])),
    }


def _opening(study: Study, metrics: dict[str, Any], provenance: Provenance) -> dict[str, Any]:
    count = sum(row["name"] != "unknown" for row in metrics["classes"])
    return {
        "study": study,
        "metrics": metrics,
        "grade": "unreliable" if study.simulated else grade_of(metrics),
        "verdict": verdict(metrics, study.simulated, Words()),
        "how_much": wording.how_much(metrics),
        "exposed": wording.exposed(metrics),
        "doubts": wording.doubts(metrics, plain=True),
        "colours": dict(scene_colours(count)[: count + 1]),
        "provenance": provenance,
        "notes": metrics["notes"],
    }


def _write_map_report(
    outputs: Outputs, study: Study, model: Model, mapped: MappedArea, metrics: dict[str, Any], **content: Any
) -> None:
    provenance = Provenance.of(json.loads(outputs.path("run.json").read_text(encoding="utf-8")))
    content = _opening(study, metrics, provenance) | content
    if scene := scene_of(outputs, mapped):
        sample = model.training.prepared.sample if model.training else None
        if sample and sample.shapes is not None:
            scene.landslides = sample.shapes
        elif sample and scene.unit_outlines is None:  # a polygon's label does not say where in it they lie
            scene.landslides = shapely.points(sample.landslide_places)
        densities = None
        if mapped.density and DENSITY in mapped.products:
            densities = [glossary.rounded(float(value), 2) for value in mapped.density(np.linspace(0, 1, 101))]
        factors = main_factors(model, mapped.units, [row["group"] for row in metrics.get("importance", [])])
        details = Details(wording.class_reasons(metrics), mapped.units, factors, densities)
        content |= _maps(outputs, "map", study, scene, metrics, details, provenance)
    content |= {"factors": factor_rows(model, mapped.units), "units_text": methods.units_text(metrics)}
    render(outputs, "report.html", "report.html", **content)


def write_run_report(
    outputs: Outputs, study: Study, model: Model, mapped: MappedArea, metrics: dict[str, Any], charts: dict[str, Any]
) -> None:
    """report.html, map.png and map.pdf. The rasters and run.json must have been written."""
    assert model.training
    _write_map_report(
        outputs, study, model, mapped, metrics, **charts,
        validation_figures=wording.validation_figures(study, metrics),
        methods=methods.methods(study, metrics, model.training.prepared), references=cited(study, metrics),
    )  # fmt: skip


def write_prediction_report(
    outputs: Outputs, study: Study, model: Model, mapped: MappedArea, metrics: dict[str, Any]
) -> None:
    _write_map_report(
        outputs, study, model, mapped, metrics, methods=methods.prediction_methods(metrics, len(model.used))
    )


@dataclass(frozen=True)
class _ClassesOf:
    values: Field
    breaks: np.ndarray

    def read(self, window: Window) -> np.ndarray:
        values = self.values.read(window)
        return np.where(np.isnan(values), 0, classes_of(values, self.breaks) + 1)


def write_evaluation_report(
    outputs: Outputs, study: Study, metrics: dict[str, Any], grid: Grid | None, scores: Field | None,
    dem: Field | None, landslide_shapes: np.ndarray | None,
) -> None:  # fmt: skip
    """evaluation.html and, unless the scores are a table's, evaluation_map.png and evaluation_map.pdf."""
    rows, provenance = metrics["classes"], Provenance.of({"settings": study.settings()})
    files = [provenance.layers[key] for key in ("factors.map", "units", "table") if key in provenance.layers]
    study = study.model_copy(update={"title": files[0] if files and files != [IN_MEMORY] else "The map"})
    content = _opening(study, metrics, provenance) | {"methods": methods.evaluation_methods(metrics)}
    with figures.house_style():
        curves = {f"this map ({metrics['auc']:.3f})": metrics["curve"]}
        content["curves"] = figures.embedded(figures.compact_rate_curves(curves, wording.ground(metrics)))
    if grid and scores:
        layers: dict[str, Field] = {"class": _ClassesOf(scores, np.array([row["from"] for row in rows[1:]], "f4"))}
        layers |= {"score": scores} if rows[0]["from"] >= 0 and rows[-1]["to"] <= 1 else {}
        scene = Scene(
            grid, len(rows), layers, dem, np.empty(0, object) if landslide_shapes is None else landslide_shapes
        )
        details = Details(wording.class_reasons(metrics, "values"))
        content |= _maps(outputs, "evaluation_map", study, scene, metrics, details, provenance)
    render(outputs, "evaluation.html", "evaluation.html", **content)


def write_comparison_report(
    outputs: Outputs, study: Study, data: Dataset, comparison: Comparison, metrics: dict[str, Any]
) -> None:
    """compare.html and compare.png."""
    prepared, log, ground = data.prepared(comparison.methods), InputLog(), wording.ground(metrics)
    drawn = [each for each in metrics["methods"] if each["rank"] <= MOST_CURVES or each["method"] == "slope"]
    curves = {f"{each['method']} ({each['auc']['mean']:.3f})": each["curve"] for each in drawn}
    with figures.house_style({"font.family": fonts_for(" ".join(curves), None, log)}):
        figures.rate_curves(curves, ground, "slope (").savefig(outputs.path("compare.png"))
    with figures.house_style():
        charts = {
            "curves": figures.embedded(figures.compact_rate_curves(curves, ground, "slope (")),
            "differences": figures.embedded(figures.differences(metrics["methods"])),
        }
    render(
        outputs, "compare.html", "compare.html", study=study, metrics=metrics, notes=metrics["notes"], **charts,
        findings=wording.comparison(study, metrics), groups=wording.tied_groups(metrics),
        maps=held_out_maps.held_out_maps(prepared.units, comparison.results), map_key=held_out_maps.KEY,
        provenance=Provenance.of({"settings": study.settings(), "credits": data.log.credits}),
        units_text=methods.units_text(metrics), crs=data.crs and describe_crs(data.crs),
        methods=methods.comparison_methods(study, metrics, prepared), references=cited(study, metrics),
    )  # fmt: skip
