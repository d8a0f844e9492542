"""The wait of a first fit: with no compiled programs, and in a later process."""

import tempfile

from bench.common import dataset, in_fresh_process, show, split, timed

SIZES = 100, 300, 1000, 1900, 2000, 2001


def cold_and_warm(n_rows: int) -> list[float]:
    from jaxwolf import WolfRegressor

    X, _, y, _ = split(*dataset("california"), 0, n_rows)
    cold, _ = timed(lambda: WolfRegressor().fit(X, y))
    warm, _ = timed(lambda: WolfRegressor().fit(X, y))
    return [cold, warm]


def run() -> None:
    rows = []
    for n_rows in SIZES:
        with tempfile.TemporaryDirectory() as cache:
            first, warm = in_fresh_process(cold_and_warm, n_rows, cache=cache)
            later, warm_later = in_fresh_process(cold_and_warm, n_rows, cache=cache)
        row = {"rows": n_rows, "warm s": min(warm, warm_later)}
        rows.append(row | {"first wait s": first - warm, "later wait s": later - warm_later})
    note = (
        "A wait is the time of a process's first fit less that of its second. The first process "
        "has an empty cache, and the later one has the programs that the first compiled."
    )
    show("A default fit on rows of California", rows, note)
