import threading

from upwell.reading.jobs import work_ahead


def test_an_abandoned_generator_can_be_closed_in_the_thread_of_its_own_job():
    """That is what the garbage collector may do."""
    abandoned, closed = threading.Event(), threading.Event()

    def close():
        abandoned.wait(60)
        results.close()
        closed.set()

    results = work_ahead([int, close, int])
    assert next(results) == 0
    abandoned.set()
    assert closed.wait(60)


def test_with_one_thread_jobs_run_in_turn():
    steps = []
    jobs = (lambda number=number: steps.extend([number] * 2) or number for number in range(50))
    assert list(work_ahead(jobs, threads=1)) == list(range(50))
    assert steps == sorted(steps)
