"""Each optimiser against a plain loop over its equations, on the same random numbers.

A reference is a generator: it yields a generation's points, and is sent their scores and the next
generation's key.
"""

import itertools
import math
from functools import partial

import jax
import numpy as np
import pytest
from jax.random import split
from scipy.optimize import brentq
from scipy.special import ndtri

from jaxwolf import gwo
from jaxwolf.optimize import draws, wolf_parts
from jaxwolf.optimize.base import Arena
from jaxwolf.optimize.catalogue import find_optimizer

N, D, T = 10, 3, 8
LOW, HIGH = np.array([-4.0, 0.5, -10.0]), np.array([3.0, 6.0, 20.0])
CELLS = list(itertools.product(range(N), range(D)))
_uniform = jax.jit(draws.uniform, static_argnums=(1, 2))


def U(key, *shape):
    return np.asarray(_uniform(key, (math.prod(shape),), np.float64)).reshape(shape)


def cost(points):
    return ((points - [1, 2, 3]) ** 2).sum(axis=1) + np.sin(5 * points).sum(axis=1) + 4


def scattered(key):
    return LOW + U(key, N, D) * (HIGH - LOW)


def clip(points):
    return np.clip(points, LOW, HIGH)


def best_of(seen, count):
    return sorted(seen, key=lambda pair: pair[0])[:count]


def logistic(z):
    z = (z + 0.01) % 1 if abs(4 * z - round(4 * z)) < 1e-3 else z
    return 4 * z * (1 - z)


def tent(z):
    return min(max(z / 0.7 if z < 0.7 else (1 - z) / 0.3, 1e-4), 1 - 1e-4)


def orbit(chaos, key):
    z, rows = U(key, D), []
    for _ in range(N):
        rows.append(z := np.array([chaos(each) for each in z]))
    return LOW + np.array(rows) * (HIGH - LOW)


def wolf_step(key, x, leaders, a, weights="equal", anywhere=False, repair="clip"):
    move_key, weight_key, repair_key = split(key, 3)
    (u, v), r = (U(each, 3, N, D) for each in split(move_key)), U(weight_key)
    inverse = np.array([1 / score for score, _ in leaders])
    shares = {"equal": np.ones(3), "random": np.array([1 + r, 1, 1 - r]), "fitness": inverse}
    w, moved, again = shares[weights] / shares[weights].sum(), np.zeros((N, D)), U(repair_key, N, D)
    for i, d in CELLS:
        for k, (_, L) in enumerate(leaders):
            A, c = a * (2 * u[k, i, d] - 1), 2 * v[k, i, d]
            distance = c * abs(L[d] - x[i, d]) if anywhere else abs(c * L[d] - x[i, d])
            moved[i, d] += w[k] * (L[d] - A * distance)
        way = again[i, d] * (HIGH[d] - LOW[d])
        if repair == "redraw" and not LOW[d] <= moved[i, d] <= HIGH[d]:
            moved[i, d] = LOW[d] + way
        if repair == "jitter" and not LOW[d] <= moved[i, d] <= HIGH[d]:
            moved[i, d] = LOW[d] + way / 100 if moved[i, d] < LOW[d] else HIGH[d] - way / 100
    return clip(moved)


def wolves(key, _, start=scattered, schedule=lambda tau, z: 2 * (1 - tau), **parts):
    start_key, chaos_key = split(key)
    x, z, seen = start(start_key), float(U(chaos_key)), []
    for t in itertools.count(1):
        f, key = yield x
        seen, z = [*seen, *zip(f, x, strict=True)], logistic(z)
        x = wolf_step(key, x, best_of(seen, 3), schedule(t / T, z), **parts)


def learners(key, first_key):
    g, h, seen = scattered(split(key)[0]), scattered(split(first_key, 4)[3]), []
    x, own = g.copy(), np.full(N, np.inf)
    for t in itertools.count(1):
        f, key = yield np.r_[g, h]
        for index, pair in enumerate(zip(f, np.r_[g, h], strict=True)):
            seen.append(pair)
            if pair[0] <= own[index % N]:
                own[index % N], x[index % N] = pair
        gwo_key, *keys = split(key, 4)
        g, h = wolf_step(gwo_key, x, best_of(seen, 3), 2 * (1 - t / T)), np.zeros((N, D))
        pick, other, u = U(keys[0], N, D), U(keys[1], N), U(keys[2], N, D)
        for i, d in CELLS:
            near = [wolf for wolf in x if math.dist(wolf, x[i]) <= math.dist(g[i], x[i])]
            n, p = near[int(pick[i, d] * len(near))], x[int(other[i] * N)]
            h[i, d] = x[i, d] + u[i, d] * (n[d] - p[d])
        h = clip(h)


