import threading

import pytest
from threadpoolctl import threadpool_info

from jaxwolf.runtime.devices import computing
from jaxwolf.runtime.threads import Batch


def blas_threads():
    return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]


def test_blas_gets_its_threads_back_when_the_later_fit_ends_last():
    before = blas_threads()
    has_started, may_end = threading.Event(), threading.Event()

    def later_fit():
        with computing():
            has_started.set()
            may_end.wait()

    thread = threading.Thread(target=later_fit)
    with computing():
        thread.start()
        has_started.wait()
    during = blas_threads()
    may_end.set()
    thread.join()
    assert set(during) == {1} and blas_threads() == before


def test_nested_jobs_of_different_lengths_are_served_together_and_in_order():
    batch, stacks = Batch(4), []

    def double(items):
        stacks.append(items)
        return [2 * item for item in items]

    def job(start):
        while start < 20:
            start = batch.request(double, start)
        return start

    assert batch.map(lambda pair: batch.map(job, pair), [(3, 5), (7, 11), (13, 99)]) == [
        [24, 20],
        [28, 22],
        [26, 99],
    ]
    assert stacks == [[3, 5, 7, 11], [13], [6, 10, 14], [12]]


@pytest.mark.parametrize("culprit", ["job", "server"])
def test_an_error_reaches_the_caller_and_strands_no_job(culprit):
    batch = Batch(2)

    def serve(items):
        return [1 / (culprit != "server")] * len(items)

    def job(number):
        return batch.request(serve, 1 / number if culprit == "job" else number)

    with pytest.raises(ZeroDivisionError):
        batch.map(job, [1, 0, 2])
