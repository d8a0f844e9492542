"""Tables as CSV, Markdown and LaTeX, in which a name is always shown as the text that it is."""

import re
from collections.abc import Callable
from numbers import Real

import pandas as pd
from tabulate import tabulate

from jaxwolf.io.output import as_csv

DIGITS = 8  # designs are compared at the seventh
FEW_DIGITS = 4
ROUGH = re.compile("p_|std|seconds|solved|feasible|mean_rank|n_evals|evals_")
LATEX_WORDS = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum"}
LATEX_WORDS |= {"<": "textless", ">": "textgreater", "|": "textbar"}
# At the start of a row, [ and * would be read as options of the line break before it.
LATEX_SIGNS = {sign: rf"\{sign}" for sign in "&%$#_{}"} | {"[": "{[}", "*": "{*}", "±": r"$\pm$"}
LATEX_SIGNS |= {sign: rf"\{word}{{}}" for sign, word in LATEX_WORDS.items()}


def as_markdown(frame: pd.DataFrame) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)

    return _lay_out(frame, escape, "pipe")


def as_latex(frame: pd.DataFrame) -> str:
    """A plain `tabular`, which needs no package."""
    return _lay_out(frame, lambda text: text.translate(str.maketrans(LATEX_SIGNS)), "latex_raw")


def _lay_out(frame: pd.DataFrame, escape: Callable[[str], str], style: str) -> str:
    def cell(value: object, digits: int = DIGITS) -> str:
        if not isinstance(value, Real):
            return escape(" ".join(str(value).split()))
        if pd.isna(value):
            return ""
        return f"{value:.0f}" if 10**digits <= abs(float(value)) < 1e7 else f"{value:.{digits}g}"

    digits = [FEW_DIGITS if ROUGH.match(str(name)) else DIGITS for name in frame.columns]
    rows = [[*map(cell, row, digits)] for row in frame.itertuples(index=False)]
    sides = ["right" if dtype.kind in "iuf" else "left" for dtype in frame.dtypes]
    header = [cell(name) for name in frame.columns]
    return tabulate(rows, header, style, disable_numparse=True, colalign=sides if rows else None)


FORMATS = {"csv": as_csv, "markdown": as_markdown, "latex": as_latex}
SUFFIXES = {"markdown": "md", "latex": "tex"}
