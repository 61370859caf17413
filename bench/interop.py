"""Checks that flymem reads what NumPy, pandas, PyArrow and safetensors write, and the reverse."""

import base64
import datetime
import decimal
import itertools
import json
import tempfile
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import safetensors.numpy
from numpy.typing import NDArray

from common import GoSide, print_table, run

TYPES = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"]
RANDOM = np.random.default_rng(1)
Array = NDArray[Any]


@dataclass
class Sample:
    """A file that has just been written, and what flymem must find in it."""

    path: Path
    about: object
    vectors: Array
    options: dict[str, Any] = field(default_factory=dict)
    ids: Sequence[str] | None = None
    meta: Sequence[dict[str, Any]] | None = None


def values(kind: str, *shape: int) -> Array:
    if kind[0] in "iu":
        limits = np.iinfo(kind)
        return RANDOM.integers(limits.min, limits.max, shape, np.dtype(kind), endpoint=True)
    normal = RANDOM.standard_normal(shape)
    return normal > 0 if kind == "b1" else normal.astype(kind)


def as_rows(array: Array) -> Array:
    return array.reshape(len(array) if array.ndim > 1 else 1, -1)


def from_numpy(folder: Path) -> Iterator[Sample]:
    npy, npz = folder / "a.npy", folder / "a.npz"
    for kind, end, order, shape in itertools.product(TYPES, "<>", "CF", [(5,), (4, 3), (3, 2, 4)]):
        array = values(kind, *shape).astype(end + kind).copy("F" if order == "F" else "C")
        about = (kind, end, order, shape)
        for version in (1, 2, 3):
            with npy.open("wb") as out:
                np.lib.format.write_array(out, array, (version, 0))
            yield Sample(npy, (*about, version), as_rows(array))
        for save in (np.savez, np.savez_compressed):
            save(npz, labels=np.arange(3), rows=array)
            yield Sample(npz, about, as_rows(array), {"Array": "rows"})
            if array.ndim == 2:
                save(npz, array)
                yield Sample(npz, about, array.T, {"Transpose": True})


def from_safetensors(folder: Path) -> Iterator[Sample]:
    path = folder / "a.safetensors"
    for shape in [(5,), (4, 3), (3, 2, 4)]:
        tensors = {kind: values(kind, *shape) for kind in TYPES}
        safetensors.numpy.save_file(tensors, path, {"format": "np"})
        for kind, array in tensors.items():
            yield Sample(path, (kind, shape), as_rows(array), {"Array": kind})


def lists(array: Array, fixed: bool = False) -> pa.Array:
    rows = pa.FixedSizeListArray.from_arrays(array.ravel(), array.shape[1])
    return rows if fixed else rows.cast(pa.list_(rows.type.value_type))


def from_pyarrow(folder: Path) -> Iterator[Sample]:
    path = folder / "a.parquet"
    codecs = ["none", "snappy", "gzip", "brotli", "zstd", "lz4"]
    for kind, codec, pages, dictionary in itertools.product(
        TYPES[:-1], codecs, ["1.0", "2.0"], [False, True]
    ):
        array = values(kind, 150, 9)
        tables = [pa.table({"v": lists(array, fixed)}) for fixed in (False, True)]
        for table in [*tables, pa.table({f"x{i}": column for i, column in enumerate(array.T)})]:
            sizes = {"row_group_size": 100, "data_page_size": 200, "dictionary_pagesize_limit": 300}
            how = {"compression": codec, "data_page_version": pages, "use_dictionary": dictionary}
            pq.write_table(
                table, path, write_batch_size=32, write_page_checksum=True, **sizes, **how
            )
            yield Sample(path, (table.schema.types[0], how), array)
    ids = [f"row {i}" for i in range(300)]
    for kind, text in itertools.product(
        TYPES[:-1], ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"]
    ):
        for encoding in ["BYTE_STREAM_SPLIT"] + ["DELTA_BINARY_PACKED"] * (kind[0] != "f"):
            array, encodings = values(kind, 300, 3), {"id": text, "v.list.element": encoding}
            pq.write_table(
                pa.table({"id": ids, "v": lists(array)}),
                path,
                use_dictionary=False,
                column_encoding=encodings,
            )
            yield Sample(path, (kind, encodings), array, ids=ids)
    pq.write_table(pa.table({"v": [[[1.0, 2.0], [3.0, None]], None]}), path)
    yield Sample(path, "nested lists", np.array([[1, 2, 3, np.nan], [np.nan] * 4]))
    yield from typed_metadata(path)


