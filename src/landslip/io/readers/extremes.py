"""The two lowest and two highest values of a raster, which show a fill that stands apart from the rest."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from landslip._compute.jit import kernel
from landslip._compute.parallel import on_threads
from landslip.core.grid import MOST_CELLS_AT_ONCE, Window
from landslip.io.readers import nodata
from landslip.io.readers.rasters import RasterFile

MANY_VALUES = 12  # more than a rating or a flag takes
FEWEST_CELLS = 5


@kernel
def _ends(values: np.ndarray) -> tuple[tuple[float, ...], tuple[int, int]]:
    low = next_low = np.inf
    high = next_high = -np.inf
    lows = highs = 0
    for value in values:
        if value < next_low:
            if value < low:
                next_low, low, lows = low, value, 1
            elif value == low:
                lows += 1
            else:
                next_low = value
        if value > next_high:
            if value > high:
                next_high, high, highs = high, value, 1
            elif value == high:
                highs += 1
            else:
                next_high = value
    return (low, high, next_low, next_high), (lows, highs)


def value_counts(values: np.ndarray) -> Counter[float]:
    """A block's end values and a few others. Only the counts of the lowest and the highest are true."""
    flat = values.ravel()
    ends, (lows, highs) = _ends(flat)
    others = np.unique(flat[:: 1 + len(flat) // 1009])[: 2 * MANY_VALUES]
    counts = dict.fromkeys([*others.tolist(), *ends], 1) | {ends[0]: lows, ends[1]: highs}
    return Counter({float(value): int(count) for value, count in counts.items() if np.isfinite(value)})


@dataclass(frozen=True)
class Extremes:
    values: list[float]  # rising
    counts: Counter[float]

    @classmethod
    def of(cls, blocks: Iterable[Counter[float]]) -> "Extremes":
        counts: Counter[float] = Counter()
        for block in blocks:
            counts.update(block)
        return cls(sorted(counts), counts)

    @property
    def gaps(self) -> dict[float, float]:
        """How far the lowest and the highest value lie from the next one."""
        values = self.values
        if len(values) < 2:
            return dict.fromkeys(values, np.inf)
        return {values[0]: values[1] - values[0], values[-1]: values[-1] - values[-2]}

    def stands_apart(self, value: float) -> bool:
        """Whether an end value is too far from all the others to be one more measurement."""
        gap, values = self.gaps[value], self.values
        if len(values) <= MANY_VALUES:
            rest = [other for other in values if other != value]
            return len(rest) > 1 and abs(value) >= 99 and gap > 20 * (rest[-1] - rest[0])
        spread = values[-2] - values[1]  # the other end may be a fill too
        if self.counts[value] < FEWEST_CELLS:
            return value.is_integer() and gap > 20 * spread
        if value < 0 <= values[1] and value.is_integer():  # the one negative value of a quantity that has none
            flat_aspect = value == -1 and (350 < values[-1] <= 360 or 6.1 < values[-1] < 6.29)
            return not flat_aspect and (gap > 1 or not all(other.is_integer() for other in values))
        return gap > spread / (2 if value == 0 else 1)


def survey_blocks(file: RasterFile, window: Window) -> list[Window]:
    """Blocks that do not depend on the tile setting, shaped to suit the file."""
    width = min(window.width, 4096) if file.header.quick else window.width
    return window.split(min(1024, max(16, MOST_CELLS_AT_ONCE // width)), width)


def _block_counts(file: RasterFile, window: Window) -> Counter[float]:
    return value_counts(replace(file, surveyed=True).read_stored(window, [file.band]))


def refuse_fills(parts: Sequence[tuple[RasterFile, Window]], classes: bool, angles: bool) -> None:
    """Refuse a factor whose files, within these windows, hold a value that seems to mark missing data."""
    first = parts[0][0]
    if first.layer.nodata == "none":
        return
    extremes = Extremes.of(
        counts
        for file, window in parts
        for counts in on_threads(partial(_block_counts, file), survey_blocks(file, window))
    )
    subject = f"{first.key} ({first.name}{' and others' if len(parts) > 1 else ''})"
    nodata.refuse_usual_markers(list(extremes.gaps), first.layer, subject)
    for value in () if classes else extremes.gaps:
        if extremes.stands_apart(value) and not (angles and value == -1):  # flat ground
            rest = [other for other in extremes.values if other != value]
            why = f"lies apart from its other values, {rest[0]:.6g} to {rest[-1]:.6g}, as a mark of missing data does,"
            raise nodata.undeclared(value, why, first.layer, subject)
