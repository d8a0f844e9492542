"""What tuning may ask of a whole large table, of which it holds only a scattered sample."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from jaxwolf.arrays import Indices
from jaxwolf.fitting.prepare import Job
from jaxwolf.fitting.solve import robust_weights
from jaxwolf.lssvm.cells import fit_chart
from jaxwolf.lssvm.data import Data, mean_target
from jaxwolf.lssvm.patches import find_patches, patch_split
from jaxwolf.lssvm.solvers.local import trial_trend
from jaxwolf.tuning.problem import Patched, Problem, ScalingName
from jaxwolf.tuning.state import Candidate

TREND_CENTRES = 512


@dataclass(frozen=True)
class DenseTable:
    job: Job
    tables_of: Callable[[Indices], dict[ScalingName, Data]]
    is_robust: bool

    def patches(self, sample: Problem, best: Candidate) -> Patched:
        """The sample's problem on patches, which are round in the metric of `best`."""
        job = self.job
        params = sample.params(best.kernel, best.point)
        params = params._replace(sigma=np.resize(params.sigma, job.n_features))
        data = job.data(best.scaling, sample.metric)
        rows = find_patches(data, job.hold_out, fit_chart(data, params.sigma), job.seed).ravel()
        factors = robust_weights(job, data, params) if self.is_robust else np.ones(job.n_rows)
        train, test = patch_split()
        problem = replace(
            sample,
            tables=self.tables_of(rows),
            cv=[(train, test)],
            method=sample.method._replace(has_patches=True),
            n_centres=None,
            robust_weights=factors[rows],
        )

        if sample.metric is not None:
            problem = problem.with_map(best.scaling, sample.metric)

        def predict_by_trend() -> np.ndarray:
            offset = mean_target(data)
            centred = data._replace(Y=data.Y - offset, w=data.w * factors)
            trend = trial_trend(
                centred, job.hold_out[0], params, TREND_CENTRES, job.seed, job.machine
            )
            return trend.predict(data.X[rows[test]], job.machine.profile) + offset

        return Patched(problem, predict_by_trend)
