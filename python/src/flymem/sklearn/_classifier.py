"""FlyNN as a classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from .._arrays import Reals, as_rows
from .._go import Saved, call
from ._common import RandomState, seed, threads


class _Receptors(Saved):
    _kind = "receptors"


class _Classifier(Saved):
    _kind = "classifier"


class FlyNNClassifier(ClassifierMixin, BaseEstimator):
    """Keeps a novelty filter for each class, and predicts the one to which a row is least novel.

    It learns in one pass and keeps no rows. Each column counts in units of its spread.

    Args:
        decay: Above 0 and below 1: a cell that won n times for a class has the weight decayⁿ.
            The default follows the size of the classes.

    Attributes:
        classes_: The labels, in order.
    """

    def __init__(
        self,
        decay: float | None = None,
        *,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.decay = decay
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Learns the rows, and forgets any earlier ones."""
        X, y = self._validate(X, y, reset=True)
        self._start(X, unique_labels(y))
        return self._train(X, y)

    def partial_fit(self, X: Any, y: Any, classes: ArrayLike | None = None) -> Self:
        """Learns more rows. The first call needs all the classes, and sets the columns' spreads."""
        first = not hasattr(self, "classes_")
        X, y = self._validate(X, y, reset=first)
        if first:
            if classes is None:
                raise ValueError("classes must be passed on the first call to partial_fit")
            self._start(X, unique_labels(classes))
        elif classes is not None and not np.array_equal(unique_labels(classes), self.classes_):
            raise ValueError(f"classes are {classes}, but were {self.classes_} on the first call")
        if len(strangers := np.setdiff1d(y, self.classes_)):
            raise ValueError(f"the labels {strangers} are not among the classes")
        return self._train(X, y)

    def _validate(self, X: Any, y: Any, reset: bool) -> tuple[Any, Any]:
        X, y = validate_data(self, X, y, dtype=np.float32, reset=reset)
        check_classification_targets(y)
        return as_rows(X), y

    def _start(self, X: Any, classes: NDArray[Any]) -> None:
        if self.decay is not None and not self.decay > 0:
            raise ValueError(f"decay is {self.decay}, and must be above 0 and below 1")
        wiring = seed(self.random_state)
        self._receptors = _Receptors._of("new", X, wiring)
        self._classifier = _Classifier._of("new", wiring, float(self.decay or 0))
        self.classes_ = classes

    def _train(self, X: Any, y: Any) -> Self:
        numbers = np.searchsorted(self.classes_, y).astype(np.int64)
        behind = self._receptors._object, X, threads(self.n_jobs)
        call("classifier.train", self._classifier._object, numbers, *behind)
        return self

    def _predict(self, X: Any) -> Any:
        check_is_fitted(self, "classes_")
        X = as_rows(validate_data(self, X, dtype=np.float32, reset=False))
        behind = self._receptors._object, X, threads(self.n_jobs)
        return call("classifier.predict", self._classifier._object, *behind)

    def predict(self, X: Any) -> NDArray[Any]:
        """Returns the class of each row."""
        numbers: NDArray[np.int64] = self._predict(X)[0]
        return self.classes_[numbers]

    def novelty(self, X: Any) -> Reals:
        """Returns how novel each row is to its class: at 1 it is like none, and that is a guess."""
        novelties: Reals = self._predict(X)[1]
        return novelties
