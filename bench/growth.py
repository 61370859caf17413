"""Measures how build time, query time and memory grow from 500,000 to 5,000,000 rows × 128."""

import numpy as np

from common import publish, table
from datasets import Dataset, Matrix, cached, prepare
from ours import Flymem
from sweep import GOALS
from truth import Truth

SIZES = (500_000, 5_000_000)
QUERIES = 1000


def like_sift(count: int, seed: int) -> Matrix:
    """Draws from a mixture of 1,000 Gaussians, each fitted to the SIFT rows near a random one."""
    sift, random = prepare("sift").load("rows")[::3], np.random.default_rng(0)
    middles = sift[random.choice(len(sift), 1000, replace=False)]
    owners = np.argmin((middles**2).sum(axis=1) / 2 - sift @ middles.T, axis=1)
    random = np.random.default_rng(seed)
    drawn, places = np.empty((count, 128), np.float32), random.choice(owners, count)
    for owner in np.unique(places):
        own, rows = sift[owners == owner], np.flatnonzero(places == owner)
        _, sizes, axes = np.linalg.svd(own - own.mean(axis=0), full_matrices=False)
        normal = random.standard_normal((len(rows), len(sizes)), np.float32)
        drawn[rows] = own.mean(axis=0) + (normal * sizes / np.sqrt(len(own))) @ axes
    return drawn


def made(count: int) -> Dataset:
    def recipe(_: object) -> dict[str, Matrix]:
        return {"rows": like_sift(count, 1), "queries": like_sift(QUERIES, 2)}

    return cached(f"mixture-{count}", "l2", recipe)


def measure(data: Dataset) -> tuple[list[float], list[float]]:
    """Returns the costs of a set, and the accuracies that came with its query times."""
    truth = Truth(data, 10, count=QUERIES)
    with Flymem(data) as flymem:
        costs, accuracies = [flymem.build_seconds, flymem.megabytes], []
        for accuracy in GOALS:
            runs = [flymem.search(truth.queries, 10, accuracy) for _ in range(3)]
            costs.append(1e6 * min(seconds for _, seconds in runs) / QUERIES)
            accuracies.append(truth.accuracy(runs[0][0]))
    return costs, accuracies


def main() -> None:
    results = [measure(data) for data in [made(count) for count in SIZES]]
    rows = []
    for count, ((build, memory, *times), accuracies) in zip(SIZES, results, strict=True):
        queries = (f"{t:.0f} µs ({a:.3f})" for t, a in zip(times, accuracies, strict=True))
        rows.append([f"{count:,}", f"{build:.2f} s", f"{memory:,.0f} MB", *queries])
    growth = np.divide(results[1][0], results[0][0])
    rows.append(["Growth", *(f"{ratio:.1f}×" for ratio in growth)])
    header = ["Rows", "Build", "Memory", *(f"A query at {accuracy}" for accuracy in GOALS)]
    publish({"growth": table(header, rows)}, True)


if __name__ == "__main__":
    main()
