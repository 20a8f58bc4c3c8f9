"""Gaps in the inventory: ground that is implausibly empty for its terrain. No model learns that it is safe.

1. A small model learns, from the ground near the landslides, how many to expect on any terrain.
2. Around each of many places, take the largest disc that holds no landslide.
3. A disc where chance cannot explain the absence, and which is a fair part of the map, is a gap.
"""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from landslip._compute.blas import one_blas_thread
from landslip._compute.draws import draw
from landslip.core import limits
from landslip.core.grid import Grid
from landslip.core.odds import odds_of
from landslip.core.sample import Sample
from landslip.models.additive import fit_additive
from landslip.models.encoding import plain_encoding
from landslip.models.scoring.encoders import Ranks

LOCAL_TERRAIN = ("slope", "curvature", "plan_curvature", "profile_curvature", "tri", "tpi", "relief", "twi", "spi")
GROUND_ROWS, CENTRES, MOST_LANDSLIDES = 6000, 1200, 3000
NEAR_SHARE = 0.4  # of the ground: the part nearest to landslides, which was surely surveyed
UNLIKELY_TERRAIN = 0.03  # no landslide is expected on terrain less prone than all but this share of them
LEAST_SHARE = 0.04  # of the inventory, expected in a gap
CHANCE_MARGIN = 3.5  # the expected count must pass ln(landslides) by this; chance alone seldom leaves such a disc
RIM = 0.98  # a gap stops short of the landslides that bound it


@dataclass(frozen=True)
class InventoryGaps:
    """Discs that together cover the gaps."""

    xy: np.ndarray  # metres
    place: np.ndarray  # in the map's CRS
    radius: np.ndarray

    def hold(self, xy: np.ndarray) -> np.ndarray:
        inside, (x, y) = np.zeros(len(xy), bool), np.ascontiguousarray(xy.T)
        for (centre_x, centre_y), radius in zip(self.xy, self.radius):
            inside |= (x - centre_x) ** 2 + (y - centre_y) ** 2 < radius**2
        return inside

    def outlines(self, grid: Grid) -> np.ndarray:
        """Polygons in the grid's CRS."""
        turn, discs = np.linspace(0, 2 * np.pi, 65)[:-1], []
        for (x, y), radius in zip(self.place, self.radius):
            dx, dy = (
                size[0] for size in grid.spacing(grid.window_over((x, y - grid.cell_height, x, y))._replace(height=1))
            )
            across, up = radius * grid.cell_width / dx, radius * grid.cell_height / dy
            discs.append(shapely.Polygon(np.column_stack([x + across * np.cos(turn), y + up * np.sin(turn)])))
        return shapely.get_parts(shapely.union_all(discs))


def _terrain(sample: Sample, rows: np.ndarray) -> np.ndarray:
    """Only factors that change from slope to slope. Elevation or rain would tell the model where people looked."""
    plain, X = [index for index in sample.plain_columns() if not sample.columns[index].bias], sample.X[rows]
    chosen = [
        index
        for index in plain
        if sample.columns[index].name.lower() in LOCAL_TERRAIN or sample.columns[index].kind == "class"
    ]
    slope = np.zeros(len(rows)) if sample.slope is None else np.nan_to_num(sample.slope[rows])
    return np.column_stack([slope, *plain_encoding(X, sample.columns, chosen)(X).reshape(len(rows), -1).T]).astype("f4")


def _expected_shares(sample: Sample, ground: np.ndarray, near: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The share of the inventory that each of the rows `ground` would hold if all had been surveyed alike."""
    landslides = draw(np.sort(sample.landslides), MOST_LANDSLIDES, random)
    terrain = _terrain(sample, np.append(landslides, ground))
    ranks, count = Ranks.of(terrain[len(landslides) :])(terrain), len(landslides)
    trained = np.append(np.ones(count, bool), near)
    labels, weights = np.repeat([1, 0], [count, near.sum()]), np.repeat([1, count / near.sum()], [count, near.sum()])
    scores = fit_additive(ranks[trained], labels, weights, 100, random)(ranks)
    odds = odds_of(scores[count:])
    return np.where(scores[count:] >= np.quantile(scores[:count], UNLIKELY_TERRAIN), odds / odds.sum(), 0)


@one_blas_thread()
def find_gaps(sample: Sample) -> InventoryGaps | None:
    """None where the survey was declared, or where the inventory has no gap."""
    sample = sample if sample.cells is None else sample.cells
    if not sample.survey_unknown or sample.xy is None or sample.place is None or not len(sample.landslides):
        return None
    from scipy.spatial import KDTree
    from scipy.spatial.distance import cdist

    random, ground = np.random.default_rng(0), sample.background(GROUND_ROWS, 0)
    xy = sample.xy[ground]
    clearance = KDTree(sample.xy[np.unique(np.append(sample.landslides, sample.footprint_rows))]).query(xy)[0]
    shares = _expected_shares(sample, ground, clearance <= np.quantile(clearance, NEAR_SHARE), random)
    independent = len(np.unique(sample.group[sample.landslides]))
    least = max(LEAST_SHARE, (np.log(independent) + CHANCE_MARGIN) / independent)
    centres = np.argsort(-clearance[:CENTRES], kind="stable")
    prone, prone_shares = xy[shares > 0], shares[shares > 0]
    expected = [
        (cdist(xy[some], prone, "sqeuclidean") < clearance[some, None] ** 2) @ prone_shares
        for some in np.array_split(centres, 60)  # so that the distances fit in the CPU's cache
    ]
    centres = centres[np.concatenate(expected) > least]
    kept: list[int] = []
    for centre in centres:  # the largest first; a disc that adds almost nothing is left out
        beyond = np.hypot(*(xy[kept] - xy[centre]).T) + clearance[centre] - clearance[kept]
        if (beyond > 0.1 * clearance[centre]).all():
            kept.append(centre)
    gaps = InventoryGaps(xy[kept], sample.place[ground[kept]], RIM * clearance[kept])
    return gaps if kept and (sample.unlabelled & ~gaps.hold(sample.xy)).sum() >= limits.FEWEST_LANDSLIDES else None


def outside_gaps(sample: Sample, gaps: InventoryGaps | None) -> Sample:
    """The sample with no area left in the gaps, so that their rows are neither trained on nor tested against."""
    area = sample.area
    if gaps and sample.xy is not None:
        area = np.where(gaps.hold(sample.xy) & (sample.counts == 0), 0, area)
    cells = None if sample.cells is None else outside_gaps(sample.cells, gaps)
    return replace(sample, area=area, survey_unknown=False, cells=cells)
