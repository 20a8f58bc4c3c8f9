"""Sorting integers that hold a value and its place is several times faster than argsort."""

import numpy as np

from landslip._compute.jit import as_int, kernel


@kernel
def _fill_keys(values: np.ndarray, bits: np.ndarray, keys: np.ndarray) -> int:
    count = 0
    for place in range(len(values)):
        level = as_int(bits[place])
        keys[count] = ((level if level >= 0 else -(level & 0x7FFFFFFF)) << 32) | place
        count += values[place] == values[place]
    return count


def sort_keys(values: np.ndarray) -> np.ndarray:
    """Each float32 but NaN in the high half, as an integer that sorts the same way, and its place in the low half."""
    keys = np.empty(len(values), np.int64)
    return keys[: _fill_keys(values, values.view(np.int32), keys)]
