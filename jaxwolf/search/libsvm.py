"""What a search knows about scikit-learn's LIBSVM estimators."""

from sklearn.base import BaseEstimator, clone
from sklearn.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

# scikit-learn sets no limit, and a polynomial kernel with a large gamma may never converge.
MAX_ITER = 3_000_017  # an odd number, so that its warning is not taken for that of a user's limit
STALLED = rf"Solver terminated early \(max_iter={MAX_ITER}\)"


def search_settings(estimator: BaseEstimator, candidate: dict[str, object]) -> dict[str, object]:
    """Settings that hold while a candidate is scored, and not for the final fit."""
    model = clone(estimator).set_params(**clone(candidate, safe=False))
    parts = {"": model} | {f"{name}__": part for name, part in model.get_params().items()}
    return {
        f"{prefix}max_iter": MAX_ITER
        for prefix, part in parts.items()
        if isinstance(part, SVC | SVR | NuSVC | NuSVR | OneClassSVM) and part.max_iter == -1
    }
