"""Checks that the accuracy setting holds for every k, for odd queries and for awkward data."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from common import publish, table
from datasets import RECIPES, Dataset, Matrix, cached, prepare
from ours import Flymem
from truth import Truth

SETTINGS = (0.8, 0.9, 0.95, 0.99)
QUERIES = {1: 2000, 10: 1000, 100: 200, 1000: 50}  # for each k
COUNT = 102_000
Values = NDArray[np.float64]


def blobs(random: np.random.Generator, dim: int, centres: int, spread: float) -> Values:
    middles = random.normal(size=(centres, dim))[random.integers(centres, size=COUNT)]
    return np.asarray(middles + spread * random.normal(size=(COUNT, dim)))


AWKWARD: dict[str, tuple[str, Callable[[np.random.Generator], Values]]] = {
    "one-huge-column": ("l2", lambda r: blobs(r, 64, 300, 0.7) * np.r_[1000, np.ones(63)]),
    "tight-far-clusters": ("l2", lambda r: blobs(r, 128, 40, 1e-3)),
    "three-dimensions": ("l2", lambda r: blobs(r, 3, 20, 0.3)),
    "unequal-lengths": ("dot", lambda r: blobs(r, 96, 300, 1) * r.lognormal(0, 1, (COUNT, 1))),
    "no-structure": ("cosine", lambda r: blobs(r, 64, 1, 100)),
}


def made(name: str) -> Dataset:
    metric, draw = AWKWARD[name]

    def recipe(_: object) -> dict[str, Matrix]:
        vectors = draw(np.random.default_rng(0)).astype(np.float32)
        return {"rows": vectors[2000:], "queries": vectors[:2000]}

    return cached(name, metric, recipe)


def cell(flymem: Flymem, truth: Truth) -> str:
    """Returns the worst gap between accuracy and setting, and the time of a query at the last."""
    gaps = []
    for setting in SETTINGS:
        found, seconds = flymem.search(truth.queries, truth.k, setting)
        gaps.append(truth.accuracy(found) - setting)
    return f"{min(gaps):+.3f}, {1e6 * seconds / len(found):,.0f} µs"


def rows(data: Dataset) -> Iterator[list[str]]:
    with Flymem(data) as flymem:
        for part, label in (("queries", data.name), ("headwords", "headwords")):
            if (data.folder / f"{part}.npy").exists():
                yield [label, *(cell(flymem, Truth(data, k, part, n)) for k, n in QUERIES.items())]


def main() -> None:
    sets = [*map(prepare, RECIPES), *map(made, AWKWARD)]
    header = ["Queries", *(f"k = {k:,}" for k in QUERIES)]
    publish({"awkward": table(header, [row for data in sets for row in rows(data)])}, True)


if __name__ == "__main__":
    main()
