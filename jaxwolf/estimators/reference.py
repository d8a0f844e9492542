"""The parameters and attributes that the four estimators share, described once."""

import inspect
import textwrap
from collections.abc import Callable

# numpydoc entries. Where fixed and tuned models differ, the class's own docstring has the entry.
PARAMETERS = """
kernel : str or callable
    "rbf", "matern52", "matern32", "laplace", "manhattan", "linear", "poly" or "sigmoid". A
    function is a JAX function of two rows, which come divided by sigma. A tuned model also takes
    "auto", which compares the first five.
kernel_params : dict or None
    Fixed values of the kernel's own parameters, such as "degree" and "coef0".
C : float
    The weight of the squared errors. Larger values fit more closely.
sigma : float, array of shape (features,), dict or None
    The kernel's width in scaled units: RBF is exp(-|x - z|² / (2 sigma²)). None takes the rows'
    root mean squared distance from their mean, or 1 for "linear" and "poly". A dict gives widths
    by the names in `encoded_names_`.
metric : array of shape (features, features) or None
    A linear map of the scaled features, such as a tuned model's `metric_`.
bandwidth : {"auto", "shared", "per_feature", "full"}
    One width for all features, one for each, or a learned linear map. "auto" takes the richer
    ones only if they gain more than noise would. It tries the map only with `kernel="auto"`.
scale : {"auto", "standard", "bounded", "minmax", "log"} or None
    "bounded" standardises, and holds gross cells and new rows near the training range. "log"
    evens out skewed columns. "auto" is "bounded", or with `kernel="auto"` the better of those two.
    For "linear", "poly" and "sigmoid" it is "standard", unless a column has gross cells.
robust : bool
    Whether rows whose target is an outlier count less, in the fit and in any tuning.
class_weight : "balanced", dict or None
    Factors on the rows' weights, as in scikit-learn. They count in any tuning too.
cv : int, "loo", scikit-learn splitter, or list of (train, test) indices
    The splits for tuning, intervals and probabilities. A number means shuffled folds.
optimizer : str or Optimizer
    The optimiser that searches C and sigma.
n_wolves : int
    The size of the pack.
n_iter : int
    The most generations.
max_evals : int or None
    A budget for all stages together, in place of `n_iter`. A quarter is kept for the polish.
patience : int or None
    The pack stops after this many generations without a gain. None turns that off.
tol : float
    The least gain that counts, as a share of the error of predicting the mean.
time_limit : float or None
    Seconds of tuning, compilation included. The final solve still runs after it.
bounds : dict or None
    (low, high) for "C", "sigma" or a parameter of the kernel, not as logarithms. They are never
    widened, and an optimum on their edge gives a warning.
widen : bool
    Whether the default bounds widen when the best point lies on their edge.
polish : bool, "lbfgs" or "nelder-mead"
    The local search after the pack's. Without it, "auto" means an RBF with one width.
tune_size : "auto", int, float or None
    The rows to tune on: a number, a share, or None for all.
random_state : int, RandomState or None
    Decides the folds, any subsample and the pack's moves.
solver : {"auto", "exact", "local", "nystrom"}
    "auto" is exact up to 10,000 rows on a CPU, and local beyond.
n_centers : int or None
    Use Nyström's approximation with this many centres, alone or as the trend of "local".
device : None, "cpu", "gpu", "gpu:1", "all", or JAX devices
    None is JAX's default device.
dtype : {"float64", "float32"}
    "float32" is for cards with slow float64.
memory : float, str or None
    A budget in bytes, or a size such as "2GB". None is 70% of what is free.
verbose : bool or None
    Progress bars. None shows them on a terminal after two seconds.
"""
FITTED = """
C_ : float
sigma_ : float or ndarray of shape (features,)
    In scaled units.
kernel_, kernel_params_, scale_, params_
    The other choices, and C, sigma and the kernel's parameters in one dict.
metric_ : ndarray of shape (features, features) or None
    The linear map, which is the last step of `scaling_`.
scaling_ : callable
    From rows of features to the kernel's space.
encoded_names_ : list of str
    The features that the columns became.
feature_importances_ : ndarray of shape (columns,)
    Each column's share of the variation in the fitted function. They sum to 1.
solver_ : {"exact", "local", "nystrom"}
support_vectors_ : ndarray of shape (support, features)
dual_coef_ : ndarray of shape (support,) or (support, outputs)
intercept_ : float or ndarray of shape (outputs,)
    f(x) = k(scaling_(x), support_vectors_) @ dual_coef_ + intercept_
trend_, cells_
    What a local model has in place of those three.
"""
TUNED = """
cv_error_ : float
    The chosen model's score under `cv`, on the tuning rows. It is not an estimate of test error.
history_ : ndarray of shape (generations,)
    The best error after each generation.
hunt_ : Result
    The pack's whole search, in log10 coordinates.
n_evals_, n_failed_ : int
    The evaluations of all stages, and those that were too close to singular.
bounds_, on_edge_ : dict
    The final box, and the sides that the best point touches.
"""


def documented[Class: type](*attributes: str) -> Callable[[Class], Class]:
    """Completes the Parameters and Attributes sections of an estimator's docstring."""

    def complete(cls: Class) -> Class:
        if not cls.__doc__:  # under python -OO
            return cls
        names = inspect.signature(cls).parameters
        entries = PARAMETERS.replace("\n    ", "\0").split("\n")
        chosen = [
            entry.replace("\0", "\n    ") for entry in entries if entry.split(" ")[0] in names
        ]
        text = inspect.cleandoc(cls.__doc__)
        text = _extended(text, "Parameters", "\n".join(chosen))
        text = _extended(text, "Attributes", "\n".join(part.strip() for part in attributes))
        cls.__doc__ = textwrap.indent(text, "    ").lstrip()
        return cls

    return complete


def _extended(text: str, section: str, entries: str) -> str:
    heading = f"{section}\n{'-' * len(section)}\n"
    return text.replace(heading, f"{heading}{entries}\n")
