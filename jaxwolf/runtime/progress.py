"""The time limit and progress bars of one long job."""

import math
import time

import jax
from tqdm import tqdm

from jaxwolf.options import check_between

QUIET_SECONDS = 2.0


class Monitor:
    """`verbose=None` shows a bar on a terminal once a stage has run for two seconds."""

    def __init__(self, time_limit: float | None = None, verbose: bool | None = False) -> None:
        if time_limit is not None:
            check_between("time_limit", time_limit)
            if jax.process_count() > 1:
                raise ValueError(
                    "time_limit would stop processes at different steps. Use max_evals."
                )
        self.deadline = time.monotonic() + (time_limit or math.inf)
        self.verbose = verbose
        self.paces: dict[object, float] = {}  # steps a second, of each program that has run

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def __enter__(self) -> None:
        """An error or Ctrl-C in the block also stops the threads that work for it."""

    def __exit__(self, error: object, *_: object) -> None:
        if error:
            self.deadline = -math.inf

    def bar(self, stage: str, total: int) -> tqdm:
        return tqdm(
            desc=stage,
            total=total,
            leave=False,
            disable=None if self.verbose is None else not self.verbose,
            delay=0 if self.verbose else QUIET_SECONDS,
        )
