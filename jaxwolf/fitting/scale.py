"""Feature scalings, learned from the training rows. All but None ignore a column's units.

A step takes NumPy's arrays or JAX's.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from jax.tree_util import register_dataclass

from jaxwolf.arrays import RowSource, ceil_div
from jaxwolf.fitting.gross import are_gross
from jaxwolf.lssvm.data import Data
from jaxwolf.lssvm.kernels import Kernel, dot_products
from jaxwolf.options import check_choice

SCALES = ("auto", "standard", "bounded", "minmax", "log", None)
ROUNDING_STEPS = 4  # of float32, within which a column is constant
BLOCK_VALUES = 2**21
QUANTILE_ROWS = 20_000
SCREENED_ROWS = 2000
LEAST_REACH, REACH_PER_ODDS = 0.1, 2.0  # in ranges of the training rows
SWITCH_STEP = 2  # as for two equally common categories, standardised
TAIL_START = 1.5  # standard deviations, beyond which "log" compresses both tails


@register_dataclass
@dataclass(eq=False)
class Affine:
    """(x - centre) / width. A constant column has infinite width, so it adds no distance."""

    centre: np.ndarray
    width: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return (X - self.centre) / self.width


@register_dataclass
@dataclass(eq=False)
class Unskew:
    """The shifted logarithm that makes each column's 5%, 50% and 95% points evenly spaced.

    Past the 5% point on its steep side it goes on as a straight line, so it takes any number.
    """

    median: np.ndarray
    direction: np.ndarray  # of the long tail
    bend: np.ndarray
    short_side: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        xp = X.__array_namespace__()
        offset = (X - self.median) * self.direction
        curved = xp.maximum(offset, -self.short_side)
        straight = (offset - curved) / (1 - self.bend * self.short_side)
        return (xp.log1p(self.bend * curved) / self.bend + straight) * self.direction


@register_dataclass
@dataclass(eq=False)
class SoftTails(Affine):
    def __call__(self, X: np.ndarray) -> np.ndarray:
        return X.__array_namespace__().arcsinh(super().__call__(X))


@register_dataclass
@dataclass(eq=False)
class Clip:
    low: np.ndarray
    high: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return X.clip(self.low, self.high)


@register_dataclass
@dataclass(eq=False)
class Mix:
    """A learned linear map. It comes last."""

    matrix: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return X @ self.matrix


Step = Affine | Unskew | Clip | Mix


@dataclass(eq=False)
class Scaling:
    steps: list[Step]

    def __call__(self, X: np.ndarray) -> np.ndarray:
        X = np.asarray(X, np.float64)
        for step in self.steps:
            X = step(X)
        return X

    def mixed(self, matrix: np.ndarray | None) -> "Scaling":
        return self if matrix is None else Scaling([*self.steps, Mix(matrix)])

    def unclipped(self) -> "Scaling":
        return Scaling([step for step in self.steps if not isinstance(step, Clip)])


@dataclass
class ScaledRows:
    """Scales rows as they are read, so that a memory-mapped table is never copied whole."""

    X: np.ndarray
    scaling: Scaling

    @property
    def shape(self) -> tuple[int, ...]:
        return self.X.shape

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        return self.scaling(self.X[rows])


def named_scaling(scale: str | None, kernel: Kernel, X: np.ndarray, w: np.ndarray) -> str | None:
    """What "auto" means where scalings do not race. A kernel of products is there to extrapolate,
    so it is bounded only if the columns need the care."""
    check_choice("scale", scale, SCALES)
    if scale != "auto":
        return scale
    if kernel.geometry is not dot_products:
        return "bounded"
    ends = column_ends(X, w)
    return "standard" if np.array_equal(_sound_ends(X, w, ends), ends) else "bounded"


def fit_scaling(scale: str | None, X: np.ndarray, w: np.ndarray) -> Scaling:
    """For "bounded", which needs the targets, `with_bounds` adds the last step."""
    if scale is None:
        return Scaling([])
    ends = column_ends(X, w)
    if scale == "minmax":
        return Scaling([_onto_unit(*ends)])
    if scale == "standard":
        return Scaling([_standardise(X, w, _onto_unit(*ends))])

    sound = _sound_ends(X, w, ends)
    steps: list[Step] = []
    if (is_changed := sound != ends).any():
        steps.append(Clip(*np.where(is_changed, sound, [[-np.inf], [np.inf]])))
    steps.append(_standardise(ScaledRows(X, Scaling([*steps])), w, _onto_unit(*sound)))
    if scale == "log":
        rows = np.flatnonzero(w)
        if len(rows) > QUANTILE_ROWS:
            rows = np.sort(np.random.default_rng(0).choice(rows, QUANTILE_ROWS, replace=False))
        steps += _log_steps(Scaling(steps)(X[rows]), w[rows])
    return Scaling(steps)


def with_switches(scaling: Scaling, is_switch: np.ndarray) -> Scaling:
    """Put 0 and 1 equally far apart in every one-hot column. Standardised, a rare category would
    lie far from all the others."""
    if not scaling.steps:
        return scaling
    *earlier, last = scaling.steps
    assert isinstance(last, Affine)
    zero, one = Scaling(earlier)(np.outer([0, 1], is_switch))
    is_changed = is_switch & np.isfinite(last.width) & (one > zero)
    width = np.where(is_changed, (one - zero) / SWITCH_STEP, last.width)
    return Scaling([*earlier, Affine(last.centre, width)])


def _sound_ends(X: np.ndarray, w: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Each column's ends without its gross cells, and without a variation that is only rounding."""
    present = np.flatnonzero(w)
    sample = np.asarray(X[present[:: ceil_div(len(present), SCREENED_ROWS)]], np.float64)
    low, middle, high = np.quantile(sample, [0.1, 0.5, 0.9], axis=0)
    sound = ends.copy()
    # Only the few columns that may hold one are read whole.
    reach = np.abs(ends - middle).max(axis=0)
    for column in np.flatnonzero((reach / 2 > high - low) & (high > low)):
        values = np.asarray(X[present, column], np.float64)
        usual = values[~are_gross(values)]
        sound[:, column] = usual.min(), usual.max()

    rounding = ROUNDING_STEPS * float(np.finfo(np.float32).eps) * np.abs(ends).max(axis=0)
    for column in np.flatnonzero(ends[1] - ends[0] <= rounding):
        levels = np.unique(sample[:, column])
        # Times and counts can be as close together, but they are whole, or take many values.
        if len(levels) <= 2 * ROUNDING_STEPS + 1 and (levels % 1).any():
            sound[:, column] = ends[0, column]
    return sound


