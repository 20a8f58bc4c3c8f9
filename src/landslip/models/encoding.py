"""Fit the encodings of raw factors: plain, or by bivariate class weights."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from landslip.core.breaks import class_breaks
from landslip.core.columns import Column
from landslip.models.scoring.encoders import Circle, Encoding, Filled, Hold, OneHot, Part, Weighted

SECTORS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
EMPTY_CLASS = 0.5  # the landslides credited to a class that has none, where its weight would be infinite


def _codes(values: np.ndarray) -> np.ndarray:
    return np.unique(values[~np.isnan(values)])


def typical(values: np.ndarray, kind: str = "number") -> float:
    """The median of a number, or the commonest class."""
    known = values[~gaps] if (gaps := np.isnan(values)).any() else values
    known = known[:: len(known) // 10_000 + 1]
    if len(known) == 0:
        return 0.0
    if kind == "class":
        codes, counts = np.unique(known, return_counts=True)
        return float(codes[counts.argmax()])
    ordered = np.sort(known)  # several times quicker than np.median
    return float(ordered[[(len(known) - 1) // 2, len(known) // 2]].mean())


def plain_encoding(X: np.ndarray, columns: Sequence[Column], used: Sequence[int]) -> Encoding:
    def part(index: int) -> Part:
        if columns[index].kind == "class":
            return OneHot(index, _codes(X[:, index]))
        return Circle(index) if columns[index].kind == "angle" else Filled(index, typical(X[:, index]))

    return Encoding(tuple(map(part, used)))


def class_weights(landslides: np.ndarray, area: np.ndarray) -> dict[str, np.ndarray]:
    """Every weight of one factor's classes. `area` is counted in mapping units, so a density is below 1."""
    total, whole = landslides.sum(), area.sum()
    overall = min(total / whole, 1 - 1e-9)
    present = area > 0
    area = np.where(present, area, 1)
    density = np.minimum(landslides / area, 1)
    # Half a landslide, but never more than its area would earn: having none must not raise a class.
    inside = np.where(landslides > 0, landslides, np.minimum(EMPTY_CLASS, overall * area))
    outside = np.maximum(total - inside, EMPTY_CLASS)
    stable_inside = np.maximum(area - inside, EMPTY_CLASS)
    stable_outside = np.maximum(whole - total - stable_inside, EMPTY_CLASS)
    odds = (inside + outside) / (stable_inside + stable_outside)
    plus, minus = np.log(inside / stable_inside / odds), np.log(outside / stable_outside / odds)
    certainty = (density - overall) / np.where(density >= overall, density * (1 - overall), overall * (1 - density))
    table = {
        "frequency-ratio": landslides / total / (area / whole),
        "information-value": np.log(inside / total / (area / whole)),
        "certainty-factor": certainty,
        "w_plus": plus,
        "w_minus": minus,
        "weights-of-evidence": np.where(area < whole, plus - minus, 0),
        "variance": 1 / inside + 1 / stable_inside + 1 / outside + 1 / stable_outside,
    }
    return {name: np.where(present, values, name == "frequency-ratio") for name, values in table.items()}


def _class_names(column: Column, edges: np.ndarray) -> list[str]:
    if column.kind == "angle":
        return [*SECTORS, "flat"]
    if column.kind == "class":
        return [*map(column.level_name, edges), "no data"]
    ends = [f"{edge:.6g}" for edge in edges]
    middle = [f"{low} to {high}" for low, high in pairwise(ends)]
    return [f"under {ends[0]}", *middle, f"{ends[-1]} and over", "no data"] if ends else ["all", "no data"]


def weight_encoding(
    X: np.ndarray,
    columns: Sequence[Column],
    used: Sequence[int],
    landslides: np.ndarray,
    area: np.ndarray,
    weighting: str,
    classes: int = 8,
    scheme: str = "quantiles",
) -> tuple[Encoding, list[dict]]:
    """The encoding, and its table of class weights. Each row stands for `area` mapping units."""
    parts, table = [], []
    for index in used:
        column, values = columns[index], X[:, index]
        if column.kind == "number":
            edges = np.array(column.breaks or class_breaks(values, classes, scheme, area), np.float32)
        else:
            edges = _codes(values) if column.kind == "class" else np.zeros(0, np.float32)
        names = _class_names(column, edges)
        part = Weighted(index, column.kind, edges, np.zeros(len(names)))
        counts, extent = (np.bincount(part.classes(values), weights, len(names)) for weights in (landslides, area))
        if column.kind != "angle":  # a gap or a new class is no evidence either way
            counts[-1] = extent[-1] = 0
        extent = np.maximum(extent, counts)
        if counts.sum() == 0:
            extent[:], counts[:] = 1, 0.5
        weights = class_weights(counts, extent)
        parts.append(replace(part, weights=weights[weighting]))
        table += [
            {"factor": column.name, "class": name, "landslides": counts[row], "area_share": extent[row] / extent.sum()}
            | {key: float(entries[row]) for key, entries in weights.items()}
            for row, name in enumerate(names)
            if extent[row] > 0
        ]
    return Encoding(tuple(parts)), table


def holding_bias(X: np.ndarray, columns: Sequence[Column], used: Sequence[int]) -> list[Hold]:
    """The map shows every place as if it were as well surveyed as the typical one of the rows `X`."""
    biased = tuple(index for index in used if columns[index].bias)
    return [Hold(biased, tuple(typical(X[:, index], columns[index].kind) for index in biased))] if biased else []
