"""Summarise factor rasters over polygons: mean and spread, circular mean, majority."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from landslip._compute.jit import kernel
from landslip.core.columns import Column
from landslip.core.grid import Field, Grid, Window
from landslip.factors.stack import Stack
from landslip.io.checkpoints import resumable_map
from landslip.io.sources import BLOCK
from landslip.terrain.surface import bearing, gradient_of, slope_degrees


@kernel
def _moments(values: np.ndarray, zone: np.ndarray, zones: int) -> np.ndarray:
    sums = np.zeros((zones, 3))
    for cell in range(len(zone)):
        value = np.float64(values[cell])
        if value == value:
            sums[zone[cell], 0] += 1
            sums[zone[cell], 1] += value
            sums[zone[cell], 2] += value * value
    return sums


def _angle_sums(degrees: np.ndarray, zone: np.ndarray, zones: int) -> np.ndarray:
    east, north = (_moments(part(np.radians(degrees)), zone, zones) for part in (np.sin, np.cos))
    return np.column_stack([east[:, 0], east[:, 1], north[:, 1]])


def zone_rows(grid: Grid, labels: np.ndarray, centres: np.ndarray, window: Window, area: np.ndarray) -> tuple:
    """Rows among a tile's mapped cells, the zone of each, and whether it lies in that zone.

    Each zone's inner point adds a row, which stands in for a zone too small to hold a cell's centre.
    """
    cells, rows = grid.cell_numbers(window)[area], np.flatnonzero(np.isfinite(labels[area]))
    small = np.flatnonzero((centres >= window.row * grid.width) & (centres < (window.row + window.height) * grid.width))
    small = small[np.isin(centres[small], cells, kind="table")]
    zone = np.append(labels[area][rows], small).astype(np.int64)
    return np.append(rows, np.searchsorted(cells, centres[small])), zone, np.arange(len(zone)) < len(rows)


@dataclass(frozen=True)
class _Summing:
    stack: Stack
    labels: Field
    centres: np.ndarray  # the cell at each zone's inner point, for zones too small to hold a cell's centre

    def __call__(self, window: Window) -> dict[str, Any]:
        area, labels, grid = self.stack.area(window), self.labels.read(window), self.stack.grid
        rows, zone, inside = zone_rows(grid, labels, self.centres, window, area)
        zone, zones = pd.factorize(zone)
        # A zone's inner point goes into a second slot, which is read only if the first stays empty.
        zone, count = 2 * zone + ~inside, 2 * len(zones)
        X = self.stack.rows(window, area if len(rows) else area & False)
        sums, classes = [], {}
        for index, column in enumerate(self.stack.columns):
            values = X[:, index][rows]
            sums.append((_angle_sums if column.kind == "angle" else _moments)(values, zone, count))
            if column.kind == "class":
                pairs = pd.DataFrame({"zone": 2 * zones[zone // 2] + zone % 2, "code": values}).value_counts()
                classes[str(index)] = pairs.reset_index().to_numpy(float)
        slope = np.zeros(len(rows), np.float32)
        if self.stack.dem:
            slope = slope_degrees(*gradient_of(self.stack.dem, grid, window))[area][rows]
        surveyed = self.stack.surveyed_part(window, area)[area][rows].astype(np.float32)
        sums += [_moments(values, zone, count) for values in (slope, surveyed)]
        wet = labels[np.isfinite(labels) & (self.stack.water.read(window) == 1)] if self.stack.water else labels[0, :0]
        return {
            "slots": (2 * zones[:, None] + [0, 1]).ravel(),
            "sums": np.stack(sums, axis=1),
            "classes": classes,
            "water": np.array(np.unique(wet.astype(np.int64), return_counts=True)),
        }


@dataclass(frozen=True)
class Summaries:
    X: np.ndarray
    columns: tuple[Column, ...]
    slope: np.ndarray
    surveyed: np.ndarray  # NaN for a zone with no cell in the area
    land_share: np.ndarray  # what is not under water


def _majority(pairs: np.ndarray, slots: int) -> np.ndarray:
    counts = pd.DataFrame(pairs, columns=["slot", "code", "cells"]).groupby(["slot", "code"], as_index=False).sum()
    winners = counts.sort_values(["cells", "code"], ascending=[False, True]).drop_duplicates("slot")
    codes = np.full(slots, np.nan)
    codes[winners["slot"].to_numpy(int)] = winners["code"]
    return codes


def summarise(stack: Stack, labels: Field, centres: np.ndarray) -> Summaries:
    zones = len(centres)
    sums = np.zeros((2 * zones, len(stack.columns) + 2, 3))
    classes: dict[str, list[np.ndarray]] = {}
    water = np.zeros(zones)
    for part in resumable_map(
        _Summing(stack, labels, centres), stack.grid.whole.split(BLOCK, BLOCK), "Summarising the factors"
    ):
        sums[part["slots"]] += part["sums"]
        water[part["water"][0]] += part["water"][1]
        for key, pairs in part["classes"].items():
            classes.setdefault(key, []).append(pairs)
    slot = 2 * np.arange(zones) + (sums[::2, -1, 0] == 0)
    count, first, second = sums[slot].T
    with np.errstate(invalid="ignore"):
        first, second = first / count, second / count
    values, columns = [], []
    for index, column in enumerate(stack.columns):
        columns.append(column)
        if column.kind == "class":
            values.append(_majority(np.concatenate(classes[str(index)]), 2 * zones)[slot])
            continue
        if column.kind == "angle":
            middle = bearing(first[index], second[index])
            scatter = 1 - np.hypot(first[index], second[index])
            unit = ""
            scatter = np.nan_to_num(scatter)
        else:
            middle = first[index]
            scatter = np.sqrt(np.maximum(second[index] - first[index] ** 2, 0))
            unit = column.unit
        values.append(middle)
        if not column.family:
            values.append(scatter)
            columns.append(
                replace(column, name=f"{column.name}_spread", kind="number", unit=unit, breaks=(), family=column.name)
            )
    land = np.maximum(count[-1], 1)
    X = np.array(values, np.float32).reshape(-1, zones).T
    return Summaries(X, tuple(columns), first[-2], first[-1], land / (land + water))
