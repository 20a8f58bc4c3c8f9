"""Judge cuts of a tree's node on every factor at once.

A table's row is a run of bytes, one rank for each factor, so one instruction tries a cut on 64 factors.
"""

from typing import Any, NamedTuple

import numpy as np

from landslip._compute.jit import inlined, kernel
from landslip._compute.lanes import converted, filled, load, store, where

FACTORS = 64  # tried at once. The rows are padded to a multiple of this.
TALLIED = 16  # factors whose histograms are read at once
MOST_ROWS = 2**16 - 1  # that a count holds


class Node(NamedTuple):
    """Its rows are members[start:end], and those before `middle` are landslides."""

    start: int
    middle: int
    end: int


@inlined
def _gain(landslides_left: Any, left: Any, node: Node) -> Any:
    """In proportion to the fall in Gini impurity. It is NaN for a cut that leaves one side empty."""
    size, left = node.end - node.start, converted(left, np.float32)
    surplus = converted(landslides_left, np.float32) * size - left * (node.middle - node.start)
    return surplus * surplus / (left * (size - left))


@inlined
def _count_up_to(table: np.ndarray, members: np.ndarray, start: int, end: int, first: int, cuts: Any) -> Any:
    count = filled(np.uint16(0), FACTORS)
    for place in range(start, end):
        ranks = load(table, members[np.uint64(place)] * table.shape[1] + first, FACTORS)
        count = where(ranks <= cuts, count + 1, count)
    return count


@kernel
def try_cuts(table: np.ndarray, members: np.ndarray, node: Node, min_leaf: int, cuts: np.ndarray, best: tuple) -> None:
    """Try one cut on each factor, and keep its gain and it in `best` if it beats that factor's earlier ones."""
    best_gains, best_cuts = best
    for first in range(0, table.shape[1], FACTORS):
        tried = load(cuts, first, FACTORS)
        landslides = _count_up_to(table, members, node.start, node.middle, first, tried)
        left = landslides + _count_up_to(table, members, node.middle, node.end, first, tried)
        gain, to_beat = _gain(landslides, left, node), load(best_gains, first, FACTORS)
        better = (gain > to_beat) & (min(left, (node.end - node.start) - left) >= min_leaf)
        store(best_gains, first, where(better, gain, to_beat))
        store(best_cuts, first, where(better, tried, load(best_cuts, first, FACTORS)))


@kernel
def _cuts_from_histograms(
    table: np.ndarray, members: np.ndarray, node: Node, factors: np.ndarray, tallies: np.ndarray, cuts: np.ndarray
) -> None:
    """The best cut of each of `factors`. A tally counts rows in its low half, and landslides in its high half."""
    for first in range(0, len(factors), TALLIED):
        some = factors[first : first + TALLIED]
        for place in range(node.start, node.end):
            row, amount = np.uint64(members[place]), np.uint32(0x10001 if place < node.middle else 1)
            for lane in range(len(some)):
                tallies[table[row, some[lane]], lane] += amount
        running = best_cut = nothing = filled(np.uint32(0), TALLIED)
        best_gain = filled(np.float32(-1), TALLIED)
        for rank in range(256):
            running += load(tallies, rank * TALLIED, TALLIED)
            store(tallies, rank * TALLIED, nothing)
            gain = _gain(running >> 16, running & 0xFFFF, node)
            best_cut, best_gain = where(gain > best_gain, rank, best_cut), max(gain, best_gain)
        store(tallies, 256 * TALLIED, best_cut)
        for lane in range(len(some)):
            cuts[some[lane]] = tallies[256, lane]


@inlined
def try_every_cut(
    table: np.ndarray, members: np.ndarray, node: Node, factors: np.ndarray, tallies: np.ndarray, cuts: np.ndarray,
    best: tuple,
) -> None:  # fmt: skip
    """The best cut lies beside a row of the rarer label. Where those are few, trying them beats a histogram."""
    start, middle, end = node
    first, last = (start, middle) if middle - start < end - middle else (middle, end)
    cost_by_rows = (last - first) * (end - start + 30) * table.shape[1] // FACTORS  # both in pairs of CPU cycles
    by_rows = cost_by_rows < len(factors) * (end - start) // 2 + 600
    for attempt in range(2 * (last - first) if by_rows else 1):
        if by_rows:
            for factor in range(0, table.shape[1], FACTORS):
                ranks = load(table, members[first + attempt // 2] * table.shape[1] + factor, FACTORS)
                store(cuts, factor, ranks - attempt % 2)
        else:
            _cuts_from_histograms(table, members, node, factors, tallies, cuts)
        try_cuts(table, members, node, 1, cuts, best)


@inlined
def find_ranges(table: np.ndarray, members: np.ndarray, node: Node, low: np.ndarray, high: np.ndarray) -> None:
    for first in range(0, table.shape[1], FACTORS):
        lowest, highest = filled(np.uint8(255), FACTORS), filled(np.uint8(0), FACTORS)
        for place in range(node.start, node.end):
            ranks = load(table, members[np.uint64(place)] * table.shape[1] + first, FACTORS)
            lowest, highest = min(lowest, ranks), max(highest, ranks)
        store(low, first, lowest)
        store(high, first, highest)
