"""The reach of chosen sources."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from landslip.core.grid import Field, Grid, Window
from landslip.terrain.runout.blocks import blocks_of
from landslip.terrain.runout.settings import TravelAngles
from landslip.terrain.runout.spreading import spread

WALKS = 200_000  # in all, as far as the limits below allow
WALKS_A_CELL = (4, 5_000)


@dataclass(frozen=True)
class _ChanceOfHit:
    dem: Field
    sources: Field
    passes: Field

    def read(self, window: Window) -> np.ndarray:
        chance = np.where(self.sources.read(window) > 0, 1, -np.expm1(-self.passes.read(window)))
        return np.where(np.isnan(self.dem.read(window)), np.nan, chance).astype(np.float32)


def _release(sources: Field, walks_a_cell: int, block: Window) -> tuple[np.ndarray, np.ndarray]:
    weights = (sources.read(block) > 0).astype(float)
    return weights, weights * walks_a_cell


def reach_of_sources(dem: Field, grid: Grid, sources: Field, angles: TravelAngles) -> Field:
    """1 on the cells where `sources` is above 0. Elsewhere 1 - exp(-n), where n of them send debris over a cell."""
    counts = {block: np.count_nonzero(sources.read(block) > 0) for block in blocks_of(grid)}
    walks_a_cell = int(np.clip(WALKS // max(sum(counts.values()), 1), *WALKS_A_CELL))
    release = partial(_release, sources, walks_a_cell)
    passes = spread(dem, grid, release, angles, [block for block, count in counts.items() if count])
    return _ChanceOfHit(dem, sources, passes)
