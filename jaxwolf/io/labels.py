"""Text as labels, with one spelling for 2 and 2.0, and for yes, Yes and YES."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jaxwolf.io.cells import Cells
from jaxwolf.io.numbers import is_among, matches

SWITCHES = ("true", "false", "yes", "no")


def read_labels(cells: Cells, markers: tuple[str, ...]) -> pd.Series:
    """NaN for the `markers`."""
    encoded = pa.chunked_array(cells.dictionary_encode()).combine_chunks()
    codes = encoded.indices.to_numpy()
    labels = encoded.dictionary
    if matches(labels, r"^-?\d+\.\d*0?$").any():
        labels = pc.replace_substring_regex(labels, r"^(-?\d+)\.0*$", r"\1")
        labels = pc.replace_substring_regex(labels, r"^(-?\d+\.\d*[1-9])0+$", r"\1")
    lower = pc.ascii_lower(labels)
    counts = np.bincount(codes)
    spelling = np.arange(len(labels))
    for switch in SWITCHES:
        if len(same := np.flatnonzero(is_among(lower, (switch,)))):
            spelling[same] = min(same, key=lambda place: (-counts[place], labels[place].as_py()))
    labels = pc.if_else(is_among(labels, markers), None, labels)
    return labels.take(spelling[codes]).to_pandas()
