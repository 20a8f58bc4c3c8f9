"""Matrix products whose rounding depends on neither the thread count nor a row's place in its tile."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

_lock = threading.Lock()
_holders: list[Any] = []


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  SciPy brings a BLAS of its own, which must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The setting is global, so the first thread to enter sets it and the last to leave restores it."""
    with _lock:
        _holders.append(None if _holders else _libraries().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            if limit := _holders.pop():
                limit.restore_original_limits()


def in_blocks(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, size: int) -> np.ndarray:
    """Apply `function` to blocks of exactly `size` rows, each passed and returned with a row in each column."""
    block, results = np.zeros((rows.shape[1], size), np.float32), []
    with one_blas_thread():
        for start in range(0, max(len(rows), 1), size):
            part = rows[start : start + size]
            block[:, : len(part)] = part.T
            results.append(function(block)[..., : len(part)])
    return np.concatenate(results, axis=-1).T
