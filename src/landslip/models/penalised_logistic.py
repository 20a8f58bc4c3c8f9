"""Fit a logistic model with a quadratic penalty, on up to a few thousand terms."""

import numpy as np
from scipy import linalg, optimize

from landslip._compute.jit import kernel
from landslip._compute.lanes import filled, load, multiply_add, store, total

HESSIAN_ROWS = 3_000
TERMS = 64  # taken at once


@kernel
def _logits_and_gradient(
    basis: np.ndarray, current: np.ndarray, labels: np.ndarray, weights: np.ndarray, logits: np.ndarray,
    gradient: np.ndarray,
) -> None:  # fmt: skip
    """Both in one pass, for reading the basis is what takes the time."""
    width = basis.shape[1]
    for row in range(len(basis)):
        sums = filled(np.float32(0), TERMS)
        for first in range(0, width, TERMS):
            sums = multiply_add(load(basis, row * width + first, TERMS), load(current, first, TERMS), sums)
        logits[row] = total(sums)
        error = weights[row] * (1 / (1 + np.exp(-logits[row])) - labels[row])
        for first in range(0, width, TERMS):
            store(
                gradient,
                first,
                multiply_add(load(basis, row * width + first, TERMS), error, load(gradient, first, TERMS)),
            )


def empty_basis(rows: int, terms: int) -> np.ndarray:
    """With the further columns of zeros that `penalised_logistic` needs."""
    basis = np.empty((rows, -(-terms // TERMS) * TERMS), np.float32)
    basis[:, terms:] = 0
    return basis


def penalised_logistic(
    basis: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    penalty: np.ndarray,
    rounds: int,
    random: np.random.Generator,
) -> np.ndarray:
    """Minimise the weighted log loss plus half of c'(penalty)c. `basis` is a filled `empty_basis`.

    Whitening by a rough Hessian takes L-BFGS there in a dozen steps; scikit-learn's solver needs many more.
    """
    terms, labels = len(penalty), labels.astype(np.float64)
    drawn, times = np.unique(random.choice(len(labels), HESSIAN_ROWS, p=weights / weights.sum()), return_counts=True)
    some, shares = basis[drawn, :terms], (times / HESSIAN_ROWS).astype(np.float32)
    mean = shares @ some
    some -= mean  # so that float32 keeps the small eigenvalues
    some *= np.sqrt(shares)[:, None]
    hessian = 0.15 * weights.sum() * (some.T @ some + np.outer(mean, mean.astype(np.float64))) + penalty
    hessian[np.diag_indices(terms)] += 1e-6 * weights.sum()
    root = linalg.cholesky(hessian.T, lower=True, overwrite_a=True, check_finite=False)

    def coefficients(whitened: np.ndarray) -> np.ndarray:
        return linalg.solve_triangular(root, whitened, trans="T", lower=True, check_finite=False)

    def loss(whitened: np.ndarray) -> tuple[float, np.ndarray]:
        current, logits = coefficients(whitened), np.empty(len(labels))
        padded, gradient = np.zeros((2, basis.shape[1]), np.float32)
        padded[:terms], pull = current, penalty @ current
        _logits_and_gradient(basis, padded, labels, weights, logits, gradient)
        misfit = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits))) - labels * logits
        value = weights @ misfit + current @ pull / 2
        return value, linalg.solve_triangular(root, gradient[:terms] + pull, lower=True, check_finite=False)

    start = np.zeros(terms)
    return coefficients(
        optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6, "maxiter": rounds}).x
    )
