"""Spread work that releases the GIL over the threads that a job was given.

Every running thread holds one of the job's cores. Loops nest: each takes a core whenever one is idle, and a thread
that waits lends its own. So the last item of an outer loop still gets every core, through the loops inside it.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from threading import Lock, Semaphore, Thread
from typing import Any, Generic, NamedTuple, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Cores(NamedTuple):
    total: int
    idle: Semaphore


_cores = ContextVar[_Cores | None]("cores", default=None)


@contextmanager
def use_threads(count: int) -> Iterator[None]:
    cores = _Cores(total=count, idle=Semaphore(count - 1)) if count > 1 else None
    token = _cores.set(cores)
    try:
        yield
    finally:
        _cores.reset(token)


@contextmanager
def _lending_core() -> Iterator[None]:
    if cores := _cores.get():
        cores.idle.release()
    try:
        yield
    finally:
        if cores:
            cores.idle.acquire()


def map_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order. After an error no further item is started, and the first error is raised."""
    cores = _cores.get()
    if cores is None:
        return [function(item) for item in items]
    waiting = deque(enumerate(items))
    idle = cores.idle
    results: list[Any] = [None] * len(waiting)
    helpers: list[Thread] = []
    errors: list[BaseException] = []
    lock = Lock()

    def work() -> None:
        while True:
            with lock:
                if errors or not waiting:
                    return
                index, item = waiting.popleft()
                if waiting and idle.acquire(blocking=False):
                    helpers.append(Thread(target=copy_context().run, args=(help_out,), daemon=True))
                    helpers[-1].start()
            try:
                results[index] = function(item)
            except BaseException as error:
                errors.append(error)

    def help_out() -> None:
        work()
        idle.release()

    work()
    if helpers:
        with _lending_core():
            for helper in helpers:
                helper.join()
    if errors:
        raise errors[0]
    return results


def shares(count: int) -> list[slice]:
    """Split `range(count)` into a few runs per thread, so that a thread that falls idle late still finds one."""
    cores = _cores.get()
    wanted = 4 * cores.total if cores else 1
    parts = max(min(wanted, count), 1)
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


class shared_property(Generic[Result]):
    """Computed once, however many threads ask. Python 3.11's `cached_property` would make all instances take turns."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, _owner: type) -> Result:
        known = vars(instance)
        name = self._compute.__name__
        lock = known.setdefault(f"{name} lock", Lock())
        if not lock.acquire(blocking=False):
            with _lending_core():
                lock.acquire()
        try:
            if name not in known:
                known[name] = self._compute(instance)
            return known[name]
        finally:
            lock.release()
