"""Holds BLAS to one thread while any fit runs, because its threads would fight XLA's."""

import threading

import scipy.linalg  # noqa: F401  (loads the BLAS that JAX calls, so that it can be limited)
from threadpoolctl import ThreadpoolController


class _OneBlasThread:
    """Only the thread that set a limit may lift it, and the first fit to start need not be the
    last to end. So a thread of its own holds the limit."""

    def __init__(self) -> None:
        self._controller = ThreadpoolController()
        self._lock = threading.Lock()
        self._users = 0
        self._in_force = threading.Semaphore(0)
        self._unused = threading.Semaphore(0)

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._holder = threading.Thread(target=self._hold, daemon=True)
                self._holder.start()
                self._in_force.acquire()
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._unused.release()
                self._holder.join()

    def _hold(self) -> None:
        try:
            limit = self._controller.limit(limits=1, user_api="blas")
        finally:
            self._in_force.release()
        with limit:
            self._unused.acquire()


one_blas_thread = _OneBlasThread()
