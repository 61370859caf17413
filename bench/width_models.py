"""The baselines of width.py that need no store: flymem's algorithms in NumPy, and KNNImputer."""

import numpy as np

from width_plain import CELLS, LOADS, NETWORKS, WINNERS, Array, Case, Jobs

BLOCK = 256  # rows at a time
RESPONSES, DETECTORS = 1024, 32_768


def wire(inputs: int, cells: int, fan_in: int) -> Array:
    weights = np.zeros((inputs, cells), np.float32)
    weights[np.random.default_rng(0).integers(inputs, size=(fan_in, cells)), np.arange(cells)] = 1
    return weights


def circuit(inputs: int) -> Array:
    return wire(inputs, CELLS, inputs // 10)


def tags(rows: Array, weights: Array, winners: int) -> Array:
    blocks = np.split(rows - rows.mean(axis=1, keepdims=True), range(BLOCK, len(rows), BLOCK))
    return np.concatenate([np.argpartition(b @ weights, -winners)[:, -winners:] for b in blocks])


def unhash(cells: Array, weights: Array) -> Array:
    """Takes 40 steps between the expansions that fit the tags and those that rows have."""
    inverse = (
        np.linalg.inv((weights @ weights.T).astype(np.float64)).astype(np.float32) @ weights
    ).T
    inverse -= inverse.mean(axis=1, keepdims=True)
    won = np.arange(len(cells))[:, None], cells
    ahead = rows = inverse[cells].sum(axis=1)
    threshold = np.partition(rows @ weights, -WINNERS)[:, -WINNERS, None]
    for step in range(40):
        errors = threshold - ahead @ weights
        short = np.maximum(errors[won], 0)
        np.minimum(errors, 0, out=errors)[won] = short
        moved = ahead + errors @ inverse
        ahead, rows = moved + step / (step + 3) * (moved - rows), moved
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def detect(rows: Array, winners: int) -> Array:
    """Returns the tags of the rows' random Fourier features."""
    scaled = (rows - rows.mean(axis=0)) / ((rows.std(axis=0) + 1e-9) * rows.shape[1] ** 0.5)
    shape = rows.shape[1], RESPONSES // 2
    phases = scaled @ np.random.default_rng(0).standard_normal(shape, np.float32)
    return tags(
        np.hstack([np.sin(phases), np.cos(phases)]), wire(RESPONSES, DETECTORS, 32), winners
    )


def novelty(rows: Array) -> Array:
    won, scores = np.full(DETECTORS, -np.inf), np.empty(len(rows))
    for n, cells in enumerate(detect(rows, 32)):
        scores[n], won[cells] = np.minimum((n - won[cells]) / 1024, 1).mean(), n
    return scores


def classify(labelled: Array, rows: Array) -> Array:
    labels = labelled[:, 0].astype(int)
    known, new = np.split(detect(np.vstack([labelled[:, 1:], rows]), 256), [len(labels)])
    wins = [np.bincount(known[labels == n].ravel(), minlength=DETECTORS) for n in np.unique(labels)]
    return np.asarray(np.unique(labels)[(0.9 ** np.array(wins))[:, new].sum(axis=2).argmin(axis=0)])


def fill(torn: Array) -> Array:
    from sklearn.impute import KNNImputer

    spreads = np.nanstd(torn, axis=0) + 1e-9
    return np.asarray(KNNImputer().fit_transform(torn / spreads) * spreads)


def keep(patterns: Array) -> Array:
    """Checks and copies the patterns, as the default rule has no weights."""
    if not (np.abs(patterns) == 1).all():
        raise ValueError("not binary")
    return patterns.copy()


def restore(patterns: Array, cues: Array) -> Array:
    """Goes straight to the nearest pattern, which is where the default rule ends."""
    return np.asarray(patterns[(cues @ patterns.T).argmax(axis=1)])


def capacity(units: int) -> Array:
    """Hebb's rule a unit at a time, on up to 50 cues at once."""
    random, exact = np.random.default_rng(0), []
    for load in LOADS * NETWORKS:
        patterns = random.choice(np.array([-1, 1], np.float32), (round(load * units), units))
        weights, wanted = patterns.T @ patterns, patterns[:50].T
        np.fill_diagonal(weights, 0.5)  # settles ties
        state, before = np.where(random.random(wanted.shape) < 0.1, -wanted, wanted), None
        while not np.array_equal(state, before):  # type: ignore[arg-type]
            before = state.copy()
            for unit in random.permutation(units):
                np.sign(weights[unit] @ state, out=state[unit])
        exact.append((state == wanted).all(axis=0).mean())
    return np.array(exact)


def model_jobs(case: Case) -> Jobs:
    def hashed() -> Array:
        return tags(case["rows"], circuit(case["rows"].shape[1]), WINNERS)

    return {
        "fill": lambda: fill(case["table"]),
        "hash": hashed,
        "unhash": lambda: unhash(hashed(), circuit(case["rows"].shape[1])),
        "novelty": lambda: novelty(case["rows"]),
        "classify": lambda: classify(case["labelled"], case["few"]),
        "train": lambda: keep(case["patterns"]),
        "restore": lambda: restore(case["patterns"], case["noisy"]),
        "capacity": lambda: capacity(case.count),
    }
