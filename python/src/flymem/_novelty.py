"""The novelty of the rows of a stream."""

from typing import Any

from numpy.typing import ArrayLike

from ._arrays import Reals, as_rows
from ._go import call, count, options

_PICKLE_VERSION = 1


class NoveltyFilter:
    """The fly's Bloom filter: scores a row from 0, if just seen, to 1, if unlike any seen lately.

    Each column counts in units of its own recent spread. Threads may share a filter.

    Args:
        horizon: The number of later rows over which a row is forgotten. The default is 1,024.
        decay: From 0 to below 1: the share of a row's novelty that is left after one sight.
        threads: The most cores to use. The default is all.
    """

    def __init__(
        self, horizon: int | None = None, *, decay: float = 0, threads: int | None = None
    ) -> None:
        self._settings = {"horizon": horizon, "decay": decay, "threads": threads}
        forgetting = options(Horizon=count("horizon", horizon), Decay=decay)
        (self._object,) = call("novelty.new", forgetting, count("threads", threads))

    def observe(self, rows: ArrayLike) -> float | Reals:
        """Returns the novelty of a vector, or of each row in turn, and makes it familiar."""
        return self._score("novelty.observe", rows)

    def novelty(self, rows: ArrayLike) -> float | Reals:
        """Returns the novelty of a vector, or of each row, and leaves the filter as it is."""
        return self._score("novelty.novelty", rows)

    def _score(self, operation: str, values: ArrayLike) -> float | Reals:
        rows = as_rows(values)
        scores: Reals = call(operation, self._object, rows)[0]
        return scores if rows.ndim == 2 else float(scores[0])

    def __getstate__(self) -> tuple[Any, ...]:
        return _PICKLE_VERSION, self._settings, call("novelty.history", self._object)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if state[0] != _PICKLE_VERSION:
            raise ValueError("the filter was pickled by a newer flymem")
        NoveltyFilter.__init__(self, **state[1])
        call("novelty.resume", self._object, *state[2])
