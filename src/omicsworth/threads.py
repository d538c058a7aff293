"""Spread calls to kernels that release the GIL over the threads that a job was given."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Worker threads start from the default, so nested calls never multiply the count.
_allowed = ContextVar("threads", default=1)


@contextmanager
def use_threads(count: int) -> Iterator[None]:
    token = _allowed.set(count)
    try:
        yield
    finally:
        _allowed.reset(token)


def map_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    items = list(items)
    if _allowed.get() == 1 or len(items) < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(_allowed.get()) as pool:
        return list(pool.map(function, items))


def shares(count: int) -> list[slice]:
    """Split `range(count)` into one run per thread."""
    parts = max(min(_allowed.get(), count), 1)
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
