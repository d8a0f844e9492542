"""What inputs that are known in advance do to a series: a regression on each step's own inputs.

The rest of the forecaster sees the series without these effects, and the effects of the steps
ahead are added back.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold

from jaxwolf.estimators.regressors import LSSVR, WolfRegressor
from jaxwolf.forecasting.cycles import calendar_columns
from jaxwolf.forecasting.history import History

N_BLOCKS = 5
BLOCK_MODEL_ROWS = 3000
KNOTS = (0.2, 0.4, 0.6, 0.8)  # quantiles, at which a rough effect may bend
MOST_LAGGED = 8  # inputs
LATELY = 3  # steps, the half-life of a recent mean: buildings store heat, for example
NO_LABEL = "(none)"


@dataclass(eq=False)
class Effects:
    regressor: LSSVR
    cycles: list[str]

    def of(self, history: History, n_steps: int) -> np.ndarray:
        return self.regressor.predict(_table(history, self.cycles, n_steps))


def fit_effects(
    histories: Sequence[History], cycles: list[str], level_steps: int, model: WolfRegressor | LSSVR
) -> tuple[Effects, list[np.ndarray]]:
    """Also each history's effects by models that had not seen that stretch of it."""
    tables = [_table(history, cycles, len(history)) for history in histories]
    pairs = zip(histories, tables, strict=True)
    y = np.concatenate([_without_level(each.y, table, level_steps) for each, table in pairs])
    table = pd.concat(tables, ignore_index=True)
    in_time = np.argsort(np.concatenate([history.times for history in histories]), kind="stable")
    rows = in_time[~np.isnan(y[in_time])]
    if isinstance(model, WolfRegressor):
        model = model.set_params(cv=KFold(N_BLOCKS)).fit(table.iloc[rows], y[rows]).freeze()

    held_out = np.empty(len(y))
    random = np.random.default_rng(0)
    for block in np.array_split(in_time, N_BLOCKS):
        others = random.permutation(np.setdiff1d(rows, block))[:BLOCK_MODEL_ROWS]
        trained = clone(model).fit(table.iloc[others], y[others])
        held_out[block] = trained.predict(table.iloc[block])
    ends = np.cumsum([len(history) for history in histories])
    effects = Effects(clone(model).fit(table.iloc[rows], y[rows]), cycles)
    return effects, np.split(held_out, ends[:-1])


def _table(history: History, cycles: list[str], n_steps: int) -> pd.DataFrame:
    """Each step's inputs, the numbers of the steps before, and the calendar."""
    assert history.known is not None
    known = history.known[:n_steps]
    columns = {}
    for number, (_, column) in enumerate(known.items()):
        if column.dtype.kind != "f":
            columns[f"input {number}"] = column.fillna(NO_LABEL).astype("category")
            continue
        columns[f"input {number}"] = values = column.ffill()
        if known.shape[1] <= MOST_LAGGED:
            columns[f"input {number} before"] = values.shift().fillna(values)
            columns[f"input {number} lately"] = values.ewm(halflife=LATELY).mean()
    index = history.index_with(max(0, n_steps - len(history)))[:n_steps]
    for number, wave in enumerate(calendar_columns(index, cycles).T):
        columns[f"calendar {number}"] = wave
    if "week" in cycles:  # a weekend begins too abruptly for waves
        columns["weekday"] = pd.Categorical(index.day_name())
    return pd.DataFrame(columns)


def _without_level(y: np.ndarray, table: pd.DataFrame, level_steps: int) -> np.ndarray:
    """Less the slow drift that the inputs do not explain, which a regression would take for noise.

    Rough effects are learned from the fast changes of both sides, as in Robinson (1988).
    """

    def slow(values: np.ndarray) -> np.ndarray:
        around = pd.DataFrame(values).rolling(level_steps, center=True, min_periods=1)
        return around.mean().to_numpy().reshape(values.shape)

    numbers = pd.get_dummies(table, dtype=float)
    columns = ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy()
    bends = [np.maximum(columns - knot, 0) for knot in np.quantile(columns, KNOTS, axis=0)]
    is_seen = ~np.isnan(y)
    if is_seen.sum() < N_BLOCKS:
        return np.full(len(y), np.nan)
    basis = np.where(is_seen[:, None], np.hstack([columns, *bends]), np.nan)
    ridge = RidgeCV(np.logspace(-1, 4, 11), fit_intercept=False)
    ridge.fit((basis - slow(basis))[is_seen], (y - slow(y))[is_seen])
    rough = basis @ ridge.coef_
    return y - slow(y - (rough - np.nanmean(rough)))
