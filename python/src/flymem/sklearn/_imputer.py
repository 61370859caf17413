"""Filling the gaps of a table."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .._arrays import Reals
from .._go import call, options
from ._common import threads

_NUMBER, _INTEGER, _CATEGORY = range(3)  # as Go numbers them


class _Model:
    """Go's model, which is pickled as the rows that it was learned from."""

    def __init__(self, rows: Reals, settings: str) -> None:
        self._recipe = rows, settings
        (self.object,) = call("fill.learn", rows, settings)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Model, self._recipe


class HopfieldImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fills gaps from the columns' correlations and from like rows, as `flymem fill` does.

    It learns from incomplete rows too, and needs no scaling. Known values are kept as they are.

    Args:
        missing_values: What marks a gap, besides NaN.
        integer: The columns, by number or name, that are to get whole numbers.
        categorical: Those whose numbers are labels with no order.
        keep_gaps: Leave NaN in a column that the others do not explain. By default its gaps get
            little more than its mean or commonest label, or 0 if it had no value at all.
    """

    def __init__(
        self,
        *,
        missing_values: float = np.nan,
        integer: Sequence[int | str] = (),
        categorical: Sequence[int | str] = (),
        keep_gaps: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.missing_values = missing_values
        self.integer = integer
        self.categorical = categorical
        self.keep_gaps = keep_gaps
        self.n_jobs = n_jobs

    def _copy(self, X: Any, reset: bool) -> Reals:
        """Returns a copy with NaN in the gaps."""
        if isinstance(X, np.ma.MaskedArray):
            X = np.ma.filled(X.astype(np.float64), np.nan)
        checked = validate_data(self, X, ensure_all_finite="allow-nan", reset=reset)
        rows = np.array(checked, np.float64, order="C")
        rows[checked == self.missing_values] = np.nan
        return rows

    def _place(self, column: int | str) -> int:
        names = list(getattr(self, "feature_names_in_", []))
        if column in names:
            return names.index(column)
        if isinstance(column, str) or not 0 <= column < self.n_features_in_:
            raise ValueError(f"there is no column {column!r}")
        return column

    def fit(self, X: Any, y: object = None) -> Self:
        """Learns the table."""
        rows = self._copy(X, reset=True)
        kinds = [_NUMBER] * rows.shape[1]
        for kind, columns in (_INTEGER, self.integer), (_CATEGORY, self.categorical):
            for column in [columns] if isinstance(columns, str) else columns:
                kinds[self._place(column)] = kind
        settings = options(Kinds=kinds, All=not self.keep_gaps, Threads=threads(self.n_jobs))
        self._model = _Model(rows, settings)
        return self

    def transform(self, X: Any) -> Reals:
        """Returns a float64 copy of the rows with their gaps filled."""
        check_is_fitted(self, "_model")
        rows = self._copy(X, reset=False)
        call("fill.fill", self._model.object, rows)
        return rows if self.keep_gaps else np.nan_to_num(rows, copy=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
