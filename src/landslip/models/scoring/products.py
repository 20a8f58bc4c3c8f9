"""Matrix products whose rounding does not depend on where a row falls in its tile.

BLAS sums in different orders across a block, so a map would change in its last digits with the tile size. Here the
rows, each given as a column, go through in panels that stay in the CPU's cache, and every entry is summed in order.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from landslip._compute.jit import as_int, inlined, kernel
from landslip._compute.lanes import FLOATS, aligned_table, filled, load, multiply_add, store, viewed

ROWS = 3  # of the matrix, taken at once
_LN2_HIGH, _LN2_LOW = 0.693359375, -2.12194440e-4  # the first has so few bits that its multiples are exact
_ROUNDER = 1.5 * 2**23  # adding it leaves a float32 no bits for a fraction


@kernel
def _multiply(matrix: np.ndarray, panel: np.ndarray, result: np.ndarray, start: int) -> None:
    """Set the columns of `result` from `start` to `matrix @ panel`. The matrix has whole groups of `ROWS`."""
    width = result.shape[1]
    for row in range(0, len(matrix), ROWS):
        first = second = third = filled(np.float32(0), FLOATS)
        for inner in range(matrix.shape[1]):
            values = load(panel, inner * FLOATS, FLOATS)
            first = multiply_add(matrix[row, inner], values, first)
            second = multiply_add(matrix[row + 1, inner], values, second)
            third = multiply_add(matrix[row + 2, inner], values, third)
        store(result, row * width + start, first)
        store(result, (row + 1) * width + start, second)
        store(result, (row + 2) * width + start, third)


@kernel
def _fill_panel(block: np.ndarray, start: int, panel: np.ndarray) -> None:
    """Copy the columns from `start`. Two more rows follow: ones, which stay, and each column's squared length."""
    squared, left_over = filled(np.float32(0), FLOATS), block.shape[1] - start
    for inner in range(len(block)):
        if left_over >= FLOATS:
            store(panel, inner * FLOATS, load(block, inner * block.shape[1] + start, FLOATS))
        else:
            for lane in range(left_over):
                panel[inner, lane] = block[inner, start + lane]
        values = load(panel, inner * FLOATS, FLOATS)
        squared = multiply_add(values, values, squared)
    store(panel, (len(block) + 1) * FLOATS, squared)


