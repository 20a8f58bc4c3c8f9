"""Score several models on the same rows, doing once the work that they share.

Each model's scores are, to the last digit, those that it gives alone.
"""

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from landslip.models.scoring.scorers import PIECE, Chain, KernelSum, Mean, Network, Step, kernel_sums, mean_of
from landslip.models.scoring.skops_classifier import SkopsClassifier
from landslip.models.scoring.trees import Ensembles, Trees

MOST_JOINED_NODES = 3_000_000  # past that, the trees' shared tables outgrow the CPU's cache
Several = Callable[[np.ndarray], Sequence[np.ndarray]]  # one result for each model


def _equal(first: Any, second: Any) -> bool:
    """By content, since a model that has been stored or sent to a worker is a copy."""
    if first is second:
        return True
    if type(first) is not type(second) or isinstance(first, SkopsClassifier):
        return False
    if dataclasses.is_dataclass(first):
        return all(_equal(getattr(first, each.name), getattr(second, each.name)) for each in dataclasses.fields(first))
    if isinstance(first, tuple):
        return len(first) == len(second) and all(map(_equal, first, second))
    return np.array_equal(first, second)


def _apart(steps: Sequence[Step], rows: np.ndarray) -> list[np.ndarray]:
    return [step(rows) for step in steps]


def _is_linear_score(network: Network) -> bool:
    return [weights.shape[1] for weights in network.weights] == [1] and network.direction is None


def _columns_of(step: Step, rows: np.ndarray) -> list[np.ndarray]:
    return list(step(rows).T[..., None])


def _at_once(stem: Step, fork: Several, rows: np.ndarray) -> Sequence[np.ndarray]:
    return fork(stem(rows))


def _in_pieces(stem: Step, fork: Several, rows: np.ndarray) -> list[np.ndarray]:
    pieces = [fork(stem(rows[start : start + PIECE])) for start in range(0, max(len(rows), 1), PIECE)]
    return list(map(np.concatenate, zip(*pieces)))


def _forked(heads: Several, tails: Sequence[Step], rows: np.ndarray) -> list[np.ndarray]:
    return [tail(result) for tail, result in zip(tails, heads(rows))]


def _means(parts: Sequence[Several], rows: np.ndarray) -> list[np.ndarray]:
    return [mean_of(results) for results in zip(*(part(rows) for part in parts))]


def _chains(chains: Sequence[Chain]) -> Several:
    first, shared, shortest = chains[0].steps, 0, min(len(chain.steps) for chain in chains)
    while shared < shortest - 1 and all(_equal(first[shared], chain.steps[shared]) for chain in chains):
        shared += 1
    fork = _several([chain.steps[shared] for chain in chains])
    stem, tails = Chain(first[:shared]), [Chain(chain.steps[shared + 1 :]) for chain in chains]
    return partial(_forked, partial(_in_pieces if chains[0].has_wide_tables else _at_once, stem, fork), tails)


def _several(steps: Sequence[Any]) -> Several:
    kinds = {type(step) for step in steps} if len(steps) > 1 else set()
    if kinds == {Chain}:
        return _chains(steps)
    if kinds == {Mean} and len({len(step.parts) for step in steps}) == 1:
        return partial(_means, [_several(parts) for parts in zip(*(step.parts for step in steps))])
    if kinds == {Trees} and sum(len(step.left) for step in steps) <= MOST_JOINED_NODES:
        return Ensembles(tuple(steps))
    if kinds == {KernelSum}:
        kernels = [dataclasses.replace(step, weights=None, bias=0.0) for step in steps]
        if all(_equal(kernels[0], other) for other in kernels):
            return partial(kernel_sums, steps)
    if kinds == {Network} and all(map(_is_linear_score, steps)):
        joined = Network.of(
            [np.hstack([step.weights[0] for step in steps])], [np.hstack([step.biases[0] for step in steps])]
        )
        return partial(_columns_of, joined)
    return partial(_apart, steps)


def _as_table(several: Several, rows: np.ndarray) -> np.ndarray:
    return np.array(several(rows)).T


def jointly(scorers: Sequence[Step]) -> Step:
    """One step that gives a column of scores for each scorer."""
    return partial(_as_table, _several(scorers))
