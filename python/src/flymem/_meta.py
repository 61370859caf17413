"""Metadata and the parameters of filters, as JSON that keeps their types."""

import datetime
import json
import math
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from ._go import to_json

Meta = dict[str, Any]
Fields = Mapping[str, object]
_AS_IS = frozenset({str, int, bool})  # the types that need no check or conversion


def _plain(value: Any) -> object:
    """Returns what json can write of a value, or None for one that is missing."""
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        if math.isinf(value):
            raise ValueError(f"{value} is not a finite number")
        return None if math.isnan(value) else value
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, datetime.date):
        if value != value:  # pandas' NaT
            return None
        if not isinstance(value, datetime.datetime):
            value = datetime.datetime.combine(value, datetime.time())
        if value.utcoffset() is None:
            value = value.replace(tzinfo=datetime.UTC)
        return {"$time": value.isoformat()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(item) for item in value]
    if type(value).__name__ == "NAType":  # pandas'
        return None
    raise TypeError(f"a {type(value).__name__} is not a string, number, boolean, time or list")


def _fields(fields: Fields | None, place: str) -> Meta | None:
    if fields is None:
        return None
    if not isinstance(fields, Mapping):
        raise TypeError(f"{place}: got a {type(fields).__name__}, want a dict")
    plain = {}
    for name, value in fields.items():
        try:
            plain[name] = _plain(value)
        except (TypeError, ValueError) as error:
            raise type(error)(f"{place}: field {name!r}: {error}") from None
    return plain


def params_json(params: Fields) -> str:
    return to_json(_fields(params, "params"))


def _are_plain(metas: list[Any]) -> bool:
    values = chain.from_iterable(map(dict.values, metas))
    return set(map(type, metas)) == {dict} and _AS_IS.issuperset(map(type, values))


def metas_json(metas: Iterable[Fields | None], wanted: int) -> str:
    plain: list[Any] = list(metas)
    if not _are_plain(plain):
        plain = [
            meta
            if type(meta) is dict and _AS_IS.issuperset(map(type, meta.values()))
            else _fields(meta, f"row {row}")
            for row, meta in enumerate(plain)
        ]
    if len(plain) != wanted:
        raise ValueError(f"got {len(plain)} dicts of metadata for {wanted} rows")
    return to_json(plain)


def metas(result: str | None, count: int) -> list[Meta]:
    """Reads a result of Go's metas."""
    if result is None:
        return [{} for _ in range(count)]
    found: list[Meta] = json.loads(result)
    for meta in found if '"$time"' in result else ():
        for name, value in meta.items():
            if type(value) is dict:
                meta[name] = datetime.datetime.fromisoformat(value["$time"])
    return found
