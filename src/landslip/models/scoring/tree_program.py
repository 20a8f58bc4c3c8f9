"""Lay out a tree ensemble as a list of splits that `bitsliced` can run.

Number a tree's leaves from left to right. Each split then marks one boundary between two leaves, and

    past(split) = past(next boundary above it) | (past(last boundary below it) & goes right)

is the set of rows whose leaf lies beyond that boundary. Each leaf has a code, and crossing a boundary flips some of its
bits, so XOR-ing each `past` into a plane for those bits spells every row's code. Where the leaves are small whole
numbers, such as votes, each is its own code. Otherwise runs of equal leaves get consecutive Gray codes, which differ in
one bit. "Goes right" is looked up by the row's rank among the factor's thresholds: in two digits, if they are many.
"""

from typing import NamedTuple

import numpy as np

from landslip._compute.jit import kernel
from landslip.models.scoring.search import search_tree

CODE_BITS, WHOLE_BITS = 16, 4
MOST_LEAVES, HIGHEST_WHOLE = 2**CODE_BITS, 2**WHOLE_BITS - 1
# A plane for each pattern of flips in a whole number comes first, then one for each bit of a code.
BIT_PLANES = HIGHEST_WHOLE + 1
MOST_SINGLE_ROWS = 9_000  # of lookup tables that have a row for each threshold
NONE, ALL = 0, 1  # fixed slots of `past`
SKIP_SPLITS = 12  # a smaller subtree costs less to run than a mispredicted test for being unreached

_SPLIT = np.dtype(
    [("high", "u4"), ("low", "u4"), ("skip", "u2"), ("flips", "u2")]
    + [(name, "u2") for name in ("below", "above", "slot", "plane")]
)


class Program(NamedTuple):
    splits: np.ndarray
    trees: np.ndarray  # end of its splits, bits in its code, its first leaf's code, start of its values or -1 if whole
    owners: np.ndarray  # the total that each tree adds to, rising
    values: np.ndarray  # by code
    thresholds: np.ndarray  # each factor's search tree
    factors: np.ndarray  # column, start and levels of its search tree, low digit's bits, its tables' rows
    two_digits: bool
    slots: int


def _lookups(feature: np.ndarray, threshold: np.ndarray, splits: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """Set each split's rows of the lookup tables, and give the program's thresholds, factors and digits."""
    order = np.argsort(feature.astype(np.uint16), kind="stable")
    by_factor = np.split(order, np.flatnonzero(np.diff(feature[order])) + 1) if len(order) else []
    keys = [np.unique(threshold[own]) for own in by_factor]
    two_digits = sum(map(len, keys)) > MOST_SINGLE_ROWS
    factors, thresholds, start, row = [], [np.empty(0, np.float32)], 0, 0
    for own, distinct in zip(by_factor, keys):
        passed = np.searchsorted(distinct, threshold[own], "right")
        shift = len(distinct).bit_length() // 2 if two_digits else 0
        low_row = row + (len(distinct) >> shift) + 2
        splits["high"][own], splits["low"][own] = row + (passed >> shift), low_row + (passed & (2**shift - 1))
        nodes, levels = search_tree(distinct)
        factors.append((feature[own[0]], start, levels, shift, row, low_row, low_row + 2**shift))
        thresholds.append(nodes)
        start, row = start + len(nodes), low_row + 2**shift
    return np.concatenate(thresholds), np.array(factors, np.int64).reshape(-1, 7), two_digits


@kernel
def _walk_in_order(
    left: np.ndarray, right: np.ndarray, roots: np.ndarray, pending: np.ndarray, splits: np.ndarray, nodes: np.ndarray,
    leaves: np.ndarray, spans: np.ndarray,
) -> None:  # fmt: skip
    """List the splits' nodes and the leaves from left to right, and give each split its slots.

    A node's span is the place of its first leaf and of its last.
    """
    done = passed = 0
    for root in roots:
        pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3], waiting = root, ALL, NONE, 2, 1
        while waiting:
            waiting -= 1
            node, below, above, slot = (
                pending[waiting, 0],
                pending[waiting, 1],
                pending[waiting, 2],
                pending[waiting, 3],
            )
            while left[node] >= 0:
                split, later = splits[done], pending[waiting]
                split.below, split.above, split.slot, nodes[done], spans[node, 0] = below, above, slot, node, passed
                later[0], later[1], later[2], later[3] = right[node], slot, above, slot + 1
                node, above, slot, done, waiting = left[node], slot, slot + 1, done + 1, waiting + 1
            leaves[passed] = node
            spans[node, 0] = spans[node, 1] = passed
            passed += 1
    for place in range(done - 1, -1, -1):
        spans[nodes[place], 1] = spans[right[nodes[place]], 1]


def _codes(values: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For trees with these counts of leaves: each leaf's code, each tree's bits and start, and the values by code."""
    firsts = np.cumsum(counts) - counts
    is_whole = np.logical_and.reduceat((values >= 0) & (values <= HIGHEST_WHOLE) & (values == values.round()), firsts)
    run = np.cumsum(np.append(False, values[1:] != values[:-1]))
    run -= np.repeat(run[firsts], counts)
    has_table = np.repeat(~is_whole, counts)
    codes = np.where(has_table, run ^ (run >> 1), values).astype(np.int32)
    bits = np.maximum(np.frexp(np.maximum.reduceat(codes, firsts))[1], 1)
    sizes = np.where(is_whole, 0, 1 << bits)
    starts, table = np.cumsum(sizes) - sizes, np.zeros(sizes.sum())
    table[(np.repeat(starts, counts) + codes)[has_table]] = values[has_table]
    return codes, bits, np.where(is_whole, -1, starts), table


def compile_trees(
    feature: np.ndarray, threshold: np.ndarray, left: np.ndarray, right: np.ndarray, value: np.ndarray,
    roots: np.ndarray, owners: np.ndarray,
) -> Program:  # fmt: skip
    sizes = np.diff(roots, append=len(left)) // 2  # each tree's splits
    splits, spans = np.zeros(sizes.sum(), _SPLIT), np.empty((len(left), 2), np.int32)
    nodes, leaves = np.empty(len(splits), np.int32), np.empty(len(splits) + len(roots), np.int32)
    _walk_in_order(left, right, roots, np.empty((sizes.max() + 1, 4), np.int64), splits, nodes, leaves, spans)
    codes, bits, starts, values = _codes(value[leaves], sizes + 1)
    (first, last), boundary = spans[nodes].T, spans[left[nodes], 1]
    flip = codes[boundary] ^ codes[boundary + 1]
    # The bits that a whole number lacks spread its splits over more planes, so none waits for the last one's store.
    spread = flip | (np.arange(len(splits)) << np.repeat(bits, sizes)) & HIGHEST_WHOLE
    splits["plane"] = np.where(np.repeat(starts < 0, sizes), spread, (BIT_PLANES + np.frexp(flip)[1] - 1) * (flip > 0))
    splits["flips"], splits["skip"] = codes[first] ^ codes[last], (last - first) * (last - first >= SKIP_SPLITS)
    trees = np.column_stack([np.cumsum(sizes), bits, codes[spans[roots, 0]], starts]).astype(np.int64)
    slots = int(splits["slot"].max(initial=ALL)) + 1
    return Program(splits, trees, owners, values, *_lookups(feature[nodes], threshold[nodes], splits), slots)
