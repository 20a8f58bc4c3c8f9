"""Sum the leaves of a tree ensemble for 4,096 rows at a time, with one bit for each row. See `tree_program`."""

from itertools import pairwise
from typing import Any

import numpy as np

from landslip._compute.jit import as_int, inlined, kernel
from landslip._compute.lanes import as_bits, as_truths, filled, load, store, where
from landslip.models.scoring.search import rank_among
from landslip.models.scoring.tree_program import ALL, BIT_PLANES, CODE_BITS, HIGHEST_WHOLE, WHOLE_BITS, Program

CELLS = 4096
WORDS = CELLS // 64
SPLITS_A_PASS = 400_000  # over the rows, so that the splits stay in the CPU's cache from one batch to the next
_MOST_VOTERS = (2**16 - 1) // HIGHEST_WHOLE  # whose sum a 16-bit count holds


@inlined
def _row(rows: np.ndarray, number: int) -> Any:
    return load(rows, number * WORDS, WORDS)


@inlined
def _flip(planes: np.ndarray, plane: int, cells: Any) -> None:
    store(planes, plane * WORDS, load(planes, plane * WORDS, WORDS) ^ cells)


@kernel
def _fill_table(tables: np.ndarray, first: int, end: int, ranks: np.ndarray, lowest_bit: int) -> None:
    """Row k marks the cells whose digit is at least k. Each further bit of the digit doubles the rows."""
    store(tables, first * WORDS, filled(np.uint64(2**64 - 1), WORDS))
    rows, flag = 1, 1 << lowest_bit
    while first + rows < end:
        for word in range(WORDS):
            tables[first + rows, word] = as_bits(load(ranks, 64 * word, 64) & flag != 0)
        marked = _row(tables, first + rows)
        for row in range(first, first + rows):
            at_least = _row(tables, row)
            store(tables, row * WORDS, at_least | marked)
            if row + rows < end:
                store(tables, (row + rows) * WORDS, at_least & marked)
        rows, flag = 2 * rows, 2 * flag


@inlined
def _run_splits(
    splits: np.ndarray,
    at: int,
    end: int,
    is_whole: bool,
    two_digits: bool,
    tables: np.ndarray,
    past: np.ndarray,
    planes: np.ndarray,
) -> None:
    while at < end:
        split = splits[np.uint64(at)]
        below, above = _row(past, split.below), _row(past, split.above)
        if split.skip and not as_bits(below != above):  # no row comes this way
            if is_whole:
                _flip(planes, split.flips, above)
            else:
                for bit in range(CODE_BITS):
                    if split.flips >> bit & 1:
                        _flip(planes, BIT_PLANES + bit, above)
            at += split.skip
            continue
        goes_right = _row(tables, split.high)
        if two_digits:
            goes_right = _row(tables, split.high + 1) | (goes_right & _row(tables, split.low))
        beyond = above | (below & goes_right)
        store(past, split.slot * WORDS, beyond)
        _flip(planes, split.plane, beyond)
        at += 1


@inlined
def _fold_patterns(planes: np.ndarray) -> None:
    """Move each pattern's flips to the planes of its bits."""
    for bit in range(WHOLE_BITS - 1, -1, -1):
        flipped = nothing = filled(np.uint64(0), WORDS)
        for rest in range(1 << bit):
            cells = _row(planes, (1 << bit) + rest)
            store(planes, ((1 << bit) + rest) * WORDS, nothing)
            _flip(planes, rest, cells)
            flipped ^= cells
        store(planes, (BIT_PLANES + bit) * WORDS, flipped)


@inlined
def _spelled(planes: np.ndarray, word: int, bits: int, first_code: int) -> Any:
    """The codes of one word's 64 cells."""
    codes = filled(np.uint16(first_code), 64)
    for bit in range(bits):
        codes = where(as_truths(planes[BIT_PLANES + bit, word]), codes ^ (1 << bit), codes)
    return codes


@kernel
def _sum_leaves(
    columns: np.ndarray, program: Program, tables: np.ndarray, past: np.ndarray, planes: np.ndarray, ranks: np.ndarray,
    counts: np.ndarray, totals: np.ndarray, byte_ranks: np.ndarray | None, first: int, last: int,
) -> None:  # fmt: skip
    splits, trees, owners, values, thresholds, factors, _, _ = program
    codes, votes = counts[0], counts[1]
    for start in range(0, columns.shape[1], CELLS):
        for factor in range(len(factors)):
            column, nodes, levels, shift, high, low, beyond = factors[factor]
            batch = columns[column][start : start + CELLS]
            if byte_ranks is None:
                rank_among(thresholds[nodes:], levels, batch, ranks)
            else:
                for cell in range(len(batch)):
                    ranks[cell] = byte_ranks[factor, batch[cell]]
            _fill_table(tables, high, low, ranks, shift)
            _fill_table(tables, low, beyond, ranks, as_int(0))
        at, voters = trees[first - 1, 0] if first else 0, 0
        for tree in range(first, last):
            end, bits, first_code, stored = trees[tree, 0], trees[tree, 1], trees[tree, 2], trees[tree, 3]
            total = totals[owners[tree]][start : start + CELLS]
            for bit in range(bits):
                store(planes, (BIT_PLANES + bit) * WORDS, filled(np.uint64(0), WORDS))
            _run_splits(splits, at, end, stored < 0, program.two_digits, tables, past, planes)
            if stored < 0:
                _fold_patterns(planes)
            for word in range(WORDS):
                spelled = _spelled(planes, word, bits, first_code)
                if stored < 0:
                    store(votes, 64 * word, load(votes, 64 * word, 64) + spelled)
                else:
                    store(codes, 64 * word, spelled)
            for cell in range(0 if stored < 0 else len(total)):
                total[cell] += values[np.uint64(stored + codes[cell])]
            at, voters = end, voters + 1
            if voters == _MOST_VOTERS or tree == last - 1 or owners[tree + 1] != owners[tree]:
                for cell in range(len(total)):
                    total[cell] += votes[cell]
                for cell in range(CELLS):
                    votes[cell] = voters = 0


def _rows_of_bits(count: int) -> np.ndarray:
    """They start on a cache line."""
    words = np.zeros(count * WORDS + 8, np.uint64)
    return words[-words.ctypes.data % 64 // 8 :][: count * WORDS].reshape(count, WORDS)


def _byte_ranks(program: Program) -> np.ndarray:
    """The rank of every byte among each factor's thresholds, which spares the search."""
    table = np.empty((len(program.factors), 256), np.uint32)
    for ranks, (_, nodes, levels, *_) in zip(table, program.factors):
        rank_among(program.thresholds[nodes:], levels, np.arange(256, dtype=np.float32), ranks)
    return table


def sum_leaves(columns: np.ndarray, program: Program) -> np.ndarray:
    """`columns` has one contiguous row for each factor, and the result has one for each owner."""
    tables, past, planes = map(
        _rows_of_bits, (program.factors[:, 6].max(initial=0), program.slots, BIT_PLANES + CODE_BITS)
    )
    past[ALL] = 2**64 - 1
    totals = np.zeros((program.owners[-1] + 1, columns.shape[1]))
    ranks, counts = np.zeros(CELLS, np.uint32), np.zeros((2, CELLS), np.uint16)
    byte_ranks = _byte_ranks(program) if columns.dtype == np.uint8 else None
    groups = np.flatnonzero(np.diff(program.trees[:, 0] // SPLITS_A_PASS, prepend=-1, append=-1))
    for first, last in pairwise(groups.tolist()):
        _sum_leaves(columns, program, tables, past, planes, ranks, counts, totals, byte_ranks, first, last)
    return totals