def typed_metadata(path: Path) -> Iterator[Sample]:
    moment, name = datetime.datetime(1960, 2, 3, 4, 5, 6, 789000), uuid.UUID(int=2**100 + 7)
    columns: dict[str, tuple[pa.Array, object]] = {
        "text": (pa.array(["é", None], pa.large_string()), "é"),
        "category": (pa.array(["a", None]).dictionary_encode(), "a"),
        "flag": (pa.array([True, None]), True),
        "small": (pa.array([-5, None], pa.int8()), -5),
        "large": (pa.array([2**64 - 1, None], pa.uint64()), str(2**64 - 1)),
        "real": (pa.array([0.1, np.nan]), 0.1),
        "price": (pa.array([decimal.Decimal("-12.34"), None]), -12.34),
        "day": (pa.array([moment.date(), None]), "1960-02-03T00:00:00Z"),
        "clock": (pa.array([moment.time(), None]), "04:05:06.789"),
        "uuid": (pa.array([name.bytes, None], pa.uuid()), str(name)),
        "tags": (pa.array([["a", "b"], None]), ["a", "b"]),
        **{
            u: (pa.array([moment, None], pa.timestamp(u)), "1960-02-03T04:05:06.789Z")
            for u in ("ms", "us", "ns")
        },
    }
    array = values("f4", 2, 3)
    others = {
        "v": lists(array),
        "nothing": pa.nulls(2),
        "owner": pa.array([{"name": "n", "age": 3}, None]),
    }
    table = pa.table({key: column for key, (column, _) in columns.items()} | others)
    meta = {key: value for key, (_, value) in columns.items()} | {"owner.name": "n", "owner.age": 3}
    flags = [
        "use_deprecated_int96_timestamps",
        "use_compliant_nested_type",
        "store_decimal_as_integer",
    ]
    for pages, *settings in itertools.product(["1.0", "2.0"], *[[False, True]] * len(flags)):
        how = dict(zip(flags, settings, strict=True), data_page_version=pages)
        pq.write_table(table, path, **how)
        yield Sample(path, how, array, meta=[meta, {}])


def from_pandas(folder: Path) -> Iterator[Sample]:
    array, ids = values("f8", 4, 3), ["a", "b", "c", "d"]
    array[1, 2] = np.nan
    indexes: list[Any] = [None, [7, 3, 9, 1], ids]
    for index, names in itertools.product(indexes, [None, ["width", "height", "depth"]]):
        frame, expected = pd.DataFrame(array, index, names), ids if index is ids else None
        for name in ("a.csv", "a.csv.gz", "a.tsv", "a.parquet"):
            if name.endswith("parquet"):
                frame.to_parquet(folder / name)
            else:
                frame.to_csv(folder / name, sep="\t" if name.endswith("tsv") else ",")
            yield Sample(folder / name, (index, names), array, ids=expected)
    pd.DataFrame(array, pd.Index([7, 3, 9, 1], name="sample")).to_parquet(folder / "a.parquet")
    yield Sample(
        folder / "a.parquet", "named index", array, meta=[{"sample": n} for n in (7, 3, 9, 1)]
    )
    frame = pd.DataFrame({"id": ids, "embedding": list(array), "label": range(4)})
    frame.to_parquet(folder / "a.parquet")
    frame.to_json(folder / "a.jsonl", orient="records", lines=True, double_precision=15)
    frame.to_json(folder / "a.json", orient="records", double_precision=15)
    for name in ("a.parquet", "a.jsonl", "a.json"):
        yield Sample(
            folder / name,
            "a vector in a cell",
            array,
            ids=ids,
            meta=[{"label": n} for n in range(4)],
        )


