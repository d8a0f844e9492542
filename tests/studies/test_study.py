"""Running a study: budgets, pairing, targets and resuming."""

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_friedman1
from sklearn.linear_model import Ridge

from jaxwolf import LSSVR, WolfClassifier, WolfRegressor, gwo, minimize, study
from jaxwolf.optimize.functions import landscape, sphere
from jaxwolf.optimize.wolf_parts import power
from jaxwolf.studies import Function, Tuning

BOX = [(-5, 5)] * 2
SMALL = {"n_seeds": 4, "n_wolves": 10, "n_iter": 12}
BOWL = {"bowl": Function(sphere, BOX, target=0.01)}


def test_each_run_is_what_minimize_gives_for_its_seed_at_an_equal_budget():
    found = study(BOWL, ["gwo", "igwo-dlh"], seed=5, **SMALL)
    assert found.runs["seed"].tolist() == [5, 6, 7, 8] * 2
    assert set(found.runs["n_evals"]) == {120} and (found.runs["seconds"] > 0).all()
    for run in found.runs[found.runs["optimizer"] == "gwo"].itertuples():
        alone = minimize(sphere, BOX, key=run.seed, optimizer="gwo", n_wolves=10, n_iter=12)
        assert run.score == pytest.approx(float(alone.fun), rel=1e-2)
        assert run.evals_to_target == 10 * (1 + np.argmax(alone.history <= 0.01))
    last = found.curves.groupby(["optimizer", "seed"]).last()
    assert (last["n_evals"] == 120).all() and last["best"].tolist() == found.runs["score"].tolist()

    by_iterations = study(BOWL, ["gwo", "igwo-dlh"], equal="iterations", **SMALL)
    assert by_iterations.summary()["n_evals"].tolist() == [120, 240]


def test_built_in_functions_run_in_float64_whatever_the_caller_uses():
    found = study(landscape("sphere", 1, shift=0.123), "pso", n_seeds=2)
    assert found.runs["score"].max() < 1e-20
    assert jnp.ones(1).dtype == np.float32 and found.summary()["solved"][0] == 1
    assert any(value != float(np.float32(value)) for value in found.curves["best"])


def test_maximising_and_early_stopping():
    hill = Function(lambda x: 3 - sphere(x), BOX, maximize=True, target=4)
    found = study(hill, "random", patience=2, **SMALL)
    summary = found.summary().iloc[0]
    assert summary["worst"] < summary["best"] == found.runs["score"].max() < 3
    assert summary["solved"] == 0 and found.runs["n_evals"].min() < 120
    assert found.curves.groupby("seed")["n_evals"].max().tolist() == found.runs["n_evals"].tolist()


def test_an_interrupted_study_resumes_without_repeating_runs(tmp_path):
    calls = []

    def interrupted_once(x):
        calls.append(x)
        if len(calls) == 6 * 120 + 1:
            raise KeyboardInterrupt
        return x @ x

    path = tmp_path / "runs.jsonl"
    problem = {"bowl": Function(interrupted_once, BOX, jit=False)}
    options = SMALL | {"checkpoint": path, "seeds_per_batch": 2}
    with pytest.raises(KeyboardInterrupt):
        study(problem, ["gwo", "random"], **options)
    with path.open("a") as file:
        file.write('\n{"cell": "cut sho')
    for _ in range(2):
        resumed = study(problem, ["gwo", "random"], **options)
    assert len(calls) == 8 * 120 + 1
    pd.testing.assert_frame_equal(resumed.curves, study(BOWL, ["gwo", "random"], **SMALL).curves)


def test_a_checkpoint_is_not_used_for_other_data_or_settings(tmp_path):
    def scores(centre=0.0, p=1.0, **options):
        problem = (lambda x: jnp.sum((x - centre) ** 2), BOX) if centre else BOWL
        options = SMALL | options | {"checkpoint": tmp_path / "runs"}
        return tuple(study(problem, gwo(schedule=power(p)), **options).runs["score"])

    assert scores(centre=1.0) == scores(centre=1.0) != scores(centre=1.0, n_iter=5)
    for change in {"centre": 2.0}, {"centre": 1.0, "p": 0.5}:
        with pytest.raises(ValueError, match="has changed"):
            scores(**change)


def test_another_file_is_never_taken_for_a_checkpoint(tmp_path):
    (tmp_path / "data.csv").write_text("a,b\n")
    with pytest.raises(ValueError, match="not a study's checkpoint"):
        study(BOWL, "gwo", checkpoint=tmp_path / "data.csv")
    assert (tmp_path / "data.csv").read_text() == "a,b\n"


