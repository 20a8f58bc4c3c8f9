"""The one way that kernels are compiled: cached on disk, and free to run on threads."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable)
# In a kernel, this gives a small integer, or a constant, the one type that every other integer has.
as_int = cast(Callable[[Any], int], np.int64)


def kernel(function: Function) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    except RuntimeError:  # Numba can write neither beside the package nor in the home folder
        return cast(Function, numba.njit(nogil=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
