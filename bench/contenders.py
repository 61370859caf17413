"""flymem and its peers behind one interface. Builds use all cores, and searches one."""

import json
import subprocess
import tempfile
import time
from collections.abc import Sequence
from typing import Protocol

import hnswlib
import numpy as np

from common import CACHE
from datasets import Dataset
from truth import Rows


class Contender(Protocol):
    name: str
    settings: Sequence[float]  # from fastest to most accurate
    build_seconds: float | None  # None for an index that came from the cache

    def search(self, setting: float, k: int) -> tuple[Rows, float]:
        """Returns the rows found for every query, and the seconds that took."""


class Flymem:
    """Runs in a process of its own, and answers one query at a time through the Go API."""

    name = "flymem"
    settings: Sequence[float] = (0.88, 0.91, 0.93, 0.95, 0.97, 0.98, 0.985, 0.99, 0.995)
    build_seconds: float | None

    def __init__(self, data: Dataset, on_disk: bool) -> None:
        self.queries = data.folder / "queries.npy"
        self.work = tempfile.TemporaryDirectory(dir=data.folder)
        store = ["-store", f"{self.work.name}/store"] if on_disk else []
        self.process = subprocess.Popen(
            [CACHE / "runner", "-metric", data.metric, *store, data.folder / "rows.npy"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.build_seconds = self._seconds()

    def _seconds(self) -> float:
        assert self.process.stdout
        return float(self.process.stdout.readline())

    def search(self, setting: float, k: int) -> tuple[Rows, float]:
        out = f"{self.work.name}/found"
        request = {"Accuracy": setting, "K": k, "Queries": str(self.queries), "Out": out}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        seconds = self._seconds()
        return np.fromfile(out, np.int32).reshape(-1, k), seconds

    def close(self) -> None:
        self.process.communicate()
        self.work.cleanup()


class Hnswlib:
    """Answers all queries in one call, so that the interpreter costs it nothing."""

    settings: Sequence[float] = [round(10 * 1.4**step) for step in range(20)]
    build_seconds: float | None = None

    def __init__(self, data: Dataset, links: int, cached: bool) -> None:
        self.name = f"hnswlib M={links}"
        self.queries = data.load("queries")
        self.index = hnswlib.Index(data.metric, self.queries.shape[1])
        path = data.folder / f"hnswlib-{links}.bin"
        if cached and path.exists():
            self.index.load_index(str(path))
            return
        rows = data.load("rows")
        start = time.perf_counter()
        self.index.init_index(len(rows), M=links, ef_construction=200)
        self.index.add_items(rows)
        self.build_seconds = time.perf_counter() - start
        self.index.save_index(str(path))

    def search(self, setting: float, k: int) -> tuple[Rows, float]:
        self.index.set_ef(int(setting))
        start = time.perf_counter()
        found, _ = self.index.knn_query(self.queries, k, num_threads=1)
        return found, time.perf_counter() - start
