"""Measures what a service needs: filters, replaced rows, start-up, and searches beside a writer."""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any

import hnswlib
import numpy as np

from common import CACHE, GoSide, print_table, run
from datasets import Matrix, prepare
from truth import Rows, distances

K = 10
QUERIES = 300
MILLION = 1_000_000


class Service(GoSide):
    """A store, open in a process of its own."""

    def __init__(self, store: Path) -> None:
        super().__init__("service", store)
        self.vectors = store.with_suffix(".f32")

    def do(self, job: str, vectors: Matrix, **fields: object) -> Any:
        vectors.tofile(self.vectors)
        request = {"Do": job, "Vectors": str(self.vectors), "Dim": vectors.shape[1], **fields}
        return self.ask(json.dumps(request))

    def search(self, queries: Matrix, accuracy: float, where: str = "") -> tuple[Rows, float]:
        """Returns the rows found, and the seconds that a query took."""
        answer = self.do("search", queries, Accuracy=accuracy, Where=where)
        return np.array(answer["Found"]).astype(int), answer["Seconds"]

    def unmapped_bytes(self) -> int:
        """Returns the process's resident memory, but for the mapped segments."""
        total, counts = 0, True
        for line in Path(f"/proc/{self.pid}/smaps").read_text().splitlines():
            name, *rest = line.split()
            if not name.endswith(":"):
                counts = not line.endswith(".seg")
            elif name == "Rss:" and counts:
                total += int(rest[0]) * 1024
        return total


def accuracy_of(found: Rows, queries: Matrix, rows: Matrix, allowed: Rows) -> float:
    """Counts hits against brute force over the allowed rows. Any row as near as the k-th counts."""
    if found.shape != (len(queries), K) or not np.isin(found, allowed).all():
        raise ValueError("each query needs k rows that pass the filter")
    kept = rows[allowed]
    scores = np.einsum("ij,ij->i", kept, kept) / 2 - queries @ kept.T
    shortlist = np.argpartition(scores, 3 * K, axis=1)[:, : 3 * K]
    kth = np.sort(distances("l2", queries, kept[shortlist]), axis=1)[:, K - 1 : K]
    return float((distances("l2", queries, rows[found]) <= kth).mean())


def along_main_axis(name: str) -> tuple[Matrix, Rows, Matrix]:
    """Returns a set's rows, each one's rank on their first principal axis, and sorted queries."""
    data = prepare(name)
    rows, queries = data.load("rows"), data.load("queries")
    axis = np.linalg.eigh(np.cov(rows[::20].T))[1][:, -1].astype(np.float32)
    axis *= np.sign(axis.sum())
    return rows, np.argsort(np.argsort(rows @ axis)), queries[np.argsort(queries @ axis)]


def filters(work: Path, options: argparse.Namespace) -> None:
    """Keeps the rows at one end of the main axis, and asks with queries from either end."""
    table = []
    for name in options.sets:
        rows, ranks, queries = along_main_axis(name)
        with Service(work / name) as store:
            store.do("put", rows, Ranks=ranks.tolist())
            for share in (0.5, 0.05, 0.001):
                limit = round(share * len(rows))
                table.append([name, f"{share:.1%}"])
                for asked in (queries[:QUERIES], queries[-QUERIES:]):
                    found, seconds = store.search(asked, options.accuracy, f"rank < {limit}")
                    accuracy = accuracy_of(found, asked, rows, np.flatnonzero(ranks < limit))
                    table[-1] += [f"{accuracy:.4f}", f"{seconds * 1e6:,.0f} µs"]
    print_table(["Set", "Kept", "Related queries", "A query", "Opposed queries", "A query"], table)


