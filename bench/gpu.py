"""For a machine with a card: the correctness tests there, then the pass and whole fits.

With JAXWOLF_REHEARSE=1 it runs at toy sizes on any device, which checks the script alone.
"""

import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.preprocessing import scale

from bench.common import in_fresh_process, rmse, show, timed, verdict
from bench.peers import pack

REHEARSAL = bool(os.environ.get("JAXWOLF_REHEARSE"))
TESTS = ["tests/lssvm", "tests/estimators/test_lssvr.py", "tests/io/test_model_file.py"]
PACKS = {100: 4} if REHEARSAL else {500: 64, 2000: 32, 8000: 4}  # rows: candidates
FITS = [(300, None, 20), (600, 50, 30)] if REHEARSAL else [(50_000, None, 20), (10**6, 10**4, 30)]
N_FOLDS = 5


def generated(n_rows: int):
    return map(scale, make_friedman1(n_rows, noise=1, random_state=0))


def folds(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    tests = np.arange(n_rows).reshape(N_FOLDS, -1)
    return np.array([np.delete(tests, fold, axis=0).ravel() for fold in range(N_FOLDS)]), tests


def fold_errors(xp, cho_solve, X, y, trains, tests, C, sigma):
    """All folds of all candidates by one batched Cholesky, in JAX or in PyTorch."""
    squares = (X * X).sum(-1)
    K = xp.exp((2 * X @ X.T - squares - squares[:, None]) / (2 * sigma[:, None, None] ** 2))
    A = K[:, trains[:, :, None], trains[:, None]]
    A = A + xp.diag(xp.ones_like(y[trains[0]])) / C[:, None, None, None]
    R = xp.stack([y[trains], xp.ones_like(y[trains])], -1) + 0 * A[..., :2]
    solved = cho_solve(xp.linalg.cholesky(A), R)
    bias = solved[..., :1].sum(-2)[..., None] / solved[..., 1:].sum(-2)[..., None]
    fitted = K[:, tests[:, :, None], trains[:, None]] @ (solved[..., :1] - bias * solved[..., 1:])
    return ((((fitted + bias)[..., 0] - y[tests]) ** 2).mean(-1) ** 0.5).mean(-1)


def jax_passes() -> dict:
    import jax
    import jax.numpy as jnp

    from jaxwolf import cv_error

    jax.config.update("jax_enable_x64", True)
    device = jax.devices()[0]
    if device.platform == "cpu" and not REHEARSAL:
        raise SystemExit("JAX has no GPU here. Install jaxwolf[cuda].")
    A = jnp.ones((500 if REHEARSAL else 8192,) * 2)
    rate = 2 * len(A) ** 3 / timed(lambda: (A @ A).block_until_ready(), 4)[0]
    plain = jax.jit(
        lambda *data: fold_errors(jnp, lambda L, R: jax.scipy.linalg.cho_solve((L, True), R), *data)
    )
    found = {"fold tree": [], "whole folds, batched": []}
    for n_rows, size in PACKS.items():
        (X, y), (C, sigma), cv = generated(n_rows), pack(size).T, folds(n_rows)
        data, splits = jax.device_put((X, y, *cv, C, sigma)), list(zip(*cv, strict=True))
        jobs = (
            lambda X=X, y=y, C=C, sigma=sigma, cv=splits: cv_error(X, y, C=C, sigma=sigma, cv=cv),
            lambda data=data: plain(*data),
        )
        for runs, job in zip(found.values(), jobs, strict=True):
            runs.append(timed(lambda job=job: job().tolist(), 4))
    return {"card": device.device_kind, "rate": rate, "passes": found}


def torch_pass() -> list:
    import torch

    def job(data):
        return fold_errors(torch, lambda L, R: torch.cholesky_solve(R, L), *data).tolist()

    runs = []
    for n_rows, size in PACKS.items():
        arrays = *generated(n_rows), *folds(n_rows), *pack(size).T
        data = [torch.tensor(each, device="cpu" if REHEARSAL else "cuda") for each in arrays]
        runs.append(timed(lambda data=data: job(data), 4))
    return runs


def our_fit(n_rows: int, n_centers: int | None) -> list[float]:
    from jaxwolf import WolfRegressor

    X, y = generated(n_rows + 2000)
    model = WolfRegressor(solver="auto" if n_centers else "exact", n_centers=n_centers)
    seconds, _ = timed(lambda: model.fit(X[:n_rows], y[:n_rows]))
    return [seconds, rmse(y[n_rows:], model.predict(X[n_rows:]))]


def gpytorch_fit(n_rows: int, n_centers: int | None) -> list[float]:
    """Adam in float32: 30 steps of an exact process, or one epoch of a variational one."""
    import gpytorch
    import torch
    from gpytorch import kernels, variational

    device = "cpu" if REHEARSAL else "cuda"
    X, y = (torch.tensor(a, dtype=torch.float32, device=device) for a in generated(n_rows + 2000))
    X, X_test, y, y_test = X[:n_rows], X[n_rows:], y[:n_rows], y[n_rows:]
    noise = gpytorch.likelihoods.GaussianLikelihood()

    class Process(gpytorch.models.ApproximateGP if n_centers else gpytorch.models.ExactGP):
        def __init__(self):
            if n_centers:
                points = X[: min(n_centers, 1024)]
                belief = variational.CholeskyVariationalDistribution(len(points))
                super().__init__(variational.VariationalStrategy(self, points, belief))
                self.likelihood = noise
            else:
                super().__init__(X, y, noise)
            self.kernel = kernels.ScaleKernel(kernels.MaternKernel(ard_num_dims=X.shape[1]))

        def forward(self, rows):
            return gpytorch.distributions.MultivariateNormal(0 * rows[:, 0], self.kernel(rows))

    def fit() -> float:
        model, mlls = Process().to(device).train(), gpytorch.mlls
        evidence = (
            mlls.VariationalELBO(noise, model, n_rows)
            if n_centers
            else mlls.ExactMarginalLogLikelihood(noise, model)
        )
        adam = torch.optim.Adam(model.parameters(), 0.03 if n_centers else 0.1)
        for rows in torch.arange(n_rows).split(2048) if n_centers else [slice(None)] * 30:
            adam.zero_grad()
            (-evidence(model(X[rows]), y[rows])).backward()
            adam.step()
        with torch.no_grad(), gpytorch.settings.skip_posterior_variances():
            return float(((model.eval()(X_test).mean - y_test) ** 2).mean() ** 0.5)

    return list(timed(fit))


def optional(module: str, job, *args):
    """A peer that is not installed, or that runs out of memory, leaves its cells empty."""
    try:
        return in_fresh_process(job, *args) if find_spec(module) else None
    except subprocess.CalledProcessError:
        return None


def run() -> None:
    found = in_fresh_process(jax_passes)
    if not REHEARSAL:
        command = [sys.executable, "-m", "pytest", "-q", *TESTS]
        subprocess.run(command, check=True, stdout=sys.stderr)
    passes, rows = found["passes"], []
    if peer := optional("torch", torch_pass):
        passes["PyTorch, batched"] = peer
    for place, (n_rows, size) in enumerate(PACKS.items()):
        ours, expected = passes["fold tree"][place]
        for name, runs in passes.items():
            seconds, errors = runs[place]
            np.testing.assert_allclose(errors, expected, rtol=1e-7)
            operations = (74 if name == "fold tree" else 320 / 3) * (n_rows / N_FOLDS) ** 3 * size
            rows.append(
                {"rows": n_rows, "method": name, "ms a candidate": 1e3 * seconds / size}
                | {"% of product rate": 100 * operations / seconds / found["rate"]}
                | {"x the tree's time": seconds / ours}
                | {"target 2": verdict(seconds >= 2 * ours) if runs is peer else ""}
            )
    show(f"The pass on {found['card']} ({found['rate'] / 1e12:.3g} TFLOP/s in float64)", rows)
    rows = []
    for n_rows, n_centers, target in FITS:
        seconds, error = in_fresh_process(our_fit, n_rows, n_centers)
        peer = optional("gpytorch", gpytorch_fit, n_rows, n_centers) or [None, None]
        rows.append(
            {"rows": n_rows, "centres": n_centers, "s": seconds, "test RMSE": error}
            | {"target": f"{target} s: {verdict(seconds <= target)}"}
            | {"GPyTorch s": peer[0], "GPyTorch RMSE": peer[1]}
        )
    show("Whole fits, cold, tuning included", rows)
