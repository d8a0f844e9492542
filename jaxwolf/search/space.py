"""`RandomizedSearchCV`'s distributions and lists, as a box that an optimiser can search."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats.distributions import rv_frozen

from jaxwolf.optimize.space import Choice, Integer, Log, Side

TAIL = 1e-3  # of a distribution without limits, which is left out on each side
N_DRAWS = 256  # stand for a distribution that can only be sampled
BRANCH = "which dict of the space"

type Given = rv_frozen | Sequence[object] | Log | Integer | Choice
type SpaceOption = Mapping[str, Given] | Sequence[Mapping[str, Given]]
type Candidate = dict[str, object]
type Key = tuple[float, ...]


class Dimension(NamedTuple):
    bounds: Side
    value: Callable[..., object] = lambda number: number


class SearchSpace:
    """A list of dicts gets one more dimension, which chooses the dict."""

    def __init__(self, space: SpaceOption, seed: int) -> None:
        branches = [space] if isinstance(space, Mapping) else space
        is_list = isinstance(branches, list | tuple) and any(branches)
        if not (is_list and all(isinstance(branch, Mapping) for branch in branches)):
            raise ValueError(f"space must be a dict of parameters, or a list of them; got {space}.")
        self.branches = [
            {name: _dimension(name, given, seed) for name, given in branch.items()}
            for branch in branches
        ]
        self.bounds = {
            self._label(number, name): dimension.bounds
            for number, branch in enumerate(self.branches)
            for name, dimension in branch.items()
        }
        if len(branches) > 1:
            self.bounds[BRANCH] = Integer(0, len(branches) - 1)

    def key(self, point: dict[str, float]) -> Key:
        """Numbers that are equal for points which mean the same candidate."""
        number = int(point.get(BRANCH, 0))
        return number, *(point[self._label(number, name)] for name in self.branches[number])

    def params(self, key: Key) -> Candidate:
        pairs = zip(self.branches[int(key[0])].items(), key[1:], strict=True)
        return {name: dimension.value(number) for (name, dimension), number in pairs}

    def _label(self, number: int, name: str) -> str:
        return name if len(self.branches) == 1 else f"{name} in dict {number}"


def _dimension(name: str, given: Given, seed: int) -> Dimension:
    if isinstance(given, Log | Integer):
        return Dimension(given)
    if hasattr(given, "ppf"):
        return _from_distribution(given)
    if hasattr(given, "rvs"):
        random = np.random.RandomState(seed)
        given = sorted({given.rvs(random_state=random) for _ in range(N_DRAWS)})
    given = given.values if isinstance(given, Choice) else given
    if isinstance(given, str) or not np.iterable(given) or not (values := list(given)):
        raise ValueError(
            f"space[{name!r}] must be a SciPy distribution or a list of values; got {given!r}."
        )
    return Dimension(Integer(0, len(values) - 1), values.__getitem__)


def _from_distribution(given: rv_frozen) -> Dimension:
    """Uniform ones are searched in their own units, and any other by its quantiles."""
    family, (low, high) = getattr(given, "dist", given), given.support()
    if family.name in ("loguniform", "reciprocal") and low > 0:
        return Dimension(Log(low, high))
    if family.name == "uniform":
        return Dimension((low, high))
    if hasattr(family, "pmf"):
        if family.name == "randint":
            return Dimension(Integer(low, high))
        values = np.unique(given.ppf(np.linspace(TAIL, 1 - TAIL, N_DRAWS)))
        values = values if (values % 1).any() else values.astype(int)
        return Dimension(Integer(0, len(values) - 1), values.tolist().__getitem__)
    return Dimension((TAIL, 1 - TAIL), lambda share: float(given.ppf(share)))
