"""flymem's side of the search benchmarks: a process of its own that uses the Go API."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Self

import numpy as np

from common import CACHE, resident_megabytes
from datasets import Dataset, Matrix
from truth import Rows

ACCURACIES = (0.8, 0.88, 0.91, 0.93, 0.95, 0.97, 0.98, 0.985, 0.99, 0.995)


class Flymem:
    """A memory in RAM that holds a data set's rows, built on all cores."""

    def __init__(self, data: Dataset, tier: str = "") -> None:
        self.queries: Matrix | None = None
        self.work = tempfile.TemporaryDirectory(dir=CACHE)
        self.process = subprocess.Popen(
            [CACHE / "runner", "-metric", data.metric, data.folder / "rows.npy"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"FLYMEM_CPU": tier},
        )
        self.build_seconds = self._seconds()
        self.megabytes = resident_megabytes(self.process.pid)

    def _seconds(self) -> float:
        assert self.process.stdout
        return float(self.process.stdout.readline())

    def search(
        self, queries: Matrix, k: int, accuracy: float, batch_threads: int = 0
    ) -> tuple[Rows, float]:
        """Returns the rows found and the seconds taken, a query at a time unless in a batch."""
        path, out = "", Path(self.work.name, "found")
        if queries is not self.queries:  # so that a repeat follows straight on, as a peer's does
            path, self.queries = f"{self.work.name}/queries.npy", queries
            np.save(path, queries)
        request = {"Accuracy": accuracy, "K": k, "BatchThreads": batch_threads}
        request_line = json.dumps(request | {"Queries": path, "Out": str(out)})
        print(request_line, file=self.process.stdin, flush=True)
        seconds = self._seconds()
        return np.fromfile(out, np.int32).reshape(-1, k), seconds

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()
        self.work.cleanup()
