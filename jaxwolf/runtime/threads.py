"""Independent jobs on threads: each at its own pace, or in step so that they share a batch."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import jax
import numpy as np

from jaxwolf.runtime.devices import computing, current_device


def map_in_threads[Item, Answer](
    function: Callable[[Item], Answer], items: Sequence[Item], n_threads: int
) -> list[Answer]:
    if min(n_threads, len(items)) <= 1:
        return jax.block_until_ready([function(item) for item in items])
    device = current_device()

    def run(item: Item) -> Answer:
        with computing(device):
            return jax.block_until_ready(function(item))

    pool = ThreadPoolExecutor(n_threads)
    try:
        return list(pool.map(run, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for the queue


class Request[Item, Answer](NamedTuple):
    serve: Callable[[list[Item]], list[Answer]]
    item: Item
    form: Hashable  # requests of one form can be stacked
    answer: Future[Answer]


class Batch:
    """Lets jobs that are written as plain loops share one batched program.

    Each job runs on a thread of its own, and waits when it asks for a computation. Once all of
    them wait, their requests are served together, `size` at a time. The order depends on the jobs'
    places alone, so results repeat, and several processes make the same calls.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self._lock = threading.Lock()
        self._n_running = 1  # the thread that made the batch
        self._requests: dict[tuple[int, ...], Request] = {}
        self._job = threading.local()

    def map[Item, Answer](
        self, function: Callable[[Item], Answer], items: Sequence[Item]
    ) -> list[Answer]:
        """Run one job for each item. A job may call `map` again."""
        if len(items) <= 1:
            return [function(item) for item in items]
        parent = self._place()
        unfinished = set(range(len(items)))
        with self._lock:
            self._n_running += len(items) - 1

        def run(number: int) -> Answer:
            self._job.place = (*parent, number)
            try:
                return function(items[number])
            finally:
                with self._lock:
                    unfinished.remove(number)
                    parent_resumes = not unfinished
                if not parent_resumes:
                    self._pause()

        return map_in_threads(run, range(len(items)), len(items))

    def request[Item, Answer](
        self, serve: Callable[[list[Item]], list[Answer]], item: Item
    ) -> Answer:
        """What `serve` answers for this pytree, when it is given many of the same shapes."""
        leaves, structure = jax.tree.flatten(item)
        form = getattr(serve, "func", serve), structure, *map(np.shape, leaves)
        answer: Future[Answer] = Future()
        with self._lock:
            self._requests[self._place()] = Request(serve, item, form, answer)
        self._pause()
        return answer.result()

    def _place(self) -> tuple[int, ...]:
        return getattr(self._job, "place", ())

    def _pause(self) -> None:
        """The last job to stop running serves them all."""
        with self._lock:
            self._n_running -= 1
            if self._n_running:
                return
            requests = [self._requests.pop(place) for place in sorted(self._requests)]
            self._n_running = len(requests)
        try:
            for request, answer in self._serve(requests):
                request.answer.set_result(answer)
        except BaseException as error:
            for request in requests:
                if not request.answer.done():
                    request.answer.set_exception(error)

    def _serve(self, requests: list[Request]) -> list[tuple[Request, object]]:
        alike = defaultdict(list)
        for request in requests:
            alike[request.form].append(request)
        served: list[tuple[Request, object]] = []
        for group in alike.values():
            for first in range(0, len(group), self.size):
                stack = group[first : first + self.size]
                answers = stack[0].serve([request.item for request in stack])
                served += zip(stack, answers, strict=True)
        return served