def particles(key, _):
    x, v, own = scattered(key), np.zeros((N, D)), [(np.inf, None)] * N
    while True:
        f, key = yield x
        own = [(f[i], x[i]) if f[i] <= own[i][0] else own[i] for i in range(N)]
        (r1, r2), ((_, best),) = (U(each, N, D) for each in split(key)), best_of(own, 1)
        for i, d in CELLS:
            v[i, d] *= 0.7298
            v[i, d] += 1.496 * r1[i, d] * (own[i][1][d] - x[i, d])
            v[i, d] += 1.496 * r2[i, d] * (best[d] - x[i, d])
        x, v = clip(x + v), np.where(clip(x + v) == x + v, v, -v / 2)


def genes(key, _):
    levels = np.round(U(key, N, D) * 65535).astype(int)
    strings = ["".join(f"{level:016b}" for level in row) for row in levels]
    while True:
        levels = [[int(s[16 * d : 16 * d + 16], 2) for d in range(D)] for s in strings]
        f, key = yield LOW + np.array(levels) / 65535 * (HIGH - LOW)
        shapes = (2, N // 2), (N // 2,), (N // 2,), (N, 16 * D)
        spins, cross, cuts, flips = (U(k, *s) for k, s in zip(split(key, 4), shapes, strict=True))
        wheel, children = np.cumsum(f.max() - f) / np.sum(f.max() - f), [""] * N
        for pair in range(N // 2):
            a, b = (strings[np.flatnonzero(wheel >= spin)[0]] for spin in spins[:, pair])
            cut = 1 + int(cuts[pair] * (16 * D - 1)) if cross[pair] < 0.8 else 16 * D
            children[pair], children[N // 2 + pair] = a[:cut] + b[cut:], b[:cut] + a[cut:]
        strings = [
            "".join(str(int(bit) ^ int(u < 0.05)) for bit, u in zip(child, row, strict=True))
            for child, row in zip(children, flips, strict=True)
        ]


def whales(key, _):
    x, seen = scattered(key), []
    for t in itertools.count(1):
        f, key = yield x
        seen += zip(f, x, strict=True)
        ((_, best),), (scalar_key, other_key), moved = best_of(seen, 1), split(key), []
        scalars = (U(each, N) for each in [*split(scalar_key, 4), other_key])
        for whale, u, v, w, coin, other in zip(x, *scalars, strict=True):
            A, c, turn = 2 * (1 - t / T) * (2 * u - 1), 2 * v, 2 * w - 1
            Z = best if abs(A) < 1 else x[int(other * N)]
            spiral = best + abs(best - whale) * math.exp(turn) * math.cos(2 * math.pi * turn)
            moved.append(Z - A * abs(c * Z - whale) if coin < 0.5 else spiral)
        x = clip(moved)


def sparrows(key, _):
    new, own = scattered(key), [(np.inf, None)] * N
    while True:
        f, key = yield new
        own = best_of([(f[i], new[i]) if f[i] <= own[i][0] else own[i] for i in range(N)], N)
        alarm, scalar_key, q_key, sign_key, scout_key = split(key, 5)
        u, k, lot = (U(each, N) for each in split(scalar_key, 3))
        Q, signs = ndtri(U(q_key, N)), np.sign(U(sign_key, N, D) - 0.5)
        (_, best), (f_worst, worst), new = own[0], own[-1], np.zeros((N, D))
        for j, (_, x) in enumerate(own):
            if j + 1 <= 0.2 * N:
                new[j] = x * math.exp(-(j + 1) / (u[j] * T)) if U(alarm) < 0.8 else x + Q[j]
            elif j + 1 > N / 2:
                new[j] = Q[j] * np.exp((worst - x) / (j + 1) ** 2)
            else:
                new[j] = clip(new[0]) + np.mean(signs[j] * abs(x - clip(new[0])))
        for j in np.argsort(lot)[: N // 10]:
            score, x = own[j]
            if j == 0:
                new[j] = x + (2 * k[j] - 1) * abs(x - worst) / (score - f_worst)
            else:
                new[j] = best + ndtri(U(scout_key, N, D)[j]) * abs(x - best)
        new = clip(new)


def chimps(key, _):
    x, m, seen = scattered(split(key)[0]), U(split(key)[1], N, D), []
    for t in itertools.count(1):
        f, key = yield x
        seen += zip(f, x, strict=True)
        m, tau, moved = np.vectorize(logistic)(m), t / T, np.zeros((N, D))
        u = [1.95 - 2 * tau ** (1 / 3)] * 2 + [2.5 - 2 * tau**3] * 2
        v = [0.5 + 2 * tau ** (1 / 3), 0.5 + 2 * tau**3] * 2
        r1, r2 = (U(each, 4, N, D) for each in split(key))
        for (i, d), (k, (_, L)) in itertools.product(CELLS, enumerate(best_of(seen, 4))):
            A, c = 2 * (1 - tau) * (2 * u[k] * r1[k, i, d] - 1), 2 * v[k] * r2[k, i, d]
            moved[i, d] += (L[d] - A * abs(c * L[d] - m[i, d] * x[i, d])) / 4
        x = clip(moved)


def random_points(_, key):
    while True:
        _, key = yield scattered(key)


def habits_from(key):
    rows = zip(*(U(each, N) for each in split(key, 3)), strict=True)
    return [(0.4 + 0.6 * u, 1 - 0.1 * v if coin < 0.2 else 0.1 * v) for u, v, coin in rows]


def foragers(key, first_key):
    x, habits = scattered(split(key)[0]), habits_from(split(key)[1])
    new, own, key = x.copy(), np.full(N, np.inf), first_key
    for t in itertools.count():
        habit_key, rethink, pick, cross = split(key, 4)
        options = zip(habits_from(habit_key), habits, U(rethink, N), strict=True)
        tried = [fresh if u < 0.2 else old for fresh, old, u in options]
        rank, p, gap, forced = (U(pick, 4, N) * [[3], [N], [N - 1], [D]]).astype(int)
        for i, d in CELLS if t else []:
            (F, rate), L = tried[i], x[np.argsort(own)[rank[i]]]
            v = x[i, d] + F * (L[d] - x[i, d]) + F * (x[p[i], d] - x[(p[i] + 1 + gap[i]) % N, d])
            if not LOW[d] <= v <= HIGH[d]:
                v = (x[i, d] + (LOW[d] if v < LOW[d] else HIGH[d])) / 2
            new[i, d] = v if U(cross, N, D)[i, d] < rate or d == forced[i] else x[i, d]
        f, key = yield new
        for i in np.flatnonzero(f < own):
            x[i], own[i], habits[i] = new[i], f[i], tried[i]


def folded(u, low, high):
    margin = 0.05 * (high - low)
    while not low - margin <= u <= high + margin:
        u = 2 * (low - margin if u < low else high + margin) - u
    if u < low + margin:
        return low + (u - low + margin) ** 2 / (4 * margin)
    return high - (high + margin - u) ** 2 / (4 * margin) if u > high - margin else u


def unfolded(x, low, high):
    margin = 0.05 * (high - low)
    return brentq(lambda u: folded(u, low, high) - x, low - margin, high + margin)


def first_chase(key, _):
    """In terms of the covariance C, as the tutorial has it, where the package keeps a factor."""
    raw = np.log((N + 1) / 2) - np.log(np.arange(1, N + 1))
    good, bad = raw[: N // 2] / raw[: N // 2].sum(), raw[N // 2 :] / -raw[N // 2 :].sum()
    mu, mu_bad = 1 / np.sum(good**2), 1 / np.sum(bad**2)
    c_s, c_1 = (mu + 2) / (D + mu + 5), 2 / ((D + 1.3) ** 2 + mu)
    c_mu = 2 * (mu - 1.75 + 1 / mu) / ((D + 2) ** 2 + mu)
    push = min(1 + c_1 / c_mu, 1 + 2 * mu_bad / (mu + 2), (0.95 - c_1 - c_mu) / (D * c_mu))
    f, key = yield (x := scattered(split(key)[0]))
    mean = np.vectorize(unfolded)(x[f.argmin()], LOW, HIGH)
    sigma, C, s = 0.2, np.diag((HIGH - LOW) ** 2), np.zeros(D)
    while True:
        A = np.linalg.cholesky(C)
        x = np.array([mean + sigma * A @ z for z in ndtri(U(split(key, 3)[1], N, D))])
        f, key = yield np.vectorize(folded)(x, LOW, HIGH)
        learnt, total, shift, s = np.zeros((D, D)), 0, np.zeros(D), (1 - c_s) * s
        for w, i in zip([*good, *(push * bad)], np.argsort(f), strict=True):
            z = np.linalg.solve(A, x[i] - mean) / sigma
            total, shift = total + w, shift + max(w, 0) * (x[i] - mean)
            s = s + math.sqrt(c_s * (2 - c_s) * mu) * max(w, 0) * z
            learnt += (w if w > 0 else w * D / (z @ z)) * np.outer(A @ z, A @ z)
        C = (1 - c_1 - c_mu * total) * C + c_1 * np.outer(A @ s, A @ s) + c_mu * learnt
        expected = D**0.5 * (1 - 1 / (4 * D) + 1 / (21 * D**2))
        sigma *= math.exp(c_s / (1 + c_s) * (np.linalg.norm(s) / expected - 1))
        mean = mean + shift


def bits(key, _):
    x, seen = 1.0 * (U(key, N, D) < 0.5), []
    for t in itertools.count(1):
        f, key = yield LOW + x * (HIGH - LOW)
        seen += zip(f, x, strict=True)
        move_key, coin_key = split(key)
        (u, v), coins, moved = (U(k, 3, N, D) for k in split(move_key)), U(coin_key, N, D), 0 * x
        for i, d in CELLS:
            steps = [
                L[d] - 2 * (1 - t / T) * (2 * u[k, i, d] - 1) * abs(2 * v[k, i, d] * L[d] - x[i, d])
                for k, (_, L) in enumerate(best_of(seen, 3))
            ]
            moved[i, d] = coins[i, d] < 1 / (1 + math.exp(-10 * (np.mean(steps) - 0.5)))
        x = moved


CASES = {
    "binary-gwo": bits,
    "gwo": wolves,
    "igwo": partial(
        wolves,
        start=partial(orbit, logistic),
        schedule=lambda tau, z: max(0.01, 2 - 2 * tau**1.5 + 0.2 * (z - 0.5)),
        weights="fitness",
    ),
    "igwo-random": partial(wolves, schedule=lambda tau, z: 2 - 2 * tau**2, weights="random"),
    "igwo-dlh": learners,
    "pso": particles,
    "ga": genes,
    "woa": whales,
    "ssa": sparrows,
    "choa": chimps,
    "random": random_points,
    "leader-de": foragers,
    "leader-de-cma": first_chase,
}


def assert_same_path(optimizer, reference, tolerance=1e-9):
    arena = Arena(LOW, HIGH, np.int32(T), N)
    init, ask, tell = (jax.jit(lambda *args, f=f: f(*args)) for f in optimizer[:3])
    start_key, *keys = split(draws.fast_key(np.uint32([3, 4])), T + 1)
    state, loop, scores = init(start_key, arena), reference(start_key, keys[0]), None
    for t, key in enumerate(keys):
        points, state = ask(key, state, arena, np.int32(t))
        expected = loop.send((scores, key)) if t else next(loop)
        np.testing.assert_allclose(clip(np.asarray(points)), expected, tolerance, tolerance)
        scores = cost(expected)
        state = tell(state, clip(np.asarray(points)), scores)


@pytest.mark.parametrize("name", CASES)
def test_steps_equal_a_plain_loop(name):
    draws_normals = name in ("ssa", "leader-de-cma")  # those have float32's precision
    assert_same_path(find_optimizer(name), CASES[name], 1e-4 if draws_normals else 1e-9)


@pytest.mark.parametrize("repair", ["jitter", "redraw"])
def test_recombined_parts_equal_a_plain_loop(repair):
    schedule = wolf_parts.power(0.7)
    optimizer = gwo(start="tent", schedule=schedule, move="shift-invariant", repair=repair)
    parts = {"start": partial(orbit, tent), "anywhere": True, "repair": repair}
    assert_same_path(optimizer, partial(wolves, schedule=lambda t, z: 2 * (1 - t) ** 0.7, **parts))