def carried(old: Scaling, new: Scaling, known: np.ndarray) -> Scaling:
    """`new`, but with the numbers of `old` for each column that has its place in `known`."""
    steps: list[Step] = [step for step in new.steps[:1] if isinstance(step, Clip)]
    for before, now in zip(old.unclipped().steps, new.unclipped().steps, strict=False):
        pairs = zip(vars(before).values(), vars(now).values(), strict=True)
        steps.append(type(now)(*(np.where(known >= 0, a[known], b) for a, b in pairs)))
    return Scaling(steps)


def with_bounds(scaling: Scaling, X: np.ndarray, w: np.ndarray, sample: Data) -> Scaling:
    """Hold each column near its training range, unless it has a trend that is worth following.

    A wide kernel acts as a polynomial, so one far-out cell in a minor column would give a wild
    prediction. No training row is changed.
    """
    low, high = scaling(column_ends(X, w))
    columns, targets = (
        _standardised(np.asarray(each), np.asarray(sample.w)) for each in (sample.X, sample.Y)
    )
    explained = ((targets.T * sample.w @ columns / sample.w.sum()) ** 2).max(axis=0)
    odds = explained / np.maximum(1 - explained, 1e-12)
    reach = (high - low) * (LEAST_REACH + REACH_PER_ODDS * odds)
    return Scaling([*scaling.steps, Clip(low - reach, high + reach)])


def _standardised(X: np.ndarray, w: np.ndarray) -> np.ndarray:
    return _standardise(X, w, _min_max(X, w))(X)


def _blocks(X: RowSource, w: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    size = max(1, BLOCK_VALUES // X.shape[1])
    for start in range(0, len(X), size):
        weights = w[start : start + size]
        yield np.asarray(X[start : start + size], np.float64)[weights > 0], weights[weights > 0]


def column_ends(X: np.ndarray, w: np.ndarray) -> np.ndarray:
    ends = np.array([(b.min(axis=0), b.max(axis=0)) for b, _ in _blocks(X, w) if len(b)])
    return np.array([ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)])


def _min_max(X: np.ndarray, w: np.ndarray) -> Affine:
    return _onto_unit(*column_ends(X, w))


def _onto_unit(low: np.ndarray, high: np.ndarray) -> Affine:
    varies = high - low > 4 * np.spacing(np.maximum(np.abs(low), np.abs(high)))
    return Affine(low, np.where(varies, high - low, np.inf))


def _standardise(X: RowSource, w: np.ndarray, unit: Affine) -> Affine:
    """Moments are taken on [0, 1], where no units can overflow a square."""
    mean = sum(v @ unit(block) for block, v in _blocks(X, w)) / w.sum()
    variance = sum(v @ (unit(block) - mean) ** 2 for block, v in _blocks(X, w)) / w.sum()
    width = np.where(variance > 0, unit.width, 0)
    return Affine(unit.centre + mean * width, np.where(variance > 0, width * variance**0.5, np.inf))


def _log_steps(X: np.ndarray, w: np.ndarray) -> list[Step]:
    def quantiles(X: np.ndarray, *shares: float) -> np.ndarray:
        # Both ways round, so that a column and its mirror image are treated alike.
        up, down = (
            np.quantile(sign * X, at, axis=0, weights=w, method="inverted_cdf")
            for sign, at in ((1, np.array(shares)), (-1, 1 - np.array(shares)))
        )
        return (up - down) / 2

    low, median, high = quantiles(X, 0.05, 0.5, 0.95)
    short, long = np.sort([median - low, high - median], axis=0)
    inverse_short, inverse_long = 1 / np.where(short > 0, [short, long], np.inf)
    bend = np.minimum(inverse_short - inverse_long, 0.9 * inverse_short) + 1e-9
    unskew = Unskew(median, np.where(high - median >= median - low, 1.0, -1.0), bend, short)

    X = unskew(X)
    low, median, high = quantiles(X, 0.1, 0.5, 0.9)
    tails = SoftTails(median, TAIL_START * np.where(high > low, (high - low) / 2.56, 1))

    X = tails(X)
    unit = _min_max(X, w)
    final = _standardise(X, w, unit)
    # Standardising would let a rare category's 0/1 column outweigh all the others.
    two_valued = np.isin(unit(X), (0, 1)).all(axis=0)
    return [unskew, tails, Affine(final.centre, np.where(two_valued, unit.width / 2, final.width))]
