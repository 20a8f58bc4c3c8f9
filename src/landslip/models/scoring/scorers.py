"""The steps that a fitted model is made of. Each takes a table of rows and returns scores or another table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from landslip._compute.parallel import on_threads, resources
from landslip.core.storable import storable
from landslip.models.scoring.products import Affine, exponential_sums, in_blocks, product

Step = Callable[[np.ndarray], np.ndarray]

# Trees find more rows alike in a longer chunk, but a wide table's chunk must still fit in the CPU's cache.
SHORTEST_CHUNK, MOST_CHUNK_VALUES = 16_384, 4_000_000
PIECE = 2048


def score(scorer: Step, rows: np.ndarray) -> np.ndarray:
    """Score any number of rows, on threads."""
    count = min(max(-(-rows.size // MOST_CHUNK_VALUES), resources().threads), len(rows) // SHORTEST_CHUNK)
    return np.concatenate(list(on_threads(scorer, np.array_split(rows, max(count, 1)))))


@storable("Chain")
@dataclass(frozen=True)
class Chain:
    steps: tuple[Step, ...]

    @property
    def has_wide_tables(self) -> bool:
        """Whether its steps pass on many numbers for each row, so that it is best run on a `PIECE` at a time."""
        return any(isinstance(step, Network) for step in self.steps)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        if self.has_wide_tables and len(rows) > PIECE:
            return np.concatenate([self(rows[start : start + PIECE]) for start in range(0, len(rows), PIECE)])
        for step in self.steps:
            rows = step(rows)
        return rows


def chain(*steps: Step) -> Chain:
    return Chain(steps)


@storable("Mean")
@dataclass(frozen=True)
class Mean:
    parts: tuple[Step, ...]

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return mean_of([part(rows) for part in self.parts])


def mean_of(scores: Sequence[np.ndarray]) -> np.ndarray:
    return sum(scores, np.zeros(len(scores[0]))) / len(scores)


@storable("Link")
@dataclass(frozen=True)
class Link:
    """Brings a raw score into [0, 1]."""

    kind: str
    scale: float = 1.0
    offset: float = 0.0

    @classmethod
    def between(cls, low: float, high: float) -> "Link":
        return cls("clip", 1 / (high - low), -low / (high - low)) if high > low else cls("clip", 0.0, 0.5)

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        values = raw.astype(np.float64).reshape(len(raw)) * self.scale + self.offset
        functions = {
            "clip": lambda: np.clip(values, 0, 1),
            "logistic": lambda: 1 / (1 + np.exp(-np.maximum(values, -700))),
            "anomaly": lambda: np.exp2(-values),
            "normality": lambda: 1 - np.exp2(-values),
        }
        return functions[self.kind]()


@storable("Total")
@dataclass(frozen=True)
class Total:
    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return sum(rows.T, np.zeros(len(rows)))


@storable("Standardise")
@dataclass(frozen=True)
class Standardise:
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> "Standardise":
        """A 0/1 column keeps its scale, or a rare class would outweigh every other factor."""
        spread, flag = rows.std(axis=0, dtype=np.float64), ((rows == 0) | (rows == 1)).all(axis=0)
        spread = np.where(flag, 0.5, np.where(spread > 0, spread, 1))
        return cls(rows.mean(axis=0, dtype=np.float64).astype(np.float32), spread.astype(np.float32))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self.centre) / self.spread


@storable("Network")
@dataclass(frozen=True)
class Network:
    """Linear layers with an activation between them. One layer is a linear model."""

    weights: tuple[np.ndarray, ...]  # inputs by outputs
    biases: tuple[np.ndarray, ...]
    activation: str = "relu"
    direction: np.ndarray | None = None  # if given, the result is the output's cosine with it, times its length

    @classmethod
    def of(cls, weights: Any, biases: Any, activation: str = "relu") -> "Network":
        def cleaned(arrays: Any) -> tuple[np.ndarray, ...]:
            """Weights that have decayed to denormal numbers would slow every product."""
            return tuple(np.where(np.abs(array) < 1e-20, 0, array).astype(np.float32, order="F") for array in arrays)

        return cls(cleaned(weights), cleaned(biases), activation)

    @cached_property
    def _layers(self) -> list[Affine]:
        return list(map(Affine, self.weights, self.biases))

    def _forward(self, block: np.ndarray) -> np.ndarray:
        for number, layer in enumerate(self._layers):
            if number and self.activation not in ("relu", "identity"):
                block = np.tanh(block) if self.activation == "tanh" else 0.5 + 0.5 * np.tanh(block / 2)
            block = layer(block, rectified=number > 0 and self.activation == "relu")
        if self.direction is None:
            return block
        return product(self.direction[None], block)[0] / np.sqrt(
            np.einsum("ij,ij->j", block, block) + np.float32(1e-12)
        )

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        if len(self.weights) == 1 and self.direction is None:
            return self._forward(rows.T).T
        return in_blocks(self._forward, rows, 4096)


@storable("KernelSum")
@dataclass(frozen=True)
class KernelSum:
    """A weighted sum of kernels at fixed centres, as one matrix product. Kinds are named as in libsvm."""

    kind: str
    centres: np.ndarray
    weights: np.ndarray
    bias: float
    gamma: float
    coef0: float = 0.0
    degree: int = 3

    @cached_property
    def matrix(self) -> np.ndarray:
        """Two more columns let the product yield the kernel's whole argument."""
        centres, ones = self.centres.astype(np.float64), np.ones(len(self.centres))
        if self.kind == "rbf":
            return (self.gamma * np.column_stack([2 * centres, -(centres**2).sum(axis=1), -ones])).astype(np.float32)
        return np.column_stack([self.gamma * centres, self.coef0 * ones, 0 * ones]).astype(np.float32)

    @staticmethod
    def extended(block: np.ndarray) -> np.ndarray:
        return np.vstack([block, np.ones(block.shape[1], np.float32), np.einsum("ij,ij->j", block, block)])

    def other_kernels(self, block: np.ndarray) -> np.ndarray:
        """For any kind but rbf."""
        values = product(self.matrix, self.extended(block))
        if self.kind == "poly":
            powers = np.ones_like(values) if self.degree == 0 else values.copy()
            for _ in range(min(self.degree, 100) - 1):
                powers *= values
            return powers
        return {"sigmoid": np.tanh}[self.kind](values, out=values)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return kernel_sums([self], rows)[0]


def kernel_sums(sums: Sequence[KernelSum], rows: np.ndarray) -> list[np.ndarray]:
    """For sums that differ only in their weights and bias."""
    weights = np.array([each.weights for each in sums], np.float32)
    if sums[0].kind == "rbf":
        totals = exponential_sums(sums[0].matrix, weights, rows.T)
    else:
        totals = in_blocks(lambda block: product(weights, sums[0].other_kernels(block)), rows, 192).T
    return [total + each.bias for total, each in zip(totals, sums)]
