"""The commands for runout, exposure and zones."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from landslip.cli import printing
from landslip.cli.options import Band, Crs, Nodata, Out, Scheduler, Threads, app, layer_settings, working

Results = Annotated[Path, Argument(metavar="RESULTS", help="The folder of a run or a prediction.")]
OutOrResults = Annotated[Path | None, Option("--out", metavar="DIR", help="By default, the RESULTS folder.")]


@app.command()
def runout(
    dem: Annotated[Path, Argument(help="The DEM.")],
    sources: Annotated[Path, Argument(help="Points, lines, polygons, or a raster that is 1 on the sources.")],
    out: Out = Path("runout"),
    kind: Annotated[
        str, Option(metavar="NAME", help="Sets published travel angles: debris-flow, mudflow, slide, rockfall.")
    ] = "debris-flow",
    angle: Annotated[
        list[float] | None, Option(metavar="DEGREES", help="Your own travel angle. Give it twice for a range.")
    ] = None,
    band: Band = None,
    crs: Crs = None,
    nodata: Nodata = None,
    z_unit: Annotated[str | None, Option(help="The heights' unit: m, ft or us-ft.")] = None,
    sources_crs: Annotated[str | None, Option(help="Supplies or overrules the sources' CRS.")] = None,
    layer: Annotated[str | None, Option(help="The sources' layer, if their file has several.")] = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Map the ground that debris from chosen sources can reach."""
    from landslip.commands.runout import runout

    heights = layer_settings(dem, band, crs=crs, nodata=nodata, z_unit=z_unit)
    starts = layer_settings(sources, crs=sources_crs, layer=layer)
    with working(threads, scheduler=scheduler):
        result = runout(heights, starts, out, kind=kind, angles=angle or None)
    reached = f"It can reach {result.metrics['reached_km2']:,.3f} km², with its sources."
    printing.say(result.metrics["angles"]["assumption"], reached)
    printing.finished(result, "reach.tif")


@app.command()
def exposure(
    results: Results,
    features: Annotated[Path, Argument(metavar="LAYER", help="Points, lines or polygons.")],
    out: OutOrResults = None,
    name: Annotated[str | None, Option(help="The layer's name in the results; by default, its file's name.")] = None,
    sum: Annotated[list[str] | None, Option(metavar="COLUMN", help="A column to add up. Repeat it for more.")] = None,
    label: Annotated[str | None, Option(metavar="COLUMN", help="The column that names a feature.")] = None,
    districts: Annotated[Path | None, Option(help="Polygons to add up by.")] = None,
    district_name: Annotated[str | None, Option(metavar="COLUMN", help="The column that names a district.")] = None,
    section_length: Annotated[float, Option(help="In metres. Lines are cut into sections no longer.")] = 100,
    crs: Annotated[str | None, Option(help="Supplies or overrules the layer's CRS.")] = None,
    layer: Annotated[str | None, Option(help="The layer, if its file has several.")] = None,
    x: Annotated[str | None, Option(metavar="COLUMN", help="A table's easting or longitude.")] = None,
    y: Annotated[str | None, Option(metavar="COLUMN", help="A table's northing or latitude.")] = None,
    encoding: Annotated[str | None, Option(help="The encoding of the layer's text, such as gbk.")] = None,
) -> None:
    """Find the houses, roads or parcels on dangerous ground."""
    from landslip.commands.exposure import exposure

    settings = layer_settings(
        features, crs=crs, layer=layer, x=x, y=y, encoding=encoding, sum=sum, label=label,
        section_length=section_length, districts=districts and layer_settings(districts, name=district_name),
    )  # fmt: skip
    with working():
        result = exposure(results, settings, out, name=name)
    rows = [row for row in result.metrics["by_class"] if row["class"] != "unknown" or row["features"] or row.get("km")]
    columns = {"class": ("Class", ""), "features": ("Features", ","), "km": ("km", ",.1f"), "km2": ("km²", ",.3f")}
    sums = {key: (key.removeprefix("sum_"), ",.10g") for key in rows[0] if key not in columns}
    printing.print_table(rows, columns | sums)
    printing.finished(result, "exposure.gpkg and its tables")


@app.command()
def zones(
    results: Results,
    out: OutOrResults = None,
    min_area: Annotated[float, Option(help="In m². No zone is smaller.")] = 2_500,
    map: Annotated[
        str | None, Option(metavar="NAME", help="reach or susceptibility; by default reach, where there is one.")
    ] = None,
) -> None:
    """Draw smooth polygons of the classes, for a zoning plan."""
    from landslip.commands.exposure import zones

    with working():
        result = zones(results, out, min_area=min_area, map=map)
    columns = {"class": (f"Class of {result.metrics['map']}", ""), "zones": ("Zones", ","), "km2": ("km²", ",.2f")}
    printing.print_table(result.metrics["by_class"], columns)
    printing.finished(result, "zones.gpkg")
