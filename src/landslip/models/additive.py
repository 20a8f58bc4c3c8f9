"""Logistic regression on a gentle curve for each factor. Of the default's learners it travels best."""

from dataclasses import dataclass

import numpy as np

from landslip.core.storable import storable
from landslip.models.penalised_logistic import empty_basis, penalised_logistic
from landslip.models.scoring.scorers import Link, Network, Step, chain

PENALTY = 20.0


@storable("Quadratic")
@dataclass(frozen=True)
class QuadraticTerms:
    """A line and a parabola in each rank from 0 to 255, both with a variance near 1."""

    def __call__(self, ranks: np.ndarray) -> np.ndarray:
        terms = np.empty((2, *ranks.T.shape), np.float32)
        line, parabola = terms
        np.multiply(ranks.T, np.float32(1.73 / 127.5), out=line)
        line -= np.float32(1.73)
        np.square(line, out=parabola)
        parabola *= np.float32(1.68 / 1.73**2)
        return terms.reshape(2 * len(line), len(ranks)).T


def fit_additive(
    ranks: np.ndarray, labels: np.ndarray, weights: np.ndarray, rounds: int, random: np.random.Generator
) -> Step:
    count = 2 * ranks.shape[1]
    basis, penalty = empty_basis(len(ranks), count + 1), np.diag(np.append(np.full(count, PENALTY), 0))
    for start in range(0, len(ranks), 512):  # a part at a time turns over in the CPU's cache
        basis[start : start + 512, :count] = QuadraticTerms()(ranks[start : start + 512])
    basis[:, count] = 1
    coefficients = penalised_logistic(basis, labels, weights, penalty, rounds, random)
    return chain(QuadraticTerms(), Network.of([coefficients[:-1, None]], [coefficients[-1:]]), Link("logistic"))
