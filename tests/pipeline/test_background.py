import itertools
import threading

import pytest

from upwell.stages.background import in_background


def test_items_come_in_order_and_then_the_error():
    def failing():
        yield from range(100)
        raise KeyError("the source")

    taken = []
    with pytest.raises(KeyError, match="the source"):
        taken.extend(in_background(failing(), lambda _: 0.1))
    assert taken == list(range(100))


@pytest.mark.parametrize(("share", "most"), [(2, 1), (0.5, 2), (0.125, 8)])
def test_no_more_are_made_than_there_is_room_for(share, most):
    made = threading.Semaphore(0)

    def counted():
        for number in itertools.count():
            made.release()
            yield number

    items = in_background(counted(), lambda _: share)
    assert next(items) == 0
    assert all(made.acquire(timeout=10) for _ in range(most))
    assert not made.acquire(timeout=0.1)
    assert next(items) == 1
    assert made.acquire(timeout=10)


@pytest.mark.parametrize("taken", [0, 1])
def test_an_abandoned_source_is_closed(taken):
    begun, closed = threading.Event(), threading.Event()

    def endless():
        try:
            begun.set()
            yield from itertools.count()
        finally:
            closed.set()

    items = in_background(endless())
    assert begun.wait(10) and list(itertools.islice(items, taken)) == list(range(taken))
    del items
    assert closed.wait(10)
