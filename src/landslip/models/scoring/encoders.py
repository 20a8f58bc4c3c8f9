"""Steps that turn raw factors into the numbers that a model takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from landslip.core.storable import storable
from landslip.models.scoring.search import rank_among, search_tree


class Part(Protocol):
    @property
    def column(self) -> int: ...

    def __call__(self, values: np.ndarray) -> Sequence[np.ndarray]: ...


@storable("Filled")
@dataclass(frozen=True)
class Filled:
    column: int
    fill: float

    def __call__(self, values: np.ndarray) -> list[np.ndarray]:
        gaps = np.isnan(values)
        return [np.where(gaps, np.float32(self.fill), values) if gaps.any() else values]


@storable("Circle")
@dataclass(frozen=True)
class Circle:
    """Sine and cosine. Flat ground is the centre, equally far from every aspect."""

    column: int

    def __call__(self, values: np.ndarray) -> list[np.ndarray]:
        radians = values * np.float32(np.pi / 180)
        return [np.nan_to_num(np.sin(radians)), np.nan_to_num(np.cos(radians))]


@storable("OneHot")
@dataclass(frozen=True)
class OneHot:
    """A missing or new class belongs to none of the known ones."""

    column: int
    codes: np.ndarray

    def __call__(self, values: np.ndarray) -> list[np.ndarray]:
        return [values == code for code in self.codes]


@storable("Weighted")
@dataclass(frozen=True)
class Weighted:
    """The weight of each value's class. The last weight is for flat ground, gaps and new classes."""

    column: int
    kind: str
    edges: np.ndarray  # the breaks of a number, or the codes of a class
    weights: np.ndarray

    def classes(self, values: np.ndarray) -> np.ndarray:
        other = len(self.weights) - 1
        if self.kind == "class":
            place = np.searchsorted(self.edges, values)
            return np.where(np.append(self.edges, np.nan)[place] == values, place, other)
        place = (
            (values + 22.5) % 360 // 45 % 8 if self.kind == "angle" else np.searchsorted(self.edges, values, "right")
        )
        return np.where(np.isnan(values), other, place).astype(np.intp)

    def __call__(self, values: np.ndarray) -> list[np.ndarray]:
        return [self.weights[self.classes(values)]]


@storable("Encoding")
@dataclass(frozen=True)
class Encoding:
    parts: tuple[Part, ...]

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return np.array([values for part in self.parts for values in part(rows[:, part.column])], np.float32).T

    def origins(self) -> np.ndarray:
        """The raw column behind each encoded one."""
        return np.array([part.column for part in self.parts for _ in part(np.zeros(0, np.float32))])


@storable("Hold")
@dataclass(frozen=True)
class Hold:
    """Sets the survey-bias factors to constants."""

    columns: tuple[int, ...]
    values: tuple[float, ...]

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        rows = rows.copy(order="F")
        rows[:, list(self.columns)] = self.values
        return rows


@storable("Ranks")
@dataclass(frozen=True)
class Ranks:
    """Each value's place among 256 quantiles, which tames outliers and makes every factor's unit alike."""

    cuts: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> "Ranks":
        cuts = np.full((rows.shape[1], 256), np.inf, np.float32)
        for column, values in zip(cuts, np.sort(rows.T, axis=1)):
            quantiles = np.unique(values[np.arange(1, 256) * len(values) // 256])
            if len(quantiles) < 3:  # such as a rare class
                quantiles = np.unique(np.append(quantiles, values[0]))
                quantiles = quantiles[quantiles < values[-1]]
            column[: len(quantiles)] = quantiles
        return cls(cuts)

    @cached_property
    def _search(self) -> tuple[np.ndarray, int]:
        nodes, levels = zip(*(search_tree(cuts[:-1]) for cuts in self.cuts))
        return np.array(nodes), levels[0]

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        if self.cuts.shape != (rows.shape[1], 256):
            raise ValueError("the quantiles do not fit the columns")
        (trees, levels), ranks = self._search, np.empty(rows.shape[::-1], np.uint8)
        for nodes, values, own in zip(trees, np.require(rows.T, np.float32, ["C", "W"]), ranks):
            rank_among(nodes, levels, values, own)
        return ranks.T
