"""One `map` for threads and for a Dask cluster, so that both run the same per-tile functions."""

import operator
import os
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from landslip._compute import progress
from landslip.core.errors import ClusterError, InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 5
WORKER_WAIT_SECONDS = 30
# rasterio swaps the process's warning filters as it rasterizes, traces or fills. Two threads at once would tangle them.
SWAPPING_FILTERS = threading.Lock()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Resources:
    threads: int = field(default_factory=_cores)
    tile: int = 512
    client: Any = None
    # Kept for a whole block, since GDAL takes long to set up each new thread. By process, for a fork has no threads.
    pools: Mapping[int, ThreadPoolExecutor] = field(default_factory=dict)

    @property
    def pool(self) -> ThreadPoolExecutor | None:
        return self.pools.get(os.getpid())


_resources: ContextVar[Resources | None] = ContextVar("resources", default=None)


def resources() -> Resources:
    return _resources.get() or Resources()


@contextmanager
def computing(threads: int | None = None, tile: int | None = None, scheduler: Any = None) -> Iterator[None]:
    """Choose the threads, tiles or cluster for the work inside the block. None of them changes a result.

    Parameters
    ----------
    threads : int, optional
        How many to use. By default, one for each core.
    tile : int, optional
        The side of a tile in cells, 512 by default. Smaller tiles need less memory.
    scheduler : str or distributed.Client, optional
        A Dask scheduler's address, or a client.

    Examples
    --------
    >>> with landslip.computing(threads=2, tile=256):
    ...     model = landslip.fit(data, "logistic")
    """
    for name, value, low, high in (("threads", threads, 1, 1024), ("tile", tile, 16, 4096)):
        if value is not None and not low <= value <= high:
            raise InputError(f"{name} must be from {low} to {high}, not {value}.")
    outer = resources()
    with ExitStack() as stack:
        client = stack.enter_context(_connect(scheduler)) if isinstance(scheduler, str) else scheduler
        if client is not None:
            _await_workers(client)
        threads = threads or outer.threads
        pool = (threads == outer.threads and outer.pool) or stack.enter_context(ThreadPoolExecutor(threads))
        token = _resources.set(Resources(threads, tile or outer.tile, client or outer.client, {os.getpid(): pool}))
        stack.callback(_resources.reset, token)
        yield


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ClusterError('A scheduler needs Dask: pip install "dask[distributed]"') from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"No Dask scheduler answered at {address} within {CONNECT_SECONDS} s. "
            "Check the address and that `dask scheduler` is running."
        ) from error


def _await_workers(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
    except TimeoutError:
        raise ClusterError("The Dask scheduler has no workers. Start one with `dask worker`.") from None


def _alone(function: Callable[[Item], Result], item: Item) -> Result:
    """Run one task. Its siblings already fill the cores, so it starts no threads of its own."""
    token = _resources.set(Resources(threads=1))
    try:
        return function(item)
    finally:
        _resources.reset(token)


def _in_order(submit: Callable, collect: Callable, items: Iterable, ahead: int, settle: Callable = list) -> Iterator:
    """Yield results in order with few tasks in flight, which bounds memory. `settle` gets those left running."""
    running: deque = deque()
    try:
        for item in items:
            running.append(submit(item))
            if len(running) > ahead:
                yield collect(running.popleft())
        while running:
            yield collect(running.popleft())
    finally:
        settle([future for future in running if not future.cancel()])


def on_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Map over this machine's cores."""
    threads, shared = resources().threads, resources().pool
    if threads == 1 or len(items) <= 1:
        yield from map(function, items)
        return
    with nullcontext(shared) if shared else ThreadPoolExecutor(threads) as pool:
        yield from _in_order(lambda item: pool.submit(_alone, function, item), Future.result, items, 2 * threads, wait)


@contextmanager
def aside(work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Do `work` on another thread while the block runs. What the block gets will wait for its result."""
    if resources().threads == 1:
        result = work()
        yield lambda: result
        return
    with warnings.catch_warnings(), ThreadPoolExecutor(1) as pool:  # both threads may swap the filters
        task = pool.submit(_alone, operator.call, work)
        yield task.result
        task.result()


@dataclass
class _Parcel:
    """Hides data from Dask, which would search it for tasks and hash it."""

    content: Any


def _keep(parcel: _Parcel) -> _Parcel:
    return parcel


def _run_parcel(parcel: _Parcel, item: _Parcel) -> Any:
    return _alone(parcel.content, item.content)


def _on_cluster(client: Any, function: Callable[[Item], Result], items: Sequence[Any]) -> Iterator[Result]:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    def collect(future: Any) -> Result:
        while True:
            try:
                return future.result(timeout=WORKER_WAIT_SECONDS)
            except TimeoutError:
                _await_workers(client)

    # A task, unlike scattered data, is sent again if the worker that holds it dies.
    parcel = client.submit(_keep, _Parcel(function), pure=False)
    ahead = 3 * max(1, sum(client.nthreads().values()))
    try:
        yield from _in_order(
            lambda item: client.submit(_run_parcel, parcel, _Parcel(item), pure=False), collect, items, ahead
        )
    except (KilledWorker, CancelledError, OSError) as error:
        raise ClusterError(
            f"The cluster could not finish the work ({error}). Every worker needs this version of landslip, "
            "and must see the inputs and the cache folder at the same paths as this machine."
        ) from error


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item], doing: str) -> Iterator[Result]:
    """Map over the cluster if there is one, else over threads, and show progress."""
    client = resources().client
    results = on_threads(function, items) if client is None else _on_cluster(client, function, items)
    return progress.track(results, len(items), doing)
