"""Lay out a tree ensemble as a list of steps that `bitsliced` can run with no branch but for skipping.

A set of rows goes down a tree. At each split some of them turn aside: into the bin of a leaf's value, or onto a stack,
where they wait for their own subtree. The rest go on. When they reach a leaf, the set on top of the stack takes over.
Which rows go right is looked up by their rank among the factor's thresholds: in two digits, if those are many.
"""

from typing import NamedTuple

import numpy as np

from landslip._compute.jit import as_int, kernel
from landslip.models.scoring.search import search_tree

MOST_LEAVES = 2**16
HIGHEST_WHOLE = 15  # leaves that are all whole numbers up to this are their own codes, and are summed as integers
# Set 0 is always empty, the stack follows, and then the bins. The smaller side always goes on, so few sets wait.
FIRST_BIN = 18
SKIP_STEPS = 16  # a smaller subtree costs less to run than a mispredicted test for being unreached
MOST_SINGLE_ROWS = 9_000  # of lookup tables that have a row for each threshold

_STEP = np.dtype(
    [
        ("high", "u4"),  # rows of the lookup tables. Row 0 marks every cell.
        ("low", "u4"),
        ("target", "u4"),  # the set that rows turn aside into
        ("skip", "u4"),  # the steps of its subtree, or 0 if too few to skip
        ("waiting", "u1"),  # the top of the stack
        ("turns_left", "i1"),  # these three are masks: -1 for yes
        ("into_bin", "i1"),
        ("goes_on", "i1"),
    ]
)


class Program(NamedTuple):
    steps: np.ndarray
    trees: np.ndarray  # end of its steps, bits in its codes, start of its values or -1 if they are whole
    owners: np.ndarray  # the total that each tree adds to, rising
    values: np.ndarray  # by code
    thresholds: np.ndarray  # each factor's search tree
    factors: np.ndarray  # column, start and levels of its search tree, low digit's bits, its tables' rows
    two_digits: bool


def _lookups(
    feature: np.ndarray, threshold: np.ndarray, inner: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Set each inner node's two `rows` of the lookup tables, and give the program's thresholds, factors and digits."""
    order = inner[np.argsort(feature[inner].astype(np.uint16), kind="stable")]
    by_factor = np.split(order, np.flatnonzero(np.diff(feature[order])) + 1) if len(order) else []
    keys = [np.unique(threshold[own]) for own in by_factor]
    two_digits = sum(map(len, keys)) > MOST_SINGLE_ROWS
    factors, thresholds, start, row = [], [np.empty(0, np.float32)], 0, 0
    for own, distinct in zip(by_factor, keys):
        passed = np.searchsorted(distinct, threshold[own], "right")
        shift = len(distinct).bit_length() // 2 if two_digits else 0
        low_row = row + (len(distinct) >> shift) + 2
        rows[0, own], rows[1, own] = row + (passed >> shift), low_row + (passed & (2**shift - 1))
        nodes, levels = search_tree(distinct)
        factors.append((feature[own[0]], start, levels, shift, row, low_row, low_row + 2**shift))
        thresholds.append(nodes)
        start, row = start + len(nodes), low_row + 2**shift
    return np.concatenate(thresholds), np.array(factors, np.int64).reshape(-1, 7), two_digits


def _codes(value: np.ndarray, is_leaf: np.ndarray, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each leaf's code, the start of each tree's values, and the values by code."""
    value = np.where(is_leaf, value, 0)
    is_whole = (value >= 0) & (value <= HIGHEST_WHOLE) & (value == value.round())
    codes, starts, tables = np.where(is_whole, value, 0).astype(np.int32), np.full(len(roots), -1), [np.empty(0)]
    stored, ends = 0, np.append(roots[1:], len(value))
    for tree in np.flatnonzero(~np.logical_and.reduceat(is_whole, roots)):
        table, codes[roots[tree] : ends[tree]] = np.unique(value[roots[tree] : ends[tree]], return_inverse=True)
        tables.append(table)
        starts[tree], stored = stored, stored + len(table)
    return codes, starts, np.concatenate(tables)


@kernel
def _lay_out(
    left: np.ndarray, right: np.ndarray, roots: np.ndarray, codes: np.ndarray, rows: np.ndarray, sizes: np.ndarray,
    stack: np.ndarray, steps: np.ndarray, ends: np.ndarray,
) -> None:  # fmt: skip
    for node in range(len(left) - 1, -1, -1):
        if left[node] >= 0:
            sizes[node] = 1 + sizes[left[node]] + sizes[right[node]]
            # Rows that go on into a leaf need a step to reach its bin. A row that is in no bin has code 0.
            sizes[node] += sizes[node] == 1 and codes[left[node]] != 0 and codes[right[node]] != 0
    done = 0
    for tree in range(len(roots)):
        node, waiting = as_int(roots[tree]), 0
        while waiting >= 0:
            step, done, aside, onward = steps[done], done + 1, node, -1
            if left[node] >= 0:
                first, second = as_int(left[node]), as_int(right[node])
                if min(sizes[first], sizes[second]) > 0:
                    turns_left = sizes[first] > sizes[second]
                else:
                    turns_left = sizes[first] == 0 and (sizes[second] > 0 or codes[second] == 0)
                aside, onward = (first, second) if turns_left else (second, first)
                step.high, step.low, step.turns_left = rows[0, node], rows[1, node], -as_int(turns_left)
                step.skip = sizes[node] if sizes[node] >= SKIP_STEPS else 0
            step.waiting = waiting
            if left[aside] < 0:
                step.target, step.into_bin = FIRST_BIN + codes[aside], -1
            else:
                waiting += 1
                step.target, stack[waiting] = waiting, aside
            if onward >= 0 and (left[onward] >= 0 or codes[onward] != 0):
                step.goes_on, node = -1, onward
            else:
                node, waiting = stack[waiting], waiting - 1
        ends[tree] = done


def compile_trees(
    feature: np.ndarray, threshold: np.ndarray, left: np.ndarray, right: np.ndarray, value: np.ndarray,
    roots: np.ndarray, owners: np.ndarray,
) -> Program:  # fmt: skip
    rows, sizes = np.zeros((2, len(left)), np.uint32), np.zeros(len(left), np.int32)
    lookups = _lookups(feature, threshold, np.flatnonzero(left >= 0), rows)
    codes, starts, values = _codes(value, left < 0, roots)
    steps, ends = np.zeros(len(left), _STEP), np.zeros(len(roots), np.int64)
    _lay_out(left, right, roots, codes, rows, sizes, np.zeros(FIRST_BIN, np.int64), steps, ends)
    trees = np.column_stack([ends, np.frexp(np.maximum.reduceat(codes, roots))[1], starts])
    return Program(steps[: ends[-1]], trees, owners, values, *lookups)
