"""Train one contrastive encoder with the PUpull loss, in JAX. It uses a GPU when JAX has one."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from landslip.models.layers import Layers, forward, initial_layers

STEPS_AN_EPOCH = 7
PAPER_BATCH = 350_000  # the sum over the unlabelled rows is scaled to this many
MOST_ANCHORS = 128  # landslides in a step. Four times as many gave the same held-out AUC.


def pull_loss(anchors: Any, present: Any, unlabelled: Any, scale: float) -> Any:
    """Equation 2 of the paper, averaged over the anchors. `present` is 0 for rows that only pad the batch."""
    count = present.sum()
    others = (present @ anchors - anchors) / jnp.maximum(count - 1, 1)
    pull = (anchors * others).sum(axis=1)
    push = scale * jnp.exp(anchors @ unlabelled.T).sum(axis=1)
    return present @ (jnp.log(jnp.exp(pull) + push) - pull) / count


def _encode(layers: Layers, rows: Any, kept: Any) -> Any:
    dropped_out = forward(layers, rows) * kept  # unit length undoes dropout's usual doubling
    return dropped_out * jax.lax.rsqrt((dropped_out**2).sum(axis=1, keepdims=True) + 1e-12)


@partial(jax.jit, static_argnames="learning_rate")
def _epoch(layers: Layers, state: Any, rows: Any, kept: Any, present: Any, learning_rate: float) -> tuple:
    def loss(layers: Layers, rows: Any, kept: Any) -> Any:
        anchors, unlabelled = jnp.split(_encode(layers, rows, kept), [len(present)])
        return pull_loss(anchors, present, unlabelled, PAPER_BATCH / len(unlabelled))

    def step(carried: tuple, batch: tuple) -> tuple:
        layers, state = carried
        updates, state = optax.adam(learning_rate).update(jax.grad(loss)(layers, *batch), state)
        return (optax.apply_updates(layers, updates), state), None

    return jax.lax.scan(step, (layers, state), (rows, kept))[0]


def train(
    positives: np.ndarray, unlabelled: np.ndarray, epochs: int, batch: int, learning_rate: float, seed: int
) -> Iterator[Layers]:
    """Yield the encoder after each epoch."""
    random = np.random.default_rng(seed)
    widths = [positives.shape[1] * times for times in (1, 2, 4, 2, 2)]
    layers = initial_layers(widths, lambda inputs, _: inputs**-0.5, random)
    state = optax.adam(learning_rate).init(layers)
    count = min(len(positives), MOST_ANCHORS)
    present = (np.arange(MOST_ANCHORS) < count).astype(np.float32)  # one shape, so one compilation
    shape = (STEPS_AN_EPOCH, MOST_ANCHORS + batch, 2 * positives.shape[1])
    for _ in range(epochs):
        anchors = [
            np.resize(random.choice(len(positives), count, replace=False), MOST_ANCHORS) for _ in range(STEPS_AN_EPOCH)
        ]
        others = random.integers(len(unlabelled), size=(STEPS_AN_EPOCH, batch))
        rows = np.concatenate([positives[np.array(anchors)], unlabelled[others]], axis=1)
        kept = random.integers(2, size=shape, dtype=bool)
        layers, state = _epoch(layers, state, rows, kept, present, learning_rate)
        yield [(np.asarray(weights), np.asarray(bias)) for weights, bias in layers]
