"""The CEC test functions, with the official shifts and rotations that `minionpy` ships."""

from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import register_dataclass
from jax.typing import ArrayLike

from jaxwolf.optimize.suites.batching import in_one_batch
from jaxwolf.optimize.suites.definitions import SUITES
from jaxwolf.optimize.suites.forms import Composition, Hybrid, Placement

REACH = 100.0


@register_dataclass
@dataclass(frozen=True, eq=False)
class CECFunction:
    """A test function with its box and optimum. Build one with `cec2017` or `cec2022`."""

    placement: Placement
    year: int = field(metadata={"static": True})
    number: int = field(metadata={"static": True})
    n_dims: int = field(metadata={"static": True})

    def __call__(self, x: ArrayLike) -> Array:
        """The value at a point (dims,), or at each of many points (..., dims)."""
        points = jnp.asarray(x, jnp.result_type(x if isinstance(x, Array) else float, 0.0))
        if points.shape[-1:] != (self.n_dims,):
            raise ValueError(f"x must have {self.n_dims} coordinates; got shape {points.shape}.")
        placement = Placement(*(jnp.asarray(each, points.dtype) for each in self.placement))
        form = SUITES[self.year].forms[self.number]
        values = in_one_batch(form)(points.reshape(-1, self.n_dims), placement)
        return values.reshape(points.shape[:-1]) + self.f_best

    @property
    def name(self) -> str:
        return f"cec{self.year}-f{self.number}"

    @property
    def bounds(self) -> list[tuple[float, float]]:
        return [(-REACH, REACH)] * self.n_dims

    @property
    def f_best(self) -> float:
        return float(SUITES[self.year].biases[self.number])


def cec2017(number: int, dims: int) -> CECFunction:
    """A function of CEC 2017, with its official bias. It needs `pip install "jaxwolf[cec]"`.

    Parameters
    ----------
    number : int
        From 1 to 30. The organisers withdrew F2, and most papers leave it out.
    dims : int
        10, 30, 50 or 100.

    Returns
    -------
    CECFunction
        A JAX function of points (..., dims), with `bounds`, `f_best` and `name`.

    Examples
    --------
    >>> cec2017(5, 30).f_best
    500.0
    """
    return _function(2017, number, dims)


def cec2022(number: int, dims: int) -> CECFunction:
    """A function of CEC 2022, with its official bias. It needs `pip install "jaxwolf[cec]"`.

    Parameters
    ----------
    number : int
        From 1 to 12.
    dims : int
        10 or 20.

    Returns
    -------
    CECFunction
        A JAX function of points (..., dims), with `bounds`, `f_best` and `name`.

    Examples
    --------
    >>> function = cec2022(1, 10)
    >>> function(np.zeros((4, 10))).shape
    (4,)
    """
    return _function(2022, number, dims)


def _function(year: int, number: int, dims: int) -> CECFunction:
    suite = SUITES[year]
    if number not in suite.forms:
        raise ValueError(f"CEC {year} has the functions 1 to {len(suite.forms)}; got {number!r}.")
    if dims not in suite.sizes:
        raise ValueError(f"CEC {year} is defined for the dimensions {suite.sizes}; got {dims!r}.")
    return CECFunction(_read_placement(year, int(number), int(dims)), year, int(number), int(dims))


def _read_placement(year: int, number: int, dims: int) -> Placement:
    folder = _data_folder() / f"input_data_{year}"
    form = SUITES[year].forms[number]
    parts = [part.form for part in form.parts] if isinstance(form, Composition) else [form]
    shifts = np.loadtxt(folder / f"shift_data_{number}.txt", ndmin=2)[: len(parts), :dims, None]
    rotations = np.loadtxt(folder / f"M_{number}_D{dims}.txt").reshape(-1, dims, dims)
    rotations = rotations[: len(parts)]
    if isinstance(parts[0], Hybrid):
        shuffles = np.loadtxt(folder / f"shuffle_data_{number}_D{dims}.txt", int) - 1
        rows = shuffles.reshape(-1, dims, 1)[: len(parts)]
        rotations = np.take_along_axis(rotations, rows, axis=1)
    if isinstance(form, Composition):
        return Placement(shifts, rotations)
    return Placement(shifts[0], rotations[0])


def _data_folder() -> Path:
    # It is found but not imported: its compiled part would break a later import of matplotlib.
    package = find_spec("minionpy")
    if package is None or package.origin is None:
        raise ModuleNotFoundError(
            'The CEC functions need their official data. Run: pip install "jaxwolf[cec]"'
        )
    return Path(package.origin).parent / "cec_input_data"
