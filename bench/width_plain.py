"""The baselines of width.py. Each imports only what it needs, as a script's start-up is timed."""

import json
import os
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Jobs = dict[str, Callable[[], Any]]

# bench/width/main.go has the same settings.
K, SHELVES, BLENDED = 10, 20, 32
CELLS, WINNERS = 4096, 64
LOADS, NETWORKS = (0.05, 0.1, 0.15), 2
LEAST_INDEXED = 1000


class Case:
    """A folder of inputs, each of which is read once."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.arrays = folder, dict[str, Array]()
        about = json.loads((folder / "case.json").read_text())
        self.metric: str = about["Metric"]
        self.count: int = about["Count"]

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.npy"

    def save(self, name: str, values: Array) -> None:
        self.arrays[name] = np.array(values, np.float32)
        np.save(self.path(name), self.arrays[name])

    def __getitem__(self, name: str) -> Array:
        if name not in self.arrays:
            self.arrays[name] = np.load(self.path(name))
        return self.arrays[name]


def write(path: Path, values: Array) -> None:
    with path.open("ab") as file:
        file.write(np.ascontiguousarray(values).data)
        file.flush()
        os.fsync(file.fileno())


def smallest(scores: Array, k: int) -> Array:
    k = min(k, scores.shape[1])
    found = np.argpartition(scores, k - 1)[:, :k]
    return np.take_along_axis(found, np.take_along_axis(scores, found, 1).argsort(), 1)


class Store:
    """Rows in a mapped file and, unless they are few, in FAISS's inverted index."""

    def __init__(self, case: Case, folder: Path) -> None:
        self.case, self.folder, self.indexed = case, folder, case.count >= LEAST_INDEXED

    def add(self, rows: Array, shelves: Array, last: bool = True) -> None:
        self.folder.mkdir(exist_ok=True)
        write(self.folder / "rows", np.asarray_chkfinite(rows))
        write(self.folder / "shelves", shelves.astype(np.int64))
        if last and self.indexed:
            import faiss

            self.index = faiss.index_factory(rows.shape[1], f"IVF{int(len(self.rows) ** 0.5)},Flat")
            self.index.cp.max_points_per_centroid, self.index.cp.min_points_per_centroid = 64, 1
            self.index.train(self.rows)
            self.index.add(self.rows)
            faiss.write_index(self.index, str(self.folder / "index"))

    def tune(self) -> None:
        """Finds the fewest cells to probe for an accuracy of 0.99, and saves that for the case."""
        queries, probes = self.case["few"], 1
        self.index.nprobe = self.index.nlist
        kth = self.index.search(queries, K)[0][:, -1:]
        self.index.nprobe = probes
        while (self.index.search(queries, K)[0] <= kth).mean() < 0.99:
            self.index.nprobe = probes = probes * 5 // 4 + 1
        self.case.save("probes", np.array([probes]))

    @cached_property
    def index(self) -> Any:
        import faiss

        return faiss.read_index(str(self.folder / "index"), faiss.IO_FLAG_MMAP)

    @cached_property
    def rows(self) -> Array:
        return np.asarray(np.memmap(self.folder / "rows", np.float32, "r")).reshape(
            self.case.count, -1
        )

    @cached_property
    def shelves(self) -> Array:
        return np.fromfile(self.folder / "shelves", np.int64)

    @cached_property
    def squares(self) -> Array:
        return np.square(self.rows)

    @cached_property
    def halves(self) -> Array:
        return np.asarray(np.einsum("ij,ij->i", self.rows, self.rows) / 2)

    def search(self, queries: Array) -> Array:
        if not self.indexed:
            return self.exact(queries)
        self.index.nprobe = int(self.case["probes"][0])
        return np.asarray(self.index.search(queries, K)[1])

    def exact(self, queries: Array) -> Array:
        return smallest(self.halves - queries @ self.rows.T, K)

    def filtered(self, queries: Array, shelf: int) -> Array:
        kept = np.flatnonzero(self.shelves == shelf)
        return np.asarray(kept[smallest(self.halves[kept] - queries @ self.rows[kept].T, K)])

    def _masked(self, cues: Array) -> Array:
        known = (~np.isnan(cues)).astype(np.float32)
        return np.asarray(known @ self.squares.T - 2 * np.nan_to_num(cues) @ self.rows.T)

    def recall(self, cues: Array) -> Array:
        return np.asarray(self.rows[self._masked(cues).argmin(axis=1)])

    def blend(self, cues: Array) -> Array:
        scores = self._masked(cues)
        near = smallest(scores, BLENDED)
        gaps = np.take_along_axis(scores, near, 1)
        gaps -= gaps[:, :1]
        weights = np.exp(-4 * gaps / (gaps[:, -1:] + 1e-9))
        means = (weights[:, None] @ self.rows[near])[:, 0] / weights.sum(axis=1, keepdims=True)
        return np.where(np.isnan(cues), means, cues)

    def delete(self, row: int) -> Array:
        write(self.folder / "deleted", gone := np.array([row]))
        return gone

    def _cells(self) -> Iterator[Array]:
        if not self.indexed:
            yield np.arange(len(self.rows))
            return
        import faiss

        lists = self.index.invlists
        for cell in filter(lists.list_size, range(self.index.nlist)):
            yield faiss.rev_swig_ptr(lists.get_ids(cell), lists.list_size(cell))

    def dupes(self) -> Array:
        """Looks within each cell alone, for rows nearer than a quarter of the usual spacing."""
        nearest, squares = np.arange(len(self.rows)), np.full(len(self.rows), np.inf)
        for cell in self._cells():
            rows = self.rows[cell]
            scores = self.halves[cell] - rows @ rows.T
            np.fill_diagonal(scores, np.inf)
            nearest[cell] = cell[scores.argmin(axis=1)]
            squares[cell] = scores.min(axis=1) + self.halves[cell]
        copies = np.flatnonzero(squares < np.median(squares) / 16)
        return np.column_stack([copies, nearest[copies]])


def store_jobs(case: Case, store: Store) -> Jobs:
    doomed = count()
    return {
        "add": lambda: store.add(case["rows"], np.arange(case.count) % SHELVES),
        "search": lambda: [store.search(query) for query in case["few"][:, None]],
        "batch": lambda: store.search(case["queries"]),
        "exact": lambda: store.exact(case["few"]),
        "filter": lambda: store.filtered(case["few"], 3),
        "recall": lambda: store.recall(case["cues"]),
        "blend": lambda: store.blend(case["strangers"]),
        "get": lambda: [(store.rows[n].copy(), {"shelf": store.shelves[n]}) for n in range(100)],
        "export": lambda: (store.rows.copy(), [{"shelf": n} for n in store.shelves.tolist()]),
        "dupes": store.dupes,
        "delete": lambda: store.delete(next(doomed)),
    }
