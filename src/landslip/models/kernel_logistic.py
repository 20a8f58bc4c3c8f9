"""Logistic regression on Gaussian kernels at a few hundred centres (a Nyström approximation)."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.cluster.vq import vq

from landslip._compute.draws import draw
from landslip.models.penalised_logistic import empty_basis, penalised_logistic
from landslip.models.scoring.products import exponentiate
from landslip.models.scoring.scorers import KernelSum, Link, Network, Standardise, Step, chain

COMPONENTS = 56  # the leading principal components, which alone the kernel sees: more are slower, and no better
WIDTH = 1.0  # gamma, times the number of columns
PENALTY = 0.03
K_MEANS_ROWS = 5_000


def _centres(rows: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Random rows, spread out by two rounds of k-means. 300 of these serve as well as 500 that are left as drawn."""
    centres, rows = draw(rows, count, random), draw(rows, K_MEANS_ROWS, random)
    for _ in range(2 * (len(rows) > count)):
        nearest, sums = vq(rows, centres, check_finite=False)[0], centres.copy()  # each counts itself, so none is empty
        np.add.at(sums, nearest, rows)
        centres = sums / (1 + np.bincount(nearest, minlength=count)[:, None]).astype(np.float32)
    return centres


def fit_kernel_logistic(
    rows: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    centres_a_class: int,
    rounds: int,
    random: np.random.Generator,
) -> Step:
    standardise = Standardise.of(rows[labels == 0])
    scaled = standardise(rows) * np.sqrt(weights, dtype=np.float32)[:, None]
    axes = np.linalg.eigh((scaled.T @ scaled).astype(np.float64))[1][:, -COMPONENTS:]
    axes = axes / standardise.spread[:, None]
    project = Network.of([axes], [-standardise.centre @ axes])
    projected = project(rows)
    centres = np.concatenate([_centres(projected[labels == label], centres_a_class, random) for label in (1, 0)])
    unfitted = KernelSum("rbf", centres, np.zeros(len(centres)), 0.0, WIDTH / rows.shape[1])
    kernels = _weighted(unfitted, np.arange(len(centres)), projected, labels, weights, rounds, random)
    return chain(project, kernels, Link("logistic"))


def refit_kernel_logistic(
    earlier: Any,
    rows: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    centres: int,
    rounds: int,
    random: np.random.Generator,
) -> Step:
    """New weights for some of an earlier fit's centres."""
    project, kernels, link = earlier.steps
    chosen = draw(np.arange(len(kernels.centres)), centres, random)
    return chain(project, _weighted(kernels, chosen, project(rows), labels, weights, rounds, random), link)


def _kernel_basis(kernels: KernelSum, rows: np.ndarray) -> np.ndarray:
    """A column for each centre, then one of ones."""
    count, extended = len(kernels.centres), kernels.extended(rows.T).T
    basis = empty_basis(len(rows), count + 1)
    matrix = np.pad(kernels.matrix, [(0, basis.shape[1] - count), (0, 0)])
    for start in range(0, len(rows), 256):  # so that each part is still in the CPU's cache for its next step
        exponentiate(np.matmul(extended[start : start + 256], matrix.T, out=basis[start : start + 256]))
    basis[:, count + 1 :] = 0
    return basis


def _weighted(
    every: KernelSum,
    chosen: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    rounds: int,
    random: np.random.Generator,
) -> KernelSum:
    """Fit the weights of the chosen centres. The others' are zero."""
    own = replace(every, centres=every.centres[chosen])
    basis = _kernel_basis(own, rows)
    gram = _kernel_basis(own, own.centres)[:, : len(chosen)].astype(np.float64)
    penalty = np.pad(PENALTY / 2 * (gram + gram.T), (0, 1))  # the intercept goes free
    penalty[np.diag_indices(len(chosen))] += PENALTY * 1e-3
    fitted = penalised_logistic(basis, labels, weights, penalty, rounds, random)
    return replace(every, weights=np.bincount(chosen, fitted[:-1], len(every.centres)), bias=float(fitted[-1]))
