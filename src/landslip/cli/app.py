"""The commands and their options."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import landslip
from landslip.cli import printing
from landslip.cli.options import (
    Band,
    Boundary,
    Crs,
    Model,
    ModelFile,
    Nodata,
    Out,
    Report,
    Scheduler,
    Seed,
    StudyFile,
    Threads,
    Tile,
    Units,
    Validation,
    app,
    choice,
    layer_settings,
    working,
)
from landslip.core import names

Customary = Annotated[
    bool | None, Option(help="Also test as most papers do: 70/30 splits, against as many negatives as landslides.")
]
Test = Annotated[Path | None, Option(metavar="FILE", help="Also test on this inventory or table, which no fit sees.")]
Figures = Annotated[
    list[str] | None, Option(metavar="FORMAT", help="Write figures for a journal, with their data: pdf, svg or eps.")
]


def _version(wanted: bool) -> None:
    if wanted:
        print(f"landslip {landslip.__version__}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[bool, Option("--version", callback=_version, is_eager=True, help="Show the version.")] = False,
) -> None:
    """Landslide susceptibility maps from a DEM and an inventory. Start with: landslip demo"""


@app.command()
def demo(out: Out = Path("landslip-demo"), model: Model = None) -> None:
    """Map simulated landslides on a real DEM. It needs no files."""
    from landslip.cli.first_run import compiling_ahead

    with working(), compiling_ahead():
        result = landslip.demo(out, model=model)
    printing.run(landslip.load_study(out / "study"), result)


@app.command()
def example(
    name: Annotated[str, Argument(help="ecuador")],
    out: Annotated[Path | None, Option(metavar="DIR", help="By default, a folder with the example's name.")] = None,
    source: Annotated[str | None, Option(metavar="URL", help="A mirror of the files.")] = None,
) -> None:
    """Download a real study."""
    with working():
        printing.study_written(landslip.example(name, out, **({"source": source} if source else {})))


@app.command()
def init(folder: Annotated[Path, Argument(help="The folder that holds your files.")] = Path()) -> None:
    """Write a study file for a folder, with each guess marked."""
    printing.study_written(landslip.init(folder))


@app.command()
def check(study: StudyFile, out: Out = Path("check"), units: Units = None) -> None:
    """Report every problem with a study, before any fitting."""
    with working():
        result = landslip.check(study, out, units=units)
    printing.check(result)
    raise typer.Exit(2 if result.metrics["problems"] else 0)


@app.command()
def factors(
    study: StudyFile,
    out: Out,
    model: Model = None,
    threads: Threads = None,
    tile: Tile = None,
    scheduler: Scheduler = None,
) -> None:
    """Write the conditioning factors as GeoTIFFs."""
    with working(threads, tile):
        result = landslip.write_factors(study, out, model=model, scheduler=scheduler)
    printing.finished(result, f"{len(result.metrics['files'])} factors")


@app.command()
def screen(study: StudyFile, out: Out = Path("screen"), units: Units = None, seed: Seed = None) -> None:
    """Find the redundant factors."""
    with working():
        result = landslip.screen(study, out, units=units, seed=seed)
    printing.screen(result)


@app.command()
def run(
    study: StudyFile,
    out: Out,
    model: Model = None,
    negatives: Annotated[str | None, choice(names.NEGATIVES, "Where a two-class model's negatives come from")] = None,
    encoding: Annotated[str | None, choice(names.ENCODINGS, "Class weights to replace the raw factors")] = None,
    tune: Annotated[bool | None, Option(help="Search a two-class model's settings, inside each fold.")] = None,
    units: Units = None,
    validation: Validation = None,
    report: Report = True,
    reach: Annotated[bool | None, Option(help="Follow debris downslope, and write reach.tif.")] = None,
    customary: Customary = None,
    test: Test = None,
    figures: Figures = None,
    seed: Seed = None,
    threads: Threads = None,
    tile: Tile = None,
    scheduler: Scheduler = None,
) -> None:
    """Fit, validate and map a study."""
    from landslip.cli.first_run import compiling_ahead

    settings = landslip.load_study(
        study,
        model=model,
        negatives=negatives,
        encoding=encoding,
        tune=tune,
        units=units,
        validation=validation,
        seed=seed,
        reach=reach,
        customary=customary,
        test=test,
        figures=figures or None,
    )
    with working(threads, tile), compiling_ahead():
        result = landslip.run(settings, out, report=report, scheduler=scheduler)
    printing.run(settings, result)


@app.command()
def compare(
    study: StudyFile,
    out: Out = Path("compare"),
    method: Annotated[
        list[str] | None,
        Option("--method", "--model", "-m", help="Such as svm+som-ocsvm. Repeat it, or list several with commas."),
    ] = None,
    units: Units = None,
    validation: Validation = None,
    report: Report = True,
    customary: Customary = None,
    test: Test = None,
    figures: Figures = None,
    seed: Seed = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Rank several methods on the same folds."""
    settings = landslip.load_study(
        study, units=units, validation=validation, seed=seed, customary=customary, test=test, figures=figures or None
    )
    with working(threads):
        result = landslip.compare(
            settings,
            out,
            [name for each in method or [] for name in each.split(",")],
            report=report,
            scheduler=scheduler,
        )
    printing.compare(settings, result)


