"""Fully connected layers with ReLU between them, as JAX trains them."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import jax
import numpy as np

Layers = list[tuple[Any, Any]]  # weights and bias


def initial_layers(widths: Sequence[int], spread: Callable[[int, int], float], random: np.random.Generator) -> Layers:
    """Uniform within `spread` of zero, which is given each layer's inputs and outputs."""

    def drawn(shape: Any, limit: float) -> np.ndarray:
        return (random.uniform(-1, 1, shape) * limit).astype(np.float32)

    return [(drawn(shape, spread(*shape)), drawn(shape[1], spread(*shape))) for shape in pairwise(widths)]


def forward(layers: Layers, rows: Any) -> Any:
    for weights, bias in layers[:-1]:
        rows = jax.nn.relu(rows @ weights + bias)
    return rows @ layers[-1][0] + layers[-1][1]
