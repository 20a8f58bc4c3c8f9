"""Sum the leaves of a tree ensemble for 4,096 rows at a time, with one bit for each row. See `tree_program`."""

from itertools import pairwise
from typing import Any

import numpy as np

from landslip._compute.jit import as_int, inlined, kernel
from landslip._compute.lanes import aligned_table, as_bits, as_truths, filled, load, store, where
from landslip.models.scoring.search import rank_among
from landslip.models.scoring.tree_program import FIRST_BIN, HIGHEST_WHOLE, Program

CELLS = 4096
WORDS = CELLS // 64
STEPS_A_PASS = 400_000  # over the rows, so that the steps stay in the CPU's cache from one batch to the next
_MOST_VOTERS = (2**16 - 1) // HIGHEST_WHOLE  # whose sum a 16-bit count holds
_CODES, _VOTES = 0, 1
_EVERY = np.uint64(2**64 - 1)


@inlined
def _row(rows: np.ndarray, number: int) -> Any:
    return load(rows, number * WORDS, WORDS)


@kernel
def _fill_table(tables: np.ndarray, first: int, end: int, ranks: np.ndarray, lowest_bit: int) -> None:
    """Row k marks the cells whose digit is at least k. Each further bit of the digit doubles the rows."""
    store(tables, first * WORDS, filled(_EVERY, WORDS))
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
def _run_steps(steps: np.ndarray, at: int, end: int, two_digits: bool, tables: np.ndarray, sets: np.ndarray) -> None:
    """Leave each cell in the bin of its leaf's code."""
    cells = filled(_EVERY, WORDS)
    while at < end:
        step = steps[np.uint64(at)]
        if step.skip and not as_bits(cells != 0):
            cells, at = _row(sets, step.waiting), at + step.skip
            continue
        goes_right = _row(tables, step.high)
        if two_digits:
            goes_right = _row(tables, step.high + 1) | (goes_right & _row(tables, step.low))
        aside, next_set = cells & (goes_right ^ as_int(step.turns_left)), _row(sets, step.waiting & ~step.goes_on)
        store(sets, step.target * WORDS, aside | _row(sets, step.target & step.into_bin))
        cells, at = ((cells ^ aside) & as_int(step.goes_on)) | next_set, at + 1


@inlined
def _fold_bins(sets: np.ndarray, bits: int) -> None:
    """Gather in bins 1, 2, 4... the cells whose code has that bit, and empty the others."""
    for bit in range(bits - 1, -1, -1):
        half, nothing = FIRST_BIN + (1 << bit), filled(np.uint64(0), WORDS)
        gathered = _row(sets, half)
        for rest in range(1, 1 << bit):
            cells = _row(sets, half + rest)
            store(sets, (half + rest) * WORDS, nothing)
            store(sets, (FIRST_BIN + rest) * WORDS, _row(sets, FIRST_BIN + rest) | cells)
            gathered |= cells
        store(sets, half * WORDS, gathered)


@inlined
def _add_codes(sets: np.ndarray, bits: int, counts: np.ndarray) -> None:
    """From folded bins, which it empties."""
    for word in range(WORDS):
        sums = load(counts, 64 * word, 64)
        for bit in range(bits):
            sums = where(as_truths(sets[FIRST_BIN + (1 << bit), word]), sums + (1 << bit), sums)
        store(counts, 64 * word, sums)
    for bit in range(bits):
        store(sets, (FIRST_BIN + (1 << bit)) * WORDS, filled(np.uint64(0), WORDS))


@kernel
def _sum_leaves(
    columns: np.ndarray, program: Program, first: int, last: int, byte_ranks: np.ndarray | None, tables: np.ndarray,
    sets: np.ndarray, ranks: np.ndarray, counts: np.ndarray, totals: np.ndarray,
) -> None:  # fmt: skip
    steps, trees, owners, values, thresholds, factors, two_digits = program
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
        voters = 0
        for tree in range(first, last):
            bits, stored, total = trees[tree, 1], trees[tree, 2], totals[owners[tree]][start : start + CELLS]
            _run_steps(steps, trees[tree - 1, 0] if tree else 0, trees[tree, 0], two_digits, tables, sets)
            _fold_bins(sets, bits)
            _add_codes(sets, bits, counts[_VOTES if stored < 0 else _CODES])
            if stored >= 0:
                for cell in range(len(total)):
                    total[cell] += values[np.uint64(stored + counts[_CODES, cell])]
                for cell in range(CELLS):
                    counts[_CODES, cell] = 0
            voters += 1
            if voters == _MOST_VOTERS or tree == last - 1 or owners[tree + 1] != owners[tree]:
                for cell in range(len(total)):
                    total[cell] += counts[_VOTES, cell]
                for cell in range(CELLS):
                    counts[_VOTES, cell] = voters = 0


def _byte_ranks(program: Program) -> np.ndarray:
    """The rank of every byte among each factor's thresholds, which spares the search."""
    table = np.empty((len(program.factors), 256), np.uint32)
    for ranks, (_, nodes, levels, *_) in zip(table, program.factors):
        rank_among(program.thresholds[nodes:], levels, np.arange(256, dtype=np.float32), ranks)
    return table


def sum_leaves(columns: np.ndarray, program: Program) -> np.ndarray:
    """`columns` has one contiguous row for each factor, and the result has one for each owner."""
    tables = aligned_table(program.factors[:, 6].max(initial=1), WORDS, np.uint64)
    sets = aligned_table(FIRST_BIN + 2 ** program.trees[:, 1].max(), WORDS, np.uint64)
    tables[0], sets[:] = _EVERY, 0
    totals = np.zeros((program.owners[-1] + 1, columns.shape[1]))
    ranks, counts = np.zeros(CELLS, np.uint32), np.zeros((2, CELLS), np.uint16)
    byte_ranks = _byte_ranks(program) if columns.dtype == np.uint8 else None
    passes = np.flatnonzero(np.diff(program.trees[:, 0] // STEPS_A_PASS, prepend=-1, append=-1))
    for first, last in pairwise(passes.tolist()):
        _sum_leaves(columns, program, first, last, byte_ranks, tables, sets, ranks, counts, totals)
    return totals
