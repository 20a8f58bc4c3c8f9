"""Grid cells as mapping units. Training reads a sample of them, and mapping streams tiles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from landslip._compute.draws import hash_uniform
from landslip.core.errors import InputError
from landslip.core.grid import Field, Grid, Window
from landslip.core.sample import Sample
from landslip.factors.stack import Stack
from landslip.io.checkpoints import resumable_map
from landslip.io.log import InputLog
from landslip.io.readers.inventory import Landslides
from landslip.io.readers.rasterizing import RasterizedPolygons
from landslip.terrain.surface import gradient_of, slope_degrees
from landslip.units.base import INVENTORY_GAP, NOT_SURVEYED, SURVEYED, Batch, PieceResults, blank
from landslip.units.coverage import Coverage
from landslip.units.footprints import cell_groups, favouring_scarps, footprint_cells


def _count(stack: Stack, window: Window) -> tuple[int, int, int, int]:
    inside, area = stack.inside_boundary(window), stack.area(window)
    water = int((inside & (stack.water.read(window) == 1)).sum()) if stack.water else 0
    return int(inside.sum()), water, int(area.sum()), int(stack.surveyed_part(window, area).sum())


def read_batch(stack: Stack, gaps: Field | None, window: Window) -> Batch:
    area = stack.area(window)
    sizes = np.repeat(stack.grid.row_areas[window.row :][: window.height].astype(np.float32), area.sum(axis=1))
    survey = np.where(stack.surveyed_part(window, area)[area], np.uint8(SURVEYED), np.uint8(NOT_SURVEYED))
    if gaps:
        survey[gaps.read(window)[area] == 1] = INVENTORY_GAP
    return Batch(stack.rows(window, area), stack.grid.cell_numbers(window)[area], sizes, survey, area)


@dataclass(frozen=True)
class _Sampler:
    """Reads one tile's share of the sample, and its factors' coverage."""

    stack: Stack
    required: np.ndarray  # cells that are taken whatever the draw, rising
    labels: dict[str, Field]  # further values to note for each row
    chance: float
    seed: int
    with_views: bool  # or else zeros stand in for them

    def __call__(self, window: Window) -> dict[str, Any]:
        (own, views, is_view), grid = self.stack.apart(), self.stack.grid
        batch = read_batch(own, None, window)
        surveyed = batch.survey == SURVEYED
        pooled = surveyed & (hash_uniform(batch.unit, self.seed) < self.chance)
        first, end = np.searchsorted(self.required, np.multiply([window.row, window.row + window.height], grid.width))
        rows, cols = np.divmod(self.required[first:end], grid.width)
        here, required = window.holds(rows, cols), np.zeros(window.shape, bool)
        required[rows[here] - window.row, cols[here] - window.col] = True
        taken = np.flatnonzero(pooled | (required[batch.place] & surveyed))
        at = np.flatnonzero(batch.place)[taken]
        values = {name: field.read(window).ravel()[at] for name, field in self.labels.items()}
        if self.stack.dem:
            values["slope"] = slope_degrees(*(rise.ravel()[at] for rise in gradient_of(self.stack.dem, grid, window)))
        X, chosen = np.zeros((len(taken), len(is_view)), np.float32), np.zeros(window.shape, bool)
        X[:, ~is_view], chosen.flat[at] = batch.X[taken], True
        if self.with_views:
            X[:, is_view] = views.rows(window, chosen)
        values |= {"X": X, "unit": batch.unit[taken], "area": batch.area[taken] * pooled[taken]}
        coverage = Coverage.of(batch.X, self.stack.columns, batch.area.astype(float), np.flatnonzero(~is_view))
        return {"rows": values, "coverage": coverage}


@dataclass(frozen=True)
class _TiledLayer:
    results: PieceResults
    tiles: Sequence[Window]
    name: str
    dtype: Any

    def read(self, window: Window) -> np.ndarray:
        values = blank(window.shape, self.dtype)
        for number, tile in enumerate(self.tiles):
            if shared := tile.overlap(window):
                piece, cells = self.results(number, ("place", self.name)), blank(tile.shape, self.dtype)
                cells[piece["place"]] = piece[self.name]
                values[shared.within(window)] = cells[shared.within(tile)]
        return values


class Cells:
    """`zones` gives the polygon of each cell, and `centres` a cell in each, where the cells serve polygons."""

    kind, has_area = "cells", True

    def __init__(
        self, stack: Stack, landslides: Landslides | None, pool: int, seed: int, log: InputLog, key: str = "inventory",
        zones: Field | None = None, centres: Sequence[int] | np.ndarray = (),
    ) -> None:  # fmt: skip
        self.stack, self.columns, self.dem = stack, stack.columns, stack.dem
        self.grid: Grid | None = stack.grid
        self._landslides, self._log, self._key, self._tiles = landslides, log, key, stack.tiles()
        self.details: dict[str, Any] = self._measure()
        labels, required, self._chance = {"zone": zones} if zones else {}, [np.asarray(centres, np.int64)], 0.0
        if landslides is not None:
            self._cells = stack.grid.cell_at(landslides.x, landslides.y)
            self._footprints = footprint_cells(landslides.shapes, self._cells, stack.grid)
            self._chance = min(1.0, max(pool, 3 * len(landslides)) / self.details["surveyed"])
            required += [self._cells] if self._footprints is None else [self._cells, self._footprints.ravel()]
            labels |= {"height": stack.dem} if stack.dem and self._footprints is not None else {}
            labels["outline"] = RasterizedPolygons.of(landslides.shapes, stack.grid, np.arange(len(landslides)))
        sampler = _Sampler(
            stack, np.unique(np.concatenate(required)), labels, self._chance, seed, landslides is not None
        )
        parts = resumable_map(sampler, self._tiles, "Reading the factors")
        self.coverage: Coverage = reduce(add, (part["coverage"] for part in parts))
        order = np.argsort(np.concatenate([part["rows"]["unit"] for part in parts]))
        self._rows = {key: np.concatenate([part["rows"][key] for part in parts])[order] for key in parts[0]["rows"]}
        self._rows["X"] = np.asfortranarray(self._rows["X"])

    def _measure(self) -> dict[str, Any]:
        counts = resumable_map(partial(_count, self.stack), self._tiles, "Measuring the area")
        inside, water, mapped, surveyed = map(int, np.sum(counts, axis=0))
        if not surveyed:
            raise InputError("No cell with a value lies inside the area" + (" that was surveyed." if mapped else "."))
        if void := inside - water - mapped:
            self._log.note(
                f"{void:,} cells ({100 * void / inside:.2g}%) have no value in the DEM or first layer, "
                "and are not mapped."
            )
        return {"mapped": mapped, "surveyed": surveyed, "water": water, "cell_size": self.stack.grid.cell_size}

    def holds(self, cells: np.ndarray) -> np.ndarray:
        """Which of the landslides' cells, or of the centres, are surveyed ground."""
        return np.isin(cells, self._rows["unit"])

    def sample(self, among: np.ndarray | None = None) -> Sample:
        """`among` marks the landslides to keep, where polygons have already chosen them."""
        assert self._landslides is not None
        rows, grid, usable = self._rows, self.stack.grid, self.holds(self._cells) if among is None else among
        log = self._log if among is None else InputLog()
        landslides = self._landslides.keeping(usable, "outside the mapped or surveyed area", log, self._key)
        own_rows = np.searchsorted(rows["unit"], self._cells[usable])
        outline = np.append(np.where(usable, self._cells, -1), -1)[np.nan_to_num(rows["outline"], nan=-1).astype(int)]
        group = np.where(outline < 0, rows["unit"], outline)
        footprints = None
        if self._footprints is not None:
            footprints = np.where(self.holds(self._footprints), self._footprints, self._cells[:, None])[usable]
            footprint_rows = np.searchsorted(rows["unit"], footprints)
            group[footprint_rows] = self._cells[usable, None]
            if self.dem:
                footprints = favouring_scarps(footprints, rows["height"][footprint_rows], landslides.shapes, grid)
        group[own_rows] = self._cells[usable]
        place = np.column_stack(grid.centres(*np.divmod(rows["unit"], grid.width)))
        xy = np.column_stack(grid.metres(*place.T))
        return Sample(
            X=rows["X"],
            columns=self.columns,
            used=(),
            unit=rows["unit"],
            area=rows["area"].astype(float) / self._chance,
            unit_area=grid.cell_size**2,
            group=cell_groups(group, own_rows, landslides.shapes, grid, xy),
            of_cells=True,
            xy=xy,
            slope=rows.get("slope"),
            landslides=own_rows,
            periods=landslides.periods,
            place=place,
            crs=grid.crs,
            shapes=landslides.shapes,
            footprints=footprints,
            outline=outline,
            zone=np.nan_to_num(rows["zone"], nan=-1).astype(np.int64) if "zone" in rows else None,
        )

    def factors_at(self, x: float, y: float) -> np.ndarray:
        cell = int(self.stack.grid.cell_at(np.array(x), np.array(y)))
        if cell < 0:
            return np.zeros((0, 0))
        return read_batch(self.stack, None, Window(*divmod(cell, self.stack.grid.width), 1, 1)).X

    def pieces(self) -> Sequence[Window]:
        return self._tiles

    def reader(self, gaps: np.ndarray) -> Callable[[Window], Batch]:
        return partial(read_batch, self.stack, RasterizedPolygons.of(gaps, self.stack.grid) if len(gaps) else None)

    def layer(self, results: PieceResults, name: str, dtype: Any) -> Field:
        return _TiledLayer(results, self._tiles, name, dtype)
