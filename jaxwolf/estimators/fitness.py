"""The cross-validated error in public: as a JAX function of one point, and as a NumPy batch."""

from functools import partial
from typing import Any

import jax
import numpy as np
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from jaxwolf import devices
from jaxwolf.estimators import validation
from jaxwolf.estimators.splitting import make_splits
from jaxwolf.lssvm.kernels import find_kernel
from jaxwolf.lssvm.layout import Data
from jaxwolf.lssvm.low_rank import choose_centres
from jaxwolf.lssvm.objective import CVObjective, build_objective
from jaxwolf.lssvm.pack import score_pack
from jaxwolf.lssvm.scores import CLASS_SCORES, REGRESSION_SCORES
from jaxwolf.options import check_count
from jaxwolf.sharding import shared_budget


def cv_objective(
    X: Any,
    y: Any,
    *,
    kernel: Any = "rbf",
    kernel_params: dict[str, float] | None = None,
    cv: Any = 5,
    scoring: Any = "rmse",
    groups: Any = None,
    sample_weight: Any = None,
    random_state: Any = 0,
    n_centers: int | None = None,
    dtype: Any = "float64",
) -> CVObjective:
    """An LS-SVM's exact cross-validated error, for use inside your own `jit`, `vmap` and `grad`.

    The data are taken as given, with no scaling. The options are those of `WolfRegressor`. A class
    score such as "accuracy" makes `y` labels, and `n_centers` gives the Nyström form.

    Returns
    -------
    A pytree, callable on (log10 C, log10 sigma) or with one log10 sigma per feature. It gives the
    mean of the folds' errors, or +inf for a candidate that cannot be solved accurately. Pass it
    to a jitted function as an argument, and other data of the same shape compile nothing.
    """
    dtype = devices.float_type(dtype)
    if dtype == np.float64 and not jax.config.jax_enable_x64:
        raise ValueError(
            "cv_objective computes in float64, and JAX's 64-bit mode is off. Call "
            "jax.config.update('jax_enable_x64', True), or work inside "
            "`with jax.enable_x64(True):`, or pass dtype='float32'."
        )
    X, labels = check_array(X, dtype=np.float64, input_name="X"), None
    check_consistent_length(X, y)
    if isinstance(scoring, str) and scoring in CLASS_SCORES:
        _, labels, Y = validation.encode_classes(column_or_1d(y))
    else:
        Y = validation.check_targets(y)
    data = Data(X, Y, validation.check_weights(sample_weight, len(X)))
    score = validation.find_score(scoring, REGRESSION_SCORES | CLASS_SCORES, Y)
    found, seed = find_kernel(kernel, kernel_params, X.shape[1]), validation.draw_seed(random_state)
    splits = make_splits(cv, X, labels, validation.check_groups(groups, len(X)), seed, y)
    centres = None
    if n_centers is not None:
        check_count("n_centers", n_centers)
        centres = choose_centres(data, n_centers, 1.0, seed)
    return build_objective(data, splits, found, score, dtype=dtype, centres=centres)


def cv_error(
    X: Any, y: Any, *, C: Any, sigma: Any, device: Any = None, memory: Any = None, **options: Any
) -> np.ndarray:
    """The cross-validated error of a whole pack of candidates, in one batched pass.

    Parameters
    ----------
    C : float or array (candidates,)
    sigma : float, or array (candidates,) or (candidates, features)
        Pairs up with `C` element by element.
    device, memory
        As for `WolfRegressor`. The pack is cut to fit the memory.
    **options
        Those of `cv_objective`.

    Returns
    -------
    array (candidates,), with +inf for a candidate that cannot be solved accurately.
    """
    with devices.computing(device):
        budget, chosen = shared_budget(memory, device), devices.find_devices(device)
        objective = cv_objective(X, y, **options)
        return score_pack(objective, pack_points(objective, C, sigma), budget, chosen)


def pack_points(objective: CVObjective, C: Any, sigma: Any) -> np.ndarray:
    """Check candidates in natural units, and pair them up as the objective's points."""
    as_array = partial(np.array, dtype=np.float64, ndmin=1)
    C, sigma = as_array(C), as_array(sigma)
    for name, values in {"C": C, "sigma": sigma}.items():
        if not (values.size and np.isfinite(values).all() and values.min() > 0):
            raise ValueError(f"{name} must hold positive, finite numbers; got {values}.")
    widths = (1, objective.n_features)
    pairs_up = len(C) == len(sigma) or 1 in (len(C), len(sigma))
    if C.ndim > 1 or sigma.ndim > 2 or sigma[0].size not in widths or not pairs_up:
        raise ValueError(
            "C must have shape (candidates,), and sigma (candidates,) or "
            f"(candidates, {objective.n_features}); got {C.shape} and {sigma.shape}."
        )
    kernel = objective.kernel
    own = [np.asarray(kernel.settings[name], float) for name in kernel.tuned]
    columns = np.log10(C), *np.log10(sigma.reshape(len(sigma), -1).T), *own
    return np.column_stack(np.broadcast_arrays(*columns))