def replacing(work: Path, options: argparse.Namespace) -> None:
    """Replaces rows from one end of the main axis with rows from the other, a tenth at a time."""
    table = []
    for name in options.sets:
        rows, ranks, queries = along_main_axis(name)
        tenth, asked = min(len(rows) // 20, 10_000), queries[:: len(queries) // QUERIES]
        held, others = rows[ranks < 10 * tenth], rows[ranks >= len(rows) - 10 * tenth]
        accuracies, times = [], []
        with Service(work / name) as store:
            store.do("put", held)
            for first in range(0, len(held), tenth):
                held[first : first + tenth] = others[first : first + tenth]
                store.do("put", held[first : first + tenth], First=first)
                found, seconds = store.search(asked, options.accuracy)
                accuracies.append(accuracy_of(found, asked, held, np.arange(len(held))))
                times.append(seconds * 1e6)
        figures = [f"{min(accuracies):.4f}", f"{accuracies[-1]:.4f}"]
        table.append(
            [name, f"{len(held):,}", *figures, f"{min(times):,.0f} to {max(times):,.0f} µs"]
        )
    print_table(["Set", "Rows", "Lowest accuracy", "With all replaced", "A query"], table)


def perturbed(rows: Matrix, count: int) -> Matrix:
    """Returns copies of some sift rows with each value moved by up to 16."""
    random = np.random.default_rng(count)
    copies = rows[random.choice(len(rows), count, replace=False)]
    copies += random.integers(-16, 17, copies.shape, np.int8)
    return copies.clip(0, 255)


def hnswlib_load(rows: Matrix) -> float:
    """Returns the seconds that loading takes. The effort of the build changes no size."""
    path = CACHE / "sift" / "hnswlib-million.bin"
    if not path.exists():
        index = hnswlib.Index("l2", rows.shape[1])
        index.init_index(len(rows), M=16, ef_construction=16)
        index.add_items(rows)
        index.save_index(str(path.with_suffix(".tmp")))
        path.with_suffix(".tmp").rename(path)
    index, start = hnswlib.Index("l2", rows.shape[1]), time.perf_counter()
    index.load_index(str(path))
    return time.perf_counter() - start


def first_answer(store: Path, rows: Matrix) -> float:
    """Returns the seconds from the start of `flymem search` to its end."""
    query = store.with_suffix(".npy")
    np.save(query, rows[7:8])
    start = time.perf_counter()
    output = run("flymem", "search", store, query, "--json")
    seconds = time.perf_counter() - start
    if json.loads(output)["hits"][0]["id"] != "7":
        raise ValueError("a row did not find itself")
    return seconds


def million(work: Path, options: argparse.Namespace) -> None:
    """Measures start-up, memory and speed beside a writer, on sift and perturbed copies of it."""
    data, path = prepare("sift"), work / "million"
    rows, queries = data.load("rows"), data.load("queries")
    rows = np.concatenate([rows, perturbed(rows, MILLION - len(rows))])
    with Service(path) as store:
        store.do("put", rows)
    ours, theirs = np.median([(first_answer(path, rows), hnswlib_load(rows)) for _ in range(5)], 0)
    with Service(path) as store:
        store.search(queries, options.accuracy)
        memory = store.unmapped_bytes()
        times = [f"{ours * 1e3:.0f} ms", f"{theirs * 1e3:.0f} ms", f"{ours / theirs:.2f}"]
        sizes = [f"{memory / 1e6:.0f} MB", f"{memory / rows.nbytes:.2f}"]
        header = ["flymem search", "hnswlib load", "Ratio", "Memory", "Of the float32 size"]
        print_table(header, [times + sizes])
        beside_a_writer(store, np.concatenate([perturbed(rows, 50_000), perturbed(rows, 50_001)]))


def beside_a_writer(store: Service, vectors: Matrix) -> None:
    seconds, first, table, alone = 4, 0, [], 0.0
    for rate, batch in [(0, 0), (1_000, 1), (10_000, 100)]:
        answer = store.do("race", vectors, Seconds=seconds, Rate=rate, Batch=batch, First=first)
        speed, first = 1 / answer["Seconds"], first + answer["Written"]
        alone = alone or speed
        written = f"{answer['Written'] / seconds:,.0f}"
        table.append([written, str(batch), f"{speed:,.0f}", f"{speed / alone:.2f}"])
    print_table(["Records written a second", "A batch", "Queries a second", "Of alone"], table)


def main() -> None:
    parts = {part.__name__: part for part in (filters, replacing, million)}
    parser = argparse.ArgumentParser(prog="bench/run service", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument(
        "--sets", nargs="+", choices=["fashion", "sift"], default=["fashion", "sift"]
    )
    parser.add_argument("--accuracy", type=float, default=0.99)
    options = parser.parse_args()
    for part in options.parts:
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            parts[part](Path(work), options)


if __name__ == "__main__":
    main()
