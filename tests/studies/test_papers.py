"""What a paper needs: constraints, plain Python objectives, rival models and the wide tables."""

import math

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.stats import loguniform
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from jaxwolf import LSSVR, Optimizer, WolfRegressor, WolfSearchCV, study
from jaxwolf.optimize import Choice
from jaxwolf.optimize.suites import design
from jaxwolf.search import WolfSelector
from jaxwolf.studies import Function, Tuning

BOX = [(-5, 5)] * 2


@pytest.fixture(scope="module")
def springs():
    optimizers = ["l-shade", "gwo", "random"]
    return study("spring", optimizers, n_seeds=8, max_evals=6000, n_wolves={"random": 50})


def test_runs_hold_feasible_best_points_and_their_errors(springs):
    spring = design("spring")
    for run in springs.runs.itertuples():
        x = np.array(run.x)
        assert spring(x) == pytest.approx(run.score)
        assert run.error == pytest.approx(run.score - spring.f_best, abs=1e-9)
        assert spring.constraints(x).max() < 1e-6
    assert springs.summary()["feasible"].tolist() == [1, 1, 1]
    assert springs.curves.groupby("optimizer", sort=False)["n_evals"].min().tolist() == [54, 30, 50]


def test_the_overview_counts_wins_ties_and_losses(springs):
    table = springs.overview(baseline="gwo").set_index("problem")
    errors = springs.runs.query("optimizer == 'random'")["error"]
    assert table.at["spring", "random"] == f"{errors.mean():.5f} ± {errors.std():.5f} -"
    assert table.at["wins / ties / losses", "random"] == "0 / 0 / 1"
    assert r"$\pm$" in springs.table("overview", "latex")


def test_plots_of_targets_diversity_and_ranks(springs):
    ends = [line.get_ydata()[-1] for line in springs.plot_targets(ax=Figure().subplots()).lines]
    errors = springs.runs.query("optimizer == 'random'")["error"].to_numpy()
    assert ends[2] == pytest.approx(np.mean(errors[:, None] <= np.logspace(2, -8, 51)))
    _, wolves, random = springs.plot_diversity(ax=Figure().subplots()).lines
    assert random.get_ydata().mean() == pytest.approx(12**-0.5, rel=0.05)
    assert wolves.get_ydata()[-1] < 0.02
    labels = [text.get_text() for text in springs.plot_ranks(ax=Figure().subplots()).texts]
    assert any(label.endswith("random") and "3" in label for label in labels)


@pytest.mark.parametrize("jit", [True, False])
def test_an_infeasible_run_has_no_score_and_ranks_last(jit):
    problem = Function(
        lambda x: x[0], BOX, constraints=lambda x: x @ x - 0.3, jit=jit, maximize=True
    )
    with pytest.warns(RuntimeWarning, match="no feasible point"):
        found = study(problem, ["gwo", "random"], n_seeds=10, n_wolves=5, n_iter=8)
    runs = found.runs
    assert runs["score"].isna().tolist() == (runs["violation"] > 0).tolist()
    assert runs["score"].max() <= 0.3**0.5
    assert 0 < found.summary()["feasible"][1] < 1
    assert found.ranks()["optimizer"][0] == "gwo"


@pytest.mark.slow
def test_a_plain_objective_is_counted_truly_and_runs_as_a_compiled_one_does():
    calls = []

    def simulate(x):
        value = math.fsum(x**2)
        calls.append(value)
        return value

    options = {"n_seeds": 2, "max_evals": 500}
    plain = study((simulate, BOX), "l-shade", **options)
    assert len(calls) == plain.runs["n_evals"].sum() <= 1000
    compiled = study((lambda x: x @ x, BOX), "l-shade", **options)
    np.testing.assert_allclose(plain.runs["score"], compiled.runs["score"], 1e-6)
    parallel = study((simulate, BOX), "l-shade", n_jobs=2, **options)
    pd.testing.assert_frame_equal(parallel.curves, plain.curves)


def test_noise_that_python_draws_is_not_frozen():
    noise = np.random.default_rng(0)
    found = study((lambda x: 0 * x[0] + noise.normal(), BOX), "random", n_seeds=3, n_iter=3)
    assert found.runs["score"].is_unique and found.runs["score"].max() < -1