def test_tuning_runs_equal_plain_fits_on_shared_splits(tmp_path):
    X, y = make_friedman1(60, 5, random_state=0)
    problem = Tuning(WolfRegressor(n_wolves=4, n_iter=3), pd.DataFrame(X, columns=[*"abcde"]), y)
    found = study(problem, ["gwo", "random"], n_seeds=2, checkpoint=tmp_path / "runs")
    assert set(found.runs["n_evals"]) == {12}
    assert found.compare()["test"].tolist() == ["signed-rank"]

    run = found.runs.iloc[1]
    train, test = problem.split(1)
    plain = {"polish": False, "patience": None, "widen": False, "random_state": 1}
    model = WolfRegressor(optimizer="gwo", n_wolves=4, n_iter=3, **plain).fit(X[train], y[train])
    fixed = LSSVR(C=model.C_, sigma=model.sigma_).fit(X[train], y[train])
    assert run["cv_error"] == pytest.approx(model.cv_error_)
    assert run["score"] == pytest.approx(np.mean((fixed.predict(X[test]) - y[test]) ** 2) ** 0.5)

    again = study(problem, ["gwo", "random"], n_seeds=2, checkpoint=tmp_path / "runs")
    pd.testing.assert_frame_equal(again.runs, found.runs, check_exact=True)


def test_splits_keep_classes_balanced_and_groups_whole():
    X, y = load_iris(return_X_y=True)
    problem = Tuning(WolfClassifier(), X, y)
    assert (problem.measure, problem.maximize) == ("test_accuracy", True)
    assert np.bincount(y[problem.split(0)[1]]).tolist() == [10, 10, 10]
    groups = np.arange(150) % 15
    train, test = Tuning(WolfClassifier(), X, y, groups=groups).split(0)
    assert not set(groups[train]) & set(groups[test])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"problems": []}, "problems is empty"),
        ({"problems": "spheer"}, "'sphere'"),
        ({"problems": [sphere]}, r"\(fun, bounds\)"),
        ({"problems": [landscape("sphere", 2), "sphere"]}, "different names"),
        ({"problems": (Ridge(), [[0]], [0])}, "estimator with an optimizer"),
        ({"problems": (sphere, [(1, 0)])}, "low <= high"),
        ({"optimizers": ["gwo", "wolf"]}, "got 'wolf'"),
        ({"optimizers": ["gwo", "igwo-dlh"], "max_evals": 40}, "one generation of 60"),
        ({"equal": "iterations", "max_evals": 40}, "not max_evals"),
        ({"n_seeds": 0}, "n_seeds"),
    ],
)
def test_mistakes_are_named_before_anything_runs(options, message, monkeypatch):
    monkeypatch.delattr(Function, "run")
    with pytest.raises(ValueError, match=message):
        study(**{"problems": BOWL, "optimizers": "gwo"} | options)


def test_a_polish_counts_towards_solving():
    found = study(landscape("sphere", 3, shift=0.2), "random", n_seeds=3, n_iter=3, polish=True)
    assert (found.runs["evals_to_target"] == found.runs["n_evals"]).all()
    assert found.curves.groupby("seed")["best"].last().tolist() == found.runs["score"].tolist()


def test_problems_that_agree_at_first_sight_keep_their_own_results(tmp_path):
    def penalised(weight):
        return lambda x: x.sum() + weight * jnp.maximum(1e-3 - x.sum(), 0), [(0, 1)] * 2

    options = {"n_seeds": 2, "n_iter": 60, "checkpoint": tmp_path / "runs.jsonl"}
    found = study({"weak": penalised(0.1), "strong": penalised(1000.0)}, "gwo", **options)
    assert found.summary()["best"].tolist() == pytest.approx([1e-4, 1e-3], rel=0.05)
    with pytest.raises(ValueError, match=r"'weak'.*has changed"):
        study({"weak": penalised(0.2)}, "gwo", **options)


def test_a_noisy_objective_resumes(tmp_path):
    noise = np.random.default_rng(0)
    problems = {"noisy": (lambda x: x.sum() + noise.normal(), [(0, 1)])}
    options = {"n_seeds": 2, "n_iter": 3, "checkpoint": tmp_path / "runs.jsonl"}
    first, second = (study(problems, "gwo", **options).runs for _ in range(2))
    assert first.equals(second)


def test_a_users_function_is_studied_and_shown_with_all_its_digits():
    with jax.enable_x64(False):
        found = study((lambda x: x.sum() + 6059.714335, [(0, 1)]), "gwo", n_seeds=2, n_iter=20)
    assert found.runs["score"].tolist() == [6059.714335] * 2
    assert "6059.7143" in found.table()


def test_differences_below_the_floor_are_ties():
    found = study(landscape("sphere", 2), ["gwo", "pso"], n_seeds=8, n_iter=200)
    assert found.runs.groupby("optimizer")["score"].max().is_unique
    assert found.compare()["outcome"].tolist() == ["no difference"]
    assert found.ranks()["mean_rank"].tolist() == [1.5, 1.5]


def test_particles_do_not_stick_to_the_walls():
    centre = np.random.default_rng(0).uniform(-80, 80, 30)
    shifted = (lambda x: ((x - centre) ** 2).sum(), [(-100, 100)] * 30)
    assert study(shifted, "pso", n_seeds=10).runs["score"].mean() < 1
