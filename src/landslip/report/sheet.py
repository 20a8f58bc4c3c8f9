"""The map sheet: a page to print and sign, as a georeferenced PDF and a PNG."""

import datetime
import io
import math
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from landslip._compute.parallel import aside
from landslip._version import __version__
from landslip.core.grid import Grid, describe_crs
from landslip.io.readers.placement import horizontal
from landslip.io.results_folder import Outputs
from landslip.report import sheet_features
from landslip.report.figures import house_style
from landslip.report.geopdf import write_geopdf
from landslip.report.scene import Scene
from landslip.report.sheet_canvas import Canvas
from landslip.report.sheet_frame import draw_frame, on_paper
from landslip.report.sheet_inputs import Features, SheetInputs
from landslip.report.sheet_layout import MM_AN_INCH, Layout
from landslip.report.sheet_panel import Entry, draw_panel, draw_title
from landslip.report.sources import Provenance
from landslip.report.thinning import step_for, thinned_grid
from landslip.report.verdict import figures_behind, grade_of, verdict
from landslip.study import Study
from landslip.study.sheet_words import Words

# More would be finer than the paper can print, or take gigabytes to write.
MOST_PDF_CELLS = {"A4": 8e6, "A3": 16e6, "A2": 32e6, "A1": 32e6, "A0": 32e6}
# Hinting would make text wider than it was measured.
STYLE = {"text.hinting": "no_hinting", "hatch.linewidth": 0.4, "pdf.compression": 4}
WARNING_COLOUR = "#a11212"


def _class_key(scene: Scene, metrics: dict[str, Any], words: Words) -> list[Entry]:
    """Each colour, with the share of the map that has it."""
    count, own_shares = scene.count, [row["area_share"] for row in metrics["classes"]]
    shares = scene.threat_shares() if "reach_class" in scene.layers else [*own_shares, 0][: count + 1]
    keys = [
        Entry(f"{words.class_name(name)} ({words.share(share)})", fill=fill)
        for (name, fill), share in zip(scene.colours, shares)
    ]
    debris = [Entry(words("reach"), bold=True), *keys[:count:-1]] if "reach_class" in scene.layers else []
    unknown = [keys[count]] if shares[count] else []
    return [Entry(words("susceptibility"), bold=True), *keys[count - 1 :: -1], *unknown, *debris]


def _draw_over_classes(canvas: Canvas, axes: Axes, scene: Scene, study: Study, inputs: SheetInputs) -> list[Entry]:
    """Return the legend of what was drawn."""
    words, layers = Words(study.map.words), list(inputs.references)
    entries: list[Entry] = []
    names: list[sheet_features.Name] = []
    if scene.dem and study.map.contours is not False:
        interval, names = sheet_features.draw_contours(canvas, axes, scene, study.map.contours, words)
        entries += (
            [Entry(words("contours", interval=words.number(interval, ",g")), style="contours")] if interval else []
        )
    if len(gaps := sheet_features.gap_outlines(scene)):
        sheet_features.draw_gaps(canvas, axes, gaps)
        entries.append(Entry(words("inventory_gap"), style="inventory_gap"))
    if scene.unit_outlines is not None and sheet_features.units_are_legible(canvas, scene.unit_outlines):
        layers.insert(0, Features(words("units"), "units", scene.unit_outlines))
    if inputs.surveyed is not None:
        layers.append(Features(words("surveyed"), "surveyed", inputs.surveyed))
    if len(scene.landslides):
        layers.append(Features(words("landslides"), "landslides", scene.landslides))
    for layer in layers:
        names += sheet_features.draw_features(canvas, axes, layer)
        is_point = bool((shapely.get_dimensions(layer.shapes) < 1).all())
        entries.insert(0, Entry(layer.name, style=layer.style, is_point=is_point))
    names.sort(key=lambda name: (name.style == "contours", name.style != "place"))
    sheet_features.draw_names(canvas, names)
    return entries


def _verdict(study: Study, metrics: dict[str, Any], is_thinned: bool) -> list[Entry]:
    words = Words(study.map.words)
    sentences, headlines = verdict(metrics, study.simulated, words), 1 + study.simulated
    colour = "black" if grade_of(metrics) in ("good", "fair") and not study.simulated else WARNING_COLOUR
    gap_share = metrics.get("trust", {}).get("inventory_gap_share")
    cautions = [words("gaps", share=words.share(gap_share))] if gap_share else []
    if reach := metrics.get("reach"):
        angles = {end: words.number(reach["angles"][end]) for end in ("flattest", "steepest")}
        cautions.append(words("travel_angles", **angles))
    cautions += [words("no_reach")] * (not reach) + [words("thinned")] * is_thinned
    return [
        *(Entry(headline, bold=True, colour=colour) for headline in sentences[:headlines]),
        *map(Entry, filter(None, [" ".join(sentences[headlines:] + figures_behind(metrics, words))])),
        Entry(" ".join([*cautions, words("caution")])),
    ]


