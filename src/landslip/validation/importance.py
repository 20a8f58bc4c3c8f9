"""What drives the score: grouped permutation importance, response curves and one place's contributions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from landslip._compute.draws import draw
from landslip.core.sample import Sample
from landslip.models.scoring.scorers import Step, score
from landslip.models.screening import Association
from landslip.validation.measures import roc_auc

RELATED = 0.7  # |Spearman correlation|
PERMUTED_LANDSLIDES, PERMUTED_GROUND = 1000, 2000
CURVE_POINTS, CURVE_GROUND, MOST_CLASSES = 12, 200, 60


def factor_groups(sample: Sample, used: Sequence[int]) -> dict[str, tuple[int, ...]]:
    """A factor's scales belong together, as do correlated factors: permuted alone, each would hide behind the rest."""
    from scipy.cluster.hierarchy import fcluster, linkage

    families: dict[str, list[int]] = {}
    for index in sorted(used, key=lambda index: bool(sample.columns[index].family)):
        families.setdefault(sample.columns[index].family or sample.columns[index].name, []).append(index)
    cluster = np.zeros(1)
    if len(families) > 1:
        likeness = np.abs(
            Association.of(sample, [members[0] for members in families.values()], ranked=True).correlations()
        )
        cluster = fcluster(linkage(1 - likeness[np.triu_indices(len(families), 1)], "average"), 1 - RELATED, "distance")
    joined = [[name for name, own in zip(families, cluster) if own == number] for number in np.unique(cluster)]
    return {", ".join(names): tuple(index for name in names for index in families[name]) for names in joined}


def permutation_losses(scorer: Step, test: Sample, groups: Sequence[Sequence[int]], seed: int) -> np.ndarray:
    """The AUC lost on held-out rows when each group's values are swapped for those of random ground."""
    random = np.random.default_rng(seed)
    slid = draw(test.landslides, PERMUTED_LANDSLIDES, random)
    X = test.X[np.append(slid, test.background(PERMUTED_GROUND, seed))]
    donors = test.X[test.background(len(X), seed + 1)]

    def aucs(some: Sequence[Sequence[int]]) -> list[float]:
        changed = np.repeat(X.T[:, None], len(some), axis=1)
        for number, group in enumerate(some):
            changed[list(group), number] = donors.T[list(group)]
        scores = score(scorer, changed.reshape(X.shape[1], -1).T).reshape(len(some), -1)
        return [roc_auc(*np.split(each, [len(slid)])) for each in scores]

    tried = [(), *groups]
    unchanged, *others = (auc for first in range(0, len(tried), 8) for auc in aucs(tried[first : first + 8]))
    return unchanged - np.array(others)


def response_curve(scorer: Step, sample: Sample, scores: np.ndarray, index: int) -> dict[str, Any]:
    """The mean score of the ground that has each value, and of all ground if this factor alone is set to it."""
    column, values = sample.columns[index], sample.X[:, index]
    known = np.isfinite(values) & (sample.area > 0)
    if column.kind == "class":
        codes, place = np.unique(values[known], return_inverse=True)
        points = np.sort(codes[np.argsort(-np.bincount(place, sample.area[known]))[:MOST_CLASSES]])
        known &= np.isin(values, points)
    elif column.kind == "angle":
        points = np.arange(15.0, 360, 30)
    else:
        points = np.unique(np.quantile(values[known], (np.arange(CURVE_POINTS) + 0.5) / CURVE_POINTS))
    nearest = np.searchsorted((points[1:] + points[:-1]) / 2, values[known])
    with np.errstate(invalid="ignore"):
        observed = np.bincount(nearest, (scores * sample.area)[known], len(points)) / np.bincount(
            nearest, sample.area[known], len(points)
        )
    rows = np.tile(sample.X[sample.background(CURVE_GROUND, 0)], (len(points), 1))
    rows[:, index] = np.repeat(points, CURVE_GROUND)
    return {
        "factor": column.name,
        "unit": column.unit,
        "values": [column.level_name(code) for code in points] if column.kind == "class" else points,
        "as_found": observed,
        "alone": score(scorer, rows).reshape(len(points), -1).mean(axis=1),
    }


def contributions(
    scorer: Step, row: np.ndarray, background: np.ndarray, groups: Sequence[Sequence[int]]
) -> tuple[float, np.ndarray]:
    """The background's mean score, and each group's Shapley value by sampling. Together they make the row's score."""
    random, count = np.random.default_rng(0), len(groups)
    turn = np.array([random.permutation(count) for _ in background])  # when each group takes the row's values
    steps = np.repeat(background[:, None], count + 1, axis=1)
    for number, group in enumerate(groups):
        taken = np.arange(count + 1) > turn[:, [number]]
        steps[:, :, list(group)] = np.where(taken[:, :, None], row[list(group)], steps[:, :, list(group)])
    scores = score(scorer, steps.reshape(-1, len(row))).reshape(len(background), -1)
    return float(scores[:, 0].mean()), np.take_along_axis(np.diff(scores, axis=1), turn, axis=1).mean(axis=0)
