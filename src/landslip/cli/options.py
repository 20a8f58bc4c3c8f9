"""The program, and the options that its commands share."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import landslip
from landslip.core import names
from landslip.core.errors import Cancelled

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def choice(choices: Any, what: str) -> Any:
    return Option(metavar="NAME", help=f"{what}: {', '.join(choices)}.")


StudyFile = Annotated[Path, Argument(metavar="STUDY", help="The study file, or a folder with a study.toml.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A run's folder, or its model.landslip.")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]
Model = Annotated[str | None, choice(names.MODELS, "The model")]
Units = Annotated[str | None, choice(names.UNITS, "The mapping units")]
Validation = Annotated[str | None, choice(names.VALIDATIONS, "How landslides are held out")]
Seed = Annotated[int | None, Option(help="The same seed gives the same result.")]
Report = Annotated[bool, Option(help="Write the HTML report and its pictures.")]
Threads = Annotated[int | None, Option(help="How many to use; by default, one for each core.")]
Tile = Annotated[int | None, Option(help="The side of a tile in cells (512). It changes memory use, never the result.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to spread the work over.")]
Band = Annotated[str | None, Option(help="The raster's band, by number or name.")]
Crs = Annotated[str | None, Option(help="Supplies or overrules the raster's CRS.")]
Nodata = Annotated[float | None, Option(help="A value in the raster that marks missing data.")]
Boundary = Annotated[Path | None, Option(help="Polygons that outline the area.")]


def _print_as_json(progress: "landslip.Progress") -> None:
    print(json.dumps(progress._asdict()), file=sys.stderr, flush=True)


def _stop_if_asked(progress: "landslip.Progress") -> None:
    """A file asks, since Windows has no signal that a program with no console can catch."""
    if os.path.exists(os.environ.get("LANDSLIP_CANCEL_FILE", "")):
        raise Cancelled(f"Cancelled at the step '{progress.step}'.")


@contextmanager
def working(threads: int | None = None, tile: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """With LANDSLIP_PROGRESS=json, progress is for a program to read, such as the QGIS plugin."""
    as_json = os.environ.get("LANDSLIP_PROGRESS") == "json"
    display = landslip.reporting_progress(_print_as_json) if as_json else landslip.showing_progress()
    with display, landslip.reporting_progress(_stop_if_asked), landslip.computing(threads, tile, scheduler):
        yield


def layer_settings(path: Any, band: str | None = None, **settings: Any) -> dict[str, Any]:
    settings |= {"path": path, "band": int(band) if band and band.isdigit() else band}
    return {key: value for key, value in settings.items() if value is not None}
