import numpy as np
import pytest
from oracle import wave
from sklearn.base import clone

from jaxwolf import WolfClassifier, WolfRegressor
from jaxwolf.estimators.repeated import fit_splits

X, y = wave(190)
TRAINS = [np.random.default_rng(seed).permutation(190)[:150] for seed in range(5)]
RBF = WolfRegressor(kernel="rbf", bandwidth="shared", cv=3)


@pytest.mark.parametrize(
    ("model", "y"), [(WolfRegressor(), y), (WolfClassifier(polish=False), y > 0)]
)
def test_batched_splits_equal_single_fits(model, y):
    for seed, batched in enumerate(fit_splits(model, X, y, TRAINS, range(5))):
        rows = TRAINS[seed]
        single = clone(model).set_params(random_state=seed).fit(X[rows], y[rows])
        assert batched.n_evals_ == single.n_evals_
        np.testing.assert_allclose(batched.history_, single.history_, rtol=1e-8)
        np.testing.assert_allclose(batched.dual_coef_, single.dual_coef_, rtol=1e-3, atol=1e-3)


@pytest.mark.slow
def test_the_hunt_and_the_polish_compile_once_for_all_splits(compilations):
    with compilations() as compiled:
        fit_splits(RBF, X, y, TRAINS, range(5))
    assert compiled.count("jit(_scan)") == compiled.count("jit(_evaluate)") == 1
    with compilations() as compiled:
        fit_splits(RBF, X, y**2, TRAINS[::-1], range(5, 10))
    assert not compiled
