"""Rank many values among sorted keys, comparing sixteen keys at a time.

The keys are laid out as a tree whose node i has the children 16i + 1 to 16i + 16.
"""

import numpy as np

from landslip._compute.jit import as_int, kernel
from landslip._compute.lanes import count_true, load

KEYS = 16


def search_tree(keys: np.ndarray) -> tuple[np.ndarray, int]:
    """The nodes, end to end, and the number of levels. The last key is infinite, so no search leaves the tree."""
    levels = 1
    while KEYS**levels <= len(keys):
        levels += 1
    padded = np.full(KEYS**levels, np.inf, np.float32)
    padded[: len(keys)] = keys
    upper = [padded[KEYS**level - 1 :: KEYS**level] for level in range(levels - 1, 0, -1)]
    return np.concatenate([*upper, padded[: (len(keys) // KEYS + 1) * KEYS]]), levels


@kernel
def rank_among(nodes: np.ndarray, levels: int, values: np.ndarray, ranks: np.ndarray) -> None:
    """Set `ranks` to the number of keys under each value."""
    first = 0
    for level in range(levels):  # all the searches advance together, so that none waits for its own last step
        for place in range(len(values)):
            passed = as_int(ranks[place]) * KEYS if level else 0
            ranks[place] = passed + count_true(load(nodes, first + passed, KEYS) < values[place])
        first = (first + 1) * KEYS
