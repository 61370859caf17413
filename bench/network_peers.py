"""Hopfield networks in vectorised NumPy and SciPy, as peers for networks.py."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize

Floats = NDArray[np.float32]


def hollow(weights: Floats) -> Floats:
    np.fill_diagonal(weights, 0)
    return weights


def hebb(x: Floats) -> Floats:
    return hollow(x.T @ x)


def storkey(x: Floats) -> Floats:
    """Updates one triangle in place with BLAS, and keeps the weights' growth in a scalar."""
    n = x.shape[1]
    w, growth = np.zeros((n, n), np.float32, order="F"), 1.0
    for pattern in x:
        u = pattern / 2 - linalg.blas.ssymv(growth, w, pattern)
        growth *= 1 + 2 / n
        w = hollow(linalg.blas.ssyr2(1 / n / growth, pattern, u, a=w, overwrite_a=True))
    return np.asarray((w + w.T) * growth, np.float32)


def projection(x: Floats) -> Floats:
    """Uses Cholesky's factors, which are quickest, but fail on patterns that are dependent."""
    q = linalg.solve_triangular(np.linalg.cholesky(x @ x.T), x, lower=True, check_finite=False)
    return hollow(q.T @ q)


def probability_flow(x: Floats) -> Floats:
    """Stops at the same flow as flymem."""
    n = x.shape[1]
    upper = np.triu(np.ones((n, n), bool), 1)

    def weights(point: NDArray[np.float64]) -> Floats:
        w = np.zeros((n, n), np.float32)
        w[upper] = point[n:]
        return w + w.T

    def flow(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        terms = np.exp(-x * (x @ weights(point) - point[:n].astype(np.float32)) / 2)
        pulls = -x * terms / 2
        along = x.T @ pulls
        return float(terms.sum()), np.concatenate(
            [-pulls.sum(0), (along + along.T)[upper]], dtype=np.float64
        )

    def stop(intermediate_result: optimize.OptimizeResult) -> None:
        if intermediate_result.fun < 0.1:
            raise StopIteration

    start = np.zeros(n + n * (n - 1) // 2)
    fit = optimize.minimize(
        flow, start, jac=True, method="L-BFGS-B", callback=stop, options={"maxcor": 5}
    )
    return weights(fit.x)


def keep(x: Floats, off: float = -1) -> Floats:
    """Checks the patterns and copies them, which is all that a rule without weights needs."""
    if not ((x == 1) | (x == off)).all():
        raise ValueError("not binary")
    return x.copy()


def modern(x: Floats) -> Floats:
    """Checks and copies the patterns, and scales them by the beta that the nearest two need."""
    gram = np.asarray_chkfinite(x) @ x.T
    distances = gram.diagonal() + gram.diagonal()[:, None] - 2 * gram
    return np.asarray(x * np.sqrt(64 / distances[distances > 0].min()), np.float32)


def willshaw(x: Floats) -> Floats:
    return hollow(np.minimum(x.T @ x, 1))


def bcpnn(x: Floats) -> Floats:
    floor = np.float32(1 / (len(x) + 1))
    single = np.log(np.maximum(x.mean(0), floor))
    return hollow(np.log(np.maximum(x.T @ x / len(x), floor**2)) - single - single[:, None])


TRAINERS: dict[str, Callable[[Floats], Floats]] = {
    "hebb": hebb,
    "storkey": storkey,
    "projection": projection,
    "mpf": probability_flow,
    "dense": keep,
    "exponential": keep,
    "modern": modern,
    "sparsemax": modern,
    "willshaw": willshaw,
    "bcpnn": bcpnn,
}


def synchronous(x: Floats, cues: Floats) -> Floats:
    """Hebb's rule in the factored form. A cue leaves the batch once it rests or cycles."""
    answers, moving = np.empty_like(cues), np.arange(len(cues))
    before, state = np.zeros_like(cues), cues
    while len(moving):
        after = state @ x.T @ x
        after -= np.float32(len(x) - 0.5) * state  # the half settles ties
        np.sign(after, out=after)
        done = (after == state).all(1) | (after == before).all(1)
        if done.any():
            answers[moving[done]] = after[done]
            moving, state, after = moving[~done], state[~done], after[~done]
        before, state = state, after
    return answers
