"""The store of records."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, NoReturn, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Floats, Ids, Reals, Texts, as_rows, groups, ids_json, is_one_id, texts
from ._go import FEW_IDS, FEW_ROWS, StrPath, call, count, options
from ._meta import Fields, Meta, metas, metas_json, params_json


class Records(NamedTuple):
    """Copies of stored records. For one record the fields are a str, a vector and a dict."""

    id: str | Texts
    vector: Floats
    meta: Meta | list[Meta]


class Group(NamedTuple):
    """The id of a record to keep, and the ids and distances of its copies, nearest first."""

    keep: str
    dupes: Texts
    distances: Reals


@dataclass(frozen=True, eq=False)
class Answer:
    """What a cue recalls. For a matrix of cues, each field has an entry for each.

    Attributes:
        status: "match" if one record stands out, "ambiguous" if several fit about as well, or
            "unknown" if none is near.
        id: That of the nearest record, or "" if the status is "unknown".
        vector: That record's vector or the blend, or all NaN if the status is "unknown".
        distance: From the nearest record, over the known entries.
        margin: How many times farther the next record is.
        meta: The nearest record's metadata.
        rivals: The ids of up to five others that fit about as well.
    """

    status: str | Texts
    id: str | Texts
    vector: Floats
    distance: float | Reals
    margin: float | Reals
    meta: Meta | list[Meta]
    rivals: list[str] | list[list[str]]


class Memory:
    """Records that can be searched and recalled. Threads may share one.

    Args:
        path: The folder of the store, which is created if it is missing or empty. Go and the
            command line use the same one. Without a path the records are kept in RAM.
        metric: "l2" (a new store's default), "cosine" or "dot". A store keeps its metric, dim and
            model; giving others later is an error.
        dim: The length of every vector. By default the first record decides.
        model: A label for where the vectors come from, so that those of two models never mix.
        read_only: Never write, and see another process's writes within a second.
        lock_wait: Seconds to wait for another writer to close the store, before `InUseError`.
        threads: The most cores that a batch uses. The default is all.
    """

    def __init__(
        self,
        path: StrPath | None = None,
        *,
        metric: str | None = None,
        dim: int | None = None,
        model: str | None = None,
        read_only: bool = False,
        lock_wait: float = 0,
        threads: int | None = None,
    ) -> None:
        settings = options(
            Metric=metric,
            Dim=count("dim", dim),
            Model=model,
            ReadOnly=bool(read_only),
            Threads=count("threads", threads),
        )
        if path is not None and not os.fspath(path):
            raise ValueError("the path is empty; leave it out to keep the records in RAM")
        # Absolute, as a notebook may change its folder while the store is open.
        self._path = None if path is None else os.fsencode(Path(path).absolute())
        (self._object,) = call("memory.open", self._path, settings, float(lock_wait))

    def close(self) -> None:
        """Waits for calls under way and releases the store. Later calls raise `ValueError`."""
        call("memory.close", self._object)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Memory cannot be pickled or copied; open its path again, or back it up")

    def __repr__(self) -> str:
        return f"flymem.Memory({'' if self._path is None else repr(os.fsdecode(self._path))})"

    def _info(self) -> Any:
        return json.loads(call("memory.info", self._object, brief=True)[0])

    def _with_ids(self, operation: str, ids: Ids) -> Any:
        listed = ids_json(ids)
        return call(operation, self._object, listed, brief=len(listed) <= FEW_IDS)

    def __len__(self) -> int:
        return int(self._info()["Count"])

    def __contains__(self, id: str | int) -> bool:
        try:
            self._with_ids("memory.get", [id])
        except KeyError:
            return False
        return True

    @property
    def dim(self) -> int | None:
        """The length of every vector, or None until that is decided."""
        return int(self._info()["Dim"]) or None

    @property
    def metric(self) -> str:
        """How distance is measured: "l2", "cosine" (1 − cos) or "dot" (−x·q)."""
        return str(self._info()["Metric"])

    @property
    def columns(self) -> list[str]:
        """The name of each value of a vector, if the first ones came from a table."""
        return list(self._info()["Layout"]["Columns"] or [])

    def _rows(self, values: Any) -> Floats:
        """Is as_rows, but takes pandas' columns by name if the store has names."""
        named = hasattr(values, "axes") and any(isinstance(label, str) for label in values.axes[-1])
        if named and (names := self.columns):
            places = {str(label): place for place, label in enumerate(values.axes[-1])}
            if missing := [name for name in names if name not in places]:
                raise ValueError(f"the data lack the store's columns {missing}")
            values = values.take([places[name] for name in names], axis=values.ndim - 1)
        return as_rows(values)

    def _new_columns(self, values: Any) -> str | None:
        """Returns a data frame's column names as JSON, if the store is to keep them."""
        names = list(values.columns) if hasattr(values, "axes") and values.ndim == 2 else []
        usable = {name for name in names if isinstance(name, str) and name}
        if not names or len(usable) < len(names) or not len(values) or len(self) or self.columns:
            return None
        return json.dumps(names)

    def put(
        self,
        vectors: ArrayLike,
        ids: Ids | None = None,
        meta: Fields | Iterable[Fields | None] | None = None,
        *,
        standardise: bool = False,
    ) -> str | Texts:
        """Stores a vector, or the rows of a matrix, and returns the id or the ids.

        All are stored or none, and are on disk when it returns.

        Args:
            vectors: Finite values, which are kept as float32. An empty store keeps a data frame's
                column names, and matches later frames by them.
            ids: One for each row; a record with the same id is replaced. An int stands for its
                digits. By default rows get the store's next unused numbers, from "0".
            meta: A dict for each row, one for all, or a data frame, of strings, numbers, booleans,
                times and lists of strings. None and NaN leave a field out. A time without a zone
                is in UTC.
            standardise: For a store's first rows: make each column count in units of its spread
                among them, in all distances from now on. Vectors still come back as they were put.
        """
        rows = self._rows(vectors)
        many = len(rows) if rows.ndim == 2 else 1
        each: Any = [meta] * many if isinstance(meta, Mapping) else meta
        each = each.to_dict("records") if hasattr(each, "columns") else each
        (stored,) = call(
            "memory.put",
            self._object,
            rows,
            None if ids is None else ids_json(ids, many),
            None if each is None else metas_json(each, many),
            bool(standardise),
            self._new_columns(vectors),
            brief=many <= FEW_ROWS,
        )
        return texts(stored) if rows.ndim == 2 else str(texts(stored)[0])

    def get(self, ids: Ids) -> Records:
        """Returns the record with an id, or those with several. A missing one is a `KeyError`."""
        found, vectors, meta = self._with_ids("memory.get", ids)
        if is_one_id(ids):
            return Records(str(texts(found)[0]), vectors[0], metas(meta, 1)[0])
        return Records(texts(found), vectors, metas(meta, len(vectors)))

    def records(self, *, where: str | None = None, params: Fields | None = None) -> Records:
        """Returns all the records, oldest first, or those that satisfy a filter as in `search`."""
        found, vectors, meta = call("memory.records", self._object, *_filter(where, params))
        return Records(texts(found), vectors, metas(meta, len(vectors)))

    def delete(
        self, ids: Ids | None = None, *, where: str | None = None, params: Fields | None = None
    ) -> int:
        """Removes records by id, or by a filter as in `search`, and returns how many there were."""
        if (ids is None) == (where is None):
            raise TypeError("delete takes either ids or where")
        if ids is None:
            return int(call("memory.delete_where", self._object, *_filter(where, params))[0])
        return int(self._with_ids("memory.delete", ids)[0])

    @overload
    def search(
        self,
        queries: ArrayLike,
        k: int | None = ...,
        *,
        accuracy: float = ...,
        exact: bool = ...,
        within: None = ...,
        where: str | None = ...,
        params: Fields | None = ...,
        meta: Literal[False] = ...,
    ) -> tuple[Texts, Reals]: ...

    @overload
    def search(
        self,
        queries: ArrayLike,
        k: int | None = ...,
        *,
        accuracy: float = ...,
        exact: bool = ...,
        within: float | None = ...,
        where: str | None = ...,
        params: Fields | None = ...,
        meta: bool = ...,
    ) -> tuple[Any, ...]: ...

    def search(
        self,
        queries: ArrayLike,
        k: int | None = None,
        *,
        accuracy: float = 0.99,
        exact: bool = False,
        within: float | None = None,
        where: str | None = None,
        params: Fields | None = None,
        meta: bool = False,
    ) -> tuple[Any, ...]:
        """Returns the ids and distances of the records nearest to a query, nearest first.

        For a matrix of queries they are matrices, with a row for each. They have fewer than k
        columns if there are fewer records.

        Args:
            queries: A vector, or a matrix with one in each row.
            k: The most hits for a query. The default is 10 or, with within, no limit.
            accuracy: The share of the true k nearest to find, on average. Lower is faster.
            exact: Find the true k nearest.
            within: Leave out records at a greater distance. A matrix of queries then gives lists
                of arrays, as their lengths differ.
            where: A filter on metadata, such as 'year >= 2020 and owner == $user'.
            params: The value of each $name in the filter. Text from users belongs here.
            meta: Also return the metadata of the hits, as a list for each query.
        """
        rows = self._rows(queries)
        light = not exact and accuracy < 1 and within is None and (k or 0) <= 100
        found = call(
            "memory.search",
            self._object,
            rows,
            *_search_options(k, accuracy, exact, within, where, params),
            bool(meta),
            brief=rows.ndim == 1 or len(rows) <= (FEW_ROWS if light else 1),
        )
        results: tuple[Any, ...] = (texts(found[0]), found[1])
        if meta:
            results += (metas(found[2], len(found[1])),)
        return results if rows.ndim == 1 else _by_query(results, found[-1], within is not None)

    def neighbours(
        self,
        k: int = 10,
        *,
        accuracy: float = 0.99,
        exact: bool = False,
        where: str | None = None,
        params: Fields | None = None,
    ) -> tuple[Texts, Texts, Reals]:
        """Returns the id of every record, and the ids and distances of the k others nearest to it.

        It is quicker than a `search` for each, and comes in no particular order. A filter applies
        to the records and to their neighbours.
        """
        chosen = _search_options(k, accuracy, exact, None, where, params)
        ids, distances, lengths, own = call("memory.neighbours", self._object, *chosen)
        ids, distances = _by_query((texts(ids), distances), lengths, ragged=False)
        return texts(own), ids, distances

    def dupes(
        self, within: float | None = None, *, where: str | None = None, params: Fields | None = None
    ) -> list[Group]:
        """Returns the groups of records that are copies of each other, and deletes nothing.

        Args:
            within: The greatest distance of a copy. By default it comes from the data.
            where: A filter that chooses the records to look among, as in `search`.
            params: The value of each $name in the filter.
        """
        chosen = None if within is None else float(within), *_filter(where, params)
        ids, distances, lengths, keep = call("memory.dupes", self._object, *chosen)
        copies = _by_query((texts(ids), distances), lengths, ragged=True)
        return list(map(Group, texts(keep).tolist(), *copies))

    def recall(
        self,
        cues: ArrayLike,
        *,
        blend: bool = False,
        exact: bool = False,
        where: str | None = None,
        params: Fields | None = None,
    ) -> Answer:
        """Restores the whole of a stored vector from a noisy copy or a part.

        Args:
            cues: A vector, or a matrix with one in each row. NaN, None and masked entries are
                unknown.
            blend: For a cue of something never stored: keep its known entries, and fill the
                others with a weighted mean of the nearest rows.
            exact: Compare the cue with every row.
            where: A filter that chooses the records that may answer, as in `search`.
            params: The value of each $name in the filter.
        """
        rows = self._rows(cues)
        status, ids, vectors, distances, margins, meta, rival_ids, lengths = call(
            "memory.recall",
            self._object,
            rows,
            bool(blend),
            bool(exact),
            *_filter(where, params),
            brief=rows.ndim == 1 or len(rows) <= (1 if exact else FEW_ROWS),
        )
        ids, meta = texts(ids), metas(meta, len(status))
        rivals = groups(texts(rival_ids).tolist(), lengths)
        if rows.ndim == 2:
            return Answer(
                status, ids, vectors.reshape(rows.shape), distances, margins, meta, rivals
            )
        distance, margin = distances.item(), margins.item()
        return Answer(status.item(), ids.item(), vectors[0], distance, margin, meta[0], rivals[0])

    def settle(self) -> None:
        """Waits for background indexing. Searches are right without it, and fastest after it."""
        call("memory.settle", self._object)

    def compact(self) -> None:
        """Frees the space of deleted and replaced records now, rather than in due course."""
        call("memory.compact", self._object)

    def backup(self, path: StrPath) -> None:
        """Copies the records to a new store in an empty or missing folder, even from RAM."""
        call("memory.backup", self._object, os.fsencode(path))


def _filter(where: str | None, params: Fields | None) -> tuple[str | None, str | None]:
    return where, None if params is None else params_json(params)


def _search_options(
    k: int | None,
    accuracy: float,
    exact: bool,
    within: float | None,
    where: str | None,
    params: Fields | None,
) -> tuple[object, ...]:
    if not accuracy > 0:  # Go would take 0 for its default
        raise ValueError(f"accuracy is {accuracy}, and must be above 0 and at most 1")
    within = None if within is None else float(within)
    return count("k", k), float(accuracy), bool(exact), within, *_filter(where, params)


def _by_query(results: tuple[Any, ...], lengths: Any, ragged: bool) -> tuple[Any, ...]:
    """Gives each query its own part of the ids, distances and metadata."""
    shape = len(lengths), lengths[0] if len(lengths) else 0
    return tuple(
        part.reshape(shape)
        if isinstance(part, np.ndarray) and not ragged
        else groups(part, lengths)
        for part in results
    )
