"""Turns what users pass into the arrays that Go takes, and what Go returns into arrays."""

import itertools
import json
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._go import to_json

Floats = NDArray[np.float32]
Reals = NDArray[np.float64]
Texts = NDArray[np.str_]
Ids = str | int | Iterable[str | int]

_FLOAT32 = np.dtype(np.float32)
_ID_TYPES = (str, int)  # those that need no check


def as_rows(values: ArrayLike) -> Floats:
    """Returns a vector or a matrix as contiguous float32, with NaN for what is masked or missing.

    An array that is so already is not copied.
    """
    rows: Any = values
    if not (type(rows) is np.ndarray and rows.dtype is _FLOAT32 and rows.flags.carray):
        rows = _convert(rows)
    if not 1 <= rows.ndim <= 2:
        raise ValueError(
            f"got an array of shape {rows.shape}, want a vector or a matrix with one in each row"
        )
    return rows  # type: ignore[no-any-return]


def _convert(values: Any) -> Any:
    if is_sparse(values):
        values = values.toarray()
    elif _holds_vectors(values):
        return _convert(list(values))
    elif hasattr(values, "isna"):  # pandas, whose NA is no number
        gaps = np.asarray(values.isna())
        values = np.where(gaps, np.nan, np.asarray(values)) if gaps.any() else values
    elif isinstance(values, list | tuple):
        if not values:
            return np.empty((0, 0), np.float32)
        if any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, values))):
            values = np.ma.stack(values)
    array = np.asarray(values)
    if array.dtype.kind in "cSUmM":
        raise TypeError(f"got values of type {array.dtype}, want real numbers")
    if isinstance(values, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(values), np.float32("nan"), array)
    if array.dtype.kind == "O" and str in map(type, array.flat):  # NumPy would parse "007"
        place = next(at for at, value in np.ndenumerate(array) if type(value) is str)
        raise TypeError(f"got the text {array[place]!r} at {list(place)}, want a real number")
    with np.errstate(over="ignore"):  # Go names the row and column of an infinity
        rows = np.asarray(array, np.float32, order="C")
    return rows if rows.flags.aligned else rows.copy()


def _holds_vectors(values: Any) -> bool:
    """Tells a column whose entries are vectors, as Parquet's embeddings are in pandas."""
    return getattr(values, "ndim", 0) == 1 and np.ndim(next(iter(values), 0)) == 1


def as_vector(values: ArrayLike) -> Floats:
    vector = as_rows(values)
    if vector.ndim != 1:
        raise ValueError(f"got an array of shape {vector.shape}, want one vector")
    return vector


def as_matrix(values: ArrayLike) -> Floats:
    return np.atleast_2d(as_rows(values))


def is_sparse(values: object) -> bool:
    return hasattr(values, "tocsr")


def csr_parts(matrix: Any) -> tuple[NDArray[np.int64], NDArray[np.uint32], Floats]:
    """Returns where each row starts, and the columns and values."""
    return (
        np.ascontiguousarray(matrix.indptr, np.int64),
        np.ascontiguousarray(matrix.indices, np.uint32),
        as_rows(matrix.data),
    )


def is_one_id(ids: Ids) -> bool:
    return (
        isinstance(ids, str | bytes)
        or getattr(ids, "ndim", 1) == 0
        or not isinstance(ids, Iterable)
    )


def ids_json(ids: Ids, wanted: int | None = None) -> str:
    """Returns one id or many as a JSON list. An integer stands for its digits."""
    if getattr(ids, "ndim", 1) > 1:  # a data frame would give its column names
        raise ValueError(f"got ids of shape {np.shape(ids)}, want a list")  # type: ignore[arg-type]
    if wanted is not None and wanted > 1 and isinstance(ids, set | frozenset):
        raise TypeError("a set of ids has no order to pair them with the rows in; pass a list")
    items: Any = ids.tolist() if isinstance(ids, np.ndarray) else ids
    items = [items] if is_one_id(ids) else items
    names = [str(item) if type(item) in _ID_TYPES else _id(item) for item in items]
    if wanted is not None and len(names) != wanted:
        raise ValueError(f"got {len(names)} ids for {wanted} rows")
    if wanted is not None and "" in names:
        raise ValueError(f"row {names.index('')}: the id is empty")
    return to_json(names)


def _id(item: object) -> str:
    if isinstance(item, bool) or not isinstance(item, int | str | numbers.Integral):
        raise TypeError(f"an id is a str or an int, not the {type(item).__name__} {item!r}")
    return item if isinstance(item, str) else str(item)


def texts(result: Texts | str) -> Texts:
    """Finishes a result of Go's texts, which is JSON if a NumPy str would not suit it."""
    return np.array(json.loads(result), object) if type(result) is str else result  # type: ignore[return-value]


def groups(items: Any, lengths: NDArray[np.int64]) -> list[Any]:
    """Cuts a list or an array into pieces of these lengths."""
    return [items[start:end] for start, end in itertools.pairwise([0, *lengths.cumsum().tolist()])]
