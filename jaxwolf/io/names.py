"""Names of columns and labels: matching them as people vary them, and listing them in messages."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

ROW_INDEX = "(row index)"


def loosely(names: Iterable[str]) -> pa.Array:
    """Without what people vary: letter case, spaces, underscores, full-width forms."""
    text = pa.array(names, pa.string())
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pc.utf8_normalize(text, "NFKC")
    for gap in " _\t\n":
        text = pc.replace_substring(text, gap, "")
    return pc.utf8_lower(text)


def match_places(wanted: Iterable[str], names: Collection[str]) -> np.ndarray:
    """For each, the place of the name itself, or of the only one that loosely equals it, or -1."""
    keys = loosely(names).to_pylist()
    counts = Counter(keys)
    unique = pa.array([key if counts[key] == 1 else None for key in keys], pa.string())
    exact = pc.index_in(pa.array(wanted, pa.string()), pa.array(names, pa.string()))
    return pc.coalesce(exact, pc.index_in(loosely(wanted), unique), -1).to_numpy()


def match_name(wanted: str, names: Collection[str]) -> str | None:
    if wanted in names:
        return wanted
    (place,) = match_places([wanted], [*names])
    return None if place < 0 else [*names][place]


def name_columns(heading: list[str], has_header: bool) -> list[str]:
    names = [" ".join(name.split()) or f"c{place}" for place, name in enumerate(heading, 1)]
    if has_header and heading and not heading[0]:
        names[0] = ROW_INDEX
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(
            f"more than one column is called {list_names(repeated)}. Rename them, or give "
            "--header-row if the names are in another row."
        )
    return names


def list_names(names: Iterable[object], most: int = 8) -> str:
    quoted = [repr(str(name)) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if quoted[most:] else "")


def list_rows(numbers: Sequence[int] | np.ndarray, most: int = 10) -> str:
    listed = ", ".join(map(str, numbers[:most]))
    others = f" and {len(numbers) - most:,} more" * (len(numbers) > most)
    return f"row{'s' * (len(numbers) > 1)} {listed}{others}"
