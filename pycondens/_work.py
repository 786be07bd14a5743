"""Sharing work among threads, and reporting its progress."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")
Reporter = Callable[[str, int, int], None]

_reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=None)


@contextmanager
def reporting(reporter: Reporter | None) -> Iterator[None]:
    """Call ``reporter(label, done, total)``, on this thread only, as labelled work proceeds."""
    token = _reporter.set(reporter)
    try:
        yield
    finally:
        _reporter.reset(token)


def stream(
    task: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None, label: str = ""
) -> Iterator[Result]:
    """Yield ``task(item)`` in order, from threads or from the active joblib backend."""
    results: Iterator[Result]
    if len(items) < 2 or effective_n_jobs(n_jobs) == 1:
        results = map(task, items)
    else:
        pool = Parallel(n_jobs=n_jobs, prefer="threads", return_as="generator")
        results = pool(delayed(task)(item) for item in items)
    reporter = _reporter.get() if label else None
    for done in range(1, len(items) + 1):
        with reporting(None):  # only the outermost loop reports
            result = next(results)
        if reporter:
            reporter(label, done, len(items))
        yield result
    next(results, None)  # lets the pool close


def run(
    task: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None, label: str = ""
) -> list[Result]:
    """Collect the results of `stream`."""
    return list(stream(task, items, n_jobs, label))


def row_blocks(n_rows: int, size: int) -> list[slice]:
    """Cut rows into consecutive blocks of at most `size`."""
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def serial_blas() -> AbstractContextManager:
    """Keep BLAS on one thread: our matrices are small, and `n_jobs` alone decides the load."""
    return _thread_pools().limit(limits=1)
