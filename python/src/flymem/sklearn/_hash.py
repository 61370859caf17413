"""FlyHash as a transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .._arrays import Floats
from .._flyhash import FlyHash
from ._common import RandomState, seed, threads


class FlyHashTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turns dense or sparse rows into a CSR matrix of their tags, with a column for each cell.

    Args:
        cells, fan_in, density, winners: As in `flymem.FlyHash`.
        values: Keep the winners' sums in place of ones.
        learn: Learn the cells from the rows, as `flymem.FlyHash.learn` does.

    Attributes:
        circuit_: The `flymem.FlyHash`.
    """

    def __init__(
        self,
        cells: int | None = None,
        *,
        fan_in: int | None = None,
        density: float | None = None,
        winners: int | None = None,
        values: bool = False,
        learn: bool = False,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.cells = cells
        self.fan_in = fan_in
        self.density = density
        self.winners = winners
        self.values = values
        self.learn = learn
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None) -> Self:
        """Wires or learns the circuit."""
        X = validate_data(self, X, accept_sparse="csr")
        shared: dict[str, Any] = {"winners": self.winners, "seed": seed(self.random_state)}
        if not self.learn:
            shared |= {"fan_in": self.fan_in, "density": self.density}
            self.circuit_ = FlyHash(X.shape[1], self.cells, **shared)
        elif self.fan_in is None and self.density is None:
            self.circuit_ = FlyHash.learn(X, self.cells, threads=threads(self.n_jobs), **shared)
        else:
            raise ValueError("a learned cell takes every input, so it has no fan_in or density")
        self._n_features_out = self.circuit_.cells
        return self

    def transform(self, X: Any) -> Any:
        """Returns the tags of the rows."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float32, reset=False)
        return self.circuit_.hash(X, values=self.values, threads=threads(self.n_jobs)).tocsr()

    def inverse_transform(self, X: Any) -> Floats:
        """Returns centred rows that would have about these tags: see `flymem.FlyHash.invert`."""
        check_is_fitted(self)
        return self.circuit_.invert(X, threads=threads(self.n_jobs))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
