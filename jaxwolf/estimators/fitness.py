"""The cross-validated error in public: as a JAX function of one point, and as a NumPy batch."""

import jax
import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from jaxwolf.fitting import checks
from jaxwolf.fitting.copies import find_copies
from jaxwolf.fitting.split import CVOption, make_splits
from jaxwolf.lssvm.centres import choose_centres
from jaxwolf.lssvm.data import Data
from jaxwolf.lssvm.design import Method
from jaxwolf.lssvm.kernels import KernelOption, find_kernel
from jaxwolf.lssvm.objective import CVObjective, build_objective
from jaxwolf.lssvm.pack import score_pack
from jaxwolf.lssvm.scores import CLASS_SCORES, REGRESSION_SCORES
from jaxwolf.options import check_count
from jaxwolf.runtime.devices import DeviceOption, computing, current_device, float_type
from jaxwolf.runtime.machine import find_machine
from jaxwolf.runtime.profile import profile_of


def cv_objective(
    X: ArrayLike,
    y: ArrayLike,
    *,
    kernel: KernelOption = "rbf",
    kernel_params: dict[str, float] | None = None,
    cv: CVOption = 5,
    scoring: checks.ScoringOption = "rmse",
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    random_state: checks.SeedOption = 0,
    n_centers: int | None = None,
    dtype: DTypeLike = "float64",
) -> CVObjective:
    """An LS-SVM's exact cross-validated error, for use inside your own `jit`, `vmap` and `grad`.

    Parameters
    ----------
    X : array of shape (rows, features)
        It is taken as given, with no scaling.
    y : array of shape (rows,) or (rows, targets)
        Labels, if `scoring` is a class score such as "accuracy".
    kernel, kernel_params, cv, scoring, random_state, dtype
        As for `WolfRegressor`, without "auto".
    groups, sample_weight : array of shape (rows,), optional
        As for `fit`.
    n_centers : int, optional
        Gives the error of Nyström's approximation.

    Returns
    -------
    callable
        A pytree, callable on (log10 C, log10 sigma) or with one log10 sigma per feature. It gives
        the mean of the folds' errors, or +inf for a candidate that cannot be solved accurately.
        Pass it to a jitted function as an argument, and other data of that shape compile nothing.

    Examples
    --------
    >>> X = np.linspace(0, 6, 40)[:, None]
    >>> with jax.enable_x64(True):
    ...     slopes = jax.jit(jax.grad(cv_objective(X, np.sin(X[:, 0]))))(np.zeros(2))
    ...     bool(slopes[0] < 0)  # without noise, a larger C helps
    True
    """
    dtype = float_type(dtype)
    if dtype == np.float64 and not jax.config.jax_enable_x64:
        raise ValueError(
            "cv_objective computes in float64, and JAX's 64-bit mode is off. Call "
            "jax.config.update('jax_enable_x64', True), or work inside "
            "`with jax.enable_x64(True):`, or pass dtype='float32'."
        )
    rows = check_array(X, dtype=np.float64, input_name="X")
    check_consistent_length(rows, y)
    labels = None
    if isinstance(scoring, str) and scoring in CLASS_SCORES:
        _, labels, Y = checks.encode_classes(column_or_1d(y))
    else:
        Y = checks.check_targets(y)
    data = Data(rows, Y, checks.check_weights(sample_weight, len(rows)))
    score = checks.find_score(scoring, REGRESSION_SCORES | CLASS_SCORES, Y)
    found = find_kernel(kernel, kernel_params, rows.shape[1])
    seed = checks.draw_seed(random_state)
    codes = checks.check_groups(groups, len(rows))
    copies = find_copies(rows, Y) if codes is None and np.isscalar(cv) else None
    splits = make_splits(cv, rows, labels, codes, seed, y, copies)
    centres = None
    if n_centers is not None:
        check_count("n_centers", n_centers)
        centres = choose_centres(data, n_centers, 1.0, seed)
    method = Method(profile_of(current_device().platform), dtype, centres)
    return build_objective(data, splits, found, score, method)


def cv_error(
    X: ArrayLike,
    y: ArrayLike,
    *,
    C: ArrayLike,
    sigma: ArrayLike,
    device: DeviceOption = None,
    memory: float | str | None = None,
    **options: object,
) -> np.ndarray:
    """The cross-validated error of a whole pack of candidates, in one batched pass.

    Parameters
    ----------
    X : array of shape (rows, features)
    y : array of shape (rows,) or (rows, targets)
    C : float or array of shape (candidates,)
    sigma : float, or array of shape (candidates,) or (candidates, features)
        Pairs up with `C` element by element.
    device, memory
        As for `WolfRegressor`. The pack is cut to fit the memory.
    **options
        Those of `cv_objective`.

    Returns
    -------
    ndarray of shape (candidates,)
        It is +inf for a candidate that cannot be solved accurately.

    Examples
    --------
    >>> X = np.linspace(0, 6, 40)[:, None]
    >>> int(cv_error(X, np.sin(X[:, 0]), C=[0.01, 100], sigma=1).argmin())
    1
    """
    with computing(device):
        machine = find_machine(device, memory)
        objective = cv_objective(X, y, **options)  # type: ignore[arg-type]
        return score_pack(objective, pack_points(objective, C, sigma), machine)


def pack_points(objective: CVObjective, C: ArrayLike, sigma: ArrayLike) -> np.ndarray:
    """Check candidates in natural units, and pair them up as the objective's points."""
    C = np.array(C, np.float64, ndmin=1)
    sigma = np.array(sigma, np.float64, ndmin=1)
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
