"""Counts hits against brute force, in NumPy and apart from any contender."""

import numpy as np
from numpy.typing import NDArray

from datasets import QUERIES, Dataset, Matrix

Rows = NDArray[np.integer]
SCORES, VECTORS = 100_000_000, 1000  # held at a time


def distances(metric: str, queries: Matrix, found: Matrix) -> NDArray[np.float64]:
    """Returns, in float64, the distance from each query to each of the vectors found for it."""
    q, x = queries[:, None, :].astype(np.float64), found.astype(np.float64)
    if metric == "dot":
        return np.asarray(-(q * x).sum(axis=2))
    if metric == "cosine":
        q /= np.linalg.norm(q, axis=2, keepdims=True)
        x /= np.linalg.norm(x, axis=2, keepdims=True)
    squares: NDArray[np.float64] = ((q - x) ** 2).sum(axis=2)
    return squares


class Truth:
    """Knows each query's k-th distance, so that any row as near counts as a hit."""

    def __init__(self, data: Dataset, k: int, part: str = "queries", count: int = QUERIES) -> None:
        self.metric, self.k = data.metric, k
        self.rows: Matrix = np.load(data.folder / "rows.npy", mmap_mode="r")
        self.queries = data.load(part)[:count].copy()
        path = data.folder / f"truth-{part}-{count}-{k}.npy"
        if not path.exists():
            np.save(path, np.sort(self._distances(self._shortlist()), axis=1)[:, k - 1])
        self.kth: NDArray[np.float64] = np.load(path)

    def _shortlist(self) -> Rows:
        """Returns many more than k rows a query, so that rounding loses none of the k."""
        rows: NDArray[np.floating] = self.rows
        if rows.size < 25e6:  # as the awkward sets are, which need the precision
            rows = rows.astype(np.float64)
        if self.metric == "cosine":
            rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        half_squares = np.einsum("ij,ij->i", rows, rows) / 2 if self.metric == "l2" else 0
        keep = 2 * self.k + 50
        parts = []
        step = 1 + SCORES // len(rows)
        for start in range(0, len(self.queries), step):
            scores = half_squares - self.queries[start : start + step] @ rows.T
            parts.append(np.argpartition(scores, keep, axis=1)[:, :keep].copy())
        return np.concatenate(parts)

    def _distances(self, found: Rows) -> NDArray[np.float64]:
        size = 1 + VECTORS // found.shape[1]
        steps = (slice(start, start + size) for start in range(0, len(found), size))
        return np.concatenate(
            [distances(self.metric, self.queries[step], self.rows[found[step]]) for step in steps]
        )

    def accuracy(self, found: Rows) -> float:
        """Returns the share of the true neighbours that k rows a query make up.

        A row that is listed twice counts once, and a number that is no row's counts for nothing.
        """
        if found.shape != (len(self.queries), self.k):
            raise ValueError("each query needs k rows")
        found = np.sort(found.astype(np.int64))
        valid = (np.diff(found, prepend=-1) > 0) & (found >= 0) & (found < len(self.rows))
        near = (
            self._distances(np.where(valid, found, 0))
            <= (self.kth + 1e-12 * abs(self.kth))[:, None]
        )
        return float((near & valid).mean())
