"""Times reading 100,000 × 384 float32 values through vecfile, beside Python.

Each side starts from a file in the page cache, runs in a new process, and ends with the whole
matrix in memory. The time leaves out starting the process, and is the best of several runs.
The files, 1.5 GB in all, are made on the first run and kept.
"""

import argparse
import json
import multiprocessing
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from common import CACHE, print_table, require, run
from datasets import Matrix

ROWS, DIM, BATCH = 100_000, 384, 1024


def by_column(matrix: Matrix) -> pa.Table:
    return pa.table({f"x{i}": column for i, column in enumerate(matrix.T.copy())})


def by_row(values: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(np.arange(0, len(values) + 1, DIM, dtype=np.int32), values)


def write_jsonl(path: Path, matrix: Matrix) -> None:
    """Writes each value in the fewest digits that give the same float32, as the CSV has them."""
    with path.open("w") as out:
        for start in range(0, ROWS, 10_000):
            digits = pa.array(matrix[start : start + 10_000].ravel()).cast(pa.string())
            for i, row in enumerate(pc.binary_join(by_row(digits), ", ").to_pylist(), start):
                out.write(f'{{"id": "{i}", "vector": [{row}]}}\n')


def read_jsonl(path: Path) -> Matrix:
    with path.open("rb") as lines:
        return np.stack([np.array(json.loads(line)["vector"], np.float32) for line in lines])


def read_lists(path: Path) -> Matrix:
    """Reads in small batches, which is several times as fast as read_table."""
    file = pq.ParquetFile(path)
    matrix = np.empty((file.metadata.num_rows, DIM), np.float32)
    for i, batch in enumerate(file.iter_batches(BATCH)):
        matrix[i * BATCH : (i + 1) * BATCH] = batch["vector"].values.to_numpy().reshape(-1, DIM)
    return matrix


def read_columns(path: Path) -> Matrix:
    matrix: Matrix = (
        pq.ParquetFile(path).read().combine_chunks().to_batches()[0].to_tensor().to_numpy()
    )
    return matrix


@dataclass(frozen=True)
class Case:
    name: str
    peer: str
    aim: float  # the least ratio of the peer's time to flymem's
    runs: int
    write: Callable[[Path, Matrix], object]
    read: Callable[[Path], Matrix]


CASES = {
    "rows.npy": Case("npy", "numpy.load", 1 / 1.5, 7, np.save, np.load),
    "rows.csv": Case(
        "CSV",
        "pandas.read_csv",
        2,
        2,
        lambda path, matrix: pyarrow.csv.write_csv(by_column(matrix), path),
        lambda path: pd.read_csv(path, dtype=np.float32, na_filter=False).to_numpy(),
    ),
    "rows.jsonl": Case("JSON Lines", "json.loads by line", 3, 2, write_jsonl, read_jsonl),
    "lists.parquet": Case(
        "Parquet, lists",
        "PyArrow",
        1 / 2,
        5,
        lambda path, matrix: pq.write_table(
            pa.table({"vector": by_row(pa.array(matrix.ravel()))}), path
        ),
        read_lists,
    ),
    "columns.parquet": Case(
        "Parquet, 384 columns",
        "PyArrow",
        1 / 2,
        5,
        lambda path, matrix: pq.write_table(by_column(matrix), path),
        read_columns,
    ),
}


def checksum(matrix: Matrix) -> int:
    return zlib.crc32(np.ascontiguousarray(matrix).data)


def time_peer(path: Path) -> tuple[float, int]:
    start = time.perf_counter()
    matrix = CASES[path.name].read(path)
    return time.perf_counter() - start, checksum(matrix)


def time_flymem(path: Path) -> tuple[float, int]:
    seconds, crc = run("files", path).split()
    return float(seconds), int(crc)


def compare(path: Path, matrix: Matrix) -> list[str]:
    case = CASES[path.name]
    if not path.exists():
        partial = path.with_name("partial-" + path.name)
        case.write(partial, matrix)
        partial.rename(path)
    ours, theirs = [], []
    for _ in range(case.runs):
        ours.append(time_flymem(path))
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            theirs.append(pool.apply(time_peer, [path]))
    require({crc for _, crc in ours + theirs} == {checksum(matrix)}, f"{path} is read as written")
    our, their = min(ours)[0], min(theirs)[0]
    verdict = "met" if their / our >= case.aim else "missed"
    return [
        case.name,
        f"{our:.3f}",
        case.peer,
        f"{their:.3f}",
        f"{their / our:.2f}×",
        f"{case.aim:.2f}×, {verdict}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(CASES), default=list(CASES))
    names = parser.parse_args().only
    folder = CACHE / "files-data"
    folder.mkdir(exist_ok=True)
    matrix = np.random.default_rng(1).standard_normal((ROWS, DIM), np.float32)
    matrix[matrix == 0] = 0  # json.loads reads -0 as an integer, which has no sign
    rows = [compare(folder / name, matrix) for name in names]
    print_table(["File", "flymem, s", "Peer", "Peer, s", "Speed", "Aim"], rows)


if __name__ == "__main__":
    main()
