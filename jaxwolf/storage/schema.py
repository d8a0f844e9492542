"""Format 3 of the model file. These records are the format: docs/model-format.md describes them.

They name nothing inside jaxwolf, so the code may change freely around them. A new field needs a
default. Any other change needs a new version, and a migration.
"""

from typing import Literal

import msgspec
import numpy as np

from jaxwolf.storage.values import Value

VERSION = 3


class Record(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, tag_field="type"):
    """In JSON, an array is the number of a member of the archive."""


class Affine(Record, tag="affine"):
    centre: np.ndarray
    width: np.ndarray


class SoftTails(Record, tag="soft_tails"):
    centre: np.ndarray
    width: np.ndarray


class Unskew(Record, tag="unskew"):
    median: np.ndarray
    direction: np.ndarray
    bend: np.ndarray
    short_side: np.ndarray


class Clip(Record, tag="clip"):
    low: np.ndarray
    high: np.ndarray


class Mix(Record, tag="mix"):
    matrix: np.ndarray


ScalingStep = Affine | SoftTails | Unskew | Clip | Mix


class Cells(Record, tag="cells"):
    """The part of a local model that is added to its trend."""

    chart: np.ndarray
    centres: np.ndarray
    rows: np.ndarray
    members: np.ndarray
    coef: np.ndarray
    bias: np.ndarray

    def __post_init__(self) -> None:
        n_features, n_directions = self.chart.shape
        n_cells, size = self.members.shape
        _require(self.centres, (n_cells, n_directions))
        _require(self.rows, (len(self.rows), n_features))
        _require(self.coef, (n_cells, size, self.bias.shape[1]))
        _require(self.bias, (n_cells, self.bias.shape[1]))
        if (
            self.members.dtype.kind != "i"
            or not 0 <= self.members.min() <= self.members.max() < len(self.rows)
        ):
            raise ValueError("A cell has a member that is not a row.")


class Function(Record, tag="function"):
    """f(x) = k(scaling(x), support) coef + bias"""

    kernel: Value
    kernel_params: dict[str, float]
    C: float
    sigma: np.ndarray  # one number, or one for each feature
    scale: str | None
    scaling: list[ScalingStep]
    solver: str
    support: np.ndarray
    coef: np.ndarray
    bias: np.ndarray
    cells: Cells | None = None
    feature_range: np.ndarray | None = None
    medians: np.ndarray | None = None
    target_limits: np.ndarray | None = None

    def __post_init__(self) -> None:
        n_support, n_features = self.support.shape
        _require(self.coef, (n_support, len(self.bias)))
        _require(self.bias, (self.coef.shape[1],))
        _require(self.sigma, (), (n_features,))
        if self.feature_range is not None:
            _require(self.feature_range, (2, n_features))
        if self.medians is not None:
            _require(self.medians, (n_features,))
        if self.target_limits is not None:
            _require(self.target_limits, (2, len(self.bias)))
        if self.cells:
            _require(self.cells.chart, (n_features, self.cells.centres.shape[1]))
            _require(self.cells.bias, (len(self.cells.bias), len(self.bias)))
        for step in self.scaling:
            for array in msgspec.structs.astuple(step):
                _require(array, (n_features,) * (2 if isinstance(step, Mix) else 1))


class Noise(Record, tag="noise"):
    features: list[int]
    knots: np.ndarray
    coef: np.ndarray


class Spread(Record, tag="spread"):
    reference_rows: np.ndarray
    reference_weights: np.ndarray
    noises: list[Noise]
    scales: np.ndarray

    def __post_init__(self) -> None:
        n_rows, n_features = self.reference_rows.shape
        _require(self.reference_weights, (n_rows,))
        _require(self.scales, (len(self.scales), len(self.noises)))
        for noise in self.noises:
            _require(noise.knots, (1 + len(noise.features), noise.knots.shape[1]))
            if not all(0 <= feature < n_features for feature in noise.features):
                raise ValueError("The noise depends on a feature that there is not.")


class HeldOut(Record, tag="held_out"):
    truth: np.ndarray
    predicted: np.ndarray
    weights: np.ndarray
    spread: Spread | None = None  # without it, intervals have one width
    slopes: np.ndarray | None = None  # without them, all classes have one

    def __post_init__(self) -> None:
        n_rows, n_targets = self.truth.shape
        _require(self.truth, (n_rows, n_targets))
        _require(self.predicted, (n_rows, n_targets))
        _require(self.weights, (n_rows,))
        if self.spread:
            _require(self.spread.scales, (n_rows, n_targets))


class NoHeldOut(Record, tag="no_held_out"):
    reason: str


class Unvalidated(Record, tag="unvalidated"):
    """Only from a migration: older formats kept what it takes to cross-validate."""

    targets: np.ndarray
    weights: np.ndarray
    robust_weights: np.ndarray
    splits: list[tuple[np.ndarray, np.ndarray]] | Literal["loo"]


