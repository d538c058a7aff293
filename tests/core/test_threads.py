import threading
import time

import numpy as np
import pytest

from omicsworth.core.threads import map_threads, shared_property, shares, use_threads


@pytest.mark.parametrize("count", [1, 2, 5])
def test_nested_loops_keep_their_order_and_never_run_more_threads_than_given(count):
    running = set()
    seen = []
    rng = np.random.default_rng(count)

    def leaf(item):
        running.add(threading.get_ident())
        seen.append(len(running))
        time.sleep(item[1])
        running.discard(threading.get_ident())
        return item[0]

    sizes = rng.integers(0, 7, 12)
    groups = [list(enumerate(rng.uniform(0, 0.002, size))) for size in sizes]
    with use_threads(count):
        assert map_threads(lambda group: map_threads(leaf, group), groups) == [list(range(size)) for size in sizes]
    assert max(seen) <= count


def test_the_last_item_of_an_outer_loop_gets_both_cores():
    meeting = threading.Barrier(2, timeout=20)

    def outer(is_last):
        if not is_last:
            return None
        # Waiting lets the other thread finish its own item first.
        time.sleep(0.3)
        return sorted(map_threads(lambda _: meeting.wait(), range(2)))

    with use_threads(2):
        assert map_threads(outer, [False, True]) == [None, [0, 1]]
        assert map_threads(outer, [True, False]) == [[0, 1], None]


def test_an_error_reaches_the_caller_and_leaves_every_core_usable():
    meeting = threading.Barrier(3, timeout=20)
    with use_threads(3):
        with pytest.raises(ZeroDivisionError):
            map_threads(lambda group: map_threads(lambda value: 1 / value, group), [[1, 2], [3, 0], [4]])
        assert sorted(map_threads(lambda _: meeting.wait(), range(3))) == [0, 1, 2]


def test_a_shared_property_is_computed_once_and_may_itself_use_threads():
    calls = []

    class Slow:
        @shared_property
        def value(self):
            calls.append(1)
            return len(map_threads(time.sleep, [0.002] * 10))

    slow = Slow()
    with use_threads(3):
        assert map_threads(lambda _: slow.value, range(8)) == [10] * 8
    assert len(calls) == 1


@pytest.mark.parametrize("count", [0, 1, 7, 500])
def test_shares_cover_every_item_once(count):
    with use_threads(3):
        assert [item for share in shares(count) for item in range(count)[share]] == list(range(count))
