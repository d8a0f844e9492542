"""GPyTorch and xRFM on the tables of `gpu_fits`."""

from bench.card import REHEARSAL, TORCH_DEVICE, card, generated, optional
from bench.common import rmse, show, timed

EXACT_ROWS, MANY_ROWS = (300, 600) if REHEARSAL else (50_000, 10**6)


def gpytorch_fit(n_rows: int, n_centers: int | None) -> list[float]:
    """Adam in float32: 30 steps of an exact process, or one epoch of a variational one."""
    import gpytorch
    import torch
    from gpytorch import kernels, variational

    device = TORCH_DEVICE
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


def xrfm_fit(n_rows: int) -> list[float]:
    """Its defaults, with a tenth of the rows to validate on."""
    import torch
    from xrfm import xRFM

    X, y = (torch.tensor(a, dtype=torch.float32) for a in generated(n_rows + 2000))
    cut = n_rows * 9 // 10
    model = xRFM(device=torch.device(TORCH_DEVICE), verbose=False)
    seconds, _ = timed(lambda: model.fit(X[:cut], y[:cut], X[cut:n_rows], y[cut:n_rows]))
    return [seconds, rmse(y[n_rows:].numpy(), model.predict(X[n_rows:]).ravel())]


def run() -> None:
    peers = [
        ("GPyTorch, exact", "gpytorch", gpytorch_fit, EXACT_ROWS, None),
        ("GPyTorch, variational", "gpytorch", gpytorch_fit, MANY_ROWS, 1024),
        ("xRFM", "xrfm", xrfm_fit, MANY_ROWS),
    ]
    name_of_card = card()
    for name, module, job, n_rows, *options in peers:
        seconds, error = optional(module, job, n_rows, *options) or [None, None]
        show(f"{name} on {name_of_card}", [{"rows": n_rows, "s": seconds, "test RMSE": error}])