def _title_block(scene: Scene, study: Study, provenance: Provenance) -> list[Entry]:
    words, sheet, crs = Words(study.map.words), study.map, horizontal(scene.grid.crs)
    rows = {
        "author": sheet.author or "_" * 20,
        "signature": "_" * 20,
        "date": sheet.date or datetime.date.today(),
        "crs": words("no_crs") if crs is None else describe_crs(crs) if crs.to_authority() else crs.name,
        "sources": provenance.summary(study),
    }
    entries = [Entry(f"{words(key)}: {value}") for key, value in rows.items() if value]
    return [*entries, Entry(words("software", version=__version__), colour="#555555")]


def _write_png(path: Path, classes: np.ndarray, grid: Grid, overlay: Image.Image, layout: Layout) -> Image.Image:
    """Lay the classes under the rest of the page. Pillow enlarges cells many times quicker than Matplotlib."""
    size, frame, dots = overlay.size, layout.frame, layout.dpi / MM_AN_INCH
    low, high = on_paper(layout, np.reshape(grid.bounds, (2, 2))) * dots
    left, top = round(frame.left * dots), size[1] - round(frame.top * dots)
    across, down = np.divide([grid.width, grid.height], high - low)
    to_cells = (across, 0, (left - low[0]) * across, 0, down, (top - size[1] + high[1]) * down)
    cells = Image.fromarray(classes).transform(
        (round(frame.width * dots), round(frame.height * dots)), Image.Transform.AFFINE, to_cells, fillcolor="white"
    )
    page = Image.new("RGB", size, "white")
    page.paste(cells, (left, top))
    page.paste(overlay, mask=overlay)
    page.save(path, compress_level=1, dpi=(layout.dpi, layout.dpi))
    return page


def write_sheet(
    outputs: Outputs, name: str, study: Study, scene: Scene, inputs: SheetInputs, metrics: dict[str, Any],
    provenance: Provenance,
) -> Image.Image:  # fmt: skip
    """Write NAME.png and NAME.pdf, and return the picture."""
    outputs.claim([f"{name}.png", f"{name}.pdf"])
    layout, words, grid = inputs.layout, Words(study.map.words), scene.grid
    units_a_dot = np.ptp(np.reshape(layout.extent, (2, 2)), axis=0) / layout.frame[2:] * MM_AN_INCH / layout.dpi
    pdf_step = step_for(grid, MOST_PDF_CELLS[study.map.paper], 30_000)
    png_step = max(pdf_step, math.ceil((units_a_dot / [grid.cell_width, grid.cell_height]).max()))
    with house_style(STYLE | {"font.family": inputs.fonts}):
        canvas = Canvas(layout)
        axes = canvas.axes(layout.frame)
        axes.set(xlim=layout.extent[::2], ylim=layout.extent[1::2])
        symbols = _draw_over_classes(canvas, axes, scene, study, inputs)
        draw_frame(canvas, grid.crs, words, study.map.paper)
        draw_title(canvas, study.heading, words("subtitle"))
        symbols.append(Entry(words("not_mapped"), fill=(232, 232, 232)))
        columns = [_class_key(scene, metrics, words), symbols + _title_block(scene, study, provenance)]
        draw_panel(canvas, [*columns, _verdict(study, metrics, png_step > 1)])

        canvas.figure.patch.set_visible(False)
        overlay = Image.frombuffer("RGBA", *FigureCanvasAgg(canvas.figure).print_to_buffer()[::-1])
        classes = {step: scene.picture(step) for step in {png_step, pdf_step}}
        with aside(
            lambda: _write_png(
                outputs.path(f"{name}.png"), classes[png_step], thinned_grid(grid, png_step), overlay, layout
            )
        ) as picture:
            extent, page = sheet_features.image_extent(thinned_grid(grid, pdf_step)), io.BytesIO()
            axes.imshow(classes[pdf_step], extent=extent, aspect="auto", interpolation="none")
            metadata = {"CreationDate": None, "Title": study.heading, "Author": study.map.author}
            canvas.figure.savefig(page, format="pdf", metadata=metadata)
            write_geopdf(outputs.path(f"{name}.pdf"), page.getvalue(), layout, horizontal(grid.crs))
    return picture()
