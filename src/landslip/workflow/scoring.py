"""Score every mapping unit, a piece at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from landslip._compute.parallel import parallel_map
from landslip.core.grid import Field, Window
from landslip.core.odds import odds_of, score_of
from landslip.factors.stack import Stack
from landslip.io import arrays
from landslip.io.checkpoints import resumable_map, stored_map
from landslip.io.sources import BLOCK
from landslip.models.fitted import MapScores
from landslip.models.scoring.scorers import Step
from landslip.models.shalstab.stability import InfiniteSlope
from landslip.units.base import Batch, PieceResults, Units
from landslip.units.cells import read_batch
from landslip.units.tabular import TabularUnits
from landslip.units.zonal import zone_rows
from landslip.validation.applicability import INCOMPLETE, LIKE, UNLIKE, Applicability

Piece = dict[str, np.ndarray]
CACHED_TILES = 32


@dataclass(frozen=True)
class RowScorer:
    """All that is worked out for rows of factors. Threads and Dask workers both run it."""

    scores: MapScores  # of the map's own fit, then of any refits
    applicability: Applicability | None = None
    matching: Step | None = None
    physics: InfiniteSlope | None = None  # whose own layers are mapped too

    @property
    def has_refits(self) -> bool:
        return len(self.scores) > 1

    def __call__(self, batch: Batch) -> Piece:
        X = self.matching(batch.X) if self.matching else batch.X
        result = {"scores": self.scores(X, batch.unit)}
        if not np.isfinite(result["scores"][0]).all():
            raise FloatingPointError("The model gave a score that is not a number.")
        if self.physics:
            result |= self.physics.layers(X)
        if self.applicability:
            result["dissimilarity"] = self.applicability.dissimilarity(X)
            result["applicability"] = self.applicability.categories(X, result["dissimilarity"])
            result["out_of_range"] = np.array(
                [batch.area[rows].sum(dtype=float) for rows in self.applicability.out_of_range(X)]
            )
        return result


def physics_of(scorer: Step, units: Units) -> InfiniteSlope | None:
    """A polygon has no one factor of safety."""
    return scorer if isinstance(scorer, InfiniteSlope) and units.kind == "cells" else None


def _range_without_strays(scores: np.ndarray) -> np.ndarray:
    """Each column's lowest and highest score, once an eighth is set aside at each end. Sorting is slower."""
    ends = []
    for outer, inner, start in ((np.minimum, np.maximum, np.inf), (np.maximum, np.minimum, -np.inf)):
        outermost = [np.float32(start)] * (len(scores) // 8 + 1)
        for row in scores:
            for place, kept in enumerate(outermost):
                outermost[place], row = outer(kept, row), inner(kept, row)
        ends.append(outermost[-1])
    return np.array(ends)


def _finished(batch: Batch, scored: Piece) -> Piece:
    scores = scored.pop("scores")
    piece = scored | {"score": scores[0], "area": batch.area, "survey": batch.survey, "place": batch.place}
    if len(scores) > 1:
        piece |= {"uncertainty": scores[1:].std(axis=0, ddof=1), "range": _range_without_strays(scores[1:])}
    return piece


@dataclass(frozen=True)
class _PieceScorer:
    read: Callable[[Any], Batch]
    scorer: RowScorer

    def __call__(self, piece: Any) -> Piece:
        batch = self.read(piece)
        return _finished(batch, self.scorer(batch))


@dataclass(frozen=True)
class _ZoneSums:
    """For each polygon in a block: its area, then its sums of each fit's odds and of the applicability."""

    stack: Stack
    labels: Field
    centres: np.ndarray
    scorer: RowScorer

    def __call__(self, window: Window) -> Piece:
        batch = read_batch(self.stack, None, window)
        scored = self.scorer(batch)
        rows, zone, inside = zone_rows(self.stack.grid, self.labels.read(window), self.centres, window, batch.place)
        values = [np.ones(len(batch.X)), *odds_of(scored["scores"])]
        if self.scorer.applicability:
            values += [
                scored["dissimilarity"],
                scored["applicability"] == UNLIKE,
                scored["applicability"] == INCOMPLETE,
            ]
        zones, zone = np.unique(zone, return_inverse=True)
        weights = batch.area[rows] * np.where(inside, 1, 1e-9)
        sums = np.array([np.bincount(zone, weights * each[rows], len(zones)) for each in values])
        return {"zones": zones, "sums": sums, "out_of_range": scored.get("out_of_range", np.zeros(0))}


def _from_cells(units: TabularUnits, scorer: RowScorer, gaps: np.ndarray) -> list[Piece]:
    assert units.cells and units.labels and units.grid
    summing = _ZoneSums(units.cells.stack, units.labels, units.centres, scorer)
    parts = resumable_map(summing, units.grid.whole.split(BLOCK, BLOCK), "Scoring the map")
    sums, fits, pieces = np.zeros((len(parts[0]["sums"]), len(units.X))), len(scorer.scores), []
    for part in parts:
        sums[:, part["zones"]] += part["sums"]
    for number, batch in enumerate(map(units.reader(gaps), units.pieces())):
        means = sums[1:, batch.unit] / sums[0, batch.unit]
        scored = {"scores": score_of(means[:fits])}
        if scorer.applicability:
            dissimilarity, unlike, incomplete = means[fits:]
            category = np.where(unlike + incomplete < 0.5, LIKE, np.where(unlike > incomplete, UNLIKE, INCOMPLETE))
            scored |= {"dissimilarity": dissimilarity.astype(np.float32), "applicability": category.astype(np.uint8)}
            scored["out_of_range"] = np.sum([part["out_of_range"] for part in parts], axis=0) * (number == 0)
        pieces.append(_finished(batch, scored))
    return pieces


@dataclass(frozen=True)
class OnDemand:
    """Results that are worked out only when they are read."""

    piece: Callable[[int], Piece]

    def __call__(self, number: int, names: Sequence[str]) -> Piece:
        return self.piece(number)


def score_units(units: Units, scorer: RowScorer, gaps: np.ndarray, from_cells: bool) -> PieceResults:
    """A command keeps the pieces on disk. Otherwise they are held in memory or, if too many, scored when asked for."""
    if from_cells and isinstance(units, TabularUnits):
        pieces = _from_cells(units, scorer, gaps)
        return lambda number, _: pieces[number]
    work, items = _PieceScorer(units.reader(gaps), scorer), units.pieces()
    if stored := stored_map(work, items, "Scoring the map"):
        return stored
    if units.kind == "cells" and units.grid and units.grid.cells > arrays.MOST_EAGER_CELLS:
        return OnDemand(lru_cache(CACHED_TILES)(lambda number: work(items[number])))
    pieces = list(parallel_map(work, items, "Scoring the map"))
    return lambda number, _: pieces[number]


def every_piece(units: Units, results: PieceResults, names: Sequence[str]) -> Any:
    return (results(number, names) for number in range(len(units.pieces())))
