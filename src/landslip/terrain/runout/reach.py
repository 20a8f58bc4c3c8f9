"""The reach map: how much each cell is threatened by landslides that start on it or above it."""

from functools import partial
from typing import NamedTuple

import numpy as np

from landslip._compute.parallel import parallel_map
from landslip.core.grid import Field, Grid, Window
from landslip.core.odds import odds_of, score_of
from landslip.terrain.runout.blocks import WorkingLayer, blocks_of, quick_to_reread
from landslip.terrain.runout.settings import TravelAngles
from landslip.terrain.runout.spreading import spread
from landslip.terrain.surface import gradient_of

# Cells release the square of their odds, and the sum is brought back by a square root. So a little dangerous ground
# above a cell counts for more than a great deal of mild ground.
POWER = 2
HIGHEST_SCORE = 0.99  # that a cell releases by, which keeps its odds finite
SLOPE_LENGTH = 300.0  # metres: debris from this length of slope threatens a cell as much as standing on that slope
WALK_SPACING = 100.0  # metres between the walks that start down a slope with odds of 1
MOST_WALKS = 20  # as a multiple of that
LEAST_BLUR = 10.0  # metres; for the debris' own width, and never under one cell
SLOPE_BIN = 2  # degrees
BINS = 90 // SLOPE_BIN + 1
FEWEST_IN_BIN = 30
# Slopes steeper than any that was scored are assumed dangerous: from a score of 0 at 10° to 0.8 at 30°.
ASSUMED_SLOPES, ASSUMED_SCORES = (10, 30), (0.0, 0.8)


def _release_weights(scores: np.ndarray) -> np.ndarray:
    return odds_of(np.maximum(scores, 0), HIGHEST_SCORE) ** POWER


def _slope_bins(dem: Field, grid: Grid, window: Window) -> np.ndarray:
    degrees = np.degrees(np.arctan(np.hypot(*gradient_of(dem, grid, window))))
    return (np.nan_to_num(degrees) / SLOPE_BIN).astype(np.intp)


class _Heights(NamedTuple):
    """Of one block. Each is NaN where the block has no such ground."""

    lowest_scored: float
    highest_unscored: float


def _heights(dem: Field, scores: Field, block: Window) -> _Heights:
    z, scored = dem.read(block), np.isfinite(scores.read(block))
    return _Heights(np.fmin.reduce(z[scored], initial=np.nan), np.fmax.reduce(z[~scored], initial=np.nan))


def _blocks_in_range(blocks: list[Window], heights: list[_Heights], grid: Grid, angles: TravelAngles) -> list[Window]:
    """The blocks with scores, and those that stand high enough for their debris to get to one."""
    lowest = np.array([height.lowest_scored for height in heights])
    corners, sizes = np.hsplit(np.array(blocks), 2)
    dx, dy = (spacing.min() for spacing in grid.spacing(grid.whole))
    flattest = angles.tangents()[:, 0].min()

    def in_range(index: int) -> bool:
        gaps = np.maximum(corners - corners[index] - sizes[index], corners[index] - corners - sizes).clip(0)
        distances = np.hypot(gaps[:, 0] * dy, gaps[:, 1] * dx)
        return bool((heights[index].highest_unscored - lowest > distances * flattest).any())

    return [block for index, block in enumerate(blocks) if np.isfinite(lowest[index]) or in_range(index)]


def _totals_by_slope(dem: Field, grid: Grid, scores: Field, block: Window) -> np.ndarray:
    """The scored cells in each bin of slope, and their release."""
    weights = _release_weights(scores.read(block))
    scored = np.isfinite(weights)
    slopes = _slope_bins(dem, grid, block)[scored]
    return np.array([np.bincount(slopes, values, BINS) for values in (None, weights[scored])])


def _weight_by_slope(dem: Field, grid: Grid, scores: Field, blocks: list[Window]) -> np.ndarray:
    """The mean release of the scored ground in each bin of slope. A bin with little ground follows its neighbours."""
    totals = parallel_map(partial(_totals_by_slope, dem, grid, scores), blocks, "Weighing the unscored slopes")
    bins, (cells, weights) = np.arange(BINS), sum(totals, np.zeros((2, BINS)))
    filled = cells >= min(FEWEST_IN_BIN, cells.max())
    means = np.interp(bins, bins[filled], weights[filled] / cells[filled])
    assumed = _release_weights(np.interp(bins * SLOPE_BIN, ASSUMED_SLOPES, ASSUMED_SCORES))
    return np.where(bins > bins[filled].max(), np.maximum(means, assumed), means)


def _release(
    dem: Field, grid: Grid, scores: Field, by_slope: np.ndarray, unscored: set[Window], block: Window
) -> tuple[np.ndarray, np.ndarray]:
    weights = _release_weights(scores.read(block))
    missing = np.isnan(weights)
    weights[missing] = by_slope[_slope_bins(dem, grid, block)[missing]] if block in unscored else 0
    return weights, np.minimum(weights ** (1 / POWER), MOST_WALKS) * (grid.cell_size / WALK_SPACING)


def _reach_in(scores: Field, passes: Field, grid: Grid, block: Window) -> np.ndarray:
    from scipy import ndimage

    blur = max(1.0, LEAST_BLUR / grid.cell_size)
    radius = int(np.ceil(2 * blur))
    around, own = block.padded(radius), scores.read(block)
    blurred = ndimage.gaussian_filter(passes.read(around), blur, radius=radius)[block.within(around)]
    odds = (_release_weights(own) + blurred * (grid.cell_size / SLOPE_LENGTH)) ** (1 / POWER)
    return np.maximum(own, score_of(odds))


def reach_map(dem: Field, grid: Grid, scores: Field, angles: TravelAngles) -> Field:
    """Reach, on the scale of the susceptibility `scores` and never below them. It is NaN where they are.

    Ground that has a height but no score, such as a slope outside the study's boundary, releases what scored
    ground of the same steepness does on average. Where it is steeper than any scored ground, it is assumed dangerous.
    """
    dem, layer, blocks = quick_to_reread(dem, grid), WorkingLayer.copy_of(scores, grid), blocks_of(grid)
    heights = list(parallel_map(partial(_heights, dem, layer), blocks, "Finding the slopes that release debris"))
    scored = [block for block, height in zip(blocks, heights) if np.isfinite(height.lowest_scored)]
    unscored = {block for block, height in zip(blocks, heights) if np.isfinite(height.highest_unscored)}
    by_slope = _weight_by_slope(dem, grid, layer, scored) if scored and unscored else np.zeros(0)
    release = partial(_release, dem, grid, layer, by_slope, unscored)
    passes = spread(dem, grid, release, angles, _blocks_in_range(blocks, heights, grid, angles))
    # A block needs no scores but its own, so the reach can take their place.
    layer.fill(partial(_reach_in, layer, passes, grid), scored, "Scoring the reach")
    return layer
