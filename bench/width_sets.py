"""The four sets of width.py, and the files that its jobs read."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import tables
from datasets import Dataset, Matrix, cached, prepare
from width_plain import SHELVES, Case

QUERIES, CUES = 1000, 100
CLASSES = 10
TABLE_COLUMNS = 24


def layer(rows: Matrix, outputs: int) -> Matrix:
    """Returns a random linear layer's outputs, centred, and with a variance of 1 in all."""
    weights = np.random.default_rng(outputs).standard_normal((rows.shape[1], outputs), np.float32)
    sums = rows @ weights
    sums -= sums.mean(axis=0)
    return np.asarray(sums / sums.std(), np.float32)


def features(count: int) -> Matrix:
    hidden = np.maximum(layer(prepare("fashion").load("rows")[:count], 1024), 0)
    return np.maximum(layer(hidden, 512), 0)


def embeddings(count: int) -> Matrix:
    sentences = np.random.default_rng(0).permutation(prepare("sentences").load("rows"))
    wide = np.tanh(2 * layer(sentences[:count], 1536))
    return np.asarray(wide / np.linalg.norm(wide, axis=1, keepdims=True), np.float32)


def narrow(count: int) -> Matrix:
    return tables.simulate(tables.curved, count)[:, :12].astype(np.float32)


def counts(count: int) -> Matrix:
    """Texts of about 60 words, each on a few of 50 topics, whose words follow Zipf's law."""
    random, zipf = np.random.default_rng(0), 1 / np.arange(1, 1001)
    topics = random.permuted(np.tile(zipf / zipf.sum(), (50, 1)), axis=1)
    shares = random.dirichlet(np.full(50, 0.05), count) @ topics
    return np.asarray(random.poisson(shares * random.lognormal(4, 0.5, (count, 1))), np.float32)


SETS: dict[str, tuple[str, Callable[[int], Matrix], int]] = {
    "features": ("l2", features, 50_000),
    "embeddings": ("cosine", embeddings, 30_000),
    "narrow": ("l2", narrow, 200_000),
    "counts": ("l2", counts, 20_000),
}


def dataset(name: str) -> Dataset:
    """Returns a set in which every 50th row is a near copy of the one before."""
    metric, make, count = SETS[name]

    def recipe(_: Path) -> dict[str, Matrix]:
        queries, rows = np.split(make(QUERIES + count), [QUERIES])
        rows[1::50] = rows[::50] * np.float32(1.0001)
        return {"rows": rows, "queries": queries}

    return cached(name, metric, recipe)


def write_store_files(case: Case) -> None:
    rows, queries = case["rows"], case["queries"]
    unknown = np.random.default_rng(0).random((CUES, rows.shape[1])).argsort() % 2 == 0
    case.save("query", queries[:1])
    case.save("few", queries[:CUES])
    case.save("cues", np.where(unknown, np.nan, rows[:: len(rows) // CUES][:CUES]))
    case.save("strangers", np.where(unknown, np.nan, queries[:CUES]))
    vectors = pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])
    records = pa.table({"vector": vectors, "shelf": np.arange(len(rows)) % SHELVES})
    path = case.folder / "records.parquet"
    pyarrow.parquet.write_table(records, path, compression="none", use_dictionary=False)


def write_model_files(case: Case) -> None:
    rows, random = case["rows"], np.random.default_rng(0)
    torn = tables.remove(rows[:, :TABLE_COLUMNS].astype(np.float64), 0)
    case.save("table", torn)
    columns = {f"c{j}": pa.array(c, pa.float32(), from_pandas=True) for j, c in enumerate(torn.T)}
    pyarrow.csv.write_csv(pa.table(columns), case.folder / "table.csv")
    case.save("labelled", np.column_stack([layer(rows, CLASSES).argmax(axis=1), rows]))
    case.save("few", case["queries"][:CUES])
    patterns = np.where(rows > rows.mean(axis=0), 1, -1)
    case.save("patterns", patterns)
    cues = patterns[random.integers(len(rows), size=CUES)]
    case.save("noisy", np.where(random.random(cues.shape) < 0.1, -cues, cues))


def write_case(folder: Path, data: Dataset, count: int, store: bool) -> Case:
    """Writes what the jobs on a store, or else the others, need of a set's first rows."""
    (folder / "case.json").write_text(json.dumps({"Metric": data.metric, "Count": count}))
    case = Case(folder)
    case.save("rows", np.load(data.folder / "rows.npy", mmap_mode="r")[:count])
    case.save("queries", data.load("queries"))
    (write_store_files if store else write_model_files)(case)
    return case
