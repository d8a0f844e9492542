"""From a fit's `Model` and `Encoding` to the records of the schema, and back.

It needs no estimator, so `jaxwolf predict` does not wait for scikit-learn.
"""

from typing import cast

import numpy as np
from msgspec.structs import asdict, astuple

from jaxwolf.fitting import scale
from jaxwolf.fitting.calibrate import Calibration, Evidence, Pending, plain_evidence
from jaxwolf.fitting.model import Model
from jaxwolf.fitting.prepare import Choice
from jaxwolf.io.encoder import Plan, TableEncoder
from jaxwolf.io.encoding import Conventions, Encoding
from jaxwolf.io.markers import Markers
from jaxwolf.lssvm.local_solution import Cells, LocalSolution
from jaxwolf.lssvm.solution import Expansion
from jaxwolf.storage import schema
from jaxwolf.storage.values import UserKernel, from_value, to_value
from jaxwolf.uncertainty.distance import Reference
from jaxwolf.uncertainty.held_out import HeldOut
from jaxwolf.uncertainty.intervals import Spread
from jaxwolf.uncertainty.noise import Noise

STEP_RECORDS: dict[type, type[schema.ScalingStep]] = {
    scale.Affine: schema.Affine,
    scale.SoftTails: schema.SoftTails,
    scale.Unskew: schema.Unskew,
    scale.Clip: schema.Clip,
    scale.Mix: schema.Mix,
}
STEPS = {record: step for step, record in STEP_RECORDS.items()}


def function_record(model: Model) -> schema.Function:
    choice = model.choice
    solution = model.solution
    return schema.Function(
        kernel=to_value(choice.kernel, "kernel"),
        kernel_params=dict(choice.kernel_params),
        C=choice.C,
        sigma=np.asarray(choice.sigma),
        scale=choice.scale,
        scaling=[STEP_RECORDS[type(step)](*vars(step).values()) for step in model.scaling.steps],
        solver=model.solver,
        support=model.expansion.support,
        coef=model.expansion.coef,
        bias=model.expansion.bias,
        feature_range=model.feature_range,
        medians=model.medians,
        target_limits=model.target_limits,
        cells=schema.Cells(*solution.cells) if isinstance(solution, LocalSolution) else None,
    )


def encoding_of(table: schema.Table) -> Encoding:
    encoder = TableEncoder()
    encoder.plans = {
        name: cast(Plan, {key: value for key, value in asdict(column).items() if value is not None})
        for name, column in table.encoding.items()
    }
    return Encoding(encoder, table.columns, table.targets, conventions_of(table))


def conventions_of(table: schema.Table) -> Conventions:
    markers = {name: Markers(*astuple(each)) for name, each in table.markers.items()}
    return Conventions(table.missing, table.decimal_commas, table.real, table.time_format, markers)


def table_record(model: Encoding) -> schema.Table:
    record = conventions_record(model.conventions)
    record.encoding = {name: schema.Column(**plan) for name, plan in model.encoder.plans.items()}
    record.targets = model.targets
    record.columns = model.columns
    return record


def conventions_record(own: Conventions) -> schema.Table:
    return schema.Table(
        encoding={},
        targets=[],
        columns=[],
        missing=own.missing,
        decimal_commas=own.decimal_commas,
        real=own.real,
        time_format=own.time_format,
        markers={name: schema.Markers(*each) for name, each in own.markers.items()},
    )


def model_of(record: schema.Estimator, kernel: UserKernel) -> Model:
    function = record.function
    choice = Choice(
        kernel=from_value(function.kernel, kernel),  # type: ignore[arg-type]
        kernel_params=function.kernel_params,
        scale=function.scale,
        C=function.C,
        sigma=function.sigma if function.sigma.ndim else float(function.sigma),
        optimism=record.optimism,
        metric=next(
            (step.matrix for step in function.scaling if isinstance(step, schema.Mix)), None
        ),
    )
    params = choice.params(function.support.shape[1])
    expansion = Expansion(params, function.support, function.coef, function.bias)
    cells = function.cells
    return Model(
        choice=choice,
        solver=function.solver,
        scaling=scale.Scaling([STEPS[type(step)](*astuple(step)) for step in function.scaling]),
        solution=LocalSolution(expansion, Cells(*astuple(cells))) if cells else expansion,
        calibration=Calibration(_evidence(record), record.optimism),
        is_flat=record.is_flat,
        feature_range=function.feature_range,
        medians=function.medians,
        target_limits=function.target_limits,
        outliers=record.outliers,
    )


def evidence_record(evidence: Evidence | str) -> schema.HeldOut | schema.NoHeldOut:
    if isinstance(evidence, str):
        return schema.NoHeldOut(evidence)
    held_out, spread, slopes, _ = evidence
    record = schema.HeldOut(held_out.truth, held_out.predicted, held_out.w, slopes=slopes)
    if spread:
        noises = [noise_record(noise) for noise in spread.noises]
        reference = spread.reference
        record.spread = schema.Spread(reference.rows, reference.weights, noises, spread.scales)
    return record


def noise_record(noise: Noise) -> schema.Noise:
    return schema.Noise(noise.features.tolist(), noise.knots, noise.coef)


def noise_of(record: schema.Noise) -> Noise:
    return Noise(np.array(record.features), record.knots, record.coef)


def _evidence(estimator: schema.Estimator) -> Evidence | Pending | str:
    record = estimator.calibration
    has_classes = estimator.classes is not None
    if isinstance(record, schema.NoHeldOut):
        return record.reason
    if isinstance(record, schema.Unvalidated):
        Y, w, factors, splits = astuple(record)
        return Pending(estimator.function.support, Y, w, factors, splits, has_classes, True)
    held_out = HeldOut(record.truth, record.predicted, record.weights)
    if saved := record.spread:
        reference = Reference(saved.reference_rows, saved.reference_weights)
        noises = [noise_of(noise) for noise in saved.noises]
        return Evidence(held_out, Spread(reference, noises, saved.scales))
    if record.slopes is None:
        return plain_evidence(held_out, has_classes)
    return Evidence(held_out, slopes=record.slopes)
