"""The graph of nearest neighbours."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .._arrays import Floats
from .._go import count
from .._memory import Memory
from ._common import threads

_METRICS = {"minkowski": "l2", "euclidean": "l2", "l2": "l2", "cosine": "cosine"}


class _Index:
    """A Memory of numbered rows, which is pickled as those."""

    def __init__(self, rows: Any, metric: str, threads: int | None) -> None:
        self._settings = metric, threads
        self.memory = Memory(metric=metric, threads=threads)
        self.memory.put(rows)
        self.memory.settle()

    def rows(self) -> Floats:
        return self.memory.get(range(len(self.memory))).vector

    def __reduce__(self) -> tuple[Any, ...]:
        return _Index, (self.rows(), *self._settings)


class FlyNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Stands in for `KNeighborsTransformer`: gives a CSR graph of each row's nearest fitted rows.

    Args:
        mode: "distance", which adds a neighbour as each fitted row is its own, or "connectivity".
        n_neighbors: How many neighbours a row gets.
        metric: "euclidean" (or "minkowski" or "l2", which mean the same) or "cosine".
        accuracy: The share of the true neighbours to find, on average. At 1 the search is exact.

    Attributes:
        n_samples_fit_: The number of fitted rows.
    """

    def __init__(
        self,
        *,
        mode: str = "distance",
        n_neighbors: int = 5,
        metric: str = "euclidean",
        accuracy: float = 0.99,
        n_jobs: int | None = None,
    ) -> None:
        self.mode = mode
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.accuracy = accuracy
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None) -> Self:
        """Indexes the rows."""
        if (metric := _METRICS.get(self.metric)) is None:
            raise ValueError(f"metric is {self.metric!r}; use euclidean or cosine")
        X = validate_data(self, X, accept_sparse="csr")
        self._origin = None
        if metric == "l2" and isinstance(X, np.ndarray) and X.dtype.itemsize > 4:
            # Far from zero, rounding to float32 would merge rows that differ.
            sample = X[:: len(X) // 256 + 1].astype(np.float64)
            self._origin = np.quantile(sample, 0.5, axis=0, method="lower")
        self._index = _Index(self._moved(X), metric, threads(self.n_jobs))
        self.n_samples_fit_ = self._n_features_out = X.shape[0]
        return self

    def _moved(self, X: Any) -> Any:
        return X if self._origin is None else X - self._origin

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Returns the distances and numbers of each row's neighbours, nearest first.

        Without X they are those of the fitted rows, of which none is then its own neighbour.
        """
        check_is_fitted(self)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        count("n_neighbors", k)
        k += X is None
        if k > self.n_samples_fit_:
            raise ValueError(
                f"{k} neighbours are needed, but n_samples_fit = {self.n_samples_fit_}"
            )
        if X is None:
            queries = self._index.rows()
        else:
            queries = self._moved(validate_data(self, X, accept_sparse="csr", reset=False))
        ids, distances = self._index.memory.search(queries, k, accuracy=self.accuracy)
        rows = ids.astype(np.intp)
        if X is None:
            own = rows == np.arange(len(rows))[:, None]
            own[~own.any(axis=1), -1] = True  # it was crowded out by copies of itself
            rows, distances = rows[~own].reshape(-1, k - 1), distances[~own].reshape(-1, k - 1)
        return (distances, rows) if return_distance else rows

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """Returns `kneighbors` as a CSR matrix of ones or of distances."""
        if mode not in ("distance", "connectivity"):
            raise ValueError(f"mode is {mode!r}; use distance or connectivity")
        distances, rows = self.kneighbors(X, n_neighbors)
        values = distances.ravel() if mode == "distance" else np.ones(rows.size)
        starts = np.arange(0, rows.size + 1, rows.shape[1])
        return csr_matrix((values, rows.ravel(), starts), shape=(len(rows), self.n_samples_fit_))

    def transform(self, X: Any) -> Any:
        """Returns the graph, with a row for each row of X and a column for each fitted one."""
        return self.kneighbors_graph(X, self.n_neighbors + (self.mode == "distance"), self.mode)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
