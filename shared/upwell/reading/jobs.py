"""Works on a file's next blocks in threads, while the caller is busy with the one before."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from threading import Thread
from typing import TypeVar

Result = TypeVar("Result")


def work_ahead(jobs: Iterable[Callable[[], Result]], threads: int = 2) -> Iterator[Result]:
    """The result of each job, in order. At most `threads` jobs run at once, and one more waits for its turn.

    Each job has a thread that ends with it, so an abandoned generator has nothing to close. It must not have: the
    garbage collector may close it in any thread, while that thread holds any lock, and a wait there can last for ever.
    """
    waiting: deque[Future[Result]] = deque()
    for job in _until_error(jobs):
        before = [waiting[-threads]] if len(waiting) >= threads else []
        waiting.append(Future())
        Thread(target=_run, args=(job, waiting[-1], before)).start()
        del job, before  # They would keep two blocks in memory.
        if len(waiting) > threads:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _run(job: Callable[[], Result], future: Future[Result], before: list[Future[Result]]) -> None:
    wait(before)
    before.clear()
    try:
        future.set_result(job())
    except BaseException as error:  # A panic in Polars is no `Exception`.
        future.set_exception(error)


def _until_error(jobs: Iterable[Callable[[], Result]]) -> Iterator[Callable[[], Result]]:
    try:
        yield from jobs
    except Exception as error:  # It waits its turn, so that the blocks before it are not lost.
        failed: Future[Result] = Future()
        failed.set_exception(error)
        yield failed.result