def same(got: object, want: Array) -> bool:
    return np.array_equal(np.asarray(got, np.float32), want.astype(np.float32), equal_nan=True)


def fault(sample: Sample, answer: dict[str, Any]) -> str | None:
    if "Error" in answer:
        return str(answer["Error"])
    records = answer["Records"]
    if not same(
        [np.frombuffer(base64.b64decode(r["Vector"]), np.float32) for r in records], sample.vectors
    ):
        return "other values"
    if (ids := [r["ID"] for r in records]) != (sample.ids or [""] * len(records)):
        return f"ids {ids}"
    if (meta := [r["Meta"] or {} for r in records]) != (sample.meta or [{}] * len(records)):
        return f"metadata {meta}"
    return None


def check_reading(folder: Path) -> Iterator[tuple[str, str | None]]:
    writers = {
        "NumPy": from_numpy,
        "safetensors": from_safetensors,
        "PyArrow": from_pyarrow,
        "pandas": from_pandas,
    }
    with GoSide("interop") as flymem:
        for library, write in writers.items():
            for sample in write(folder):
                request = json.dumps({"Path": str(sample.path), **sample.options})
                wrong = fault(sample, flymem.ask(request))
                yield (
                    f"{library} to flymem",
                    wrong and f"{sample.path.name} {sample.about}: {wrong}",
                )


def check_writing(folder: Path) -> Iterator[tuple[str, str | None]]:
    array, ids = values("f4", 50, 7), [f"row {i:02}" for i in range(50)]
    meta = [
        {"label": i, "score": i / 3, "title": f"é, {i}", "tags": ["a"] * (i % 3)} for i in range(50)
    ]
    pq.write_table(
        pa.table({"id": ids, "vector": lists(array), "meta": meta}), folder / "in.parquet"
    )

    def export(name: str) -> Path:
        run("flymem", "export", folder / "store", "-o", folder / name)
        return folder / name

    def whole(records: list[dict[str, Any]]) -> bool:
        vectors = [record.pop("vector") for record in records]
        return same(vectors, array) and records == [
            {"id": i, "meta": m} for i, m in zip(ids, meta, strict=True)
        ]

    run("flymem", "add", folder / "store", folder / "in.parquet")
    csv, frame = pd.read_csv(export("out.csv")), pd.read_parquet(export("out.parquet"))
    lines = pd.read_json(export("out.jsonl"), lines=True, precise_float=True)
    results = [
        ("NumPy", "npy", same(np.load(export("out.npy")), array)),
        ("PyArrow", "Parquet", whole(pq.read_table(folder / "out.parquet").to_pylist())),
        ("pandas", "Parquet", same(list(frame["vector"]), array) and list(frame["id"]) == ids),
        ("pandas", "CSV", same(csv.filter(regex=r"\d$"), array) and list(csv["id"]) == ids),
        ("pandas", "JSON Lines", same(list(lines["vector"]), array)),
    ]
    for library, name, right in results:
        yield f"flymem to {library}", None if right else f"{name}: other records"


def main() -> None:
    files, faults = Counter[str](), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        for way, wrong in itertools.chain(check_reading(Path(folder)), check_writing(Path(folder))):
            files[way] += 1
            if wrong:
                faults[way] += 1
                print(f"{way}: {wrong}")
    rows = [[way, str(n), str(faults[way])] for way, n in files.items()]
    print_table(["Direction", "Files", "Misread"], rows)
    if faults:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
