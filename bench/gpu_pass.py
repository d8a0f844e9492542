"""The cross-validation pass on a card, beside a plain batched Cholesky in JAX and PyTorch."""

import numpy as np

from bench.card import REHEARSAL, TORCH_DEVICE, card, generated, optional
from bench.common import in_fresh_process, show, timed
from bench.peers import pack

PACKS = {100: 4} if REHEARSAL else {500: 64, 2000: 32, 8000: 4}  # rows: candidates
N_FOLDS = 5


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
    return {"rate": rate, "passes": found}


def torch_pass() -> list:
    import torch

    def job(data):
        return fold_errors(torch, lambda L, R: torch.cholesky_solve(R, L), *data).tolist()

    runs = []
    for n_rows, size in PACKS.items():
        arrays = *generated(n_rows), *folds(n_rows), *pack(size).T
        data = [torch.tensor(each, device=TORCH_DEVICE) for each in arrays]
        runs.append(timed(lambda data=data: job(data), 4))
    return runs


def run() -> None:
    name_of_card = card()
    found = in_fresh_process(jax_passes)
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
            )
    show(f"The pass on {name_of_card} ({found['rate'] / 1e12:.3g} TFLOP/s in float64)", rows)
