"""Each factor's range and gaps over the whole area, and the checks that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from landslip.core import limits
from landslip.core.columns import Column
from landslip.core.storable import storable
from landslip.io.log import InputLog

LEVELS_COUNTED = 20_000


def _is_narrow(low: float, high: float) -> bool:
    """Whether directions vary, but only among values that degrees would hardly keep to."""
    return bool(low >= -7 and high <= 17 and high - low > 1.5)


@storable("Coverage")
@dataclass(frozen=True)
class Coverage:
    area: float
    low: np.ndarray
    high: np.ndarray
    missing: np.ndarray  # the area that each factor lacks
    levels: tuple[np.ndarray, ...]  # empty unless the factor is a class

    @classmethod
    def of(cls, X: np.ndarray, columns: Sequence[Column], area: np.ndarray, among: Any = None) -> "Coverage":
        """`among` lists the columns that `X` has, if not all. The others get no range and no gap."""
        low = np.full(len(columns), np.nan)
        high = np.full(len(columns), np.nan)
        missing = np.zeros(len(columns))
        levels = [np.zeros(0, np.float32)] * len(columns)
        for index, values in zip(range(len(columns)) if among is None else among, X.T if len(X) else ()):
            low[index], high[index] = values.min(), values.max()
            if np.isnan(low[index]):
                low[index], high[index] = np.fmin.reduce(values), np.fmax.reduce(values)
                missing[index] = area[np.isnan(values)].sum()
            if columns[index].kind == "class":
                levels[index] = np.unique(values[~np.isnan(values)])[:LEVELS_COUNTED]
        return cls(float(area.sum()), low, high, missing, tuple(levels))

    def __add__(self, other: "Coverage") -> "Coverage":
        return Coverage(
            self.area + other.area,
            np.fmin(self.low, other.low),
            np.fmax(self.high, other.high),
            self.missing + other.missing,
            tuple(np.union1d(*pair)[:LEVELS_COUNTED] for pair in zip(self.levels, other.levels)),
        )

    def gaps(self, columns: Sequence[Column]) -> list[int]:
        """An angle has none: where it is missing, the ground is flat."""
        return [index for index, column in enumerate(columns) if self.missing[index] > 0 and column.kind != "angle"]

    def review(
        self, columns: Sequence[Column], log: InputLog, landslides: np.ndarray | None = None, marked: bool = True
    ) -> None:
        """`landslides` holds the factors at each one, if there is an inventory. `marked` says if the map shows gaps."""
        for index, column in enumerate(columns):
            levels = self.levels[index]
            if len(levels) > limits.CLASS_LEVELS or (levels % 1 != 0).sum() > 30:
                count = f"{len(levels):,}{' or more' if len(levels) == LEVELS_COUNTED else ''}"
                log.problem(
                    f"'{column.name}' is taken as categorical but has {count} levels, so it looks continuous or "
                    f"like a name. A class factor may have {limits.CLASS_LEVELS} whole-number or text levels."
                )
            if column.kind == "angle" and (self.low[index] < -360 or self.high[index] > 360):
                log.problem(f"'{column.name}' is marked circular, but is not in degrees from 0 to 360.")
            elif column.kind == "angle" and column.unit != "degrees" and _is_narrow(self.low[index], self.high[index]):
                log.problem(
                    f"'{column.name}' is circular, but only runs from {self.low[index]:.3g} to {self.high[index]:.3g}, "
                    "as radians, sines or sector codes do. Convert it to degrees; sector codes are categorical."
                )
        for index in self.gaps(columns):
            name, share = columns[index].name, self.missing[index] / self.area
            if np.isnan(self.low[index]):
                log.problem(f"'{name}' has no value anywhere in the area.")
            elif not columns[index].family:
                lost = "" if landslides is None else f" and at {np.isnan(landslides[:, index]).sum():,} landslides"
                marking = ", and the applicability result marks that ground" if marked else ""
                log.note(
                    f"'{name}' has no value on {100 * share:.2g}% of the area{lost}. "
                    f"A typical value stands in there{marking}."
                )