@app.command()
def evaluate(
    map: Annotated[Path, Argument(help="A raster, polygons or a table. Higher scores mean more susceptible.")],
    inventory: Annotated[Path | None, Argument(help="Landslides that the map was not fitted on.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write the figures there.")] = None,
    score: Annotated[str | None, Option(help="For polygons or a table, the column of scores.")] = None,
    band: Band = None,
    crs: Crs = None,
    nodata: Nodata = None,
    inventory_crs: Annotated[str | None, Option(help="Supplies or overrules the inventory's CRS.")] = None,
    layer: Annotated[str | None, Option(help="The inventory's layer.")] = None,
    label: Annotated[
        str | None,
        Option(help="The inventory's or else the map's column that marks landslides; false if every row is one."),
    ] = None,
    boundary: Boundary = None,
    dem: Annotated[Path | None, Option(help="A DEM, to compare the map with slope alone.")] = None,
    report: Report = True,
) -> None:
    """Measure a map that was made elsewhere."""
    marks = False if label == "false" else label
    landslides = layer_settings(inventory, crs=inventory_crs, layer=layer, label=marks) if inventory else None
    with working():
        result = landslip.evaluate(
            layer_settings(map, band, crs=crs, nodata=nodata),
            landslides,
            out,
            boundary=boundary,
            dem=dem,
            score=score,
            label=None if inventory else label,
            report=report,
        )
    printing.evaluate(result)


@app.command()
def predict(
    model: ModelFile,
    study: StudyFile,
    out: Out,
    report: Report = True,
    threads: Threads = None,
    tile: Tile = None,
    scheduler: Scheduler = None,
) -> None:
    """Apply a saved model to another area or to changed layers."""
    with working(threads, tile):
        result = landslip.predict(model, study, out, report=report, scheduler=scheduler)
    printing.predict(result)


@app.command(context_settings={"ignore_unknown_options": True})  # so that -84.2 is a coordinate
def explain(model: ModelFile, study: StudyFile, x: float, y: float) -> None:
    """List what raises or lowers the score at one place.

    X and Y are in the map's CRS.
    """
    with working():
        result = landslip.explain(model, study, x, y)
    printing.explain(result)


@app.command("slope-units")
def slope_units(
    dem: Annotated[list[Path], Argument(help="The DEM, or its tiles.")],
    out: Annotated[Path, Option(metavar="FILE.gpkg", help="The GeoPackage to write.")],
    min_area: Annotated[float | None, Option(help="In m². No split leaves units that average less.")] = None,
    max_variance: Annotated[
        float | None, Option(help="Units whose circular variance of aspect is higher are split.")
    ] = None,
    threshold: Annotated[float | None, Option(help="In m². Gives plain half-basins at this contributing area.")] = None,
    band: Band = None,
    crs: Crs = None,
    nodata: Nodata = None,
    z_unit: Annotated[str | None, Option(help="The heights' unit: m, ft or us-ft.")] = None,
    boundary: Boundary = None,
    scheduler: Scheduler = None,
) -> None:
    """Delineate slope units."""
    layer = layer_settings(dem, band, crs=crs, nodata=nodata, z_unit=z_unit)
    with working(scheduler=scheduler):
        result = landslip.make_slope_units(
            layer, out, min_area=min_area, max_variance=max_variance, threshold=threshold, boundary=boundary
        )
    printing.slope_units(result, out)


@app.command()
def grade(study: StudyFile, out: Out, validation: Validation = None, seed: Seed = None) -> None:
    """Grade mines or other sites into four hazard levels."""
    with working():
        result = landslip.grade(study, out, validation=validation, seed=seed)
    printing.grade(result)
