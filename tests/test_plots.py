import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from jaxwolf import Result, WolfRegressor, plots

TRUE, PREDICTED = np.array([1.0, 2, 4]), np.array([1.5, 2, 3])
NOT_A_FORMULA = r"$\nonsense_$"


@pytest.fixture
def ax():
    """Axes that must also survive being drawn."""
    figure = Figure()
    yield figure.subplots()
    figure.savefig(io.BytesIO(), format="png", dpi=30)


def test_the_hunt_and_its_landscape(ax):
    X = np.random.default_rng(0).uniform(-2, 2, (80, 3))
    y = np.sin(2 * X[:, 0]) + X[:, 1] / 2 + np.random.default_rng(1).normal(0, 0.2, 80)
    model = WolfRegressor(kernel="rbf", bandwidth="shared").fit(X, y)
    plots.pack_path(model, X, y, ax, n=12)
    leader = ax.lines[0].get_xydata()[-1]
    np.testing.assert_allclose(leader, model.hunt_.x)
    log_c, log_sigma, errors = model.landscape(X, y, n=12)
    row, column = np.unravel_index(errors.argmin(), errors.shape)
    darkest_band = ax.collections[0].get_paths()[0]
    assert darkest_band.get_extents().padded(1e-9).contains(log_c[row], log_sigma[column])
    history = plots.convergence(model, ax.figure.add_subplot()).lines[0].get_ydata()
    np.testing.assert_array_equal(history, model.history_)


def test_convergence_of_several_runs(ax):
    result = Result(None, None, np.array([[9, 1, 1e-6], [8, 2, 1e-3]]), None, None)
    plots.convergence(result, ax)
    assert (len(ax.lines), ax.get_yscale()) == (2, "log")


def test_predicted_against_true(ax):
    plots.predicted_vs_true(TRUE, PREDICTED, ax, name=NOT_A_FORMULA)
    assert ax.lines[0].get_xydata().tolist() == [[1, 1.5], [2, 2], [4, 3]]
    assert ax.get_xlabel() == f"true {NOT_A_FORMULA}"


def test_residuals_of_a_column_vector(ax):
    assert plots.residuals(TRUE[:, None], PREDICTED, ax).lines[0].get_ydata().tolist() == [
        -0.5,
        0,
        1,
    ]
    with pytest.raises(ValueError, match="one target each"):
        plots.residuals(np.ones((3, 2)), np.ones((3, 2)), ax)


def test_row_order_with_intervals(ax):
    plots.row_order(TRUE, PREDICTED, np.column_stack([PREDICTED - 1, PREDICTED + 2]), ax)
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == (0.5, 5)


def test_importances_of_one_column_add_up(ax):
    model = SimpleNamespace(feature_importances_=np.array([0.25, 0.375, 0.25, 0.125]))
    plots.importance(model, ["city", NOT_A_FORMULA, "city", "z"], ax, most=2)
    assert [label.get_text() for label in ax.get_yticklabels()] == [NOT_A_FORMULA, "city"]
    assert [bar.get_width() for bar in ax.patches] == [0.375, 0.5]


def test_confusion(ax):
    plots.confusion(["a", "a", NOT_A_FORMULA], ["a", NOT_A_FORMULA, NOT_A_FORMULA], ax)
    assert ax.images[0].get_array().tolist() == [[1, 0], [1, 1]]


def test_roc_passes_over_a_class_without_rows(ax):
    chances = [[0.8, 0.1, 0.1], [0.3, 0.6, 0.1]]
    plots.roc([NOT_A_FORMULA, "b"], chances, [NOT_A_FORMULA, "b", "c"], ax)
    legend = [text.get_text() for text in ax.get_legend().texts]
    assert legend == [f"{NOT_A_FORMULA} (AUC 1.000)", "b (AUC 1.000)"]


def test_a_forecast_follows_its_history(ax):
    plots.forecast(np.arange(100.0), [100, 101], ax=ax)
    assert ax.lines[0].get_xdata()[-1] == 99
    assert list(ax.lines[1].get_xdata()) == [100, 101]


def test_a_dated_forecast(ax):
    series = pd.Series(np.arange(50.0), pd.date_range("2024-01-01", periods=50), name="load")
    plots.forecast(series[:45], series[45:], np.ones((5, 2)), ax)
    assert ax.lines[1].get_xdata()[0] == series.index[45]
    assert ax.get_ylabel() == "load"
