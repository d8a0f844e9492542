"""Finds a model's held-out predictions, and what intervals and probabilities learn from them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jaxwolf.arrays import Indices, bucket
from jaxwolf.fitting.copies import find_copies
from jaxwolf.fitting.prepare import Choice, Job
from jaxwolf.fitting.solve import Solved, obstacle
from jaxwolf.lssvm.data import CV, PAD, Data, Split, TrainingSet
from jaxwolf.lssvm.design import Method, tested_rows
from jaxwolf.lssvm.kernels import Params
from jaxwolf.lssvm.objective import CVObjective, build_objective
from jaxwolf.lssvm.scores import mse
from jaxwolf.runtime.profile import Profile
from jaxwolf.runtime.programs import program
from jaxwolf.uncertainty.distance import Distance, Reference
from jaxwolf.uncertainty.held_out import HeldOut, tempered
from jaxwolf.uncertainty.intervals import Spread, fit_spread
from jaxwolf.uncertainty.probabilities import fit_slopes

REFERENCE_ROWS = 1000
NO_SPLIT = "No split of cv could be solved."

_held_out = program(CVObjective.held_out)


class Evidence(NamedTuple):
    held_out: HeldOut
    spread: Spread | None = None  # of a regression
    slopes: np.ndarray | None = None  # of classes
    rows: Indices | None = None  # the training rows that were held out; a model file lacks them


class Tested(NamedTuple):
    """Rows that one model predicted, and the rows that it had trained on."""

    train: Indices
    rows: Indices
    predicted: np.ndarray


@dataclass(eq=False)
class Pending:
    """What it takes to cross-validate a small model."""

    X: np.ndarray
    Y: np.ndarray
    w: np.ndarray
    robust_weights: np.ndarray
    splits: CV
    has_classes: bool
    is_migrated: bool = False  # from a format that had one width, and one slope

    def cross_validate(self, params: Params, profile: Profile) -> Evidence | str:
        data = Data(self.X, self.Y, self.w * self.robust_weights)
        method = Method(profile, shares_programs=True, whole_fold_rows=profile.whole_fold_rows)
        objective = build_objective(data, self.splits, params.kernel, mse, method)
        predicted = np.asarray(_held_out(objective, params))
        tests = tested_rows(self.splits, len(self.w), bucket)
        splits: list[Split] = [] if isinstance(self.splits, str) else list(self.splits)
        if not splits:  # leave-one-out
            everyone = np.arange(len(self.w))
            splits = [(np.delete(everyone, row), everyone[[row]]) for row in everyone]
            tests, predicted = tests.T[: len(splits)], predicted.swapaxes(0, 1)[: len(splits)]
        folds = []
        for (train, _), rows, values in zip(splits, tests, predicted, strict=True):
            is_usable = (rows != PAD) & (self.w[rows] > 0) & np.isfinite(values).all(axis=-1)
            if is_usable.any():
                folds.append(Tested(train, rows[is_usable], values[is_usable]))
        if not folds:
            return NO_SPLIT
        whole = TrainingSet(self.X, self.Y, self.w)
        if self.is_migrated:
            return plain_evidence(_joined(whole, folds), self.has_classes)
        return _weigh_up(whole, self.robust_weights, folds, params, self.has_classes)


@dataclass(eq=False)
class Calibration:
    """A large fit finds its held-out predictions on the way. A small one cross-validates when
    they are first wanted, or when it is saved."""

    source: Evidence | Pending | str  # text says why there is none
    optimism: float = 1.0

    def settle(self, params: Params, profile: Profile) -> Evidence | str:
        source = self.source
        if isinstance(source, Pending):
            source = self.source = source.cross_validate(params, profile)
        return source

    def evidence(self, params: Params, profile: Profile) -> Evidence:
        if isinstance(found := self.settle(params, profile), str):
            raise ValueError(f"Intervals and probabilities need held-out rows. {found}")
        return found


def calibrate(job: Job, choice: Choice, solved: Solved) -> Calibration:
    if reason := obstacle(job):
        return Calibration(reason)
    data = job.data(choice.scale, choice.metric)
    has_classes = job.labels is not None
    factors = solved.robust_weights
    if (trial := solved.answer.trial) is None:
        # A row of weight 0 leaves no trace in the model: a copy of another takes its place.
        X, Y, w = map(np.asarray, data.take(np.where(job.w > 0, np.arange(job.n_rows), PAD)))
        return Calibration(Pending(X, Y, w, factors, job.splits, has_classes), choice.optimism)
    is_usable = (job.w[trial.rows] > 0) & np.isfinite(trial.predicted).all(axis=-1)
    if not is_usable.any():
        return Calibration(NO_SPLIT)
    fold = Tested(job.hold_out[0], trial.rows[is_usable], trial.predicted[is_usable])
    params = solved.answer.solution.params
    return Calibration(_weigh_up(data, factors, [fold], params, has_classes), choice.optimism)


def plain_evidence(held_out: HeldOut, has_classes: bool) -> Evidence:
    """With one width for every row, or one slope for every class."""
    return Evidence(held_out, slopes=fit_slopes(held_out, by_class=False) if has_classes else None)


def _joined(data: TrainingSet, folds: list[Tested]) -> HeldOut:
    rows = np.concatenate([fold.rows for fold in folds])
    return HeldOut(data.Y[rows], np.concatenate([fold.predicted for fold in folds]), data.w[rows])


def _weigh_up(
    data: TrainingSet, factors: np.ndarray, folds: list[Tested], params: Params, has_classes: bool
) -> Evidence:
    held_out = _joined(data, folds)
    if has_classes:
        return Evidence(held_out, slopes=fit_slopes(held_out, by_class=True))

    present = np.flatnonzero(data.w)
    chosen = np.sort(np.random.default_rng(0).permutation(present)[:REFERENCE_ROWS])
    # A sample's weights make up for the rows that are left out.
    weights = (data.w * factors)[chosen] * len(present) / len(chosen)
    reference = Reference(data.X[chosen], weights)
    distance = Distance(reference, params)
    tested = [data.X[fold.rows] for fold in folds]
    deviations = [
        distance.held_out_deviation(X, left_out=np.flatnonzero(~np.isin(chosen, fold.train)))
        for X, fold in zip(tested, folds, strict=True)
    ]
    X = np.concatenate(tested)
    originals = find_copies(X, held_out.truth)  # repeated folds test a row more than once, too
    held_out.w, with_copies = tempered(
        held_out.w, np.arange(len(X)) if originals is None else originals
    )
    spread = fit_spread(held_out, X, np.concatenate(deviations), reference, with_copies)
    return Evidence(held_out, spread, rows=np.concatenate([fold.rows for fold in folds]))
