"""Axes and labels for every plot. Users' names are shown literally, in a font that has them."""

from functools import cache
from pathlib import Path
from typing import TypedDict

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jaxwolf.runtime.atomic import atomic_write

CJK_FONTS = ["Microsoft YaHei", "PingFang SC", "Hiragino Sans GB", "Noto Sans CJK SC"]
CJK_FONTS += ["Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Micro Hei", "SimHei"]
LONGEST_NAME = 28


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # picks a window system, which a given `ax` never needs

    return pyplot.subplots(layout="constrained")[1]


def save_figure(figure: Figure, path: Path) -> None:
    with atomic_write(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)


def label_axes(ax: Axes, x: str, y: str) -> Axes:
    ax.set_xlabel(x.strip(), **literal_text())
    ax.set_ylabel(y.strip(), **literal_text())
    return ax


def shorten(name: object) -> str:
    text = "".join(sign if sign.isprintable() else " " for sign in str(name))
    return text if len(text) <= LONGEST_NAME else f"{text[: LONGEST_NAME - 9]}…{text[-8:]}"


class TextSettings(TypedDict):
    parse_math: bool
    fontfamily: list[str]


def literal_text() -> TextSettings:
    """Text settings under which `$` starts no formula, and Chinese falls back to a font with it."""
    return {"parse_math": False, "fontfamily": [*mpl.rcParams["font.family"], *_cjk_font()]}


@cache
def _cjk_font() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [name for name in CJK_FONTS if name in installed][:1]