@inlined
def _exp(values: Any) -> Any:
    """Right to about seven digits. It stops at exp(-80), for smaller numbers slow every product."""
    values = max(-80, values)  # in this order NaN stays NaN
    rounded = multiply_add(values, 1 / np.log(2), _ROUNDER)
    twos = rounded - _ROUNDER
    rest = multiply_add(twos, -_LN2_LOW, multiply_add(twos, -_LN2_HIGH, values))
    series = multiply_add(rest, 1 / 720, 1 / 120)
    for term in (1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = multiply_add(series, rest, term)
    return viewed(viewed(series, np.uint32) + (viewed(rounded, np.uint32) << 23), np.float32)


@kernel
def exponentiate(table: np.ndarray) -> None:
    """In place. Its rows must be whole multiples of `FLOATS` long."""
    for place in range(0, table.size, FLOATS):
        store(table, place, _exp(load(table, place, FLOATS)))


@kernel
def _product(matrix: np.ndarray, block: np.ndarray, panel: np.ndarray, result: np.ndarray, rectified: bool) -> None:
    for start in range(0, block.shape[1], FLOATS):
        _fill_panel(block, start, panel)
        for place in range(0, len(block) * FLOATS * rectified, FLOATS):
            store(panel, place, max(0, load(panel, place, FLOATS)))
        _multiply(matrix, panel, result, start)


@kernel
def _exponential_sums(
    matrix: np.ndarray, block: np.ndarray, panel: np.ndarray, result: np.ndarray, terms: np.ndarray, weights: np.ndarray
) -> None:
    for start in range(0, block.shape[1], FLOATS):
        _fill_panel(block, start, panel)
        _multiply(matrix, panel, terms, as_int(0))
        exponentiate(terms)
        _multiply(weights, terms, result, start)


@kernel
def _least(matrix: np.ndarray, block: np.ndarray, panel: np.ndarray, result: np.ndarray, terms: np.ndarray) -> None:
    for start in range(0, block.shape[1], FLOATS):
        _fill_panel(block, start, panel)
        least = filled(np.float32(np.inf), FLOATS)
        for row in range(0, len(matrix), len(terms)):
            some = matrix[row : row + len(terms)]
            _multiply(some, panel, terms, as_int(0))
            for term in range(len(some)):
                least = min(load(terms, term * FLOATS, FLOATS), least)
        store(result, start, least + load(panel, (len(block) + 1) * FLOATS, FLOATS))


def _in_groups(matrix: np.ndarray) -> np.ndarray:
    """With the first rows repeated, to fill the last group."""
    if len(matrix) % ROWS:
        matrix = matrix[np.arange(-(-len(matrix) // ROWS) * ROWS) % len(matrix)]
    return np.require(matrix, np.float32, ["C", "W"])


def _run(loop: Callable, matrix: np.ndarray, block: np.ndarray, further: int, rows: int, *more: Any) -> np.ndarray:
    """`matrix` takes that many of a panel's `further` rows, and the result has `rows` rows."""
    if matrix.ndim != 2 or matrix.shape[1] != len(block) + further:
        raise ValueError(f"cannot multiply {matrix.shape} by {block.shape}")
    panel = aligned_table(len(block) + 2, FLOATS, np.float32)
    result = aligned_table(rows + ROWS - 1, -(-block.shape[1] // FLOATS) * FLOATS, np.float32)
    panel[:] = 1
    loop(_in_groups(matrix), np.require(block, np.float32, ["C", "W"]), panel, result, *more)
    return result[:rows, : block.shape[1]]


class Affine:
    """`weights.T @ block + bias[:, None]`, in float32."""

    def __init__(self, weights: np.ndarray, bias: np.ndarray) -> None:
        self._matrix, self._outputs = _in_groups(np.column_stack([weights.T, bias])), len(bias)

    def __call__(self, block: np.ndarray, rectified: bool = False) -> np.ndarray:
        """If `rectified`, the block's negative values count as 0."""
        return _run(_product, self._matrix, block, 1, self._outputs, rectified)


def product(matrix: np.ndarray, block: np.ndarray) -> np.ndarray:
    return _run(_product, matrix, block, 0, len(matrix), False)


def exponential_sums(matrix: np.ndarray, weights: np.ndarray, block: np.ndarray) -> np.ndarray:
    """`weights @ exp(matrix @ block)`, where the block gains a row of ones and one of its squared lengths."""
    if weights.shape[1:] != (len(matrix),):
        raise ValueError(f"cannot multiply {weights.shape} by {matrix.shape}")
    matrix = _in_groups(matrix)
    terms = aligned_table(len(matrix), FLOATS, np.float32)
    return _run(_exponential_sums, matrix, block, 2, len(weights), terms, _in_groups(weights))


def nearest_squared(points: np.ndarray, block: np.ndarray) -> np.ndarray:
    """The squared distance from each column to the nearest of the rows `points`."""
    matrix = np.column_stack([-2 * points, (points**2).sum(axis=1)])
    return _run(_least, matrix, block, 1, 1, aligned_table(16 * ROWS, FLOATS, np.float32))[0]


def in_blocks(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, size: int) -> np.ndarray:
    """Apply `function` to blocks of up to `size` rows, each passed and returned with a row in each column.

    A block is padded to whole vectors, so that NumPy treats its last rows like the others.
    """
    results = []
    for start in range(0, max(len(rows), 1), size):
        part = rows[start : start + size]
        block = np.zeros((rows.shape[1], max(-(-len(part) // 64), 1) * 64), np.float32)
        block[:, : len(part)] = part.T
        results.append(function(block)[..., : len(part)])
    return np.concatenate(results, axis=-1).T
