"""`landslip init`: look at a folder and write a commented study file, with each guess marked."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from landslip.commands.common import Place, Result
from landslip.errors import InputError, OutputError
from landslip.inputs import rasters, tables, values, vectors
from landslip.inputs.inventory import label_candidates
from landslip.inputs.log import InputLog
from landslip.study import Layer

DEM_NAME = re.compile(r"(?<![a-z])(dem|dtm|dsm|alt)(?![a-z])|elev|height|srtm|aw3d|alos|aster|\.hgt$", re.IGNORECASE)
INVENTORY_NAME = re.compile(r"slide|inventor|scar|failure|source|^lsl?\b", re.IGNORECASE)
BOUNDARY_NAME = re.compile(r"bound|mask|aoi|extent|outline|study.?area|county|watershed", re.IGNORECASE)
CLASS_NAME = re.compile(r"geol|lith|cover|land.?use|soil|zone|class|type|formation|rock", re.IGNORECASE)
MOST_CLASSES, MOST_FILES = 60, 300
HEAD = """\
# A landslip study. Paths are relative to this file.
# Review each GUESS, then run: landslip check study.toml
format = 1"""


@dataclass(frozen=True, eq=False)
class Find:
    """A readable layer: a raster band, features, or a table with no coordinates."""

    name: str
    settings: dict[str, Any]
    kind: str
    content: Any


def _raster_finds(path: Path, settings: dict[str, Any]) -> list[Find]:
    log = InputLog()
    file = rasters.open_files(Layer(path=[path], nodata="none"), path.name, log)[0]
    if len(file.names) > 12:
        raise InputError(f"it has {len(file.names)} bands; see the docs on imagery and rainfall stacks")
    found, several = [], len(file.names) > 1
    for band, cells in enumerate(file.read_bands(file.grid.middle(500), range(1, len(file.names) + 1)), 1):
        name = file.names[band - 1] or f"{path.stem}_{band}" if several else path.name
        chosen = settings | ({"band": band} if several else {})
        found.append(Find(name, chosen, "raster", np.unique(cells[np.isfinite(cells)])))
    return found


def _finds(path: Path, folder: Path) -> list[Find]:
    settings, log = {"path": path.relative_to(folder).as_posix()}, InputLog()
    if rasters.is_raster(path):
        return _raster_finds(path, settings)
    if tables.is_table(path):
        table = tables.read_table(Layer(path=[path]), path.name, log)
        placed = tables.coordinate_columns(table, Layer(path=[path]), path.name)
        return [Find(path.name, settings, "points" if placed else "table", table)]
    found, layers = [], vectors.spatial_layers(path, path.name)
    for name in layers:
        frame = vectors.read_features(Layer(path=[path], layer=name), path.name, log)
        kind = ("points", "lines", "polygons")[int(shapely.get_dimensions(frame.geometry.to_numpy()).max())]
        several = len(layers) > 1
        found.append(Find(name if several else path.name, settings | ({"layer": name} if several else {}), kind, frame))
    return found


def _section(heading: str, settings: dict[str, Any], why: str, active: bool = True) -> str:
    lines = [f"[{heading}]", *(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items())]
    return "\n".join([f"# GUESS: {' '.join(why.split())}", *(line if active else f"# {line}" for line in lines)])


def _label(find: Find) -> tuple[dict[str, str], str]:
    candidates = [] if find.kind == "raster" else label_candidates(find.content)
    if not candidates:
        return {}, ""
    return {
        "label": candidates[0]
    }, f" Only rows marked in '{candidates[0]}' count; write label = false if every row is a landslide."


def _factor(find: Find, heading: str) -> str:
    if find.kind == "raster":
        whole = (find.content % 1 == 0).all() and len(find.content) <= MOST_CLASSES
        classes = whole and (len(find.content) <= 20 or CLASS_NAME.search(find.name))
        if classes:
            return _section(
                heading,
                find.settings | {"categorical": True},
                f"classes, as it holds {len(find.content)} whole numbers.",
            )
        if "aspect" in find.name.lower() and values.is_aspect("aspect", lambda: find.content):
            return _section(heading, find.settings | {"circular": True}, "an angle in degrees, from its name.")
        return _section(heading, find.settings, "a continuous factor. Add categorical = true if its values are codes.")
    if find.kind == "polygons":
        columns = find.content.drop(columns="geometry")
        fitting = [
            name
            for name in columns
            if 1 < columns[name].nunique() <= MOST_CLASSES and columns[name].nunique() < len(columns)
        ]
        if fitting:
            name = max(
                fitting, key=lambda name: (bool(CLASS_NAME.search(name)), values.numeric_share(columns[name]) < 0.5)
            )
            return _section(
                heading,
                find.settings | {"attribute": name, "categorical": True},
                f"classes from '{name}'. It also has: {', '.join(fitting)}.",
            )
    settings = {("distance_to" if key == "path" else key): value for key, value in find.settings.items()}
    return _section(f'{heading[:-1]}_distance"', settings, f"the distance to these {find.kind}.")


def _sections(finds: list[Find]) -> list[str]:
    def take(pattern: re.Pattern | None, *kinds: str) -> Find | None:
        for kind in kinds:
            for find in finds:
                if find.kind == kind and (pattern is None or pattern.search(find.name)):
                    finds.remove(find)
                    return find
        return None

    sections = []
    inventory = take(INVENTORY_NAME, "polygons", "points", "raster", "lines") or take(None, "points")
    heights = [find for find in finds if find.kind == "raster" and len(find.content) > MOST_CLASSES]
    dem = take(DEM_NAME, "raster") or (
        finds.pop(next(n for n, find in enumerate(finds) if find is heights[0])) if heights else None
    )
    if dem is None and not any(find.kind == "raster" for find in finds):
        if units := take(None, "polygons"):
            sections.append(
                _section(
                    "units",
                    units.settings | ({} if inventory else _label(units)[0]),
                    "your own mapping units, whose columns are the factors.",
                )
            )
        elif table := inventory or take(None, "table"):
            return [
                _section(
                    "table",
                    table.settings | _label(table)[0],
                    "one row a mapping unit. List class codes under categorical = [...].",
                )
            ]
    if dem:
        tiles = [
            dem,
            *(
                find
                for find in finds
                if find.kind == "raster"
                and DEM_NAME.search(find.name)
                and re.sub(r"\d+", "", find.name) == re.sub(r"\d+", "", dem.name)
            ),
        ]
        finds[:] = [find for find in finds if find not in tiles]
        paths = {"path": [tile.settings["path"] for tile in tiles]} if len(tiles) > 1 else {}
        sections.append(
            _section("dem", dem.settings | paths, "the DEM, from its name or its values. Its grid is the map's grid.")
        )
    if inventory:
        label, advice = _label(inventory)
        sections.append(_section("inventory", inventory.settings | label, f"the known landslides.{advice}"))
    else:
        sections.append(
            _section(
                "inventory", {"path": "landslides.gpkg"}, "no inventory was recognised. Name yours here.", active=False
            )
        )
    if boundary := take(BOUNDARY_NAME, "polygons"):
        sections.append(_section("area.boundary", boundary.settings, "where to map, from its name."))
    by_stem = defaultdict(list)
    for find in sorted(finds, key=lambda find: find.kind != "raster"):
        by_stem[re.sub(r"\W+", "_", Path(find.name).stem).lower()].append(find)
    for stem, (first, *twins) in by_stem.items():
        if first.kind == "table" or INVENTORY_NAME.search(first.name):
            twins.insert(0, first)
        else:
            sections.append(_factor(first, f'factors."{stem}"'))
        sections += [
            f"# Not used: {json.dumps(twin.settings['path'], ensure_ascii=False)}, a second copy of a layer "
            f"or a plain table."
            for twin in twins
        ]
    return sections


def init(folder: Place) -> Result:
    """Write `study.toml` in `folder`. An existing file is never replaced."""
    folder = Path(folder).resolve()
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    known = rasters.RASTER_SUFFIXES | vectors.VECTOR_SUFFIXES | tables.TABLE_SUFFIXES
    files = [path for pattern in ("*", "*/*") for path in sorted(folder.glob(pattern)) if path.suffix.lower() in known]
    finds, notes = [], []
    for path in [path for path in files if not (path.parent / ".landslip").exists() or path.parent == folder][
        :MOST_FILES
    ]:
        try:
            finds += _finds(path, folder)
        except InputError as error:
            notes.append(" ".join(f"Skipped {path.name}: {error}".split()))
    if not finds:
        raise InputError("\n- ".join([f"{folder} holds no raster, vector file or table that can be read.", *notes]))
    target = folder / "study.toml"
    try:
        with target.open("x", encoding="utf-8") as file:
            file.write("\n\n".join([HEAD, *_sections(finds), *(f"# {note}" for note in notes)]) + "\n")
    except OSError as error:
        raise OutputError(f"Cannot write {target}: {error.strerror}.") from None
    return Result(folder, {"study": str(target)}, notes)