class Hunt(Record, tag="hunt"):
    x: np.ndarray
    fun: float
    history: np.ndarray
    n_evals: int
    n_failed: int
    positions: np.ndarray
    scores: np.ndarray


class Tuning(Record, tag="tuning"):
    cv_error: float
    hunt: Hunt
    n_evals: int
    n_failed: int
    bounds: dict[str, tuple[float, float]]
    on_edge: dict[str, Literal["low", "high"]]


class Column(Record, tag="column"):
    """How one column of a table becomes features."""

    kind: Literal["number", "date", "text"]
    parts: list[str]
    fill: list[float]
    labels: list[str] | None = None
    cycles: list[str] | None = None
    flags_missing: bool | None = None


class Markers(Record, tag="markers"):
    """The numbers that mark a missing cell in one column."""

    found: tuple[float, ...]
    low: float | None
    high: float | None


class Table(Record, tag="table"):
    encoding: dict[str, Column]
    targets: list[str]
    columns: list[str]
    missing: tuple[str, ...] = ()
    decimal_commas: bool = False
    real: tuple[float, ...] = ()
    time_format: str | None = None
    markers: dict[str, Markers] = msgspec.field(default_factory=dict)


class Estimator(Record, tag="estimator"):
    kind: Literal["LSSVR", "LSSVC", "WolfRegressor", "WolfClassifier"]
    options: dict[str, Value]
    function: Function
    is_flat: bool
    calibration: HeldOut | NoHeldOut | Unvalidated
    optimism: float
    feature_names: list[str] | None = None
    classes: Value = None
    outliers: np.ndarray | None = None
    tuning: Tuning | None = None
    table: Table | None = None  # for a model that encodes its columns


class OpenTimes(Record, tag="open_times"):
    cycle: Literal["day", "week", "year"]
    slots: list[int]  # seconds into the day or the week, or months of the year


class Timeline(Record, tag="timeline"):
    last: np.ndarray
    step: str | int
    zone: str | None
    day: int | None = None
    open_times: OpenTimes | None = None


class Known(Record, tag="known"):
    """One input that is known in advance."""

    name: Value
    values: np.ndarray  # numbers, or places in `labels`; NaN where it is missing
    labels: list[str] | None = None


class Series(Record, tag="series"):
    values: np.ndarray  # the target, then the other inputs
    timeline: Timeline | None
    name: Value
    time_name: Value
    inputs: list[Value]
    first_number: int = 0
    stride: int = 1
    known: list[Known] | None = None
    label: Value = None
    centre: float = 0.0  # these three are its scale
    unit: float = 1.0
    log_floor: float | None = None

    def __post_init__(self) -> None:
        _require(self.values, (len(self.values), 1 + len(self.inputs)))


class Windows(Record, tag="windows"):
    length: int
    input_length: int
    span: int
    relative: bool
    volatility: float
    limits: np.ndarray
    cycles: list[Literal["day", "week", "year"]]
    corrects_linear: bool = False


class KernelPart(Record, tag="kernel_part"):
    regressor: Estimator
    windows: Windows
    share: float = 1.0


class Effects(Record, tag="effects"):
    regressor: Estimator
    cycles: list[Literal["day", "week", "year"]]


class Bands(Record, tag="bands"):
    noise: Noise | None
    errors: np.ndarray
    weight: float

    def __post_init__(self) -> None:
        _require(self.errors, (len(self.errors),))


class Source(Record, tag="source"):
    """How the command line read the series."""

    time: list[str]
    conventions: Table  # with no columns


class Forecaster(Record, tag="forecaster"):
    options: dict[str, Value]
    series: list[Series]
    horizon: int
    season: int
    autocovariance: np.ndarray  # of the linear part
    kernel: KernelPart | None
    cv_error: float
    history: np.ndarray
    n_evals: int
    n_missing: int
    effects: Effects | None = None
    bands: Bands | None = None  # without them, the kernel part gives the intervals
    steady_periods: list[int] = msgspec.field(default_factory=list)
    stops_at_zero: bool = False
    series_name: Value = None
    source: Source | None = None

    def __post_init__(self) -> None:
        _require(self.autocovariance, (max(self.horizon, len(self.autocovariance)),))
        if not (self.series and (self.kernel or self.bands)):
            raise ValueError("A forecaster needs a series, and a part that gives intervals.")


class Header(msgspec.Struct):
    """What every format begins with."""

    format: Literal["jaxwolf"]
    version: int
    written_by: str


class Document(Header):
    model: Estimator | Forecaster


def _require(array: np.ndarray, *shapes: tuple[int, ...]) -> None:
    if array.shape not in shapes or array.dtype.kind != "f" or not array.size:
        raise ValueError(
            f"Expected numbers of shape {shapes[-1]}; got {array.dtype} {array.shape}."
        )
