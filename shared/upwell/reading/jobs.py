"""Works on a file's next blocks in threads, while the caller is busy with the one before."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")


def work_ahead(jobs: Iterable[Callable[[], Result]], threads: int = 2) -> Iterator[Result]:
    """The result of each job, in order. Only as many jobs are taken early as there are threads."""
    waiting: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for future in _submitted(jobs, pool):
            waiting.append(future)
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _submitted(jobs: Iterable[Callable[[], Result]], pool: ThreadPoolExecutor) -> Iterator[Future[Result]]:
    try:
        yield from map(pool.submit, jobs)
    except Exception as error:  # It waits its turn, so that the blocks before it are not lost.
        failed: Future[Result] = Future()
        failed.set_exception(error)
        yield failed
