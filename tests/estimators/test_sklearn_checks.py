import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from jaxwolf import LSSVC, LSSVR, WolfClassifier, WolfRegressor


@pytest.mark.slow
@parametrize_with_checks([LSSVR(), LSSVC(), WolfRegressor(), WolfClassifier()])
def test_estimator_contract(estimator, check):
    check(estimator)