def test_a_plain_objective_takes_names_and_choices():
    space = {"mode": Choice(["slow", "fast"]), "rate": (0, 1)}
    found = study((lambda x: x["rate"] + (x["mode"] != "fast"), space), "gwo", n_seeds=1, n_iter=9)
    assert found.runs["x"][0] == {"mode": "fast", "rate": 0}


def test_models_are_compared_on_the_same_splits():
    X, y = make_friedman1(80, 5, random_state=0)
    forest = make_pipeline(RandomForestRegressor(10))
    found = study(
        (X, y), {"tuned": WolfRegressor(), "untuned": LSSVR(), "forest": forest}, n_seeds=2
    )
    train, test = Tuning(LSSVR(), X, y).split(1)
    runs = found.runs.query("seed == 1").set_index("optimizer")
    plain = {
        "tuned": WolfRegressor(random_state=1),
        "forest": RandomForestRegressor(10, random_state=1),
    }
    for name, model in plain.items():
        errors = model.fit(X[train], y[train]).predict(X[test]) - y[test]
        assert runs.at[name, "test_mape"] == pytest.approx(
            np.abs(errors / y[test]).mean(), rel=1e-3
        )
    assert [*found.metrics()] == ["problem", "model", "rmse", "mae", "mape", "r2", "seconds"]
    numbers = found.metrics(as_text=False).set_index("model")
    assert numbers.at["forest", "mae_std"] == found.summary("test_mae")["std"][2]
    with pytest.raises(ValueError, match="Classifiers and regressors"):
        study((X, y), [LSSVR(), LogisticRegression()])


@pytest.mark.slow
@pytest.mark.parametrize("has_classes", [False, True])
def test_the_selector_finds_features_that_matter_only_together(has_classes):
    X = np.random.default_rng(0).normal(size=(160, 12))
    y = X[:, 2] * X[:, 7] + X[:, 9] + np.random.default_rng(1).normal(0, 0.2, 160)
    selector = WolfSelector().fit(X * np.logspace(-3, 3, 12), y > 0 if has_classes else y)
    assert selector.get_support(indices=True).tolist() == [2, 7, 9]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 2, 7])
def test_the_selector_keeps_no_feature_just_to_widen_the_kernel(seed):
    X = np.random.default_rng(seed).normal(size=(80, 6))
    selector = WolfSelector().fit(X, X[:, 1] * X[:, 4])
    assert selector.get_support(indices=True).tolist() == [1, 4]


def test_an_optimiser_that_proposes_nan_is_named():
    def ask(key, state, arena, generation):
        return jnp.where(generation == 0, jnp.ones(arena.shape), jnp.nan), state

    broken = Optimizer(lambda key, arena: 0, ask, lambda state, points, scores: state)
    with pytest.warns(RuntimeWarning, match="80% of the evaluations of 'broken'"):
        found = study((lambda x: x @ x, BOX), {"broken": broken}, n_seeds=2, n_iter=5)
    assert found.runs["n_failed"].tolist() == [120, 120]


def test_mistakes_in_comparing_models_are_named():
    X = pd.DataFrame({"size": np.arange(20.0), "kind": ["a", "b"] * 10})
    with pytest.raises(ValueError, match=r"(?s)fitting 'Ridge' on 'table'.*needs a pipeline"):
        study((X, X["size"]), Ridge(), n_seeds=1)
    with pytest.raises(ValueError, match="n_wolves is for optimisers"):
        study((X, X["size"]), LSSVR(), n_wolves=4)


def test_a_search_over_distributions_resumes(tmp_path):
    def run(highest):
        search = WolfSearchCV(Ridge(), {"alpha": loguniform(0.1, highest)}, n_wolves=3, n_iter=2)
        problem = search, *make_friedman1(30, 5, random_state=0)
        np.random.random()  # moves the global generator
        return study(problem, "gwo", n_seeds=1, checkpoint=tmp_path / "runs").runs

    assert run(10).equals(run(10))
    with pytest.raises(ValueError, match="has changed"):
        run(20)
